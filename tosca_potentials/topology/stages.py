"""The order in which to deploy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tosca_potentials.algorithms.topological_order import layers
from tosca_potentials.topology.plans import Instance, Relationship


class Staging(NamedTuple):
    stages: tuple[tuple[str, ...], ...]
    cycles: list[list[str]]
    """The instances that share a stage because they depend on each other."""


def stages(instances: Mapping[str, Instance], relationships: Iterable[Relationship]) -> Staging:
    """Targets come before their sources. Existing instances are there already."""
    targets: dict[str, list[str]] = {name: [] for name, instance in instances.items() if not instance.existing}
    for relationship in relationships:
        if relationship.source in targets and relationship.target in targets:
            targets[relationship.source].append(relationship.target)
    depth, cycles = layers(targets)
    staged: list[list[str]] = [[] for _ in range(max(depth.values(), default=-1) + 1)]
    for name in targets:
        staged[depth[name]].append(name)
    return Staging(tuple(map(tuple, staged)), cycles)
