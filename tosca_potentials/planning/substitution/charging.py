"""Lets the outermost search see what inner instances allocate at the targets that are handed down to them."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy

from attrs import evolve

from tosca_potentials.checking.capacity import Capacities, written_like
from tosca_potentials.model.evaluation.subjects import CapabilityAt
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import End, LiveLink
from tosca_potentials.topology.plans import Plan, Relationship
from tosca_potentials.topology.wiring import amount_of
from tosca_potentials.values.data import Value
from tosca_potentials.values.expressions import Constant
from tosca_potentials.values.scalars import Amount

Charges = Mapping[Assignment, Mapping[str, Value]]
"""For assignments of the outermost service, the allocations that replace their own."""


def charges_in(topology: BoundPlan) -> Charges:
    """Where the instances of a template differ, each is charged the most that any takes."""
    capacities = Capacities(topology)
    sums: dict[tuple[LiveLink, str], Amount] = {}
    for link in (link for level in topology.levels[1:] for link in level.links):
        root = link
        while root.origin is not None:
            root = root.origin
        is_charged = root.source.level.owner is None and root.capability is link.capability
        for name in topology.allocation(link) if is_charged else ():
            taken = capacities.taken(link, End(link.target.real, link.capability.name), name)
            sums[root, name] = sums.get((root, name), 0) + taken
    charges: dict[Assignment, dict[str, Value]] = {}
    for (root, name), amount in sorted(sums.items(), key=lambda each: each[1]):
        target = CapabilityAt(root.target.at, root.capability)
        capacity = topology.wiring(root.source.level).read(target, "get_property", name)
        if root.assignment is not None and amount_of(capacity) is not None:
            charges.setdefault(root.assignment, {})[name] = written_like(capacity, amount)
    return charges


def charged(graph: Graph, charges: Charges) -> Graph:
    """For the search alone: it has the potentials of the design, with the larger allocations."""
    matcher = copy(graph.analysis.matcher)
    matcher.matches = dict(matcher.matches)
    for assignment, amounts in charges.items():
        written = {name: Constant(amount, assignment.at) for name, amount in amounts.items()}
        twin = evolve(assignment, allocation={**assignment.allocation, **written})
        matcher.matches[assignment] = matcher.matches[twin] = evolve(matcher.matches[assignment], assignment=twin)
    return evolve(graph, analysis=evolve(graph.analysis, matcher=matcher))


def uncharged(plan: Plan, graph: Graph, charges: Charges) -> Plan:
    """A plan for the charged graph as one for the design, where the inner relationships state those allocations."""

    def own(record: Relationship) -> Relationship:
        need = graph.service.nodes[plan.instances[record.source].template].requirements[record.requirement]
        names = charges.get(need.assignments[record.assignment or 0], ())
        return evolve(record, allocation={name: each for name, each in record.allocation.items() if name not in names})

    relationships = (own(each) if each.allocation else each for each in plan.relationships)
    return evolve(plan, relationships=tuple(relationships), graph=graph)
