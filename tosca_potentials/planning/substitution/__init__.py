"""Plans a service level by level: each instance that is to be substituted gets the first offer that can be planned."""

from __future__ import annotations

import math

from attrs import evolve

from tosca_potentials.planning.checking import audit
from tosca_potentials.planning.plans import Plan
from tosca_potentials.planning.substitution.assembly import Assembly, DeadEnd, OutOfTime
from tosca_potentials.planning.substitution.merging import merged
from tosca_potentials.planning.substitution.rejections import Rejections
from tosca_potentials.planning.substitution.solving import LevelSolver, Solve
from tosca_potentials.potentials.graph import Graph


def plan_with_substitutes(graph: Graph, solve: Solve, previous: Plan | None, excluded: tuple[str, ...]) -> Plan:
    """`solve` plans one level. Raises Refusal for a loop, a missing input, or an instance that nothing can expand."""
    if not graph.offers and not (previous and any(each.substitution for each in previous.instances.values())):
        return _with_abstract_marked(graph, solve(graph, previous, excluded, {}))
    solver, rejections = LevelSolver(solve, graph, previous, excluded), Rejections()
    outermost = solver.outermost()
    if outermost.status in ("infeasible", "unknown"):
        return evolve(outermost, excluded=excluded)
    while True:
        try:
            assembly = Assembly(graph, outermost, solver, rejections)
        except DeadEnd as end:
            return rejections.as_infeasible(end.node, evolve(outermost, excluded=excluded))
        except OutOfTime:
            return Plan(
                {}, (), "unknown", cut_short=True, on_demand=outermost.on_demand, excluded=excluded, graph=graph
            )
        if not assembly.is_whole:
            continue
        plan = merged(assembly, previous, excluded)
        if len(assembly.parts) == 1:
            return plan
        # Each level was planned alone, so whether they fit together shows only now.
        result = audit(graph, plan)
        if not assembly.take_back(result.blamed):
            objective = {**plan.objective, **result.objective.numbers()}
            if plan.status == "optimal" and any(
                _is_above(objective[name], each) for name, each in plan.objective.items()
            ):
                # It pays for something that no level could see, and so none has tried to avoid.
                plan = evolve(plan, status="feasible", bounds=plan.objective)
            bounds = {name: min(bound, objective[name]) for name, bound in plan.bounds.items()}
            return evolve(
                plan, objective=objective, bounds=bounds, loads=tuple(each.as_load() for each in result.usages)
            )


def _is_above(measured: float, summed: float) -> bool:
    return measured > summed and not math.isclose(measured, summed)


def _with_abstract_marked(graph: Graph, plan: Plan) -> Plan:
    names = {node.name for node in graph.service.nodes.values() if "substitute" in node.directives}
    if not names:
        return plan
    marked = {
        name: each._replace(abstract=True)
        for name, each in plan.instances.items()
        if each.template in names and each.selected is None
    }
    return evolve(plan, instances={**plan.instances, **marked})
