"""Finds the names in a whole file, and in its service template in particular."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.grammar.definitions import Interfaces, OperationSyntax
from tosca_potentials.grammar.mappings import MappingSyntax, SubstitutionSyntax
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.grammar.templates import (
    AssignedValuesSyntax,
    AssignmentSyntax,
    NodeTemplateSyntax,
    PolicySyntax,
    RelationshipAssignmentSyntax,
    ServiceSyntax,
)
from tosca_potentials.grammar.workflows import ActivitySyntax, WorkflowSyntax
from tosca_potentials.model.assigned_values import NO_INPUTS, NO_OUTPUTS
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.in_types import TypeReferences
from tosca_potentials.model.references.in_values import PathPosition, ValueReferences
from tosca_potentials.model.references.record import References
from tosca_potentials.model.templates.entities import Service
from tosca_potentials.model.types.definitions import (
    Body,
    InterfaceDefinition,
    OperationDefinition,
    RequirementDefinition,
)
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Scalar


def find_references(module: Module, service: Service | None) -> References:
    """Returns the references in a file. Those in its service template need the service that was built from it."""
    references = References(module.document.source)
    values = ValueReferences(references, module, service)
    types = TypeReferences(references, module, values)
    types.record_file()
    syntax = module.document.read_service(Findings(), module.function) if service else None
    if service and syntax:
        _ServiceReferences(references, service, syntax, values, types).record()
    return references


class _ServiceReferences:
    """Records the names in one service template. `position` is what SELF stands for."""

    def __init__(
        self,
        references: References,
        service: Service,
        syntax: ServiceSyntax,
        values: ValueReferences,
        types: TypeReferences,
    ) -> None:
        self._references = references
        self._service = service
        self._syntax = syntax
        self._values = values
        self._types = types
        self._refiner = Refiner(service.module, Findings())

    def record(self) -> None:
        """Records the names in each section of the service template."""
        service, syntax, values = self._service, self._syntax, self._values
        self._define("relationship template", syntax.relationship_templates, service.relationship_templates)
        self._define("group", syntax.groups, service.groups)
        self._define("node template", syntax.node_templates, service.nodes)
        self._types.functions(syntax.functions)
        self._types.definitions(syntax.inputs, service.inputs.definitions, PathPosition())
        self._types.definitions(syntax.outputs, service.outputs.definitions, PathPosition())
        for name, node in syntax.node_templates.items():
            if node:
                self._node(node, values.position_of(name))
        for name, relationship in syntax.relationship_templates.items():
            if relationship:
                values.template_name(relationship.copy)
                self._relationship(relationship, values.position_of(name), {})
        for group in filter(None, syntax.groups.values()):
            group_type = values.type_name(group.type, "group")
            position = PathPosition(group_type.body if group_type else Body())
            self._assigned_values(group, position.body, position)
            self._interfaces(group.interfaces, position.body.interfaces, position)
            for member in group.members:
                values.template_name(member)
        for name, policy in syntax.policies:
            if policy:
                self._policy(name, policy)
        for name, workflow in syntax.workflows.items():
            if workflow:
                self._workflow(name, workflow)
        if syntax.substitution_mappings:
            self._substitution(syntax.substitution_mappings)

    def _define(self, kind: str, written: Mapping[str, Syntax | None], built: Mapping[str, object]) -> None:
        for name, syntax in written.items():
            if syntax:
                entity = built.get(name, syntax)
                self._values.templates[name] = kind, syntax.at, entity
                self._references.add(syntax.at, name, kind, syntax.at, entity)

    def _assigned_values(self, syntax: AssignedValuesSyntax, body: Body, position: PathPosition) -> None:
        self._values.assignments(syntax.properties, position, body.properties)
        self._values.assignments(syntax.attributes, position, body.attributes, body.properties)

    def _node(self, syntax: NodeTemplateSyntax, position: PathPosition) -> None:
        body, values = position.body, self._values
        values.type_name(syntax.type, "node")
        values.template_name(syntax.copy)
        values.value(syntax.count, position)
        values.value(syntax.node_filter, position)
        self._assigned_values(syntax, body, position)
        self._interfaces(syntax.interfaces, body.interfaces, position)
        for name, artifact in syntax.artifacts.items():
            if artifact:
                self._references.add(artifact.at, name, "artifact", artifact.at, artifact)
                self._types.artifact(artifact, position)
        for name, assigned in syntax.capabilities.items():
            if assigned and (capability := body.capabilities.get(name)):
                self._references.add(assigned.at, name, "capability", capability.at, capability)
                self._assigned_values(assigned, PathPosition.of_capability(capability).body, position)
        for name, assignment in syntax.requirements:
            if assignment:
                self._assignment(assignment, body.requirements.get(name), position)

    def _assignment(
        self, syntax: AssignmentSyntax, definition: RequirementDefinition | None, node: PathPosition
    ) -> None:
        values = self._values
        relationship = PathPosition(source=node)
        if definition is not None:
            self._references.add(syntax.at, definition.name, "requirement", definition.at, definition)
            built = node.template.assignments if node.template else ()
            assignment = next((made for made in built if made.at.start == syntax.at.start), None)
            relationship = node.along(definition, assignment)
        if not values.template_name(syntax.node) and isinstance(syntax.node, Scalar):
            values.type_name(syntax.node, "node")
        values.value(syntax.node, node)
        self._types.capability_of_target(syntax.capability, relationship)
        for expression in (syntax.node_filter, syntax.count, syntax.index, syntax.optional):
            values.value(expression, relationship)
        values.assignments(syntax.allocation, relationship, (relationship.capability or PathPosition()).body.properties)
        if syntax.relationship:
            self._relationship(
                syntax.relationship, relationship, definition.relationship.interfaces if definition else {}
            )

    def _relationship(
        self,
        syntax: RelationshipAssignmentSyntax,
        position: PathPosition,
        interfaces: Mapping[str, InterfaceDefinition],
    ) -> None:
        if syntax.type and syntax.type.text in self._syntax.relationship_templates:
            self._values.template_name(syntax.type)
        if relationship_type := self._values.type_name(syntax.type, "relationship"):
            interfaces = {**relationship_type.body.interfaces, **interfaces}
        self._assigned_values(syntax, position.body, position)
        self._interfaces(syntax.interfaces, interfaces, position)

    def _interfaces(
        self, written: Interfaces, definitions: Mapping[str, InterfaceDefinition], position: PathPosition
    ) -> None:
        for name, syntax in written.items():
            if syntax is None:
                continue
            definition = definitions.get(name, InterfaceDefinition())
            if definition.at:
                self._references.add(syntax.at, name, "interface", definition.at, definition)
            self._values.assignments(syntax.inputs, position, definition.inputs)
            self._operations("operation", syntax.operations, definition.operations, position)
            self._operations("notification", syntax.notifications, definition.notifications, position)

    def _operations(
        self,
        noun: str,
        written: Mapping[str, OperationSyntax | None],
        definitions: Mapping[str, OperationDefinition],
        position: PathPosition,
    ) -> None:
        for name, syntax in written.items():
            if syntax is None:
                continue
            definition = definitions.get(name, OperationDefinition())
            if definition.at:
                self._references.add(syntax.at, name, noun, definition.at, definition)
            self._values.assignments(syntax.inputs, position, definition.inputs)
            self._types.implementation(syntax.implementation, position)
            for output in filter(None, syntax.outputs.values()):
                self._values.value(output.mapping, position)

    def _policy(self, name: str, syntax: PolicySyntax) -> None:
        built = next((policy for policy in self._service.policies if policy.at.start == syntax.at.start), None)
        self._references.add(syntax.at, name, "policy", syntax.at, built or syntax)
        policy_type = self._values.type_name(syntax.type, "policy")
        position = PathPosition(policy_type.body if policy_type else Body())
        self._values.assignments(syntax.properties, position, position.body.properties)
        for target in syntax.targets:
            self._values.template_name(target)
        for trigger in filter(None, syntax.triggers.values()):
            if trigger.target_filter and not self._values.template_name(trigger.target_filter.node):
                self._values.type_name(trigger.target_filter.node, "node")
            self._activities(trigger.activities, PathPosition())

    def _workflow(self, name: str, syntax: WorkflowSyntax) -> None:
        values = self._values
        self._references.add(syntax.at, name, "workflow", syntax.at, self._service.workflows.get(name, syntax))
        values.workflow_inputs = self._refiner.definitions(syntax.inputs, NO_INPUTS)
        self._types.definitions(syntax.inputs, values.workflow_inputs, PathPosition())
        self._types.definitions(syntax.outputs, self._refiner.definitions(syntax.outputs, NO_OUTPUTS), PathPosition())
        values.value(syntax.precondition, PathPosition())
        for precondition in syntax.preconditions:
            values.template_name(precondition.target)
        for step_name, step in syntax.steps.items():
            if step is None:
                continue
            self._references.add(step.at, step_name, "step", step.at, step)
            values.template_name(step.target)
            position = values.position_of(step.target.text) if step.target else PathPosition()
            if step.target_relationship:
                values.steps([_keyword("RELATIONSHIP", step), step.target_relationship], position)
            values.value(step.filter, position)
            self._activities(step.activities, position)
            for following in (*step.on_success, *step.on_failure):
                if following_step := syntax.steps.get(following.text):
                    self._references.add(following.at, following.text, "step", following_step.at, following_step)
        values.workflow_inputs = NO_INPUTS

    def _activities(self, activities: Iterable[ActivitySyntax], position: PathPosition) -> None:
        for activity in activities:
            self._values.assignments(activity.inputs, position)
            called = activity.workflow
            if called is None:
                continue
            interface_name, _, operation_name = called.text.rpartition(".")
            operation = position.body.interfaces.get(interface_name, InterfaceDefinition()).operations.get(
                operation_name
            )
            if operation and operation.at:
                self._references.add(called.at, called.text, "operation", operation.at, operation)
            elif workflow := self._syntax.workflows.get(called.text):
                built = self._service.workflows.get(called.text, workflow)
                self._references.add(called.at, called.text, "workflow", workflow.at, built)

    def _substitution(self, syntax: SubstitutionSyntax) -> None:
        values = self._values
        node_type = values.type_name(syntax.node_type, "node")
        outer = PathPosition(node_type.body if node_type else Body())
        values.value(syntax.substitution_filter, outer)
        for mapping in syntax.properties:
            self._value_mapping(mapping, outer, "get_property")
        for mapping in syntax.attributes:
            self._value_mapping(mapping, outer, "get_attribute")
        for keyword, mappings in (("CAPABILITY", syntax.capabilities), ("RELATIONSHIP", syntax.requirements)):
            for mapping in mappings:
                values.steps([_keyword(keyword, syntax), *mapping.outer], outer)
                for template, *rest in filter(None, mapping.inner):
                    values.path([template, _keyword(keyword, syntax), *rest], PathPosition())

    def _value_mapping(self, mapping: MappingSyntax, outer: PathPosition, function: str) -> None:
        self._values.steps(mapping.outer, outer, function)
        parameters = (self._service.inputs if function == "get_property" else self._service.outputs).definitions
        for inner in mapping.inner:
            if len(inner) == 1 and (parameter := parameters.get(inner[0].text)):
                self._references.add(inner[0].at, parameter.name, parameters.noun, parameter.at, parameter)
            else:
                self._values.path(inner, PathPosition(), function)


def _keyword(text: str, owner: Syntax) -> Scalar:
    """Makes a step of a path that the file leaves unwritten."""
    return Scalar(text, False, owner.at, owner.at)
