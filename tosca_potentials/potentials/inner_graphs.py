"""Looks inside substituted nodes, whose templates are then named `outer/inner`."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType

from attrs import frozen

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph, Node

# Substitutions may multiply with each level, so only this many are opened unless they are asked for by name.
_MOST_OPENED_UNASKED = 100


@frozen(eq=False, repr=False, kw_only=True)
class OpenedGraph(Graph):
    """A graph whose `nodes` also has the templates inside some of its substituted nodes."""

    outermost: Graph
    inner: Mapping[NodeTemplate, Graph]
    """What is inside each template that is opened, at any depth."""

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        """Each substituted node is followed by those inside it."""
        nodes: dict[str, Node] = {}
        unvisited = list(self.outermost.nodes.values())[::-1]
        while unvisited:
            node = unvisited.pop()
            nodes.setdefault(node.name, node)
            if node.template in self.inner:
                unvisited += reversed(own_nodes(self.inner[node.template]))
        return MappingProxyType(nodes)

    def templates_inside(self, template: NodeTemplate) -> Iterator[NodeTemplate]:
        """Yields those at any depth."""
        unvisited = [template]
        while unvisited:
            if inner := self.inner.get(unvisited.pop()):
                templates = list(inner.service.nodes.values())
                yield from templates
                unvisited += templates


def opened(graph: Graph, names: Sequence[str] = (), unasked: bool = True) -> OpenedGraph:
    """Opens the nodes that `names` lead to or through. With `unasked`, also the others whose substitution is settled."""
    if isinstance(graph, OpenedGraph):
        graph = graph.outermost
    inner: dict[NodeTemplate, Graph] = {}
    if graph.offers:
        for name in names:
            inner.update(_way_to(graph, name))
        if unasked:
            _open_settled(graph, inner)
    return OpenedGraph(graph.analysis, graph.offers, graph.diagnostics, outermost=graph, inner=inner)


def own_nodes(graph: Graph) -> list[Node]:
    """Returns the nodes of a graph without those of the inventory."""
    return [graph.nodes[template.name] for template in graph.service.nodes.values()]


def _way_to(graph: Graph, name: str) -> Iterator[tuple[NodeTemplate, Graph]]:
    """Yields each node that a name leads through, and last the named one, with what is inside it.

    Of several offers that may fit, the first that has the next template on the way is taken.
    """
    while graph.offers:
        holders = (name[:position] for position, character in enumerate(f"{name}/") if character == "/")
        node = next((graph.nodes[holder] for holder in holders if holder in graph.nodes), None)
        offers = [] if node is None else [substitute.offer for substitute in node.substitutes]
        if node is None or not offers:
            return
        rest = f"{name}/".removeprefix(f"{node.name}/")
        having_it = (
            offer for offer in offers if any(rest.startswith(f"{own}/") for own in offer.analysis.service.nodes)
        )
        graph = inner_graph(node, next(having_it, offers[0]))
        yield node.template, graph


def _open_settled(graph: Graph, inner: dict[NodeTemplate, Graph]) -> None:
    """Opens, from the outside in, the nodes that exactly one offer fits."""
    unvisited: deque[tuple[Graph, tuple[Offer, ...]]] = deque([(graph, ())])
    while unvisited:
        current, around = unvisited.popleft()
        for node in own_nodes(current):
            if len(inner) >= _MOST_OPENED_UNASKED:
                return
            substitutes = node.substitutes
            if len(substitutes) == 1 and not substitutes[0].dependencies and substitutes[0].offer not in around:
                offer = substitutes[0].offer
                inside = inner.get(node.template) or inner.setdefault(node.template, inner_graph(node, offer))
                unvisited.append((inside, (*around, offer)))


def inner_graph(node: Node, offer: Offer) -> Graph:
    """Returns what an offer puts inside a node."""
    evaluator = node.graph.analysis.matcher.new_evaluator()
    return expand_offer(node.graph, offer, evaluator, NodeAt(node.template), f"{node.name}/").graph
