"""Reads the plain shapes that keynames have: names, strings, numbers, lists and maps.

Each `read_` function is a `Read`: it returns None after reporting a mistake. The readers of collections are
partial functions, so that `nesting.py` can see what they hold.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.dialects import NEVER, Versions
from tosca_potentials.grammar.reader import Read, Reader, T
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, kind_of
from tosca_potentials.values.data import Value
from tosca_potentials.values.expressions import Scope
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS
from tosca_potentials.values.type_checking import check_value


def read_anything(reader: Reader, node: Node, label: str) -> Node:
    """Leaves a node as it is, to be read later or never."""
    return node


def read_name(reader: Reader, node: Node, label: str) -> Scalar | None:
    """Reads the name of something defined elsewhere. It keeps its position, for the look-up to report."""
    if isinstance(node, Scalar) and node.text and not node.is_null:
        return node
    found = "empty" if isinstance(node, Scalar) else node.noun
    reader.findings.add("wrong-shape", node.key_at, f"'{label}' must be a name, but is {found}")
    return None


def literal_of_type(base: str, reader: Reader, node: Node, label: str) -> Value:
    """Returns a node's value in a built-in type, or INVALID."""
    return check_value(node, SCHEMAS[base], Scope(reader.findings), f"'{label}'")


def read_text(reader: Reader, node: Node, label: str) -> str | None:
    if type(node) is Scalar and node.kind == "string":
        return node.text
    value = literal_of_type("string", reader, node, label)
    return value if isinstance(value, str) else None


def read_boolean(reader: Reader, node: Node, label: str) -> bool | None:
    value = literal_of_type("boolean", reader, node, label)
    return value if isinstance(value, bool) else None


def read_integer(reader: Reader, node: Node, label: str) -> int | None:
    value = literal_of_type("integer", reader, node, label)
    return value if isinstance(value, int) else None


def list_of(read: Read[T], single: bool = False) -> Read[tuple[T, ...]]:
    """Makes the reader of a list. `single` is for the keynames where the standard allows one item without a list."""
    return partial(read_list, read, single)


def read_list(read: Read[T], single: bool, reader: Reader, node: Node, label: str) -> tuple[T, ...] | None:
    if isinstance(node, Seq):
        items = node.items
    elif isinstance(node, Scalar) and not node.is_null:
        items = [node]
        if not single:
            reader.findings.add("single-for-list", node.at, f"'{label}' must be a list, and is read as a list of one")
    else:
        reader.wrong_shape(node, label, "a list")
        return None
    values = [read(reader, item, label) for item in items]
    return tuple([value for value in values if value is not None])


def read_entries(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """Returns the entries of a map, unread. A list of maps with one entry each is a departure."""
    if isinstance(node, Map):
        return node.entries
    if not isinstance(node, Seq) or not all(isinstance(item, Map) and len(item.entries) == 1 for item in node.items):
        reader.wrong_shape(node, label, "a map")
        return None
    reader.findings.add("list-for-map", node.at, f"'{label}' must be a map, not a list")
    entries: dict[str, Node] = {}
    for name, entry in _named_items(reader, node, label):
        if name in entries:
            reader.findings.add("duplicate-name", entry.key_at, f"'{name}' is given twice in '{label}'")
        else:
            entries[name] = entry
    return entries


def read_named_entries(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """Returns the entries of a map, unread, where each key is the name of what its entry defines."""
    entries = read_entries(reader, node, label)
    if entries is None:
        return None
    quoted_keys = (node.odd_keys if isinstance(node, Map) else None) or EMPTY_MAP
    for name, entry in entries.items():
        if not name:
            reader.findings.add("wrong-shape", entry.key_at, f"a name in '{label}' is empty")
        elif name[0] in "0123456789" and name not in quoted_keys and kind_of(name) != "string":
            reader.findings.add("non-string-name", entry.key_at, f"the name {name} is a number; put it in quotes")
    return entries


def map_of(read: Read[T]) -> Read[dict[str, T | None]]:
    """Makes the reader of a map. An entry that cannot be read stays, as None, so that uses of it are not reported too."""
    return partial(read_map, read)


def read_map(read: Read[T], reader: Reader, node: Node, label: str) -> dict[str, T | None] | None:
    entries = read_named_entries(reader, node, label)
    if entries is None:
        return None
    return {name: read(reader, entry, name) for name, entry in entries.items()}


def named_list_of(read: Read[T], map_in: Versions = NEVER) -> Read[list[tuple[str, T | None]]]:
    """Makes the reader of a list of `name: value`, in which names may repeat. In `map_in`, a map is standard too."""
    return partial(read_named_list, read, map_in)


def read_named_list(
    read: Read[T], map_in: Versions, reader: Reader, node: Node, label: str
) -> list[tuple[str, T | None]] | None:
    pairs = named_nodes(reader, node, label, map_in)
    if pairs is None:
        return None
    return [(name, read(reader, entry, name)) for name, entry in pairs]


def named_nodes(reader: Reader, node: Node, label: str, map_in: Versions) -> list[tuple[str, Node]] | None:
    """Returns the names and unread values of a list of `name: value`, or of a map."""
    if isinstance(node, Seq):
        return _named_items(reader, node, label)
    if not isinstance(node, Map):
        reader.wrong_shape(node, label, "a list")
        return None
    if reader.dialect.number not in map_in:
        reader.findings.add("map-for-list", node.at, f"'{label}' must be a list, not a map")
    return list(node.entries.items())


def _named_items(reader: Reader, node: Seq, label: str) -> list[tuple[str, Node]]:
    pairs: list[tuple[str, Node]] = []
    for item in node.items:
        if isinstance(item, Map) and len(item.entries) == 1:
            pairs += item.entries.items()
        elif isinstance(item, Map) and item.entries:
            _, second, *_ = item.entries.values()
            advice = "check the indentation, or start a new entry with '-'"
            reader.findings.add("wrong-shape", second.key_at, f"each entry of '{label}' must have one name; {advice}")
        else:
            reader.findings.add("wrong-shape", item.at, f"each entry of '{label}' must be 'name: ...', not {item.noun}")
    return pairs


def quoted_scalar(text: str, at: Span) -> Scalar:
    """Makes a string that no file wrote, and places it at what it was made from."""
    return Scalar(text, False, at, at)
