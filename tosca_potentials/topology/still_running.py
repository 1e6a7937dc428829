"""Says which instances of a plan still run, once some are excluded or have left the design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.topology.instance_ids import outer_name


def still_running(previous: BoundPlan, excluded: Collection[str]) -> set[str]:
    """Returns the names of the instances that are not gone, and that stand on nothing that is.

    An instance stands on its hosts, on the node that it has selected, and on the substituted instance that it is inside.
    One that follows another, as a port does its VM, stands on that too.
    """
    instances = previous.all_instances()
    guests: dict[BoundInstance, list[BoundInstance]] = {}
    for instance in instances:
        for support in _supports(instance):
            guests.setdefault(support, []).append(instance)
    names = set(excluded)
    down = {
        instance
        for instance in instances
        if not names.isdisjoint((instance.name, instance.bound_template.name, instance.bound_template.stem))
    }
    down.update(_without_their_support(previous))
    waiting = list(down)
    for support in waiting:
        newly_down = [guest for guest in guests.get(support, ()) if guest not in down]
        down.update(newly_down)
        waiting += newly_down
    return {instance.name for instance in previous.planned_instances() if instance not in down}


def stopped_with_each(running: Collection[str]) -> Counter[str]:
    """Counts, for each running instance, those that stop if it is left out: itself, and all that run inside it."""
    counts = Counter(running)
    for name in running:
        outer = outer_name(name)
        while outer and outer in running:
            counts[outer] += 1
            outer = outer_name(outer)
    return counts


def _supports(instance: BoundInstance) -> list[BoundInstance]:
    followed = instance.template.service.follows.get(instance.template)
    supports = [
        relationship.end
        for relationship in instance.relationships()
        if relationship.is_hosting or (followed is not None and relationship.assignment is followed)
    ]
    if instance.has_selected:
        supports.append(instance.real)
    if instance.service.owner is not None:
        supports.append(instance.service.owner)
    return supports


def _without_their_support(previous: BoundPlan) -> list[BoundInstance]:
    """Returns the instances whose host, or selected node, is no longer in the design."""
    found = [
        instance for instance in previous.planned_instances() if instance.record.selected and not instance.has_selected
    ]
    for record in previous.plan.relationships:
        source = previous.instance(record.source)
        if source is not None and previous.instance(record.target) is None:
            requirement = source.template.requirements.get(record.requirement)
            if requirement is not None and any(assignment.is_hosting for assignment in requirement.assignments):
                found.append(source)
    return found
