"""YAML trees that keep positions and the text of scalars, so that `1.10` stays `1.10`."""

from __future__ import annotations

import re
from typing import Literal

from tosca_potentials.diagnostics.spans import Span

ScalarKind = Literal["string", "integer", "float", "boolean", "null"]

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_WORDS: dict[str, ScalarKind] = {
    **dict.fromkeys(_NULLS, "null"),
    **dict.fromkeys(("true", "True", "TRUE", "false", "False", "FALSE"), "boolean"),
}
_NOUNS: dict[ScalarKind, str] = {
    "string": "a string",
    "integer": "an integer",
    "float": "a float",
    "boolean": "a boolean",
    "null": "an empty value",
}
# The group matches an integer.
_NUMBER = re.compile(
    r"([-+]?[0-9]{1,999}|0o[0-7]{1,999}|0x[0-9a-fA-F]{1,999})"
    r"|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)


def kind_of(text: str) -> ScalarKind:
    """Returns what the core schema of YAML 1.2 (§10.3) makes of unquoted text."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789+-." and " " not in text and (number := _NUMBER.fullmatch(text)):
        return "integer" if number[1] else "float"
    return "string"


class Node:
    """A part of a YAML tree. `at` is its own span, and `key_at` that of its key, or the same if it has none.

    Large files have millions, so these are classes with slots, which are quicker to make than frozen records.
    """

    __slots__ = ("at", "key_at")
    at: Span
    key_at: Span

    @property
    def is_null(self) -> bool:
        return False

    @property
    def noun(self) -> str:
        """What the node is, for messages."""
        return "a function"


class Scalar(Node):
    """A string, number, boolean or null, as its text. It is `plain` if it has no quotes, and so may be any of them."""

    __slots__ = ("plain", "text")

    def __init__(self, text: str, plain: bool, at: Span, key_at: Span) -> None:
        self.text = text
        self.plain = plain
        self.at = at
        self.key_at = key_at

    @property
    def kind(self) -> ScalarKind:
        return kind_of(self.text) if self.plain else "string"

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS

    @property
    def noun(self) -> str:
        return _NOUNS[self.kind]


class Seq(Node):
    """A list."""

    __slots__ = ("items",)

    def __init__(self, items: list[Node], at: Span, key_at: Span) -> None:
        self.items = items
        self.at = at
        self.key_at = key_at

    @property
    def noun(self) -> str:
        return "a list"


class Map(Node):
    """A map, whose entries are filed under their key's text. `odd_keys` has the keys that are not plain scalars."""

    __slots__ = ("entries", "odd_keys")

    def __init__(
        self, entries: dict[str, Node], at: Span, key_at: Span, odd_keys: dict[str, Node] | None = None
    ) -> None:
        self.entries = entries
        self.at = at
        self.key_at = key_at
        self.odd_keys = odd_keys

    def key(self, name: str) -> Node:
        """Returns the key of an entry as a node."""
        if self.odd_keys and name in self.odd_keys:
            return self.odd_keys[name]
        at = self.entries[name].key_at
        return Scalar(name, True, at, at)

    @property
    def noun(self) -> str:
        return "a map"


def items_of(node: Node) -> list[Node]:
    """Returns the items of a list, or any other node as the only item."""
    return node.items if isinstance(node, Seq) else [node]


def flow_text(node: Node) -> str:
    """Returns the node as one line of YAML. Trees that say the same have the same text."""
    if isinstance(node, Seq):
        return "[" + ", ".join(flow_text(item) for item in node.items) + "]"
    if isinstance(node, Map):
        return "{" + ", ".join(f"{key}: {flow_text(node.entries[key])}" for key in sorted(node.entries)) + "}"
    assert isinstance(node, Scalar)
    changes_kind_unquoted = not node.plain and kind_of(node.text) != "string"
    if changes_kind_unquoted or any(character in node.text for character in ",[]{}'"):
        return repr(node.text)
    return node.text


def words_in(root: Node) -> frozenset[str]:
    """Returns the text of each key and scalar in a tree."""
    words: set[str] = set()
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Scalar):
            words.add(node.text)
        elif isinstance(node, Map):
            words.update(node.entries)
            waiting.extend(node.entries.values())
        elif isinstance(node, Seq):
            waiting.extend(node.items)
    return frozenset(words)
