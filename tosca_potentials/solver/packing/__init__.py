"""Vector bin packing: many items into priced bins, under capacities and rules. It knows nothing of TOSCA."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from tosca_potentials.solver.packing.incumbent import PackingIncumbent, PackingProgress
from tosca_potentials.solver.packing.presolve import reduce_problem
from tosca_potentials.solver.packing.problem import (
    Avoidance,
    Bin,
    BinKind,
    ItemKind,
    Packing,
    PackingProblem,
    PackingScore,
    PackingStep,
    Repair,
    Separation,
)
from tosca_potentials.solver.packing.search import PackingSearch
from tosca_potentials.solver.work import CutShort, Work

__all__ = [
    "Avoidance",
    "Bin",
    "BinKind",
    "ItemKind",
    "Packing",
    "PackingProblem",
    "PackingScore",
    "PackingStep",
    "Repair",
    "Separation",
    "lower_bound",
    "pack",
    "repair",
]


_SECONDS_TO_RESTORE_AN_ITEM = 2e-6
"""The search ends so much earlier for each item, which leaves time to write down the packing by the deadline."""


def pack(
    problem: PackingProblem,
    work: Work,
    *,
    start: Sequence[Bin] = (),
    gap: float = 0.0,
    progress: PackingProgress | None = None,
    methods: Collection[str] | None = None,
) -> Packing:
    """The best packing found, with proven bounds. It never raises `CutShort`, but says so in its answer.

    The search ends at a proof, or when the work is spent. Once it has a packing, it also ends when a third of the work
    in a row has gained nothing, or within the relative `gap` of its bound unless one bin fewer would be a proof.

    `start` may lack items and break limits; if it does neither, the answer is no worse. `progress` is told the best
    score and the bound whenever one of them improves. `methods` names the only ones to run after first fit.
    """
    if _has_empty_range(problem):
        return Packing("infeasible")
    work = _own_share(problem, work)
    start = [content for content in start if problem.bins[content.kind].most != 0]
    try:
        reduction = reduce_problem(problem, work, needed_bins={content.kind for content in start})
    except CutShort:
        return Packing("unknown", cut_short=True)
    incumbent = PackingIncumbent(reduction.model, progress)
    search = PackingSearch(reduction.model, incumbent, work)
    cut_short = False
    try:
        search.begin(reduction.to_model(start))
        search.improve(gap, methods)
    except CutShort:
        cut_short = not incumbent.is_proven
    steps = tuple(search.steps)
    if incumbent.is_infeasible:
        return Packing("infeasible", steps=steps)
    bins = reduction.to_problem(incumbent.bins)
    if incumbent.score is None:
        return Packing("unknown", bins, bound=incumbent.bound, cut_short=cut_short, steps=steps)
    if incumbent.is_proven:
        return Packing("optimal", bins, incumbent.score, incumbent.bound, steps=steps)
    return Packing("feasible", bins, incumbent.score, incumbent.bound, cut_short, steps)


def lower_bound(problem: PackingProblem, work: Work) -> PackingScore | None:
    """A cost and a number of created bins that no packing is below, or None if there is proven to be no packing.

    With no work left, it gives the bounds that need no library. It never raises `CutShort`.
    """
    if _has_empty_range(problem):
        return None
    work = work.share(work.left)
    try:
        model = reduce_problem(problem, work).model
    except CutShort:
        return PackingScore(0, 0)
    incumbent = PackingIncumbent(model)
    search = PackingSearch(model, incumbent, work)
    with suppress(CutShort):
        search.begin()
        search.raise_bound()
    return None if incumbent.is_infeasible else incumbent.bound


def repair(problem: PackingProblem, previous: Sequence[Bin], work: Work) -> Repair:
    """A packing that takes the fewest items out of their previous bins. Costs play no part.

    `previous` may lack items and break limits, but has no more items of a kind than its `count`, and no more bins of
    a kind than its `most`. It ends as `pack` does, and never raises `CutShort`.
    """
    if _has_empty_range(problem):
        return Repair("infeasible")
    from tosca_potentials.solver.packing.repairing.stages import find_repair

    return find_repair(problem, previous, _own_share(problem, work))


def _has_empty_range(problem: PackingProblem) -> bool:
    return any(kind.most is not None and kind.most < kind.least for kind in problem.bins)


def _own_share(problem: PackingProblem, work: Work) -> Work:
    """All that is left, counted from zero."""
    return work.share(work.left, reserve=_SECONDS_TO_RESTORE_AN_ITEM * sum(item.count for item in problem.items))
