"""The problem as the methods see it: alike kinds are merged into types, and no amount is unlimited."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import gcd

from attrs import frozen

from tosca_potentials.solver.packing.problem import PackingScore

NO_DOMAIN = -1
"""The domain of a bin that lacks a label."""

_LARGEST_FOR_FLOATS = 10**150
"""The product of two amounts must still be a float."""


@frozen
class ItemGroup:
    """Item types that a rule counts together, in each domain of a label, or in each bin if that is None."""

    members: frozenset[int]
    label: int | None


@frozen(cache_hash=True)
class DomainLimit:
    """A domain that holds an item of the group `trigger` holds at most `most` of the group `counted`.

    This is an avoidance. A separation is the case in which the two groups are the same.
    """

    trigger: int
    counted: int
    most: int
    label: int | None


Zone = tuple[DomainLimit, int]
"""A separation over a label, and one of its domains."""


@frozen
class ItemType:
    """Items that can take each other's places."""

    count: int
    demand: tuple[int, ...]
    allowed: frozenset[int] | None
    """The bin types that may hold it, or None for all."""
    most_per_bin: int
    """By its count and its separations alone."""
    groups: tuple[int, ...]
    counted_by: tuple[DomainLimit, ...]
    triggers: tuple[DomainLimit, ...]
    """The avoidances of which it is a member."""


@frozen
class BinOffer:
    """Up to `count` bins of one of the problem's kinds, which are paid for only if they are opened."""

    kind: int
    count: int
    price: PackingScore


@frozen
class BinType:
    """Bins that differ at most in price. Of these, the cheapest are always the ones that are open."""

    capacity: tuple[int, ...]
    domains: tuple[int, ...]
    """For each label, the number of its domain."""
    least: int
    """This many are paid for in any case."""
    most: int
    offers: tuple[BinOffer, ...]
    """The bins beyond `least`, from the cheapest."""


class PackingModel:
    """Item types, bin types and rules, with the figures that all methods derive from them.

    `fixed_score` is that of the bins which are open in any case.
    """

    def __init__(
        self,
        items: Sequence[ItemType],
        bins: Sequence[BinType],
        groups: Sequence[ItemGroup],
        limits: Sequence[DomainLimit],
        fixed_score: PackingScore,
    ) -> None:
        self.items, self.bins, self.groups, self.limits = items, bins, groups, limits
        self.fixed_score = fixed_score
        self.count = sum(item.count for item in items)
        self.resources = range(len(items[0].demand) if items else 0)
        self.totals = [sum(item.count * item.demand[resource] for item in items) for resource in self.resources]
        self.sizes = [self.size_of(item.demand) for item in items]
        self.group_counts = [sum(items[member].count for member in group.members) for group in groups]
        self.placing_times = [4 + len(item.groups) / 4 + len(item.counted_by + item.triggers) / 8 for item in items]
        """The microseconds of work that it takes to check and to place each item."""
        self.cost_weight = self.count + fixed_score.created + 1
        """More than any number of created bins."""
        weights = [self.weigh(offer.price) for bin_type in bins for offer in bin_type.offers]
        self.heaviest = max(weights, default=0) or 1
        self.weight_step = gcd(*weights) or 1
        """The weights of any two scores differ by a multiple of this."""

        # All resources lie side by side in one integer, each under a guard bit. A subtraction that takes more of a
        # resource than there is clears its guard bit, so one test covers them all (Lamport, CACM 18(8), 1975).
        self._field_width = max(self.totals, default=0).bit_length() + 1
        self.guards = self._join(1 << (self._field_width - 1) for _ in self.resources)
        self.joined_demands = [self._join(item.demand) for item in items]
        self.joined_capacities = [self._join(bin_type.capacity) | self.guards for bin_type in bins]

    @property
    def suits_floats(self) -> bool:
        """Whether floats can hold its amounts. All methods but first fit are guided by them."""
        return max(self.heaviest, *self.totals) <= _LARGEST_FOR_FLOATS

    def _join(self, amounts: Iterable[int]) -> int:
        return sum(amount << (self._field_width * resource) for resource, amount in enumerate(amounts))

    def split(self, free: int) -> list[int]:
        """The amounts that lie side by side in `free`. That of an overloaded resource is negative."""
        width = self._field_width
        mask, guard = (1 << width) - 1, 1 << (width - 1)
        return [((free >> (width * resource)) & mask) - guard for resource in self.resources]

    def size_of(self, amounts: Sequence[int]) -> float:
        """One number for several resources: the sum of their shares of all that is demanded."""
        return sum(amount / total for amount, total in zip(amounts, self.totals, strict=True))

    def weigh(self, score: PackingScore) -> int:
        """One number that orders packings as their scores do."""
        return score.cost * self.cost_weight + score.created

    def spare_bins(self, bin_type: int, opened: int) -> Iterator[tuple[int, int]]:
        """The bins of a type beyond so many, in the order in which they are opened: each weight with a count."""
        end = self.bins[bin_type].least
        if opened < end:
            yield 0, end - opened
        for offer in self.bins[bin_type].offers:
            end += offer.count
            if opened < end:
                yield self.weigh(offer.price), min(offer.count, end - opened)

    def weight_of_next(self, bin_type: int, opened: int) -> int:
        """What one more bin of a type adds to the weight of the score, when so many are open."""
        return next((weight for weight, _ in self.spare_bins(bin_type, opened)), 0)

    def score(self, opened: Sequence[int]) -> PackingScore:
        """The score of a packing that uses so many bins of each type."""
        cost, created = self.fixed_score.cost, self.fixed_score.created
        for bin_type, count in zip(self.bins, opened, strict=True):
            unpaid = count - bin_type.least
            for offer in bin_type.offers:
                if unpaid <= 0:
                    break
                taken = min(unpaid, offer.count)
                cost += taken * offer.price.cost
                created += taken * offer.price.created
                unpaid -= taken
        return PackingScore(cost, created)

    def allows(self, item: int, bin_type: int) -> bool:
        """Whether the item may go into bins of this type."""
        allowed = self.items[item].allowed
        return allowed is None or bin_type in allowed

    def most_in_bin(self, item: int, bin_type: int) -> int:
        """How many of an item an empty bin can hold."""
        if not self.allows(item, bin_type):
            return 0
        amounts = zip(self.bins[bin_type].capacity, self.items[item].demand, strict=True)
        return min([self.items[item].most_per_bin, *(capacity // demand for capacity, demand in amounts if demand)])

    def zones(self, item: int, bin_type: int) -> Iterator[Zone]:
        """The zones in which the item counts if it is in a bin of this type."""
        for limit in self.items[item].counted_by:
            if limit.label is not None and limit.trigger == limit.counted:
                yield limit, self.bins[bin_type].domains[limit.label]
