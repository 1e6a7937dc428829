"""Reads what a file says around a definition: the type that it is a part of, and its description."""

from __future__ import annotations

from functools import lru_cache

from attrs import frozen

from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.grammar.nesting import KIND_OF_TYPE, entities_along
from tosca_potentials.source.cursor import TreePath, child_text
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Seq


@frozen
class DefinitionSite:
    """What is written at the definition that a reference leads to."""

    type_name: str | None = None
    """The type that holds it, as its own file names it."""
    description: str | None = None


def definition_site(key: Span) -> DefinitionSite:
    """Returns what is written at the key of a definition, in any file that has been loaded."""
    root = _tree_of(key.source)
    found = None if root is None else _find_key(root, key, ())
    if root is None or found is None:
        return DefinitionSite()
    path, node = found
    types = [entity.name for entity in entities_along(root, path) if entity.syntax in KIND_OF_TYPE and entity.path]
    return DefinitionSite(next(iter(types), None), child_text(node, "description"))


@lru_cache(maxsize=4)
def _tree_of(source: Source) -> Node | None:
    """Parses a file anew, since the trees of the bundled types are put together from several."""
    return parse(source).root


def _find_key(node: Node, key: Span, path: TreePath) -> tuple[TreePath, Node] | None:
    children: list[tuple[str | int, Node]] = []
    if isinstance(node, Map):
        children += node.entries.items()
    elif isinstance(node, Seq):
        children += enumerate(node.items)
    for step, inner in children:
        if isinstance(step, str) and inner.key_at.start == key.start:
            return (*path, step), inner
        if inner.at.contains(*key.start) and (found := _find_key(inner, key, (*path, step))):
            return found
    return None
