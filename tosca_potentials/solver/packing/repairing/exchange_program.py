"""Column generation for the fewest moves: each column gives one bin a new content, and costs the items that leave it.

The knapsacks fill the rooms of the bins. They leave out the rules over labels, and the rules against the items that
stay, which can only lower the bound. An item may also stay unplaced for a fine. The fines start low and are raised,
which keeps the prices from swinging (Marsten, Hogan and Blankenship, "The boxstep method for large-scale
optimization", 1975).
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence
from math import inf
from random import Random

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, ModelArrays
from tosca_potentials.solver.packing.linear import LinearProgram
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.patterns.column_generation import (
    FIRST_WIDTH,
    SMOOTHING_STEP,
    TOLERANCE,
    solve_knapsack,
)
from tosca_potentials.solver.packing.patterns.knapsack import Knapsack, fitting_counts, price_unit
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.packing.repairing.moves import moves_between
from tosca_potentials.solver.packing.repairing.rooms import BinClass, Rooms
from tosca_potentials.solver.work import Work

_LARGEST_FINE = 100.0
"""In moves. An item that takes more than this to place is as good as impossible."""
_FIRST_FINE_FACTOR, _LEAST_FINE = 1.2, 0.5
"""The fines start a little above the first prices. Higher ones let the prices swing for many more rounds."""
_LEAST_SLACK = 0.01
_STAGNATION, _SOLVES_COMPARED = 0.01, 3
"""The value is stagnant when it has fallen by less than this share over so many solves."""
_NEGLIGIBLE = 0.05
"""A value that has risen by less than this part of a move needs no new columns."""
_ROUNDS_IN_DIVE = 2

_Column = tuple[int, Bin]
"""The number of a class, and a new content for one of its bins."""


class ExchangeProgram:
    """The linear program, whose `value` and `bound` are in moves. Its first rows are those of the item types."""

    def __init__(self, arrays: ModelArrays, classes: Sequence[BinClass], rooms: list[Rooms], work: Work) -> None:
        self._arrays, self._classes, self._rooms, self._work = arrays, classes, rooms, work
        self._empty = PartialPacking(arrays.model, work)
        self._kept = _entries([bin_class.kept for bin_class in classes])
        self._previous = _entries([bin_class.previous for bin_class in classes])
        self._program = LinearProgram(work)
        for _ in arrays.model.items:
            self._program.add_row()
        self._class_rows: dict[int, int] = {}
        self._columns: dict[_Column, int] = {}
        self._fine_columns = [self._program.add_column(0, [(item, 1)]) for item in range(len(arrays.model.items))]
        self._fines = self._best_prices = np.zeros(len(arrays.model.items))
        self._left: Array = np.zeros(0, int)
        """For each item type, how many the bins lack. It is negative where they hold some twice."""
        self._unfixed: Array = np.zeros(0, int)
        self._fixed_moves = 0
        self._recent_values: deque[float] = deque(maxlen=_SOLVES_COMPARED)
        self.fixed: dict[int, Bin] = {}
        """The new content at each position that has one."""
        self.value, self.bound = inf, -inf

    def start(self) -> None:
        """Finds the best prices that are in proportion to the items' sizes, and sets the fines a little higher."""
        arrays = self._arrays
        self.release()
        slack = arrays.capacity_share[[bin_class.kept.kind for bin_class in self._classes]].T @ self._unfixed - 1
        sizes = arrays.demand_share @ np.maximum(slack, _LEAST_SLACK) ** -2
        prices = sizes / sizes.mean() / 2
        while prices.mean() < _LARGEST_FINE and not self._work.is_spent:
            bound_before = self.bound
            self._price(prices, np.zeros(len(self._classes)))
            if self.bound == bound_before:
                break
            prices = 2 * prices
        self._set_fines(self._best_prices * _FIRST_FINE_FACTOR + _LEAST_FINE)

    def release(self) -> None:
        """Takes back all that was fixed."""
        self._unfixed = np.array([len(bin_class.positions) for bin_class in self._classes])
        numbers, items, counts = self._kept
        self._left = np.array([item.count for item in self._arrays.model.items])
        np.subtract.at(self._left, items, counts * self._unfixed[numbers])
        self._fixed_moves = sum(
            moves_between(bin_class.previous, bin_class.kept) * len(bin_class.positions) for bin_class in self._classes
        )
        self.fixed = {}
        self._follow_fixed()

    def solve(self) -> bool:
        """Solves the program with the columns that it has, and says whether that worked."""
        if not self._program.solve():
            return False
        self.value = self._fixed_moves + self._program.value
        self._recent_values.append(self.value)
        return True

    def generate(self) -> bool:
        """Adds columns that would lower the value, or else raises the fines. Says whether anything changed."""
        duals = self._program.duals
        item_prices = np.maximum(duals[: len(self._left)], 0)
        class_prices = np.zeros(len(self._classes))
        class_prices[list(self._class_rows)] = -duals[list(self._class_rows.values())]
        is_fined = (self._program.values[self._fine_columns] > TOLERANCE) & (self._fines < _LARGEST_FINE)
        if is_fined.any() and self.is_stagnant:
            self._set_fines(np.minimum(2 * self._fines, _LARGEST_FINE))
            return True
        if self.bound < self.value - _NEGLIGIBLE:
            for step in (SMOOTHING_STEP, 1):
                if self._price(self._best_prices + step * (item_prices - self._best_prices), step * class_prices):
                    return True
        if is_fined.any():
            self._set_fines(np.minimum(2 * self._fines, _LARGEST_FINE))
        return bool(is_fined.any())

    @property
    def is_stagnant(self) -> bool:
        """Whether the last few solves have hardly lowered the value."""
        values = self._recent_values
        return len(values) == values.maxlen and values[0] - values[-1] < _STAGNATION * values[-1]

    @property
    def places_all(self) -> bool:
        """Whether the last solution pays no fine."""
        return bool(self._program.values[self._fine_columns].max() <= TOLERANCE)

    def dive(self, random: Random, ceiling: float, noise: float) -> None:
        """Fixes the columns that are used most, until no item is left or the value exceeds the ceiling."""
        last_value = self.value if self.value < inf else None
        while self._left.max() > 0 and not self._work.is_spent and self.solve():
            for _ in range(_ROUNDS_IN_DIVE):
                if last_value is None or self.value <= last_value + _NEGLIGIBLE or not self.generate():
                    break
                if not self.solve():
                    return
            last_value = self.value
            self._work.spend(len(self._columns) / 8)
            values = self._program.values.tolist()
            usage = {column: values[number] for column, number in self._columns.items() if values[number] > TOLERANCE}
            if not usage or self.value > ceiling:
                return
            ranked = sorted(usage, key=lambda column: -usage[column] - noise * random.random())
            whole = [column for column in ranked for _ in range(int(usage[column] + TOLERANCE))]
            for number, content in whole or ranked[:1]:
                self._fix(number, content)
            self._follow_fixed()
            self.value = last_value

    def _set_fines(self, fines: Array) -> None:
        self._work.spend(len(fines))
        self._fines = fines
        self._recent_values.clear()
        for column, fine in zip(self._fine_columns, fines.tolist(), strict=True):
            self._program.set_cost(column, fine)

    def _fix(self, number: int, content: Bin) -> None:
        """Gives one more bin of a class this content."""
        bin_class = self._classes[number]
        self._unfixed[number] -= 1
        self.fixed[bin_class.positions[self._unfixed[number]]] = content
        self._fixed_moves += bin_class.extra_moves(content)
        for item, change in _difference(bin_class.kept, content).items():
            self._left[item] -= change

    def _follow_fixed(self) -> None:
        self._work.spend(len(self._left) + len(self._class_rows))
        self._recent_values.clear()
        for item, count in enumerate(self._left.tolist()):
            self._program.bound_row(item, least=count)
        for number, row in self._class_rows.items():
            self._program.bound_row(row, most=int(self._unfixed[number]))
        self.value, self.bound = inf, -inf

    def _price(self, item_prices: Array, class_prices: Array) -> bool:
        """Adds the best columns at these prices, and says whether any is new.

        The prices also give a bound (Lagrangian relaxation): the worth of the items that are left, less what each bin
        can gain by a change.
        """
        arrays = self._arrays
        self._work.spend(200 + self._previous.size / 40)
        # The worth of one move must stay a number that floats hold exactly.
        unit = max(price_unit(arrays, item_prices, arrays.most_per_bin), 1e-7)
        values = (item_prices // unit).astype(np.int64)
        kept_worths, previous_worths = self._worths(self._kept, values), self._worths(self._previous, values)
        gains = np.zeros(len(self._classes))
        has_new = False
        for rooms in self._rooms:
            self._work.spend(100 + len(rooms.classes) / 10)
            usable = np.flatnonzero(self._unfixed[rooms.classes])
            if not len(usable):
                continue
            classes = rooms.classes[usable]
            staying_worths = previous_worths[classes] - np.append(values, 0)[rooms.leaving[usable]].sum(1)
            costs = rooms.extra_moves[usable] / unit + kept_worths[classes] - staying_worths * ~rooms.is_emptied[usable]
            limits = fitting_counts(arrays, rooms.amounts[usable], arrays.most_per_bin)
            thresholds = costs + (class_prices[classes] + TOLERANCE) / unit
            knapsack = Knapsack(
                rooms.amounts[usable], thresholds, values, limits * arrays.allowed_items(rooms.bin_type)
            )
            answer = solve_knapsack(arrays, knapsack, FIRST_WIDTH, self._work)
            np.maximum.at(gains, classes, answer.upper_bounds - costs)
            for entering in answer.contents:
                has_new |= self._add(rooms, int(usable[entering.kind]), entering)
        bound = self._fixed_moves + unit * float(values @ self._left - gains @ self._unfixed)
        if bound > self.bound:
            self.bound, self._best_prices = bound, item_prices
        return has_new

    def _worths(self, entries: Array, values: Array) -> Array:
        numbers, items, counts = entries
        return np.bincount(numbers, values[items] * counts, len(self._classes))

    def _add(self, rooms: Rooms, room: int, entering: Bin) -> bool:
        """Adds the column in which these items enter a room, and says whether it is new."""
        self._work.spend(20)
        number = int(rooms.classes[room])
        bin_class = self._classes[number]
        staying: Counter[int] = Counter()
        if not rooms.is_emptied[room]:
            staying = Counter(dict(bin_class.previous.items)) - Counter(rooms.leaving[room].tolist())
        # The items that enter come first, so that a rule makes another item leave.
        content = self._empty.fitting_part(Bin(bin_class.kept.kind, entering.items + tuple(staying.items())))
        if (number, content) in self._columns:
            return False
        if number not in self._class_rows:
            self._class_rows[number] = self._program.add_row(most=int(self._unfixed[number]))
        entries = [(self._class_rows[number], 1), *_difference(bin_class.kept, content).items()]
        self._columns[number, content] = self._program.add_column(bin_class.extra_moves(content), entries)
        return True


def _entries(contents: Sequence[Bin]) -> Array:
    """Three rows: the number of a content, an item type in it, and the count of that."""
    entries = [(number, item, count) for number, content in enumerate(contents) for item, count in content.items]
    return np.array(entries, int).reshape(-1, 3).T


def _difference(before: Bin, after: Bin) -> dict[int, int]:
    """How many more of each item the bin holds, where that is not zero."""
    changes = dict(after.items)
    for item, count in before.items:
        changes[item] = changes.get(item, 0) - count
    return {item: change for item, change in changes.items() if change}
