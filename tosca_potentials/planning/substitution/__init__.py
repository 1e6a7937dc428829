"""Plans a service level by level: each instance that is to be substituted gets the first offer that can be planned."""

from __future__ import annotations

import math
from contextlib import suppress

from attrs import evolve

from tosca_potentials.checking import Audit, audit
from tosca_potentials.planning.substitution.assembly import Assembly, DeadEnd, OutOfTime, Part
from tosca_potentials.planning.substitution.charging import Charges, charged, charges_in, uncharged
from tosca_potentials.planning.substitution.merging import merged
from tosca_potentials.planning.substitution.rejections import Rejections
from tosca_potentials.planning.substitution.solving import LevelSolver, Solve
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan


def plan_with_substitutes(graph: Graph, solve: Solve, previous: Plan | None, excluded: tuple[str, ...]) -> Plan:
    """`solve` plans one level. Raises FindingError for a loop, a missing input, or an instance that nothing can expand."""
    if not graph.offers and not (previous and any(each.substitution for each in previous.instances.values())):
        return _with_abstract_marked(graph, solve(graph, previous, excluded, {}))
    solver = LevelSolver(solve, graph, previous, excluded)
    outermost = solver.outermost(graph)
    if outermost.status in ("infeasible", "unknown"):
        return evolve(outermost, excluded=excluded)
    try:
        return _Expander(graph, solver, previous, excluded).plan(outermost)
    except OutOfTime:
        return Plan({}, (), "unknown", cut_short=True, on_demand=outermost.on_demand, excluded=excluded, graph=graph)


class _Expander:
    def __init__(self, graph: Graph, solver: LevelSolver, previous: Plan | None, excluded: tuple[str, ...]) -> None:
        self._graph = graph
        self._solver = solver
        self._previous = previous
        self._excluded = excluded
        self._charges: list[Charges] = []
        """Of the attempts that overloaded something, in their order."""

    def plan(self, outermost: Plan) -> Plan:
        rejections = Rejections()
        try:
            return self._expanded(Part(outermost, outermost), rejections)[0]
        except DeadEnd as end:
            plan = self._with_room_made(outermost)
            return plan or rejections.as_infeasible(end.node, evolve(outermost, excluded=self._excluded))

    def _with_room_made(self, ideal: Plan) -> Plan | None:
        """Plans the outermost level again, for what the first offers allocate there, and then the last ones."""
        for charges in self._charges[:1] + self._charges[1:][-1:]:
            outermost = self._solver.outermost(charged(self._graph, charges))
            if outermost.status in ("optimal", "feasible"):
                with suppress(DeadEnd):
                    plan, is_valid = self._expanded(
                        Part(uncharged(outermost, self._graph, charges), ideal), Rejections()
                    )
                    if is_valid:
                        return plan
        return None

    def _expanded(self, outermost: Part, rejections: Rejections) -> tuple[Plan, bool]:
        """With whether the check has found no mistake in it."""
        while True:
            assembly = Assembly(self._graph, outermost, self._solver, rejections)
            if not assembly.is_whole:
                continue
            plan = merged(assembly, self._previous, self._excluded)
            if len(assembly.parts) == 1 and outermost.plan is outermost.ideal:
                return plan, True
            # Each level was planned alone, so whether they fit together shows only now.
            result = audit(self._graph, evolve(plan, loads=(), objective={}))
            if not assembly.take_back(result.blamed):
                return _as_measured(plan, result), not result.findings.has_mistakes
            is_overloaded = any(each.code == "capacity-exceeded" for each in result.blamed.values())
            if is_overloaded and (charges := charges_in(assembly.topology)) and charges not in self._charges:
                self._charges.append(charges)


def _as_measured(plan: Plan, result: Audit) -> Plan:
    objective = {**plan.objective, **result.objective.numbers()}
    if plan.status == "optimal" and any(_is_above(objective[name], each) for name, each in plan.objective.items()):
        # It pays for something that no level could see, and so none has tried to avoid.
        plan = evolve(plan, status="feasible", bounds=plan.objective)
    bounds = {name: min(bound, objective[name]) for name, bound in plan.bounds.items()}
    return evolve(plan, objective=objective, bounds=bounds, loads=tuple(each.as_load() for each in result.usages))


def _is_above(measured: float, summed: float) -> bool:
    return measured > summed and not math.isclose(measured, summed)


def _with_abstract_marked(graph: Graph, plan: Plan) -> Plan:
    names = {node.name for node in graph.service.nodes.values() if "substitute" in node.directives}
    if not names:
        return plan
    marked = {
        name: evolve(each, abstract=True)
        for name, each in plan.instances.items()
        if each.template in names and each.selected is None
    }
    return evolve(plan, instances={**plan.instances, **marked})
