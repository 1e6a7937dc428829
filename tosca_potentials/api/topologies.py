"""Reading a run-time topology, checking it against its design, and evaluating expressions over it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

from tosca_potentials.api.deployments import sized
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.potentials.errors import InvalidPlan, InvalidTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.packages import Origin, file_location, name_of, read_source
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Node
from tosca_potentials.topology.plan_reader import parse_plan
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import FrozenMap, Pending, Value
from tosca_potentials.values.type_checking import as_tree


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
    from tosca_potentials.checking import check_plan

    name = "<plan>" if isinstance(plan, Plan) else name_of(plan)
    with large_input_settings():
        try:
            before = previous if previous is None or isinstance(previous, Plan) else read_plan(previous)
            topology = plan if isinstance(plan, Plan) else read_plan(plan)
            findings = check_plan(sized(graph, topology)[0], topology, before)
        except InvalidTemplate as invalid:
            return Report((FileReport(name, invalid.diagnostics),))
        return Report((FileReport(name, diagnose(findings, ignore=ignore)),))


def evaluate(
    graph: Graph,
    expression: Any = None,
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
    from tosca_potentials.topology.queries import start_query

    if instance is not None and plan is None:
        raise ValueError("an instance is known only from a plan")
    with large_input_settings():
        topology = plan if plan is None or isinstance(plan, Plan) else read_plan(plan)
        query = start_query(graph if topology is None else sized(graph, topology)[0], topology, instance)
        result = query.outputs(all_instances) if expression is None else query.expression(expression_tree(expression))
        diagnostics = diagnose(query.findings)
    if query.findings.has_mistakes:
        raise InvalidPlan(diagnostics)
    if on_warning is not None:
        for warning in diagnostics:
            on_warning(warning)
    return result


def expression_tree(expression: Value) -> Node:
    """Returns the YAML tree of an expression in text or in Python data. Raises InvalidPlan."""
    try:
        if not isinstance(expression, str):
            return _data_tree(expression, Span(Source("<expression>")))
        source = Source("<expression>", expression.encode(errors="backslashreplace"))
        source.quotable = True
        return parse(source).root or as_tree(None, Span(source))
    except FindingError as error:
        raise InvalidPlan(diagnose([error.finding])) from None


def _data_tree(expression: Value, at: Span) -> Node:
    """Returns the tree of Python data, with the call of each Pending in its place. Raises FindingError."""

    def with_calls(data: Value) -> Value:
        if isinstance(data, Pending) and data.expression is None:
            raise FindingError(
                "invalid-function", at, f"the value waits for '{data.waits[0].name}', and has no expression"
            )
        if isinstance(data, Pending):
            return with_calls(data.expression)
        if isinstance(data, Mapping):
            return FrozenMap({key: with_calls(entry) for key, entry in data.items()})
        return tuple(map(with_calls, data)) if isinstance(data, tuple | list) else data

    try:
        return as_tree(with_calls(expression), at)
    except TypeError:
        message = "an expression must be made of strings, numbers, booleans, lists and maps"
        raise FindingError("wrong-type", at, message) from None
