"""Builds the body of a type from its text and its parent's body."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.grammar.definitions import CapabilitySyntax, CountRange, RelationshipSyntax, RequirementSyntax
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.grammar.types import DataTypeSyntax, InterfaceTypeSyntax, TypeSyntax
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

_S = TypeVar("_S", bound=Syntax)
_EMPTY = Body()
# The kinds of type that each list may name. 1.x files put node types in `valid_target_types` too.
_LIMITS = {
    "valid_source_node_types": ("node",),
    "valid_target_node_types": ("node",),
    "valid_relationship_types": ("relationship",),
    "valid_capability_types": ("capability", "node"),
    "members": ("node", "group"),
    "targets": ("node", "group"),
}


def build_body(made: Type) -> Body:
    syntax = made.syntax
    assert made.module is not None
    if syntax is None:
        return Body(shape=Shape("any", mistake=made.mistake))
    base = made.parent.body if made.parent else _EMPTY
    refiner = Refiner(made.module, made.findings, made)
    if made.parent:
        made.uses.append(made.parent)
    properties = refiner.definitions(syntax.properties, base.properties)
    artifacts = {
        name: artifact_definition(refiner, each, base.artifacts.get(name))
        for name, each in syntax.artifacts.items()
        if each
    }
    for name in syntax.triggers.keys() & base.triggers.keys():
        refiner.illegal((syntax.triggers[name] or syntax).at, f"trigger '{name}' is inherited, and cannot be changed")
    return Body(
        properties,
        refiner.definitions(syntax.attributes, base.attributes),
        _capabilities(refiner, syntax, base.capabilities),
        _requirements(refiner, syntax, base.requirements),
        interface_definitions(refiner, syntax.interfaces, base.interfaces),
        extended(base.artifacts, artifacts),
        _limits(refiner, syntax, base.limits, base.limits),
        extended(base.triggers, syntax.triggers),
        interface_of_type(refiner, made, syntax, base.interface)
        if isinstance(syntax, InterfaceTypeSyntax)
        else base.interface,
        build_shape(refiner, made, syntax, base.shape, properties)
        if isinstance(syntax, DataTypeSyntax)
        else base.shape,
        syntax.mime_type or base.mime_type,
        syntax.file_ext or base.file_ext,
    )


def _limits(
    refiner: Refiner, syntax: Syntax, inherited: Mapping[str, ValidTypes], within: Mapping[str, ValidTypes]
) -> Mapping[str, ValidTypes]:
    limits = inherited
    for keyname, kinds in _LIMITS.items():
        if (names := getattr(syntax, keyname, None)) and (
            limit := refiner.limit(names, kinds, keyname, within.get(keyname))
        ):
            limits = {**limits, keyname: limit}
    return limits


def _needs(refiner: Refiner, syntax: Syntax, kind: str, label: str, keyname: str) -> Type:
    """Reports a definition that names no type and inherits none, unless that follows from another mistake."""
    earlier = refiner.owner.mistake if refiner.owner else None
    if earlier is None and syntax.broken:
        earlier = next((finding for finding in refiner.findings if finding.is_mistake), None)
    mistake = earlier or Finding("missing-keyname", syntax.at, f"{label} needs '{keyname}'")
    refiner.findings.keep(mistake)
    return Type.missing(kind, "", mistake)


def _capabilities(
    refiner: Refiner, owner: TypeSyntax, inherited: Mapping[str, CapabilityDefinition]
) -> Mapping[str, CapabilityDefinition]:
    capabilities = {}
    for name, syntax in owner.capabilities.items():
        capabilities[name] = _capability(
            refiner, name, syntax or _unreadable(CapabilitySyntax(), owner), inherited.get(name)
        )
    return extended(inherited, capabilities)


def _unreadable(syntax: _S, owner: TypeSyntax) -> _S:
    """Stands for a definition whose mistake is already reported."""
    syntax.written, syntax.broken = owner.written, frozenset({"type"})
    return syntax


def _capability(
    refiner: Refiner, name: str, syntax: CapabilitySyntax, old: CapabilityDefinition | None
) -> CapabilityDefinition:
    if syntax.type is not None:
        of_type = refiner.refer("capability", syntax.type)
        if old and not refiner.narrows(of_type, old.type, syntax.type.at, f"the type of capability '{name}'", old.at):
            old = None
    else:
        of_type = old.type if old else _needs(refiner, syntax, "capability", f"capability '{name}'", "type")
    body = of_type.body
    properties, attributes = body.properties, body.attributes
    if old is not None:
        properties = carried_over(old.properties, old.type.body.properties, properties)
        attributes = carried_over(old.attributes, old.type.body.attributes, attributes)
    if not of_type.mistake:
        properties = refiner.definitions(syntax.properties, properties, f"capability type '{of_type.name}'")
        attributes = refiner.definitions(syntax.attributes, attributes, f"capability type '{of_type.name}'")
    limits = _limits(refiner, syntax, old.limits if old else EMPTY_MAP, body.limits)
    if refiner.module.is_bundled and syntax.metadata.get("named_sources") == "any":
        limits = {name: evolve(limit, yields_to_names=True) for name, limit in limits.items()}
    occurrences = syntax.occurrences or (old.occurrences if old else None)
    return CapabilityDefinition(name, of_type, syntax.at, properties, attributes, limits, occurrences)


def _requirements(
    refiner: Refiner, owner: TypeSyntax, inherited: Mapping[str, RequirementDefinition]
) -> Mapping[str, RequirementDefinition]:
    own: dict[str, RequirementDefinition] = {}
    for name, written in owner.requirements:
        syntax = written or _unreadable(RequirementSyntax(), owner)
        if name in own:
            refiner.findings.add(
                "duplicate-name", syntax.at, f"requirement '{name}' is already defined on line {own[name].at.line + 1}"
            )
        else:
            own[name] = _requirement(refiner, name, syntax, inherited.get(name))
    return extended(inherited, own)


def _requirement(
    refiner: Refiner, name: str, syntax: RequirementSyntax, old: RequirementDefinition | None
) -> RequirementDefinition:
    label = f"requirement '{name}'"
    base = old or RequirementDefinition(name, syntax.at, count=CountRange(*refiner.module.dialect.default_count))
    node_type = base.node_type
    if syntax.node is not None:
        node_type = refiner.refer("node", syntax.node, uses=False)
        refiner.narrows(node_type, base.node_type, syntax.node.at, f"the node of {label}", base.at)
    capability_type, capability_name = base.capability_type, base.capability_name
    if syntax.capability is not None:
        capability_type, capability_name = _wanted_capability(refiner, syntax.capability, node_type, base)
    elif old is None and (node_type is None or syntax.broken):
        capability_type = _needs(refiner, syntax, "capability", label, "capability")
    elif old is None:
        refiner.findings.add(
            "loose-definition", syntax.at, f"{label} has no 'capability'; any capability of its node will do"
        )
    relationship = (
        relationship_definition(refiner, syntax.relationship, base) if syntax.relationship else base.relationship
    )
    count = syntax.count_range or base.count
    if old and (
        count.lower < old.count.lower
        or (old.count.upper is not None and (count.upper is None or count.upper > old.count.upper))
    ):
        message = f"the range of {label} must be within {old.count}, but is {count}"
        refiner.illegal(
            syntax.at_of("count_range", "occurrences", "required"),
            message,
            old.at,
            not refiner.module.dialect.narrows_ranges,
        )
    mistakes = [each.mistake for each in (capability_type, node_type, relationship.type) if each and each.mistake]
    if syntax.broken - {"description", "metadata"}:
        mistakes += [finding for finding in refiner.findings if finding.is_mistake]
    return RequirementDefinition(
        name,
        syntax.at,
        capability_type,
        capability_name,
        node_type,
        relationship,
        (*base.filters, syntax.node_filter) if syntax.node_filter else base.filters,
        count,
        syntax.count_range is not None or base.count_is_stated,
        syntax.required is not None if syntax.count_range else base.uses_required,
        mistakes[0] if mistakes else None,
    )


def _wanted_capability(
    refiner: Refiner, named: Scalar, node_type: Type | None, base: RequirementDefinition
) -> tuple[Type | None, str | None]:
    """§8.4: a capability type, or the name of a capability of the node type."""
    if named.text == base.capability_name:
        return base.capability_type, base.capability_name
    if base.capability_name is not None:
        refiner.illegal(
            named.at,
            f"requirement '{base.name}' names the capability '{base.capability_name}', which cannot be changed",
            base.at,
        )
    # The text is asked and not the body, which may be the one being built.
    holders = node_type.lineage() if node_type and not refiner.module.lookup("capability", named.text).type else ()
    if any(each.mistake or (each.syntax and named.text in each.syntax.capabilities) for each in holders):
        return base.capability_type, named.text
    wanted = refiner.refer("capability", named)
    refiner.narrows(wanted, base.capability_type, named.at, f"the capability of requirement '{base.name}'", base.at)
    return wanted, None


def relationship_definition(
    refiner: Refiner, syntax: RelationshipSyntax, requirement: RequirementDefinition
) -> RelationshipDefinition:
    base, label = requirement.relationship, f"the relationship of requirement '{requirement.name}'"
    if syntax.type is not None:
        of_type = refiner.refer("relationship", syntax.type)
        fits = refiner.narrows(of_type, base.type, syntax.type.at, label, requirement.at)
        base = retyped_relationship(base if fits else RelationshipDefinition(), of_type)
    elif base.type is None:
        base = RelationshipDefinition(_needs(refiner, syntax, "relationship", label, "type"))
    assert base.type is not None
    if base.type.mistake or not (syntax.properties or syntax.attributes or syntax.interfaces):
        return base
    closed = f"relationship type '{base.type.name}'"
    return RelationshipDefinition(
        base.type,
        refiner.definitions(syntax.properties, base.properties, closed),
        refiner.definitions(syntax.attributes, base.attributes, closed),
        interface_definitions(refiner, syntax.interfaces, base.interfaces),
    )


def retyped_relationship(base: RelationshipDefinition, of_type: Type) -> RelationshipDefinition:
    """A narrower type's definitions, with the refinements that were made to the wider one's."""
    if base.type is of_type:
        return base
    old, new = base.type.body if base.type else _EMPTY, of_type.body
    refined = {name: each for name, each in base.interfaces.items() if each is not old.interfaces.get(name)}
    return RelationshipDefinition(
        of_type,
        carried_over(base.properties, old.properties, new.properties),
        carried_over(base.attributes, old.attributes, new.attributes),
        {**new.interfaces, **refined} if refined else new.interfaces,
    )
