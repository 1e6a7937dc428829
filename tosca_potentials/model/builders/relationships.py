"""Builds relationship templates, and the relationship of each requirement assignment (TOSCA 2.0 §7.4, §8.5.2)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.grammar.templates import RelationshipAssignmentSyntax, RelationshipTemplateSyntax
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.entities import Interface, RelationshipTemplate
from tosca_potentials.model.types.bodies import retyped_relationship
from tosca_potentials.model.types.definitions import RelationshipDefinition, RequirementDefinition, Type, reflected
from tosca_potentials.source.tree import Scalar
from tosca_potentials.values.schemas import EMPTY_MAP

_UNASSIGNED = RelationshipAssignmentSyntax()


def check_refinement(
    context: BuildContext, definition: RequirementDefinition, keyname: str, defined: Type | None, given: Type, at: Span
) -> bool:
    """Checks that the type which an assignment gives under `keyname` derives from the one that its definition has.

    Returns True if the assignment can be used. Before 1.3 it may name a wider type, and then both apply.
    """
    if given.mistake:
        context.findings.keep(given.mistake)
        return False
    if defined is None or defined.mistake or given.is_a(defined):
        return True
    is_tolerated = defined.is_a(given) and not context.dialect.refinement_rules
    context.findings.add(
        "loose-refinement" if is_tolerated else "illegal-refinement",
        at,
        f"the {keyname} of requirement '{definition.name}' must be '{defined.name}' or derive from it, "
        f"but is '{given.name}'",
        f"the definition is at {where(definition.at)}",
    )
    return is_tolerated


class RelationshipBuilder:
    """Builds the relationships of one service, whose `relationship_templates` are `templates`."""

    def __init__(self, context: BuildContext, templates: Mapping[str, RelationshipTemplateSyntax | None]) -> None:
        self._context = context
        self._service = context.service
        self._templates = templates
        self._shared: dict[RelationshipDefinition, RelationshipTemplate] = {}
        """The relationships that assign nothing, by their definition."""

    def build_templates(self) -> None:
        """Adds the relationship templates to the service. Call this first."""
        for name, syntax in self._templates.items():
            relationship_type = self._context.usable_type("relationship", syntax.type) if syntax else None
            if syntax is None or relationship_type is None:
                self._service.broken.add(name)
                continue
            definition = retyped_relationship(RelationshipDefinition(), relationship_type)
            relationship = self._relationship(definition, syntax, None, name)
            self._context.bind_deferred(RelationshipAt(None, relationship))
            self._service.relationship_templates[name] = relationship

    def as_defined(self, definition: RequirementDefinition) -> RelationshipTemplate:
        """Returns the relationship that a requirement's definition gives, without demanding its required properties."""
        return self._relationship(definition.relationship, _UNASSIGNED, None, None)

    def as_assigned(
        self, definition: RequirementDefinition, syntax: RelationshipAssignmentSyntax | None, at: Span
    ) -> RelationshipTemplate | None:
        """Returns the relationship of the assignment at `at`. If it has a mistake, reports that and returns None."""
        defined = definition.relationship
        if syntax is None or syntax.type is None:
            return self._relationship(defined, syntax or _UNASSIGNED, at, None)
        name = syntax.type
        template = self._templates[name.text] if self._names_template(name) else None
        given = self._named_type(name)
        if given is None or not check_refinement(
            self._context, definition, "relationship", defined.type, given, name.at
        ):
            return None
        if defined.type is None or given.is_a(defined.type):
            defined = retyped_relationship(defined, given)
        if template is None:
            return self._relationship(defined, syntax, at, None)
        merged = RelationshipAssignmentSyntax()
        merged.properties = {**template.properties, **syntax.properties}
        merged.attributes = {**template.attributes, **syntax.attributes}
        merged.interfaces = {**template.interfaces, **syntax.interfaces}
        return self._relationship(defined, merged, at, name.text)

    def _names_template(self, name: Scalar) -> bool:
        """Whether a name is a relationship template's. A type comes first (§8.5.2), unless the file has normative types."""
        if name.text not in self._templates:
            return False
        module = self._service.module
        return module.normative is not None or module.lookup("relationship", name.text).type is None

    def _named_type(self, name: Scalar) -> Type | None:
        """Returns the named type, or the type of the named template. Returns None after a mistake."""
        module = self._service.module
        if self._names_template(name):
            template = self._service.relationship_templates.get(name.text)
            return template.type if template else None
        if self._templates and not module.lookup("relationship", name.text).type and not module.failed_import:
            message = f"there is no relationship type or template '{name.text}'"
            known_names = JoinedNames(self._templates, module.known_names["relationship"])
            self._context.findings.unknown("unknown-type", name.at, message, name.text, known_names)
            return None
        return self._context.usable_type("relationship", name)

    def _relationship(
        self,
        definition: RelationshipDefinition,
        syntax: RelationshipAssignmentSyntax,
        missing_at: Span | None,
        template_name: str | None,
    ) -> RelationshipTemplate:
        """Builds a relationship. A required property that it lacks is reported at `missing_at`, if that is given."""
        context, assigner = self._context, self._context.assigner
        may_be_shared = syntax is _UNASSIGNED and (missing_at is None or not definition.properties.mandatory)
        if may_be_shared and definition in self._shared:
            return self._shared[definition]
        if definition.type is not None and definition.type.mistake:
            syntax = _UNASSIGNED
        owner = f"relationship type '{definition.type.name}'" if definition.type else "a relationship with no type"
        if missing_at is None or syntax.broken or context.report_misplaced(syntax, properties=definition.properties):
            properties = assigner.assign(definition.properties, syntax.properties, owner)
        else:
            properties = assigner.assign_all(
                definition.properties, syntax.properties, owner, "the relationship", missing_at
            )
        attribute_definitions = reflected(definition.properties, definition.attributes, syntax.attributes)
        attributes = assigner.assign(attribute_definitions, syntax.attributes, owner)
        interfaces: Mapping[str, Interface] = EMPTY_MAP
        if definition.interfaces or syntax.interfaces:
            interfaces = context.interfaces.interfaces(definition.interfaces, syntax.interfaces)
        relationship = RelationshipTemplate(definition.type, properties, attributes, interfaces, template_name)
        if may_be_shared and not context.has_deferred:
            self._shared[definition] = relationship
        return relationship
