"""Minimises the levels of the objective one after the other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil

from ortools.sat.python import cp_model

from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.exact.decoding import Decoder, hint
from tosca_potentials.planning.search.exact.network import Network, TooLarge, weighted, whole_units
from tosca_potentials.planning.search.exact.rules import add_rules
from tosca_potentials.planning.search.exact.spares import spares
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import ZERO, Family, Past, Score
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.values.scalars import Amount, whole

_PLAIN_SEARCH_WORK = 2.0
"""In CP-SAT's deterministic seconds. After that, its other strategies take turns."""
_BRIEF_WORK = 0.5
_MOST_VARIABLES = 200_000
_MOST_FOR_A_SHORTLIST = 30_000
_MANY_TO_KEEP = 300
_LOOSENED_TARGETS = (10, 40)
_SHARES_OF_TARGETS = (1, 1 / 4, 1 / 16, 1 / 64)

Report = Callable[[Answer], None]


def solve_exactly(part: Part, known: Answer, clock: Clock, report: Report, any_layout: bool = False) -> Answer:
    """What is known, improved. Where moves matter most, the far smaller problem of moving nothing is tried first."""
    if part.puts_moves_first:
        if not known.bound[0]:
            known = _Run(part, known, clock, report, part.previous).solve(any_layout)
        for pinned in _all_but_a_few(part):
            if known.cut_short or known.layout:
                break
            known = _Run(part, known, clock, report, pinned).solve(any_layout)
        if known.cut_short or known.is_optimal or (known.score and not known.score[0]):
            return known
    answer = _Run(part, known, clock, report).solve(any_layout)
    if answer.score != known.score and not (any_layout or answer.is_optimal or answer.cut_short):
        # The better score limits how many instances can be of use, which may make a proof possible.
        return _Run(part, answer, clock, report).solve(any_layout)
    return answer


def _all_but_a_few(part: Part) -> Iterator[list[Past]]:
    """The previous relationships, without those into the least loaded targets, of which ever more are let go."""
    sizes = {(each.source.family, each.name): sum(each.takes.values()) - 1 for each in part.demands}
    loads: dict[tuple[Family, int], Amount] = {}
    for past in part.previous:
        loads[past[3:]] = loads.get(past[3:], 0) + max(sizes.get((past.source, past.requirement), 0), 1)
    for number in _LOOSENED_TARGETS:
        if number * 4 <= len(loads):
            loose = set(sorted(loads, key=loads.__getitem__)[:number])
            yield [past for past in part.previous if past[3:] not in loose]


