"""What a value must be: data types as far as values need them, schemas, and property definitions."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Protocol

from attrs import field, frozen

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.tree import Node
from tosca_potentials.values.scalars import ParsedText, Units

EMPTY_MAP: Mapping[str, Any] = MappingProxyType({})
"""The default for a mapping of any kind."""
PRIMITIVES = ("string", "integer", "float", "boolean", "bytes", "nil", "timestamp", "version")
COLLECTIONS = ("list", "map")

SimpleValue = bool | int | float | str | ParsedText | None
"""A known value that is not a list or map."""


class DataType(Protocol):
    """A built-in or defined data type. Its shape is worked out on first use, since a type may refer to itself."""

    @property
    def name(self) -> str: ...
    @property
    def shape(self) -> Shape: ...


@frozen(eq=False, repr=False)
class Shape:
    """What a data type asks of its values, with all that it inherits (TOSCA 2.0 §9.2, 1.3 §3.7.6)."""

    base: str
    """The built-in type that it derives from, or else "complex" or "any"."""
    clauses: tuple[Node, ...] = ()
    """Its constraints or validation clauses."""
    fields: Mapping[str, Definition] = EMPTY_MAP
    """The properties of a complex type."""
    key: Schema | None = None
    entry: Schema | None = None
    units: Units | None = None
    number: Schema | None = None
    """For a scalar type, the type of its number."""
    mistake: Finding | None = None
    """Why the type is unusable. It is reported when a value depends on it."""


@frozen(eq=False, repr=False)
class Builtin:
    """A data type that no file defines."""

    name: str
    shape: Shape


@frozen(eq=False)
class Schema:
    """A data type with what one definition adds to it (TOSCA 2.0 §9.3, 1.3 §3.6.9)."""

    type: DataType
    clauses: tuple[Node, ...] = ()
    key: Schema | None = None
    entry: Schema | None = None
    accepted: dict[str, SimpleValue] = field(factory=dict, init=False, repr=False)
    """A cache of unquoted literals that passed, since large templates repeat a few values many times."""

    @property
    def base(self) -> str:
        return self.type.shape.base

    @property
    def all_clauses(self) -> tuple[Node, ...]:
        """The clauses of the type, and then its own."""
        return self.type.shape.clauses + self.clauses

    @property
    def entries(self) -> Schema:
        """The schema of the entries of a list or map."""
        return self.entry or self.type.shape.entry or ANY

    @property
    def keys(self) -> Schema | None:
        """The schema of the keys of a map, if one is declared."""
        return self.key or self.type.shape.key


@frozen(eq=False)
class Definition:
    """A property, attribute or parameter definition, with all that it inherits (1.3 §3.6.10, §3.6.12, §3.6.14)."""

    name: str
    schema: Schema
    at: Span = field(repr=False)
    required: bool = True
    default: Node | None = field(default=None, repr=False)
    fixed: bool = False
    """The default is a `value`, which nothing may replace."""
    mapping: Node | None = field(default=None, repr=False)
    """For an output, the call of `get_attribute` that names where it is stored."""
    description: str | None = None
    metadata: Mapping[str, Any] = EMPTY_MAP


SCHEMAS = {name: Schema(Builtin(name, Shape(name))) for name in (*PRIMITIVES, *COLLECTIONS, "range", "any")}
"""The schema of each built-in type."""
ANY = SCHEMAS["any"]
