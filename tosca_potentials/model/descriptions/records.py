"""The public records that describe a type. Their fields are the keys of `describe`'s JSON.

Types are named as the entry file would write them. Expressions are data, in TOSCA 2.0 spelling.
An `origin` is the nearest type that defines or refines the thing.
"""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from tosca_potentials.values.data import Value

Range = tuple[int, int | None]
"""A least and a greatest number. The greatest is None if it is unbounded."""


@frozen
class Position:
    """A place in a file, counted from 1."""

    file: str
    line: int
    column: int


@frozen
class SchemaDescription:
    """What the keys or the entries of a map or list must be (TOSCA 2.0 §9.3)."""

    type: str | None
    """None if any value will do."""
    validation: tuple[Value, ...]
    """Every clause that a value must pass, those of its data type too."""
    key_schema: SchemaDescription | None
    entry_schema: SchemaDescription | None


@frozen
class PropertyDescription(SchemaDescription):
    """A property, attribute or parameter definition (TOSCA 2.0 §9.4, §9.6, §9.8)."""

    required: bool
    default: Value
    """None if there is none."""
    fixed: bool
    """No template may replace the default."""
    refined_properties: Mapping[str, PropertyDescription]
    """For a value of a complex data type, those of its properties that this definition refines."""
    description: str | None
    origin: str | None
    """None for an input or output of a service."""
    position: Position


@frozen
class CapabilityDescription:
    """A capability definition (TOSCA 2.0 §8.2)."""

    type: str
    properties: Mapping[str, PropertyDescription]
    attributes: Mapping[str, PropertyDescription]
    occurrences: Range | None
    valid_types: Mapping[str, tuple[str, ...]]
    """Lists such as `valid_source_node_types`, by their TOSCA 2.0 keyname."""
    description: str | None
    origin: str
    position: Position


@frozen
class RequirementDescription:
    """A requirement definition (TOSCA 2.0 §8.4)."""

    capability: str | None
    """A capability type, or the name of a capability of `node`."""
    node: str | None
    relationship: str | None
    count_range: Range
    node_filters: tuple[Value, ...]
    description: str | None
    origin: str
    position: Position


@frozen
class OperationDescription:
    """An operation or notification definition (TOSCA 2.0 §11.4, §11.6)."""

    implementation: Value
    """None, or a map with `primary` and perhaps `dependencies`, `timeout` and `operation_host`."""
    inputs: Mapping[str, PropertyDescription]
    """Its own, and those of its interface."""
    outputs: Mapping[str, PropertyDescription]
    description: str | None
    origin: str


@frozen
class ArtifactDescription:
    """An artifact definition (TOSCA 2.0 §12.2)."""

    type: str | None
    file: Value
    description: str | None
    origin: str


@frozen
class TypeDescription:
    """A type of any kind, with all that it inherits. The fields that its kind does not have are empty."""

    name: str
    kind: str
    """`node`, `relationship`, `capability`, `data`, `artifact`, `interface`, `group` or `policy`."""
    ancestors: tuple[str, ...]
    """Its parent first."""
    derived_types: tuple[str, ...]
    """The visible types that derive from it, directly or not."""
    description: str | None
    type_version: str | None
    position: Position
    mistake: str | None
    """Why the description is not whole, as when a parent does not exist."""
    properties: Mapping[str, PropertyDescription]
    attributes: Mapping[str, PropertyDescription]
    capabilities: Mapping[str, CapabilityDescription]
    requirements: Mapping[str, RequirementDescription]
    operations: Mapping[str, OperationDescription]
    """By names such as `Standard.create`. In an interface type, just `create`."""
    notifications: Mapping[str, OperationDescription]
    artifacts: Mapping[str, ArtifactDescription]
    valid_types: Mapping[str, tuple[str, ...]]
    """Lists such as `valid_capability_types` or `targets`, by their TOSCA 2.0 keyname."""
    validation: tuple[Value, ...]
    key_schema: SchemaDescription | None
    entry_schema: SchemaDescription | None
    units: Mapping[str, int | float]
    """For a scalar type, each unit's multiple of the canonical one."""
    mime_type: str | None
    file_ext: tuple[str, ...]
