"""The searches that follow first fit: their order, and how much work each gets."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.solver.packing.arrays import Arrays
from tosca_potentials.solver.packing.bin_elimination import Shrinking
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.column_generation import Patterns, suits
from tosca_potentials.solver.packing.filling import Filling
from tosca_potentials.solver.packing.first_fit import downsized, first_fit
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.layout import Layout

_TINY, _SMALL = 300, 1500
"""How many pairs of an item kind and a bin the exact model may have: to be tried early, and at all."""
_FEW_KINDS = 200
_NEAR, _FAR = 0.004, 0.01
"""Gaps to the bound: one that is worth no more local search, and one that is worth a second linear program."""
_MORE_ROUNDS = 5


class Improvement:
    def __init__(self, first: Layout, record: Incumbent, budget: Budget) -> None:
        self.model, self.record, self.budget = first.model, record, budget
        self.fullest = first
        """Of the layouts so far, the one that lacks the fewest items."""
        self.arrays = Arrays(self.model)
        self.shrinking = Shrinking(self.arrays, record, budget)

    def phases(self) -> Iterator[float]:
        """Before each phase, yields the seconds' worth of work that it may take."""
        model, record = self.model, self.record
        empty = Layout(model)
        record.require(self.arrays.priced_cover(self.arrays.prices(empty.left, empty.opened)))
        yield 0
        self._finish(empty)
        yield 0
        patterns = Patterns(self.arrays, self.fullest.frozen() + record.bins, self.budget) if suits(model) else None
        if patterns:
            yield from self._by_patterns(patterns, 1)
        yield from self._exactly(_TINY, 1)
        yield from self._by_moves(2)
        if patterns and record.gap > _FAR:
            yield 4
            patterns.relax_rounded(record)
        if patterns and record.gap > _FAR:
            yield from self._by_patterns(patterns, 3)
            yield from self._by_moves(2)
        if patterns and (record.score is None or len(set(model.weights)) == 1):
            yield 4
            patterns.persist(record)
        elif patterns and record.gap > _NEAR:
            yield 1.5
            patterns.persist(record)
        yield from self._exactly(_SMALL, 3)
        if record.score is None:
            yield from self._by_moves(12)

    def _finish(self, partial: Layout) -> None:
        Filling(self.arrays, partial, self.budget).run()
        first_fit(partial, self.budget)
        self.record.offer(downsized(partial, self.budget))
        self.fullest = min(partial, self.fullest, key=lambda layout: sum(layout.left))

    def _by_patterns(self, patterns: Patterns, share: float) -> Iterator[float]:
        yield 2 * share
        patterns.relax(self.record)
        yield 1.5 * share
        self._finish(Layout(self.model, patterns.dive()))

    def _by_moves(self, seconds_to_complete: float) -> Iterator[float]:
        record = self.record
        if record.score is None:
            yield seconds_to_complete
            self.shrinking.complete(self.fullest.frozen())
        yield 1.5
        self.shrinking.improve(failures=6)
        if 1 < len(self.model.kinds) <= _FEW_KINDS:
            yield 0.2
            from tosca_potentials.solver.packing.cpsat import bound_by_whole_bins

            bound_by_whole_bins(self.model, record, self.budget)
        idle = 0
        for _ in range(_MORE_ROUNDS):
            if record.gap < _NEAR or idle == 2:
                break
            before = record.score
            yield 1
            self.shrinking.improve(failures=12)
            idle = idle + 1 if record.score == before else 0

    def _exactly(self, pairs: int, seconds: float) -> Iterator[float]:
        most = self._most_bins()
        if sum(most) * len(self.model.items) <= pairs:
            yield seconds
            from tosca_potentials.solver.packing.cpsat import solve_exactly

            solve_exactly(self.model, self.record, most, self.budget)

    def _most_bins(self) -> list[int]:
        """How many bins of each kind a packing can have that beats the record."""
        model = self.model
        if self.record.score is None:
            return [kind.most for kind in model.kinds]
        spare = model.weigh(self.record.score) - 1 - model.weigh(model.score(()))
        return [
            min(kind.most, kind.least + spare // weight) if weight else kind.most
            for kind, weight in zip(model.kinds, model.weights, strict=True)
        ]
