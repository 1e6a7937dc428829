"""What an outline is made of: sections, values, and a few kinds of node that are compared in a way of their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from attrs import frozen

from tosca_potentials.values.data import FrozenMap, Value


@frozen(eq=False)
class Expression:
    """Data of no declared type, in which `2 GB` is `2000 MB` and the order within `$and` or `$or` does not matter."""

    data: Value


@frozen(eq=False)
class Clauses:
    """Expressions that must all hold. It does not matter how they are ordered, or gathered under `$and`."""

    data: tuple[Value, ...]


@frozen(eq=False)
class Whole:
    """A map that reads best as one change, and not as one for each key."""

    data: FrozenMap


@frozen(eq=False)
class Unordered:
    """A list whose order does not matter."""

    items: Sequence[Outline]


@frozen
class FileReference:
    """A file that an artifact or an operation names."""

    path: str
    """From the entry file's folder, or the root of the CSAR. If the file is not at hand, as it is written."""
    sha256: str | None


Section: TypeAlias = "dict[str, Outline]"
"""Parts by name. A part that is None is absent."""
Outline: TypeAlias = "Value | Section | Expression | Clauses | Whole | Unordered | FileReference"


def as_value(outline: Outline) -> Value:
    """Returns an outline as the `before` or `after` of a change, without the parts that are absent or empty."""
    if isinstance(outline, Expression | Clauses | Whole):
        return outline.data
    if isinstance(outline, FileReference):
        return outline.path
    if isinstance(outline, Unordered):
        return tuple(map(as_value, outline.items))
    if isinstance(outline, FrozenMap) or not isinstance(outline, dict):
        return outline
    parts = {name: as_value(part) for name, part in outline.items()}
    return FrozenMap({name: value for name, value in parts.items() if value not in (None, (), {})})
