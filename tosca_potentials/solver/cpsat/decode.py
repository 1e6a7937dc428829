"""Turns the counts and flows that CP-SAT has found into instances and links."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice

from tosca_potentials.solver.cpsat.model import Arc, InstanceGroup, Model
from tosca_potentials.solver.cpsat.patterns import Pattern
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.state import Link


def create_instances(model: Model, values: Sequence[int]) -> dict[InstanceGroup, list[Instance]]:
    """Creates the new instances in the model's state, and returns all the instances of each group."""
    state = model.state
    groups = [group for groups in model.groups_by_template.values() for group in groups]
    instances = {group: list(group.present) for group in groups}
    for group in groups:
        for _ in range(group.new.value(values)):
            instance = group.single or state.next_instance(group.template)
            state.create(instance)
            instances[group].append(instance)
    return instances


def deal_links(
    model: Model,
    values: Sequence[int],
    instances: Mapping[InstanceGroup, Sequence[Instance]],
    patterns: Mapping[InstanceGroup, Sequence[Pattern]],
) -> Iterator[Link]:
    """Yields links that have the flows. They keep every constraint if the model is exact, and otherwise most."""
    targets_of: dict[Arc, list[Instance]] = {}
    for group, group_patterns in patterns.items():
        hosts = iter(instances[group])
        for pattern in group_patterns:
            for host in islice(hosts, pattern.uses.value(values)):
                for arc, number in pattern.links:
                    targets_of.setdefault(arc, []).extend([host] * number)
    turns = {group: cycle(members) for group, members in instances.items()}
    for (group, need), arcs in model.arcs_from.items():
        unserved = list(instances[group])
        for demand in need.demands:
            ends: list[tuple[Arc, Instance]] = []
            for arc in arcs:
                if arc.demand is demand and (flow := arc.flow.value(values)):
                    targets = list(islice(targets_of.get(arc) or turns[arc.target], flow))
                    if demand.count > 1:
                        # Links to one target follow each other, so that they go to different sources.
                        targets.sort(key=lambda target: target.number)
                    ends += [(arc, target) for target in targets]
            served = len(unserved) if len(need.demands) == 1 else -(-len(ends) // max(demand.count, 1))
            sources, unserved = unserved[:served], unserved[served:]
            for source, (arc, target) in zip(cycle(sources), ends):
                yield Link(source, demand, target, arc.port, arc.penalty)
