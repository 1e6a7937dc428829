"""Fills one bin at a time, with items that keep its resources in balance, in the kind that gives most for its price."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import numpy as np

from tosca_potentials.planning.packing.arrays import Array, Arrays
from tosca_potentials.planning.packing.budget import Budget
from tosca_potentials.planning.packing.layout import Layout, OpenBin
from tosca_potentials.planning.packing.problem import Bin

_KINDS_TRIED = 4
_ITEMS_TRIED = 1500
_REPRICINGS = 12


class Filling:
    def __init__(self, arrays: Arrays, layout: Layout, budget: Budget) -> None:
        self.arrays, self.layout, self.budget = arrays, layout, budget
        self.model = arrays.model
        self.left = np.array(layout.left)
        self.opened = np.array(layout.opened)
        self.prices = np.ones(len(self.model.resources))
        self.shapes = _numbered([kind.capacity for kind in self.model.kinds])
        self.sites = _numbered([kind.labels for kind in self.model.kinds])
        choices = [item.allowed for item in self.model.items]
        self.choices, self.choice_of = list(dict.fromkeys(choices)), _numbered(list(choices))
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
                trials = [self._fill(kind, seed) for kind in self._kinds_for(seed)]
                if not trials:
                    break
                self._repeat(max(trials, key=self._bargain))

    def _price(self, kinds: int | slice) -> Array:
        paid_for = self.opened[kinds] < self.arrays.least[kinds]
        return np.where(paid_for, 0, self.arrays.weight[kinds]) + 1e-12

    def _kinds_for(self, seed: int) -> Iterator[int]:
        """The most promising kinds of different capacities that can take the item."""
        arrays = self.arrays
        usable = arrays.allowed(seed) & (self.opened < arrays.most) & (arrays.capacity >= arrays.demand[seed]).all(1)
        # Among equals, the stock of every zone is drawn on evenly.
        promise = (arrays.capacity_share @ self.prices + 1e-18) / self._price(slice(None))
        promise *= usable * (1 - 1e-9 * self.opened / arrays.most)
        tried = 0
        while tried < _KINDS_TRIED and promise[kind := int(promise.argmax())] > 0:
            self.budget.spend(20 + len(promise) / 50)
            if self.layout.room(seed, OpenBin(self.model, kind)):
                tried += 1
                promise[self.shapes == self.shapes[kind]] = 0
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
        scale = np.sqrt(self.prices)[:, None] / np.maximum(arrays.capacity[kind].astype(float), 1)[:, None]
        demand = np.ascontiguousarray(arrays.demand[items].T)
        while len(items):
            self.budget.spend(25 + len(items) / 40)
            rest = np.array(self.model.split(target.free), arrays.amount)[:, None] - demand
            fits = rest.min(0) >= 0
            distance = np.square((rest * scale).astype(float)).sum(0)
            distance[~fits] = np.inf
            while fits[best := int(distance.argmin())]:
                item = int(items[best])
                if room := layout.room(item, target):
                    layout.put(item, target, max(1, room // 4))
                    break
                self.budget.spend(4)
                fits[best], distance[best] = False, np.inf
            items, demand = items[fits], demand.compress(fits, 1)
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
            self.left[item] = layout.left[item]
            for zone in self.model.zones(item, content.kind):
                if layout.members[zone] == self.model.rules[zone[0]].max_per_domain:
                    self.shut_out[self.sites[content.kind]] += self.model.members[zone[0]]


def _numbered(values: list[Hashable]) -> Array:
    """The same number for equal values."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
