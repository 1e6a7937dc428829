"""Builds the body of a type from its syntax and its parent's body (TOSCA 2.0 §6.4.2, §8.2, §8.4)."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.grammar.definitions import CapabilitySyntax, CountRange, RelationshipSyntax, RequirementSyntax
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.grammar.types import DataTypeSyntax, InterfaceTypeSyntax, TypeSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.data_types import build_shape
from tosca_potentials.model.types.definitions import (
    Body,
    CapabilityDefinition,
    RelationshipDefinition,
    RequirementDefinition,
    Type,
    ValidTypes,
)
from tosca_potentials.model.types.inherited_map import extended
from tosca_potentials.model.types.interfaces import artifact_definition, interface_definitions, interface_of_type
from tosca_potentials.model.types.refinement import Refiner, carried_over
from tosca_potentials.source.tree import Scalar
from tosca_potentials.values.schemas import EMPTY_MAP, Shape

SomeSyntax = TypeVar("SomeSyntax", bound=Syntax)
_EMPTY_BODY = Body()
LISTED_KINDS = {
    "valid_source_node_types": ("node",),
    "valid_target_node_types": ("node",),
    "valid_relationship_types": ("relationship",),
    "valid_capability_types": ("capability", "node"),
    "members": ("node", "group"),
    "targets": ("node", "group"),
}
"""The kinds of type that each list of valid types may name. 1.x files put node types in `valid_target_types` too."""


def build_body(module: Module, built: Type) -> Body:
    """Builds the body of one of the module's types, and leaves the findings with the type."""
    syntax = built.syntax
    if syntax is None:
        return Body(shape=Shape("any", mistake=built.mistake))
    base = _EMPTY_BODY
    if built.parent:
        base = built.parent.body
        built.uses.append(built.parent)
    refiner = Refiner(module, built.findings, built)
    properties = refiner.definitions(syntax.properties, base.properties)
    artifacts = {
        name: artifact_definition(refiner, artifact, base.artifacts.get(name))
        for name, artifact in syntax.artifacts.items()
        if artifact
    }
    for name, trigger in syntax.triggers.items():
        if name in base.triggers:
            refiner.report_illegal((trigger or syntax).at, f"trigger '{name}' is inherited, and cannot be changed")
    interface, shape = base.interface, base.shape
    if isinstance(syntax, InterfaceTypeSyntax):
        interface = interface_of_type(refiner, built, syntax, base.interface)
    if isinstance(syntax, DataTypeSyntax):
        shape = build_shape(refiner, built, syntax, base.shape, properties)
    return Body(
        properties=properties,
        attributes=refiner.definitions(syntax.attributes, base.attributes),
        capabilities=_capabilities(refiner, syntax, base.capabilities),
        requirements=_requirements(refiner, syntax, base.requirements),
        interfaces=interface_definitions(refiner, syntax.interfaces, base.interfaces),
        artifacts=extended(base.artifacts, artifacts),
        limits=_valid_types(refiner, syntax, inherited=base.limits, within=base.limits),
        triggers=extended(base.triggers, syntax.triggers),
        interface=interface,
        shape=shape,
        mime_type=syntax.mime_type or base.mime_type,
        file_ext=syntax.file_ext or base.file_ext,
    )


def _valid_types(
    refiner: Refiner, syntax: Syntax, inherited: Mapping[str, ValidTypes], within: Mapping[str, ValidTypes]
) -> Mapping[str, ValidTypes]:
    """Builds the lists of valid types, each of which must narrow its list in `within`. An empty one sets no limit."""
    lists = inherited
    for keyname, kinds in LISTED_KINDS.items():
        if names := getattr(syntax, keyname, None):
            lists = {**lists, keyname: refiner.valid_types(names, kinds, keyname, within.get(keyname))}
    return lists


def _missing_type(refiner: Refiner, syntax: Syntax, kind: str, label: str, keyname: str) -> Type:
    """Reports a definition that names no type and inherits none, unless that follows from another mistake."""
    mistake = refiner.owner_mistake
    if mistake is None and syntax.broken:
        mistake = refiner.findings.first_mistake
    if mistake is None:
        mistake = Finding("missing-keyname", syntax.at, f"{label} needs '{keyname}'")
    refiner.findings.keep(mistake)
    return Type.missing(kind, "", mistake)


