"""Fills one bin at a time, with items that keep its resources in balance, in the kind that gives most for its price."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, Arrays
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.layout import Layout, OpenBin
from tosca_potentials.solver.packing.plain_problem import Bin

_KINDS_TRIED = 4
_ITEMS_TRIED = 4000
_REPRICINGS = 12
_KEYS = 15_485_863
_PLENTY = 255


class Filling:
    def __init__(self, arrays: Arrays, layout: Layout, budget: Budget) -> None:
        self.arrays, self.layout, self.budget = arrays, layout, budget
        self.model = arrays.model
        self.left = np.zeros(len(layout.left), int)
        self.opened = np.array(layout.opened)
        self.prices = np.ones(len(self.model.resources))
        self.shapes = _numbered([kind.capacity for kind in self.model.kinds])
        self.sites = _numbered([kind.labels for kind in self.model.kinds])
        choices = [item.allowed for item in self.model.items]
        self.choices, self.choice_of = list(dict.fromkeys(choices)), _numbered(list(choices))
        self.keys = np.array([_key(demand) for demand in self.model.demands])
        self.stocked = np.zeros(_KEYS, np.uint8)
        """How many items are left with each key, up to plenty. It finds those that would fill a gap exactly."""
        self.left_by_key: Counter[int] = Counter()
        for item, count in enumerate(layout.left):
            self._restock(item, count)
        self.shut_out: dict[int, list[int]] = {}
        """For bins with the same labels, the items whose rules allow no more there."""

    def run(self) -> None:
        """Places what is left, where it can."""
        layout = self.layout
        stride = max(20, int(self.left.sum()) // _REPRICINGS)
        reprice_at = self.left.sum()
        for seed in np.argsort(-np.array(self.model.sizes), kind="stable").tolist():
            while layout.left[seed]:
                if self.left.sum() <= reprice_at:
                    reprice_at = self.left.sum() - stride
                    self.budget.spend(300 + 12 * len(self.opened))
                    self.prices = self.arrays.prices(layout.left, layout.opened) + 0.05 / len(self.prices)
                if not (content := self._best_bin(seed)):
                    break
                self._repeat(content)

    def _best_bin(self, seed: int) -> Bin | None:
        arrays = self.arrays
        usable = arrays.allowed(seed) & (self.opened < arrays.most) & (arrays.capacity >= arrays.demand[seed]).all(1)
        trials = [self._fill(kind, seed) for kind in self._promising(seed, usable, self.shapes)]
        best = max(trials, key=self._bargain, default=None)
        if best and self.sites.any() and not self._is_full(best):
            # Another zone may still be open to the items that would fill it.
            usable &= (self.shapes == self.shapes[best.kind]) & (self.sites != self.sites[best.kind])
            trials = [self._fill(kind, seed) for kind in self._promising(seed, usable, self.sites)]
            best = max([best, *trials], key=self._bargain)
        return best

    def _is_full(self, content: Bin) -> bool:
        load = sum(self.model.demands[item] * count for item, count in content.items)
        return self.model.capacities[content.kind] - load == self.model.guards

    def _restock(self, item: int, left: int) -> None:
        key = int(self.keys[item])
        self.left_by_key[key] += left - int(self.left[item])
        self.stocked[key] = min(_PLENTY, self.left_by_key[key])
        self.left[item] = left

    def _price(self, kinds: int | slice) -> Array:
        paid_for = self.opened[kinds] < self.arrays.least[kinds]
        return np.where(paid_for, 0, self.arrays.weight[kinds]) + 1e-12

    def _promising(self, seed: int, usable: Array, groups: Array) -> Iterator[int]:
        """The usable kinds that can take the item and offer most for their price, each from another group."""
        arrays = self.arrays
        # Among equals, the stock of every zone is drawn on evenly.
        promise = (arrays.capacity_share @ self.prices + 1e-18) / self._price(slice(None))
        promise *= usable * (1 - 1e-9 * self.opened / arrays.most)
        tried = 0
        while tried < _KINDS_TRIED and promise[kind := int(promise.argmax())] > 0:
            self.budget.spend(20 + len(promise) / 50)
            if self.layout.room(seed, OpenBin(self.model, kind)):
                tried += 1
                promise[groups == groups[kind]] = 0
                yield kind
            else:
                promise[self.sites == self.sites[kind]] = 0

    def _fill(self, kind: int, seed: int) -> Bin:
        """What a bin would hold that takes, again and again, the item that leaves it nearest to full."""
        layout, arrays = self.layout, self.arrays
        target = OpenBin(self.model, kind)
        layout.put(seed, target, 1)
        usable = (self.left > 0) & np.array([each is None or kind in each for each in self.choices])[self.choice_of]
        shut_out = self.shut_out.setdefault(self.sites[kind], [])
        usable[shut_out] = False
        items = np.flatnonzero(usable)
        items = items[:: len(items) // _ITEMS_TRIED + 1]
        scale = np.sqrt(self.prices + 1)[:, None] / np.maximum(arrays.capacity[kind].astype(float), 1)[:, None]
        demand = np.ascontiguousarray(arrays.demand[items].T)
        while len(items):
            self.budget.spend(30 + len(items) / 40)
            rest = np.array(self.model.split(target.free), arrays.amount)[:, None] - demand
            fits = rest.min(0) >= 0
            items, demand = items[fits], demand.compress(fits, 1)
            distance = np.square((rest.compress(fits, 1) * scale).astype(float)).sum(0)
            # Better still is an item that fills the bin, or leaves a gap that another fills, most of all if often.
            gaps = (_key(target.free ^ self.model.guards) - self.keys[items]) % _KEYS
            times = np.where(gaps == 0, _PLENTY + 1, np.minimum(self.left[items], self.stocked[gaps]))
            distance -= times * 4.0 * len(scale)
            usable = np.ones(len(items), bool)
            while usable.any():
                best = distance.argmin()
                if room := layout.room(item := int(items[best]), target):
                    layout.put(item, target, max(1, room // 4))
                    break
                self.budget.spend(6)
                usable[best], distance[best] = False, np.inf
            items, demand = items[usable], demand.compress(usable, 1)
        return layout.empty(target)

    def _bargain(self, content: Bin) -> float:
        worth = sum(count * self.arrays.demand_share[item] for item, count in content.items) @ self.prices
        return float((worth + 1e-18) / self._price(content.kind))

    def _repeat(self, content: Bin) -> None:
        """Adds the bin, several times where its items are plenty."""
        layout = self.layout
        times = max(1, min(layout.left[item] // count for item, count in content.items) // 2)
        while times and layout.holds(content):
            self.budget.spend(10 * len(content.items))
            layout.add(content)
            times -= 1
            if layout.opened[content.kind] == self.model.kinds[content.kind].least:
                break
        self.opened[content.kind] = layout.opened[content.kind]
        for item, _ in content.items:
            self._restock(item, layout.left[item])
            for zone in self.model.zones(item, content.kind):
                if layout.members[zone] == self.model.rules[zone[0]].max_per_domain:
                    self.shut_out[self.sites[content.kind]] += self.model.members[zone[0]]


def _key(amounts: int) -> int:
    """A hash of joined amounts, such that the key of a sum is the sum of the keys."""
    return amounts % _KEYS


def _numbered(values: list[Hashable]) -> Array:
    """The same number for equal values."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
