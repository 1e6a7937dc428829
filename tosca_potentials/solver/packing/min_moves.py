"""Mends an earlier packing, moving as few items as it can."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from itertools import cycle
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tosca_potentials.solver.packing.arrays import Arrays
from tosca_potentials.solver.packing.budget import SECOND, Budget, CutShort
from tosca_potentials.solver.packing.ejection import Ejection
from tosca_potentials.solver.packing.layout import Layout
from tosca_potentials.solver.packing.min_moves_search import Rehousing
from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin, Problem
from tosca_potentials.solver.packing.reduction import unmerged

if TYPE_CHECKING:
    from tosca_potentials.solver.packing.min_moves_bound import Exchanges

_SECONDS_TO_BOUND = 0.6
_SECONDS_TO_IMPROVE = 1.5
_SECONDS_TO_RESTART = 1
_SECONDS_TO_FIND = 8
_MANY_ITEMS = 1000
"""Fewer get less work, in proportion."""
_PATIENCE = 200
_PATIENCE_TO_FIND = 5000
_SHOVES = 150
_MOST_SPARES = 20_000


class Repair(NamedTuple):
    bins: Sequence[Bin] | None = None
    """The earlier bins in their order, and then those that may be opened. Any of them may be empty."""
    least_moves: int = 0
    """No packing takes fewer items out of their bins."""
    least_for_room: int = 0
    """The same, even if there were no rules and every item could go anywhere."""
    is_impossible: bool = False
    """There is too little room."""
    cut_short: bool = False


def repair(problem: Problem, earlier: Sequence[Bin], budget: Budget, effort: float) -> Repair:
    """`earlier` may lack items and break limits, but has no more bins of a kind than its `most`. Costs play no part."""
    model = unmerged(problem)
    if not model.suits_floats:
        return Repair()
    search = _Search(model, earlier, budget)
    with suppress(CutShort):
        search.run(effort * SECOND)
        return search.result
    return search.result._replace(cut_short=True)


class _Search:
    def __init__(self, model: Model, earlier: Sequence[Bin], budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._arrays = Arrays(model)
        self._random = Random(0)
        self._earlier = [
            Bin(kind, tuple(each for each in items if model.allows(each[0], kind))) for kind, items in earlier
        ]
        self._barred = _moves(earlier, self._earlier)
        opened = Counter(each.kind for each in earlier)
        self._spares = {at: kind.most - opened[at] for at, kind in enumerate(model.kinds) if kind.most > opened[at]}
        self._moves: int | None = None
        self.result = Repair(least_moves=self._barred + _crowding(model, self._earlier))

    def _with_spares(self, enough: int) -> list[Bin]:
        return self._earlier + [
            Bin(kind, ()) for kind, count in self._spares.items() for _ in range(min(count, enough))
        ]

    @property
    def _is_settled(self) -> bool:
        return self.result.is_impossible or self._moves == self.result.least_moves

    def run(self, second: float) -> None:
        budget, model = self._budget, self._model
        homeless = sum(_keeping(model, self._earlier).left)
        bins = self._with_spares(min(2 * homeless, _MOST_SPARES // (len(self._spares) or 1)) + 1)
        starts = [_frozen(_keeping(model, bins, largest)) for largest in (False, True)]
        share = min(model.count / _MANY_ITEMS, 1)
        budget.allow(_SECONDS_TO_IMPROVE * second * share)
        self._settle(starts[0])
        budget.allow(_SECONDS_TO_BOUND * second)
        for resource in sorted(model.resources, key=lambda each: self._spare_share(bins, each)):
            if not self._is_settled and budget.left > 0 and sum(self._spares.values()) <= _MOST_SPARES:
                starts += self._by_exchanges(resource)
        shoves = _SHOVES if self._moves is None else 0
        turns = cycle(reversed(starts))
        budget.allow(_SECONDS_TO_RESTART * second * share)
        while not self._is_settled and budget.left > 0:
            self._settle(next(turns), shoves)
        budget.allow(_SECONDS_TO_FIND * second * share)
        while self._moves is None and not self._is_settled and budget.left > 0:
            self._settle(next(turns), shoves)
            if self._moves is None:
                self._settle(next(turns), insist=True)
        budget.allow(_SECONDS_TO_IMPROVE * second * share)
        if not self._is_settled and self.result.bins:
            search = self._rehousing(list(self.result.bins))
            search.bring_back(self.result.least_moves - self._barred)
            self._offer(search)

    def _spare_share(self, bins: Sequence[Bin], resource: int) -> float:
        return sum(self._model.kinds[each.kind].capacity[resource] for each in bins) / self._model.totals[resource]

    def _rehousing(self, start: list[Bin]) -> Rehousing:
        self._budget.spend(5 * self._model.count + 50 * len(start))
        earlier = self._earlier + [Bin(each.kind, ()) for each in start[len(self._earlier) :]]
        return Rehousing(self._arrays, start, earlier, self._random, self._budget)

    def _settle(self, start: list[Bin], shoves: int = 0, insist: bool = False) -> None:
        """If it insists, it goes on with no regard for moves where it gets stuck."""
        rehousing = self._rehousing(start)
        search: Ejection = rehousing
        if not rehousing.rehouse(_PATIENCE, shoves) and insist:
            search = Ejection(self._arrays, _frozen(rehousing.layout), len(start), self._random, self._budget)
            search.settle(_PATIENCE_TO_FIND)
        self._offer(search)

    def _offer(self, search: Ejection) -> None:
        if not search.pool:
            bins = _frozen(search.layout)
            moves = self._barred + _moves(self._earlier, bins[: len(self._earlier)])
            if self._moves is None or moves <= self._moves:
                self._moves, self.result = moves, self.result._replace(bins=bins)

    def _by_exchanges(self, resource: int) -> list[list[Bin]]:
        """Raises the bound, and gives a start that follows the best exchanges as far as the other limits let it."""
        from tosca_potentials.solver.packing.min_moves_bound import Exchanges

        model, bins = self._model, self._with_spares(self._model.count)
        exchanges = Exchanges(model, bins, resource)
        exchanges.solve(self._budget)
        least_moves = max(self.result.least_moves, self._barred + exchanges.least_moves)
        least_for_room = max(self.result.least_for_room, exchanges.least_moves)
        self.result = Repair(self.result.bins, least_moves, least_for_room, exchanges.is_impossible)
        if not exchanges.best:
            return []
        layout = _keeping(
            model, [_without(each, exchanges.best[at].leaving, exchanges) for at, each in enumerate(bins)]
        )
        waiting = defaultdict(list)
        for item in np.flatnonzero(layout.left).tolist():
            waiting[exchanges.steps(item)].append(item)
        for place, target in enumerate(layout.bins):
            for steps in exchanges.best[place].entering:
                any(layout.fill(item, target, 1) for item in waiting[steps])
        return [_frozen(layout)]


def _without(content: Bin, leaving: Counter[int], exchanges: Exchanges) -> Bin:
    left, items = leaving.copy(), []
    for item, count in content.items:
        gone = min(count, left[exchanges.demand(item)])
        left[exchanges.demand(item)] -= gone
        items.append((item, count - gone))
    return Bin(content.kind, tuple(items))


def _keeping(model: Model, bins: Sequence[Bin], largest: bool = False) -> Layout:
    """Where not all fit any more, keeping the smallest keeps the most, and keeping the largest leaves the easiest."""

    def in_order(content: Bin) -> Bin:
        return Bin(content.kind, tuple(sorted(content.items, key=lambda each: model.sizes[each[0]], reverse=largest)))

    return Layout(model, map(in_order, bins))


def _frozen(layout: Layout) -> list[Bin]:
    return [each.frozen() for each in layout.bins]


def _moves(earlier: Sequence[Bin], later: Sequence[Bin]) -> int:
    changed = ((old, new) for old, new in zip(earlier, later, strict=True) if old != new)
    return sum((Counter(dict(old.items)) - Counter(dict(new.items))).total() for old, new in changed)


def _crowding(model: Model, bins: Sequence[Bin]) -> int:
    """How many items must leave domains that hold too many. Each item is counted under one of its rules."""
    held: dict[tuple[int, Hashable], list[tuple[int, int, int]]] = defaultdict(list)
    for place, (kind, items) in enumerate(bins):
        for item, count in items:
            for rule in model.items[item].rules:
                label = model.rules[rule].label
                held[rule, place if label is None else model.kinds[kind].labels[label]].append((place, item, count))
    counted: set[tuple[int, int]] = set()
    crowding = 0
    for (rule, _), members in sorted(held.items(), key=lambda each: -sum(count for *_, count in each[1])):
        fresh = {(place, item): count for place, item, count in members if (place, item) not in counted}
        if (excess := sum(fresh.values()) - model.rules[rule].max_per_domain) > 0:
            counted.update(fresh)
            crowding += excess
    return crowding
