"""Solves a whole component with CP-SAT: exactly, or as a relaxation for a bound and a start."""

from __future__ import annotations

from tosca_potentials.solver.bounds import counting_bound
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.greedy_solutions import complete
from tosca_potentials.solver.incumbent import Incumbent
from tosca_potentials.solver.modelling import Goal, model_whole
from tosca_potentials.solver.packed_solutions import chosen_guests, pack_layers
from tosca_potentials.solver.pruning import prune
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

_SECONDS_TO_PACK = 1.0
_ENDLESS = 100_000
"""A pooled model needs some limit for instances that may call for each other without end."""


def solve_whole_model(incumbent: Incumbent, is_pooled: bool, keeps_forced: bool, whole: Work, seconds: float) -> bool:
    """Offers what one model finds, and returns whether more work would add nothing. Raises CutShort."""
    outlook, score, work = incumbent.outlook, incumbent.score, whole.share(seconds)
    guests: list[Instance] = []
    with incumbent.recording("relaxation" if is_pooled else "cp-sat", work):
        solution = Solution(incumbent.component)
        if keeps_forced:
            solution.keep_previous_links(only_forced=True)
        counted = counting_bound(solution)
        if counted is None or (score is not None and counted >= score):
            incumbent.raise_bound(counted, keeps_forced)
            return False
        guess = _ENDLESS if is_pooled else 2 + round(4 * work.allowance) + outlook.size
        growth, is_certain = outlook.growth(solution.state, None if score is None else score - counted, guess)
        goal = Goal(score, incumbent.bound, incumbent.options.any_solution)
        run = model_whole(solution, growth, is_pooled, goal, work)
        solution.charge(work)
        if run is None:
            return False
        holds_for_all = is_certain or is_pooled
        if holds_for_all:
            incumbent.raise_bound(run.bound, keeps_forced)
        if run.has_solution and is_pooled:
            guests = chosen_guests(solution) if "packing" in incumbent.options.methods else []
            complete(incumbent, solution, work)
        elif run.has_solution:
            prune(solution, outlook, solution.variable_instances(), work)
            incumbent.offer(solution)
    if guests and not incumbent.is_proven:
        pack_layers(incumbent, whole.share(max(work.allowance, _SECONDS_TO_PACK)), guests)
    return run.is_finished and holds_for_all
