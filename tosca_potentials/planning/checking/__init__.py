"""Says whether a run-time topology agrees with its design. It shares nothing with the search."""

from __future__ import annotations

from typing import NamedTuple

from tosca_potentials.diagnostics import Finding, Findings
from tosca_potentials.planning.checking.capacity import Usage, check_capacity
from tosca_potentials.planning.checking.counts import check_counts, check_exclusions
from tosca_potentials.planning.checking.objective import Objective, check_objective, cost_of, created
from tosca_potentials.planning.checking.order import check_hosting, check_stages
from tosca_potentials.planning.checking.relationships import RelationshipChecker
from tosca_potentials.planning.checking.rules import RuleChecker
from tosca_potentials.planning.checking.selection import check_selection
from tosca_potentials.planning.checking.substitution import check_substitution
from tosca_potentials.planning.checking.tallies import check_tallies
from tosca_potentials.planning.checking.values import check_values
from tosca_potentials.planning.plans import Plan
from tosca_potentials.planning.topology.binding import Topology
from tosca_potentials.potentials.graph import Graph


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
    topology = Topology(graph, plan)
    faults, objective, usages = topology.faults, Objective(), []
    if plan.status in ("infeasible", "unknown") and not plan.instances:
        at = faults.at(graph.service.unit.document.syntax.at, None, "status")
        faults.add("invalid-plan", at, f"the plan holds no topology: its status is '{plan.status}'")
    # What follows from a name that is not there would only bury it.
    elif not faults.findings().has_mistakes:
        usages = _check(topology, objective)
    return Audit(faults.findings(), objective, faults.blamed, usages)


def _check(topology: Topology, objective: Objective) -> list[Usage]:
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
