"""The problem as the searches see it: no unlimited values, and nothing said twice."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from tosca_potentials.solver.packing.plain_problem import Bin, ItemKind, Score, Separation

_LARGEST_FLOAT = 10**150


class Stock(NamedTuple):
    """A bin kind whose limits are all numbers."""

    capacity: tuple[int, ...]
    cost: int
    created: bool
    labels: tuple[Hashable, ...]
    least: int
    most: int


class Model:
    def __init__(self, items: Sequence[ItemKind], kinds: Sequence[Stock], rules: Sequence[Separation]) -> None:
        self.items, self.kinds, self.rules = items, kinds, rules
        self.count = sum(item.count for item in items)
        self.resources = range(len(items[0].demand) if items else 0)
        self.totals = [sum(item.count * item.demand[r] for item in items) for r in self.resources]
        self.members: list[list[int]] = [[] for _ in rules]
        for index, item in enumerate(items):
            for rule in item.rules:
                self.members[rule].append(index)
        self.sizes = [self.size_of(item.demand) for item in items]
        self.cost_weight = self.count + sum(kind.least for kind in kinds) + 1
        self.weights = [self.weigh(Score(kind.cost, kind.created)) for kind in kinds]
        self.heaviest = max(self.weights, default=0) or 1

        # All resources lie side by side in one integer, each under a guard bit, so one subtraction tests them all.
        self._width = max(self.totals, default=0).bit_length() + 1
        self.guards = self._join(1 << self._width - 1 for _ in self.resources)
        self.demands = [self._join(item.demand) for item in items]
        self.capacities = [self._join(kind.capacity) | self.guards for kind in kinds]

    @property
    def suits_floats(self) -> bool:
        """All searches but first fit are guided by floats, which cannot hold amounts of any size."""
        return max(self.heaviest, *self.totals) <= _LARGEST_FLOAT

    def rounded_down(self, units: Sequence[int]) -> Model | None:
        """With amounts in these larger units. Every packing of this model is one of that. None if a resource vanishes."""

        def rounded(amounts: Sequence[int]) -> tuple[int, ...]:
            return tuple(amount // unit for amount, unit in zip(amounts, units, strict=True))

        items = [item._replace(demand=rounded(item.demand)) for item in self.items]
        totals = [sum(item.count * item.demand[r] for item in items) for r in self.resources]
        kinds = [kind._replace(capacity=tuple(map(min, rounded(kind.capacity), totals))) for kind in self.kinds]
        return Model(items, kinds, self.rules) if all(totals) else None

    def _join(self, amounts: Iterable[int]) -> int:
        return sum(amount << self._width * r for r, amount in enumerate(amounts))

    def split(self, free: int) -> list[int]:
        """The amounts that lie side by side in `free`."""
        mask = (1 << self._width - 1) - 1
        return [free >> self._width * r & mask for r in self.resources]

    def size_of(self, amounts: Sequence[int]) -> float:
        """One number for several resources: the sum of the shares of all that is demanded."""
        return sum(amount / total for amount, total in zip(amounts, self.totals, strict=True))

    def weigh(self, score: Score) -> int:
        """One number that orders packings as their scores do."""
        return score.cost * self.cost_weight + score.created

    def score(self, bins: Iterable[Bin]) -> Score:
        """The score of these bins, and of the empty ones that must be open besides."""
        opened = Counter(each.kind for each in bins)
        paid = [(kind, max(kind.least, opened.get(index, 0))) for index, kind in enumerate(self.kinds)]
        return Score(sum(kind.cost * n for kind, n in paid), sum(kind.created * n for kind, n in paid))

    def allows(self, item: int, kind: int) -> bool:
        allowed = self.items[item].allowed
        return allowed is None or kind in allowed

    def most_in_bin(self, item: int, kind: int) -> int:
        """How many of an item an empty bin can hold."""
        if not self.allows(item, kind):
            return 0
        count, demand, _, rules = self.items[item]
        fitting = (have // need for have, need in zip(self.kinds[kind].capacity, demand, strict=True) if need)
        return min([count, *fitting, *(self.rules[rule].max_per_domain for rule in rules)])

    def zones(self, item: int, kind: int) -> list[tuple[int, Hashable]]:
        """The item's rules over labels, each with the domain that this kind of bin is in."""
        labels = self.kinds[kind].labels
        rules = self.items[item].rules
        return [(rule, labels[label]) for rule in rules if (label := self.rules[rule].label) is not None]
