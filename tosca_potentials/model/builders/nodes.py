"""Builds node templates with their capabilities, but not their requirements (TOSCA 2.0 §7.2, §8.3)."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.grammar.templates import CapabilityAssignmentSyntax, NodeTemplateSyntax
from tosca_potentials.model.assigned_values import Definitions, Values
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.builders.conventions import BuildConventions
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import Artifact, Capability, Interface, NodeTemplate, TemplateRequirement
from tosca_potentials.model.types.definitions import CapabilityDefinition, Type, reflected
from tosca_potentials.source.tree import Node
from tosca_potentials.values.assignments import misspelt_names
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.schemas import EMPTY_MAP

_UNASSIGNED = CapabilityAssignmentSyntax()


@frozen(eq=False, repr=False)
class _TypeDefaults:
    """The parts that all templates of a type share, as long as they assign nothing to them."""

    label: str
    """What messages call the type."""
    capabilities: MappingProxyType[str, Capability]
    unshared_capabilities: tuple[str, ...]
    """Those with a value that is mandatory or reads the service, so that each template needs its own."""
    interfaces: Mapping[str, Interface] | None
    """None if they read the service."""
    artifacts: Mapping[str, Artifact] | None
    """None if they read the service."""


class NodeBuilder:
    """Builds the node templates of one service. `substituted` is the node type of its substitution mappings."""

    def __init__(self, context: BuildContext, substituted: Type | None, conventions: BuildConventions) -> None:
        self._conventions = conventions
        self._context = context
        self._assigner = context.assigner
        self._type_filled_from_outside = substituted if context.dialect.substitutes_unasked else None
        self._types: dict[str, Type] = {}
        self._defaults: dict[Type, _TypeDefaults] = {}

    def build(
        self, name: str, syntax: NodeTemplateSyntax, requirements: dict[str, TemplateRequirement]
    ) -> NodeTemplate | None:
        """Builds a template, or returns None if its type is unusable.

        The caller fills `requirements` later, when all the templates that they may name exist.
        """
        context, service = self._context, self._context.service
        node_type = self._type_of(syntax)
        if node_type is None:
            return None
        body = node_type.body
        defaults = self._defaults.get(node_type) or self._work_out_defaults(node_type)
        must_be_complete = self._must_be_complete(syntax, node_type)
        if must_be_complete and body.properties.mandatory and "properties" not in syntax.broken:
            properties = self._assigner.assign_all(
                body.properties, syntax.properties, defaults.label, f"'{name}'", syntax.at
            )
        else:
            properties = self._assigner.assign(body.properties, syntax.properties, defaults.label)
        interfaces, artifacts = defaults.interfaces, defaults.artifacts
        if interfaces is None or syntax.interfaces:
            interfaces = context.interfaces.interfaces(body.interfaces, syntax.interfaces)
        if artifacts is None or syntax.artifacts:
            artifacts = context.interfaces.artifacts(body.artifacts, syntax.artifacts)
        attributes = self._attributes(body.properties, body.attributes, syntax.attributes, defaults.label)
        capabilities = self._capabilities(name, syntax, node_type, must_be_complete)
        position, is_existing = len(service.nodes), service.is_inventory
        # Passing this many arguments by keyword would take twice as long.
        template = NodeTemplate(
            service.name_prefix + name,
            node_type,
            syntax.written.key_at,
            position,
            properties,
            attributes,
            capabilities,
            MappingProxyType(requirements),
            interfaces,
            artifacts,
            syntax.directives,
            syntax.node_filter,
            syntax.description,
            syntax.metadata,
            is_existing,
            service,
        )
        if context.has_deferred:
            context.bind_deferred(NodeAt(template))
        return template

    def _type_of(self, syntax: NodeTemplateSyntax) -> Type | None:
        if syntax.type is None:
            return None
        node_type = self._types.get(syntax.type.text) or self._context.usable_type("node", syntax.type)
        if node_type is not None:
            self._types[syntax.type.text] = node_type
        return node_type

    def _must_be_complete(self, syntax: NodeTemplateSyntax, node_type: Type) -> bool:
        """Says whether to demand the template's required properties. Reports keynames that are one level too high."""
        body = node_type.body
        if syntax.strays and self._context.report_misplaced(
            syntax, properties=body.properties, capabilities=body.capabilities, requirements=body.requirements
        ):
            return False
        # A selected node exists already, and in 1.x an inner node of the substituted type gets the outer one's values.
        return "select" not in syntax.directives and node_type is not self._type_filled_from_outside

    def _attributes(
        self, properties: Definitions, attributes: Definitions, written: Mapping[str, Node], owner: str
    ) -> Values:
        if not written and not attributes.defaults.computed:
            return attributes.defaults
        return self._assigner.assign(reflected(properties, attributes, written), written, owner)

    def _work_out_defaults(self, node_type: Type) -> _TypeDefaults:
        body = node_type.body
        capabilities, unshared = {}, []
        for name, definition in body.capabilities.items():
            properties, attributes = definition.properties.defaults, definition.attributes.defaults
            capabilities[name] = Capability(name, definition, properties, attributes, (), definition.occurrences)
            if properties.computed or attributes.computed or definition.properties.mandatory:
                unshared.append(name)
        # What is deferred here has no template to be its SELF, so it goes into a context that is then dropped.
        trial = BuildContext(self._context.service, Findings(), {})
        interfaces = trial.interfaces.interfaces(body.interfaces, EMPTY_MAP)
        interfaces_read_service = trial.has_deferred
        trial.discard_deferred()
        artifacts = trial.interfaces.artifacts(body.artifacts, EMPTY_MAP)
        self._context.findings.extend(trial.findings)
        self._defaults[node_type] = _TypeDefaults(
            label=f"node type '{node_type.name}'",
            capabilities=MappingProxyType(capabilities),
            unshared_capabilities=tuple(unshared),
            interfaces=None if interfaces_read_service else interfaces,
            artifacts=None if trial.has_deferred else artifacts,
        )
        return self._defaults[node_type]

    def _capabilities(
        self, node_name: str, syntax: NodeTemplateSyntax, node_type: Type, must_be_complete: bool
    ) -> Mapping[str, Capability]:
        """Returns all the capabilities of a template: those that it assigns or needs its own of, and its type's others."""
        defaults = self._defaults[node_type]
        if not syntax.capabilities and not defaults.unshared_capabilities:
            return defaults.capabilities
        must_be_complete = must_be_complete and "capabilities" not in syntax.broken
        definitions, conventions = node_type.body.capabilities, self._conventions
        capabilities = defaults.capabilities.copy()
        for name, written in syntax.capabilities.items():
            if written is None:
                continue
            if name in definitions:
                missing_at = written.at if must_be_complete and not written.broken else None
                capabilities[name] = self._capability(node_name, definitions[name], written, missing_at)
            else:
                must_be_complete = False
                message = f"{defaults.label} has no capability '{name}'"
                self._context.findings.unknown("unknown-capability", written.at, message, name, definitions)
        for name in defaults.unshared_capabilities:
            if syntax.capabilities.get(name) is None:
                missing_at = syntax.at if must_be_complete and name not in syntax.capabilities else None
                if missing_at and definitions[name].properties.mandatory and conventions.may_omit(node_type, name):
                    message = f"'{node_name}' leaves out the capability '{name}', which has required properties"
                    self._context.findings.add("omitted-capability", missing_at, message)
                    missing_at = None
                capabilities[name] = self._capability(node_name, definitions[name], _UNASSIGNED, missing_at)
        if not must_be_complete:
            # The values that were meant for a misspelt capability are not known, so no filter may fail on them.
            for name in misspelt_names(syntax.capabilities, definitions):
                meant = definitions[name].properties
                unread = Values(meant, EMPTY_MAP, dict.fromkeys(meant, INVALID), ())
                capabilities[name] = evolve(capabilities[name], properties=unread)
        return MappingProxyType(capabilities)

    def _capability(
        self,
        node_name: str,
        definition: CapabilityDefinition,
        syntax: CapabilityAssignmentSyntax,
        missing_at: Span | None,
    ) -> Capability:
        """Builds a capability. A required property that it lacks is reported at `missing_at`, if that is given."""
        name, label = definition.name, f"capability type '{definition.type.name}'"
        if mistake := definition.type.mistake:
            self._context.findings.keep(mistake)
            syntax = _UNASSIGNED
        if syntax.strays and self._context.report_misplaced(syntax, properties=definition.properties):
            missing_at = None
        if missing_at is not None and definition.properties.mandatory:
            holder = f"capability '{name}' of '{node_name}'"
            properties = self._assigner.assign_all(definition.properties, syntax.properties, label, holder, missing_at)
        else:
            properties = self._assigner.assign(definition.properties, syntax.properties, label)
        attributes = self._attributes(definition.properties, definition.attributes, syntax.attributes, label)
        occurrences = syntax.occurrences or definition.occurrences
        if syntax.occurrences and definition.occurrences:
            self._check_occurrences(syntax, definition)
        return Capability(name, definition, properties, attributes, syntax.directives, occurrences)

    def _check_occurrences(self, syntax: CapabilityAssignmentSyntax, definition: CapabilityDefinition) -> None:
        """An assignment may only narrow the occurrences of its definition (TOSCA 1.3 §3.8.1)."""
        assigned, defined = syntax.occurrences, definition.occurrences
        if assigned and defined and not assigned.is_within(defined):
            self._context.findings.add(
                "loose-refinement",
                syntax.at_of("occurrences"),
                f"the occurrences {assigned} of capability '{definition.name}' are not within its definition's {defined}",
                f"the definition is at {where(definition.at)}",
            )