def _mark_unreadable(blank: SomeSyntax, owner: TypeSyntax) -> SomeSyntax:
    """Makes a blank syntax stand for a definition that could not be read, whose mistake is already reported."""
    blank.written = owner.written
    blank.broken = frozenset({"type"})
    return blank


def _capabilities(
    refiner: Refiner, owner: TypeSyntax, inherited: Mapping[str, CapabilityDefinition]
) -> Mapping[str, CapabilityDefinition]:
    own = {
        name: _capability(refiner, name, syntax or _mark_unreadable(CapabilitySyntax(), owner), inherited.get(name))
        for name, syntax in owner.capabilities.items()
    }
    return extended(inherited, own)


def _capability(
    refiner: Refiner, name: str, syntax: CapabilitySyntax, inherited: CapabilityDefinition | None
) -> CapabilityDefinition:
    """Builds a capability definition (§8.2), or its refinement (§8.2.1)."""
    label = f"capability '{name}'"
    if syntax.type is not None:
        capability_type = refiner.refer("capability", syntax.type)
        if inherited and not refiner.check_narrows(
            capability_type, inherited.type, syntax.type.at, f"the type of {label}", inherited.at
        ):
            inherited = None
    elif inherited is not None:
        capability_type = inherited.type
    else:
        capability_type = _missing_type(refiner, syntax, "capability", label, "type")

    body = capability_type.body
    properties, attributes = body.properties, body.attributes
    if inherited is not None:
        properties = carried_over(inherited.properties, inherited.type.body.properties, properties)
        attributes = carried_over(inherited.attributes, inherited.type.body.attributes, attributes)
    if not capability_type.mistake:
        defined_by = f"capability type '{capability_type.name}'"
        properties = refiner.definitions(syntax.properties, properties, defined_by)
        attributes = refiner.definitions(syntax.attributes, attributes, defined_by)
    limits = _valid_types(refiner, syntax, inherited=inherited.limits if inherited else EMPTY_MAP, within=body.limits)
    if refiner.module.is_bundled and syntax.metadata.get("named_sources") == "any":
        limits = {keyname: evolve(limit, yields_to_names=True) for keyname, limit in limits.items()}
    occurrences = syntax.occurrences or (inherited.occurrences if inherited else None)
    return CapabilityDefinition(name, capability_type, syntax.at, properties, attributes, limits, occurrences)


def _requirements(
    refiner: Refiner, owner: TypeSyntax, inherited: Mapping[str, RequirementDefinition]
) -> Mapping[str, RequirementDefinition]:
    own: dict[str, RequirementDefinition] = {}
    for name, written in owner.requirements:
        syntax = written or _mark_unreadable(RequirementSyntax(), owner)
        if name in own:
            message = f"requirement '{name}' is already defined on line {own[name].at.line + 1}"
            refiner.findings.add("duplicate-name", syntax.at, message)
        else:
            own[name] = _requirement(refiner, name, syntax, inherited.get(name))
    return extended(inherited, own)


