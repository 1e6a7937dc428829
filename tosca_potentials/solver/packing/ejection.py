"""Local search: gives up some bins, then works their items into the others by pushing out lighter ones.

An item gets heavier each time that it finds no place, so the hard ones settle and the easy ones move around them.
"""

from __future__ import annotations

from functools import cache
from itertools import chain, combinations, islice
from random import Random

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, Arrays
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.layout import Layout
from tosca_potentials.solver.packing.plain_problem import Bin

INDEXING = 25
"""The work of listing what one bin can give up."""
WAYS = 32
"""How many sets of its items each bin offers to give up."""
_CHECKS = 12
_AMPLE = 0.05
"""A resource with this share to spare counts half as much as one with none."""
_GROWTH = 1.1
_HOPELESS = 1e12
_PAIRS = 0.7
"""The share of moves that put in two items together."""


@cache
def ways_of(count: int) -> Array:
    """For a bin of `count` items, a row for each set that may leave: none, a few, or the first so many."""
    runs = [range(length) for length in sorted({count, count // 2, count // 4}) if length > 2]
    few = chain.from_iterable(combinations(range(min(count, 16)), size) for size in range(4))
    ways = np.zeros((WAYS, count), np.int8)
    for row, positions in zip(ways, [*islice(few, WAYS - len(runs)), *runs], strict=False):
        row[list(positions)] = 1
    return ways


class Ejection:
    """Works on single items, called pieces, so that each has a weight of its own."""

    window = 1500
    """How many bins are searched for one move."""

    def __init__(self, arrays: Arrays, bins: list[Bin], places: int, random: Random, budget: Budget) -> None:
        self.arrays, self.random, self.budget = arrays, random, budget
        self.model = model = arrays.model
        self.layout = Layout(model, bins)
        self.item_of = [index for index, item in enumerate(model.items) for _ in range(item.count)]
        self.demand = arrays.demand[self.item_of]
        slack = np.maximum(np.array(self.layout.opened) @ arrays.capacity_share - 1, 0)
        self.scarcity = _AMPLE / (slack + _AMPLE)
        self.sizes = (arrays.demand_share @ self.scarcity)[self.item_of] + 0.01 / model.count
        self.weight = self.sizes.copy()
        self.mark = np.array([random.random() for _ in model.items])[self.item_of]
        """Equal sums of marks tell an exchange of like for like, which changes nothing."""
        self.home = np.full(model.count, -1)
        ends = np.cumsum([item.count for item in model.items]).tolist()
        self.pieces_of = [range(end - item.count, end) for end, item in zip(ends, model.items, strict=True)]
        unplaced = [iter(pieces) for pieces in self.pieces_of]
        self.pieces = [[p for item, count in each.items for p in islice(unplaced[item], count)] for each in bins]
        self.pool = list(chain.from_iterable(unplaced))
        self.kinds = np.zeros(places, int)
        self.room = np.full((len(model.resources), places, WAYS), -1, arrays.amount)
        self.loss = np.zeros((places, WAYS), np.float32)
        self.marks = np.zeros((places, WAYS), np.float32)
        self.closed: list[int] = []
        self._member_pieces: dict[int, Array] = {}
        self.domains = {
            label: np.unique([repr(kind.labels[label]) for kind in model.kinds], return_inverse=True)[1]
            for label in {rule.label for rule in model.rules}
            if label is not None
        }
        for place in range(len(bins)):
            self._index(place)

    def _index(self, place: int) -> None:
        self.budget.spend(INDEXING)
        pieces, target = self.pieces[place], self.layout.bins[place]
        self.random.shuffle(pieces)
        chosen = np.array(pieces, int)
        ways = ways_of(len(pieces))
        self.kinds[place] = target.kind
        self.home[chosen] = place
        self.room[:, place] = (ways @ self.demand[chosen] + self.model.split(target.free)).T
        self.loss[place] = ways @ self.weight[chosen]
        self.marks[place] = ways @ self.mark[chosen]

    def roomiest(self, kind: int | None = None) -> list[int]:
        """The places of the open bins, first those that waste most of what is scarce."""
        places = np.flatnonzero((self.room[0, :, 0] >= 0) & (kind is None or self.kinds == kind))
        free = self.room[:, places, 0].astype(float).T / np.array(self.model.totals, float)
        return list(places[np.argsort(-free @ self.scarcity**2, kind="stable")].tolist())

    def open(self, kind: int) -> None:
        self.layout.open(kind)
        self.pieces.append([])
        place = len(self.pieces) - 1
        if self.closed:
            place = self.closed.pop()
            self.layout.bins[place], self.pieces[place] = self.layout.bins.pop(), self.pieces.pop()
        self._index(place)

    def close(self, place: int) -> None:
        self.layout.opened[self.layout.empty(self.layout.bins[place]).kind] -= 1
        self.home[self.pieces[place]] = -1
        self.pool += self.pieces[place]
        self.pieces[place] = []
        self.room[:, place] = -1
        self.closed.append(place)

    def settle(self, patience: int) -> bool:
        """Moves items until all are placed, or `patience` moves in a row have not made the pool smaller."""
        pool, random = self.pool, self.random
        smallest, waited = np.inf, 0
        while pool and waited < patience and self.budget.left > 0:
            entering = random.sample(pool, 2 if len(pool) > 1 and random.random() < _PAIRS else 1)
            if not self._move(entering) and len(entering) == 1:
                self.weight[entering[0]] *= _GROWTH
                if self.weight[entering[0]] > _HOPELESS:
                    break
            size = self.sizes[pool].sum()
            smallest, waited = (size, 0) if size < smallest else (smallest, waited + 1)
        return not pool

    def _move(self, entering: list[int]) -> bool:
        """Puts the pieces where they push out the least weight, if that is less than their own."""
        count = len(self.pieces)
        start = self.random.randrange(count - self.window + 1) if count > self.window else 0
        window = slice(start, min(count, start + self.window))
        self.budget.spend(35 + min(count, self.window) / 50)
        possible = self.loss[window] < float(self.weight[entering].sum())
        for room, amount in zip(self.room, self.demand[entering].sum(0).tolist(), strict=True):
            possible &= room[window] >= amount
        ways = np.flatnonzero(possible) + start * WAYS
        ways = ways[abs(self.marks.ravel()[ways] - self.mark[entering].sum()) > 1e-6]
        if not len(ways):
            return False
        for piece in entering:
            ways = ways[self._welcome(self.item_of[piece], ways // WAYS)]
        self.budget.spend(10 + len(ways) / 50)
        regret = self._regret(entering, ways)
        for _ in range(min(_CHECKS, len(ways))):
            best = regret.argmin()
            if self._exchange(entering, *divmod(int(ways[best]), WAYS)):
                return True
            regret[best] = np.inf
        return False

    def _regret(self, entering: list[int], ways: Array) -> Array:
        """The moves are tried in rising order of this."""
        return np.asarray(self.loss.ravel()[ways])

    def _welcome(self, item: int, places: Array) -> Array:
        """Which of the bins the item may enter, by its choice of bins and its rules."""
        model = self.model
        welcome: Array = self.arrays.allowed(item)[self.kinds[places]]
        for rule in model.items[item].rules:
            # A full domain may still take the item in exchange for another member, which `_exchange` finds out.
            if len(model.members[rule]) > 1 and self.random.random() < 0.3:
                continue
            if rule not in self._member_pieces:
                self._member_pieces[rule] = np.concatenate([self.pieces_of[each] for each in model.members[rule]])
            homes = self.home[self._member_pieces[rule]]
            homes, asked = homes[homes >= 0], places
            most, label = model.rules[rule]
            if label is not None:
                homes, asked = self.domains[label][self.kinds[homes]], self.domains[label][self.kinds[places]]
            self.budget.spend(10 + len(homes) / 100)
            welcome &= np.bincount(homes, minlength=asked.max(initial=0) + 1)[asked] < most
        return welcome

    def _exchange(self, entering: list[int], place: int, way: int) -> bool:
        self.budget.spend(15)
        layout, target, pieces = self.layout, self.layout.bins[place], self.pieces[place]
        leaving = [pieces[at] for at in ways_of(len(pieces))[way].nonzero()[0].tolist()]
        for piece in leaving:
            layout.put(self.item_of[piece], target, -1)
        entered = [piece for piece in entering if layout.fill(self.item_of[piece], target, 1)]
        if entered != entering:
            for piece in entered:
                layout.put(self.item_of[piece], target, -1)
            for piece in leaving:
                layout.put(self.item_of[piece], target, 1)
            return False
        for moved, source, destination in ((leaving, pieces, self.pool), (entering, self.pool, pieces)):
            for piece in moved:
                source.remove(piece)
                destination.append(piece)
        self.home[leaving] = -1
        self._index(place)
        return True
