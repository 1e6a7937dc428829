"""The stages of a repair. The first needs no library, so a repair that moves nothing needlessly loads none."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from attrs import evolve

from tosca_potentials.solver.packing.bounds import can_meet, simple_covers
from tosca_potentials.solver.packing.first_fit import place_first_fit
from tosca_potentials.solver.packing.presolve import reduce_problem
from tosca_potentials.solver.packing.problem import Bin, PackingProblem, Repair
from tosca_potentials.solver.packing.reduction import Reduction
from tosca_potentials.solver.packing.repairing.moves import RepairIncumbent, forced_moves
from tosca_potentials.solver.work import CutShort, Work

_SHARE_FOR_CAPACITY = 1 / 5
"""The share of the work that is kept for the bound without rules."""


def find_repair(problem: PackingProblem, previous: Sequence[Bin], work: Work) -> Repair:
    """See `repair`."""
    try:
        reduction, incumbent = _begin(problem, previous, work)
    except CutShort:
        return Repair("unknown", cut_short=True)
    plain_problem = PackingProblem(tuple(evolve(item, allowed=None) for item in problem.items), problem.bins)
    is_plain = plain_problem == problem
    cut_short = False
    try:
        _improve(incumbent, work.share(work.left * (1 if is_plain else 1 - _SHARE_FOR_CAPACITY)))
    except CutShort:
        cut_short = not incumbent.is_proven
    if incumbent.is_infeasible:
        return Repair("infeasible")
    for_capacity = incumbent.least_moves
    if for_capacity and not is_plain:
        for_capacity = _least_moves(plain_problem, previous, work.share(work.allowance * _SHARE_FOR_CAPACITY))
    least_moves = max(incumbent.least_moves, for_capacity)
    if incumbent.moves is None:
        return Repair("unknown", (), 0, least_moves, for_capacity, cut_short)
    bins = reduction.to_problem_in_place(previous, incumbent.bins)
    if incumbent.moves == least_moves:
        return Repair("optimal", bins, incumbent.moves, least_moves, for_capacity)
    return Repair("feasible", bins, incumbent.moves, least_moves, for_capacity, cut_short)


def _begin(problem: PackingProblem, previous: Sequence[Bin], work: Work) -> tuple[Reduction, RepairIncumbent]:
    """Keeps what can stay, and places the rest by first fit."""
    reduction = reduce_problem(problem, work, {content.kind for content in previous}, merges_separated=False)
    model = reduction.model
    incumbent = RepairIncumbent(model, reduction.to_model(previous))
    incumbent.least_moves = forced_moves(model, incumbent.previous, work)
    packing = incumbent.nearest_packing(incumbent.previous, work)
    if any(packing.left):
        place_first_fit(packing, recent_bins=len(previous) + model.count)
    incumbent.offer(packing)
    if incumbent.moves is None:
        incumbent.is_infeasible = not all(can_meet(model, cover) for cover in simple_covers(model, work))
    return reduction, incumbent


def _improve(incumbent: RepairIncumbent, work: Work) -> None:
    if not incumbent.is_proven and not work.is_spent and incumbent.model.suits_floats:
        from tosca_potentials.solver.packing.repairing.search import RepairSearch

        RepairSearch(incumbent, work).improve()


def _least_moves(problem: PackingProblem, previous: Sequence[Bin], work: Work) -> int:
    """A bound alone."""
    try:
        _, incumbent = _begin(problem, previous, work)
    except CutShort:
        return 0
    if not incumbent.is_proven and not work.is_spent and incumbent.model.suits_floats:
        from tosca_potentials.solver.packing.repairing.search import RepairSearch

        with suppress(CutShort):
            RepairSearch(incumbent, work).raise_bound()
    return incumbent.least_moves
