"""The most valuable contents of bins, by dynamic programming over every amount of every resource.

One table serves all rooms at once (Gilmore and Gomory, "The theory and computation of knapsack functions", 1966).
"""

from __future__ import annotations

from math import prod

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, ModelArrays
from tosca_potentials.solver.packing.patterns.knapsack import MOST_ROOMS_ANSWERED, Knapsack, KnapsackAnswer
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.work import Work

_MOST_CELLS = 60_000
"""With a larger table, the tree search is faster."""

_Lot = tuple[int, int]
"""The row of an item type, and a number of its items that is taken as a whole."""


def suits_grid(knapsack: Knapsack) -> bool:
    """Whether the table for its rooms is small enough."""
    return prod(amount + 1 for amount in knapsack.rooms.max(0).tolist()) <= _MOST_CELLS


def price_on_grid(arrays: ModelArrays, knapsack: Knapsack, work: Work) -> KnapsackAnswer:
    """Finds the best content of each room, and for each item type a good one that holds it."""
    items = np.flatnonzero((knapsack.values > 0) & (knapsack.limits > 0))
    items = items[np.argsort(arrays.demand_share[items].sum(1), kind="stable")]
    values, limits = knapsack.values[items], knapsack.limits[items]
    # numpy is fastest with the longest axis last.
    axes = np.argsort(knapsack.rooms.max(0), kind="stable")
    rooms, demand = knapsack.rooms[:, axes].astype(int), arrays.demand[items][:, axes].astype(int)
    lots = [(row, count) for row, limit in enumerate(limits.tolist()) for count in _lot_sizes(limit)]
    table, taken = _fill_table((rooms.max(0) + 1).tolist(), demand, values, lots, work)
    best = table[tuple(rooms.T)].astype(np.int64)
    promising = np.argsort(knapsack.thresholds - best, kind="stable")[:MOST_ROOMS_ANSWERED]
    promising = promising[best[promising] > knapsack.thresholds[promising]]
    work.spend(60 + len(rooms) / 8)
    if not len(promising):
        return KnapsackAnswer([], best, best)

    # Each item is the seed of one content, in the room where it and the best for the rest of that gain most.
    strides = np.array(table.strides) // table.itemsize
    rest = rooms[promising, None] - demand
    work.spend(80 + rest.size / 40 + 5 * len(lots))
    with_seed = np.where(rest.min(2) >= 0, values + table.ravel()[np.maximum(rest, 0) @ strides], -np.inf)
    gains = with_seed - knapsack.thresholds[promising, None]
    seeds = np.flatnonzero(gains.max(0) > 0)
    chosen_rooms = np.concatenate([promising[gains.argmax(0)[seeds]], promising])
    counts = np.zeros((len(items), len(chosen_rooms)), int)
    counts[seeds, np.arange(len(seeds))] = 1
    offsets = demand @ strides
    cells = rooms[chosen_rooms] @ strides - offsets @ counts
    for is_taken, (row, count) in zip(taken[::-1], reversed(lots), strict=True):
        takers = is_taken.take(cells).nonzero()[0]
        if len(takers):
            takers = takers[counts[row, takers] + count <= limits[row]]
            counts[row, takers] += count
            cells[takers] -= offsets[row] * count
    worthwhile = np.flatnonzero(values @ counts > knapsack.thresholds[chosen_rooms])
    work.spend(counts.size / 200 + 7 * len(worthwhile))
    return KnapsackAnswer([_content(int(chosen_rooms[at]), items, counts[:, at]) for at in worthwhile], best, best)


def _fill_table(shape: list[int], demand: Array, values: Array, lots: list[_Lot], work: Work) -> tuple[Array, Array]:
    """The greatest worth within each cell, and for each lot the cells whose worth it raised."""
    table = np.zeros(shape, np.int32)
    taken = np.zeros([len(lots), *shape], bool)
    for is_taken, (row, count) in zip(taken, lots, strict=True):
        steps = (demand[row] * count).tolist()
        before = tuple(slice(max(0, size - step)) for size, step in zip(shape, steps, strict=True))
        after = tuple(slice(step, None) for step in steps)
        with_lot, without = table[before] + int(values[row]) * count, table[after]
        work.spend(9 + without.size / 900)
        np.greater(with_lot, without, out=is_taken[after])
        np.maximum(with_lot, without, out=without)
    return table, taken


def _content(room: int, items: Array, counts: Array) -> Bin:
    held = counts.nonzero()[0]
    return Bin(room, tuple(sorted(zip(items[held].tolist(), counts[held].tolist(), strict=True))))


def _lot_sizes(count: int) -> list[int]:
    """Lots of 1, 2, 4 and so on, and a rest, which together make up every number up to `count`."""
    powers = [1 << bit for bit in range((count + 1).bit_length() - 1)]
    rest = count - sum(powers)
    return [*powers, rest] if rest else powers
