"""Prices on items, the knapsack problems that they pose, and the cover that the answers prove."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import Array, ModelArrays
from tosca_potentials.solver.packing.model import PackingModel, Zone
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.patterns.knapsack import LARGEST_WORTH, Knapsack, fitting_counts, price_unit
from tosca_potentials.solver.packing.problem import Bin


@frozen
class Prices:
    """What a place for each item is worth, and what each bin and each place in a zone costs. The dearest bin is 1."""

    items: Array
    bin_types: Array
    zones: dict[Zone, float]

    def towards(self, other: Prices, share: float) -> Prices:
        """The prices that lie this share of the way to the others."""
        zones = {
            zone: (1 - share) * self.zones.get(zone, 0) + share * other.zones.get(zone, 0)
            for zone in self.zones | other.zones
        }
        items = (1 - share) * self.items + share * other.items
        return Prices(items, (1 - share) * self.bin_types + share * other.bin_types, zones)

    def reduced_cost(self, model: PackingModel, content: Bin) -> float:
        """How much more a bin costs than its content is worth."""
        cost = self.bin_types[content.kind]
        for item, count in content.items:
            cost -= count * self.items[item]
            if self.zones:
                cost += count * sum(self.zones.get(zone, 0) for zone in model.zones(item, content.kind))
        return float(cost)


def bin_families(arrays: ModelArrays) -> list[list[int]]:
    """The bin types that can share a knapsack, since they have the same domains and admit the same items."""
    families = defaultdict(list)
    for index, bin_type in enumerate(arrays.model.bins):
        families[bin_type.domains, arrays.choices[:, index].tobytes()].append(index)
    return list(families.values())


@frozen
class PricingProblem:
    """The knapsacks for all bins that can still be opened. Their upper bounds and `need` make a cover."""

    knapsacks: list[tuple[list[int], Knapsack]]
    """Each with the bin types of its rooms."""
    need: int
    """The worth of the items that are left, less that of the free places in the zones."""


def pricing_problem(arrays: ModelArrays, packing: PartialPacking, prices: Prices) -> PricingProblem:
    """The knapsacks for the items that a packing lacks. The prices are rounded down to whole numbers."""
    model = arrays.model
    left = np.array(packing.left)
    most = np.minimum(left, arrays.most_per_bin)
    unit = price_unit(arrays, prices.items, most)
    values = np.minimum((left > 0) * prices.items / unit, LARGEST_WORTH).astype(np.int64)
    zone_prices = {zone: int(min(price / unit, LARGEST_WORTH)) for zone, price in prices.zones.items()}
    need = int(values @ left) - sum(price * packing.room_in_zone(zone) for zone, price in zone_prices.items())
    knapsacks = []
    for family in bin_families(arrays):
        packing.work.spend(100 + len(left) / 4 + len(zone_prices) + len(family))
        bin_types = list(filter(packing.has_spare, family))
        if not bin_types:
            continue
        own_values = values.copy()
        domains = set(enumerate(model.bins[family[0]].domains))
        for (limit, domain), price in zone_prices.items():
            if (limit.label, domain) in domains:
                own_values[list(model.groups[limit.counted].members)] -= price
        rooms = arrays.capacity[bin_types]
        limits = fitting_counts(arrays, rooms, most) * arrays.allowed_items(family[0])
        thresholds = np.minimum(prices.bin_types[bin_types] / unit, LARGEST_WORTH)
        knapsacks.append((bin_types, Knapsack(rooms, thresholds, own_values, limits)))
    return PricingProblem(knapsacks, need)
