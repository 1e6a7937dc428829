"""Orders items after those that they depend on, and finds the cycles among them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from typing import Generic, TypeVar

from attrs import frozen

Item = TypeVar("Item", bound=Hashable)


@frozen
class TopologicalOrder(Generic[Item]):
    """The items of a directed graph by their depth."""

    depth: dict[Item, int]
    """0 for an item that depends on nothing, and else one more than its deepest dependency. A cycle has one depth."""
    cycles: list[list[Item]]
    """The strongly connected components of two or more items. An item that only depends on itself is no cycle."""

    def layers(self) -> list[list[Item]]:
        """Returns the items of each depth, from 0 upwards."""
        layers: list[list[Item]] = [[] for _ in range(max(self.depth.values(), default=-1) + 1)]
        for item, depth in self.depth.items():
            layers[depth].append(item)
        return layers


def topological_order(depends_on: Mapping[Item, Collection[Item]]) -> TopologicalOrder[Item]:
    """Orders the keys in linear time, and keeps their order in the result. Every dependency must be a key too."""
    depth = _acyclic_depths(depends_on)
    cycles: list[list[Item]] = []
    if len(depth) < len(depends_on):
        cycles = _cycles_among([item for item in depends_on if item not in depth], depends_on)
        depth = _condensed_depths(depends_on, cycles)
    return TopologicalOrder({item: depth[item] for item in depends_on}, cycles)


def cycle_through(component: Collection[Item], depends_on: Mapping[Item, Collection[Item]]) -> list[Item]:
    """Returns one cycle within a strongly connected component, in which each item depends on the next."""
    members = set(component)
    position: dict[Item, int] = {}
    item = next(iter(component))
    while item not in position:
        position[item] = len(position)
        item = next(other for other in depends_on[item] if other in members and other != item)
    return list(position)[position[item] :]


def _acyclic_depths(depends_on: Mapping[Item, Collection[Item]]) -> dict[Item, int]:
    """Returns the depths by Kahn's algorithm, which leaves out what is on a cycle or depends on one."""
    dependants: dict[Item, list[Item]] = {}
    unordered = {item: len(dependencies) for item, dependencies in depends_on.items()}
    for item, dependencies in depends_on.items():
        for dependency in dependencies:
            dependants.setdefault(dependency, []).append(item)
    ready = [item for item, number in unordered.items() if number == 0]
    depth = dict.fromkeys(ready, 0)
    for item in ready:
        for dependant in dependants.get(item, ()):
            unordered[dependant] -= 1
            if unordered[dependant] == 0:
                depth[dependant] = depth[item] + 1
                ready.append(dependant)
    return depth


def _cycles_among(items: list[Item], depends_on: Mapping[Item, Collection[Item]]) -> list[list[Item]]:
    import networkx

    position = {item: number for number, item in enumerate(items)}
    edges = [(position[item], position[other]) for item in items for other in depends_on[item] if other in position]
    components = networkx.strongly_connected_components(networkx.DiGraph(edges))
    cycles = sorted(sorted(component) for component in components if len(component) > 1)
    return [[items[number] for number in cycle] for cycle in cycles]


def _condensed_depths(depends_on: Mapping[Item, Collection[Item]], cycles: list[list[Item]]) -> dict[Item, int]:
    """Returns the depths when each cycle counts as one item."""
    representative = {item: item for item in depends_on}
    for cycle in cycles:
        representative.update(dict.fromkeys(cycle, cycle[0]))
    condensed: dict[Item, list[Item]] = {}
    for item, dependencies in depends_on.items():
        own = representative[item]
        condensed.setdefault(own, []).extend(
            representative[other] for other in dependencies if representative[other] != own
        )
    depth = _acyclic_depths(condensed)
    return {item: depth[representative[item]] for item in depends_on}
