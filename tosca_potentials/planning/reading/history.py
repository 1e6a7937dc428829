"""What the previous plan and the excluded instances mean for a new plan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from tosca_potentials.planning.search.problem import SELECTION, Family, Past
from tosca_potentials.topology.plans import Plan

Identity = tuple[str, int]
"""A template's name and an index."""


def identity_of(name: str, previous: Plan | None) -> Identity | None:
    if previous is not None and name in previous.instances:
        return previous.instances[name].template, previous.instances[name].index
    template, _, index = name.rpartition("_")
    is_index = index.isascii() and index.isdecimal() and len(index) < 18 and index == str(int(index))
    return (template, int(index)) if is_index else None


class History:
    def __init__(self, previous: Plan | None, excluded: Collection[str]) -> None:
        self._previous = previous
        self.barred: dict[str, set[int]] = {}
        for template, index in filter(None, (identity_of(name, previous) for name in excluded)):
            self.barred.setdefault(template, set()).add(index)
        self.names: dict[Identity, str] = {}
        self.indexes: dict[str, list[int]] = {}
        """Those of the previous plan that are not excluded."""
        for instance in previous.instances.values() if previous else ():
            if instance.index not in self.barred.get(instance.template, ()):
                self.names[instance.template, instance.index] = instance.name
                self.indexes.setdefault(instance.template, []).append(instance.index)
        for _, _, target in self._links():
            if target not in self.names and target[1] not in self.barred.get(target[0], ()):
                self.names[target] = f"{target[0]}_{target[1]}"
                self.indexes.setdefault(target[0], []).append(target[1])

    def _links(self) -> Iterator[tuple[Identity, str, Identity]]:
        previous = self._previous
        if previous is None:
            return
        links = [(each.source, each.requirement, each.target) for each in previous.relationships]
        links += [(each.name, SELECTION, each.selected) for each in previous.instances.values() if each.selected]
        for source, requirement, target in links:
            start, end = identity_of(source, previous), identity_of(target, previous)
            if start and end:
                yield start, requirement, end

    def pasts(self, family_of: Callable[[Identity], Family | None]) -> tuple[list[Past], int]:
        """The relationships that may be kept, and the number of those between surviving instances that cannot."""
        pasts, lost = [], 0
        for start, requirement, end in self._links():
            source, target = family_of(start), family_of(end)
            if source is None or target is None or source.existing:
                continue
            needs = (need for kind in source.kinds_at(start[1]) for need in kind.needs if need.name == requirement)
            ports = [port for kind in target.kinds_at(end[1]) for port in kind.ports.values()]
            if any(port in each.targets.penalties for need in needs for each in need.demands for port in ports):
                pasts.append(Past(source, start[1], requirement, target, end[1]))
            else:
                lost += requirement != SELECTION
        return pasts, lost
