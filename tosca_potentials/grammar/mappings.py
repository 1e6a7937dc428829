"""The keynames of substitution mappings (TOSCA 2.0 chapter 15, 1.3 §3.8.8 to §3.8.13)."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from tosca_potentials.grammar.clauses import read_node_filter
from tosca_potentials.grammar.definitions import Described, Names
from tosca_potentials.grammar.dialects import ALL, FROM_1_2, FROM_1_3
from tosca_potentials.grammar.functions import read_value
from tosca_potentials.grammar.reader import Reader, keyname
from tosca_potentials.grammar.shapes import read_entries, read_name
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, items_of
from tosca_potentials.values.schemas import EMPTY_MAP

_CONSTANT_KEYNAMES = {"properties", "attributes"}


@frozen(eq=False, repr=False)
class MappingSyntax:
    """One mapping of a property, attribute, capability or requirement."""

    outer: Names
    """What the key names on the substituted node: a name, a path, or a requirement and a count."""
    inner: tuple[Names, ...]
    """What it maps to: an input or output, a node, or a node and something of it."""
    constant: Node | None = None
    """In 1.x, a value that the substituted node must have. With `inner` too, the text could be either."""


def _as_names(node: Node) -> Names | None:
    """Returns a name or a list of names, or None if the node is anything else."""
    items = items_of(node)
    names = tuple(item for item in items if isinstance(item, Scalar) and not item.is_null)
    return names if names and len(names) == len(items) else None


def _mapping_entries(reader: Reader, node: Node, label: str) -> list[tuple[Names, Node]]:
    """Returns the key and the value of each mapping. Keys may be lists of names, and requirements may repeat."""
    must_be_list = label == "requirements" and not reader.legacy
    if must_be_list and isinstance(node, Map):
        reader.findings.add("map-for-list", node.at, f"'{label}' must be a list, not a map")
    if not must_be_list and isinstance(node, Seq):
        reader.findings.add("list-for-map", node.at, f"'{label}' must be a map, not a list")
    entries = []
    for item in items_of(node):
        if not isinstance(item, Map):
            reader.wrong_shape(item, label, "a map of mappings")
            continue
        for key, entry in item.entries.items():
            if outer := _as_names(item.key(key)):
                entries.append((outer, _short_form(reader, entry)))
            else:
                message = f"a key of '{label}' must be a name or a list of names"
                reader.findings.add("wrong-shape", entry.key_at, message)
    return entries


def _short_form(reader: Reader, entry: Node) -> Node:
    """Turns `{mapping: [...]}` into `[...]`. The constants of 1.x may not stand beside it (1.3 §3.8.8.1, §3.8.10.1)."""
    if not isinstance(entry, Map) or "mapping" not in entry.entries:
        return entry
    for name, other in entry.entries.items():
        if name == "value" or name in _CONSTANT_KEYNAMES:
            reader.findings.add("vendor-form", other.key_at, f"'{name}' cannot stand beside 'mapping', and is ignored")
    return entry.entries["mapping"]


def _read_value_mappings(reader: Reader, node: Node, label: str) -> tuple[MappingSyntax, ...]:
    """Reads property or attribute mappings (TOSCA 2.0 §15.2 and §15.3, 1.3 §3.8.8 and §3.8.9)."""
    mappings = []
    for outer, entry in _mapping_entries(reader, node, label):
        inner = _as_names(entry)
        if reader.legacy and label == "properties":
            if isinstance(entry, Map) and entry.entries.keys() == {"value"}:
                entry = entry.entries["value"]
            mappings.append(MappingSyntax(outer, (inner,) if inner else (), read_value(reader, entry)))
        elif inner:
            mappings.append(MappingSyntax(outer, (inner,)))
        else:
            wanted = "the name of an input" if label == "properties" else "the name of an output"
            reader.wrong_shape(entry, outer[-1].text, wanted)
    return tuple(mappings)


def _read_node_mappings(reader: Reader, node: Node, label: str) -> tuple[MappingSyntax, ...]:
    """Reads capability or requirement mappings (TOSCA 2.0 §15.4 and §15.5, 1.3 §3.8.10 and §3.8.11)."""
    mappings = []
    for outer, entry in _mapping_entries(reader, node, label):
        name = outer[0].text
        if reader.legacy and isinstance(entry, Map) and entry.entries.keys() <= _CONSTANT_KEYNAMES:
            continue  # These are values for the substituted node's own capability or relationship, and map nothing.
        if entry.is_null or (isinstance(entry, Seq) and not entry.items):
            message = f"the mapping of '{name}' is empty, and is read as left out"
            reader.findings.add("empty-keyname", entry.key_at, message)
            continue
        has_several_targets = any(isinstance(item, Seq) for item in items_of(entry))
        written_targets = items_of(entry) if has_several_targets else [entry]
        targets = [_as_names(target) for target in written_targets]
        if None in targets:
            reader.wrong_shape(entry, name, "a node template and a name, such as [server, host]")
        else:
            mappings.append(MappingSyntax(outer, tuple(target for target in targets if target)))
    return tuple(mappings)


class SubstitutionSyntax(Described):
    """The `substitution_mappings` of a service template (TOSCA 2.0 §15.1, 1.3 §3.8.13)."""

    noun = "substitution mapping"
    node_type: Scalar | None = keyname(read_name, required=True)
    substitution_filter: Node | None = keyname(read_node_filter, FROM_1_3)
    properties: tuple[MappingSyntax, ...] = keyname(_read_value_mappings, FROM_1_2, ())
    attributes: tuple[MappingSyntax, ...] = keyname(_read_value_mappings, FROM_1_3, ())
    capabilities: tuple[MappingSyntax, ...] = keyname(_read_node_mappings, ALL, ())
    requirements: tuple[MappingSyntax, ...] = keyname(_read_node_mappings, ALL, ())
    interfaces: Mapping[str, Node] = keyname(read_entries, FROM_1_2, EMPTY_MAP)
