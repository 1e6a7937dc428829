"""The most valuable content of a bin, by dynamic programming over a grid of its resources."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, Arrays
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.layout import Layout, OpenBin
from tosca_potentials.solver.packing.plain_problem import Bin

MOST_RESOURCES = 6


class Knapsack:
    """For bin kinds that differ only in capacity and price, and whole-number values of the items.

    Where capacities have more steps than `cells`, demands are rounded. Contents are checked and so always hold, but
    `best` is an upper bound only for an `optimistic` table, which rounds down.
    """

    def __init__(
        self,
        arrays: Arrays,
        kinds: Sequence[int],
        values: Array,
        limits: Array,
        cells: int,
        budget: Budget,
        optimistic: bool = False,
    ) -> None:
        self.arrays, self.values, self.budget = arrays, values, budget
        model = arrays.model
        capacity = arrays.capacity[kinds].max(0).tolist()
        self.units = cell_widths(capacity, cells)
        shape = [amount // unit + 1 for amount, unit in zip(capacity, self.units, strict=True)]
        self.items = np.flatnonzero((values > 0) & (limits > 0))
        # Lots of 1, 2, 4... of an item make up every count. The largest come last, and so are read back first.
        self.lots = sorted(
            ((item, count) for item in self.items.tolist() for count in _lots(int(limits[item]))),
            key=lambda lot: model.sizes[lot[0]] * lot[1],
        )
        budget.spend(len(self.lots) * (9 + prod(shape) / 1500))
        self.table = np.zeros(shape, np.int64)
        self.taken = np.zeros([len(self.lots), *shape], bool)
        for taken, (item, count) in zip(self.taken, self.lots, strict=True):
            steps = [
                (amount * count + (0 if optimistic else unit // 2)) // unit
                for amount, unit in zip(model.items[item].demand, self.units, strict=True)
            ]
            before = tuple(slice(max(0, size - step)) for size, step in zip(shape, steps, strict=True))
            after = tuple(slice(step, None) for step in steps)
            with_lot, without = self.table[before] + values[item] * count, self.table[after]
            np.greater(with_lot, without, out=taken[after])
            np.maximum(with_lot, without, out=without)

    def _cell(self, amounts: Sequence[int]) -> tuple[int, ...]:
        return tuple(amount // unit for amount, unit in zip(amounts, self.units, strict=True))

    def best(self, kind: int) -> int:
        return int(self.table[self._cell(self.arrays.model.kinds[kind].capacity)])

    def best_around(self, kind: int) -> Array:
        """For each of `items`, about the most that a bin is worth which holds it."""
        rest = self.arrays.capacity[kind] - self.arrays.demand[self.items]
        cells = (np.maximum(rest, 0) // np.array(self.units, rest.dtype)).astype(int)
        return np.where(rest.min(1) >= 0, self.values[self.items] + self.table[tuple(cells.T)], 0)

    def content(self, layout: Layout, kind: int, seed: int | None) -> Bin:
        """A valuable bin that could be added to the layout, built around `seed`."""
        model = layout.model
        target = OpenBin(model, kind)
        if seed is not None:
            layout.fill(seed, target, 1)
        end = len(self.lots)
        while end:
            self.budget.spend(12)
            here: tuple[slice | int, ...] = (slice(end), *self._cell(model.split(target.free)))
            for lot in self.taken[here].nonzero()[0][::-1].tolist():
                item, count = self.lots[lot]
                if layout.fill(item, target, count):
                    end = lot
                    break
            else:
                break
        return layout.empty(target)


def _lots(count: int) -> list[int]:
    powers = [1 << bit for bit in range((count + 1).bit_length() - 1)]
    return [*powers, rest] if (rest := count - sum(powers)) else powers


def cell_widths(capacity: list[int], cells: int) -> list[int]:
    """The width of a cell for each resource. Resources with few steps stay exact, and leave more cells to the others."""
    units = [1] * len(capacity)
    for done, r in enumerate(sorted(range(len(capacity)), key=capacity.__getitem__)):
        steps = max(2, int(cells ** (1 / (len(capacity) - done))))
        units[r] = capacity[r] // steps + 1
        cells //= capacity[r] // units[r] + 1
    return units
