"""Gives names to target sets, so that a set which many requirements share is written once."""

from __future__ import annotations

from collections.abc import Hashable

from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.pools import TargetSet

SetMembers = tuple[tuple[NodeTemplate, Capability], ...]


class SetNames:
    """Names sets `s0`, `s1` and so on, in the order in which they are met. Sets with the same members get one name."""

    def __init__(self) -> None:
        self.members: dict[str, SetMembers] = {}
        """The members of each set that was named."""
        self._by_set: dict[TargetSet, str] = {}
        self._by_fingerprint: dict[Hashable, str] = {}
        self._by_members: dict[SetMembers, str] = {}

    def name(self, targets: TargetSet) -> str:
        name = self._by_set.get(targets)
        if name is None:
            # Many different filters may give one large set. Its fingerprint spares us listing it for each of them.
            fingerprint = targets.fingerprint()
            if fingerprint not in self._by_fingerprint:
                self._by_fingerprint[fingerprint] = self._name_of_members(targets)
            name = self._by_set[targets] = self._by_fingerprint[fingerprint]
        return name

    def _name_of_members(self, targets: TargetSet) -> str:
        members = tuple(targets)
        name = self._by_members.setdefault(members, f"s{len(self.members)}")
        self.members[name] = members
        return name
