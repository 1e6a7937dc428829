"""Builds relationship templates, and the relationship of each assignment (TOSCA 2.0 §7.4, §8.5.2)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.grammar.templates import (
    RelationshipAssignmentSyntax,
    RelationshipTemplateSyntax,
)
from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import RelationshipTemplate
from tosca_potentials.model.types.bodies import retyped_relationship
from tosca_potentials.model.types.definitions import RelationshipDefinition, RequirementDefinition, Type, reflected
from tosca_potentials.values.schemas import EMPTY_MAP

_BARE = RelationshipAssignmentSyntax()


def derives(
    context: BuildContext, given: Type, defined: Type | None, at: Span, keyname: str, definition: RequirementDefinition
) -> bool:
    """Whether the assignment can go on. Before 1.3 it may name a wider type than its definition, and both apply."""
    if given.mistake:
        context.findings.keep(given.mistake)
        return False
    if defined is None or defined.mistake or given.is_a(defined):
        return True
    message = f"the {keyname} of requirement '{definition.name}' must be '{defined.name}' or derive from it, but is '{given.name}'"
    is_wider = defined.is_a(given) and not context.dialect.refinement_rules
    context.findings.add(
        "loose-refinement" if is_wider else "illegal-refinement",
        at,
        message,
        f"the definition is at {where(definition.at)}",
    )
    return is_wider


class RelationshipBuilder:
    def __init__(self, context: BuildContext, templates: Mapping[str, RelationshipTemplateSyntax | None]) -> None:
        self._context = context
        self._findings = context.findings
        self._service = context.service
        self._templates = templates
        self._template_types: dict[str, Type | None] = {}
        self._plain: dict[RelationshipDefinition, RelationshipTemplate] = {}

    def build_templates(self) -> None:
        for name, syntax in self._templates.items():
            self._template_types[name] = of_type = self._context.usable_type(
                "relationship", syntax.type if syntax else None
            )
            if syntax is None or of_type is None:
                self._service.broken.add(name)
                continue
            relationship = self._relationship(
                retyped_relationship(RelationshipDefinition(), of_type), syntax, None, name
            )
            self._context.bind_deferred(RelationshipAt(None, relationship))
            self._service.relationship_templates[name] = relationship

    def as_defined(self, definition: RequirementDefinition) -> RelationshipTemplate:
        return self._relationship(definition.relationship, _BARE, None, None)

    def as_assigned(
        self, definition: RequirementDefinition, syntax: RelationshipAssignmentSyntax | None, at: Span
    ) -> RelationshipTemplate | None:
        base, named = definition.relationship, syntax.type if syntax else None
        if syntax is None or named is None:
            return self._relationship(base, syntax or _BARE, at, None)
        # §8.5.2: a relationship type of that name comes before a relationship template.
        module = self._service.module
        is_template = named.text in self._templates and not (
            module.lookup("relationship", named.text).type and module.normative is None
        )
        if (
            not is_template
            and self._templates
            and not module.lookup("relationship", named.text).type
            and not module.failed_import
        ):
            message = f"there is no relationship type or template '{named.text}'"
            self._findings.unknown(
                "unknown-type",
                named.at,
                message,
                named.text,
                JoinedNames(self._templates, module.known_names["relationship"]),
            )
            return None
        of_type = self._template_types[named.text] if is_template else self._context.usable_type("relationship", named)
        if of_type is None or not derives(self._context, of_type, base.type, named.at, "relationship", definition):
            return None
        if base.type is None or of_type.is_a(base.type):
            base = retyped_relationship(base, of_type)
        if template := self._templates[named.text] if is_template else None:
            merged = RelationshipAssignmentSyntax()
            merged.properties = {**template.properties, **syntax.properties}
            merged.attributes = {**template.attributes, **syntax.attributes}
            merged.interfaces = {**template.interfaces, **syntax.interfaces}
            syntax = merged
        return self._relationship(base, syntax, at, named.text if is_template else None)

    def _relationship(
        self,
        definition: RelationshipDefinition,
        syntax: RelationshipAssignmentSyntax,
        at: Span | None,
        template: str | None,
    ) -> RelationshipTemplate:
        """With `at`, required properties must be there. Relationships with nothing of their own are shared."""
        context, assigner = self._context, self._context.assigner
        is_bare = syntax is _BARE and (at is None or not definition.properties.mandatory)
        if is_bare and definition in self._plain:
            return self._plain[definition]
        if definition.type is not None and definition.type.mistake:
            syntax = _BARE
        owner = f"relationship type '{definition.type.name}'" if definition.type else "a relationship with no type"
        if at is None or syntax.broken or context.has_misplaced(syntax, properties=definition.properties):
            properties = assigner.assign(definition.properties, syntax.properties, owner)
        else:
            properties = assigner.assign_all(definition.properties, syntax.properties, owner, "the relationship", at)
        attributes = assigner.assign(
            reflected(definition.properties, definition.attributes, syntax.attributes), syntax.attributes, owner
        )
        interfaces = (
            context.interfaces.interfaces(definition.interfaces, syntax.interfaces)
            if definition.interfaces or syntax.interfaces
            else EMPTY_MAP
        )
        relationship = RelationshipTemplate(definition.type, properties, attributes, interfaces, template)
        if is_bare and not context.has_deferred:
            self._plain[definition] = relationship
        return relationship
