"""Works out the properties that a template leaves to each instance or relationship."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import UNSET, Value, dependencies_of

_KNOWN_FROM_A_PLAN = ("index", "choice", "selection", "allocation")


def _left_open(values: Values) -> list[str]:
    waits = {name: dependencies_of(values.resolved.get(name)) for name in values.computed}
    return [name for name, each in waits.items() if any(wait.kind in _KNOWN_FROM_A_PLAN for wait in each)]


def _has_any(template: NodeTemplate) -> bool:
    holders = [template.properties, *[each.properties for each in template.capabilities.values()]]
    holders += [each.relationship.properties for need in template.requirements.values() for each in need.assignments]
    return any(values.computed and _left_open(values) for values in holders)


def _worked_out(evaluator: Evaluator, subject: Subject, values: Values) -> Mapping[str, Value]:
    found = {name: evaluator.read(subject, values, name) for name in _left_open(values)}
    return {name: value for name, value in found.items() if value is not UNSET and not dependencies_of(value)}


def with_instance_values(graph: Graph, plan: Plan, findings: Findings) -> Plan:
    has_any = cache(_has_any)
    if not any(map(has_any, graph.service.nodes.values())):
        return plan
    topology = BoundPlan(graph, plan)
    level = topology.levels[0]
    evaluator = topology.wiring(level).evaluator
    instances, relationships = dict(plan.instances), list(plan.relationships)
    for node in level.all_nodes():
        if has_any(node.template) and node.real is node:
            capabilities = {
                name: {"properties": values}
                for name, capability in node.template.capabilities.items()
                if capability.properties.computed and (values := _worked_out(evaluator, node.at, capability.properties))
            }
            properties = _worked_out(evaluator, node.at, node.template.properties)
            instances[node.name] = evolve(node.record, properties=properties, capabilities=capabilities)
    for link in level.links:
        if link.assignment and link.position is not None and link.assignment.relationship.properties.computed:
            properties = _worked_out(evaluator, link.subject(), link.assignment.relationship.properties)
            relationships[link.position] = evolve(link.record, properties=properties)
    evaluator.run_late_checks()
    findings.extend(each for each in evaluator.findings if each.is_mistake)
    return evolve(plan, instances=instances, relationships=tuple(relationships))
