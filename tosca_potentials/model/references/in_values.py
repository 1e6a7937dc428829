"""Finds the names in values: properties and their fields, inputs, functions, and the steps of paths (TOSCA 2.0 §10.3).

A path is followed through definitions, and not through potentials, so it leads somewhere even in a type, or in a
service that has mistakes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.model.assigned_values import NO_INPUTS, Definitions
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt, Subject
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.record import References
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Service
from tosca_potentials.model.types.definitions import Body, CapabilityDefinition, RequirementDefinition, Type
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.schemas import ANY, Definition, Schema

PATH_FUNCTIONS = ("get_property", "get_attribute", "get_artifact", "available_allocation")
_NO_BODY = Body()


@frozen
class PathPosition:
    """A node, capability or relationship that a path has reached, as far as definitions tell."""

    body: Body = _NO_BODY
    template: NodeTemplate | None = None
    source: PathPosition | None = None
    """For a relationship, as are the next three."""
    target: PathPosition | None = None
    capability: PathPosition | None = None
    assignment: Assignment | None = None

    @property
    def subject(self) -> Subject:
        """What SELF is here when a function is evaluated. None if this is no part of a node template."""
        if self.assignment and self.source and self.source.template:
            return RelationshipAt(NodeAt(self.source.template), self.assignment.relationship, self.assignment)
        return NodeAt(self.template) if self.template else None

    @classmethod
    def of_template(cls, template: NodeTemplate) -> PathPosition:
        return cls(template.type.body, template)

    @classmethod
    def of_capability(cls, definition: CapabilityDefinition) -> PathPosition:
        return cls(Body(definition.properties, definition.attributes))

    def along(self, requirement: RequirementDefinition, assignment: Assignment | None = None) -> PathPosition:
        """Returns the relationship of a requirement of this node. Without an assignment, its first one is taken."""
        if assignment is None and self.template and requirement.name in self.template.requirements:
            assignment = next(iter(self.template.requirements[requirement.name].assignments), None)
        node_type, capability_type = requirement.node_type, requirement.capability_type
        relationship = Body(requirement.relationship.properties, requirement.relationship.attributes)
        template = None
        if assignment:
            template = assignment.target if isinstance(assignment.target, NodeTemplate) else None
            node_type = template.type if template else assignment.node_type or node_type
            capability_type = assignment.capability_type or capability_type
            assigned = assignment.relationship
            relationship = Body(assigned.properties.definitions, assigned.attributes.definitions)
        target = PathPosition(node_type.body if node_type else _NO_BODY, template)
        capability_name = (assignment.capability_name if assignment else None) or requirement.capability_name
        capability = PathPosition(capability_type.body if capability_type else _NO_BODY)
        if capability_name and capability_name in target.body.capabilities:
            capability = PathPosition.of_capability(target.body.capabilities[capability_name])
        return PathPosition(relationship, source=self, target=target, capability=capability, assignment=assignment)


@frozen
class PathProgress:
    """How far some steps of a path have come."""

    position: PathPosition
    keyword: str | None = None
    """The last step, if it is a keyword such as CAPABILITY."""
    schema: Schema | None = None
    """That of the value, if they have reached one."""


class ValueReferences:
    """Records the names of one file that its values use. `position` is what SELF stands for."""

    def __init__(self, references: References, module: Module, service: Service | None) -> None:
        self._references = references
        self._module = module
        self._service = service
        self.templates: dict[str, tuple[str, Span, object]] = {}
        """The kind, the definition and the entity of each node template, group and relationship template."""
        self.workflow_inputs: Definitions = NO_INPUTS
        """Those of the workflow that is being read."""

    def type_name(self, written: Scalar | None, *kinds: str) -> Type | None:
        """Records the name of a type of one of these kinds, and returns the type."""
        if written is None:
            return None
        for kind in kinds:
            if found := self._module.lookup(kind, written.text).type:
                definition = found.module.document.types[kind][found.name].key_at if found.module else None
                self._references.add(written.at, written.text, f"{kind} type", definition, found)
                return found
        return None

    def template_name(self, written: Node | None) -> bool:
        """Records the name of a template or group, and returns whether it is one."""
        if not isinstance(written, Scalar) or written.text not in self.templates:
            return False
        self._references.add(written.at, written.text, *self.templates[written.text])
        return True

    def position_of(self, name: str) -> PathPosition:
        """Returns the named template or group as the start of a TOSCA path. An unknown name gives an empty position."""
        if self._service is not None:
            if named := self._service.named(name):
                return PathPosition(named.type.body, named if isinstance(named, NodeTemplate) else None)
            if (relationship := self._service.relationship_templates.get(name)) and relationship.type:
                return PathPosition(relationship.type.body)
        return PathPosition()

    def assignments(self, written: Mapping[str, Node], position: PathPosition, *definitions: Definitions) -> None:
        """Records assigned names, each by the first of the `definitions` that has it, and the names in their values."""
        for name, node in written.items():
            definition = self._definition(node.key_at, name, definitions)
            self.value(node, position, definition.schema if definition else ANY)

    def value(self, node: Node | None, position: PathPosition, schema: Schema = ANY) -> None:
        """Records the names in a value or a condition."""
        if isinstance(node, Call):
            self._call(node, position)
        elif isinstance(node, Seq):
            for item in node.items:
                self.value(item, position, schema.entries)
        elif isinstance(node, Map):
            fields = schema.type.shape.fields
            for name, entry in node.entries.items():
                if name in fields:
                    self._references.add(entry.key_at, name, "property", fields[name].at, fields[name])
                self.value(entry, position, fields[name].schema if name in fields else schema.entries)

    def _call(self, call: Call, position: PathPosition) -> None:
        for argument in call.arguments:
            self.value(argument, position)
        if not self.workflow_inputs:
            self._references.add_call(call, position.subject)
        first = call.arguments[0] if call.arguments else None
        if call.name in PATH_FUNCTIONS:
            self.path(call.arguments, position, call.name)
        elif call.name == "get_input" and isinstance(first, Scalar):
            inputs = self._service.inputs.definitions if self._service else NO_INPUTS
            if definition := self._definition(first.at, first.text, (self.workflow_inputs, inputs)):
                self.fields(call.arguments[1:], definition.schema)
        elif call.name == "get_nodes_of_type" and isinstance(first, Scalar):
            self.type_name(first, "node")
        elif function := self._function(call.name):
            self._references.add(call.at, call.name, "function", function.at, function)

    def _function(self, name: str) -> Syntax | None:
        if self._service and name in self._service.functions:
            return self._service.functions[name]
        _, function = self._module.function(name) or (None, None)
        return function

    def path(self, steps: Sequence[Node], position: PathPosition, function: str = "get_property") -> None:
        """Records the steps of a path, up to the first that leads nowhere."""
        if steps and isinstance(steps[0], Scalar) and self.template_name(steps[0]):
            self.steps(steps[1:], self.position_of(steps[0].text), function)
        else:
            self.steps(steps, position, function)

    def steps(
        self, steps: Sequence[Node], position: PathPosition, function: str = "get_property", goes_on: bool = False
    ) -> PathProgress:
        """Records steps from a known start, and returns where they lead. They may end at a capability or a requirement.

        With `goes_on`, they are only the beginning of a path.
        """
        keyword = None
        for number, step in enumerate(steps):
            if not isinstance(step, Scalar) or step.text in ("SELF", "ALL") or step.kind == "integer":
                continue
            if step.text in ("SOURCE", "TARGET", "HOST", "CAPABILITY", "RELATIONSHIP"):
                keyword, position = step.text, _after_keyword(position, step.text)
                continue
            rest = steps[number + 1 :]
            # In 1.x, no keyword says whether a name is that of a capability, of a requirement or of a property.
            may_lead_on = goes_on or bool(rest) or keyword in ("CAPABILITY", "RELATIONSHIP")
            following = self._structural_step(step, position, keyword) if may_lead_on else None
            if following is None:
                return PathProgress(position, schema=self._last_step(step, rest, position, function))
            keyword, position = None, following
        return PathProgress(position, keyword)

    def _structural_step(self, step: Scalar, position: PathPosition, keyword: str | None) -> PathPosition | None:
        """Follows the name of a capability or requirement. Returns None if it is neither."""
        body, name = position.body, step.text
        if name in body.capabilities and keyword != "RELATIONSHIP":
            capability = body.capabilities[name]
            self._references.add(step.at, name, "capability", capability.at, capability)
            return PathPosition.of_capability(capability)
        if name in body.requirements and keyword != "CAPABILITY":
            requirement = body.requirements[name]
            self._references.add(step.at, name, "requirement", requirement.at, requirement)
            return position.along(requirement)
        if name not in body.properties and (capability_type := self.type_name(step, "capability")):
            return PathPosition(capability_type.body)
        return None

    def _last_step(self, step: Scalar, rest: Sequence[Node], position: PathPosition, function: str) -> Schema:
        """Records the property, attribute or artifact that a path ends at, and the fields after it. Returns its schema."""
        if function == "get_artifact":
            if artifact := position.body.artifacts.get(step.text):
                self._references.add(step.at, step.text, "artifact", artifact.syntax.at, artifact)
            return ANY
        candidates = []
        # In 1.x, a name after a requirement may be that of the target or of its capability.
        for holder in filter(None, (position, position.capability, position.target)):
            if function == "get_attribute":
                candidates.append(holder.body.attributes)
            candidates.append(holder.body.properties)
        definition = self._definition(step.at, step.text, candidates)
        return self.fields(rest, definition.schema) if definition else ANY

    def fields(self, steps: Sequence[Node], schema: Schema) -> Schema:
        """Records the steps into a value, and returns the schema of what they lead to."""
        for step in steps:
            definition = schema.type.shape.fields.get(step.text) if isinstance(step, Scalar) else None
            if definition:
                self._references.add(step.at, definition.name, "property", definition.at, definition)
            schema = definition.schema if definition else schema.entries
        return schema

    def _definition(self, at: Span, name: str, candidates: Iterable[Definitions]) -> Definition | None:
        for definitions in candidates:
            if name in definitions:
                self._references.add(at, name, definitions.noun, definitions[name].at, definitions[name])
                return definitions[name]
        return None


def _after_keyword(position: PathPosition, keyword: str) -> PathPosition:
    if keyword == "SOURCE":
        return position.source or position
    if keyword == "TARGET":
        return position.target or PathPosition()
    if keyword == "CAPABILITY":
        return position.capability or position
    if keyword == "HOST":
        host = position.body.requirements.get("host")
        return (position.along(host).target if host else None) or PathPosition()
    return position
