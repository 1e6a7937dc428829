"""Packs many items into priced bins, under capacities and separation rules. It knows nothing of TOSCA."""

from __future__ import annotations

from collections.abc import Callable

from tosca_potentials.solver.packing.budget import Budget, CutShort
from tosca_potentials.solver.packing.incumbent import Incumbent, Progress
from tosca_potentials.solver.packing.phases import search
from tosca_potentials.solver.packing.problem import Bin, BinKind, ItemKind, Packing, Problem, Score, Separation
from tosca_potentials.solver.packing.reduction import Reduction

__all__ = ["Bin", "BinKind", "ItemKind", "Packing", "Problem", "Score", "Separation", "pack"]


def pack(
    problem: Problem,
    *,
    deadline: float | None = None,
    effort: float = 1.0,
    stop: Callable[[], bool] | None = None,
    progress: Progress | None = None,
) -> Packing:
    """The best packing found, with proven bounds.

    The search ends by itself, after a few seconds' worth of work times `effort`, and then always gives the same answer.
    It is cut short when `time.monotonic()` reaches `deadline`, or `stop` returns true.
    `progress` is told the best score and the bound whenever one of them improves.
    """
    if any(kind.most is not None and kind.most < kind.least for kind in problem.bins):
        return Packing("infeasible")
    reduction = Reduction(problem)
    record = Incumbent(reduction.model, progress)
    cut_short = False
    try:
        search(reduction.model, record, Budget(deadline, stop), effort)
    except CutShort:
        cut_short = not record.settled
    if record.infeasible:
        return Packing("infeasible")
    if record.score is None:
        return Packing("unknown", bound=record.bound, cut_short=cut_short)
    bins = reduction.restore(record.bins)
    return Packing("optimal" if record.settled else "feasible", bins, record.score, record.bound, cut_short)
