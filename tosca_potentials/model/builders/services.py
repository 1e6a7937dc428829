"""Builds a service in two steps: first its structure and then, once matching can answer paths, its values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.templates import (
    AssignedValuesSyntax,
    CapabilityAssignmentSyntax,
    NodeTemplateSyntax,
    PolicySyntax,
    ServiceSyntax,
)
from tosca_potentials.model.assigned_values import NO_INPUTS, NO_OUTPUTS, Definitions
from tosca_potentials.model.builders.assignments import AssignmentBuilder
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.builders.conventions import BuildConventions
from tosca_potentials.model.builders.counts import find_followers, own_count_rule, scale_rule
from tosca_potentials.model.builders.groups import RULE_TYPES, build_groups, build_policy
from tosca_potentials.model.builders.inputs import assign_inputs
from tosca_potentials.model.builders.nodes import NodeBuilder
from tosca_potentials.model.builders.relationships import RelationshipBuilder
from tosca_potentials.model.builders.requirements import RequirementBuilder
from tosca_potentials.model.builders.substitution import SubstitutionBuilder, mapped_requirements
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import CountRule, Policy, Service, TemplateRequirement
from tosca_potentials.model.types.checks import check_definition, check_functions, report_undefined_parts
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Pending
from tosca_potentials.values.type_fit import check_fit

if TYPE_CHECKING:
    from tosca_potentials.model.templates.workflows import Trigger


class ServiceBuilder:
    """Builds the service template of one file (TOSCA 2.0 §6.9). A file that has none gives an empty service.

    With `prefix`, the file is an inventory. `has_inventory` says that the service is given one. `name_prefix`
    comes before the name of each template.
    """

    def __init__(
        self,
        module: Module,
        findings: Findings,
        modules: Mapping[Source, Module],
        conventions: BuildConventions,
        prefix: str | None = None,
        has_inventory: bool = False,
        name_prefix: str = "",
        is_given_as_policies: bool = False,
    ) -> None:
        read = Findings()
        self._syntax = module.document.read_service(read, module.function) or ServiceSyntax()
        self.has_only_policies = is_given_as_policies or _looks_like_a_file_of_policies(self._syntax, module)
        """It is a file of policies, which `build_only_policies` builds."""
        # A service template needs `node_templates` in TOSCA 2.0, but a file of policies does not.
        findings.extend(found for found in read if not (self.has_only_policies and self._says_nodes_are_missing(found)))
        can_select = has_inventory or self._syntax.substitution_mappings is not None
        self.service = Service(module, prefix, can_select, name_prefix if prefix is None else f"{prefix}/")
        self.service.awaits_inputs = self._syntax.substitution_mappings is not None
        self._context = BuildContext(self.service, findings, modules)
        self._conventions = conventions
        self._unfilled_triggers: list[tuple[Policy, PolicySyntax, dict[str, Trigger]]] = []

    @property
    def used_types(self) -> list[Type]:
        """The types that the service names."""
        return self._context.refiner.uses

    def overwrite(self, assigned: Mapping[tuple[str, ...], Node]) -> None:
        """Makes values count as written, as those that a substituted node passes in. Call this before `build`.

        Each key is (template, property) or (template, capability, property).
        """
        self.service.awaits_inputs = False
        for (name, *capability_names, property_name), value in assigned.items():
            template = self._syntax.node_templates.get(name)
            if template is None:
                continue
            holder = _capability_syntax(template, capability_names[0]) if capability_names else template
            holder.properties = {**holder.properties, property_name: value}

    def build(
        self,
        inputs: Mapping[str, object],
        show_inputs: bool,
        left_open: Collection[str],
        add_counts: Callable[[Service], None] | None = None,
    ) -> Service:
        """Builds the structure of the service. The values that read it stay deferred until `settle`.

        `add_counts` adds to `Service.counts` what is stated outside the file.
        """
        context, service, syntax = self._context, self.service, self._syntax
        service.description = syntax.description or service.description
        service.functions = syntax.functions
        check_functions(context.refiner, syntax.functions.values())
        self._build_parameters(inputs, show_inputs)
        self._conventions.prepare(context, syntax)
        mappings = syntax.substitution_mappings
        substituted = context.usable_type("node", mappings.node_type) if mappings else None
        built = self._build_nodes(substituted)
        build_groups(context, syntax.groups)

        relationships = RelationshipBuilder(context, syntax.relationship_templates)
        relationships.build_templates()
        assignments = AssignmentBuilder(context, relationships)
        requirement_builder = RequirementBuilder(
            context, assignments, mapped_requirements(mappings), left_open, self._conventions
        )
        for name, node_syntax in built.items():
            node = service.nodes[name]
            context.requirements[node].update(requirement_builder.build(name, node, node_syntax))
            if rule := own_count_rule(context, node, node_syntax):
                service.counts[node] = [rule]

        self._build_policies()
        if add_counts is not None:
            add_counts(service)
        if mappings and substituted:
            service.substitution = SubstitutionBuilder(context, mappings, substituted, syntax.workflows).build()
        self._conventions.complete(context)
        service.follows.update(find_followers(service))
        assignments.check_target_indexes()
        return service

    def declares_input(self, name: str) -> bool:
        return name in self._syntax.inputs

    def _says_nodes_are_missing(self, finding: Finding) -> bool:
        return finding.code == "missing-keyname" and finding.at == self._syntax.at

    def build_only_policies(self, inputs: Mapping[str, object], show_inputs: bool) -> list[CountRule]:
        """Builds a file of policies in place of `build`, and returns the ranges of its Scale policies."""
        findings, syntax = self._context.findings, self._syntax
        for keyname in ("node_templates", "groups", "substitution_mappings"):
            if getattr(syntax, keyname):
                findings.add("invalid-policy", syntax.at_of(keyname), f"a file of policies cannot have '{keyname}'")
        if not syntax.policies and not syntax.node_templates:
            module = self.service.module
            note = f"they go under '{'topology_template' if module.dialect.is_legacy else 'service_template'}'"
            findings.add("invalid-policy", module.document.syntax.at, "this file of policies has no policies", note)
        self._build_parameters(
            {name: value for name, value in inputs.items() if self.declares_input(name)}, show_inputs
        )
        return self._build_policies(finds_targets=False)

    def _build_parameters(self, given: Mapping[str, object], show_inputs: bool) -> None:
        context, service = self._context, self.service
        inputs = context.refiner.definitions(self._syntax.inputs, NO_INPUTS)
        outputs = context.refiner.definitions(self._syntax.outputs, NO_OUTPUTS)
        for definition in inputs.values():
            check_definition("input", definition, context.findings)
            report_undefined_parts(definition.schema, context.findings)
        service.inputs = assign_inputs(inputs, given, show_inputs, context.assigner)
        # An output's value is written in its definition, but is checked as an assignment is.
        without_values, values = {}, {}
        for name, definition in outputs.items():
            check_definition("output", evolve(definition, default=None), context.findings)
            without_values[name] = evolve(definition, default=None, fixed=False)
            if value := definition.default or definition.mapping:
                values[name] = value
        service.outputs = context.assigner.assign(Definitions("output", without_values), values, "the service template")
        context.bind_deferred(None)

    def _build_nodes(self, substituted: Type | None) -> dict[str, NodeTemplateSyntax]:
        """Adds the node templates, still with no requirements. Returns the syntax of each by its name."""
        builder = NodeBuilder(self._context, substituted, self._conventions)
        built = {}
        for name, syntax in self._syntax.node_templates.items():
            requirements: dict[str, TemplateRequirement] = {}
            node = builder.build(name, syntax, requirements) if syntax else None
            if syntax is None or node is None:
                self.service.broken.add(name)
            else:
                self.service.nodes[name] = node
                self._context.requirements[node] = requirements
                built[name] = syntax
        return built

    def _build_policies(self, finds_targets: bool = True) -> list[CountRule]:
        """Adds the policies, and returns the ranges of those of type Scale."""
        ranges = []
        context, service = self._context, self.service
        first_of_name: dict[str, PolicySyntax] = {}
        for name, syntax in self._syntax.policies:
            if syntax is None:
                continue
            first = first_of_name.setdefault(name, syntax)
            if first is not syntax:
                message = f"there is already a policy '{name}', on line {first.at.line + 1}; both apply"
                context.findings.add("shadowed-name", syntax.at, message)
            triggers: dict[str, Trigger] = {}
            policy = build_policy(context, name, syntax, triggers, finds_targets)
            if policy is None:
                continue
            service.policies.append(policy)
            if syntax.triggers or policy.type.body.triggers:
                self._unfilled_triggers.append((policy, syntax, triggers))
            if rule := scale_rule(context, policy):
                ranges.append(rule)
                for node in policy.nodes:
                    service.counts.setdefault(node, []).append(rule)
        return ranges

    def settle(self, evaluator: Evaluator) -> None:
        """Evaluates the deferred values, and builds the workflows and triggers, whose expressions read the service."""
        context = self._context
        for subject, values in context.deferred_values:
            evaluator.settle(subject, values)
        for subject, mapping, output_schema in context.deferred_output_mappings:
            attribute = evaluator.evaluate(mapping, subject)
            if type(attribute) is Pending and attribute.schema:
                check_fit(output_schema, attribute.schema, mapping.at, "the attribute", context.findings, "the output")
        if self._syntax.workflows or self._unfilled_triggers:
            self._build_workflows_and_triggers(evaluator)
        evaluator.run_late_checks()

    def _build_workflows_and_triggers(self, evaluator: Evaluator) -> None:
        from tosca_potentials.model.builders.workflows import WorkflowBuilder

        builder = WorkflowBuilder(self._context, evaluator, self._syntax.workflows)
        self.service.workflows.update(builder.workflows())
        for policy, syntax, triggers in self._unfilled_triggers:
            for name, trigger in {**policy.type.body.triggers, **syntax.triggers}.items():
                if trigger is not None:
                    triggers[name] = builder.trigger(policy, trigger)


def _looks_like_a_file_of_policies(syntax: ServiceSyntax, module: Module) -> bool:
    """True if a service template has a policy of potentials:1.0, and no nodes that it could be about."""
    if syntax.node_templates or syntax.groups or syntax.substitution_mappings:
        return False
    types = (module.lookup("policy", policy.type.text).type for _, policy in syntax.policies if policy and policy.type)
    return any(policy_type and policy_type.is_standard(*RULE_TYPES) for policy_type in types)


def _capability_syntax(template: NodeTemplateSyntax, name: str) -> AssignedValuesSyntax:
    """Returns a template's assignment of a capability, after adding an empty one if it has none."""
    capability = template.capabilities.get(name)
    if capability is None:
        capability = CapabilityAssignmentSyntax()
        capability.written = template.written
        template.capabilities = {**template.capabilities, name: capability}
    return capability
