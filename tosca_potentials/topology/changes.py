"""What a plan changes from the one before it."""

from __future__ import annotations

from itertools import zip_longest

from tosca_potentials.topology.plans import Changes, Move, Plan

SELECTED = "(selected)"
"""Stands for the requirement in a move of a `select` template's instance to another node."""


def changes(previous: Plan, plan: Plan) -> Changes:
    """The relationships of an instance that is created or removed come and go with it, and are not moves."""
    before, after = _targets(previous), _targets(plan)
    created = tuple(
        name for name, each in plan.instances.items() if name not in previous.instances and not each.existing
    )
    removed = tuple(
        name for name, each in previous.instances.items() if name not in plan.instances and not each.existing
    )
    moved = []
    for source, requirement in after | before:
        if source in plan.instances and source in previous.instances and not plan.instances[source].existing:
            old, new = before.get((source, requirement), {}), after.get((source, requirement), {})
            ends = zip_longest([each for each in old if each not in new], [each for each in new if each not in old])
            moved += [Move(source, requirement, *each) for each in ends]
    return Changes(created, removed, tuple(moved))


def _targets(plan: Plan) -> dict[tuple[str, str], dict[str, None]]:
    targets = {(name, SELECTED): {each.selected: None} for name, each in plan.instances.items() if each.selected}
    for each in plan.relationships:
        targets.setdefault((each.source, each.requirement), {})[each.target] = None
    return targets
