"""Puts things after those that they depend on."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T", bound=Hashable)


class Layers(NamedTuple, Generic[T]):
    depth: dict[T, int]
    """0 for what depends on nothing. The members of a cycle share a depth."""
    cycles: list[list[T]]
    """The largest sets of two or more that all depend on each other."""


def layers(depends_on: Mapping[T, Iterable[T]]) -> Layers[T]:
    """Everything that is depended on must be a key too."""
    depth = _depths(depends_on)
    if len(depth) == len(depends_on):
        return Layers(depth, [])
    import networkx

    left = [each for each in depends_on if each not in depth]
    place = {each: position for position, each in enumerate(left)}
    graph = networkx.DiGraph(
        (place[each], place[other]) for each in left for other in depends_on[each] if other in place
    )
    found = sorted(sorted(each) for each in networkx.strongly_connected_components(graph) if len(each) > 1)
    cycles = [[left[position] for position in each] for each in found]
    leader = {each: each for each in depends_on} | {each: cycle[0] for cycle in cycles for each in cycle}
    condensed: dict[T, list[T]] = {}
    for each, others in depends_on.items():
        condensed.setdefault(leader[each], []).extend(leader[one] for one in others if leader[one] != leader[each])
    depth = _depths(condensed)
    return Layers({each: depth[leader[each]] for each in depends_on}, cycles)


def _depths(depends_on: Mapping[T, Iterable[T]]) -> dict[T, int]:
    """Leaves out what is on a cycle or depends on one."""
    dependants: dict[T, list[T]] = {}
    missing = dict.fromkeys(depends_on, 0)
    for each, others in depends_on.items():
        for other in others:
            dependants.setdefault(other, []).append(each)
            missing[each] += 1
    ready = [each for each, number in missing.items() if not number]
    depth = dict.fromkeys(ready, 0)
    for each in ready:
        for dependant in dependants.get(each, ()):
            missing[dependant] -= 1
            if not missing[dependant]:
                depth[dependant] = depth[each] + 1
                ready.append(dependant)
    return depth
