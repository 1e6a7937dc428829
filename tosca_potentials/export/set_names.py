"""Names target sets in the order in which they are met. Sets with the same members get one name."""

from __future__ import annotations

from tosca_potentials.potentials.pools import Target, TargetSet


class SetNames:
    def __init__(self) -> None:
        self.sets: dict[str, tuple[Target, ...]] = {}
        self._by_set: dict[TargetSet, str] = {}
        self._by_members: dict[object, str] = {}

    def name(self, targets: TargetSet) -> str | None:
        """None for an empty set."""
        if not targets:
            return None
        name = self._by_set.get(targets)
        if name is None:
            # Many different filters may give one large set, which is then listed only once.
            name = self._by_members.get(fingerprint := targets.fingerprint())
            if name is None:
                members = tuple(targets)
                name = self._by_members[fingerprint] = self._by_members.setdefault(members, f"s{len(self.sets)}")
                self.sets[name] = members
            self._by_set[targets] = name
        return name
