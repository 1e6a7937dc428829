"""Converts graphs, plans and steps to networkx graphs. Their attributes are plain data, with no secret in them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

import networkx as nx
from attrs import frozen

from tosca_potentials.export.graph_view import GraphView
from tosca_potentials.export.json_text import Record
from tosca_potentials.export.set_names import SetMembers, SetNames
from tosca_potentials.export.value_records import plain_values
from tosca_potentials.potentials.graph import Requirement
from tosca_potentials.potentials.matcher import Match

if TYPE_CHECKING:
    from tosca_potentials.deployment.steps import Steps
    from tosca_potentials.export.plan_view import PlanView

_MIN_EDGES_FOR_A_JUNCTION = 100_000


@frozen
class _SetUse:
    """One assignment's use of one target set."""

    requirement: Requirement
    match: Match
    set_name: str
    conditional: bool

    def edge_attributes(self) -> Record:
        relationship_type = self.match.assignment.relationship.type
        return {
            "requirement": self.requirement.name,
            "relationship": relationship_type and self.requirement.source.graph.type_name(relationship_type),
            "conditional": self.conditional,
            "implicit": self.match.assignment.implicit,
        }


def graph_network(view: GraphView, expand: bool) -> nx.MultiDiGraph[Hashable]:
    """Returns a node for each template, by its name, and an edge for each potential.

    Unless `expand`, a huge shared set becomes a junction: the node ("target set", name), which no template can be.
    """
    network: nx.MultiDiGraph[Hashable] = nx.MultiDiGraph(name=view.graph.name)
    for node in view.requirements:
        network.add_node(
            node.name, type=node.type_name, existing=node.existing, properties=plain_values(node.properties)
        )
    set_names = SetNames()
    uses = list(_set_uses(view, set_names))
    user_counts = Counter(use.set_name for use in uses)
    for use in uses:
        members, users = set_names.members[use.set_name], user_counts[use.set_name]
        is_huge = users > 1 and users * len(members) >= _MIN_EDGES_FOR_A_JUNCTION
        if is_huge and not expand and not view.focus:
            _add_edge_to_junction(network, use, members)
        else:
            _add_edges_to_members(network, use, members, view)
    return network


def _set_uses(view: GraphView, set_names: SetNames) -> Iterator[_SetUse]:
    """Yields for each requirement its certain sets first, so that a potential in both kinds counts as certain."""
    for requirements in view.requirements.values():
        for requirement in requirements:
            for match in requirement.assignments:
                if match.targets:
                    yield _SetUse(requirement, match, set_names.name(match.targets), conditional=False)
            for match in requirement.assignments:
                if match.conditional_targets:
                    yield _SetUse(requirement, match, set_names.name(match.conditional_targets), conditional=True)


def _add_edge_to_junction(network: nx.MultiDiGraph[Hashable], use: _SetUse, members: SetMembers) -> None:
    junction = "target set", use.set_name
    if junction not in network:
        network.add_node(junction, junction=True)
        for node, capability in members:
            network.add_edge(junction, node.name, capability=capability.name)
    source = use.requirement.source
    network.add_edge(source.name, junction, **use.edge_attributes(), excludes_self=use.match.excludes_self)


def _add_edges_to_members(
    network: nx.MultiDiGraph[Hashable], use: _SetUse, members: SetMembers, view: GraphView
) -> None:
    source, attributes = use.requirement.source.template, use.edge_attributes()
    for target, capability in members:
        key = f"{use.requirement.name}->{capability.name}"
        is_shown = view.is_in_focus(source) or view.is_in_focus(target)
        is_excluded = use.match.excludes_self and target is source
        if is_shown and not is_excluded and not network.has_edge(source.name, target.name, key):
            network.add_edge(source.name, target.name, key, **attributes, capability=capability.name)


def plan_network(view: PlanView) -> nx.MultiDiGraph[Hashable]:
    """Returns a node for each instance, by its name, and an edge for each relationship."""
    network: nx.MultiDiGraph[Hashable] = nx.MultiDiGraph(status=view.plan.status)
    for name, instance in view.plan.instances.items():
        network.add_node(
            name,
            template=instance.template,
            type=view.type_of(name) or None,
            index=instance.index,
            existing=instance.existing,
            properties=plain_values(instance.properties),
            attributes=plain_values(instance.attributes),
        )
    for relationship in view.plan.relationships:
        network.add_edge(
            relationship.source,
            relationship.target,
            requirement=relationship.requirement,
            capability=relationship.capability,
            relationship=relationship.type,
            conditional=relationship.conditional,
            implicit=relationship.implicit,
        )
    return network


def steps_network(steps: Steps) -> nx.MultiDiGraph[Hashable]:
    """Returns a node for each step, by its id, with an edge from each step that it waits for."""
    network: nx.MultiDiGraph[Hashable] = nx.MultiDiGraph()
    for step in steps:
        network.add_node(step.id, instance=step.instance, host=step.host, operation=step.operation)
        network.add_edges_from((earlier, step.id) for earlier in step.after)
    return network
