"""Gives each VDU a requirement for a server of the inventory, on which it allocates its CPUs and memory."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.vdus import size_of
from tosca_potentials.grammar.definitions import CountRange
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.templates.entities import (
    Assignment,
    NodeTemplate,
    RelationshipTemplate,
    Service,
    TemplateRequirement,
)
from tosca_potentials.model.types.definitions import Body, RequirementDefinition, Type
from tosca_potentials.values.expressions import Constant
from tosca_potentials.values.schemas import EMPTY_MAP

_COMPUTE = ("tosca.capabilities.Compute", "simple/Compute")


def with_host_definition(node_type: Type, body: Body) -> Body:
    """Adds the optional requirement `host` to ETSI's own VDU types, from which vendors' types inherit it."""
    if node_type.name not in types.VDU or "host" in body.requirements or node_type.syntax is None:
        return body
    definition = RequirementDefinition("host", node_type.syntax.at, count=CountRange(0, 1), ignores_valid_sources=True)
    return evolve(body, requirements={**body.requirements, "host": definition})


def require_hosts(context: BuildContext, inventory: Sequence[Service]) -> None:
    """Assigns each VDU's `host`. One whose vendor has already given it a host keeps that one."""
    compute = _compute_type(inventory) or context.service.module.lookup("capability", _COMPUTE[0]).type
    for vdu in types.nodes_of_type(context.service, types.VDU):
        definition = vdu.type.body.requirements.get("host")
        if definition is not None and not any(assignment.is_hosting for assignment in vdu.assignments):
            hosting = evolve(_hosting(context, vdu, definition), capability_type=compute)
            context.requirements[vdu]["host"] = TemplateRequirement(definition, (hosting,))


def properties_stated_in(inventory: Sequence[Service]) -> set[str]:
    """The names of the properties that some node, capability or group of the inventory has a value for."""
    names: set[str] = set()
    for service in inventory:
        for node in service.nodes.values():
            names.update(node.properties, *(capability.properties for capability in node.capabilities.values()))
        for group in service.groups.values():
            names.update(group.properties)
    return names


def _compute_type(inventory: Sequence[Service]) -> Type | None:
    """The standard type as the inventory has it, which may be in another version of TOSCA than the package."""
    for node in (node for service in inventory for node in service.nodes.values()):
        for capability in node.capabilities.values():
            if standard := [ancestor for ancestor in capability.type.lineage() if ancestor.is_standard(*_COMPUTE)]:
                return standard[-1]
    return None


def _hosting(context: BuildContext, vdu: NodeTemplate, definition: RequirementDefinition) -> Assignment:
    size = size_of(vdu, context.evaluator)
    amounts = {"num_cpus": size.cpus, "mem_size": size.memory}
    allocation = {name: Constant(amount.value, amount.at) for name, amount in amounts.items() if amount.is_set}
    if len(allocation) < len(amounts):
        message = f"'{vdu.name}' does not state its CPUs and memory, so it is not known to fit on its server"
        context.findings.add("unverified", vdu.at, message)
    given = definition.relationship
    relationship = RelationshipTemplate(given.type, given.properties.defaults, given.attributes.defaults, EMPTY_MAP)
    return Assignment(
        definition,
        vdu.at,
        relationship,
        allocation=allocation,
        directives=("external",),
        fails_only_plans=True,
    )
