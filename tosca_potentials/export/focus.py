"""The part of a graph or a plan that lies around some of its nodes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import evolve

from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet

if TYPE_CHECKING:
    from tosca_potentials.topology.plans import Plan


class View(NamedTuple):
    """Nodes in file order, each with the requirements to show. A neighbour has only those that lead to the focus."""

    graph: Graph
    requirements: Mapping[Node, Sequence[Requirement]]
    focused: frozenset[NodeTemplate] | None = None
    names: Sequence[str] = ()

    def is_central(self, node: Node) -> bool:
        return self.focused is None or node.template in self.focused


def view_of(graph: Graph, focus: Sequence[str]) -> View:
    """With no focus, the whole graph."""
    assigned = {
        node: [each for each in node.requirements.values() if each.assignments] if node.template.requirements else []
        for node in graph.nodes.values()
    }
    if not focus:
        return View(graph, assigned)
    focused = frozenset(template for name in focus for template in _templates(graph, name))

    @cache
    def holds_focus(targets: TargetSet) -> bool:
        return any(target.node in focused for target in targets)

    def leads_to_focus(match: Match) -> bool:
        return holds_focus(match.targets) or holds_focus(match.conditional_targets)

    central = [node for node in assigned if node.template in focused]
    matches = [match for node in central for each in assigned[node] for match in each.assignments]
    sets = {targets for match in matches for targets in (match.targets, match.conditional_targets)}
    reached = {target.node for targets in sets for target in targets}
    reached |= {each.node for node in central for each in node.candidates or ()}
    shown = {}
    for node, requirements in assigned.items():
        if node.template in focused:
            shown[node] = requirements
            continue
        leading = [each for each in requirements if any(map(leads_to_focus, each.assignments))]
        if leading or node.template in reached or any(each.node in focused for each in node.candidates or ()):
            shown[node] = leading
    return View(graph, shown, focused, focus)


def _templates(graph: Graph, name: str) -> Iterable[NodeTemplate]:
    if name in graph.nodes:
        return (graph.nodes[name].template,)
    if name in graph.groups:
        return graph.groups[name].nodes
    raise UnknownName.among(
        f"there is no node template or group '{name}'", name, JoinedNames(graph.nodes, graph.groups)
    )


def narrow_document(document: dict[str, Any], view: View) -> None:
    """Keeps the nodes of the view in a graph's JSON, each of them whole, and the sets that they use."""
    nodes = document["nodes"] = {node.name: document["nodes"][node.name] for node in view.requirements}
    used = {
        assignment[key]
        for node in nodes.values()
        for requirement in node["requirements"].values()
        for assignment in requirement["assignments"]
        for key in ("targets", "conditional_targets")
    }
    document["target_sets"] = {name: members for name, members in document["target_sets"].items() if name in used}


def design_names(plan: Plan, focus: Sequence[str]) -> list[str]:
    """The same focus in the plan's graph: an instance stands for its template, and an inner one for the outermost."""
    nodes: Collection[str] = JoinedNames(plan.graph.nodes, plan.graph.groups) if plan.graph else ()
    names = (plan.instances[name].template if name in plan.instances and name not in nodes else name for name in focus)
    return [name if name in nodes else name.partition("/")[0] for name in names]


def _instances(plan: Plan, focus: Sequence[str]) -> set[str]:
    """Each name is that of an instance, a template or a group."""
    graph = plan.graph
    templates = {each.template for each in plan.instances.values()}
    known = JoinedNames(plan.instances, templates, *((graph.nodes, graph.groups) if graph else ()))
    wanted = set()
    for name in focus:
        if name not in known:
            raise UnknownName.among(f"there is no instance, node template or group '{name}'", name, sorted(set(known)))
        wanted |= {each.name for each in graph.groups[name].nodes} if graph and name in graph.groups else {name}
    return {name for name, each in plan.instances.items() if name in wanted or each.template in wanted}


def narrowed(plan: Plan, focus: Sequence[str], host_of: Mapping[str, str]) -> Plan:
    """The focused instances, all that they hold, what they are related to, and the hosts of all those."""
    focused = _instances(plan, focus)

    def chain(name: str) -> Iterable[str]:
        yield name
        while name in host_of:
            yield (name := host_of[name])

    central = {name for name in plan.instances if not focused.isdisjoint(chain(name))}
    touching = [each for each in plan.relationships if each.source in central or each.target in central]
    related = central.union(*((each.source, each.target) for each in touching))
    kept = {host for name in related for host in chain(name)}
    return evolve(
        plan,
        instances={name: each for name, each in plan.instances.items() if name in kept},
        relationships=tuple(
            each
            for each in plan.relationships
            if each.source in central
            or each.target in central
            or (each.source in kept and host_of.get(each.source) == each.target)
        ),
        open=tuple(each for each in plan.open if each[0] in central),
        stages=tuple(tuple(name for name in stage if name in kept) for stage in plan.stages),
    )
