"""The part of a graph to show: all of it, or what lies around the nodes that the user focuses on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from attrs import frozen

from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.inner_graphs import OpenedGraph, opened
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet


@frozen(eq=False)
class GraphView:
    """The nodes and requirements of a graph that are shown."""

    graph: OpenedGraph
    requirements: Mapping[Node, Sequence[Requirement]]
    """The nodes in file order. A neighbour of the focus has only the requirements that lead to the focus."""
    focus: Sequence[str] = ()
    """The names of templates and groups, as the user gave them."""
    focused: frozenset[NodeTemplate] | None = None
    """The templates that those names stand for. None if the whole graph is shown."""

    def is_in_focus(self, template: NodeTemplate) -> bool:
        """Whether a template is shown in full, and not just as a neighbour."""
        return self.focused is None or template in self.focused


def graph_view(graph: Graph, focus: Sequence[str], look_inside: bool = True) -> GraphView:
    """Returns the focused nodes, their targets and their sources; with no focus, all nodes. Raises UnknownName.

    A focus reaches into substituted nodes. With `look_inside`, the whole graph does too, where the offer is settled.
    """
    graph = opened(graph, focus, unasked=look_inside and not focus)
    assigned = {node: _assigned_requirements(node) for node in graph.nodes.values()}
    if not focus:
        return GraphView(graph, assigned)
    focused = frozenset(template for name in focus for template in _templates_named(graph, name))
    reached = _targets_and_candidates(node for node in assigned if node.template in focused)

    @cache
    def holds_focus(targets: TargetSet) -> bool:
        return any(target.node in focused for target in targets)

    def leads_to_focus(requirement: Requirement) -> bool:
        return any(holds_focus(targets) for match in requirement.assignments for targets, _ in target_sets_of(match))

    shown = {}
    for node, requirements in assigned.items():
        if node.template in focused:
            shown[node] = requirements
            continue
        leading = list(filter(leads_to_focus, requirements))
        may_select_focus = any(candidate.node in focused for candidate in node.candidates or ())
        if leading or may_select_focus or node.template in reached:
            shown[node] = leading
    return GraphView(graph, shown, focus, focused)


def target_sets_of(match: Match) -> Iterator[tuple[TargetSet, bool]]:
    """Yields those of an assignment's two target sets that are not empty, each with whether it is conditional."""
    if match.targets:
        yield match.targets, False
    if match.conditional_targets:
        yield match.conditional_targets, True


def _assigned_requirements(node: Node) -> list[Requirement]:
    if not node.template.requirements:
        return []
    return [requirement for requirement in node.requirements.values() if requirement.assignments]


def _templates_named(graph: OpenedGraph, name: str) -> Iterable[NodeTemplate]:
    if name in graph.nodes:
        template = graph.nodes[name].template
        return template, *graph.templates_inside(template)
    if name in graph.groups:
        return graph.groups[name].nodes
    known = JoinedNames(graph.nodes, graph.groups)
    raise UnknownName.among(f"there is no node template or group '{name}'", name, known)


def _targets_and_candidates(nodes: Iterable[Node]) -> set[NodeTemplate]:
    """Returns the templates that some of the nodes have as a potential, or may select."""
    target_sets: set[TargetSet] = set()
    reached: set[NodeTemplate] = set()
    for node in nodes:
        for requirement in _assigned_requirements(node):
            target_sets.update(targets for match in requirement.assignments for targets, _ in target_sets_of(match))
        reached.update(candidate.node for candidate in node.candidates or ())
    return reached | {target.node for targets in target_sets for target in targets}
