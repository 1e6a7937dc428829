"""Says which entities each keyname holds, so that an editor can tell what stands anywhere in a file without reading it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from attrs import frozen

from tosca_potentials.grammar import shapes
from tosca_potentials.grammar.definitions import InterfaceSyntax, SchemaSyntax
from tosca_potentials.grammar.dialects import Dialect
from tosca_potentials.grammar.documents import FileSyntax, ImportSyntax
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.grammar.templates import NodeTemplateSyntax, RelationshipTemplateSyntax, ServiceSyntax
from tosca_potentials.grammar.types import TYPE_SYNTAX
from tosca_potentials.grammar.workflows import ActivitySyntax
from tosca_potentials.source.cursor import TreePath, child
from tosca_potentials.source.tree import Map, Node, items_of

KIND_OF_TYPE: dict[type[Syntax], str] = {syntax: kind for kind, syntax in TYPE_SYNTAX.items()}


@frozen
class Contents:
    """The entities under one keyname: a single one, or a list of them, a map, or a list of `name: entity`."""

    syntax: type[Syntax]
    is_listed: bool = False
    is_named: bool = False


_CONTENTS_WITH_OWN_READER = {
    "imports": Contents(ImportSyntax, is_listed=True),
    "service_template": Contents(ServiceSyntax),
    "node_templates": Contents(NodeTemplateSyntax, is_named=True),
    "relationship_templates": Contents(RelationshipTemplateSyntax, is_named=True),
    "key_schema": Contents(SchemaSyntax),
    "entry_schema": Contents(SchemaSyntax),
    "activities": Contents(ActivitySyntax, is_listed=True, is_named=True),
    "action": Contents(ActivitySyntax, is_listed=True, is_named=True),
    **{f"{kind}_types": Contents(syntax, is_named=True) for kind, syntax in TYPE_SYNTAX.items()},
}
"""By field, for the keynames whose declaration does not name the entity."""


@frozen(eq=False)
class WrittenEntity:
    """An entity as the YAML tree has it, unread."""

    syntax: type[Syntax]
    name: str
    """Its key. That of a single entity is the keyname that holds it."""
    field: str
    """The field of the outer entity that holds it."""
    node: Node
    path: TreePath = ()
    """For the result of `entities_along`, the part of the path that is inside it."""

    def field_of(self, keyname: str | int) -> str | None:
        declared = self.syntax.keynames.get(str(keyname))
        return declared.field if declared else None


def keynames_in(syntax: type[Syntax], dialect: Dialect) -> list[str]:
    """Returns the keynames that a version gives an entity, each under its main spelling, its own before inherited ones."""
    by_field: dict[str, str] = {}
    for spelling, declared in syntax.keynames.items():
        if dialect.number in declared.versions:
            by_field.setdefault(declared.field, spelling)
    if syntax is FileSyntax:
        return list(by_field.values())
    return sorted(by_field.values(), key=lambda spelling: spelling in ("description", "metadata"))


def contents_of(syntax: type[Syntax], keyname: str) -> Contents | None:
    """Returns the entities that a keyname holds, or None if it holds values or names."""
    declared = syntax.keynames.get(keyname)
    if declared is None:
        return None
    if declared.field in _CONTENTS_WITH_OWN_READER:
        return _CONTENTS_WITH_OWN_READER[declared.field]
    read, collection = declared.read, None
    if isinstance(read, partial):
        read, collection = read.args[0], read.func
    entity = getattr(read, "__self__", None)
    if not isinstance(entity, type) or not issubclass(entity, Syntax):
        return None
    is_listed = collection in (shapes.read_list, shapes.read_named_list)
    return Contents(entity, is_listed, is_named=collection in (shapes.read_map, shapes.read_named_list))


def holds_list(syntax: type[Syntax], keyname: str) -> bool:
    """Whether the value of a keyname is a list, of entities or of names."""
    if contents := contents_of(syntax, keyname):
        return contents.is_listed
    declared = syntax.keynames.get(keyname)
    return declared is not None and isinstance(declared.read, partial)


def whole_file(root: Node, path: TreePath = ()) -> WrittenEntity:
    return WrittenEntity(FileSyntax, "", "", root, path)


def entities_along(root: Node, path: TreePath) -> list[WrittenEntity]:
    """Returns the entities that a path from the top of a file goes through, the outermost first."""
    entities = [whole_file(root, path)]
    while inner := _next_entity(entities[-1]):
        entities.append(inner)
    return entities


def _next_entity(outer: WrittenEntity) -> WrittenEntity | None:
    if not outer.path or not isinstance(keyname := outer.path[0], str):
        return None
    node, rest = child(outer.node, keyname), outer.path[1:]
    field = outer.field_of(keyname)
    if field is None and node is not None and issubclass(outer.syntax, InterfaceSyntax):
        return WrittenEntity(outer.syntax.operation, keyname, "operations", node, rest)
    contents = contents_of(outer.syntax, keyname)
    if contents is None or field is None:
        return None
    name = keyname
    if rest and isinstance(rest[0], int):
        node, rest = child(node, rest[0]), rest[1:]
    elif contents.is_listed and not contents.is_named:
        return None
    if contents.is_named:
        if not rest:
            return None
        name, node, rest = str(rest[0]), child(node, rest[0]), rest[1:]
    return None if node is None else WrittenEntity(contents.syntax, name, field, node, rest)


def named_entities(outer: WrittenEntity, keyname: str) -> Iterator[WrittenEntity]:
    """Yields the entities under a keyname that have names of their own, such as the templates of `node_templates`."""
    contents, node = contents_of(outer.syntax, keyname), child(outer.node, keyname)
    if node is None or contents is None or not contents.is_named:
        return
    for holder in items_of(node):
        if isinstance(holder, Map):
            for name, written in holder.entries.items():
                yield WrittenEntity(contents.syntax, name, outer.field_of(keyname) or keyname, written)
