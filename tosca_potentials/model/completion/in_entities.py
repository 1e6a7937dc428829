"""Completes the keynames of entities, and the names that each keyname takes."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.grammar.definitions import InterfaceSyntax, RequirementSyntax, SchemaSyntax
from tosca_potentials.grammar.dialects import DIALECTS, FROM_1_3
from tosca_potentials.grammar.documents import FileSyntax, ImportSyntax
from tosca_potentials.grammar.mappings import SubstitutionSyntax
from tosca_potentials.grammar.nesting import (
    KIND_OF_TYPE,
    WrittenEntity,
    contents_of,
    entities_along,
    holds_list,
    keynames_in,
)
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.grammar.shapes import read_boolean
from tosca_potentials.grammar.templates import (
    AssignmentSyntax,
    RelationshipAssignmentSyntax,
    RelationshipTemplateSyntax,
    ServiceSyntax,
)
from tosca_potentials.grammar.versions import VERSION_KEYNAME
from tosca_potentials.grammar.workflows import ACTIVITIES, ActivitySyntax, WorkflowSyntax
from tosca_potentials.model.assigned_values import NO_ATTRIBUTES, NO_PROPERTIES, Definitions
from tosca_potentials.model.completion.in_values import (
    ValueCompleter,
    capability_names,
    requirement_names,
    template_names,
    without_index,
)
from tosca_potentials.model.completion.record import Completion, definition_names, type_names, words
from tosca_potentials.model.completion.surroundings import Surroundings, kind_of_type, surroundings_of
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.in_values import PathPosition
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, RelationshipTemplate, Service
from tosca_potentials.model.types.bodies import LISTED_KINDS
from tosca_potentials.model.types.definitions import Body, RequirementDefinition, Type
from tosca_potentials.source.cursor import Cursor, TreePath, child
from tosca_potentials.source.files import YAML_SUFFIXES
from tosca_potentials.source.profiles import BUNDLED_PROFILES
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.values.schemas import ANY, SCHEMAS

FindTargets = Callable[[Type, NodeTemplate | None, Assignment], Collection[NodeTemplate]]
"""Takes a source's type, the source if it is built, and an assignment. Returns the templates that would satisfy it."""

_CONDITIONS = ("validation", "precondition", "condition", "filter")
_OTHER_VALUES = ("count", "file", "deploy_path")


def complete_version(cursor: Cursor) -> list[Completion]:
    """Returns `tosca_definitions_version` or its values, which is all that a file with no known version can be offered."""
    if cursor.path == (VERSION_KEYNAME,):
        newest_first = sorted(DIALECTS.values(), key=lambda dialect: dialect.number, reverse=True)
        return [Completion(dialect.name, "value", f"TOSCA {dialect.number}") for dialect in newest_first]
    if cursor.may_be_key and not cursor.path and VERSION_KEYNAME not in cursor.other_keys:
        return [Completion(VERSION_KEYNAME, "keyname", separator="" if cursor.has_colon else ": ")]
    return []


def complete(cursor: Cursor, module: Module, service: Service | None, find_targets: FindTargets) -> list[Completion]:
    """Returns what may be written at a cursor, the likeliest first."""
    entities = entities_along(cursor.root, cursor.path)
    completer = _EntityCompleter(cursor, entities[-1], surroundings_of(entities, module, service), find_targets)
    distinct: dict[str, Completion] = {}
    for completion in completer.completions():
        distinct.setdefault(
            completion.word, evolve(completion, opening=f"- {completion.opening}") if cursor.lacks_dash else completion
        )
    return list(distinct.values())


