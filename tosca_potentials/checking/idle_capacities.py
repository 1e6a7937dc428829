"""Finds the capacities that a plan's relationships could take from and do not, so that their load of 0 can be shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.checking.capacity import Usage, capacity_of
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import Pool, Target
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance


def with_idle_capacities(topology: BoundPlan, usages: Sequence[Usage]) -> list[Usage]:
    """Returns the usages, and one of 0 for each other capacity of a listed instance that is among some potentials."""
    by_instance: dict[str, dict[tuple[str, str | None], Usage]] = {}
    for usage in usages:
        by_instance.setdefault(usage.instance, {})[usage.capability, usage.property] = usage
    offered = _capacities_among_potentials(topology)
    for name, instance in topology.instances.items():
        if name in topology.plan.instances and not instance.has_selected:
            for usage in _idle_usages(topology, instance, offered, by_instance.get(name, {})):
                by_instance.setdefault(name, {})[usage.capability, usage.property] = usage
    names = dict.fromkeys([*topology.plan.instances, *by_instance])
    return [usage for name in names if name in by_instance for usage in by_instance[name].values()]


def _idle_usages(
    topology: BoundPlan,
    instance: BoundInstance,
    offered: dict[Target, dict[str, None]],
    used: dict[tuple[str, str | None], Usage],
) -> Iterator[Usage]:
    for capability in instance.template.capabilities.values():
        names = offered.get(Target(instance.template, capability))
        if names is None:
            continue
        most = None if capability.occurrences is None else capability.occurrences.upper
        if most is not None and (capability.name, None) not in used:
            yield Usage(instance.name, capability.name, None, 0, most)
        for name in names:
            if (capability.name, name) not in used:
                total = capacity_of(topology, instance, capability, name)
                if amount_of(total) is not None:
                    yield Usage(instance.name, capability.name, name, 0, total)


def _capacities_among_potentials(topology: BoundPlan) -> dict[Target, dict[str, None]]:
    """Returns each capability that the plan's instances could lead to, with the properties that they would allocate."""
    matches: dict[Assignment, Match] = {}
    for service in topology.services:
        for template, bound_template in service.templates.items():
            if bound_template.instances:
                matches |= {
                    assignment: service.analysis.matcher.matches[assignment] for assignment in template.assignments
                }
    # Target sets are joined before they are listed, so that the work does not grow as sources times targets.
    joined: dict[tuple[Pool, tuple[str, ...]], int] = {}
    asked = {
        (targets, tuple(assignment.allocation)): None
        for assignment, match in matches.items()
        for targets in (match.targets, match.conditional_targets)
        if targets
    }
    for targets, names in asked:
        joined[targets.pool, names] = joined.get((targets.pool, names), 0) | targets.bits()
    offered: dict[Target, dict[str, None]] = {}
    for (pool, names), bits in joined.items():
        for position in positions_of(bits):
            offered.setdefault(pool.targets[position], {}).update(dict.fromkeys(names))
    return offered
