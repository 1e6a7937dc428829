"""Evaluates an expression, or the outputs, at design time or over a run-time topology."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.dialects import DIALECTS
from tosca_potentials.grammar.functions import function_name, read_value
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.potentials.errors import InvalidPlan
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.inner_values import InnerValues
from tosca_potentials.topology.plans import Plan
from tosca_potentials.topology.state import StateHolder, instance_and_subject
from tosca_potentials.values.data import (
    UNSET,
    Dependency,
    DependencyKind,
    FrozenMap,
    Pending,
    Value,
    dependencies_of,
    describe,
    is_invalid,
    leaves,
)
from tosca_potentials.values.expressions import Call, evaluate
from tosca_potentials.values.scalars import UntypedQuantity
from tosca_potentials.values.type_checking import as_tree


def start_query(graph: Graph, plan: Plan | None, self_name: str | None) -> Query:
    """Returns a query over the design, or over a plan in which the named instance or relationship is SELF."""
    if plan is None:
        return Query(graph, graph.analysis.matcher.new_evaluator())
    topology = bind_plan(graph, plan, is_deployed=True)
    holder = None if self_name is None else topology.instance(self_name) or topology.relationship(self_name)
    if self_name is not None and holder is None and plan.has_topology:
        message, at = f"there is no instance '{self_name}'", topology.findings.at("instances")
        topology.findings.unknown("unknown-instance", at, message, self_name, topology.instances)
    query = topology_query(topology, holder)
    query.findings.extend(topology.findings.collected())
    return query


def topology_query(topology: BoundPlan, holder: StateHolder | None) -> Query:
    """Returns a query over a bound plan, in which `holder` is SELF."""
    if holder is None:
        return Query(topology.graph, topology.evaluator(topology.outermost), topology)
    instance, subject = instance_and_subject(holder)
    return Query(topology.graph, topology.evaluator(instance.service), topology, subject)


class Query:
    """Evaluates for `eval`. If `findings` has a mistake, no result means anything."""

    def __init__(
        self, graph: Graph, evaluator: Evaluator, topology: BoundPlan | None = None, subject: Subject = None
    ) -> None:
        self.findings = Findings()
        self._evaluator = evaluator
        self._topology = topology
        self._subject = subject
        self._inner_values = InnerValues(graph, topology)

    def expression(self, written: Node) -> Value:
        """Returns the value of an expression. An attribute of a template is a list, with a value for each instance."""
        syntax_findings = Findings()
        expression = read_value(Reader(DIALECTS["tosca_2_0"], syntax_findings), _in_2_0_spelling(written))
        self.findings.extend(finding for finding in syntax_findings if finding.is_mistake)
        if self.findings.has_mistakes:
            return None
        scope = self._evaluator.scope(self._subject, every_instance=True)
        result = evaluate(self._inner_values.filled_in(expression), scope)
        self._collect_findings(result)
        if not self.findings.has_mistakes and (dependencies := dependencies_of(result)):
            code = "missing-input" if dependencies[0].kind is DependencyKind.INPUT else "invalid-function"
            self.findings.add(code, written.at, f"the expression needs {self._describe(dependencies)}")
        if any(isinstance(leaf, UntypedQuantity) for leaf in leaves(result)):
            message = f"the expression is {describe(result)}, but no single scalar type gives its units a meaning"
            self.findings.add("invalid-value", written.at, message)
        return _with_nulls(result)

    def outputs(self, all_instances: bool) -> Value:
        """Returns a map of all outputs. One that cannot be known stays a function call, with a warning."""
        if self.findings.has_mistakes:
            return FrozenMap()
        outputs, results = self._evaluator.service.outputs, {}
        for name, definition in outputs.definitions.items():
            written = outputs.expression(name)
            if all_instances and isinstance(written, Call) and written.name == "get_attribute":
                result = evaluate(written, self._evaluator.scope(None, every_instance=True))
            else:
                result = self._evaluator.read(None, outputs, name)
            results[name] = result
            if (dependencies := dependencies_of(result)) and not is_invalid(result):
                self.findings.add("unverified", definition.at, f"output '{name}' needs {self._describe(dependencies)}")
        self._collect_findings(FrozenMap(results))
        return _with_nulls(FrozenMap(results))

    def _collect_findings(self, result: Value) -> None:
        """Keeps the mistakes that the evaluation met. Those of stored values count only if they spoil the result."""
        used = self._topology.used_evaluators() if self._topology else [self._evaluator]
        for evaluator in (*used, *self._inner_values.evaluators):
            evaluator.run_late_checks()
            self.findings.extend(
                finding for finding in evaluator.findings if finding.is_mistake or finding.code == "unknown-function"
            )
        if self._topology is not None and is_invalid(result):
            self.findings.extend(self._topology.state.findings)

    def _describe(self, dependencies: tuple[Dependency, ...]) -> str:
        """Says what a value waits for, to follow "needs"."""
        kind = dependencies[0].kind
        names = quoted_list(dependency.name for dependency in dependencies if dependency.kind is kind)
        if kind is DependencyKind.INPUT:
            return f"the input {names}, which has no value"
        if kind is DependencyKind.FUNCTION:
            return f"the function {names}, which only an orchestrator can run"
        return f"{names}, which the plan does not give" if self._topology else f"a plan, for {names}; --plan gives one"


def expression_tree(expression: object) -> Node:
    """Returns the YAML tree of an expression in text or in Python data. Raises InvalidPlan."""
    try:
        if not isinstance(expression, str):
            return _data_tree(cast(Value, expression), Span(Source("<expression>")))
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


def _in_2_0_spelling(node: Node) -> Node:
    """Gives the functions of 1.x their dollar sign, so both spellings may be used, even in one expression."""
    if isinstance(node, Seq):
        return Seq([_in_2_0_spelling(item) for item in node.items], node.at, node.key_at)
    if not isinstance(node, Map):
        return node
    is_call = function_name(Reader(DIALECTS["tosca_simple_yaml_1_3"], Findings()), node)
    # A misspelt one is reported as a function, and not given back as a map.
    looks_like_a_call = len(node.entries) == 1 and next(iter(node.entries)).startswith("get_")
    sign = "$" if is_call or looks_like_a_call else ""
    return Map({sign + key: _in_2_0_spelling(item) for key, item in node.entries.items()}, node.at, node.key_at)


def _with_nulls(result: Value) -> Value:
    """Returns the value with null wherever it is unset."""
    if isinstance(result, tuple):
        return tuple(map(_with_nulls, result))
    if isinstance(result, dict):
        return FrozenMap({key: _with_nulls(item) for key, item in result.items()})
    return None if result is UNSET else result
