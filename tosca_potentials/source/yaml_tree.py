"""Builds trees from the events of a YAML parser: anchors, merge keys, duplicate keys and limits."""

from __future__ import annotations

import copy
from collections.abc import Callable
from sys import intern
from typing import Any

from attrs import frozen
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
    StreamEndEvent,
)

from tosca_potentials.diagnostics.findings import Finding, FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, flow_text, items_of

MAX_DEPTH = 200
# Aliases may stand for this many nodes in all, where a long scalar counts as several.
_ALIAS_NODES = 500_000
_ALIAS_NODES_PER_BYTE = 10
_CHARACTERS_PER_NODE = 64
_IN_BLOCK = -1
_CORE_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "map", "seq", "merge")}
_STRING_TAGS = {"!", "tag:yaml.org,2002:str"}


@frozen(eq=False, repr=False)
class Tree:
    """A parsed file."""

    root: Node | None
    """None for an empty file."""
    findings: list[tuple[tuple[str, ...], Finding]]
    """Each with the keys that lead to it, so that it can be counted against the one type that it is in."""
    anchored: set[int]
    """The ids of the nodes that have an anchor."""


class _Extent:
    """The number of nodes and the depth that a node would have with its aliases written out."""

    def __init__(self, size: int, depth: int, content: object = None) -> None:
        self.size = size
        self.depth = depth
        self.content = content
        """Kept alive, since the extent is filed under its id."""


