"""Lets an expression read the templates inside substituted nodes, as in `{get_property: [VNF/worker, name]}`."""

from __future__ import annotations

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.inner_graphs import opened
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.values.expressions import Call, Constant, evaluate


class InnerValues:
    """Evaluates each function whose path starts at an inner template in the service that the template belongs to."""

    def __init__(self, graph: Graph, topology: BoundPlan | None) -> None:
        self._graph = graph
        self._topology = topology
        self.evaluators: list[Evaluator] = []
        """Those that were used, which hold the findings."""

    def filled_in(self, expression: Node) -> Node:
        """Returns the expression with a value in place of each such function."""
        at, key_at = expression.at, expression.key_at
        if isinstance(expression, Seq):
            return Seq([self.filled_in(item) for item in expression.items], at, key_at)
        if type(expression) is Map:
            entries = {key: self.filled_in(item) for key, item in expression.entries.items()}
            return Map(entries, at, key_at, expression.odd_keys)
        if not isinstance(expression, Call):
            return expression
        call = Call(expression.name, [self.filled_in(argument) for argument in expression.arguments], at, key_at)
        start = next(iter(call.arguments), None)
        if call.name.startswith("get_") and isinstance(start, Scalar) and start.text not in self._graph.nodes:
            return self._value_inside(call, start)
        return call

    def _value_inside(self, call: Call, start: Scalar) -> Node:
        """Evaluates a call on an inner template. If the outer one has several instances, the value is a list of one for each."""
        node = opened(self._graph, [start.text], unasked=False).nodes.get(start.text)
        if node is None:
            return call
        own_name = Scalar(start.text.removeprefix(node.graph.service.name_prefix), False, start.at, start.key_at)
        inner_call = Call(call.name, [own_name, *call.arguments[1:]], call.at, call.key_at)
        evaluators = self._evaluators_in_plan(start.text) or [node.graph.analysis.matcher.new_evaluator()]
        self.evaluators += evaluators
        values = tuple(evaluate(inner_call, evaluator.scope(None, every_instance=True)) for evaluator in evaluators)
        return Constant(values[0] if len(values) == 1 else values, call.at, call.key_at)

    def _evaluators_in_plan(self, template: str) -> list[Evaluator]:
        if self._topology is None:
            return []
        instances = self._topology.planned_instances()
        services = dict.fromkeys(instance.service for instance in instances if instance.record.template == template)
        return [self._topology.evaluator(service) for service in services]
