"""Splits a problem into components that can be decided apart from each other."""

from __future__ import annotations

from collections.abc import Hashable

from attrs import Factory, define

from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.elements import Need, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.problem import Problem
from tosca_potentials.solver.ties import Ties

_INDEPENDENT = "needs that share nothing"


@define(eq=False)
class Component:
    """Needs and variable templates that constraints tie together. The fixed templates belong to no component."""

    network: Network
    is_trivial: bool = False
    """Its needs share nothing, so that giving each link its best target is optimal."""
    needs: list[Need] = Factory(list)
    variable: list[Template] = Factory(list)
    anchors: dict[Hashable, list[Hashable]] = Factory(dict)
    constraints: list[Constraint] = Factory(list)


def decompose(problem: Problem, network: Network) -> list[Component]:
    """Returns the components in the order of their first needs. All needs that share nothing are one component."""
    ties = Ties(network)
    constraints = [constraint for constraint in problem.constraints if constraint.holds(network)]
    for template in network.variable:
        ties.join(template, ())
        if network.certain(template) < network.least[template]:
            constraints.append(AtLeastConstraint([template], network.least[template]))
    for need in network.needs:
        _tie_to_variable_ends(need, ties)
    for constraint in constraints:
        constraint.tie(ties)

    components: dict[Hashable, Component] = {}

    def component_of(item: Hashable) -> Component:
        key = ties.sets.find(item) if item in ties.sets else _INDEPENDENT
        if key not in components:
            components[key] = Component(network, is_trivial=key is _INDEPENDENT)
        return components[key]

    for anchors in ties.anchors.values():
        for anchor in anchors:
            ties.join(anchor, ())
    for need in network.needs:
        component_of(need).needs.append(need)
    for template in network.variable:
        component_of(template).variable.append(template)
    for constraint in constraints:
        for anchor in ties.anchors.get(constraint, ()):
            component = component_of(anchor)
            if constraint not in component.anchors:
                component.constraints.append(constraint)
            component.anchors.setdefault(constraint, []).append(anchor)
    return list(components.values())


def _tie_to_variable_ends(need: Need, ties: Ties) -> None:
    network = ties.network
    if len(need.demands) > 1:
        ties.join(need, ())
    if not network.variable:
        return
    if need.source in network.variable:
        ties.join(need, [need.source])
    for demand in need.demands:
        for tier in demand.targets.tiers:
            if templates := network.variable_in(tier.port_list):
                if tier.port_list not in ties.sets:
                    ties.join(tier.port_list, templates)
                ties.join(need, [tier.port_list])
