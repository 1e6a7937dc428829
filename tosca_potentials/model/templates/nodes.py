"""Builds node templates, all but their requirements (TOSCA 2.0 §7.2, §8.3)."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.grammar.templates import CapabilityAssignmentSyntax, NodeTemplateSyntax
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import Artifact, Capability, Interface, NodeTemplate, TemplateRequirement
from tosca_potentials.model.types.definitions import CapabilityDefinition, Type, reflected
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.type_checking import misspelt_names


class _Shared(NamedTuple):
    """What all templates of a type have in common unless they assign it. None where each needs its own."""

    owner: str
    capabilities: Mapping[str, Capability]
    unshared_capabilities: tuple[str, ...]
    interfaces: Mapping[str, Interface] | None
    artifacts: Mapping[str, Artifact] | None


class NodeBuilder:
    def __init__(self, context: BuildContext, substituted: Type | None) -> None:
        self._context = context
        self._assigner = context.assigner
        self._substituted = substituted if context.dialect.substitutes_unasked else None
        self._types: dict[str, Type] = {}
        self._shared: dict[Type, _Shared] = {}

    def build(
        self, name: str, syntax: NodeTemplateSyntax, needs: dict[str, TemplateRequirement]
    ) -> NodeTemplate | None:
        """`needs` is filled later, when every template has its name."""
        context, prefix = self._context, self._context.service.prefix
        of_type = self._types.get(syntax.type.text) if syntax.type else None
        if of_type is None:
            of_type = context.usable_type("node", syntax.type)
            if of_type is None or syntax.type is None:
                return None
            self._types[syntax.type.text] = of_type
        body = of_type.body
        shared = self._shared.get(of_type) or self._share(of_type)
        # A selected node exists already, and an inner node of the substituted type gets the outer one's values.
        complete = "select" not in syntax.directives and of_type is not self._substituted
        if syntax.strays and context.has_misplaced(
            syntax, properties=body.properties, capabilities=body.capabilities, requirements=body.requirements
        ):
            complete = False
        if complete and body.properties.mandatory and "properties" not in syntax.broken:
            properties = self._assigner.assign_all(
                body.properties, syntax.properties, shared.owner, f"'{name}'", syntax.at
            )
        else:
            properties = self._assigner.assign(body.properties, syntax.properties, shared.owner)
        attributes = (
            reflected(body.properties, body.attributes, syntax.attributes) if syntax.attributes else body.attributes
        )
        interfaces, artifacts = shared.interfaces, shared.artifacts
        if interfaces is None or syntax.interfaces:
            interfaces = context.interfaces.interfaces(body.interfaces, syntax.interfaces)
        if artifacts is None or syntax.artifacts:
            artifacts = context.interfaces.artifacts(body.artifacts, syntax.artifacts)
        template = NodeTemplate(
            name if prefix is None else f"{prefix}/{name}",
            of_type,
            syntax.written.key_at,
            len(context.service.nodes),
            properties,
            self._assigner.assign(attributes, syntax.attributes, shared.owner),
            self._capabilities(name, syntax, of_type, shared, complete and "capabilities" not in syntax.broken),
            MappingProxyType(needs),
            interfaces,
            artifacts,
            syntax.directives,
            syntax.node_filter,
            syntax.description,
            syntax.metadata,
            prefix is not None,
            context.service,
        )
        if context.has_deferred:
            context.bind_deferred(NodeAt(template))
        return template

    def _share(self, of_type: Type) -> _Shared:
        body = of_type.body
        trial = BuildContext(self._context.service, Findings(), {})
        capabilities, unshared = {}, []
        for name, definition in body.capabilities.items():
            properties, attributes = definition.properties.defaults, definition.attributes.defaults
            capabilities[name] = Capability(name, definition, properties, attributes, (), definition.occurrences)
            if properties.computed or attributes.computed or definition.properties.mandatory:
                unshared.append(name)
        interfaces = trial.interfaces.interfaces(body.interfaces, EMPTY_MAP)
        shares_interfaces = not trial.has_deferred
        trial.bind_deferred(None)
        artifacts = trial.interfaces.artifacts(body.artifacts, EMPTY_MAP)
        self._context.findings.extend(trial.findings)
        self._shared[of_type] = shared = _Shared(
            f"node type '{of_type.name}'",
            MappingProxyType(capabilities),
            tuple(unshared),
            interfaces if shares_interfaces else None,
            None if trial.has_deferred else artifacts,
        )
        return shared

    def _capabilities(
        self, node: str, syntax: NodeTemplateSyntax, of_type: Type, shared: _Shared, complete: bool
    ) -> Mapping[str, Capability]:
        if not syntax.capabilities and not shared.unshared_capabilities:
            return shared.capabilities
        definitions = of_type.body.capabilities
        capabilities = dict(shared.capabilities)
        for name, given in syntax.capabilities.items():
            if given is not None and name in definitions:
                capabilities[name] = self._capability(
                    node, syntax, definitions[name], given, complete and not given.broken
                )
            elif given is not None:
                complete = False
                message = f"{shared.owner} has no capability '{name}'"
                self._context.findings.unknown("unknown-capability", given.at, message, name, definitions)
        for name in shared.unshared_capabilities:
            if syntax.capabilities.get(name) is None:
                capabilities[name] = self._capability(
                    node, syntax, definitions[name], _UNASSIGNED, complete and name not in syntax.capabilities
                )
        for name in () if complete else misspelt_names(syntax.capabilities, definitions):
            meant = definitions[name].properties
            unread = Values(meant, EMPTY_MAP, dict.fromkeys(meant, INVALID), ())
            capabilities[name] = evolve(capabilities[name], properties=unread)
        return MappingProxyType(capabilities)

    def _capability(
        self,
        node: str,
        owner: NodeTemplateSyntax,
        definition: CapabilityDefinition,
        syntax: CapabilityAssignmentSyntax,
        complete: bool,
    ) -> Capability:
        name, label = definition.name, f"capability type '{definition.type.name}'"
        properties: Values
        if mistake := definition.type.mistake:
            self._context.findings.keep(mistake)
            syntax = _UNASSIGNED
        if syntax.strays and self._context.has_misplaced(syntax, properties=definition.properties):
            complete = False
        if complete and definition.properties.mandatory:
            at = owner.at if syntax is _UNASSIGNED else syntax.at
            properties = self._assigner.assign_all(
                definition.properties, syntax.properties, label, f"capability '{name}' of '{node}'", at
            )
        else:
            properties = self._assigner.assign(definition.properties, syntax.properties, label)
        attributes = (
            reflected(definition.properties, definition.attributes, syntax.attributes)
            if syntax.attributes
            else definition.attributes
        )
        return Capability(
            name,
            definition,
            properties,
            self._assigner.assign(attributes, syntax.attributes, label),
            syntax.directives,
            syntax.occurrences or definition.occurrences,
        )


_UNASSIGNED = CapabilityAssignmentSyntax()
