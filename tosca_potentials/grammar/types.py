"""The keynames of the eight kinds of type."""

from __future__ import annotations

from collections.abc import Mapping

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
    check_operation_hosts_of_node,
    read_attributes,
    read_interfaces,
    read_names,
    read_properties,
)
from tosca_potentials.grammar.dialects import (
    ALL,
    NEVER,
    UP_TO_1_2,
    V1,
    V2,
    between,
)
from tosca_potentials.grammar.reader import Reader, keyname
from tosca_potentials.grammar.shapes import (
    list_of,
    literal_of_type,
    map_of,
    named_list_of,
    read_entries,
    read_name,
    read_text,
)
from tosca_potentials.grammar.workflows import Triggers, read_triggers
from tosca_potentials.source.tree import Map, Node, Scalar
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Version

_properties = keyname(read_properties, ALL, EMPTY_MAP)
_attributes = keyname(read_attributes, ALL, EMPTY_MAP)
_interfaces = keyname(read_interfaces, ALL, EMPTY_MAP)
_read_capabilities = map_of(CapabilitySyntax.read)
_read_requirements = named_list_of(RequirementSyntax.read)


def _read_version(reader: Reader, node: Node, label: str) -> Version | None:
    """Reads the version of a type. The texts of 1.x, and the OASIS suite for 1.0, leave it unquoted."""
    if reader.legacy and isinstance(node, Scalar):
        node = Scalar(node.text, False, node.at, node.key_at)
    version = literal_of_type("version", reader, node, label)
    return version if isinstance(version, Version) else None


class TypeSyntax(Described):
    """The keynames of every type (TOSCA 2.0 §6.4.1, 1.3 §3.7.1).

    It has the fields of all kinds, so that one builder serves them all. Each kind declares the keynames that it allows.
    """

    may_be_empty = V1
    derived_from: Scalar | None = keyname(read_name)
    version: Version | None = keyname(_read_version)

    properties: Properties = EMPTY_MAP
    attributes: Properties = EMPTY_MAP
    capabilities: Mapping[str, CapabilitySyntax | None] = EMPTY_MAP
    requirements: list[tuple[str, RequirementSyntax | None]] | tuple[()] = ()
    interfaces: Interfaces = EMPTY_MAP
    artifacts: Mapping[str, ArtifactSyntax | None] = EMPTY_MAP
    triggers: Triggers = EMPTY_MAP
    mime_type: str | None = None
    file_ext: tuple[str, ...] | None = None

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        # TOSCA 1.3 §3.7.1.2 writes a type with no parent this way.
        if reader.legacy and self.derived_from is not None and self.derived_from.text == "None":
            self.derived_from = None


class ArtifactTypeSyntax(TypeSyntax):
    """An artifact type (TOSCA 2.0 §12.1, 1.3 §3.7.4)."""

    noun = "artifact type"
    properties = _properties
    mime_type = keyname(read_text)
    file_ext = keyname(list_of(read_text))


class DataTypeSyntax(TypeSyntax, Constrained):
    """A data type (TOSCA 2.0 §9.2, 1.3 §3.7.6), or a scalar type (2.0 §9.1.2.2)."""

    noun = "data type"
    properties = _properties
    type: Scalar | None = keyname(read_name, NEVER)
    """Some 1.x libraries name the parent type with this, in place of `derived_from`."""
    data_type: Scalar | None = keyname(read_name, V2)
    units: Mapping[str, Node] | None = keyname(read_entries, V2)
    prefixes: Mapping[str, Node] | None = keyname(read_entries, V2)
    canonical_unit: Scalar | None = keyname(read_name, V2)

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        written = self.written.entries.get("properties") if isinstance(self.written, Map) else None
        if reader.legacy and self.derived_from and isinstance(written, Map) and not written.entries:
            message = f"the 'properties' of data type '{label}' must define at least one, or be left out"
            reader.findings.add("loose-definition", written.key_at, message)
        if self.type is not None:
            self.derived_from = self.type


class CapabilityTypeSyntax(TypeSyntax):
    """A capability type (TOSCA 2.0 §8.1, 1.3 §3.7.7)."""

    noun = "capability type"
    properties = _properties
    attributes = _attributes
    valid_source_node_types: Names | None = keyname(read_names, V2, valid_source_types=V1)
    valid_relationship_types: Names | None = keyname(read_names, V2)


class InterfaceTypeSyntax(TypeSyntax, InterfaceSyntax):
    """An interface type (TOSCA 2.0 §11.1, 1.3 §3.7.5)."""

    noun = "interface type"

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        reserved = self.operations.get("inputs")
        if reader.legacy and reserved is not None:
            reader.findings.add("loose-definition", reserved.at, "'inputs' is reserved, and may not name an operation")


class RelationshipTypeSyntax(TypeSyntax):
    """A relationship type (TOSCA 2.0 §7.3, 1.3 §3.7.10)."""

    noun = "relationship type"
    properties = _properties
    attributes = _attributes
    interfaces = _interfaces
    valid_capability_types: Names | None = keyname(read_names, V2, valid_target_types=V1)
    valid_target_node_types: Names | None = keyname(read_names, V2)
    valid_source_node_types: Names | None = keyname(read_names, V2)


class NodeTypeSyntax(TypeSyntax):
    """A node type (TOSCA 2.0 §7.1, 1.3 §3.7.9)."""

    noun = "node type"
    properties = _properties
    attributes = _attributes
    interfaces = _interfaces
    capabilities = keyname(_read_capabilities, ALL, EMPTY_MAP)
    requirements = keyname(_read_requirements, ALL, ())
    artifacts = keyname(map_of(ArtifactSyntax.read), ALL, EMPTY_MAP)

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        check_operation_hosts_of_node(reader, self.interfaces)


class GroupTypeSyntax(TypeSyntax):
    """A group type (TOSCA 2.0 §16.1, 1.3 §3.7.11)."""

    noun = "group type"
    properties = _properties
    attributes = _attributes
    interfaces = keyname(read_interfaces, UP_TO_1_2, EMPTY_MAP, extension=True)
    capabilities = keyname(_read_capabilities, between("1.1", "1.2"), EMPTY_MAP)
    requirements = keyname(_read_requirements, between("1.1", "1.2"), ())
    members: Names | None = keyname(read_names, targets=V1)


class PolicyTypeSyntax(TypeSyntax):
    """A policy type (TOSCA 2.0 §16.3, 1.3 §3.7.12)."""

    noun = "policy type"
    properties = _properties
    triggers = keyname(read_triggers, ALL, EMPTY_MAP)
    targets: Names | None = keyname(read_names)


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
"""The class that reads each kind of type."""
