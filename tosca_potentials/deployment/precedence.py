"""Decides which instances must run before which, also where their relationships form a cycle (TOSCA 1.3 §7.2.2)."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum

from attrs import frozen

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship

_Vertex = BoundInstance | tuple[BoundInstance]
"""An instance. A substituted one has a second vertex, a tuple, for what is done before the instances inside it."""


class _Strength(IntEnum):
    """On a cycle, the weakest needs give way first."""

    OPTIONAL = 0
    REQUIRED = 1
    HOSTING = 2


@frozen(eq=False)
class TargetNeed:
    """A source needs a target, because of a relationship."""

    source: BoundInstance
    target: BoundInstance
    relationship: BoundRelationship


@frozen(eq=False)
class Precedence:
    """The needs among some instances."""

    owners: Mapping[BoundInstance, BoundInstance]
    """For each instance that is inside another of them, the nearest such one."""
    needs: list[TargetNeed]
    """The target starts before the source is created. These form no cycle."""
    cyclic_needs: dict[TargetNeed, bool]
    """The others, each with whether its target can at least be created before its source is configured."""


def precedence_among(
    instances: Collection[BoundInstance], stand_ins: Mapping[BoundInstance, BoundInstance]
) -> Precedence:
    """Orders instances by their relationships.

    `stand_ins` gives, for each of them and for each that one of them deploys by a workflow, the one that has the steps.
    """
    owners = {}
    for instance in instances:
        if owner := next((outer for outer in instance.service.owners() if outer in stand_ins), None):
            owners[instance] = owner
    opened = set(owners.values())

    def beginning(instance: BoundInstance) -> _Vertex:
        return (instance,) if instance in opened else instance

    def graph_of(needs: list[TargetNeed]) -> dict[_Vertex, list[_Vertex]]:
        graph: dict[_Vertex, list[_Vertex]] = {instance: [] for instance in instances}
        graph.update({beginning(owner): [] for owner in owners.values()})
        for instance, owner in owners.items():
            graph[beginning(instance)].append(beginning(owner))
            graph[owner].append(instance)
        for need in needs:
            graph[beginning(need.source)].append(need.target)
        return graph

    needs, cyclic = list(_needs(stand_ins)), []
    order = topological_order(graph_of(needs))
    for strength in _Strength:
        if not order.cycles:
            break
        cycle_of = {vertex: number for number, cycle in enumerate(order.cycles) for vertex in cycle}
        kept = []
        for need in needs:
            is_on_cycle = cycle_of.get(beginning(need.source), -1) == cycle_of.get(need.target)
            if is_on_cycle and _strength_of(need.relationship) == strength:
                cyclic.append(need)
            else:
                kept.append(need)
        needs = kept
        order = topological_order(graph_of(needs))
    depth = order.depth
    return Precedence(owners, needs, {need: depth[beginning(need.target)] <= depth[need.source] for need in cyclic})


def target_among(relationship: BoundRelationship, instances: Collection[BoundInstance]) -> BoundInstance | None:
    """Returns the outermost end of a relationship that is one of the instances."""
    if relationship.target.real in instances:
        return relationship.target.real
    return next((end.real for end, _ in relationship.inner_ends if end.real in instances), None)


def _needs(stand_ins: Mapping[BoundInstance, BoundInstance]) -> Iterator[TargetNeed]:
    for instance, source in stand_ins.items():
        for relationship in instance.relationships():
            target = target_among(relationship, stand_ins)
            if target is not None and stand_ins[target] is not source:
                yield TargetNeed(source, stand_ins[target], relationship)


def _strength_of(relationship: BoundRelationship) -> _Strength:
    if relationship.is_hosting:
        return _Strength.HOSTING
    is_required = relationship.assignment is not None and relationship.assignment.is_required
    return _Strength.REQUIRED if is_required else _Strength.OPTIONAL
