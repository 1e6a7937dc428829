"""What a value must be: data types as far as values need them, schemas, and property definitions."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Protocol

from attrs import field, frozen

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.tree import Node
from tosca_potentials.values.scalars import Units

EMPTY_MAP: Mapping[str, Any] = MappingProxyType({})
PRIMITIVES = ("string", "integer", "float", "boolean", "bytes", "nil", "timestamp", "version")
COLLECTIONS = ("list", "map")


class DataType(Protocol):
    """Its shape is worked out on first use, since data types may refer to themselves."""

    @property
    def name(self) -> str: ...
    @property
    def shape(self) -> Shape: ...


@frozen(eq=False)
class Shape:
    """A data type with all that it inherits."""

    base: str
    """A built-in type's name, "complex", or "any"."""
    clauses: tuple[Node, ...] = ()
    fields: Mapping[str, Definition] = EMPTY_MAP
    key: Schema | None = None
    entry: Schema | None = None
    units: Units | None = None
    number: Schema | None = None
    """For a scalar type, the type of its number."""
    mistake: Finding | None = None
    """Why the type is unusable. It is reported when a value depends on it."""


@frozen(eq=False)
class Builtin:
    name: str
    shape: Shape


@frozen(eq=False)
class Schema:
    type: DataType
    clauses: tuple[Node, ...] = ()
    key: Schema | None = None
    entry: Schema | None = None
    accepted: dict[str, Any] = field(factory=dict, init=False, repr=False)
    """Unquoted literals that passed, since large templates repeat a few values many times."""

    @property
    def base(self) -> str:
        return self.type.shape.base

    @property
    def all_clauses(self) -> tuple[Node, ...]:
        return self.type.shape.clauses + self.clauses

    @property
    def entries(self) -> Schema:
        return self.entry or self.type.shape.entry or ANY

    @property
    def keys(self) -> Schema | None:
        return self.key or self.type.shape.key


@frozen(eq=False)
class Definition:
    """A property, attribute or parameter definition, with all that it inherits."""

    name: str
    schema: Schema
    at: Span = field(repr=False)
    required: bool = True
    default: Node | None = field(default=None, repr=False)
    fixed: bool = False
    """The default is a `value`, which nothing may replace."""
    mapping: Node | None = field(default=None, repr=False)
    description: str | None = None
    metadata: Mapping[str, Any] = EMPTY_MAP


SCHEMAS = {name: Schema(Builtin(name, Shape(name))) for name in (*PRIMITIVES, *COLLECTIONS, "range", "any")}
ANY = SCHEMAS["any"]
