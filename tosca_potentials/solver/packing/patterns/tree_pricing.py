"""The most valuable contents of bins, by branch and bound over the items, for any number and size of resources.

Each level of the tree adds one item to all contents of the level above. Items are taken in falling order of value
for their size, so the ratio of the next item bounds what the free room can add (Dantzig, 1957). A level that would be
too wide keeps only its most promising contents, which makes this a beam search (Ow and Morton, 1988).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import Array, ModelArrays
from tosca_potentials.solver.packing.patterns.knapsack import (
    LARGEST_WORTH,
    MOST_ROOMS_ANSWERED,
    Knapsack,
    KnapsackAnswer,
)
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.work import Work

_AMOUNT_STEPS = 256
"""The items that fit are looked up for so many steps of each resource, and then tested exactly."""
_CONTENTS_RANKED = 20_000
"""The best content for each item is sought among so many of the best on a level."""
_FULL_LEVELS = 5
_LEAST_WIDTH = 300
"""Each level beyond the full ones is half as wide, down to this, so that bins with many items take no longer."""
_PART_SIZE = 4000
"""So many contents are extended at a time where all must be. Their children then take some milliseconds."""
_RATIO_STEP = 1e-5
"""The ratios of value to size are rounded up to steps of this share of the largest."""
_TINY = 1e-200
"""Stands for a size of zero in a division."""
_ROUNDING = 1 + 1e-9
"""A bound that was worked out in floats is raised by this factor, so that it holds."""
_BITS_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint8)


@frozen
class _Contents:
    """Contents with the same number of items. Each array has a column for each."""

    room: Array
    value: Array
    path: Array
    """A row for each item that was added, as positions in the order of the search."""

    def chosen(self, columns: Array | slice) -> _Contents:
        """Some of the contents."""
        return _Contents(self.room[columns], self.value[columns], self.path[:, columns])


@frozen
class _Level:
    """The contents on one level of the tree, with what is needed to add to them."""

    contents: _Contents
    free: Array
    """A row for each resource."""
    successors: Array
    """For each content, the bit set of the items that order and rules let it take next."""


def price_by_tree(arrays: ModelArrays, knapsack: Knapsack, width: int, work: Work) -> KnapsackAnswer:
    """Finds, the best content of each room and of each item type. No level has much more than `width` contents."""
    tree = _Tree(arrays, knapsack, np.flatnonzero((knapsack.values > 0) & (knapsack.limits > 0)), work)
    best = np.maximum(knapsack.thresholds, 0).astype(np.int64)
    levels = list(tree.search(width))
    proposals: list[tuple[float, int, int, int]] = []
    for depth, found in enumerate(levels):
        gains = found.value - knapsack.thresholds[found.room]
        np.maximum.at(best, found.room, found.value)
        ranked = np.arange(len(gains))
        if len(gains) > _CONTENTS_RANKED:
            ranked = np.flatnonzero(gains >= np.partition(gains, -_CONTENTS_RANKED)[-_CONTENTS_RANKED])
        ranked = ranked[np.argsort(-gains[ranked], kind="stable")]
        work.spend(50 + len(gains) / 50 + len(ranked) * (2 + len(found.path)) / 20)
        # Rooms are numbered after the items, so that one pass finds the first content of each item and of each room.
        users = np.vstack([found.path[:, ranked], len(tree.items) + found.room[ranked]])
        distinct_users, firsts = np.unique(users.T, return_index=True)
        columns = ranked[firsts // len(users)]
        proposals += zip((-gains[columns]).tolist(), repeat(depth), columns.tolist(), distinct_users.tolist())
    best_places: dict[int, tuple[int, int]] = {}
    for _, depth, column, user in sorted(proposals):
        if user < len(tree.items) or len(best_places) < MOST_ROOMS_ANSWERED:
            best_places.setdefault(user, (depth, column))
    work.spend(len(proposals) + 4 * len(best_places))
    contents = [tree.content(levels[depth], column) for depth, column in dict.fromkeys(best_places.values())]
    return KnapsackAnswer(contents, best, np.maximum(best, np.ceil(tree.dropped)).astype(np.int64))


def list_contents(arrays: ModelArrays, knapsack: Knapsack, most: int, work: Work) -> list[Bin] | None:
    """Every content that exceeds its threshold. None if they are more than `most`, or the work is too little."""
    tree = _Tree(arrays, knapsack, np.flatnonzero(knapsack.limits), work)
    contents: list[Bin] = []
    for found in tree.search_all():
        if work.is_spent or len(contents) + len(found.value) > most:
            return None
        work.spend(5 * len(found.value))
        contents += [tree.content(found, column) for column in range(len(found.value))]
    return contents


class _Tree:
    """The search among some items of a knapsack."""

    def __init__(self, arrays: ModelArrays, knapsack: Knapsack, items: Array, work: Work) -> None:
        work.spend(250 + len(items) * (len(items) + _AMOUNT_STEPS * arrays.demand.shape[1]) / 1000)
        self._knapsack, self._work = knapsack, work
        self._rates = _resource_rates(arrays, items, knapsack.values[items])
        sizes = arrays.demand[items].astype(float) @ self._rates
        ratios = np.maximum(knapsack.values[items], 0) / np.maximum(sizes, _TINY)
        # Ratios that differ only by rounding are made equal. Then the smallest item comes first, and ends a content soonest.
        step = max(ratios[sizes > 0].max(initial=0), 1) * _RATIO_STEP
        ratios = np.ceil(ratios / step + 0.5) * step
        order = np.lexsort((sizes, -ratios))
        self.items, self._ratios, self._sizes = items[order], ratios[order], sizes[order]
        self._values, self._limits = knapsack.values[self.items], knapsack.limits[self.items]
        self._demand = np.ascontiguousarray(arrays.demand[self.items].T)
        self._rooms = np.ascontiguousarray(knapsack.rooms.T)
        self._units = [amount // _AMOUNT_STEPS + 1 for amount in self._rooms.max(1).tolist()]
        steps = np.arange(_AMOUNT_STEPS, dtype=np.int16)[:, None]
        self._fitting = [
            _bit_sets(np.minimum(amounts // unit, _AMOUNT_STEPS).astype(np.int16) <= steps)
            for amounts, unit in zip(self._demand, self._units, strict=True)
        ]
        """For each resource and each step of it, the items that may fit."""
        self._first_items = _bit_sets(np.tri(len(items) + 1, len(items), -1, bool))
        self._may_follow = _bit_sets(_may_follow(arrays, self.items, work))
        is_weightless = ~self._demand.any(0).astype(bool)
        self._weightless_worth = float(np.maximum(self._values, 0)[is_weightless] @ self._limits[is_weightless])
        self.dropped = np.full(len(knapsack.rooms), -np.inf)
        """For each room, the most that a content can be worth which was left out for lack of width."""

    def content(self, contents: _Contents, column: int) -> Bin:
        """One of the contents, in terms of the model."""
        counts: dict[int, int] = {}
        for item in sorted(self.items[contents.path[:, column]].tolist()):
            counts[item] = counts.get(item, 0) + 1
        return Bin(int(contents.room[column]), tuple(counts.items()))

    def search(self, width: int) -> Iterator[_Contents]:
        """For each level, the contents that exceed their threshold."""
        level = self._roots()
        while len(level.contents.value) and len(self.items):
            if len(level.contents.path) >= _FULL_LEVELS:
                width = max(width // 2, _LEAST_WIDTH)
            level = self._extend(level, *self._next_items(level, width, may_drop=True))
            yield self._worthwhile(level.contents)

    def search_all(self) -> Iterator[_Contents]:
        """All contents that exceed their threshold. It goes depth first through parts of levels, to need little memory."""
        waiting = [self._roots()] if len(self.items) else []
        while waiting:
            level = waiting.pop()
            level = self._extend(level, *self._next_items(level, _PART_SIZE, may_drop=False))
            yield self._worthwhile(level.contents)
            for start in range(0, len(level.contents.value), _PART_SIZE):
                part = slice(start, start + _PART_SIZE)
                waiting.append(_Level(level.contents.chosen(part), level.free[:, part], level.successors[part]))

    def _roots(self) -> _Level:
        rooms = np.arange(len(self._knapsack.rooms))
        empty = _Contents(rooms, np.zeros_like(rooms), np.zeros((0, len(rooms)), int))
        return _Level(empty, self._rooms, self._first_items[[-1] * len(rooms)])

    def _worthwhile(self, contents: _Contents) -> _Contents:
        return contents.chosen(np.flatnonzero(contents.value > self._knapsack.thresholds[contents.room]))

    def _next_items(self, level: _Level, width: int, may_drop: bool) -> tuple[Array, Array]:
        """The contents that may still exceed their threshold, each once for each item that it should try next.

        If those are more than `width` it tests them harder, and then drops the least promising if it may.
        """
        contents, words = level.contents, level.successors.shape[1]
        self._work.spend(100 + len(contents.value) * (6 + words) / 200)
        free_size = np.maximum(self._rates @ level.free.astype(float), _TINY) * _ROUNDING
        lacking = self._knapsack.thresholds[contents.room] - contents.value - self._weightless_worth
        good_enough = np.searchsorted(-self._ratios, -lacking / free_size, "right")
        candidates = level.successors & self._first_items.take(good_enough, 0)
        for sets, free, unit in zip(self._fitting, level.free, self._units, strict=True):
            self._work.spend(8 + len(contents.value) * (4 + words) / 800)
            candidates &= sets.take((free // unit).astype(int), 0)
        parents = np.flatnonzero(candidates.any(1))
        children = _set_sizes(candidates[parents])
        if children.sum() > width:
            candidates[parents] &= self._useful_items(lacking[parents], free_size[parents])
            parents = parents[candidates[parents].any(1)]
            children = _set_sizes(candidates[parents])
        if may_drop and children.sum() > width:
            self._work.spend(len(parents) / 7)
            last_items = contents.path[-1, parents] if len(contents.path) else np.zeros_like(parents)
            excess = np.minimum(self._ratios[last_items] * free_size[parents], LARGEST_WORTH) - lacking[parents]
            ranked = np.argsort(-excess, kind="stable")
            kept = max(1, int(np.searchsorted(children[ranked].cumsum(), width)))
            dropped_rooms = contents.room[parents[ranked[kept:]]]
            np.maximum.at(self.dropped, dropped_rooms, self._knapsack.thresholds[dropped_rooms] + excess[ranked[kept:]])
            parents = parents[ranked[:kept]]
        rows, added = _set_members(candidates[parents])
        return parents[rows], added

    def _useful_items(self, lacking: Array, free_size: Array) -> Array:
        """For each content, the items that make up the worth that it lacks, or leave room for one more item."""
        self._work.spend(60 + len(self.items) ** 2 / 1000 + len(lacking) / 5)
        sizes_with_next = self._sizes + np.minimum.accumulate(self._sizes[::-1])[::-1]
        values, sizes = np.sort(self._values), np.sort(sizes_with_next)
        worth_at_least = _bit_sets(self._values >= np.append(values, np.inf)[:, None])
        size_at_most = _bit_sets(sizes_with_next <= np.append(-np.inf, sizes)[:, None])
        enough = worth_at_least.take(np.searchsorted(values, lacking), 0)
        return np.asarray(enough | size_at_most.take(np.searchsorted(sizes, free_size, "right"), 0))

    def _extend(self, level: _Level, parents: Array, added: Array) -> _Level:
        """The next level, in which each of these items is added to its parent if it fits."""
        contents = level.contents
        self._work.spend(len(parents) * (8 + len(level.free) + len(contents.path) + level.successors.shape[1]) / 300)
        free = level.free.take(parents, 1) - self._demand.take(added, 1)
        path = contents.path.take(parents, 1)
        fits = (free >= 0).all(0) & ((path == added).sum(0) < self._limits[added])
        if not fits.all():
            parents, added, free, path = parents[fits], added[fits], free.compress(fits, 1), path.compress(fits, 1)
        extended = _Contents(
            contents.room[parents], contents.value[parents] + self._values[added], np.vstack([path, added])
        )
        return _Level(extended, free, level.successors.take(parents, 0) & self._may_follow.take(added, 0))


def _resource_rates(arrays: ModelArrays, items: Array, values: Array) -> Array:
    """Prices of the resources by which the items' sizes come near to their values, which makes the bound tight."""
    shares = arrays.demand_share[items]
    rates = np.maximum(np.linalg.lstsq(shares, values.astype(float), rcond=None)[0], 0)
    # Rounding hides how the last digits differ between machines. No resource is free, so that each size is positive.
    rates = np.round(rates / (rates.max() or 1), 3) + 1e-4
    return np.asarray(rates / np.array(arrays.model.totals, float))


