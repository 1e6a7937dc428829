"""Reading a run-time topology, checking it against its design, and evaluating expressions over it."""

from __future__ import annotations

from collections.abc import Callable, Collection

from attrs import evolve

from tosca_potentials.api.deployments import sized
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report
from tosca_potentials.potentials.errors import InvalidPlan, InvalidTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.packages import Origin, file_location, name_of, read_source
from tosca_potentials.topology.plan_reader import parse_plan
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import Value


def read_plan(origin: Origin) -> Plan:
    """Reads a plan from a JSON or YAML file, or from `Text`. Raises InvalidPlan."""
    with large_input_settings():
        try:
            return parse_plan(read_source(file_location(origin)))
        except FindingError as error:
            raise InvalidPlan(diagnose([error.finding])) from None


def as_plan(given: Plan | Origin) -> Plan:
    """Returns a plan as it is, or reads it. Raises InvalidPlan."""
    return given if isinstance(given, Plan) else read_plan(given)


def check(
    graph: Graph, plan: Plan | Origin, *, previous: Plan | Origin | None = None, ignore: Collection[str] = ()
) -> Report:
    """Checks that a run-time topology agrees with the design. Never raises for a bad plan.

    With `previous`, the plan's `moves` and `changes` are checked too.
    """
    from tosca_potentials.checking import check_plan, check_totals

    name = "<plan>" if isinstance(plan, Plan) else name_of(plan)
    with large_input_settings():
        try:
            before = None if previous is None else as_plan(previous)
            topology = as_plan(plan)
            design, record_size = sized(graph, topology)
            findings = check_plan(design, topology, before)
            if topology.totals is not None and not any(finding.is_mistake for finding in findings):
                findings += check_totals(design, topology, record_size(evolve(topology, totals=None)).totals)
        except InvalidTemplate as invalid:
            return Report((FileReport(name, invalid.diagnostics),))
        return Report((FileReport(name, diagnose(findings, ignore=ignore)),))


def evaluate(
    graph: Graph,
    expression: object = None,
    *,
    plan: Plan | Origin | None = None,
    instance: str | None = None,
    all_instances: bool = False,
    on_warning: Callable[[Diagnostic], None] | None = None,
) -> Value:
    """Gives the value of an expression, written as YAML text, Python data or a Pending; without one, all outputs.

    `instance` names SELF: an instance, or a relationship such as `web_0:database:db_0`. Outputs that cannot be known are Pending,
    and `on_warning` is told why. Raises InvalidPlan.
    """
    from tosca_potentials.topology.queries import expression_tree, start_query

    if instance is not None and plan is None:
        raise ValueError("an instance is known only from a plan")
    with large_input_settings():
        topology = None if plan is None else as_plan(plan)
        query = start_query(graph if topology is None else sized(graph, topology)[0], topology, instance)
        result = query.outputs(all_instances) if expression is None else query.expression(expression_tree(expression))
        diagnostics = diagnose(query.findings)
    if query.findings.has_mistakes:
        raise InvalidPlan(diagnostics)
    if on_warning is not None:
        for warning in diagnostics:
            on_warning(warning)
    return result
