"""Pools, the capabilities that pass an assignment's tests of type, and target sets, those that pass its filter too."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.bit_sets import bits_of, positions_of

if TYPE_CHECKING:
    from tosca_potentials.potentials.filter_index import FilterIndex

_MOST_LISTED = 8
"""A target set with more members than this works them out again when asked, and stores none."""


class Target(NamedTuple):
    """Where a potential ends. It is a named tuple for speed: large graphs hash and unpack millions of them."""

    node: NodeTemplate
    capability: Capability

    @property
    def at(self) -> CapabilityAt:
        return CapabilityAt(NodeAt(self.node), self.capability)


class Pool:
    """Targets in file order, those of the service before those of the inventory. Bit sets number them from 0."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = targets
        self.all_targets = TargetSet(self, len(targets), None)

    @cached_property
    def filter_index(self) -> FilterIndex:
        from tosca_potentials.potentials.filter_index import FilterIndex

        return FilterIndex([RelationshipAt(None, None, None, target.at) for target in self.targets])

    @cached_property
    def positions(self) -> dict[NodeTemplate, list[int]]:
        """Where the capabilities of each node are in the pool."""
        positions: dict[NodeTemplate, list[int]] = {}
        for position, target in enumerate(self.targets):
            positions.setdefault(target.node, []).append(position)
        return positions

    @cached_property
    def first_existing(self) -> int:
        """The position at which the targets of the inventory start."""
        return sum(not target.node.existing for target in self.targets)

    @cached_property
    def samples(self) -> list[Target]:
        """One target for each node type and capability name."""
        return list({(target.node.type, target.capability.name): target for target in self.targets}.values())


class TargetSet(Collection[Target]):
    """Some targets of a pool. All the assignments that ask the same question share one."""

    __slots__ = ("_existing_count", "_members", "_size", "pool")

    def __init__(self, pool: Pool, size: int, members: tuple[int, ...] | Callable[[], int] | None) -> None:
        """`members` is their positions, a function that gives them as a bit set, or None for the whole pool."""
        self.pool = pool
        self._size = size
        self._members = members
        self._existing_count: int | None = None

    @classmethod
    def of(cls, pool: Pool, bits: int, recompute: Callable[[], int]) -> TargetSet:
        """Makes the set that `bits` stands for. `recompute` gives the same bits again."""
        size = bits.bit_count()
        if size == 0:
            return NO_TARGETS
        if size == len(pool.targets):
            return pool.all_targets
        return cls(pool, size, tuple(positions_of(bits)) if size <= _MOST_LISTED else recompute)

    def bits(self) -> int:
        """Returns its members as a bit set over the pool."""
        members, pool_size = self._members, len(self.pool.targets)
        if members is None:
            return (1 << pool_size) - 1
        return members() if callable(members) else bits_of(members, pool_size)

    def union(self, other: TargetSet) -> TargetSet:
        """Joins two sets of the same pool. Either may be empty."""
        if not self or not other:
            return self or other
        return TargetSet.of(self.pool, self.bits() | other.bits(), lambda: self.bits() | other.bits())

    def count_on(self, node: NodeTemplate) -> int:
        """Counts its members that are capabilities of one node."""
        return self._count_among(self.pool.positions.get(node, ()))

    def count_existing(self) -> int:
        """Counts its members that are in the inventory."""
        if self._existing_count is None:
            self._existing_count = (self.bits() >> self.pool.first_existing).bit_count()
        return self._existing_count

    def _count_among(self, positions: Collection[int]) -> int:
        members = self._members
        if members is None or not positions:
            return len(positions)
        if isinstance(members, tuple):
            return sum(position in members for position in positions)
        bits = members()
        return sum(bits >> position & 1 for position in positions)

    def fingerprint(self) -> Hashable:
        """Returns a key that is equal for sets with the same members in one pool. It is cheaper than listing them."""
        members = self._members
        if callable(members):
            return self.pool, members().to_bytes(len(self.pool.targets) // 8 + 1)
        return self.pool, members

    def __iter__(self) -> Iterator[Target]:
        members, targets = self._members, self.pool.targets
        if members is None:
            return iter(targets)
        return map(targets.__getitem__, members if isinstance(members, tuple) else positions_of(members()))

    def __len__(self) -> int:
        return self._size

    def __contains__(self, target: object) -> bool:
        if not isinstance(target, Target):
            return False
        on_node = self.pool.positions.get(target.node, ())
        return self._count_among([position for position in on_node if self.pool.targets[position] == target]) > 0

    def __repr__(self) -> str:
        return f"<{self._size} targets>"


EMPTY_POOL = Pool(())
NO_TARGETS = EMPTY_POOL.all_targets
