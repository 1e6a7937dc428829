"""The methods for the fewest moves that need numpy or OR-Tools. They take turns, as those of a packing do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil, inf
from random import Random

from tosca_potentials.solver.packing.arrays import arrays_of
from tosca_potentials.solver.packing.incumbent import PackingIncumbent
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.packing.repairing.exchange_program import ExchangeProgram
from tosca_potentials.solver.packing.repairing.local_search import MinMovesSearch
from tosca_potentials.solver.packing.repairing.moves import RepairIncumbent
from tosca_potentials.solver.packing.repairing.rooms import bin_classes, list_rooms
from tosca_potentials.solver.packing.search import PackingSearch
from tosca_potentials.solver.packing.turns import TurnReport, Turns
from tosca_potentials.solver.work import Work

_PATIENCE, _PATIENCE_PER_ITEM = 200, 5
"""The steps without progress that a first attempt gets at most, and for each item. Each further one gets twice as many."""
_NOISE = 0.4
"""A repeated dive adds up to this much to how often each column is used, so that it takes another way."""
_ROUNDING = 1e-3
"""The bound is worked out in floats, and is lowered by this before it is rounded up."""
_USUAL_ROUNDS = 30


class RepairSearch:
    """One search for the fewest moves. It may raise `CutShort`."""

    def __init__(self, incumbent: RepairIncumbent, work: Work) -> None:
        self._incumbent, self._model, self._work = incumbent, incumbent.model, work
        self._arrays = arrays_of(incumbent.model, work)
        self._random = Random(0)
        self._turns = Turns(work, known=lambda: (incumbent.moves, incumbent.least_moves))

    def improve(self) -> None:
        """Runs all methods until the moves are proven fewest, or the search stalls."""
        incumbent, turns = self._incumbent, self._turns
        turns.add("ejection", self._search_locally())
        turns.add("column generation", self._generate_and_dive())
        turns.add("packing", self._pack_afresh(), delay=self._work.allowance / 5)
        while not incumbent.is_proven and (name := turns.next_method()):
            if incumbent.moves is not None and turns.has_stalled:
                return
            turns.run(name)

    def raise_bound(self) -> None:
        """Runs only the method that raises the bound."""
        if program := self._exchange_program(self._kept_bins()):
            self._turns.add("column generation", self._solve_for_bound(program, stops_if_stagnant=False))
        while name := self._turns.next_method():
            self._turns.run(name)

    def _kept_bins(self) -> list[Bin]:
        """What the previous bins can keep, and then each bin that could be opened."""
        packing = self._incumbent.nearest_packing(self._incumbent.previous, self._work)
        kept = [target.content() for target in packing.bins]
        for index, bin_type in enumerate(self._model.bins):
            kept += [Bin(index)] * min(bin_type.most - packing.opened[index], self._model.count)
        return kept

    def _search_locally(self) -> Iterator[TurnReport]:
        """Finds a repair, and then again and again takes back some moves of the best one."""
        incumbent, turns = self._incumbent, self._turns
        attempts = 0
        while incumbent.moves is None:
            yield from self._complete(self._kept_bins(), attempts)
            attempts += 1
            yield TurnReport.SEARCHING
        while True:
            search, moves = self._local_search(incumbent.bins), incumbent.moves
            while incumbent.moves == moves:
                search.take_back_moves()
                if search.moves < moves:
                    incumbent.offer(search.packing)
                    moves = search.moves
                if turns.is_over or incumbent.is_proven:
                    yield TurnReport.SEARCHING

    def _local_search(self, bins: Sequence[Bin]) -> MinMovesSearch:
        packing = self._incumbent.nearest_packing(bins, self._work)
        return MinMovesSearch(self._arrays, packing, self._incumbent.previous, self._random)

    def _complete(self, bins: Sequence[Bin], attempts: int) -> Iterator[TurnReport]:
        """Places the items that the bins lack by ejection, and where that is stuck by way of overloads."""
        search = self._local_search(bins)
        patience = min(_PATIENCE, _PATIENCE_PER_ITEM * self._model.count)
        if not search.rehouse(patience, most_moves=inf):
            search.move_cost *= 0.5**attempts
            while not search.settle(patience << attempts, self._turns.end):
                if search.is_stuck:
                    return
                yield TurnReport.SEARCHING
        self._incumbent.offer(search.packing)

    def _exchange_program(self, kept: Sequence[Bin]) -> ExchangeProgram | None:
        """The program, unless its usual number of rounds would take more than half of the work."""
        classes = bin_classes(self._incumbent.previous, kept)
        families = len({self._arrays.choices[:, bin_class.kept.kind].tobytes() for bin_class in classes})
        items = len(self._model.items)
        if _USUAL_ROUNDS * (families * (500 + 20 * items) + items**2 / 8) / 1e6 > self._work.left / 2:
            return None
        rooms = list_rooms(self._arrays, classes, self._work)
        if rooms is None:
            return None
        program = ExchangeProgram(self._arrays, classes, rooms, self._work)
        program.start()
        return program

    def _solve_for_bound(self, program: ExchangeProgram, stops_if_stagnant: bool) -> Iterator[TurnReport]:
        """Generates columns until the program cannot raise the bound."""
        incumbent = self._incumbent
        while not incumbent.is_proven and program.solve():
            if program.places_all and stops_if_stagnant and program.is_stagnant:
                return
            if program.places_all and incumbent.least_moves >= program.value - _ROUNDING:
                return
            has_changed = program.generate()
            incumbent.least_moves = max(incumbent.least_moves, ceil(max(0, program.bound) - _ROUNDING))
            if not has_changed:
                return
            if self._turns.is_over:
                yield TurnReport.UNDER_WAY

    def _generate_and_dive(self) -> Iterator[TurnReport]:
        """Dives from the exchange program as soon as it is nearly solved, then solves it for a bound and dives again."""
        kept = self._kept_bins()
        program = self._exchange_program(kept)
        if program is None:
            return
        yield from self._solve_for_bound(program, stops_if_stagnant=True)
        yield from self._dive(program, kept, noise=0)
        yield from self._solve_for_bound(program, stops_if_stagnant=False)
        while True:
            yield from self._dive(program, kept, _NOISE)

    def _dive(self, program: ExchangeProgram, kept: Sequence[Bin], noise: float) -> Iterator[TurnReport]:
        """Dives once. The local search mends what the dive leaves out, or breaks in the rules over labels."""
        incumbent = self._incumbent
        if not incumbent.is_proven:
            ceiling = inf if incumbent.moves is None else incumbent.moves - 1 + _ROUNDING
            program.dive(self._random, ceiling, noise)
            if program.value <= ceiling:
                bins = [program.fixed.get(position, content) for position, content in enumerate(kept)]
                yield from self._complete(bins, attempts=0)
            program.release()
        yield TurnReport.SEARCHING

    def _pack_afresh(self) -> Iterator[TurnReport]:
        """While there is no repair, looks for any packing at all, or for a proof that there is none."""
        incumbent = self._incumbent
        if incumbent.moves is not None:
            return
        packed = PackingIncumbent(self._model)
        search = PackingSearch(self._model, packed, self._work.share(self._work.left / 2))
        search.begin()
        search.improve(gap=inf, names=None)
        incumbent.is_infeasible = packed.is_infeasible
        if packed.score is not None:
            incumbent.offer(
                incumbent.nearest_packing(_matched(incumbent.previous, packed.bins, self._work), self._work)
            )
        yield from ()


def _matched(previous: Sequence[Bin], bins: Sequence[Bin], work: Work) -> list[Bin]:
    """Gives each previous position in turn the bin of its type that shares most with it. The other bins follow."""
    unmatched: dict[int, dict[int, Bin]] = defaultdict(dict)
    holders = defaultdict(list)
    for number, content in enumerate(bins):
        unmatched[content.kind][number] = content
        for item, _ in content.items:
            holders[content.kind, item].append(number)
    matched = []
    for before in previous:
        candidates = unmatched[before.kind]
        shared = Counter(number for item, _ in before.items for number in holders[before.kind, item])
        work.spend(5 + len(candidates) / 10 + shared.total() / 10)
        best = max(candidates, key=shared.__getitem__, default=None)
        matched.append(Bin(before.kind) if best is None else candidates.pop(best))
    return matched + [content for candidates in unmatched.values() for content in candidates.values()]
