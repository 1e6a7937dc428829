"""Takes one loaded file through building, matching and evaluating."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.model.templates.services import ServiceBuilder
from tosca_potentials.model.types.checks import check_types, report_types
from tosca_potentials.policies.rules import Rules
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.selection import Candidate, Selector
from tosca_potentials.potentials.unsatisfied import UnsatisfiedReporter
from tosca_potentials.source.tree import Node


@frozen(eq=False)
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


@frozen(eq=False)
class Analysis:
    service: Service
    matcher: Matcher
    selections: Mapping[NodeTemplate, tuple[Candidate, ...]]
    context: AnalysisContext
    rules: Rules


def analyse(
    module: Module,
    context: AnalysisContext,
    findings: Findings,
    inputs: Mapping[str, Any],
    prefix: str | None = None,
    assigned: Mapping[tuple[str, ...], Node] | None = None,
) -> Analysis:
    """With `prefix`, the file is an inventory. An input may be Python data, a TOSCA value or a YAML node.

    `assigned` has values, by (template, property) or (template, capability, property), that replace the file's own.
    """
    check_types(module)
    builder = ServiceBuilder(module, findings, context.modules, prefix)
    builder.overwrite(assigned or {})
    service = builder.build(inputs, context.show_inputs, context.leave_open)
    inventory = None if context.inventory is None else [each.matcher for each in context.inventory]
    matcher = Matcher(service, findings, context.modules, inventory)
    matcher.match_all()
    builder.settle(matcher.evaluator)
    UnsatisfiedReporter(matcher, findings, context.allow_dangling).give()
    selections = Selector(matcher, findings, context.allow_dangling).select_all()
    rules = Rules()
    if service.policies:
        from tosca_potentials.policies.reading import read_rules

        rules = read_rules(service, None if inventory is None else [file.service for file in inventory], findings)
    report_types(module, builder.used_types, findings, context.strict)
    return Analysis(service, matcher, selections, context, rules)
