"""Checks substitution mappings against the substituted type and the service's templates (TOSCA 2.0 §15)."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from types import MappingProxyType
from typing import Literal

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.suggestions import JoinedNames, closest
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.definitions import Names
from tosca_potentials.grammar.mappings import MappingSyntax, SubstitutionSyntax
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Wiring
from tosca_potentials.model.templates.entities import (
    Capability,
    Group,
    NodeTemplate,
    RequirementMapping,
    Substitution,
    ValueMapping,
)
from tosca_potentials.model.types.definitions import Body, CapabilityDefinition, RelationshipDefinition, Type
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, calls_in, expression_data
from tosca_potentials.values.schemas import ANY, Definition, Schema
from tosca_potentials.values.type_fit import check_fit

_MOST_DIGITS = 18
"""A longer index or count is cut to this, which still exceeds every real one."""

_OuterPath = tuple[str | int, ...]
_ValueKind = Literal["property", "attribute"]


def mapped_requirements(syntax: SubstitutionSyntax | None) -> set[tuple[str, str]]:
    """Returns the (template, requirement) pairs that the substituted node is to fill."""
    pairs = set()
    if syntax is not None:
        for mapping in syntax.requirements:
            pairs |= {(inner[0].text, inner[1].text) for inner in mapping.inner if len(inner) == 2}
    return pairs


class SubstitutionBuilder:
    """Builds the mappings of a service that substitutes nodes of `node_type`. Those nodes are called *outer* here."""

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
        """Returns the mappings, without those that have a mistake."""
        syntax = self._syntax
        properties = tuple(filter(None, (self._value_mapping(mapping, "property") for mapping in syntax.properties)))
        attributes = tuple(filter(None, (self._value_mapping(mapping, "attribute") for mapping in syntax.attributes)))
        requirements = tuple(filter(None, map(self._requirement_mapping, syntax.requirements)))
        capabilities = {}
        for mapping in syntax.capabilities:
            if inner := self._inner_capability(mapping):
                capabilities[mapping.outer[0].text] = inner
        if syntax.substitution_filter:
            self._check_filter(syntax.substitution_filter)
        if self._context.dialect.checks_mapping_counts and len(properties) == len(syntax.properties):
            self._check_inputs_are_mapped(properties)
            self._check_mapping_counts(requirements)
        return Substitution(
            node_type=self._type,
            at=syntax.at,
            filter=syntax.substitution_filter,
            properties=properties,
            attributes=attributes,
            capabilities=MappingProxyType(capabilities),
            requirements=requirements,
            interfaces=FrozenMap({name: self._interface_mapping(name) for name in syntax.interfaces}),
        )

    def _check_declared(self, noun: str, name: Scalar, declared: Collection[str]) -> bool:
        """Reports a name that the substituted type does not declare. Returns True if it does."""
        if name.text in declared:
            return True
        message = f"node type '{self._type.name}' has no {noun} '{name.text}'"
        if not self._context.dialect.substitutes_unasked:
            self._findings.unknown(f"unknown-{noun}", name.at, message, name.text, declared)
        # Real 1.x packages expose more than their node type declares.
        elif meant := closest(name.text, declared):
            self._findings.misspelt("undeclared-mapping", name.at, message, name.text, meant)
        else:
            self._findings.add("undeclared-mapping", name.at, f"{message}, so nothing can use this mapping")
        return False

    def _inner_node(self, name: Scalar) -> NodeTemplate | None:
        named = self._context.named(name)
        if isinstance(named, Group):
            message = f"'{name.text}' is a group, but a mapping needs a node template"
            self._findings.add("invalid-mapping", name.at, message)
            return None
        return named

    # The substitution filter (§15.1)

    def _check_filter(self, clause: Node) -> None:
        """Reports the names that no outer node can have. A filter on one would pass over this template in silence."""
        subtypes = [visible for visible in self._service.module.visible_types("node") if visible.is_a(self._type)]
        bodies = [node_type.body for node_type in (self._type, *subtypes)]
        for call in calls_in(clause):
            match call.name, call.arguments:
                case "get_property", [Scalar(text="SELF"), Scalar() as name]:
                    self._check_filtered_name(name, f"node type '{self._type.name}'", bodies)
                case "get_property", [
                    Scalar(text="SELF"),
                    Scalar(text="CAPABILITY"),
                    Scalar() as capability,
                    Scalar() as name,
                ]:
                    found = [
                        body.capabilities[capability.text] for body in bodies if capability.text in body.capabilities
                    ]
                    if not found and not self._service.module.lookup("capability", capability.text).type:
                        self._check_declared("capability", capability, self._type.body.capabilities)
                    usable = [definition for definition in found if not definition.type.mistake]
                    self._check_filtered_name(name, f"capability '{capability.text}'", usable)

    def _check_filtered_name(self, name: Scalar, owner: str, holders: Sequence[Body | CapabilityDefinition]) -> None:
        declared = JoinedNames(*(names for holder in holders for names in (holder.properties, holder.attributes)))
        if holders and name.text not in declared:
            message = f"{owner} has no property '{name.text}'"
            self._findings.unknown("unknown-property", name.at, message, name.text, declared)

    # Properties and attributes (§15.2, §15.3)

    def _outer_value(self, key: Names, kind: _ValueKind) -> tuple[_OuterPath, Definition | None]:
        """Returns the path that a mapping's key stands for, and its definition if the substituted type has one."""
        body = self._type.body
        words = [step.text for step in key]
        path: _OuterPath = tuple(words)
        holder: Body | CapabilityDefinition | RelationshipDefinition
        match words:
            case [_]:
                holder = body
            case ["CAPABILITY", capability, _]:
                if not self._check_declared("capability", key[1], body.capabilities):
                    return path, None
                holder = body.capabilities[capability]
            case ["RELATIONSHIP", requirement, *index, name] if (number := _relationship_index(index)) is not None:
                if not self._check_declared("requirement", key[1], body.requirements):
                    return path, None
                holder = body.requirements[requirement].relationship
                path = "RELATIONSHIP", requirement, number, name
            case _:
                message = "the key must be a name, [CAPABILITY, name, name] or [RELATIONSHIP, name, index, name]"
                self._findings.add("invalid-mapping", key[0].at, message)
                return path, None
        declared = {**holder.properties, **holder.attributes} if kind == "attribute" else holder.properties
        return path, declared[words[-1]] if self._check_declared(kind, key[-1], declared) else None

    def _value_mapping(self, mapping: MappingSyntax, kind: _ValueKind) -> ValueMapping | None:
        """Builds the mapping of a property or attribute: to a parameter, to an inner template's value, or to a constant."""
        path, definition = self._outer_value(mapping.outer, kind)
        schema = definition.schema if definition and "ALL" not in path else ANY
        label = f"{kind} '{path[-1]}'"
        parameter_kind = "input" if kind == "property" else "output"
        parameters = (self._service.inputs if kind == "property" else self._service.outputs).definitions
        inner: Names = mapping.inner[0] if mapping.inner else ()
        constant = mapping.constant
        if len(inner) == 1 and inner[0].text in parameters and self._means_parameter(constant, path, schema):
            [name] = inner
            parameter, parameter_schema = f"{parameter_kind} '{name.text}'", parameters[name.text].schema
            if kind == "property":
                check_fit(schema, parameter_schema, name.at, parameter, self._findings, label)
            else:
                check_fit(parameter_schema, schema, name.at, label, self._findings, parameter)
            return ValueMapping(path, name.text)
        if len(inner) > 1 and (constant is None or inner[0].text in self._service.nodes):
            return self._inner_value_mapping(path, inner, kind)
        looks_like_parameter = isinstance(constant, Seq) and len(inner) == 1 and schema.base not in ("list", "any")
        if constant is not None and not looks_like_parameter:
            return self._constant_mapping(path, constant, schema, label)
        name = inner[0]
        message = f"there is no {parameter_kind} '{name.text}'"
        self._findings.unknown(f"unknown-{parameter_kind}", name.at, message, name.text, parameters)
        return None

    def _means_parameter(self, constant: Node | None, path: _OuterPath, schema: Schema) -> bool:
        """Says whether a mapping that spells the name of a parameter means it, and is not a constant.

        In 1.x a bare word is a constant, and an input is named in a list (TOSCA 1.3 §3.8.8.2). The word is still read as
        the input where constants are deprecated, or where it makes no sense as one.
        """
        if not isinstance(constant, Scalar):
            return True
        if self._context.dialect.maps_to_constants and constant.text != path[-1]:
            findings = Findings()
            Evaluator(self._service, Wiring(), findings, {}).typed(constant, schema, None, "the constant")
            if not findings.has_mistakes:
                return False
        message = (
            f"a bare '{constant.text}' is a constant in this version, but is read as the input; write [{constant.text}]"
        )
        self._findings.add("loose-mapping", constant.at, message)
        return True

    def _constant_mapping(self, path: _OuterPath, constant: Node, schema: Schema, label: str) -> ValueMapping:
        self._context.evaluator.typed(constant, schema, None, label)
        match constant:
            case Call(name="get_input", arguments=[Scalar(text=name)]):
                return ValueMapping(path, name)
        return ValueMapping(path, constant=constant)

    def _inner_value_mapping(self, path: _OuterPath, inner: Names, kind: _ValueKind) -> ValueMapping | None:
        """Builds a mapping of 1.x to [template, name], or to [template, capability or requirement, name]."""
        template_name, name, *further = inner
        node = self._inner_node(template_name)
        if node is None:
            return None
        holder: NodeTemplate | Capability = node
        if further and name.text in node.capabilities:
            holder, name = node.capabilities[name.text], further[0]
        declared = list(holder.properties.definitions)
        if kind == "attribute":
            declared += holder.attributes.definitions
        if name.text not in declared and name.text not in node.type.body.requirements:
            message = f"'{node.name}' has no {kind} '{name.text}'"
            self._findings.unknown(f"unknown-{kind}", name.at, message, name.text, declared)
            return None
        return ValueMapping(path, inner=tuple(step.text for step in inner))

    def _check_inputs_are_mapped(self, properties: Iterable[ValueMapping]) -> None:
        """Reports the mandatory inputs that no property is mapped to. They can still be given by hand."""
        mapped = {mapping.parameter for mapping in properties}
        inputs = self._service.inputs.definitions
        for name in inputs.mandatory:
            if name not in mapped:
                message = f"input '{name}' is required and has no default, but no property is mapped to it"
                self._findings.add("undeclared-mapping", inputs[name].at, message)

    # Capabilities (§15.4)

    def _inner_capability(self, mapping: MappingSyntax) -> tuple[NodeTemplate, Capability] | None:
        """Returns the template and capability that a capability is mapped to, or None after reporting a mistake."""
        outer, definitions = mapping.outer[0], self._type.body.capabilities
        is_declared = self._check_declared("capability", outer, definitions)
        if len(mapping.inner) != 1 or len(mapping.inner[0]) != 2:
            message = f"capability '{outer.text}' must map to [node template, capability]"
            self._findings.add("invalid-mapping", outer.at, message)
            return None
        [(node_name, name)] = mapping.inner
        node = self._inner_node(node_name)
        if node is None:
            return None
        if name.text not in node.capabilities:
            message = f"'{node.name}' has no capability '{name.text}'"
            self._findings.unknown("unknown-capability", name.at, message, name.text, node.capabilities)
            return None
        capability = node.capabilities[name.text]
        if is_declared:
            wanted, actual = definitions[outer.text].type, capability.type
            if mistake := actual.mistake or wanted.mistake:
                self._findings.keep(mistake)
            elif not actual.is_a(wanted):
                message = f"capability '{outer.text}' is a '{wanted.name}', but '{node.name}.{name.text}' is a '{actual.name}'"
                self._findings.add("invalid-mapping", name.at, message)
        return node, capability

    # Requirements (§15.5)

    def _requirement_mapping(self, mapping: MappingSyntax) -> RequirementMapping | None:
        """Builds the mapping of one requirement, without the targets that have a mistake."""
        outer = mapping.outer[0]
        is_declared = self._check_declared("requirement", outer, self._type.body.requirements)
        if is_declared and (mistake := self._type.body.requirements[outer.text].mistake):
            self._findings.keep(mistake)
        count: int | Literal["UNBOUNDED"] | None
        match [word.text for word in mapping.outer]:
            case [_]:
                count = None
            case [_, "UNBOUNDED"]:
                count = "UNBOUNDED"
            case [_, digits] if digits.isdecimal():
                count = int(digits[:_MOST_DIGITS])
            case _:
                message = "the key must be a requirement, or [requirement, count]"
                self._findings.add("invalid-mapping", outer.at, message)
                return None
        inners = list(mapping.inner)
        # A flat list is a template and its requirement, unless all its names are `select` templates.
        if len(inners) == 1 and all(map(self._is_select_template, inners[0])):
            inners = [(name,) for name in inners[0]]
        targets = tuple(filter(None, (self._requirement_target(inner, is_declared) for inner in inners)))
        if is_declared and self._context.dialect.checks_mapping_counts:
            for node, name in targets:
                if name is not None:
                    self._check_capability_types_agree(outer, node, name)
                    self._check_is_dangling(outer, node, name)
        return RequirementMapping(outer.text, count, targets)

    def _is_select_template(self, name: Scalar) -> bool:
        return name.text in self._service.nodes and "select" in self._service.nodes[name.text].directives

    def _requirement_target(self, inner: Names, outer_is_declared: bool) -> tuple[NodeTemplate, str | None] | None:
        node = self._inner_node(inner[0])
        if node is None:
            return None
        if len(inner) == 1 and "select" in node.directives:
            return node, None
        if len(inner) != 2:
            message = "a requirement maps to [node template, requirement], or to a 'select' template"
            self._findings.add("invalid-mapping", inner[0].at, message)
            return None
        _, name = inner
        definitions = node.type.body.requirements
        if name.text not in definitions:
            code = "unknown-requirement" if outer_is_declared else "undeclared-mapping"
            message = f"'{node.name}' has no requirement '{name.text}'"
            self._findings.unknown(code, name.at, message, name.text, definitions)
            return None
        return node, name.text

    def _check_capability_types_agree(self, outer: Scalar, node: NodeTemplate, name: str) -> None:
        """Reports an outer and an inner requirement that no one capability could satisfy, as they are to share a target."""
        given = self._type.body.requirements[outer.text].capability_type
        wanted = node.type.body.requirements[name].capability_type
        if given is None or wanted is None or given.mistake or wanted.mistake:
            return
        if not given.is_a(wanted) and not wanted.is_a(given):
            message = f"requirement '{outer.text}' leads to a '{given.name}', but '{node.name}.{name}' needs a '{wanted.name}'"
            self._findings.add("invalid-mapping", outer.at, message)

    def _check_is_dangling(self, outer: Scalar, node: NodeTemplate, name: str) -> None:
        """Reports a mapping onto a requirement that already has all the targets that it can take (§15.5.4, rule 1)."""
        requirement = node.requirements.get(name)
        if requirement is None or requirement.definition.count.upper is None:
            return
        fulfilled = 0
        for assignment in requirement.assignments:
            target = assignment.target
            if not isinstance(target, NodeTemplate) or target.may_be_selected or not isinstance(assignment.count, int):
                return
            fulfilled += assignment.count
        if fulfilled >= requirement.definition.count.upper:
            self._findings.add(
                "loose-mapping",
                outer.at,
                f"requirement '{outer.text}' is mapped to '{node.name}.{name}', which names its own target",
                f"only a dangling requirement can be mapped; its target is named at {where(requirement.assignments[0].at)}",
            )

    def _check_mapping_counts(self, mappings: Sequence[RequirementMapping]) -> None:
        """Reports a requirement with more mappings than it can have relationships (§15.5.4, rule 3)."""
        for name, definition in self._type.body.requirements.items():
            counts = [mapping.count for mapping in mappings if mapping.name == name]
            total = sum(count if isinstance(count, int) else 1 for count in counts)
            upper = definition.count.upper
            if upper is not None and total > upper:
                message = f"requirement '{name}' has at most {counted(upper, 'relationship')}, but {total} are mapped"
                self._findings.add("invalid-mapping", self._syntax.at_of("requirements"), message)

    # Interfaces (§15.6)

    def _interface_mapping(self, name: str) -> Value:
        written, interfaces = self._syntax.interfaces[name], self._type.body.interfaces
        is_declared = self._check_declared("interface", Scalar(name, True, written.key_at, written.key_at), interfaces)
        if is_declared and isinstance(written, Map):
            declared = JoinedNames(interfaces[name].operations, interfaces[name].notifications)
            for operation, workflow in written.entries.items():
                if operation not in declared:
                    message = f"interface '{name}' has no operation '{operation}'"
                    self._findings.unknown("unknown-operation", workflow.key_at, message, operation, declared)
                elif isinstance(workflow, Scalar) and workflow.text not in self._workflows:
                    message = f"there is no workflow '{workflow.text}'"
                    self._findings.unknown("unknown-workflow", workflow.at, message, workflow.text, self._workflows)
        return expression_data(written)


def _relationship_index(words: Sequence[str]) -> int | str | None:
    """Reads the optional index in [RELATIONSHIP, name, index, name]. Returns None if the words are not one."""
    match words:
        case []:
            return 0
        case ["ALL"]:
            return "ALL"
        case [digits] if digits.isdecimal():
            return int(digits[:_MOST_DIGITS])
    return None
