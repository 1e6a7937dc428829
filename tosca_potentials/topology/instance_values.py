"""Works out the properties that a template leaves to each instance or relationship, and writes them into a plan."""

from __future__ import annotations

from functools import cache

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.topology.plans import Instance, Plan
from tosca_potentials.values.data import DECIDED_BY_A_PLAN, UNSET, FrozenMap, Value, dependencies_of


def with_instance_values(graph: Graph, plan: Plan, findings: Findings) -> Plan:
    """Returns the plan with the `properties` that only it can tell. Values that break a constraint go to `findings`."""
    has_open_values = cache(_has_open_values)
    if not graph.offers and not any(map(has_open_values, graph.service.nodes.values())):
        return plan
    topology = bind_plan(graph, plan)
    instances, relationships = dict(plan.instances), list(plan.relationships)
    for instance in topology.planned_instances():
        if instance.has_selected or not has_open_values(instance.template):
            continue
        evaluator = topology.evaluator(instance.service)
        instances[instance.name] = _with_properties(evaluator, instance)
        for relationship in instance.relationships():
            if relationship.assignment is not None and relationship.position is not None:
                values = relationship.assignment.relationship.properties
                properties = _worked_out(evaluator, relationship.subject(), values)
                relationships[relationship.position] = evolve(relationship.record, properties=properties)
    for used in topology.used_evaluators():
        used.run_late_checks()
        findings.extend(finding for finding in used.findings if finding.is_mistake)
    return evolve(plan, instances=instances, relationships=tuple(relationships))


def _with_properties(evaluator: Evaluator, instance: BoundInstance) -> Instance:
    capabilities = dict(instance.record.capabilities)
    for name, capability in instance.template.capabilities.items():
        if properties := _worked_out(evaluator, instance.at, capability.properties):
            capabilities[name] = {**capabilities.get(name, {}), "properties": properties}
    properties = _worked_out(evaluator, instance.at, instance.template.properties)
    return evolve(instance.record, properties=properties, capabilities=capabilities)


def _open_names(values: Values) -> list[str]:
    """Returns the names whose values the design cannot tell, and a plan can."""
    return [
        name
        for name in values.computed
        if any(dependency.kind in DECIDED_BY_A_PLAN for dependency in dependencies_of(values.resolved.get(name)))
    ]


def _has_open_values(template: NodeTemplate) -> bool:
    sections = [template.properties, *(capability.properties for capability in template.capabilities.values())]
    for requirement in template.requirements.values():
        sections += (assignment.relationship.properties for assignment in requirement.assignments)
    return any(values.computed and _open_names(values) for values in sections)


def _worked_out(evaluator: Evaluator, subject: Subject, values: Values) -> FrozenMap:
    read: dict[str, Value] = {name: evaluator.read(subject, values, name) for name in _open_names(values)}
    return FrozenMap({name: value for name, value in read.items() if value is not UNSET and not dependencies_of(value)})
