"""The model as numpy arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.work import Work

Array = NDArray[Any]

NOTHING = -1
"""Fills up a list of items. It selects the last entry of an array, which is added for it."""


@frozen
class ModelArrays:
    """Amounts have a row for each item type or bin type, and a column for each resource."""

    model: PackingModel
    demand: Array
    capacity: Array
    """Like `demand`, of a type in which the sum of a few amounts is exact."""
    demand_share: Array
    capacity_share: Array
    """As shares of all that is demanded."""
    most_per_bin: Array
    """For each item type."""
    most: Array
    """For each bin type."""
    domains: Array
    """For each bin type and label."""
    choice_of: Array
    """For each item type, its row in `choices`."""
    choices: Array
    """Each row says which bin types it allows."""

    def allowed_types(self, item: int) -> Array:
        """For each bin type, whether the item may go there."""
        return np.asarray(self.choices[self.choice_of[item]])

    def allowed_items(self, bin_type: int) -> Array:
        """For each item type, whether it may go into such a bin."""
        return np.asarray(self.choices[:, bin_type][self.choice_of])

    def count_closed(self, closed: dict[int | None, list[int]], bin_types: Array) -> Array:
        """For bins of these types, by position, how many of the `closed_domains` of an item each lies in."""
        counts = np.zeros(len(bin_types), int)
        for label, domains in closed.items():
            if label is None:
                counts += np.bincount(np.array(domains, int), minlength=len(bin_types))
            else:
                for domain, rules in Counter(domains).items():
                    counts += rules * (self.domains[bin_types, label] == domain)
        return counts


def arrays_of(model: PackingModel, work: Work) -> ModelArrays:
    """Builds the arrays of a model that has items and bins."""
    work.spend(60 + len(model.items) + len(model.bins))
    demands = [item.demand for item in model.items]
    capacities = [bin_type.capacity for bin_type in model.bins]
    largest = max(map(max, demands + capacities))
    amount_type = np.int32 if largest < 2**29 else np.int64 if largest < 2**61 else object
    demand, capacity = np.array(demands, amount_type), np.array(capacities, amount_type)
    totals = np.array(model.totals, float)
    distinct_choices = dict.fromkeys(item.allowed for item in model.items)
    choices = np.ones((len(distinct_choices), len(model.bins)), bool)
    for row, choice in zip(choices, distinct_choices, strict=True):
        if choice is not None:
            work.spend(3 + len(choice) / 20)
            row[:] = False
            row[list(choice)] = True
    return ModelArrays(
        model,
        demand,
        capacity,
        demand.astype(float) / totals,
        capacity.astype(float) / totals,
        np.array([item.most_per_bin for item in model.items]),
        np.array([bin_type.most for bin_type in model.bins]),
        np.array([bin_type.domains for bin_type in model.bins], int),
        numbered(item.allowed for item in model.items),
        choices,
    )


def numbered(values: Iterable[Hashable]) -> Array:
    """Numbers the values in the order in which they first occur, with the same number for equal ones."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], int)
