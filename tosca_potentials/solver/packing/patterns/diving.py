"""Makes packings of the pattern program, by fixing the contents that it uses most and solving it again.

See Sadykov et al., "Primal heuristics for branch and price: the assets of diving methods" (2019). After the first
dive it takes back some bins at random, and dives again from there for as long as the program promises a better score.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from math import inf

from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.first_fit import first_fit
from tosca_potentials.solver.packing.partial import OpenBin, PartialPacking, packing_of
from tosca_potentials.solver.packing.patterns.column_generation import TOLERANCE, PatternProgram
from tosca_potentials.solver.packing.patterns.prices import bin_families
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.packing.turns import TurnReport

_SHARE_OF_WORK = 0.45
"""The program is not begun if solving it is expected to take more of the work, since diving takes as much again."""
_USUAL_ROUNDS = 30
_CLOSE_ENOUGH = 2e-4
"""The program counts as solved when its value is within this share of its bound."""
_WIDEST_PER_SECOND = 80_000
"""How wide the tree search for a bound may become, for each second of all the work."""
_ROUNDS_IN_DIVE = 3
_ROUNDS_TO_RECOVER = 10
"""A dive allows itself more rounds of new contents at its start, and before it gives up."""
_NEGLIGIBLE = 1e-3
"""A value that has risen by less than this part of a bin needs no new contents."""
_FRACTIONS_PER_FIX = 100
"""Where no content is used in whole, one is fixed for every so many that are used in part."""
_TAKEN_BACK = (3, 25)
"""The range of the number of bins that are taken back. Fewer repeat the last dive, and more leave time for few."""
_EVEN_CHANCE = 0.3
"""A bin that wastes nothing is taken back as often as one that wastes this share of the average."""
_NOISE = 0.3
"""A repeated dive adds up to this much to how often each content is used, so that it takes another way."""


def bound_by_patterns(context: PackingContext) -> Iterator[TurnReport]:
    """Solves the program for a bound."""
    if _is_affordable(context):
        packing = PartialPacking(context.model, context.work)
        yield from _solve_for_bound(context, _program_with(context, packing, context.incumbent.bins))


def generate_and_dive(context: PackingContext) -> Iterator[TurnReport]:
    """Solves the program for a bound and dives from it. Each later turn dives again."""
    if not _is_affordable(context):
        return
    if context.incumbent.score is None:
        # Where the bins are too tight for first fit, worst fit mostly finds a packing long before this could.
        yield TurnReport.SEARCHING
    packing = PartialPacking(context.model, context.work)
    program = _program_with(context, packing, context.incumbent.bins)
    yield from _solve_for_bound(context, program)
    if context.incumbent.is_proven:
        return
    diver = _Diver(context, packing, program)
    diver.dive(program, inf)
    completed = packing_of(context.model, packing.contents(), context.work)
    first_fit(completed)
    context.incumbent.offer(completed)
    deepest = 0
    while True:
        yield TurnReport.UNDER_WAY if diver.depth > deepest else TurnReport.SEARCHING
        deepest = diver.depth
        while not context.turns.is_over and not context.incumbent.is_proven:
            diver.dive_again()


def _is_affordable(context: PackingContext) -> bool:
    """Whether the work allows for the usual number of rounds, each with its knapsacks and a solve."""
    model = context.model
    labels = [limit.label for limit in model.limits if limit.label is not None]
    domains = {label: len({bin_type.domains[label] for bin_type in model.bins}) for label in set(labels)}
    rows = len(model.items) + len(model.bins) + sum(domains[label] for label in labels)
    knapsacks = len(bin_families(context.arrays)) * (500 + 20 * len(model.items))
    return _USUAL_ROUNDS * (knapsacks + rows**2 / 8) / 1e6 <= context.work.left * _SHARE_OF_WORK


def _program_with(context: PackingContext, packing: PartialPacking, contents: Iterable[Bin]) -> PatternProgram:
    program = PatternProgram(context.arrays, packing, context.prices)
    for content in contents:
        program.add(content)
    return program


def _solve_for_bound(context: PackingContext, program: PatternProgram) -> Iterator[TurnReport]:
    """Generates contents until the program cannot raise the bound."""
    incumbent = context.incumbent
    while program.solve() and not incumbent.is_proven:
        if max(program.bound, context.prices_bound) >= program.value * (1 - _CLOSE_ENOUGH):
            return
        earlier_cover = program.cover
        has_new = program.generate(widest=context.work.allowance * _WIDEST_PER_SECOND, is_smoothed=True)
        if program.cover is not None and program.cover is not earlier_cover:
            incumbent.require_instead(earlier_cover, program.cover)
            if program.bound >= context.prices_bound:
                context.prices, context.prices_bound = program.best_prices, program.bound
        if not has_new:
            return
        if context.turns.is_over:
            is_promising = incumbent.ceiling is None or program.value < incumbent.ceiling / context.model.heaviest
            yield TurnReport.UNDER_WAY if is_promising else TurnReport.SEARCHING


class _Diver:
    """Adds bins to a packing by the pattern program, and takes them back. `root` is the solved program for all items."""

    def __init__(self, context: PackingContext, packing: PartialPacking, root: PatternProgram) -> None:
        self._context, self._packing = context, packing
        self._root_prices = root.duals
        self._known: dict[int, list[Bin]] = defaultdict(list)
        """The contents of the root program, by their first item."""
        for content in root.columns:
            first_item, _ = content.items[0]
            self._known[first_item].append(content)
        self._fixed: list[OpenBin] = []
        self._values: dict[int, float] = {}
        """The value of the program, for each number of fixed bins at which the last dive solved it."""
        self.depth = 0
        """The most bins that were ever fixed while the program still promised a better score."""

    def dive(self, program: PatternProgram, ceiling: float) -> None:
        """Adds bins until all items are placed, or the value of the program exceeds the ceiling."""
        context, packing = self._context, self._packing
        self._values = {}
        value = program.value if program.value < inf else None
        while any(packing.left) and _solve_again(program, value, ceiling):
            self._values[len(self._fixed)] = value = program.value
            if value > ceiling:
                break
            has_fixed = self._fix(self._most_used(program, noise=0 if ceiling == inf else _NOISE))
            if not has_fixed or context.work.is_spent:
                break
            if 0 < 2 * sum(map(bool, packing.left)) < program.item_rows:
                # Half of the rows are dead, so a new program with the better half of the contents is faster.
                context.work.spend(2 * len(program.columns))
                contents = sorted(program.columns, key=partial(program.duals.reduced_cost, context.model))
                program = _program_with(context, packing, contents[: len(contents) // 2])
            else:
                program.follow_packing()

    def dive_again(self) -> None:
        """Goes back to where the program last promised a better score, takes back some more bins, and dives."""
        context, packing = self._context, self._packing
        weight = context.incumbent.ceiling
        ceiling = inf if weight is None else weight / context.model.heaviest + TOLERANCE
        promising = [depth for depth, value in self._values.items() if value <= ceiling]
        self.depth = max([self.depth, *promising])
        depth = max(promising) if promising else min(self._values, default=len(self._fixed))
        kept = self._least_wasteful(self._fixed[:depth], depth - context.random.randint(*_TAKEN_BACK))
        contents = [packing.close(target) for target in self._fixed if target not in kept]
        self._fixed = list(kept)
        for first_item, known in self._known.items():
            if packing.left[first_item]:
                context.work.spend(len(known))
                contents += filter(packing.has_left, known)
        self.dive(_program_with(context, packing, contents), ceiling)
        context.incumbent.offer(packing)

    def _least_wasteful(self, bins: list[OpenBin], count: int) -> dict[OpenBin, None]:
        """A random choice of so many of the bins, which favours those that are worth their price."""
        context = self._context
        context.work.spend(20 + 4 * len(bins))
        wastes = {target: max(0, self._root_prices.reduced_cost(context.model, target.content())) for target in bins}
        least = sum(wastes.values()) / max(1, len(bins)) * _EVEN_CHANCE + TOLERANCE
        ranked = sorted(bins, key=lambda target: (wastes[target] + least) / context.random.expovariate(1))
        return dict.fromkeys(ranked[: max(0, count)])

    def _most_used(self, program: PatternProgram, noise: float) -> list[Bin]:
        """The contents to fix next: each as often as it is used in whole, or else the most used."""
        usage, random = program.usage(), self._context.random
        ranked = sorted(usage, key=lambda content: -usage[content] - random.random() * noise)
        whole = [content for content in ranked for _ in range(int(usage[content] + TOLERANCE))]
        if self._context.work.is_spent:
            return whole + ranked
        return whole or ranked[: 1 + len(ranked) // _FRACTIONS_PER_FIX]

    def _fix(self, contents: list[Bin]) -> bool:
        """Adds the contents that can still be added, or a part of the first, and says whether there was any."""
        packing, before = self._packing, len(self._fixed)
        for content in contents:
            part = packing.fitting_part(content)
            if part.items and packing.has_spare(part.kind) and (part == content or len(self._fixed) == before):
                self._fixed.append(packing.add(part))
        return len(self._fixed) > before


def _solve_again(program: PatternProgram, last_value: float | None, ceiling: float) -> bool:
    """Solves the program, with a few rounds of new contents if its value has risen. Says whether that worked."""
    rounds = 0
    while program.solve():
        rounds += 1
        if program.bound > ceiling or (last_value is not None and program.value <= last_value + _NEGLIGIBLE):
            return True
        most_rounds = _ROUNDS_TO_RECOVER if last_value is None or program.value > ceiling else _ROUNDS_IN_DIVE
        if rounds > most_rounds or not program.generate(widest=0, is_smoothed=False):
            return True
    return False
