"""Local search that pays for each item that it takes out of its previous bin.

Items with no place wait in a pool, and each step puts one or two of them into a bin in exchange for lighter ones. An
item gets heavier each time that it finds no place (Nagata and Bräysy, "A powerful route minimization heuristic for the
vehicle routing problem with time windows", 2009). Where that is stuck, the overload search goes on. A repair is
improved by ruin and recreate (Schrimpf et al., 2000).
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from random import Random

import numpy as np

from tosca_potentials.solver.packing.arrays import NOTHING, Array, ModelArrays
from tosca_potentials.solver.packing.overload_search import EXCHANGES_TRIED, OverloadSearch
from tosca_potentials.solver.packing.partial import OpenBin, PartialPacking
from tosca_potentials.solver.packing.problem import Bin

_GROWTH = 1.1
"""The factor by which the weight of an item grows when it finds no place."""
_WEIGHT_OF_ANY_ITEM = 0.05
"""Each item weighs this share of an average one besides its size, so that a pool of fewer items is lighter."""
_LEAST_SLACK = 1e-3
_PARTNERS = 2
"""An item is tried alone, and together with each of so many others of the pool."""
_MOST_RESTORED = 2
_PATIENCE_TO_RECREATE = 6
"""Many small attempts to recreate gain more than a few large ones."""
_MOST_NOISE = 0.5
"""Recreating misjudges each step by up to this share, so that it takes another way each time."""


class MinMovesSearch(OverloadSearch):
    """Works on a packing that has the previous bins at their positions, and maybe others after them.

    A newcomer is an item in a bin that held fewer of its type before.
    """

    def __init__(self, arrays: ModelArrays, packing: PartialPacking, previous: Sequence[Bin], random: Random) -> None:
        super().__init__(arrays, packing, 0, random)
        self._previous = [dict(content.items) for content in previous] + [{}] * (len(packing.bins) - len(previous))
        self._uprooted = np.zeros((len(packing.bins), self._subsets), np.float32)
        """For each subset, how many moves it takes to remove it from its bin."""
        self._missing: dict[int, list[int]] = {}
        """The items that have left each bin, if any have."""
        slacks = np.maximum(arrays.capacity_share.T @ packing.opened - 1, _LEAST_SLACK)
        # A resource counts for more the less there is to spare of it.
        sizes = slacks.min() / slacks @ self._demand[:, :NOTHING]
        self._sizes = np.append(sizes + _WEIGHT_OF_ANY_ITEM * sizes.mean(), 0)
        self._misjudgement = 0.0
        self.move_cost = float(slacks.min()) / 2
        """What a move costs the overload search: half of what it can gain in a bin with the average free room."""

    @property
    def moves(self) -> int:
        """How many items are not in their previous bins."""
        self._refresh()
        return sum(map(len, self._missing.values()))

    def _newcomers(self, target: OpenBin, item: int) -> int:
        """Negative where items of this type have left the bin."""
        return target.items.get(item, 0) - self._previous[target.position].get(item, 0)

    def _index(self, target: OpenBin) -> None:
        super()._index(target)
        self.packing.work.spend(6 + self._subsets / 3)
        newcomers = {item: self._newcomers(target, item) for item in target.items} | {NOTHING: 2}
        self._uprooted[target.position] = [
            (newcomers[first] < 1) + (newcomers[second] < 1 + (first == second))
            for first, second in zip(*self._members[:, target.position].tolist(), strict=True)
        ]
        self._missing.pop(target.position, None)
        missing = [item for item in self._previous[target.position] for _ in range(-self._newcomers(target, item))]
        if missing:
            self._missing[target.position] = missing

    def _changes(self, position: int, own: Array, others: Array) -> Array:
        self.packing.work.spend(30 + len(self._missing) / 2 + len(own) * len(others) * self._subsets / 500)
        entering, leaving = self._members[:, others], self._members[:, position, own]
        moves = self._uprooted[position, own][:, None, None] + self._uprooted[others]
        for item in set(self._missing.get(position, ())):
            moves -= (entering == item).any(0)
        leaving_items = set(leaving.ravel().tolist())
        for other, missing in self._missing.items():
            for item in leaving_items.intersection(missing):
                self.packing.work.spend(12)
                moves[np.ix_((leaving == item).any(0), others == other)] -= 1
        return np.asarray(super()._changes(position, own, others) + self.move_cost * moves)

    def rehouse(self, patience: int, most_moves: float) -> bool:
        """Places the items that are left by pushing out lighter ones, and says whether none is left then.

        It gives up when so many steps in a row have not made the pool lighter, or there are too many moves.
        """
        packing = self.packing
        pool = packing.left_over()
        weights = self._sizes.copy()
        lightest, waited = inf, 0
        while pool and waited < patience and self.moves - len(pool) <= most_moves and not packing.work.is_spent:
            item = self._random.choice(pool) if waited else max(pool, key=weights.__getitem__)
            if not self._eject(item, pool, weights):
                weights[item] *= _GROWTH
            size = self._sizes[pool].sum()
            waited += 1
            if size < lightest:
                lightest, waited = size, 0
        return not pool

    def _eject(self, item: int, pool: list[int], weights: Array) -> bool:
        """Puts the item, and maybe another of the pool, where that lightens the pool most for each move."""
        others = list(pool)
        others.remove(item)
        partners = [NOTHING, *dict.fromkeys(self._random.sample(others, min(len(others), _PARTNERS)))]
        self.packing.work.spend(110 + len(pool) / 3 + self._loads.size * (2 + len(partners)) / 1500)
        entering = self._demand[:, partners] + self._demand[:, item, None]
        rooms = (self._loads + self._free[:, :, None]).reshape(len(entering), 1, -1)
        partner_numbers, subsets = np.divmod(np.flatnonzero((rooms >= entering[:, :, None]).all(0)), rooms.shape[2])
        merits = self._merits(item, (weights[partners] + weights[item])[partner_numbers], subsets, weights)
        for _ in range(min(len(subsets), EXCHANGES_TRIED)):
            best = merits.argmax()
            if merits[best] <= 0:
                break
            merits[best] = 0
            position, subset = divmod(int(subsets[best]), self._subsets)
            leaving = [held for held in self._members[:, position, subset].tolist() if held != NOTHING]
            placed = [new for new in (item, partners[partner_numbers[best]]) if new != NOTHING]
            if self._replace(self.packing.bins[position], leaving, placed):
                for new in placed:
                    pool.remove(new)
                pool += leaving
                return True
        return False

    def _merits(self, item: int, entering_weights: Array, subsets: Array, weights: Array) -> Array:
        """How good it is to push out each of these subsets, which are numbered through all bins. Zero is no good."""
        self.packing.work.spend(len(subsets) / 15)
        positions = subsets // self._subsets
        gains = entering_weights - weights[self._members.reshape(2, -1)[:, subsets]].sum(0)
        moves = self._uprooted.ravel()[subsets]
        for position, missing in self._missing.items():
            if item in missing:
                moves[positions == position] -= 1
        # Of steps that gain the same, the one into the tightest room leaves the larger rooms to others.
        rooms = self._loads.sum(0).ravel()[subsets] + self._free.sum(0)[positions]
        merits = gains * (1 + 0.1 * entering_weights / (rooms + entering_weights))
        # A step that takes no move beats all that take some, and one that saves a move beats those.
        merits = merits / np.maximum(moves, 1e-3) - np.minimum(moves, 0) * 1e6
        merits *= (gains > 1e-6) * (1 + self._misjudgement * self._noise.random(len(subsets)))
        # A bin that a rule closes is still worth a try, since what leaves it may be what is in the way.
        is_closed = self._arrays.count_closed(self.packing.closed_domains(item), self._types) > 0
        welcome = self._arrays.allowed_types(item)[self._types] * np.where(is_closed, 0.5, 1)
        return np.asarray(merits * welcome[positions])

    def _replace(self, target: OpenBin, leaving: list[int], entering: list[int]) -> bool:
        """Takes some items out and puts others in, if they may go in."""
        packing = self.packing
        self._remember(target.position)
        for item in leaving:
            packing.put(item, target, -1)
        entered = [item for item in entering if packing.fill(item, target, 1)]
        if entered != entering:
            for item in entered:
                packing.put(item, target, -1)
            for item in leaving:
                packing.put(item, target, 1)
        return entered == entering

    def take_back_moves(self) -> None:
        """Restores a few random bins, rehouses what was in the way, and keeps that unless there are then more moves."""
        moves = self.moves
        self.keep()
        self._misjudgement = self._random.random() * _MOST_NOISE
        count = min(len(self._missing), self._random.randint(1, _MOST_RESTORED))
        for position in self._random.sample(list(self._missing), count):
            self._restore(self.packing.bins[position])
        if not self.rehouse(_PATIENCE_TO_RECREATE, moves) or self.moves > moves:
            self.undo()

    def _restore(self, home: OpenBin) -> None:
        """Takes the newcomers out of a bin, and fetches back the items that have left it."""
        packing = self.packing
        self._remember(home.position)
        for item in list(home.items):
            if (newcomers := self._newcomers(home, item)) > 0:
                packing.put(item, home, -newcomers)
        for item in self._previous[home.position]:
            for _ in range(-self._newcomers(home, item)):
                packing.work.spend(10 + len(packing.bins) / 20)
                holders = [other for other in packing.bins if item in other.items and self._newcomers(other, item) > 0]
                if holders and not packing.left[item]:
                    holder = self._random.choice(holders)
                    self._remember(holder.position)
                    packing.put(item, holder, -1)
                packing.fill(item, home, 1)
