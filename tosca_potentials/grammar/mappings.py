"""The keynames of substitution mappings, whose entries are lists of names in many forms."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tosca_potentials.grammar.clauses import node_filter
from tosca_potentials.grammar.definitions import Described, Names
from tosca_potentials.grammar.dialects import ALL, FROM_1_2, FROM_1_3
from tosca_potentials.grammar.functions import value
from tosca_potentials.grammar.reader import Reader, entries_of, key, name
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.schemas import EMPTY_MAP


class MappingSyntax(NamedTuple):
    outer: Names
    """What the key names on the substituted node: a name, a path, or a requirement and a count."""
    inner: tuple[Names, ...]
    """What it maps to: an input or output, a node, or a node and something of it."""
    constant: Node | None = None
    """In 1.x, a value that the substituted node must have. With `inner` too, the text could be either."""


def _words(node: Node) -> Names | None:
    items = node.items if isinstance(node, Seq) else [node]
    words = tuple(item for item in items if isinstance(item, Scalar) and not item.is_null)
    return words if words and len(words) == len(items) else None


def _entries(reader: Reader, node: Node, label: str) -> list[tuple[Names, Node]]:
    """Keys may be lists, and requirements may repeat, so either a map or a list of maps will do."""
    if label == "requirements" and isinstance(node, Map) and not reader.legacy:
        reader.findings.add("map-for-list", node.at, "'requirements' must be a list, not a map")
    if isinstance(node, Seq) and (label != "requirements" or reader.legacy):
        reader.findings.add("list-for-map", node.at, f"'{label}' must be a map, not a list")
    entries = []
    for part in node.items if isinstance(node, Seq) else [node]:
        if not isinstance(part, Map):
            reader.wrong_shape(part, label, "a map of mappings")
            continue
        for each, entry in part.entries.items():
            if outer := _words(part.key(each)):
                long_form = isinstance(entry, Map) and "mapping" in entry.entries
                entries.append((outer, entry.entries["mapping"] if long_form and isinstance(entry, Map) else entry))
            else:
                reader.findings.add(
                    "wrong-shape", entry.key_at, f"a key of '{label}' must be a name or a list of names"
                )
    return entries


def _value_mappings(reader: Reader, node: Node, label: str) -> tuple[MappingSyntax, ...]:
    mappings = []
    for outer, entry in _entries(reader, node, label):
        inner = _words(entry)
        if reader.legacy and label == "properties":
            is_long = isinstance(entry, Map) and entry.entries.keys() == {"value"}
            constant = entry.entries["value"] if is_long and isinstance(entry, Map) else entry
            mappings.append(MappingSyntax(outer, (inner,) if inner else (), value(reader, constant)))
        elif inner:
            mappings.append(MappingSyntax(outer, (inner,)))
        else:
            reader.wrong_shape(
                entry, outer[-1].text, f"the name of an {'input' if label == 'properties' else 'output'}"
            )
    return tuple(mappings)


def _node_mappings(reader: Reader, node: Node, label: str) -> tuple[MappingSyntax, ...]:
    mappings = []
    for outer, entry in _entries(reader, node, label):
        if isinstance(entry, Map) and reader.legacy and entry.entries.keys() <= {"properties", "attributes"}:
            continue  # Constant values for the substituted node's own capability or relationship.
        if entry.is_null or (isinstance(entry, Seq) and not entry.items):
            reader.findings.add(
                "empty-keyname", entry.key_at, f"the mapping of '{outer[0].text}' is empty, and is read as left out"
            )
            continue
        several = isinstance(entry, Seq) and any(isinstance(item, Seq) for item in entry.items)
        inner = [_words(item) for item in (entry.items if several and isinstance(entry, Seq) else [entry])]
        if all(inner):
            mappings.append(MappingSyntax(outer, tuple(words for words in inner if words)))
        else:
            reader.wrong_shape(entry, outer[0].text, "a node template and a name, such as [server, host]")
    return tuple(mappings)


class SubstitutionSyntax(Described):
    noun = "substitution mapping"
    node_type: Scalar | None = key(name, required=True)
    substitution_filter: Node | None = key(node_filter, FROM_1_3)
    properties: tuple[MappingSyntax, ...] = key(_value_mappings, FROM_1_2, ())
    attributes: tuple[MappingSyntax, ...] = key(_value_mappings, FROM_1_3, ())
    capabilities: tuple[MappingSyntax, ...] = key(_node_mappings, ALL, ())
    requirements: tuple[MappingSyntax, ...] = key(_node_mappings, ALL, ())
    interfaces: Mapping[str, Node] = key(entries_of, FROM_1_2, EMPTY_MAP)