class _Run:
    def __init__(self, part: Part, known: Answer, clock: Clock, report: Report, pinned: Sequence[Past] = ()) -> None:
        self._part = part
        self._known = known
        self._clock = clock
        self._report = report
        self._pinned = pinned
        self._keep_all = bool(pinned) and len(pinned) == len(part.previous)
        self._ceilings = self._affordable()
        self._is_large_replan = part.puts_moves_first and len(part.previous) > _MANY_TO_KEEP
        spans = part.split.spans
        self._is_whole = (self._keep_all or not pinned) and not any(
            spans[each].guessed and each not in self._ceilings for each in part.families
        )

    @property
    def _is_brief(self) -> bool:
        """The model seldom proves the fewest of so many moves, so it gets little work once there is a layout."""
        return self._is_large_replan and self._known.layout is not None

    def _affordable(self) -> dict[Family, int]:
        """A better layout cannot have so many instances of one family that they alone score worse than the best known."""
        known, spans = self._known, self._part.split.spans
        ceilings: dict[Family, int] = {}
        for place, best in enumerate(known.score or ()):
            prices = {each: min((kind.price[place] for kind in each.kinds), default=0) for each in self._part.families}
            slack = best - sum(price * spans[each].least for each, price in prices.items())
            for family, price in prices.items():
                least, most, is_guessed = spans[family]
                limit = ceilings.get(family, spans.ranges[family].upper if is_guessed else most)
                if price and (limit is None or least + slack // price < limit):
                    ceilings[family] = least + slack // price
            if best != known.bound[place]:
                break
        return ceilings

    def _near_the_best(self) -> dict[Family, int]:
        if self._known.layout is None:
            return {}
        numbers = Counter(replica.kind.family for replica in self._known.layout.replicas)
        spans = self._part.split.spans
        return {each: min(spans[each].most, numbers[each] * 5 // 4 + 2) for each in self._part.families}

    def _network(self) -> Network | None:
        """Where all the targets that may matter are too many, a shortlist of them can still give a layout."""
        tried = None
        for share in _SHARES_OF_TARGETS:
            ceilings = self._ceilings | (self._near_the_best() if share < 1 else {})
            ceilings |= dict.fromkeys(spares(self._part, share), 0)
            if ceilings != tried and not self._clock.is_up():
                tried = ceilings
                with suppress(TooLarge):
                    network = Network(
                        self._part,
                        ceilings,
                        self._pinned,
                        self._clock,
                        _MOST_VARIABLES
                        if share == 1 and (self._pinned or not self._is_brief)
                        else _MOST_FOR_A_SHORTLIST,
                    )
                    add_rules(network)
                    return network
            self._is_whole = False
        return None

    def solve(self, any_layout: bool) -> Answer:
        network = self._network()
        if network is None:
            return self._known._replace(cut_short=self._clock.is_up())
        self._is_whole &= network.is_exact
        places = [place for place, terms in enumerate(network.terms) if terms and not any_layout]
        if self._keep_all:
            network.model.add(weighted(network.terms[0], [1] * len(network.terms[0])) == 0)
        proven = list(ZERO)
        is_feasible = self._known.score is not None and not (self._pinned and self._known.score[0])
        for place in places or [len(ZERO) - 1]:
            terms = network.terms[place] if places else []
            scale, is_exact = whole_units(terms)
            goal = weighted(terms, [round(term.weight * scale) for term in terms])
            score, floor = self._known.score, self._known.bound
            least = floor[place] if tuple(proven[:place]) == floor[:place] else 0
            if (
                is_exact
                and is_feasible
                and score
                and score[: place + 1] == (*proven[:place], least)
                and place < len(ZERO) - 1
            ):
                proven[place], reached = least, int(least * scale)
            else:
                if is_exact and least:
                    network.model.add(goal >= ceil(least * scale))
                network.model.minimize(goal)
                status, solver = self._search(network)
                if status == cp_model.INFEASIBLE:
                    return self._refuted()
                if status != cp_model.UNKNOWN and self._is_whole and is_exact:
                    proven[place] = whole(Fraction(ceil(solver.best_objective_bound - 1e-6)) / scale)
                if status != cp_model.OPTIMAL:
                    return self._with_bound(tuple(proven))._replace(cut_short=not self._is_brief or self._clock.is_up())
                is_feasible, reached = True, solver.value(goal)
                self._is_whole &= is_exact
            network.model.add(goal <= reached)
        if self._is_whole and not any_layout:
            return self._with_bound(tuple(proven))
        return self._known

    def _with_bound(self, bound: Score) -> Answer:
        return self._known._replace(bound=max(bound, self._known.bound))

    def _refuted(self) -> Answer:
        if self._keep_all:
            return self._with_bound((1, *ZERO[1:])) if self._is_whole else self._known
        return self._known._replace(impossible=self._is_whole and self._known.layout is None)

    def _search(self, network: Network) -> tuple[cp_model.CpSolverStatus, cp_model.CpSolver]:
        """One thread, and limits that count work and not time, make the answer the same on every run."""
        for is_plain in (True, False):
            network.model.clear_hints()  # type: ignore[no-untyped-call]
            if self._known.layout:
                hint(network, self._known.layout)
            solver = cp_model.CpSolver()
            settings = solver.parameters
            settings.num_workers = 1
            settings.linearization_level = 2
            settings.catch_sigint_signal = False
            settings.absolute_gap_limit = 0
            settings.interleave_search = not is_plain
            settings.stop_after_first_solution = self._is_large_replan and not is_plain
            if is_plain:
                settings.max_deterministic_time = (
                    _BRIEF_WORK * self._clock.effort if self._is_brief else _PLAIN_SEARCH_WORK
                )
            self._clock.on_interrupt(solver.stop_search)
            settings.max_time_in_seconds = self._clock.left
            status = solver.solve(network.model)
            self._clock.forget(solver.stop_search)
            if status == cp_model.MODEL_INVALID:
                raise AssertionError(f"the solver refuses the model: {network.model.validate()}")
            if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                layout = Decoder(network, solver.value).layout()
                self._known = self._known.offered(layout, score_of(self._part, layout))
                self._report(self._known)
            if status in (cp_model.OPTIMAL, cp_model.INFEASIBLE) or self._clock.is_up() or self._is_brief:
                break
        return status, solver
