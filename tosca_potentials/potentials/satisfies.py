"""The tests of type that a capability must pass to satisfy a requirement.

Matching, `explain` and error messages all use these, so "satisfies" is defined once.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding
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
"""The tests that a candidate can fail, from the nearest kind of miss to the farthest."""


@frozen
class Miss:
    """One reason why a candidate is not a potential."""

    test: Test
    message: str
    """A sentence that lacks only its subject, the candidate's name."""
    actual: Value = None
    wanted: Value = None
    actual_at: Span | None = None
    wanted_at: Span | None = None
    has_similar_capability: bool = False
    """The capability has the wanted name but not the wanted type, or is of a parent of that type."""
    mistake: Finding | None = None
    """The list of valid types that the candidate fails names a type that is not defined."""


class TypeQuery(NamedTuple):
    """The part of an assignment that types alone can answer. It is a named tuple for speed: each assignment hashes one."""

    definition: RequirementDefinition
    node_type: Type | None
    capability_type: Type | None
    capability_name: str | None
    relationship_type: Type | None
    names_template: bool = False

    @classmethod
    def of(cls, assignment: Assignment) -> TypeQuery:
        return cls(
            assignment.definition,
            assignment.node_type,
            assignment.capability_type,
            assignment.capability_name,
            assignment.relationship.type,
            type(assignment.target) is NodeTemplate,
        )


def type_misses(query: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> Iterator[Miss]:
    """Yields the tests that a capability of a node type fails, whatever the source is."""
    if miss := _capability_miss(query, capability):
        yield miss
    if miss := _node_type_miss(query, node_type):
        yield miss
    if miss := _relationship_miss(query.relationship_type, node_type, capability):
        yield miss


def fits_types(query: TypeQuery, node_type: Type, capability: CapabilityDefinition) -> bool:
    return next(type_misses(query, node_type, capability), None) is None


def _capability_miss(query: TypeQuery, capability: CapabilityDefinition) -> Miss | None:
    """Tests the capability's name and type against the definition and the assignment (TOSCA 2.0 §8.4, §8.5)."""
    definition = query.definition
    for name in (definition.capability_name, query.capability_name):
        if name is not None and name != capability.name:
            message = f"has no capability named {name}"
            return Miss("capability", message, capability.name, name, capability.at, definition.at)
    for wanted in (definition.capability_type, query.capability_type):
        if wanted is not None and not capability.type.is_a(wanted):
            message = f"has no capability of type {wanted.name}"
            is_similar = bool(query.capability_name or definition.capability_name) or wanted.is_a(capability.type)
            if is_similar:
                message += f"; its {capability.name} is of type {capability.type.name}"
            actual = capability.type.name
            return Miss("capability", message, actual, wanted.name, capability.at, definition.at, is_similar)
    return None


def _node_type_miss(query: TypeQuery, node_type: Type) -> Miss | None:
    for wanted in (query.definition.node_type, query.node_type):
        if wanted is not None and not node_type.is_a(wanted):
            message = f"is of type {node_type.name}, not {wanted.name}"
            return Miss("node-type", message, node_type.name, wanted.name, None, query.definition.at)
    return None


def _relationship_miss(relationship: Type | None, node_type: Type, capability: CapabilityDefinition) -> Miss | None:
    """Tests a capability's limits on relationships, and a relationship type's on targets (TOSCA 2.0 §7.3, §8.1)."""
    for limit in _limits(capability, "valid_relationship_types"):
        if relationship is None or not limit.admits(relationship):
            return _limit_miss("relationship", "accepts only relationships of type", relationship, limit)
    if relationship is None:
        return None
    limits = relationship.body.limits
    for keyname, offered in (("valid_capability_types", capability.type), ("valid_target_node_types", node_type)):
        if keyname in limits and not limits[keyname].admits(offered, node_type):
            words = f"is no target for {relationship.name}, which leads only to"
            return _limit_miss("relationship", words, offered, limits[keyname])
    return None


def source_miss(query: TypeQuery, source: Type, capability: CapabilityDefinition) -> Miss | None:
    """Tests the limits that a capability and a relationship type put on the source's type (TOSCA 2.0 §7.3, §8.2)."""
    if query.definition.ignores_valid_sources:
        return None
    for limit in source_limits(capability):
        if not limit.admits(source) and not (limit.yields_to_names and query.names_template):
            return _limit_miss("source", "accepts only sources of type", source, limit)
    relationship = query.relationship_type
    if relationship is None:
        return None
    sources = relationship.body.limits.get("valid_source_node_types")
    if sources and not sources.admits(source):
        return _limit_miss("source", f"is out of reach: {relationship.name} starts only from", source, sources)
    return None


def source_limits(capability: CapabilityDefinition) -> tuple[ValidTypes, ...]:
    """Returns the lists of valid sources that apply to a capability."""
    return _limits(capability, "valid_source_node_types")


def directive_miss(node: NodeTemplate, capability: Capability, source_exists: bool) -> Miss | None:
    """Tests a capability's directives, which keep it for sources inside or outside its service (TOSCA 2.0 §8.3)."""
    directives = capability.directives
    if "internal" not in directives and "external" not in directives:
        return None
    side = "external" if node.existing and not source_exists else "internal"
    if side in directives:
        return None
    message = f"offers {capability.name} only to {directives[0]} sources"
    return Miss("directive", message, side, directives, None, node.at)


def _limits(capability: CapabilityDefinition, keyname: str) -> tuple[ValidTypes, ...]:
    """Returns the lists under a keyname in a capability's definition and in its type."""
    return tuple(filter(None, (capability.limits.get(keyname), capability.type.body.limits.get(keyname))))


def _limit_miss(test: Test, words: str, actual: Type | None, limit: ValidTypes) -> Miss:
    names = tuple(valid_type.name for valid_type in limit.types)
    message = f"{words} {' or '.join(names)} ({where(limit.at)})"
    return Miss(test, message, actual.name if actual else None, names, None, limit.at, mistake=limit.mistake)