class TreeBuilder:
    """Builds the tree of one source."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._enclosing: list[tuple[Any, str | None, Any, str | None]] = []
        """For each open list or map: its parent, its key there, the parent's entries, and its anchor."""
        self._anchors: dict[str, Node | None] = {}
        """None while the anchored list or map is still open."""
        self._extents: dict[int, _Extent] = {}
        self._alias_budget = _ALIAS_NODES + _ALIAS_NODES_PER_BYTE * len(source.data)
        self._findings: list[tuple[tuple[str, ...], Finding]] = []
        self._anchored: set[int] = set()

    def build(self, next_event: Callable[[], Any]) -> Tree:
        """Reads events up to the end of the stream, and returns the tree. Raises FindingError.

        This runs for every token of every file, so it is one flat loop with its state in locals: `parent` is the open
        list or map, `entries` is None in a list, and `key` is set between a key and its value.
        """
        source = self._source
        at = Span(source)
        documents = Seq([], at, at)
        enclosing = self._enclosing
        parent: Any = documents
        entries: Any = None
        key: str | None = None
        key_at: Any = None
        line = 0
        node: Any
        # Filling an object's slots here takes half the time of calling its constructor.
        new = object.__new__
        while True:
            event = next_event()
            kind = type(event)
            if kind is ScalarEvent:
                at = new(Span)
                at.source = source
                mark = event.start_mark
                if mark.line != line:
                    # The spans of one line share one number, which saves a third of their memory.
                    line = mark.line
                at.line = at.end_line = line
                at.column = column = mark.column
                text = event.value
                is_bare = event.anchor is None and event.tag is None
                if key is None and entries is not None and is_bare and not event.style:
                    at.end_column = column + len(text)
                    # Keys repeat, and one shared string for each saves memory and makes look-ups quicker.
                    key = intern(text)
                    key_at = at
                    continue
                mark = event.end_mark
                if mark.line != line:
                    at.end_line = mark.line
                at.end_column = mark.column
                node = new(Scalar)
                node.text = text
                node.at = at
                node.key_at = key_at or at
                if is_bare:
                    node.plain = not event.style
                else:
                    node.plain = self._is_plain(event, key)
                    self._set_anchor(event.anchor, node)
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                at = new(Span)
                at.source = source
                mark = event.start_mark
                if mark.line != line:
                    line = mark.line
                at.line = at.end_line = line
                at.column = mark.column
                # A block has no closing bracket. This says so until its last value gives it an end.
                at.end_column = 0 if event.flow_style else _IN_BLOCK
                anchor = event.anchor
                if event.tag is not None:
                    self._check_tag(event, key)
                if anchor is not None:
                    self._anchors[anchor] = None
                enclosing.append((parent, key, entries, anchor))
                if len(enclosing) > MAX_DEPTH:
                    raise _too_deep(self._span(event))
                if kind is MappingStartEvent:
                    parent = new(Map)
                    parent.entries = entries = {}
                    parent.odd_keys = None
                else:
                    parent = new(Seq)
                    parent.items = []
                    entries = None
                parent.at = at
                parent.key_at = key_at or at
                key = key_at = None
                continue
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                node = parent
                last = at
                at = node.at
                if at.end_column == _IN_BLOCK:
                    at.end_line = last.end_line
                    at.end_column = last.end_column
                else:
                    mark = event.end_mark
                    at.end_line = mark.line
                    at.end_column = mark.column
                if entries is not None and "<<" in entries:
                    self._merge(node)
                parent, key, entries, anchor = enclosing.pop()
                if anchor is not None:
                    self._set_anchor(anchor, node)
            elif kind is AliasEvent:
                at = self._span(event)
                node = self._alias(event.anchor, at, key_at)
            elif kind is StreamEndEvent:
                return Tree(_only_document(documents.items), self._findings, self._anchored)
            else:
                continue

            if entries is None:
                parent.items.append(node)
            elif key is None:
                key, key_at = node.text if isinstance(node, Scalar) else flow_text(node), node.at
                if parent.odd_keys is None:
                    parent.odd_keys = {}
                parent.odd_keys[key] = node
            else:
                if key in entries:
                    self._report_duplicate(entries, key, node)
                else:
                    entries[key] = node
                key = key_at = None

    def _span(self, event: Any) -> Span:
        start, end = event.start_mark, event.end_mark
        return Span(self._source, start.line, start.column, end.line, end.column)

    def _report(self, key: str | None, code: str, at: Span, message: str) -> None:
        # The first of the open collections is the root, which has no key.
        inside_root = self._enclosing[1:]
        path = (*(outer_key or "" for _, outer_key, _, _ in inside_root), key or "")
        self._findings.append((path, Finding(code, at, message)))

    def _check_tag(self, event: Any, key: str | None) -> None:
        if event.tag not in _CORE_TAGS and event.tag not in _STRING_TAGS:
            tag = event.tag.replace("tag:yaml.org,2002:", "!!")
            self._report(key, "unsupported-tag", self._span(event), f"TOSCA does not allow the YAML tag {tag}")

    def _is_plain(self, event: Any, key: str | None) -> bool:
        """Whether a scalar may be other than a string, by its quotes or its tag."""
        if event.tag is None:
            return not event.style
        self._check_tag(event, key)
        return event.tag in _CORE_TAGS

    def _set_anchor(self, name: str | None, node: Node) -> None:
        if name is not None:
            self._anchors[name] = node
            self._anchored.add(id(node))

    def _alias(self, name: str, at: Span, key_at: Span | None) -> Node:
        """Returns the node that an alias stands for. It shares the content of the anchored one."""
        if name not in self._anchors:
            raise FindingError("yaml-syntax", at, "this alias has no anchor before it")
        original = self._anchors[name]
        if original is None:
            raise FindingError("cycle", at, "this alias is inside the value that it stands for")
        extent = self._extent(original)
        self._alias_budget -= extent.size
        if self._alias_budget < 0:
            raise FindingError("limit-exceeded", at, "aliases expand far beyond the size of the file")
        if extent.depth + len(self._enclosing) > MAX_DEPTH:
            raise _too_deep(at)
        node = copy.copy(original)
        node.key_at = key_at or at
        if isinstance(node, Scalar):
            node.at = at
        return node

    def _extent(self, node: Node) -> _Extent:
        if isinstance(node, Scalar):
            return _Extent(1 + len(node.text) // _CHARACTERS_PER_NODE, 0)
        assert isinstance(node, Map | Seq)
        content = node.entries if isinstance(node, Map) else node.items
        if id(content) not in self._extents:
            children = content.values() if isinstance(content, dict) else content
            extents = [self._extent(child) for child in children]
            size = 1 + sum(extent.size for extent in extents)
            depth = 1 + max((extent.depth for extent in extents), default=0)
            self._extents[id(content)] = _Extent(size, depth, content)
        return self._extents[id(content)]

    def _merge(self, node: Map) -> None:
        """Replaces the key `<<` with the entries of the maps that it names. In quotes, it is an ordinary key."""
        if node.odd_keys and "<<" in node.odd_keys:
            return
        merged: dict[str, Node] = {}
        for key, value in node.entries.items():
            if key != "<<":
                merged[key] = value
                continue
            for base in items_of(value):
                if not isinstance(base, Map):
                    self._report(key, "wrong-shape", value.key_at, f"'<<' merges maps, but this is {base.noun}")
                    continue
                for name, inherited in base.entries.items():
                    merged.setdefault(name, inherited)
                if base.odd_keys:
                    node.odd_keys = base.odd_keys | (node.odd_keys or {})
        node.entries = merged

    def _report_duplicate(self, entries: dict[str, Node], key: str, node: Node) -> None:
        """Reports a key that its map already has. The first value is kept, but all values of `<<` are merged."""
        first = entries[key]
        if key == "<<":
            entries[key] = Seq([*items_of(first), *items_of(node)], first.at, first.key_at)
        line = first.key_at.line + 1
        if key == "<<" or flow_text(first) == flow_text(node):
            self._report(key, "repeated-key", node.key_at, f"'{key}' repeats line {line}")
        else:
            self._report(key, "duplicate-key", node.key_at, f"'{key}' already has another value, on line {line}")


def _too_deep(at: Span) -> FindingError:
    return FindingError("limit-exceeded", at, f"the nesting is deeper than {MAX_DEPTH} levels")


def _only_document(documents: list[Node]) -> Node | None:
    """Returns the one document of a file that is not empty, if there is any."""
    filled = [document for document in documents if not document.is_null]
    if len(filled) > 1:
        raise FindingError("yaml-syntax", filled[1].at, "a second YAML document starts here; a file may hold only one")
    return filled[0] if filled else None
