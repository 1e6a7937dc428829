"""Graphs and plans as networkx graphs. Their attributes are plain data, with no secret in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import networkx as nx

from tosca_potentials.export.focus import view_of
from tosca_potentials.export.hosting import Hosting
from tosca_potentials.export.set_names import SetNames
from tosca_potentials.values.data import Value, to_plain

if TYPE_CHECKING:
    from tosca_potentials.potentials.graph import Graph
    from tosca_potentials.topology.plans import Plan

_MOST_EDGES_OF_A_SET = 100_000


def graph_network(graph: Graph, focus: Sequence[str], expand: bool) -> nx.MultiDiGraph[Any]:
    """Nodes are names. A junction is the tuple ("target set", name), which no template can be."""
    view, sets = view_of(graph, focus), SetNames()
    network: nx.MultiDiGraph[Any] = nx.MultiDiGraph(name=graph.name)
    for node in view.requirements:
        network.add_node(node.name, type=node.type_name, existing=node.existing, properties=_plain(node.properties))
    asks = [
        (requirement, match, sets.name(targets) or "", conditional)
        for requirements in view.requirements.values()
        for requirement in requirements
        for conditional in (False, True)
        for match in requirement.assignments
        if (targets := match.conditional_targets if conditional else match.targets)
    ]
    users = Counter(name for _, _, name, _ in asks)
    for requirement, match, name, conditional in asks:
        source, members, of_type = requirement.source, sets.sets[name], match.assignment.relationship.type
        facts = {
            "requirement": requirement.name,
            "relationship": of_type and graph.type_name(of_type),
            "conditional": conditional,
            "implicit": match.assignment.implicit,
        }
        if not expand and not focus and users[name] > 1 and users[name] * len(members) >= _MOST_EDGES_OF_A_SET:
            junction = "target set", name
            if junction not in network:
                network.add_node(junction, junction=True)
                network.add_edges_from((junction, node.name, {"capability": each.name}) for node, each in members)
            network.add_edge(source.name, junction, **facts, excludes_self=match.excludes_self)
            continue
        for target, capability in members:
            key = f"{requirement.name}->{capability.name}"
            is_shown = view.is_central(source) or target in (view.focused or ())
            is_excluded = match.excludes_self and target is source.template
            if is_shown and not is_excluded and not network.has_edge(source.name, target.name, key):
                network.add_edge(source.name, target.name, key, **facts, capability=capability.name)
    return network


def plan_network(plan: Plan, focus: Sequence[str]) -> nx.MultiDiGraph[Any]:
    hosting = Hosting.around(plan, focus)
    network: nx.MultiDiGraph[Any] = nx.MultiDiGraph(status=plan.status)
    for name, instance in hosting.plan.instances.items():
        network.add_node(
            name,
            template=instance.template,
            type=hosting.type_of(name) or None,
            index=instance.index,
            existing=instance.existing,
            properties=_plain(instance.properties),
            attributes=_plain(instance.attributes),
        )
    for each in hosting.plan.relationships:
        network.add_edge(
            each.source,
            each.target,
            requirement=each.requirement,
            capability=each.capability,
            relationship=each.type,
            conditional=each.conditional,
            implicit=each.implicit,
        )
    return network


def _plain(values: Mapping[str, Value]) -> dict[str, Any]:
    return {name: to_plain(value) for name, value in values.items()}
