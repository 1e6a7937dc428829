"""What a plan changes from the one before it."""

from __future__ import annotations

from collections import Counter
from itertools import zip_longest

from tosca_potentials.topology.plans import Changes, Move, Plan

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
