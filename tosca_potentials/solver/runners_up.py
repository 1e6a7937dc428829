"""Finds the next best solutions: each is the best that differs from all before it, and has no instance to spare."""

from __future__ import annotations

from attrs import evolve

from tosca_potentials.solver.components import Component, decompose
from tosca_potentials.solver.constraints.differs import DiffersConstraint, Kinds
from tosca_potentials.solver.constraints.needed import NeededConstraint
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.problem import Problem, Result
from tosca_potentials.solver.pruning import prune
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

_MOST_DISCARDED = 100


def next_best(problem: Problem, kinds: Kinds, best: Result, number: int, work: Work) -> tuple[list[Result], bool]:
    """Returns up to `number` further solutions, and whether the search for them was cut short."""
    components = decompose(problem, problem.network())
    called = {
        template
        for component in components
        for tracker in Solution(component).trackers
        for call in tracker.calls_for_instances()
        for template in call.templates
    }
    needed = NeededConstraint(
        [template for component in components for template in component.variable if template not in called]
    )
    seen = [kinds.signature(best.instances, best.links)]
    found: list[Result] = []
    while len(found) < number and len(seen) - len(found) <= _MOST_DISCARDED:
        constraints = [*problem.constraints, needed, DiffersConstraint(kinds, list(seen))]
        result = solve(evolve(problem, constraints=constraints), work.share(work.left / (number - len(found))))
        if result.status in ("infeasible", "unknown"):
            return found, result.cut_short
        seen.append(kinds.signature(result.instances, result.links))
        if not any(_has_spare_instance(component, result) for component in components):
            found.append(result)
    return found, any(result.cut_short for result in found)


def _has_spare_instance(component: Component, result: Result) -> bool:
    if not component.variable:
        return False
    solution = Solution(component)
    state, outlook = solution.state, Outlook(solution)
    for instance in result.instances:
        if not state.is_present(instance):
            state.create(instance)
    demands = {demand for need in component.needs for demand in need.demands}
    for link in result.links:
        if link.demand in demands:
            state.link(link)
    for decision in list(state.pending):
        state.close(decision)
    instances = solution.variable_instances()
    prune(solution, outlook, instances, Work(float("inf")))
    return len(solution.variable_instances()) < len(instances)
