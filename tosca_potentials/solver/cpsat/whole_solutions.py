"""Solves a whole component with CP-SAT: exactly, or as a relaxation for a bound and a start."""

from __future__ import annotations

from tosca_potentials.solver.bounds import counting_bound
from tosca_potentials.solver.cpsat.modelling import Goal, model_whole
from tosca_potentials.solver.greedy.pruning import prune
from tosca_potentials.solver.greedy.whole_solutions import complete
from tosca_potentials.solver.incumbent import Incumbent
from tosca_potentials.solver.layers.whole_solutions import Advice, chosen_guests, pack_layers
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

_SECONDS_TO_PACK = 1.0
_ENDLESS = 100_000
"""A pooled model needs some limit for instances that may call for each other without end."""


def solve_whole_model(incumbent: Incumbent, is_pooled: bool, keeps_forced: bool, whole: Work, seconds: float) -> bool:
    """Offers what one model finds, and returns whether more work would add nothing. Raises CutShort."""
    outlook, score, work = incumbent.outlook, incumbent.score, whole.share(seconds)
    advice, bound_before = None, incumbent.bound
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
            state = solution.state
            advice = Advice(chosen_guests(solution), {template: state.count(template) for template in state.variable})
            complete(incumbent, solution, work)
        elif run.has_solution:
            prune(solution, outlook, solution.variable_instances(), work)
            incumbent.offer(solution)
    # A relaxation that raises the bound has seen something that the packer has not, so its counts are worth trying.
    is_news = advice is not None and bool(advice.guests or incumbent.bound > bound_before)
    if is_news and "packing" in incumbent.options.methods and not (incumbent.is_proven or incumbent.is_within_gap):
        pack_layers(incumbent, whole.share(min(_SECONDS_TO_PACK, whole.left / 3)), advice)
    return run.is_finished and holds_for_all
