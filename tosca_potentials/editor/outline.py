"""Answers requests for the outline of a file."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types as lsp

from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.export.terminal import printable
from tosca_potentials.grammar.nesting import (
    KIND_OF_TYPE,
    WrittenEntity,
    contents_of,
    entities_along,
    named_entities,
    whole_file,
)
from tosca_potentials.model.namespaces import Module
from tosca_potentials.source.cursor import child_text
from tosca_potentials.source.tree import Map, Node

_KINDS = {
    "properties": lsp.SymbolKind.Property,
    "attributes": lsp.SymbolKind.Property,
    "inputs": lsp.SymbolKind.Variable,
    "outputs": lsp.SymbolKind.Variable,
    "capabilities": lsp.SymbolKind.Field,
    "requirements": lsp.SymbolKind.Field,
    "interfaces": lsp.SymbolKind.Interface,
    "operations": lsp.SymbolKind.Method,
    "notifications": lsp.SymbolKind.Event,
    "functions": lsp.SymbolKind.Function,
    "workflows": lsp.SymbolKind.Function,
    "artifacts": lsp.SymbolKind.File,
}
"""By the field that holds the entity."""


def outline(module: Module, positions: PositionMap) -> list[lsp.DocumentSymbol]:
    """Returns the sections of a file and of its service template, what they define, and the members of that."""
    return list(_sections(whole_file(module.document.syntax.written), positions))


def flat_outline(
    symbols: list[lsp.DocumentSymbol], uri: str, container: str | None = None
) -> Iterator[lsp.SymbolInformation]:
    """Yields an outline in the form for editors that take no tree."""
    for symbol in symbols:
        yield lsp.SymbolInformation(lsp.Location(uri, symbol.range), symbol.name, symbol.kind, container_name=container)
        yield from flat_outline(list(symbol.children or ()), uri, symbol.name)


def _sections(entity: WrittenEntity, positions: PositionMap) -> Iterator[lsp.DocumentSymbol]:
    if not isinstance(entity.node, Map):
        return
    for keyname, node in entity.node.entries.items():
        contents = contents_of(entity.syntax, keyname)
        if contents is None:
            continue
        if entity.field_of(keyname) == "service_template":
            children = list(_sections(entities_along(entity.node, (keyname,))[-1], positions))
        else:
            children = list(_members(entity, keyname, positions, with_inner=True))
        yield _symbol(keyname, lsp.SymbolKind.Namespace, node, positions, children)


def _members(
    outer: WrittenEntity, keyname: str, positions: PositionMap, with_inner: bool
) -> Iterator[lsp.DocumentSymbol]:
    for entity in named_entities(outer, keyname):
        # What an alias repeats is written elsewhere.
        if not outer.node.at.contains(*entity.node.key_at.start):
            continue
        children: list[lsp.DocumentSymbol] = []
        if with_inner and isinstance(entity.node, Map) and entity.node.at.start >= entity.node.key_at.start:
            for inner_keyname in entity.node.entries:
                children += _members(entity, inner_keyname, positions, with_inner=False)
        kind = (
            lsp.SymbolKind.Class if entity.syntax in KIND_OF_TYPE else _KINDS.get(entity.field, lsp.SymbolKind.Object)
        )
        detail = child_text(entity.node, "type") or child_text(entity.node, "derived_from")
        yield _symbol(entity.name, kind, entity.node, positions, children, detail)


def _symbol(
    name: str,
    kind: lsp.SymbolKind,
    node: Node,
    positions: PositionMap,
    children: list[lsp.DocumentSymbol],
    detail: str | None = None,
) -> lsp.DocumentSymbol:
    key = positions.range_of(node.key_at)
    whole = lsp.Range(key.start, positions.position(*max(node.key_at.end, node.at.end)))
    # Editors refuse a symbol with no name.
    return lsp.DocumentSymbol(printable(name).strip() or '""', kind, whole, key, detail, children=children or None)
