"""Evaluates an expression, or the outputs, at design time or over a run-time topology."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.dialects import DIALECTS
from tosca_potentials.grammar.functions import function_name, value
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import (
    UNSET,
    Dependency,
    DependencyKind,
    FrozenMap,
    Value,
    dependencies_of,
    is_invalid,
)
from tosca_potentials.values.expressions import Call, evaluate

_NEEDS = {
    "input": "the input {}, which has no value",
    "function": "the function {}, which only an orchestrator can run",
}


class Query:
    """`findings` has the mistakes, and where there are any, no result means anything."""

    def __init__(self, graph: Graph, plan: Plan | None, instance: str | None) -> None:
        self.findings = Findings()
        self._topology = None if plan is None else BoundPlan(graph, plan, is_deployed=True)
        self._evaluator = graph.analysis.matcher.new_evaluator()
        self._subject: NodeAt | None = None
        if self._topology is not None:
            self._enter(self._topology, instance)

    def _enter(self, topology: BoundPlan, instance: str | None) -> None:
        self.findings.extend(topology.faults.findings())
        level, design = topology.levels[0], topology.graph.service.module.document.syntax.at
        if topology.plan.status in ("infeasible", "unknown"):
            message = f"the plan holds no topology: its status is '{topology.plan.status}'"
            self.findings.add("invalid-plan", topology.faults.at(design, None, "status"), message)
        elif instance is not None and (node := topology.nodes.get(instance) or topology.existing(instance)):
            self._subject, level = node.at, node.level
        elif instance is not None:
            at = topology.faults.at(design, None, "instances")
            self.findings.unknown(
                "unknown-instance", at, f"there is no instance '{instance}'", instance, topology.nodes
            )
        self._evaluator = topology.wiring(level).evaluator

    def expression(self, written: Node) -> Value:
        """An attribute of a template is a list, with a value for each instance."""
        syntax = Findings()
        node = value(Reader(DIALECTS["tosca_2_0"], syntax), _in_2_0_spelling(written))
        self.findings.extend(each for each in syntax if each.is_mistake)
        if self.findings.has_mistakes:
            return None
        result = self._settled(evaluate(node, self._evaluator.scope(self._subject, every_instance=True)))
        if not self.findings.has_mistakes and (waits := dependencies_of(result)):
            code = "missing-input" if waits[0].kind is DependencyKind.INPUT else "invalid-function"
            self.findings.add(code, written.at, f"the expression needs {self._needed(waits)}")
        return result

    def outputs(self, all_instances: bool) -> Value:
        """One that cannot be known stays a stub, with a warning."""
        outputs, results = self._evaluator.service.outputs, {}
        for name, definition in outputs.definitions.items() if not self.findings.has_mistakes else ():
            written = outputs.expression(name)
            if all_instances and isinstance(written, Call) and written.name == "get_attribute":
                result = evaluate(written, self._evaluator.scope(None, every_instance=True))
            else:
                result = self._evaluator.read(None, outputs, name)
            results[name] = None if result is UNSET else result
            if (waits := dependencies_of(result)) and not is_invalid(result):
                self.findings.add("unverified", definition.at, f"output '{name}' needs {self._needed(waits)}")
        return self._settled(FrozenMap(results))

    def _settled(self, result: Value) -> Value:
        evaluators = [self._evaluator, *(self._topology.evaluators() if self._topology else ())]
        for evaluator in evaluators:
            evaluator.run_late_checks()
            self.findings.extend(each for each in evaluator.findings if each.is_mistake)
        if self._topology is not None and is_invalid(result):
            self.findings.extend(self._topology.value_findings)
        return _with_nulls(result)

    def _needed(self, waits: tuple[Dependency, ...]) -> str:
        kind = waits[0].kind
        names = quoted_list(each.name for each in waits if each.kind == kind)
        otherwise = "{}, which the plan does not give" if self._topology else "a plan, for {}; --plan gives one"
        return _NEEDS.get(kind, otherwise).format(names)


def _in_2_0_spelling(node: Node) -> Node:
    """Gives the functions of 1.x their dollar sign, so both spellings may be used, even in one expression."""
    if isinstance(node, Seq):
        return Seq([_in_2_0_spelling(item) for item in node.items], node.at, node.key_at)
    if not isinstance(node, Map):
        return node
    is_call = function_name(Reader(DIALECTS["tosca_simple_yaml_1_3"], Findings()), node)
    # A misspelt one is reported as a function, and not given back as a map.
    sign = "$" if is_call or [key[:4] for key in node.entries] == ["get_"] else ""
    return Map({sign + key: _in_2_0_spelling(item) for key, item in node.entries.items()}, node.at, node.key_at)


def _with_nulls(result: Value) -> Value:
    if isinstance(result, tuple):
        return tuple(map(_with_nulls, result))
    if isinstance(result, dict):
        return FrozenMap({key: _with_nulls(item) for key, item in result.items()})
    return None if result is UNSET else result