def _may_follow(arrays: ModelArrays, items: Array, work: Work) -> Array:
    """For each two items, whether the second comes no earlier in the order, and no rule keeps it from the first."""
    model = arrays.model
    position = {item: at for at, item in enumerate(items.tolist())}
    may_follow = np.tri(len(items), dtype=bool).T.copy()
    for item, at in position.items():
        may_follow[at, at] = model.items[item].most_per_bin > 1
        for limit in model.items[item].counted_by:
            if limit.most == (1 if limit.trigger == limit.counted else 0):
                rivals = [position[rival] for rival in model.groups[limit.trigger].members if rival in position]
                work.spend(3 + len(rivals) / 5)
                may_follow[at, rivals] = may_follow[rivals, at] = False
    return may_follow


def _bit_sets(rows: Array) -> Array:
    """Each row of truth values as 64-bit words."""
    padded = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), bool)
    padded[:, : rows.shape[1]] = rows
    return np.packbits(padded, axis=1).view(np.uint64)


def _set_sizes(sets: Array) -> Array:
    """The number of bits that are set in each row."""
    return np.asarray(_BITS_IN_BYTE.take(sets.view(np.uint8)).sum(1))


def _set_members(sets: Array) -> tuple[Array, Array]:
    """The row and the position of each bit that is set."""
    in_bytes = sets.view(np.uint8)
    used = np.flatnonzero(in_bytes != 0)
    bits = np.flatnonzero(np.unpackbits(in_bytes.ravel()[used]).view(bool))
    rows, columns = np.divmod(used, in_bytes.shape[1])
    return rows[bits >> 3], columns[bits >> 3] * 8 + (bits & 7)
