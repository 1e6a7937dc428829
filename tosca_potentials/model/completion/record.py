"""One thing that may be written at a cursor, and the usual ways to make one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from attrs import frozen

from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Type
from tosca_potentials.source.cursor import child_text
from tosca_potentials.values.schemas import Definition

CompletionKind = Literal["keyname", "type", "property", "member", "template", "function", "value", "unit", "file"]
"""A member is a capability, requirement, interface, operation or artifact."""


@frozen
class Completion:
    """A word that may be written, with the punctuation that belongs around it."""

    word: str
    kind: CompletionKind
    detail: str | None = None
    description: str | None = None
    opening: str = ""
    """Goes before the word."""
    separator: str = ""
    """Goes between the word and the cursor, such as the colon of a key."""
    closing: str = ""
    """Goes after the cursor."""
    is_text: bool = False
    """The word is a string that needs quotes, or it would be read as a number or a Boolean."""


def words(written: Iterable[str], kind: CompletionKind, detail: str | None = None) -> list[Completion]:
    return [Completion(word, kind, detail) for word in written]


def definition_names(definitions: Mapping[str, Definition], noun: str = "property") -> list[Completion]:
    """Returns the names of properties, attributes or parameters. Those that must be given a value come first."""
    needed: list[Completion] = []
    others: list[Completion] = []
    for name, definition in definitions.items():
        type_name = definition.schema.type.name
        if noun == "property" and definition.required and definition.default is None:
            needed.append(Completion(name, "property", f"{type_name}, required", definition.description))
        else:
            detail = type_name if noun == "property" else f"{noun}: {type_name}"
            others.append(Completion(name, "property", detail, definition.description))
    return needed + others


def type_names(module: Module, kind: str, ancestor: Type | None = None) -> Iterator[Completion]:
    """Yields the types of a kind that a file can name, the nearest first. With `ancestor`, only those that derive from it."""
    if kind == "data":
        for name in BUILTIN_TYPES:
            if module.lookup(kind, name).code is None:
                yield Completion(name, "type", "built-in type")
    for visible in module.visible_types(kind):
        if visible.module is not None and (ancestor is None or visible.is_a(ancestor)):
            description = child_text(visible.module.document.types[kind][visible.name], "description")
            yield Completion(module.name_of(visible), "type", f"{kind} type", description)
