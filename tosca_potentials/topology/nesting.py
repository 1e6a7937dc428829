"""Sorts the records of a plan into levels: the outermost service, and one inside each substituted instance."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.topology.plans import Instance, Plan, Relationship

OUTERMOST = ""


class Nesting:
    def __init__(self, plan: Plan, offers: Sequence[Offer]) -> None:
        self._plan = plan
        self._by_file_name: dict[str, list[Offer]] = {}
        for offer in offers:
            self._by_file_name.setdefault(_steps_back(offer.name)[0], []).append(offer)
        self._found: dict[str, Offer | None] = {}
        self.owners = {name: owner for name in plan.instances if "/" in name and (owner := self._owner(name))}
        """For each instance inside another, the name of that one."""
        self.instances: dict[str, list[Instance]] = {OUTERMOST: []}
        self.relationships: dict[str, list[tuple[int, Relationship]]] = {OUTERMOST: []}
        """With their positions, on the level of their source."""
        owner_of = self.owners.get
        for name, instance in plan.instances.items():
            self.instances.setdefault(owner_of(name, OUTERMOST), []).append(instance)
        for each in enumerate(plan.relationships):
            self.relationships.setdefault(owner_of(each[1].source, OUTERMOST), []).append(each)

    def _owner(self, name: str) -> str | None:
        instances = self._plan.instances
        template = instances[name].template
        while name := name.rpartition("/")[0]:
            if name in instances and template.startswith(f"{instances[name].template}/"):
                return name
        return None

    def offer(self, name: str) -> Offer | None:
        """The one that an instance says it is expanded with. The plan may have been made in another folder."""
        file = self._plan.instances[name].substitution
        if file is not None and file not in self._found:
            steps = _steps_back(file)
            self._found[file] = max(
                self._by_file_name.get(steps[0], ()),
                key=lambda offer: (offer.name == file, _shared_steps(steps, _steps_back(offer.name))),
                default=None,
            )
        return None if file is None else self._found[file]

    def outwards(self, name: str) -> Iterator[str]:
        """The instances that it is inside, the nearest first."""
        while name := self.owners.get(name, OUTERMOST):
            yield name

    def lifted(self, relationship: Relationship) -> tuple[str, list[str]]:
        """The target as its source's service knows it, and the capabilities of it that are mapped to the stated one."""
        target, capabilities = relationship.target, [relationship.capability]
        around = set(self.outwards(relationship.source))
        for owner in self.outwards(target):
            offer = self.offer(owner)
            if owner in around or offer is None:
                break
            inner = self._plan.instances[target].template.removeprefix(f"{self._plan.instances[owner].template}/")
            mapped = [
                name
                for name, (node, capability) in offer.mappings.capabilities.items()
                if node.name == inner and (capability.name in capabilities or capabilities == [""])
            ]
            if not mapped:
                break
            target, capabilities = owner, mapped
        return target, capabilities


def _steps_back(file: str) -> list[str]:
    return re.split(r"[/\\!:]", file)[::-1]


def _shared_steps(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))