def _requirement(
    refiner: Refiner, name: str, syntax: RequirementSyntax, inherited: RequirementDefinition | None
) -> RequirementDefinition:
    """Builds a requirement definition (§8.4), or its refinement (§8.4.1)."""
    label = f"requirement '{name}'"
    base = inherited or RequirementDefinition(name, syntax.at, count=CountRange(*refiner.module.dialect.default_count))
    node_type = base.node_type
    if syntax.node is not None:
        node_type = refiner.refer("node", syntax.node, uses=False)
        refiner.check_narrows(node_type, base.node_type, syntax.node.at, f"the node of {label}", base.at)

    capability_type, capability_name = base.capability_type, base.capability_name
    if syntax.capability is not None:
        capability_type, capability_name = _wanted_capability(refiner, syntax.capability, node_type, base)
    elif inherited is None and (node_type is None or syntax.broken):
        capability_type = _missing_type(refiner, syntax, "capability", label, "capability")
    elif inherited is None:
        message = f"{label} has no 'capability'; any capability of its node will do"
        refiner.findings.add("loose-definition", syntax.at, message)

    relationship = _relationship(refiner, syntax.relationship, base) if syntax.relationship else base.relationship
    count = syntax.count_range or base.count
    if inherited and not count.is_within(inherited.count):
        refiner.report_illegal(
            syntax.at_of("count_range", "occurrences", "required"),
            f"the range of {label} must be within {inherited.count}, but is {count}",
            inherited.at,
            lenient=not refiner.module.dialect.narrows_ranges,
        )

    named_types = (capability_type, node_type, relationship.type)
    mistake = next((named.mistake for named in named_types if named and named.mistake), None)
    if mistake is None and syntax.broken - {"description", "metadata"}:
        mistake = refiner.findings.first_mistake
    return RequirementDefinition(
        name,
        syntax.at,
        capability_type,
        capability_name,
        node_type,
        relationship,
        filters=(*base.filters, syntax.node_filter) if syntax.node_filter else base.filters,
        count=count,
        count_is_stated=syntax.count_range is not None or base.count_is_stated,
        uses_required=syntax.required is not None if syntax.count_range else base.uses_required,
        mistake=mistake,
        ignores_valid_sources=base.ignores_valid_sources,
    )


def _wanted_capability(
    refiner: Refiner, written: Scalar, node_type: Type | None, base: RequirementDefinition
) -> tuple[Type | None, str | None]:
    """Returns the capability type and the capability name that a requirement's `capability` asks for (§8.4)."""
    if written.text == base.capability_name:
        return base.capability_type, base.capability_name
    if base.capability_name is not None:
        message = f"requirement '{base.name}' names the capability '{base.capability_name}', which cannot be changed"
        refiner.report_illegal(written.at, message, base.at)
    is_type_name = refiner.module.lookup("capability", written.text).type is not None
    if not is_type_name and node_type and _may_have_capability(node_type, written.text):
        return base.capability_type, written.text
    wanted = refiner.refer("capability", written)
    label = f"the capability of requirement '{base.name}'"
    refiner.check_narrows(wanted, base.capability_type, written.at, label, base.at)
    return wanted, None


def _may_have_capability(node_type: Type, name: str) -> bool:
    """Looks for a capability in the syntax of a node type. Its body may be the very one that is being built."""
    if node_type.mistake:
        return True
    return any(ancestor.syntax and name in ancestor.syntax.capabilities for ancestor in node_type.lineage())


def _relationship(
    refiner: Refiner, syntax: RelationshipSyntax, requirement: RequirementDefinition
) -> RelationshipDefinition:
    """Builds the `relationship` of a requirement definition over the one that the requirement inherits."""
    base, label = requirement.relationship, f"the relationship of requirement '{requirement.name}'"
    if syntax.type is not None:
        relationship_type = refiner.refer("relationship", syntax.type)
        if not refiner.check_narrows(relationship_type, base.type, syntax.type.at, label, requirement.at):
            base = RelationshipDefinition()
        base = retyped_relationship(base, relationship_type)
    elif base.type is None:
        base = RelationshipDefinition(_missing_type(refiner, syntax, "relationship", label, "type"))
    assert base.type is not None
    if base.type.mistake or not (syntax.properties or syntax.attributes or syntax.interfaces):
        return base
    defined_by = f"relationship type '{base.type.name}'"
    return RelationshipDefinition(
        base.type,
        refiner.definitions(syntax.properties, base.properties, defined_by),
        refiner.definitions(syntax.attributes, base.attributes, defined_by),
        interface_definitions(refiner, syntax.interfaces, base.interfaces),
    )


def retyped_relationship(base: RelationshipDefinition, narrower_type: Type) -> RelationshipDefinition:
    """Returns a narrower type's definitions, with the refinements that were made to those of the wider one."""
    if base.type is narrower_type:
        return base
    wider = base.type.body if base.type else _EMPTY_BODY
    narrower = narrower_type.body
    refined_interfaces = {
        name: interface for name, interface in base.interfaces.items() if interface is not wider.interfaces.get(name)
    }
    return RelationshipDefinition(
        narrower_type,
        carried_over(base.properties, wider.properties, narrower.properties),
        carried_over(base.attributes, wider.attributes, narrower.attributes),
        extended(narrower.interfaces, refined_interfaces),
    )
