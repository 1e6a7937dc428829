"""Says whether a run-time topology agrees with its design. It shares nothing with the search."""

from __future__ import annotations

from typing import NamedTuple

from tosca_potentials.checking.capacity import Usage, check_capacity
from tosca_potentials.checking.counts import check_counts, check_exclusions
from tosca_potentials.checking.objective import Objective, check_objective, cost_of, created
from tosca_potentials.checking.order import check_hosting, check_stages
from tosca_potentials.checking.relationships import RelationshipChecker
from tosca_potentials.checking.rules import RuleChecker
from tosca_potentials.checking.selection import check_selection
from tosca_potentials.checking.substitution import check_substitution
from tosca_potentials.checking.tallies import check_tallies
from tosca_potentials.checking.values import check_values
from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.plans import Plan


class Audit(NamedTuple):
    findings: Findings
    objective: Objective
    """As measured here, without `moves`, which need the previous plan."""
    blamed: dict[str, Finding]
    """The instances that a mistake is about."""
    usages: list[Usage]


def check_plan(graph: Graph, plan: Plan) -> Findings:
    return audit(graph, plan).findings


def audit(graph: Graph, plan: Plan) -> Audit:
    topology = BoundPlan(graph, plan)
    faults, objective, usages = topology.faults, Objective(), []
    if plan.status in ("infeasible", "unknown") and not plan.instances:
        at = faults.at(graph.service.module.document.syntax.at, None, "status")
        faults.add("invalid-plan", at, f"the plan holds no topology: its status is '{plan.status}'")
    # What follows from a name that is not there would only bury it.
    elif not faults.findings().has_mistakes:
        usages = _check(topology, objective)
    return Audit(faults.findings(), objective, faults.blamed, usages)


def _check(topology: BoundPlan, objective: Objective) -> list[Usage]:
    relationships = RelationshipChecker(topology)
    check_exclusions(topology)
    for level in topology.levels:
        check_counts(topology, level)
        objective.preference += check_selection(topology, level)
        relationships.check(level)
        check_substitution(topology, level)
    usages = check_capacity(topology)
    check_values(topology)
    if check_hosting(topology):
        check_stages(topology)
        RuleChecker(topology, objective).check()
    objective.cost, objective.instances = cost_of(topology), created(topology)
    if not topology.faults.findings().has_mistakes:
        check_objective(topology, objective)
        check_tallies(topology, usages)
    return usages
