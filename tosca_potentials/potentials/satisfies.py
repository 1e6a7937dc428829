"""The tests of "satisfies" that types decide. Matching, `explain` and error messages all use these."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.model.types.definitions import CapabilityDefinition, RequirementDefinition, Type, ValidTypes
from tosca_potentials.values.data import Value

Test = Literal[
    "filter",
    "allocation",
    "wish",
    "self",
    "directive",
    "source",
    "relationship",
    "not-named",
    "node-type",
    "capability",
]
"""From the nearest kind of miss to the farthest."""


@frozen
class Miss:
    """Why a candidate is not a potential."""

    test: Test
    message: str
    """A sentence that lacks only its subject, the candidate's name."""
    actual: Value = None
    wanted: Value = None
    actual_at: Span | None = None
    wanted_at: Span | None = None


class TypeQuery(NamedTuple):
    """The part of an assignment that types alone can answer."""

    definition: RequirementDefinition
    node_type: Type | None
    capability_type: Type | None
    capability_name: str | None
    relationship: Type | None
    names_template: bool = False

    @classmethod
    def of(cls, assignment: Assignment) -> TypeQuery:
        each = assignment
        return cls(
            each.definition,
            each.node_type,
            each.capability_type,
            each.capability_name,
            each.relationship.type,
            type(each.target) is NodeTemplate,
        )


def type_misses(demand: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> Iterator[Miss]:
    """Every test that does not depend on the source."""
    return filter(
        None, (test(demand, node_type, capability) for test in (_is_wanted, _is_on_wanted_node, _takes_relationship))
    )


def _is_wanted(demand: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> Miss | None:
    """TOSCA 2.0 §8.4, §8.5: the capability's type and name, of the definition and of the assignment."""
    for name in (demand.definition.capability_name, demand.capability_name):
        if name is not None and name != capability.name:
            return Miss(
                "capability",
                f"has no capability named {name}",
                capability.name,
                name,
                capability.at,
                demand.definition.at,
            )
    for wanted in (demand.definition.capability_type, demand.capability_type):
        if wanted is not None and not capability.type.is_a(wanted):
            message = f"has no capability of type {wanted.name}"
            if demand.capability_name or demand.definition.capability_name or wanted.is_a(capability.type):
                message += f"; its {capability.name} is of type {capability.type.name}"
            return Miss("capability", message, capability.type.name, wanted.name, capability.at, demand.definition.at)
    return None


def _is_on_wanted_node(demand: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> Miss | None:
    for wanted in (demand.definition.node_type, demand.node_type):
        if wanted is not None and not node_type.is_a(wanted):
            message = f"is of type {node_type.name}, not {wanted.name}"
            return Miss("node-type", message, node_type.name, wanted.name, None, demand.definition.at)
    return None


def _takes_relationship(demand: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> Miss | None:
    """§7.3, §8.1: a relationship type may limit its targets, and a capability its relationships."""
    relationship = demand.relationship
    for limit in _limits(capability, "valid_relationship_types"):
        if relationship is None or not limit.admits(relationship):
            return _limited("relationship", "accepts only relationships of type", relationship, limit)
    if relationship is None:
        return None
    limits = relationship.body.limits
    for keyname, offered in (("valid_capability_types", capability.type), ("valid_target_node_types", node_type)):
        if keyname in limits and not limits[keyname].admits(offered, node_type):
            return _limited(
                "relationship", f"is no target for {relationship.name}, which leads only to", offered, limits[keyname]
            )
    return None


def source_miss(demand: TypeQuery, source: Type, capability: CapabilityDefinition) -> Miss | None:
    """§7.3, §8.2: a capability, or a relationship type, may limit which node types connect."""
    for limit in _limits(capability, "valid_source_node_types"):
        if not limit.admits(source) and not (limit.yields_to_names and demand.names_template):
            return _limited("source", "accepts only sources of type", source, limit)
    relationship = demand.relationship
    if (
        relationship
        and (limit_ := relationship.body.limits.get("valid_source_node_types"))
        and not limit_.admits(source)
    ):
        return _limited("source", f"is out of reach: {relationship.name} starts only from", source, limit_)
    return None


def source_limits(capability: CapabilityDefinition) -> tuple[ValidTypes, ...]:
    """Capabilities with the same of these accept the same sources."""
    return _limits(capability, "valid_source_node_types")


def scope_miss(node: NodeTemplate, capability: Capability, source_exists: bool) -> Miss | None:
    """§8.3: a capability may be kept for sources inside its own service, or for those outside it."""
    scope = "external" if node.existing and not source_exists else "internal"
    if (
        capability.directives
        and scope not in capability.directives
        and {"internal", "external"} & set(capability.directives)
    ):
        message = f"offers {capability.name} only to {capability.directives[0]} sources"
        return Miss("directive", message, scope, capability.directives, None, node.at)
    return None


def _limits(capability: CapabilityDefinition, keyname: str) -> tuple[ValidTypes, ...]:
    return tuple(filter(None, (capability.limits.get(keyname), capability.type.body.limits.get(keyname))))


def _limited(test: Test, words: str, actual: Type | None, limit: ValidTypes) -> Miss:
    names = tuple(each.name for each in limit.types)
    return Miss(
        test,
        f"{words} {' or '.join(names)} ({where(limit.at)})",
        actual.name if actual else None,
        names,
        None,
        limit.at,
    )
