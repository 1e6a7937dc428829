"""The order in which to deploy a plan's instances."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from attrs import frozen

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.topology.instance_ids import outer_name
from tosca_potentials.topology.plans import Instance, Relationship


@frozen
class Staging:
    """The instances of a plan in stages, each of which needs only earlier ones."""

    stages: tuple[tuple[str, ...], ...]
    cycles: list[list[str]]
    """The instances that share a stage because they depend on each other."""


def stages(instances: Mapping[str, Instance], relationships: Iterable[Relationship]) -> Staging:
    """Puts targets before their sources, and a substituted instance after those inside it. Existing ones get no stage."""
    targets: dict[str, list[str]] = {name: [] for name, instance in instances.items() if not instance.existing}
    for relationship in relationships:
        if relationship.source in targets and relationship.target in targets:
            targets[relationship.source].append(relationship.target)
    for name in targets:
        outer = outer_name(name)
        if outer in targets and instances[outer].substitution is not None:
            targets[outer].append(name)
    order = topological_order(targets)
    return Staging(tuple(map(tuple, order.layers())), order.cycles)
