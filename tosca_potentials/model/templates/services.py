"""Builds a service in two steps: its structure, and then, once matching can answer paths, its values."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.templates import (
    AssignedValuesSyntax,
    CapabilityAssignmentSyntax,
    NodeTemplateSyntax,
    PolicySyntax,
    ServiceSyntax,
)
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.assigned_values import NO_INPUTS, NO_OUTPUTS, Definitions
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.counts import count_rules, scale_rules
from tosca_potentials.model.templates.entities import Policy, Service, TemplateRequirement
from tosca_potentials.model.templates.groups import build_groups, build_policy
from tosca_potentials.model.templates.inputs import assign_inputs
from tosca_potentials.model.templates.nodes import NodeBuilder
from tosca_potentials.model.templates.relationships import RelationshipBuilder
from tosca_potentials.model.templates.requirements import RequirementBuilder
from tosca_potentials.model.templates.substitution import SubstitutionBuilder, mapped_requirements
from tosca_potentials.model.templates.workflows import WorkflowChecker
from tosca_potentials.model.types.checks import check_definition, check_functions
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Pending, Value
from tosca_potentials.values.type_checking import check_fit


class ServiceBuilder:
    """A file with no service template gives an empty service."""

    def __init__(
        self, module: Module, findings: Findings, modules: Mapping[Source, Module], prefix: str | None = None
    ) -> None:
        self.service = Service(module, prefix)
        self._context = BuildContext(self.service, findings, modules)
        self._syntax = module.document.read_service(findings) or ServiceSyntax()
        self._triggers: list[tuple[Policy, PolicySyntax, dict[str, Value]]] = []

    @property
    def used_types(self) -> list[Type]:
        return self._context.refiner.uses

    def overwrite(self, assigned: Mapping[tuple[str, ...], Node]) -> None:
        """Properties that count as written on a template or its capability, as a substituted node passes them in."""
        for (name, *capability, property_name), value in assigned.items():
            holder: AssignedValuesSyntax | None = self._syntax.node_templates.get(name)
            if capability and isinstance(holder, NodeTemplateSyntax):
                given = holder.capabilities.get(capability[0]) or CapabilityAssignmentSyntax()
                given.written = getattr(given, "written", holder.written)
                holder.capabilities = {**holder.capabilities, capability[0]: given}
                holder = given
            if holder is not None:
                holder.properties = {**holder.properties, property_name: value}

    def build(self, inputs: Mapping[str, Any], show_inputs: bool, left_open: Collection[str]) -> Service:
        context, service, syntax = self._context, self.service, self._syntax
        service.description = syntax.description or service.description
        service.functions = syntax.functions
        check_functions(context.refiner, syntax.functions.values())
        self._build_parameters(inputs, show_inputs)
        mappings = syntax.substitution_mappings
        substituted = context.usable_type("node", mappings.node_type) if mappings else None

        nodes = NodeBuilder(context, substituted)
        built = []
        for name, written in syntax.node_templates.items():
            needs: dict[str, TemplateRequirement] = {}
            node = nodes.build(name, written, needs) if written else None
            if written is None or node is None:
                service.broken.add(name)
            else:
                service.nodes[name] = node
                built.append((name, node, written, needs))
        build_groups(context, syntax.groups)

        relationships = RelationshipBuilder(context, syntax.relationship_templates)
        relationships.build_templates()
        requirements = RequirementBuilder(context, relationships, mapped_requirements(mappings), left_open)
        for name, node, written, needs in built:
            requirements.build(name, node, written, needs)
            if rules := count_rules(context, node, written):
                service.counts[node] = rules
        self._build_policies()
        if mappings and substituted:
            service.substitution = SubstitutionBuilder(context, mappings, substituted, syntax.workflows).build()
        return service

    def _build_parameters(self, given: Mapping[str, Any], show: bool) -> None:
        context, service = self._context, self.service
        inputs = context.refiner.definitions(self._syntax.inputs, NO_INPUTS)
        outputs = context.refiner.definitions(self._syntax.outputs, NO_OUTPUTS)
        for definition in inputs.values():
            check_definition("input", definition, context.findings)
        for definition in outputs.values():
            check_definition("output", evolve(definition, default=None), context.findings)
        service.inputs = assign_inputs(inputs, given, show, context.assigner)
        # An output's value is written in its definition, but is checked as an assignment is.
        values = {name: each.default or each.mapping for name, each in outputs.items()}
        bare = Definitions("output", {name: evolve(each, default=None, fixed=False) for name, each in outputs.items()})
        service.outputs = context.assigner.assign(
            bare, {name: node for name, node in values.items() if node}, "the service template"
        )
        context.bind_deferred(None)

    def _build_policies(self) -> None:
        context, service = self._context, self.service
        first: dict[str, PolicySyntax] = {}
        for name, syntax in self._syntax.policies:
            if syntax is None:
                continue
            if first.setdefault(name, syntax) is not syntax:
                context.findings.add(
                    "shadowed-name",
                    syntax.at,
                    f"there is already a policy '{name}', on line {first[name].at.line + 1}; both apply",
                )
            triggers: dict[str, Value] = {}
            if policy := build_policy(context, name, syntax, triggers):
                service.policies.append(policy)
                self._triggers.append((policy, syntax, triggers))
                for node, rule in scale_rules(context, policy):
                    service.counts.setdefault(node, []).append(rule)

    def settle(self, evaluator: Evaluator) -> None:
        """Evaluates every value that reads the service, and checks what acts on it."""
        context = self._context
        for subject, values in context.deferred:
            evaluator.settle(subject, values)
        for subject, mapping, schema in context.mappings:
            stored = evaluator.evaluate(mapping, subject)
            if type(stored) is Pending and stored.schema:
                check_fit(schema, stored.schema, mapping.at, "the attribute", context.findings, "the output")
        checker = WorkflowChecker(context, evaluator, self._syntax.workflows)
        self.service.workflows.update(checker.workflows())
        for policy, syntax, triggers in self._triggers:
            written = {**policy.type.body.triggers, **syntax.triggers}
            triggers.update({name: checker.trigger(policy, each) for name, each in written.items() if each})
        evaluator.run_late_checks()
