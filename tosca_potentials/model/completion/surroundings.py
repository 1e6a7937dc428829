"""Works out what the entities around a cursor are in the model: which definitions apply, and what SELF stands for.

The text at the cursor may be newer than the model, so what the text says of an entity's type comes first.
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve, field, frozen

from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    CapabilitySyntax,
    InterfaceSyntax,
    OperationSyntax,
    RelationshipSyntax,
    RequirementSyntax,
    SchemaSyntax,
)
from tosca_potentials.grammar.mappings import SubstitutionSyntax
from tosca_potentials.grammar.nesting import KIND_OF_TYPE, WrittenEntity
from tosca_potentials.grammar.templates import (
    AssignmentSyntax,
    CapabilityAssignmentSyntax,
    GroupSyntax,
    NodeTemplateSyntax,
    PolicySyntax,
    RelationshipAssignmentSyntax,
    RelationshipTemplateSyntax,
)
from tosca_potentials.grammar.workflows import StepSyntax, WorkflowSyntax
from tosca_potentials.model.assigned_values import NO_INPUTS, Definitions
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.in_values import PathPosition
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.model.types.definitions import Body, InterfaceDefinition, RequirementDefinition, Type
from tosca_potentials.source.cursor import child, child_text
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import ANY, Schema

_KIND_OF_ENTITY = {
    NodeTemplateSyntax: "node",
    SubstitutionSyntax: "node",
    CapabilitySyntax: "capability",
    RelationshipSyntax: "relationship",
    RelationshipAssignmentSyntax: "relationship",
    InterfaceSyntax: "interface",
    ArtifactSyntax: "artifact",
    GroupSyntax: "group",
    PolicySyntax: "policy",
    SchemaSyntax: "data",
}


@frozen(eq=False)
class Surroundings:
    """What applies inside an entity."""

    module: Module
    service: Service | None
    body: Body = field(factory=Body)
    """The definitions that the entity assigns or refines."""
    position: PathPosition = field(factory=PathPosition)
    """What SELF stands for."""
    node_type: Type | None = None
    """That of the enclosing node template."""
    requirement: RequirementDefinition | None = None
    interface: InterfaceDefinition = field(factory=InterfaceDefinition)
    inputs: Definitions = NO_INPUTS
    """Those of the enclosing interface or operation."""
    schema: Schema = ANY
    """That of the enclosing property, attribute or parameter definition."""
    workflow: Node | None = None

    def type_named(self, kind: str | None, name: str | None) -> Type | None:
        return self.module.lookup(kind, name).type if kind and name else None

    def template_named(self, name: str | None) -> NodeTemplate | None:
        return self.service.nodes.get(name) if self.service and name else None


def kind_of_type(entity: WrittenEntity) -> str | None:
    """Returns the kind of type that an entity is, or that its `type` names."""
    if entity.syntax in KIND_OF_TYPE:
        return KIND_OF_TYPE[entity.syntax]
    return next((kind for syntax, kind in _KIND_OF_ENTITY.items() if issubclass(entity.syntax, syntax)), None)


def surroundings_of(entities: Sequence[WrittenEntity], module: Module, service: Service | None) -> Surroundings:
    """Returns what applies inside the last of some nested entities."""
    around = Surroundings(module, service)
    for entity in entities:
        around = _inside(entity, around)
    return around


def _inside(entity: WrittenEntity, around: Surroundings) -> Surroundings:
    """Returns what applies inside an entity, given what applies around it."""
    syntax = entity.syntax
    if syntax in KIND_OF_TYPE:
        return _inside_type(entity, around)
    stated = around.type_named(kind_of_type(entity), child_text(entity.node, "type"))
    if syntax is NodeTemplateSyntax:
        template = around.template_named(entity.name) or around.template_named(child_text(entity.node, "copy"))
        node_type = stated or (template.type if template else None)
        body = node_type.body if node_type else Body()
        return evolve(around, body=body, position=PathPosition(body, template), node_type=node_type)
    if syntax is SubstitutionSyntax:
        stated = around.type_named("node", child_text(entity.node, "node_type"))
    body = stated.body if stated else Body()
    if syntax in (SubstitutionSyntax, GroupSyntax, PolicySyntax, RelationshipTemplateSyntax):
        return evolve(around, body=body, position=PathPosition(body))
    if syntax in (CapabilitySyntax, CapabilityAssignmentSyntax):
        capability = around.body.capabilities.get(entity.name)
        return evolve(around, body=PathPosition.of_capability(capability).body if capability and not stated else body)
    if syntax in (RequirementSyntax, AssignmentSyntax):
        return _inside_requirement(entity, around)
    if syntax in (RelationshipSyntax, RelationshipAssignmentSyntax):
        return evolve(around, body=body, position=evolve(around.position, body=body)) if stated else around
    if syntax is ArtifactSyntax:
        return evolve(around, body=body)
    if issubclass(syntax, InterfaceSyntax):
        interface = around.body.interfaces.get(entity.name, body.interface)
        return evolve(around, interface=interface, inputs=interface.inputs)
    if issubclass(syntax, OperationSyntax):
        operation = around.interface.operations.get(entity.name)
        own_inputs = operation.inputs if operation else NO_INPUTS
        return evolve(around, inputs=Definitions("input", {**own_inputs, **around.inputs}))
    if issubclass(syntax, SchemaSyntax):
        return evolve(around, schema=_schema_of(entity, around, stated))
    if syntax is WorkflowSyntax:
        return evolve(around, workflow=entity.node)
    if syntax is StepSyntax and (target := around.template_named(child_text(entity.node, "target"))):
        return evolve(around, position=PathPosition.of_template(target))
    return around


def _inside_type(entity: WrittenEntity, around: Surroundings) -> Surroundings:
    """Returns what applies inside a type: it refines what its parent has, and its paths can also name what it adds."""
    kind = KIND_OF_TYPE[entity.syntax]
    parent = around.type_named(kind, child_text(entity.node, "derived_from"))
    inherited = parent.body if parent else Body()
    own = around.module.own(kind, entity.name) or parent
    return evolve(
        around,
        body=inherited,
        position=PathPosition(own.body if own else inherited),
        interface=inherited.interface,
        inputs=inherited.interface.inputs,
        schema=Schema(own) if own and kind == "data" else ANY,
    )


def _inside_requirement(entity: WrittenEntity, around: Surroundings) -> Surroundings:
    """Returns what applies inside a requirement. SELF is the relationship, with the ends that the text or definition gives."""
    source = around.position
    definition = source.body.requirements.get(entity.name) or RequirementDefinition(entity.name, entity.node.key_at)
    relationship = source.along(definition)
    target, capability = relationship.target or PathPosition(), relationship.capability
    target_name = child_text(entity.node, "node")
    if template := around.template_named(target_name):
        target = PathPosition.of_template(template)
    elif node_type := around.type_named("node", target_name):
        target = PathPosition(node_type.body)
    capability_name = child_text(entity.node, "capability")
    if capability_name and capability_name in target.body.capabilities:
        capability = PathPosition.of_capability(target.body.capabilities[capability_name])
    elif capability_type := around.type_named("capability", capability_name):
        capability = PathPosition(capability_type.body)
    body = evolve(relationship.body, interfaces=definition.relationship.interfaces)
    position = evolve(relationship, target=target, capability=capability)
    return evolve(around, body=body, position=position, requirement=definition)


def _schema_of(entity: WrittenEntity, around: Surroundings, stated: Type | None) -> Schema:
    if stated is None:
        inherited = around.body.properties.get(entity.name) or around.body.attributes.get(entity.name)
        return inherited.schema if inherited else ANY
    written = child(entity.node, "entry_schema")
    entry_type = around.type_named("data", written.text if isinstance(written, Scalar) else child_text(written, "type"))
    return Schema(stated, entry=Schema(entry_type) if entry_type else None)
