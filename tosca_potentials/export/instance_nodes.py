"""Finds the node of the design that each instance of a plan was made from, inside substitutions too."""

from __future__ import annotations

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.topology.instance_ids import inner_prefix, outer_name
from tosca_potentials.topology.plans import Instance, Plan


class InstanceNodes:
    """The node of each instance of a plan. An inner one has the values that are mapped into it, as far as they are known."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._inner_graphs: dict[str, Graph | None] = {}

    def node_of(self, name: str) -> Node | None:
        """Returns the node of an instance, or None if the plan's design is not at hand, or has no such template."""
        instance, outer = self._plan.instances[name], self.outer_instance(name)
        graph = self._inner_graph(outer) if outer else self._plan.graph
        if graph is None:
            return None
        return graph.nodes.get(instance.template.removeprefix(inner_prefix(outer.template if outer else None)))

    def outer_instance(self, name: str) -> Instance | None:
        """Returns the substituted instance that an instance is a part of."""
        outer = self._plan.instances.get(outer_name(name) or "")
        return outer if outer and outer.substitution else None

    def templates_outwards(self, name: str) -> list[str]:
        """Returns the template of an instance, and then that of each substituted instance that it is a part of."""
        templates = [self._plan.instances[name].template]
        while outer := self.outer_instance(name):
            name = outer.name
            templates.append(outer.template)
        return templates

    def _inner_graph(self, outer: Instance) -> Graph | None:
        if outer.name not in self._inner_graphs:
            self._inner_graphs[outer.name] = None
            if node := self.node_of(outer.name):
                for substitute in node.substitutes:
                    if substitute.offer.name == outer.substitution:
                        subject = NodeAt(node.template, outer.index)
                        expanded = expand_offer(node.graph, substitute.offer, node.matcher.new_evaluator(), subject)
                        self._inner_graphs[outer.name] = expanded.graph
        return self._inner_graphs[outer.name]
