"""What a plan changes from the one before it."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest

from attrs import evolve

from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.topology.plans import Changes, Instance, Move, Plan, Relationship

SELECTED = "(selected)"
"""Stands for the requirement where an instance of a `select` template moves to another node."""


def changes(previous: Plan, plan: Plan) -> Changes:
    """Compares two plans. The relationships of an instance that is created or removed come and go with it."""
    before, after = targets_by_requirement(previous), targets_by_requirement(plan)
    moved = []
    for source, requirement in after | before:
        old, new = before.get((source, requirement), []), after.get((source, requirement), [])
        stays = source in plan.instances and source in previous.instances
        if old != new and stays and not plan.instances[source].existing:
            dropped, added = Counter(old) - Counter(new), Counter(new) - Counter(old)
            moved += [Move(source, requirement, *ends) for ends in zip_longest(dropped.elements(), added.elements())]
    return Changes(_only_in(plan, previous), _only_in(previous, plan), tuple(moved))


def _only_in(plan: Plan, other: Plan) -> tuple[str, ...]:
    return tuple(
        name for name, instance in plan.instances.items() if name not in other.instances and not instance.existing
    )


def targets_by_requirement(plan: Plan) -> dict[tuple[str, str], list[str]]:
    """Returns the targets of each instance and requirement. A selection counts as the requirement `SELECTED`."""
    targets = {(name, SELECTED): [instance.selected] for name, instance in plan.instances.items() if instance.selected}
    for relationship in plan.relationships:
        targets.setdefault((relationship.source, relationship.requirement), []).append(relationship.target)
    return targets


def before_changes(plan: Plan, made: Changes) -> Plan:
    """Returns the topology that a replan started from, but for the relationships of the instances that it removed."""
    created = set(made.created)
    instances = {name: instance for name, instance in plan.instances.items() if name not in created}
    for name in made.removed:
        if identity := InstanceId.parse(name):
            instances[name] = Instance(name, identity.template, identity.index)
    added = Counter((move.source, move.requirement, move.after) for move in made.moved)
    relationships = []
    for relationship in plan.relationships:
        ends = relationship.source, relationship.requirement, relationship.target
        if added[ends]:
            added[ends] -= 1
        elif relationship.source not in created:
            relationships.append(relationship)
    for move in made.moved:
        if move.requirement == SELECTED and move.source in instances:
            instances[move.source] = evolve(instances[move.source], selected=move.before)
        elif move.before is not None:
            relationships.append(Relationship(move.source, move.requirement, move.before))
    return evolve(plan, instances=instances, relationships=tuple(relationships), changes=None, runners_up=())
