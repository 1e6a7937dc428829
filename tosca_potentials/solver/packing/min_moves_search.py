"""The ejection search, made to care where the items were. A piece is a native of a bin that held its kind before."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, Arrays
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.ejection import WAYS, Ejection, ways_of
from tosca_potentials.solver.packing.plain_problem import Bin

_PATIENCE_TO_RETURN = 10
_RULE_WEIGHT = 0.1
_MOST_AT_ONCE = 3
_FAILURES_FOR_EACH_MOVE = 20


class Rehousing(Ejection):
    """Takes the move that gains most for each item that it pushes out of its earlier bin."""

    def __init__(
        self, arrays: Arrays, start: list[Bin], earlier: Sequence[Bin], random: Random, budget: Budget
    ) -> None:
        self._earlier = earlier
        self._uprooted = np.zeros((len(start), WAYS), np.float32)
        self._missing: list[list[int]] = [[] for _ in start]
        self._strangers: list[list[int]] = [[] for _ in start]
        self._missed_at: list[set[int]] = [set() for _ in arrays.model.items]
        self._before: dict[int, list[int]] = {}
        """What the bins held that have changed in this trial."""
        self.moves = 0
        self._is_shoving = False
        self._noise = np.random.default_rng(random.getrandbits(32))
        self._unrest = random.random() / 2
        super().__init__(arrays, start, len(start), random, budget)
        self.window = len(start)

    def _index(self, place: int) -> None:
        super()._index(place)
        natives, is_native = dict(self._earlier[place].items), []
        for item in map(self.item_of.__getitem__, self.pieces[place]):
            natives[item] = natives.get(item, 0) - 1
            is_native.append(natives[item] >= 0)
        self._uprooted[place] = ways_of(len(is_native)) @ np.array(is_native, np.int8)
        self._strangers[place] = [piece for piece, own in zip(self.pieces[place], is_native, strict=True) if not own]
        missing = [item for item, count in natives.items() for _ in range(count)]
        self.moves += len(missing) - len(self._missing[place])
        for item in self._missing[place]:
            self._missed_at[item].discard(place)
        for item in missing:
            self._missed_at[item].add(place)
        self._missing[place] = missing

    def _regret(self, entering: list[int], ways: Array) -> Array:
        gain = self.weight[entering].sum() - self.loss.ravel()[ways]
        room = self.room.reshape(len(self.room), -1)[:, ways].astype(float).T / np.array(self.model.totals, float)
        if self._is_shoving:
            gap = room @ self.scarcity - self.sizes[entering].sum()
            loss = self.loss.ravel()[ways] * (1.2 + 2 * self._unrest * self._noise.random(len(ways)))
            return np.where(gap < self.sizes.min(), np.inf, loss - gap)
        # Of moves that gain the same, the one into the tightest room leaves the larger ones to others.
        gain = gain * (1 + 0.1 * self.sizes[entering].sum() / (room @ self.scarcity + self.sizes[entering].sum()))
        gain *= 1 + self._unrest * self._noise.random(len(ways)) * (self.loss.ravel()[ways] > 0)
        returning = np.zeros(len(self.pieces))
        for piece in entering:
            returning[list(self._missed_at[self.item_of[piece]])] += 1
        moves = self._uprooted.ravel()[ways] - returning[ways // WAYS]
        # A move that lowers the number of moves beats all others.
        saving = np.minimum(moves, 0) * 1e4 * self.weight[entering].sum()
        return np.asarray(saving - gain / (np.maximum(moves, 0) + 0.001))

    def _exchange(self, entering: list[int], place: int, way: int) -> bool:
        self._remember(place)
        return super()._exchange(entering, place, way)

    def _remember(self, place: int) -> None:
        self._before.setdefault(place, list(self.pieces[place]))

    def rehouse(self, patience: int, shoves: int, most_moves: float = np.inf) -> bool:
        """The heaviest first. Where that gets stuck it shoves, so many times, and then goes on with less regard for order."""
        while self.pool and self.budget.left > 0:
            if self.moves - len(self.pool) > most_moves:
                return False
            self.pool.sort(key=self.weight.__getitem__)
            self.budget.spend(100 + len(self.pool) / 5)
            if not self._move(self.pool[-1:]) and ((shoves := shoves - 1) < 0 or not self._shove(self.pool[-1])):
                break
        return self.settle(patience)

    def _shove(self, piece: int) -> bool:
        """Pushes out more than it is, so that it leaves a gap which another can use. That gathers scattered room."""
        weight, self.weight[piece] = self.weight[piece], 2 * self.weight.max()
        self._is_shoving = True
        has_moved = self._move([piece])
        self._is_shoving = False
        self.weight[piece] = max(weight, self.sizes.max()) * 1.1
        if has_moved:
            self._index(int(self.home[piece]))
        return has_moved

    def bring_back(self, least_moves: int) -> None:
        """Once all are placed: sends a few home, rehouses those in their way, and keeps that unless more have moved."""
        # A member of a rule can then take the place of a free item of its size.
        self.sizes *= 1 + _RULE_WEIGHT * np.array([len(item.rules) for item in self.model.items])[self.item_of]
        self.weight[:] = self.sizes
        for place in range(len(self.pieces)):
            self._index(place)
        failures = 0
        while self.moves > least_moves and self.budget.left > 0 and failures < _FAILURES_FOR_EACH_MOVE * self.moves:
            moves, self._before = self.moves, {}
            self.budget.spend(50 + len(self.pieces) / 20)
            for _ in range(self.random.randint(1, _MOST_AT_ONCE)):
                if places := [place for place, missing in enumerate(self._missing) if missing]:
                    self._send_home(self.random.choice(places))
            is_kept = self.rehouse(_PATIENCE_TO_RETURN, self.random.randrange(3), moves) and self.moves <= moves
            self.weight[:] = self.sizes
            if not is_kept:
                self._undo()
            for place in self._before:
                self._index(place)
            failures = 0 if self.moves < moves else failures + 1

    def _send_home(self, place: int) -> None:
        """The strangers in this bin leave, and so do those that it misses from where they are strangers."""
        for item in list(self._missing[place]):
            away = [each for each in self.pieces_of[item] if each in self._strangers[self.home[each]]]
            if away:
                self._evict([self.random.choice(away)])
        if self._strangers[place]:
            self._evict(self._strangers[place])
        for item in list(self._missing[place]):
            piece = next((each for each in self.pool if self.item_of[each] == item), None)
            if piece is not None:
                self._exchange([piece], place, 0)

    def _evict(self, pieces: list[int]) -> None:
        place = int(self.home[pieces[0]])
        self._remember(place)
        for piece in pieces:
            self.layout.put(self.item_of[piece], self.layout.bins[place], -1)
            self.pieces[place].remove(piece)
        self.pool += pieces
        self.home[pieces] = -1
        self._index(place)

    def _undo(self) -> None:
        self.pool.clear()
        for place, pieces in self._before.items():
            self.layout.empty(self.layout.bins[place])
            self.pieces[place] = pieces
            for piece in pieces:
                self.layout.put(self.item_of[piece], self.layout.bins[place], 1)