class _EntityCompleter:
    """Completes inside the innermost entity around a cursor."""

    def __init__(self, cursor: Cursor, entity: WrittenEntity, around: Surroundings, find_targets: FindTargets) -> None:
        self._cursor = cursor
        self._entity = entity
        self._around = around
        self._module = around.module
        self._find_targets = find_targets
        self._values = ValueCompleter(cursor, around)

    def completions(self) -> Iterator[Completion]:
        entity = self._entity
        if entity.path and entity.field_of(entity.path[0]):
            keyname = str(entity.path[0])
            yield from self._under(keyname, child(entity.node, keyname), entity.path[1:])
            return
        if not entity.path:
            yield from self._values.keys(self._keynames())
        is_single_line = bool(entity.path) or self._cursor.may_be_value
        if is_single_line and entity.syntax.short:
            yield from self._under(entity.syntax.short, entity.node, entity.path)

    def _keynames(self) -> list[Completion]:
        entity, dialect = self._entity, self._module.dialect
        if entity.syntax is ActivitySyntax:
            return words(("operation" if entity.name == "call_operation" else "workflow", "inputs"), "keyname")
        present = {entity.field_of(key) for key in self._cursor.other_keys}
        keynames = [name for name in keynames_in(entity.syntax, dialect) if entity.field_of(name) not in present]
        # What makes an entity what it is comes first.
        keynames.sort(key=lambda name: name not in ("type", "derived_from", "node_type"))
        completions = words(keynames, "keyname", f"keyname of {entity.syntax.noun}")
        if issubclass(entity.syntax, InterfaceSyntax) and dialect.number not in FROM_1_3:
            return self._members("operations") + completions
        return completions

    def _under(self, keyname: str, node: Node | None, path: TreePath) -> Iterator[Completion]:
        """Yields what may be written in the value of a keyname. `path` leads from that value to the cursor."""
        entity, around, values = self._entity, self._around, self._values
        field = entity.field_of(keyname) or keyname
        if entity.syntax is SubstitutionSyntax and field in (
            "properties",
            "attributes",
            "capabilities",
            "requirements",
        ):
            yield from self._mapping(field, *without_index(node, path))
        elif contents := contents_of(entity.syntax, keyname):
            if contents.is_named:
                yield from (values.list_keys if contents.is_listed else values.keys)(self._members(field))
            elif contents.is_listed and not self._cursor.other_keys:
                keynames = words(keynames_in(contents.syntax, self._module.dialect), "keyname")
                yield from values.list_keys(keynames)
        elif (definitions := self._definitions(field)) is not None:
            yield from self._assigned_value(definitions, node, path)
        elif field in ("default", "value"):
            yield from values.value(node, path, around.schema)
        elif field == "constraints":
            operators = values.constraints(node, path, around.schema)
            yield from operators if path else values.list_keys([evolve(name, separator="") for name in operators])
        elif field in ("node_filter", "substitution_filter"):
            yield from values.node_filter(node, path, self._filtered_node())
        elif field == "optional" or (field in _CONDITIONS and not self._module.dialect.is_legacy):
            yield from values.value(node, path, SCHEMAS["boolean"])
        elif field in _OTHER_VALUES:
            yield from values.value(node, path)
        elif field == "mapping":
            yield from values.value(self._as_call(node), (self._get_attribute, *path))
        elif field == "node" and any(isinstance(step, str) for step in path):
            yield from values.value(node, path)
        elif self._cursor.may_be_value and not self._cursor.text_before_word:
            if not path and holds_list(entity.syntax, keyname):
                yield from (evolve(name, opening="[ ", closing=" ]") for name in self._names(keyname, field))
            elif len(path) <= 1:
                yield from self._names(keyname, field)
        elif not path and not self._cursor.other_keys and holds_list(entity.syntax, keyname):
            yield from (evolve(name, opening="- ") for name in self._names(keyname, field))

    @property
    def _get_attribute(self) -> str:
        return "get_attribute" if self._module.dialect.is_legacy else "$get_attribute"

    def _as_call(self, path: Node | None) -> Node | None:
        """An attribute mapping is written as the path that would read the attribute."""
        return Map({self._get_attribute: path}, path.at, path.at) if isinstance(path, Seq) else None

    # Keys that are names

    def _definitions(self, field: str) -> Definitions | None:
        """Returns the definitions whose names are the keys under a field, if it is such a field."""
        around = self._around
        if field == "allocation":
            return (around.position.capability or PathPosition()).body.properties
        return {
            "properties": around.body.properties,
            "attributes": around.body.attributes,
            "inputs": around.inputs,
        }.get(field)

    def _assigned_value(self, definitions: Definitions, node: Node | None, path: TreePath) -> Iterator[Completion]:
        node, path = without_index(node, path)
        if path:
            definition = definitions.get(str(path[0]))
            yield from self._values.value(child(node, path[0]), path[1:], definition.schema if definition else ANY)
        else:
            assignable = {name: definition for name, definition in definitions.items() if not definition.fixed}
            yield from self._values.keys(definition_names(assignable, definitions.noun))

    def _members(self, field: str) -> list[Completion]:
        """Returns the names that the entity may assign or refine under a field."""
        around, body = self._around, self._around.body
        if self._entity.syntax in (FileSyntax, ServiceSyntax, WorkflowSyntax):
            return []
        if (definitions := self._definitions(field)) is not None:
            return definition_names(definitions, definitions.noun)
        if field == "capabilities":
            return capability_names(body)
        if field == "requirements":
            return requirement_names(body)
        if field in ("activities", "action"):
            return words(ACTIVITIES, "keyname", "activity")
        if field in ("operations", "notifications"):
            operations = around.interface.operations if field == "operations" else around.interface.notifications
            noun = field.removesuffix("s")
            return [Completion(name, "member", noun, operation.description) for name, operation in operations.items()]
        if field == "interfaces":
            return words(body.interfaces, "member", "interface")
        return words(body.artifacts, "member", "artifact") if field == "artifacts" else []

    def _filtered_node(self) -> PathPosition:
        """Returns the node that a filter tests. Where no node type is asked for, it may have any type's capabilities."""
        position = self._around.position
        candidate = position.target or position
        if candidate.body.capabilities or self._around.service is None:
            return candidate
        node_types = dict.fromkeys(node.type for node in self._around.service.nodes.values())
        capabilities = {name: held for node_type in node_types for name, held in node_type.body.capabilities.items()}
        return PathPosition(Body(capabilities=capabilities))

    def _mapping(self, field: str, node: Node | None, path: TreePath) -> Iterator[Completion]:
        """Yields the names in substitution mappings: of the substituted node, and then of what they map to."""
        service = self._around.service
        if not path:
            is_list = field == "requirements" and not self._module.dialect.is_legacy
            yield from (self._values.list_keys if is_list else self._values.keys)(self._members(field))
        elif service is None or not self._cursor.may_be_value:
            return
        elif field in ("properties", "attributes"):
            parameters = (service.inputs if field == "properties" else service.outputs).definitions
            yield from definition_names(parameters, parameters.noun)
        elif path[-1] == 1:
            for step in path[:-1]:
                node = child(node, step)
            if template := self._around.template_named(getattr(child(node, 0), "text", None)):
                yield from (capability_names if field == "capabilities" else requirement_names)(template.type.body)
        elif path[-1] == 0:
            yield from template_names(self._around)
        else:
            yield from (
                evolve(name, opening="[ ", separator=", ", closing=" ]") for name in template_names(self._around)
            )

    # Values that are names

    def _names(self, keyname: str, field: str) -> Iterator[Completion]:
        """Yields the names that a keyname takes as its value, or as the items of its list."""
        entity, around, module = self._entity, self._around, self._module
        read = entity.syntax.keynames[keyname].read
        if read is read_boolean:
            yield from words(("true", "false"), "value")
        elif field == "directives" and isinstance(read, partial):
            yield from words(read.args[0], "value", "directive")
        elif field in ("type", "derived_from", "node_type", "data_type"):
            yield from self._types()
        elif field in LISTED_KINDS and (entity.syntax in KIND_OF_TYPE or field.startswith("valid_")):
            for kind in LISTED_KINDS[field]:
                yield from type_names(module, kind)
        elif entity.syntax in (AssignmentSyntax, RequirementSyntax):
            yield from self._end_of_requirement(field)
        elif entity.syntax is ImportSyntax:
            yield from self._imported(field)
        elif entity.syntax is ActivitySyntax:
            yield from self._activity_object()
        elif field == "copy" and entity.syntax is RelationshipTemplateSyntax:
            yield from self._relationship_templates()
        elif field in ("copy", "members", "targets", "target", "node"):
            yield from (name for name in template_names(around) if field != "copy" or name.word != entity.name)
            if around.service and field in ("targets", "target"):
                yield from words(around.service.groups, "template", "group")
        elif field == "target_relationship":
            yield from requirement_names(around.position.body)
        elif field in ("on_success", "on_failure") and isinstance(steps := child(around.workflow, "steps"), Map):
            yield from words([name for name in steps.entries if name != entity.name], "member", "step")
        elif field == "repository":
            yield from words(module.document.syntax.repositories, "value", "repository")

    def _types(self) -> Iterator[Completion]:
        entity, requirement = self._entity, self._around.requirement
        kind = kind_of_type(entity)
        if entity.syntax is RelationshipAssignmentSyntax and requirement:
            yield from self._relationship_templates()
            yield from type_names(self._module, "relationship", requirement.relationship.type)
        elif kind is not None:
            own_name = (
                entity.name if entity.syntax in KIND_OF_TYPE and not issubclass(entity.syntax, SchemaSyntax) else ""
            )
            yield from (name for name in type_names(self._module, kind) if name.word != own_name)

    def _relationship_templates(self) -> list[Completion]:
        service = self._around.service
        return words(service.relationship_templates if service else (), "template", "relationship template")

    def _end_of_requirement(self, field: str) -> Iterator[Completion]:
        """Yields what the `node` or `capability` of a requirement may name. An assignment may only narrow its definition."""
        around = self._around
        definition = around.requirement if self._entity.syntax is AssignmentSyntax else None
        if field == "capability":
            wanted = definition.capability_type if definition else None
            capabilities = (around.position.target or PathPosition()).body.capabilities
            fitting = {name: held for name, held in capabilities.items() if wanted is None or held.type.is_a(wanted)}
            yield from capability_names(Body(capabilities=fitting))
            yield from type_names(self._module, "capability", wanted)
        elif field == "node":
            if definition:
                yield from self._targets(definition)
            yield from type_names(self._module, "node", definition.node_type if definition else None)

    def _targets(self, definition: RequirementDefinition) -> Iterator[Completion]:
        """Yields the templates that would satisfy the assignment, and then the others."""
        around = self._around
        source = around.position.source.template if around.position.source else None
        satisfying: set[str] = set()
        if around.node_type is not None:
            targets = self._find_targets(around.node_type, source, self._assignment(definition))
            satisfying = {target.name for target in targets}
        others = []
        for name in template_names(around):
            if name.word in satisfying:
                yield evolve(name, detail=f"satisfies {definition.name}: {name.detail}")
            elif source is None or name.word != source.name:
                others.append(evolve(name, detail=f"does not satisfy {definition.name}: {name.detail}"))
        yield from others

    def _assignment(self, definition: RequirementDefinition) -> Assignment:
        """Returns the assignment as far as it is typed, with no target."""
        entity, around = self._entity, self._around
        reader = Reader(self._module.dialect, Findings(), self._module.function)
        syntax = AssignmentSyntax.read(reader, entity.node, entity.name) or AssignmentSyntax()
        capability = syntax.capability.text if syntax.capability else None
        capability_type = around.type_named("capability", capability)
        named_type = syntax.relationship.type.text if syntax.relationship and syntax.relationship.type else None
        relationship_type = around.type_named("relationship", named_type) or definition.relationship.type
        return Assignment(
            definition,
            entity.node.key_at,
            RelationshipTemplate(relationship_type, NO_PROPERTIES.defaults, NO_ATTRIBUTES.defaults, {}),
            capability_type=capability_type,
            capability_name=None if capability_type else capability,
            filter=syntax.node_filter,
            allocation=syntax.allocation,
        )

    def _imported(self, field: str) -> Sequence[Completion]:
        location = self._module.location
        if field == "profile":
            return words(BUNDLED_PROFILES, "value", "bundled profile")
        if field == "repository":
            return words(self._module.document.syntax.repositories, "value", "repository")
        if field != "url":
            return []
        folder, slash, _ = self._cursor.word.rpartition("/")
        # Any one name serves to reach the files of a folder.
        files = [file for file in location.resolve(f"{folder}{slash}-").siblings() if file.key != location.key]
        names = [folder + slash + os.path.basename(file.name) for file in files if file.name.endswith(YAML_SUFFIXES)]
        return words(names, "file")

    def _activity_object(self) -> Iterator[Completion]:
        """Yields the operations or workflows that an activity may name."""
        around = self._around
        if self._entity.name == "call_operation":
            for interface_name, interface in around.position.body.interfaces.items():
                for name, operation in interface.operations.items():
                    yield Completion(f"{interface_name}.{name}", "member", "operation", operation.description)
        elif self._entity.name == "inline" and around.service:
            yield from words(around.service.workflows, "member", "workflow")
