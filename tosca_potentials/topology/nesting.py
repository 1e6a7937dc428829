"""Sorts the records of a plan by their service: the outermost one, or the one inside a substituted instance."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.topology.instance_ids import inner_prefix, outer_name
from tosca_potentials.topology.plans import Instance, Plan, Relationship


class Nesting:
    """Which instances of a plan are inside which. A service is known by its substituted instance's name, or None."""

    def __init__(self, plan: Plan, offers: Sequence[Offer]) -> None:
        self._plan = plan
        self._offers = offers
        self._offer_by_file: dict[str, Offer | None] = {}
        self.owners = {name: owner for name in plan.instances if "/" in name and (owner := self._owner_of(name))}
        """For each instance inside another, the name of that one."""

    def _owner_of(self, name: str) -> str | None:
        instances = self._plan.instances
        template = instances[name].template
        outer = outer_name(name)
        while outer is not None:
            if outer in instances and template.startswith(inner_prefix(instances[outer].template)):
                return outer
            outer = outer_name(outer)
        return None

    def instances_by_owner(self) -> dict[str | None, list[Instance]]:
        """Returns the instances of each service. Those of the inventory are with the outermost one's."""
        by_owner: dict[str | None, list[Instance]] = {}
        for name, instance in self._plan.instances.items():
            by_owner.setdefault(self.owners.get(name), []).append(instance)
        return by_owner

    def positions_by_owner(self) -> dict[str | None, list[int]]:
        """Returns the positions of the relationships that start in each service."""
        by_owner: dict[str | None, list[int]] = {}
        for position, relationship in enumerate(self._plan.relationships):
            by_owner.setdefault(self.owners.get(relationship.source), []).append(position)
        return by_owner

    def offer_of(self, name: str) -> Offer | None:
        """Returns the offer that an instance says it is expanded with.

        The plan may have been made in another folder, so this is the file whose path has the longest end in common.
        """
        file = self._plan.instances[name].substitution
        if file is None:
            return None
        if file not in self._offer_by_file:
            namesakes = self._offers_by_last_step.get(_steps(file)[-1], [])
            self._offer_by_file[file] = max(
                namesakes, key=lambda offer: (offer.name == file, _common_end(file, offer.name)), default=None
            )
        return self._offer_by_file[file]

    @cached_property
    def _offers_by_last_step(self) -> dict[str, list[Offer]]:
        offers: dict[str, list[Offer]] = {}
        for offer in self._offers:
            offers.setdefault(_steps(offer.name)[-1], []).append(offer)
        return offers

    def owners_of(self, name: str) -> Iterator[str]:
        """Yields the instances that an instance is inside, the nearest first."""
        while name in self.owners:
            name = self.owners[name]
            yield name

    def outer_target(self, relationship: Relationship) -> tuple[str, list[str]]:
        """Follows capability mappings outwards from an inner target, until the source's service can see the instance.

        Returns that instance, and its capabilities that lead to the stated one. An empty name stands for any capability.
        """
        instances = self._plan.instances
        target, capabilities = relationship.target, [relationship.capability]
        for owner in self.owners_of(target):
            offer = self.offer_of(owner)
            if offer is None or relationship.source.startswith(inner_prefix(owner)):
                break
            inner_template = instances[target].template.removeprefix(inner_prefix(instances[owner].template))
            mapped = [
                name
                for name, (template, capability) in offer.mappings.capabilities.items()
                if template.name == inner_template and (capability.name in capabilities or capabilities == [""])
            ]
            if not mapped:
                break
            target, capabilities = owner, mapped
        return target, capabilities


def _steps(path: str) -> list[str]:
    return re.split(r"[/\\!:]", path)


def _common_end(first: str, second: str) -> int:
    """Returns how many steps two paths have in common at their ends."""
    first_steps, second_steps = _steps(first), _steps(second)
    common = 0
    while first_steps and second_steps and first_steps.pop() == second_steps.pop():
        common += 1
    return common
