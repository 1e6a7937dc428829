"""The keynames of the eight kinds of type."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.grammar import definitions
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    CapabilitySyntax,
    Constrained,
    Described,
    Interfaces,
    InterfaceSyntax,
    Names,
    Properties,
    RequirementSyntax,
    names,
)
from tosca_potentials.grammar.dialects import ALL, NEVER, V1, V2, between
from tosca_potentials.grammar.reader import Reader, entries_of, key, list_of, map_of, name, named_list_of, text
from tosca_potentials.grammar.workflows import Triggers, triggers
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Version

_properties = key(definitions.properties, ALL, EMPTY_MAP)
_attributes = key(definitions.attributes, ALL, EMPTY_MAP)
_interfaces = key(definitions.interfaces, ALL, EMPTY_MAP)
_capabilities = map_of(CapabilitySyntax.read)
_requirements = named_list_of(RequirementSyntax.read)


class TypeSyntax(Described):
    """Has every kind's fields, so that one builder serves them all. Each kind declares the keynames that it allows."""

    may_be_empty = V1
    derived_from: Scalar | None = key(name)
    version: Version | None = key(definitions.version)

    properties: Properties = EMPTY_MAP
    attributes: Properties = EMPTY_MAP
    capabilities: Mapping[str, CapabilitySyntax | None] = EMPTY_MAP
    requirements: list[tuple[str, RequirementSyntax | None]] | tuple[()] = ()
    interfaces: Interfaces = EMPTY_MAP
    artifacts: Mapping[str, ArtifactSyntax | None] = EMPTY_MAP
    triggers: Triggers = EMPTY_MAP
    mime_type: str | None = None
    file_ext: tuple[str, ...] | None = None


class ArtifactTypeSyntax(TypeSyntax):
    noun = "artifact type"
    properties = _properties
    mime_type = key(text)
    file_ext = key(list_of(text))


class DataTypeSyntax(TypeSyntax, Constrained):
    noun = "data type"
    keynames = TypeSyntax.keynames | Constrained.keynames
    properties = _properties
    type: Scalar | None = key(name, NEVER)
    data_type: Scalar | None = key(name, V2)
    units: Mapping[str, Node] | None = key(entries_of, V2)
    prefixes: Mapping[str, Node] | None = key(entries_of, V2)
    canonical_unit: Scalar | None = key(name, V2)

    def lower(self, reader: Reader, label: str) -> None:
        """Some 1.x libraries name the primitive that a type refines under `type`."""
        if self.type is not None:
            self.derived_from = self.type


class CapabilityTypeSyntax(TypeSyntax):
    noun = "capability type"
    properties = _properties
    attributes = _attributes
    valid_source_node_types: Names | None = key(names, V2, valid_source_types=V1)
    valid_relationship_types: Names | None = key(names, V2)


class InterfaceTypeSyntax(TypeSyntax, InterfaceSyntax):
    noun = "interface type"
    keynames = TypeSyntax.keynames | InterfaceSyntax.keynames


class RelationshipTypeSyntax(TypeSyntax):
    noun = "relationship type"
    properties = _properties
    attributes = _attributes
    interfaces = _interfaces
    valid_capability_types: Names | None = key(names, V2, valid_target_types=V1)
    valid_target_node_types: Names | None = key(names, V2)
    valid_source_node_types: Names | None = key(names, V2)


class NodeTypeSyntax(TypeSyntax):
    noun = "node type"
    properties = _properties
    attributes = _attributes
    interfaces = _interfaces
    capabilities = key(_capabilities, ALL, EMPTY_MAP)
    requirements = key(_requirements, ALL, ())
    artifacts = key(map_of(ArtifactSyntax.read), ALL, EMPTY_MAP)


class GroupTypeSyntax(TypeSyntax):
    noun = "group type"
    properties = _properties
    attributes = _attributes
    interfaces = key(definitions.interfaces, between("1.0", "1.2"), EMPTY_MAP, extension=True)
    capabilities = key(_capabilities, between("1.1", "1.2"), EMPTY_MAP)
    requirements = key(_requirements, between("1.1", "1.2"), ())
    members: Names | None = key(names, targets=V1)


class PolicyTypeSyntax(TypeSyntax):
    noun = "policy type"
    properties = _properties
    triggers = key(triggers, ALL, EMPTY_MAP)
    targets: Names | None = key(names)


TYPE_SYNTAX: dict[str, type[TypeSyntax]] = {
    "artifact": ArtifactTypeSyntax,
    "data": DataTypeSyntax,
    "capability": CapabilityTypeSyntax,
    "interface": InterfaceTypeSyntax,
    "relationship": RelationshipTypeSyntax,
    "node": NodeTypeSyntax,
    "group": GroupTypeSyntax,
    "policy": PolicyTypeSyntax,
}
