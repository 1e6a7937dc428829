"""Checks substitution mappings against the substituted type and the templates (TOSCA 2.0 §15)."""

from __future__ import annotations

from collections.abc import Collection
from types import MappingProxyType
from typing import Literal

from tosca_potentials.diagnostics.suggestions import JoinedNames, closest
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.definitions import Names
from tosca_potentials.grammar.mappings import MappingSyntax, SubstitutionSyntax
from tosca_potentials.model.templates.assigned_values import Definitions
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import (
    Capability,
    NodeTemplate,
    RequirementMapping,
    Substitution,
    ValueMapping,
)
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, calls_in, expression_data
from tosca_potentials.values.schemas import ANY, Definition, Schema
from tosca_potentials.values.type_checking import check_fit


def mapped_requirements(syntax: SubstitutionSyntax | None) -> set[tuple[str, str]]:
    """The (template, requirement) pairs that the substituted node is to fill."""
    mappings = syntax.requirements if syntax else ()
    return {(inner[0].text, inner[1].text) for mapping in mappings for inner in mapping.inner if len(inner) == 2}


class SubstitutionBuilder:
    def __init__(
        self, context: BuildContext, syntax: SubstitutionSyntax, node_type: Type, workflows: Collection[str]
    ) -> None:
        self._context = context
        self._findings = context.findings
        self._service = context.service
        self._syntax = syntax
        self._type = node_type
        self._workflows = workflows

    def build(self) -> Substitution:
        syntax = self._syntax
        properties = tuple(filter(None, (self._value(mapping, "property") for mapping in syntax.properties)))
        requirements = tuple(filter(None, map(self._requirement, syntax.requirements)))
        if syntax.substitution_filter:
            self._check_filter(syntax.substitution_filter)
        if self._context.dialect.checks_mapping_counts and len(properties) == len(syntax.properties):
            self._check_inputs_are_mapped(properties)
            self._check_counts(requirements)
        return Substitution(
            self._type,
            syntax.at,
            syntax.substitution_filter,
            properties,
            tuple(filter(None, (self._value(mapping, "attribute") for mapping in syntax.attributes))),
            MappingProxyType(
                {
                    mapping.outer[0].text: found
                    for mapping in syntax.capabilities
                    if (found := self._capability(mapping))
                }
            ),
            requirements,
            FrozenMap({name: self._interface(name) for name in syntax.interfaces}),
        )

    def _declared(self, noun: str, name: Scalar, known: Collection[str]) -> bool:
        """Real packages expose more than their node type declares. A near miss is a misspelling."""
        if name.text not in known:
            message = f"node type '{self._type.name}' has no {noun} '{name.text}'"
            if not self._context.dialect.substitutes_unasked:
                self._findings.unknown(f"unknown-{noun}", name.at, message, name.text, known)
            else:
                if meant := closest(name.text, known):
                    self._findings.misspelt("undeclared-mapping", name.at, message, name.text, meant)
                else:
                    self._findings.add("undeclared-mapping", name.at, f"{message}, so nothing can use this mapping")
        return name.text in known

    def _check_filter(self, clause: Node) -> None:
        """A filter on a name that the substituted node cannot have would pass over this template without a word."""
        types = [each for each in self._service.module.visible_types("node") if each.is_a(self._type)]
        bodies = [each.body for each in (self._type, *types)]
        for call in calls_in(clause):
            match call.name, call.arguments:
                case "get_property", [Scalar(text="SELF"), Scalar() as name]:
                    holders = [(body.properties, body.attributes) for body in bodies]
                    owner = f"node type '{self._type.name}'"
                case "get_property", [
                    Scalar(text="SELF"),
                    Scalar(text="CAPABILITY"),
                    Scalar() as held,
                    Scalar() as name,
                ]:
                    offered = [body.capabilities[held.text] for body in bodies if held.text in body.capabilities]
                    if not offered and not self._service.module.lookup("capability", held.text).type:
                        self._declared("capability", held, self._type.body.capabilities)
                    holders = [(each.properties, each.attributes) for each in offered if not each.type.mistake]
                    owner = f"capability '{held.text}'"
                case _:
                    continue
            known = JoinedNames(*(part for holder in holders for part in holder))
            if holders and name.text not in known:
                message = f"{owner} has no property '{name.text}'"
                self._findings.unknown("unknown-property", name.at, message, name.text, known)

    def _node(self, name: Scalar) -> NodeTemplate | None:
        named = self._context.named(name)
        if named is not None and not isinstance(named, NodeTemplate):
            self._findings.add(
                "invalid-mapping", name.at, f"'{name.text}' is a group, but a mapping needs a node template"
            )
            return None
        return named

    def _outer_definition(self, path: Names, noun: str) -> tuple[tuple[str | int, ...], Definition | None]:
        body, words = self._type.body, [each.text for each in path]
        holders: list[Definitions] = [body.properties, body.attributes]
        steps: tuple[str | int, ...] = tuple(words)
        if words[0] == "CAPABILITY" and len(words) == 3:
            if not self._declared("capability", path[1], body.capabilities):
                return steps, None
            holders = [body.capabilities[words[1]].properties, body.capabilities[words[1]].attributes]
        elif (
            words[0] == "RELATIONSHIP"
            and len(words) in (3, 4)
            and (len(words) == 3 or words[2] == "ALL" or words[2].isdecimal())
        ):
            if not self._declared("requirement", path[1], body.requirements):
                return steps, None
            relationship = body.requirements[words[1]].relationship
            holders = [relationship.properties, relationship.attributes]
            steps = (
                words[0],
                words[1],
                0 if len(words) == 3 else "ALL" if words[2] == "ALL" else int(words[2][:18]),
                words[-1],
            )
        elif len(words) > 1:
            self._findings.add(
                "invalid-mapping",
                path[0].at,
                "the key must be a name, [CAPABILITY, name, name] or [RELATIONSHIP, name, index, name]",
            )
            return steps, None
        known = {**holders[0], **holders[1]} if noun == "attribute" else dict(holders[0])
        return steps, known[words[-1]] if self._declared(noun, path[-1], known) else None

    def _value(self, mapping: MappingSyntax, noun: Literal["property", "attribute"]) -> ValueMapping | None:
        path, definition = self._outer_definition(mapping.outer, noun)
        schema = definition.schema if definition and "ALL" not in path else ANY
        kind, parameters = ("input", self._service.inputs) if noun == "property" else ("output", self._service.outputs)
        inner: Names = mapping.inner[0] if mapping.inner else ()
        label = f"{noun} '{path[-1]}'"
        first = next(iter(inner), None)
        if first and len(inner) == 1 and first.text in parameters.definitions:
            other = parameters.definitions[first.text].schema
            parameter = f"{kind} '{first.text}'"
            if noun == "property":
                check_fit(schema, other, first.at, parameter, self._findings, label)
            else:
                check_fit(other, schema, first.at, label, self._findings, parameter)
            return ValueMapping(path, first.text)
        if first and len(inner) > 1 and (mapping.constant is None or first.text in self._service.nodes):
            return self._inner_value(path, inner, noun)
        if mapping.constant is not None and not (
            isinstance(mapping.constant, Seq) and len(inner) == 1 and schema.base not in ("list", "any")
        ):
            return self._constant(path, mapping, schema, label)
        name = mapping.inner[0][0]
        self._findings.unknown(
            f"unknown-{kind}", name.at, f"there is no {kind} '{name.text}'", name.text, parameters.definitions
        )
        return None

    def _constant(
        self, path: tuple[str | int, ...], mapping: MappingSyntax, schema: Schema, label: str
    ) -> ValueMapping:
        constant = mapping.constant
        assert constant is not None
        self._context.early.typed(constant, schema, None, label)
        match constant:
            case Call(name="get_input", arguments=[Scalar(text=name)]):
                return ValueMapping(path, name)
        return ValueMapping(path, constant=constant)

    def _inner_value(self, path: tuple[str | int, ...], inner: Names, noun: str) -> ValueMapping | None:
        template, second, *rest = inner
        node = self._node(template)
        if node is None:
            return None
        holder: NodeTemplate | Capability = node.capabilities.get(second.text, node) if rest else node
        name = second if holder is node else rest[0]
        known = [*holder.properties.definitions, *(holder.attributes.definitions if noun == "attribute" else ())]
        if name.text not in known and name.text not in node.type.body.requirements:
            self._findings.unknown(
                f"unknown-{noun}", name.at, f"'{node.name}' has no {noun} '{name.text}'", name.text, known
            )
            return None
        return ValueMapping(path, inner=tuple(each.text for each in inner))

    def _capability(self, mapping: MappingSyntax) -> tuple[NodeTemplate, Capability] | None:
        outer, definitions = mapping.outer[0], self._type.body.capabilities
        is_declared = self._declared("capability", outer, definitions)
        if len(mapping.inner) != 1 or len(mapping.inner[0]) != 2:
            self._findings.add(
                "invalid-mapping", outer.at, f"capability '{outer.text}' must map to [node template, capability]"
            )
            return None
        node_name, name = mapping.inner[0]
        node = self._node(node_name)
        if node is None:
            return None
        if name.text not in node.capabilities:
            self._findings.unknown(
                "unknown-capability",
                name.at,
                f"'{node.name}' has no capability '{name.text}'",
                name.text,
                node.capabilities,
            )
            return None
        capability = node.capabilities[name.text]
        wanted = definitions[outer.text].type if is_declared else capability.type
        if not (capability.type.is_a(wanted) or capability.type.mistake or wanted.mistake):
            message = f"capability '{outer.text}' is a '{wanted.name}', but '{node.name}.{name.text}' is a '{capability.type.name}'"
            self._findings.add("invalid-mapping", name.at, message)
        return node, capability

    def _requirement(self, mapping: MappingSyntax) -> RequirementMapping | None:
        outer, *rest = mapping.outer
        is_declared = self._declared("requirement", outer, self._type.body.requirements)
        if len(rest) > 1 or (rest and rest[0].text != "UNBOUNDED" and not rest[0].text.isdecimal()):
            self._findings.add("invalid-mapping", outer.at, "the key must be a requirement, or [requirement, count]")
            return None
        inners = list(mapping.inner)
        if len(inners) == 1 and len(inners[0]) > 1 and all(self._is_selectable(each) for each in inners[0]):
            inners = [(each,) for each in inners[0]]
        targets = tuple(filter(None, (self._requirement_target(each, is_declared) for each in inners)))
        if is_declared and self._context.dialect.checks_mapping_counts:
            for node, name in targets:
                self._check_same_need(outer, node, name)
        count: int | Literal["UNBOUNDED"] | None = (
            None if not rest else "UNBOUNDED" if rest[0].text == "UNBOUNDED" else int(rest[0].text[:18])
        )
        return RequirementMapping(outer.text, count, targets)

    def _check_same_need(self, outer: Scalar, node: NodeTemplate, name: str | None) -> None:
        """The target of the outer requirement becomes that of the inner one, so one capability must suit both."""
        given = self._type.body.requirements[outer.text].capability_type
        wanted = node.type.body.requirements[name].capability_type if name else None
        if given and wanted and not (given.mistake or wanted.mistake or given.is_a(wanted) or wanted.is_a(given)):
            message = f"requirement '{outer.text}' leads to a '{given.name}', but '{node.name}.{name}' needs a '{wanted.name}'"
            self._findings.add("invalid-mapping", outer.at, message)

    def _is_selectable(self, name: Scalar) -> bool:
        return name.text in self._service.nodes and "select" in self._service.nodes[name.text].directives

    def _requirement_target(self, inner: Names, is_usable: bool) -> tuple[NodeTemplate, str | None] | None:
        node = self._node(inner[0])
        if node is None:
            return None
        if len(inner) == 1 and "select" in node.directives:
            return node, None
        if len(inner) != 2:
            self._findings.add(
                "invalid-mapping",
                inner[0].at,
                "a requirement maps to [node template, requirement], or to a 'select' template",
            )
            return None
        name, definitions = inner[1], node.type.body.requirements
        if name.text not in definitions:
            code = "unknown-requirement" if is_usable else "undeclared-mapping"
            self._findings.unknown(
                code, name.at, f"'{node.name}' has no requirement '{name.text}'", name.text, definitions
            )
            return None
        return node, name.text

    def _check_inputs_are_mapped(self, properties: tuple[ValueMapping, ...]) -> None:
        """§15.2. Inputs can still be given by hand, so this does not stop the template from being used."""
        mapped = {mapping.parameter for mapping in properties}
        for name in self._service.inputs.definitions.mandatory:
            if name not in mapped:
                message = f"input '{name}' is required and has no default, but no property is mapped to it"
                self._findings.add("undeclared-mapping", self._service.inputs.definitions[name].at, message)

    def _check_counts(self, mappings: tuple[RequirementMapping, ...]) -> None:
        """§15.5.4, rule 3: no more mappings than the requirement can have relationships."""
        for name, definition in self._type.body.requirements.items():
            total = sum(each.count if isinstance(each.count, int) else 1 for each in mappings if each.name == name)
            if definition.count.upper is not None and total > definition.count.upper:
                message = f"requirement '{name}' has at most {counted(definition.count.upper, 'relationship')}, but {total} are mapped"
                self._findings.add("invalid-mapping", self._syntax.at_of("requirements"), message)

    def _interface(self, name: str) -> Value:
        node, interfaces = self._syntax.interfaces[name], self._type.body.interfaces
        if self._declared("interface", Scalar(name, True, node.key_at, node.key_at), interfaces) and isinstance(
            node, Map
        ):
            known = {**interfaces[name].operations, **interfaces[name].notifications}
            for operation, workflow in node.entries.items():
                if operation not in known:
                    message = f"interface '{name}' has no operation '{operation}'"
                    self._findings.unknown("unknown-operation", workflow.key_at, message, operation, known)
                elif isinstance(workflow, Scalar) and workflow.text not in self._workflows:
                    message = f"there is no workflow '{workflow.text}'"
                    self._findings.unknown("unknown-workflow", workflow.at, message, workflow.text, self._workflows)
        return expression_data(node)
