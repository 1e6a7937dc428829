"""Takes one loaded file through building, matching and evaluating."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.builders.services import ServiceBuilder
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Wiring
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.model.types.checks import check_types
from tosca_potentials.model.types.reporting import report_types
from tosca_potentials.policies.rule_sets import Rules
from tosca_potentials.potentials.conventions import PLAIN_TOSCA, Conventions
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.unsatisfied import UnsatisfiedReporter
from tosca_potentials.potentials.wishes import report_idle_wishes
from tosca_potentials.source.tree import Node

if TYPE_CHECKING:
    from tosca_potentials.policies.files import PolicyFiles
    from tosca_potentials.potentials.selection import Candidate


@frozen(eq=False, repr=False)
class AnalysisContext:
    """What is the same for a service and for the templates that may substitute its nodes."""

    modules: Mapping[Source, Module]
    inventory: tuple[Analysis, ...] | None = None
    """One for each file. None if no inventory is given."""
    show_inputs: bool = False
    strict: bool = False
    allow_dangling: bool = False
    leave_open: Collection[str] = ()
    on_demand: bool = False
    policy_files: PolicyFiles | None = None
    nesting_path: str = ""
    """For an offer that is expanded, the `Service.nesting_path` by which the files of policies know its templates."""


@frozen(eq=False, repr=False)
class Analysis:
    """All that is known of one service or inventory file at design time."""

    service: Service
    matcher: Matcher
    selections: Mapping[NodeTemplate, tuple[Candidate, ...]]
    """The candidates of each template that selects from the inventory."""
    context: AnalysisContext
    rules: Rules
    given_inputs: Mapping[str, object]
    """The inputs as they were passed in."""
    conventions: Conventions

    @property
    def with_inventory(self) -> tuple[Analysis, ...]:
        """This analysis, and then that of each file of the inventory."""
        return self, *(self.context.inventory or ())

    @property
    def has_rules(self) -> bool:
        """It, or its inventory, has a policy that a plan must keep."""
        return any(file.rules.enforced for file in self.with_inventory)

    def instance_counts(self, on_demand: bool | None = None) -> InstanceCounts:
        """Returns how many instances each template, or node of the inventory, may have.

        `on_demand` overrides the option that the file was loaded with.
        """
        if on_demand is None:
            on_demand = self.context.on_demand
        if on_demand:
            from tosca_potentials.potentials.reached_targets import requested_templates

            return InstanceCounts(requested_templates(self.matcher))
        return InstanceCounts()


def analyse(
    module: Module,
    context: AnalysisContext,
    findings: Findings,
    inputs: Mapping[str, object],
    prefix: str | None = None,
    assigned: Mapping[tuple[str, ...], Node] | None = None,
    conventions: Conventions = PLAIN_TOSCA,
    name_prefix: str = "",
) -> Analysis:
    """Builds the service of a file, matches its requirements, and evaluates its values.

    An input may be Python data, a TOSCA value or a YAML node. With `prefix`, the file is an inventory. `assigned` has
    values that replace the file's own, by (template, property) or (template, capability, property).
    `name_prefix` comes before the name of each template.
    """
    check_types(module)
    has_inventory = context.inventory is not None
    builder = ServiceBuilder(module, findings, context.modules, conventions, prefix, has_inventory, name_prefix)
    if builder.has_only_policies:
        return _analyse_policies_alone(builder, context, findings, inputs)
    if assigned is not None:
        builder.overwrite(assigned)
    service = _build(builder, context, inputs)
    inventory = None if context.inventory is None else [file.matcher for file in context.inventory]
    matcher = Matcher(service, findings, context.modules, inventory)
    matcher.match_all()
    builder.settle(matcher.new_evaluator(findings))
    report_idle_wishes(service, findings)
    selections = {}
    if any("select" in node.directives or node.filter is not None for node in service.nodes.values()):
        from tosca_potentials.potentials.selection import CandidateFinder

        selections = CandidateFinder(matcher, findings, context.allow_dangling).find_all()
    UnsatisfiedReporter(matcher, selections, findings, context.allow_dangling).report_all()
    rules = Rules()
    joined = context.policy_files.services if context.policy_files and context.policy_files.entry is module else ()
    if service.policies or joined:
        from tosca_potentials.policies.reading import read_rules

        rules = read_rules(
            service, None if inventory is None else [file.service for file in inventory], findings, joined
        )
    report_types(module, builder.used_types, findings, context.strict)
    return Analysis(service, matcher, selections, context, conventions.rules(matcher, rules), inputs, conventions)


def _analyse_policies_alone(
    builder: ServiceBuilder, context: AnalysisContext, findings: Findings, inputs: Mapping[str, object]
) -> Analysis:
    """Checks a file of policies that is given in the place of a service or an inventory. It has no nodes and no rules."""
    service, at = builder.service, builder.service.module.document.syntax.at
    builder.build_only_policies(inputs, context.show_inputs)
    matcher = Matcher(service, findings, context.modules, None)
    builder.settle(matcher.new_evaluator(findings))
    report_types(service.module, builder.used_types, findings, context.strict)
    how = "give it with its service, as --policies FILE"
    if service.is_inventory:
        findings.add("invalid-policy", at, "this is a file of policies, and not an inventory", how)
    else:
        findings.add("unverified", at, "this is a file of policies, so the names in them are not looked up", how)
    return Analysis(service, matcher, {}, context, Rules(), inputs, PLAIN_TOSCA)


def _build(builder: ServiceBuilder, context: AnalysisContext, inputs: Mapping[str, object]) -> Service:
    """Builds a service, with the counts that the files of policies give it and without the inputs that only they declare."""
    files, service = context.policy_files, builder.service
    if files is None:
        return builder.build(inputs, context.show_inputs, context.leave_open)
    service.nesting_path = context.nesting_path
    is_placed = service.module is files.entry or service.is_inventory or bool(context.nesting_path)
    own = {
        name: value for name, value in inputs.items() if builder.declares_input(name) or not files.declares_input(name)
    }
    return builder.build(own, context.show_inputs, context.leave_open, files.add_counts if is_placed else None)


def read_policy_files(
    entry: Module, modules: Sequence[Module], context: AnalysisContext, findings: Findings, inputs: Mapping[str, object]
) -> PolicyFiles:
    """Builds the files of policies for the service in `entry`. Their rules are read when that service is analysed."""
    from tosca_potentials.policies.files import policy_files

    files = []
    for module in dict.fromkeys(modules):
        check_types(module)
        builder = ServiceBuilder(module, findings, context.modules, PLAIN_TOSCA, is_given_as_policies=True)
        ranges = builder.build_only_policies(inputs, context.show_inputs)
        builder.settle(Evaluator(builder.service, Wiring(), findings, context.modules))
        report_types(module, builder.used_types, findings, context.strict)
        files.append((builder.service, ranges))
    return policy_files(entry, files)
