"""The order of the searches, and how much work each gets. Each library is loaded only when its turn comes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from tosca_potentials.planning.packing.bounds import cannot_place, simple_covers
from tosca_potentials.planning.packing.budget import SECOND, Budget
from tosca_potentials.planning.packing.first_fit import downsized, first_fit
from tosca_potentials.planning.packing.layout import Layout
from tosca_potentials.planning.packing.model import Model
from tosca_potentials.planning.packing.record import Record

_SMALL = 1500
"""The most pairs of an item kind and a bin for which the exact model is tried."""
_TINY = 60
_FEW_KINDS = 200
_SUSPECTS = 50
_WIDE_GAP = 0.01


def search(model: Model, record: Record, budget: Budget, effort: float) -> None:
    for seconds in _phases(model, record, budget):
        if record.settled:
            return
        budget.allow(seconds * effort * SECOND)


def _phases(model: Model, record: Record, budget: Budget) -> Iterator[float]:
    """Before each phase, yields the seconds' worth of work that it may take. It is not resumed once all is proven."""
    if not model.items:
        record.offer([])
        return
    for cover in simple_covers(model):
        record.require(cover)
    yield 0
    layout = Layout(model)
    first_fit(layout, budget)
    record.offer(layout.frozen())
    record.offer(downsized(layout, budget))
    unplaced = (item for item, left in enumerate(layout.left) if left)
    record.infeasible = any(cannot_place(model, item) for item in islice(unplaced, _SUSPECTS))
    yield 0

    from tosca_potentials.planning.packing import patterns
    from tosca_potentials.planning.packing.arrays import Arrays
    from tosca_potentials.planning.packing.filling import Filling
    from tosca_potentials.planning.packing.shrinking import Shrinking

    arrays = Arrays(model)

    def finish(partial: Layout) -> Layout:
        Filling(arrays, partial, budget).run()
        first_fit(partial, budget)
        record.offer(downsized(partial, budget))
        return partial

    empty = Layout(model)
    record.require(arrays.priced_cover(arrays.prices(empty.left, empty.opened)))
    yield 0
    layout = min(layout, finish(empty), key=lambda each: sum(each.left))
    shrinking = Shrinking(arrays, record, budget)

    if patterns.suits(model):
        yield 2
        program = patterns.Patterns(arrays, layout.frozen() + record.bins, budget)
        if program.optimize(rounds=1000):
            record.require(program.cover())
            yield 1.5
            layout = min(finish(program.dive((), rounds=5)), layout, key=lambda each: sum(each.left))

    def solve_if_within(pairs: int) -> None:
        most = _most_bins(model, record)
        if sum(most) * len(model.items) <= pairs:
            from tosca_potentials.planning.packing.exact import solve_exactly

            solve_exactly(model, record, most, budget)

    yield 1
    solve_if_within(_TINY)
    if record.score is None:
        yield 4
        shrinking.complete(layout.frozen())
    yield 1.5
    shrinking.improve(failures=6)
    if 1 < len(model.kinds) <= _FEW_KINDS:
        yield 0.2
        from tosca_potentials.planning.packing.exact import bound_by_whole_bins

        bound_by_whole_bins(model, record, budget)
    for _ in range(4):
        before = record.score
        if record.gap > _WIDE_GAP / 2:
            yield 1
            shrinking.improve(failures=12)
        if record.score == before:
            break
    yield 3
    solve_if_within(_SMALL)


def _most_bins(model: Model, record: Record) -> list[int]:
    """How many bins of each kind a packing can have that beats the record."""
    if record.score is None:
        return [kind.most for kind in model.kinds]
    spare = model.weigh(record.score) - 1 - model.weigh(model.score(()))
    return [
        min(kind.most, kind.least + spare // weight) if weight else kind.most
        for kind, weight in zip(model.kinds, model.weights, strict=True)
    ]
