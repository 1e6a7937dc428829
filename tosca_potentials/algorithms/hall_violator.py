"""Finds demands that together exceed the capacity open to them, which proves by Hall's theorem that not all can be met."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TypeVar

Bin = TypeVar("Bin", bound=Hashable)


def hall_violator(demands: Mapping[frozenset[Bin], int], capacities: Mapping[Bin, int]) -> set[frozenset[Bin]]:
    """Returns choices of bins whose demands add up to more than their bins hold. It is empty if all demands can be met.

    `demands` says how many items must go into some bin of each choice.
    """
    free = dict(capacities)
    all_fit_greedily = True
    for choice in sorted(demands, key=len):
        unmet = demands[choice]
        if unmet > sum(capacities[bin_] for bin_ in choice):
            return {choice}
        for bin_ in choice:
            taken = min(unmet, free[bin_])
            unmet -= taken
            free[bin_] -= taken
        all_fit_greedily = all_fit_greedily and unmet == 0
    return set() if all_fit_greedily else _by_maximum_flow(demands, capacities)


def _by_maximum_flow(demands: Mapping[frozenset[Bin], int], capacities: Mapping[Bin, int]) -> set[frozenset[Bin]]:
    """Returns the choices that unmet demand can reach by moving other demand. They are the same for every maximum flow."""
    import networkx

    source, sink = object(), object()
    network: networkx.DiGraph[Hashable] = networkx.DiGraph()
    network.add_edges_from((source, choice, {"capacity": demand}) for choice, demand in demands.items())
    network.add_edges_from((choice, bin_) for choice in demands for bin_ in choice)
    network.add_edges_from((bin_, sink, {"capacity": capacity}) for bin_, capacity in capacities.items())
    _, flows = networkx.maximum_flow(network, source, sink)
    violator = {choice for choice, demand in demands.items() if flows[source][choice] < demand}
    unvisited = list(violator)
    visited_bins: set[Bin] = set()
    while unvisited:
        for bin_ in unvisited.pop() - visited_bins:
            visited_bins.add(bin_)
            for choice in network.predecessors(bin_):
                if isinstance(choice, frozenset) and flows[choice][bin_] and choice not in violator:
                    violator.add(choice)
                    unvisited.append(choice)
    return violator
