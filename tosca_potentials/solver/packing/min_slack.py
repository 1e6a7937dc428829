"""Fills one bin at a time as fully as it can, in the type that gives most for its price.

This is the minimum bin slack heuristic (Gupta and Ho, 1999), seeded with the largest item (Fleszar and Hindi, 2002).
Each next item is the one that leaves the least room by the Euclidean norm (Panigrahy et al., 2011), unless one or two
items fill the bin exactly.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, ModelArrays, numbered
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.cover_program import solve_covers
from tosca_potentials.solver.packing.first_fit import first_fit
from tosca_potentials.solver.packing.partial import OpenBin, PartialPacking
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.packing.turns import TurnReport

_SHARE_OF_WORK = 0.25
_TYPES_TRIED = 4
"""Each bin is filled on trial in so many of the most promising types."""
_REPRICINGS = 12
"""The resources are priced again so many times, as the mix of the items that are left changes."""
_LEAST_PRICE = 0.05
"""The share of all worth that is spread evenly over the resources, so that none is wasted freely."""
_KEYS = 15_485_863
"""A prime that is large enough to make equal keys of different amounts rare."""
_PLENTY = 255


def fill_bins(context: PackingContext) -> Iterator[TurnReport]:
    """Builds one packing, if the work allows for it."""
    model, work = context.model, context.work
    trials = min(_TYPES_TRIED, len({bin_type.capacity for bin_type in model.bins}))
    if trials * model.count * _step_time(len(model.items)) / 1e6 > work.left * _SHARE_OF_WORK:
        return
    packing = PartialPacking(model, work)
    _BinFiller(context.arrays, packing).fill_all(until=work.spent + work.left * _SHARE_OF_WORK * 2)
    first_fit(packing)
    context.incumbent.offer(packing)
    yield from ()


def _step_time(candidates: int) -> float:
    return 35 + candidates / 40


def _key(amounts: int) -> int:
    """A hash of joined amounts, such that the key of a sum is the sum of the keys."""
    return amounts % _KEYS


class _BinFiller:
    """Adds bins to an empty packing."""

    def __init__(self, arrays: ModelArrays, packing: PartialPacking) -> None:
        self._arrays, self._packing, self._model, self._work = arrays, packing, arrays.model, packing.work
        model = arrays.model
        self._left = np.zeros(len(model.items), int)
        self._opened = np.zeros(len(model.bins), int)
        self._bin_prices = np.array([self._next_price(bin_type) for bin_type in range(len(model.bins))])
        self._resource_prices = np.ones(len(model.resources))
        self._shapes = numbered(bin_type.capacity for bin_type in model.bins)
        self._sites = numbered(bin_type.domains for bin_type in model.bins)
        self._keys = np.array([_key(demand) for demand in model.joined_demands])
        self._left_by_key: Counter[int] = Counter()
        self._stocked = np.zeros(_KEYS, np.uint8)
        """How many items are left with each key, up to plenty. It finds those that would fill a gap exactly."""
        self._shut_out: dict[int, list[int]] = defaultdict(list)
        """For bins with the same domains, the items whose separations allow no more there."""

    def fill_all(self, until: float) -> None:
        """Places items until none fits, or the work spent reaches `until`."""
        packing = self._packing
        self._work.spend(200 + 2 * len(packing.left))
        for item in range(len(packing.left)):
            self._restock(item)
        reprice_at = self._model.count
        for seed in np.argsort(-np.array(self._model.sizes), kind="stable").tolist():
            while packing.left[seed] and self._work.spent < until:
                if self._left.sum() <= reprice_at:
                    reprice_at = self._left.sum() - max(_REPRICINGS, self._model.count // _REPRICINGS)
                    self._reprice()
                content = self._best_bin(seed)
                if content is None:
                    break
                self._add_repeatedly(content)

    def _reprice(self) -> None:
        lacking = self._left @ self._arrays.demand_share
        prices = solve_covers(
            self._model, self._arrays.capacity_share.T, lacking, self._packing.opened, self._work
        ).prices
        self._resource_prices = prices / (prices.sum() or 1) + _LEAST_PRICE / len(prices)

    def _next_price(self, bin_type: int) -> float:
        """Never zero, so that bins which are paid for can be compared too."""
        return self._model.weight_of_next(bin_type, self._packing.opened[bin_type]) / self._model.heaviest + 1e-12

    def _restock(self, item: int) -> None:
        key, left = int(self._keys[item]), self._packing.left[item]
        self._left_by_key[key] += left - int(self._left[item])
        self._stocked[key] = min(_PLENTY, self._left_by_key[key])
        self._left[item] = left

    def _best_bin(self, seed: int) -> Bin | None:
        """The bin with this item whose content is worth most for its price."""
        arrays = self._arrays
        usable = arrays.allowed_types(seed) & (self._opened < arrays.most)
        usable &= (arrays.capacity >= arrays.demand[seed]).all(1)
        trials = [self._filled(bin_type, seed) for bin_type in self._promising(seed, usable, self._shapes)]
        best = max(trials, key=self._worth_for_price, default=None)
        if best and self._sites.any() and not self._is_full(best):
            # Another zone may still be open to the items that would fill it.
            usable &= (self._shapes == self._shapes[best.kind]) & (self._sites != self._sites[best.kind])
            trials = [self._filled(bin_type, seed) for bin_type in self._promising(seed, usable, self._sites)]
            best = max([best, *trials], key=self._worth_for_price)
        return best

    def _is_full(self, content: Bin) -> bool:
        load = sum(self._model.joined_demands[item] * count for item, count in content.items)
        return self._model.joined_capacities[content.kind] - load == self._model.guards

    def _worth_for_price(self, content: Bin) -> float:
        load = sum(count * self._arrays.demand_share[item] for item, count in content.items)
        return float((load @ self._resource_prices + 1e-18) / self._bin_prices[content.kind])

    def _promising(self, seed: int, usable: Array, classes: Array) -> Iterator[int]:
        """The usable types that can take the item and offer most for their price, each of another class."""
        promise = (self._arrays.capacity_share @ self._resource_prices + 1e-18) / self._bin_prices
        # Among equals, the stock of every zone is drawn on evenly.
        promise *= usable * (1 - 1e-9 * self._opened / np.maximum(self._arrays.most, 1))
        tried = 0
        while tried < _TYPES_TRIED and promise[bin_type := int(promise.argmax())] > 0:
            self._work.spend(25 + len(promise) / 50)
            if self._packing.room(seed, OpenBin(self._model, bin_type)):
                tried += 1
                promise[classes == classes[bin_type]] = 0
                yield bin_type
            else:
                promise[self._sites == self._sites[bin_type]] = 0

    def _filled(self, bin_type: int, seed: int) -> Bin:
        """What a bin would hold that takes the seed, and then again and again the item that leaves it fullest."""
        packing, arrays = self._packing, self._arrays
        target = OpenBin(self._model, bin_type)
        packing.put(seed, target, 1)
        usable = (self._left > 0) & arrays.allowed_items(bin_type)
        usable[self._shut_out[self._sites[bin_type]]] = False
        items = np.flatnonzero(usable)
        scale = (np.sqrt(self._resource_prices + 1) / np.maximum(arrays.capacity[bin_type].astype(float), 1))[:, None]
        demand = np.ascontiguousarray(arrays.demand[items].T)
        while len(items):
            self._work.spend(_step_time(len(items)))
            rest = np.array(self._model.split(target.free), demand.dtype)[:, None] - demand
            fits = rest.min(0) >= 0
            items, demand = items[fits], demand.compress(fits, 1)
            slack = np.square((rest.compress(fits, 1) * scale).astype(float)).sum(0)
            # No slack is as large as this, so an exact fit comes first, and most of all one that can be repeated.
            slack -= self._exact_fits(target, items) * 4.0 * len(scale)
            usable = np.ones(len(items), bool)
            while usable.any():
                best = slack.argmin()
                if room := packing.room(int(items[best]), target):
                    # Taking a part of many equal items saves steps, and leaves room to balance the resources.
                    packing.put(int(items[best]), target, max(1, room // 4))
                    break
                self._work.spend(6)
                usable[best], slack[best] = False, np.inf
            items, demand = items[usable], demand.compress(usable, 1)
        return packing.empty(target)

    def _exact_fits(self, target: OpenBin, items: Array) -> Array:
        """For each item, how often it and one more could fill such a bin exactly, or more than plenty if it does alone."""
        gaps = (_key(target.free ^ self._model.guards) - self._keys[items]) % _KEYS
        return np.where(gaps == 0, _PLENTY + 1, np.minimum(self._left[items], self._stocked[gaps]))

    def _add_repeatedly(self, content: Bin) -> None:
        """Adds the bin, and at the same price as many more as take half of its scarcest item."""
        packing, model, bin_type = self._packing, self._model, content.kind
        _, at_this_price = next(model.spare_bins(bin_type, packing.opened[bin_type]))
        times = max(1, min(packing.left[item] // count for item, count in content.items) // 2)
        packing.add(content)
        for _ in range(min(times, at_this_price) - 1):
            if packing.can_add(content):
                packing.add(content)
        self._opened[bin_type] = packing.opened[bin_type]
        self._bin_prices[bin_type] = self._next_price(bin_type)
        for item, _ in content.items:
            self._restock(item)
            for limit, domain in model.zones(item, bin_type):
                if packing.held[limit.counted].get(domain) == limit.most:
                    self._shut_out[self._sites[bin_type]] += model.groups[limit.counted].members
