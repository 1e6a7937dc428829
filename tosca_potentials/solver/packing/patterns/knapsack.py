"""The question that column generation asks: which items are worth most in a given room?"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import Array, ModelArrays
from tosca_potentials.solver.packing.problem import Bin

LARGEST_WORTH = 2**30
"""No content is worth more, so that a table of 32-bit numbers can hold it."""
MOST_ROOMS_ANSWERED = 150
"""Contents are proposed for only so many of the rooms, so that the linear program stays small."""


@frozen
class Knapsack:
    """Asks, for several rooms at once, for contents that are worth more than a threshold."""

    rooms: Array
    """A row for each room, with its amount of each resource."""
    thresholds: Array
    """For each room."""
    values: Array
    """What one item of each type is worth, as a whole number."""
    limits: Array
    """How many items of each type one content may have."""


@frozen
class KnapsackAnswer:
    """Good contents, and two figures for each room."""

    contents: Sequence[Bin]
    """The `kind` of each is the number of its room. They fit there, but may break rules between item types."""
    best: Array
    """The greatest worth that was found, or the threshold."""
    upper_bounds: Array
    """No content is worth more."""


def fitting_counts(arrays: ModelArrays, rooms: Array, most: Array) -> Array:
    """For each item type, how many fit in a room that is as large as any of these, up to `most`."""
    fitting = rooms.max(0) // np.maximum(arrays.demand, 1)
    return np.asarray(np.minimum(np.where(arrays.demand > 0, fitting, most[:, None]).min(1), most), np.int64)


def price_unit(arrays: ModelArrays, item_prices: Array, most: Array) -> float:
    """The smallest unit of prices in which no bin with at most so many of each item exceeds `LARGEST_WORTH`."""
    return max(float(item_prices @ fitting_counts(arrays, arrays.capacity, most)), 1e-9) / LARGEST_WORTH
