"""A linear program that chooses how often to use each bin content, while knapsacks propose new contents.

This is the method of Gilmore and Gomory ("A linear programming approach to the cutting-stock problem", 1961). Its
prices give the strongest bound (Farley, 1990). They are smoothed towards the best so far, which saves many rounds
(Wentges, "Weighted Dantzig-Wolfe decomposition for linear mixed-integer programming", 1997).
"""

from __future__ import annotations

from collections import defaultdict
from math import inf

import numpy as np

from tosca_potentials.solver.packing.arrays import ModelArrays
from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.linear import LinearProgram
from tosca_potentials.solver.packing.model import Zone
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.patterns.grid_pricing import price_on_grid, suits_grid
from tosca_potentials.solver.packing.patterns.knapsack import Knapsack, KnapsackAnswer
from tosca_potentials.solver.packing.patterns.prices import Prices, pricing_problem
from tosca_potentials.solver.packing.patterns.tree_pricing import price_by_tree
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.work import Work

TOLERANCE = 1e-6
"""Smaller amounts in a solution are errors of rounding."""

SMOOTHING_STEP = 0.25
"""Contents are first sought at prices this share of the way from the best so far to those of the program."""
FIRST_WIDTH = 10_000
"""Of the tree search. At this width a round takes about as long as solving the program."""
_UNPLACED = 20.0
"""What the program pays for an item that it puts nowhere, as a multiple of the dearest bin."""


def solve_knapsack(arrays: ModelArrays, knapsack: Knapsack, width: int, work: Work) -> KnapsackAnswer:
    """Solves it exactly on a grid where that is small, and otherwise by a tree search of this width."""
    if suits_grid(knapsack):
        return price_on_grid(arrays, knapsack, work)
    return price_by_tree(arrays, knapsack, width, work)


class PatternProgram:
    """The program for the items that a packing lacks. It follows the packing as bins are added to that.

    `value` and `bound` are weights of the whole score, as multiples of the dearest bin. `guess` is where the search
    for the best prices starts.
    """

    def __init__(self, arrays: ModelArrays, packing: PartialPacking, guess: Prices) -> None:
        self._arrays, self._packing, self._model, self._work = arrays, packing, arrays.model, packing.work
        model = arrays.model
        self._opened_before = list(packing.opened)
        self._paid_before = model.weigh(model.score(packing.opened)) / model.heaviest
        self._program = program = LinearProgram(packing.work)
        self._item_rows = {item: program.add_row(least=left) for item, left in enumerate(packing.left) if left}
        for row in self._item_rows.values():
            program.add_column(_UNPLACED, [(row, 1)])
        self._type_rows = {}
        for bin_type in filter(packing.has_spare, range(len(model.bins))):
            row = self._type_rows[bin_type] = program.add_row(most=0)
            for weight, count in model.spare_bins(bin_type, packing.opened[bin_type]):
                program.add_column(weight / model.heaviest, [(row, -1)], most=count)
        self._zone_rows: dict[Zone, int] = {}
        self.columns: dict[Bin, int] = {}
        self._with_repeats: dict[Bin, int] = {}
        """The columns that hold an item more than once, and are still allowed."""
        self._width = FIRST_WIDTH
        self.duals = guess
        """The prices of the last solution."""
        self.best_prices = guess
        self._estimate = -inf
        """The bound that the best prices would give if the knapsacks had found the best contents."""
        self.value = inf
        self.bound = -inf
        self.cover: Cover | None = None
        """What proves the bound, for the items that were left at that time."""

    @property
    def item_rows(self) -> int:
        """How many item types were left when it was built."""
        return len(self._item_rows)

    def add(self, content: Bin) -> bool:
        """Adds as much of a content as the items that are left and the rules allow. Says whether that is new."""
        self._work.spend(1 + len(content.items) / 4)
        if content in self.columns or content.kind not in self._type_rows:
            return False
        if self._model.limits or not self._packing.has_left(content):
            content = self._packing.fitting_part(content)
        if content in self.columns or not content.items:
            return False
        self._work.spend(6 + 2 * len(content.items))
        entries = defaultdict(int, {self._type_rows[content.kind]: 1})
        for item, count in content.items:
            entries[self._item_rows[item]] = count
            for zone in self._model.zones(item, content.kind):
                if zone not in self._zone_rows:
                    self._zone_rows[zone] = self._program.add_row(most=self._packing.room_in_zone(zone))
                entries[self._zone_rows[zone]] += count
        self.columns[content] = self._program.add_column(0, entries.items())
        if any(count > 1 for _, count in content.items):
            self._with_repeats[content] = self.columns[content]
        return True

    def follow_packing(self) -> None:
        """Takes account of the bins that were added to the packing."""
        packing, program, left = self._packing, self._program, self._packing.left
        self._work.spend(len(self._item_rows) + len(self._type_rows) + 1.5 * len(self._with_repeats))
        for item, row in self._item_rows.items():
            program.bound_row(row, least=left[item])
        for bin_type, row in self._type_rows.items():
            program.bound_row(row, most=self._opened_before[bin_type] - packing.opened[bin_type])
        for zone, row in self._zone_rows.items():
            program.bound_row(row, most=packing.room_in_zone(zone))
        # A place for an item that is used up does no harm. More places than there are items would mislead.
        for content in list(self._with_repeats):
            if any(count > left[item] > 0 for item, count in content.items):
                program.bound_column(self._with_repeats.pop(content), 0)
                self.add(content)
        self.bound = self._estimate = -inf

    def usage(self) -> dict[Bin, float]:
        """How often the last solution uses each content that it uses."""
        values = self._program.values.tolist()
        self._work.spend(len(values) / 10)
        solved = ((content, column) for content, column in self.columns.items() if column < len(values))
        return {content: values[column] for content, column in solved if values[column] > TOLERANCE}

    def solve(self) -> bool:
        """Solves the program with the contents that it has, and says whether that worked."""
        if not self._program.solve():
            return False
        duals = self._program.duals
        self._work.spend(30 + len(duals) / 5)
        items, bin_types = np.zeros(len(self._model.items)), np.zeros(len(self._model.bins))
        items[list(self._item_rows)] = np.maximum(duals[list(self._item_rows.values())], 0)
        bin_types[list(self._type_rows)] = np.maximum(-duals[list(self._type_rows.values())], 0)
        zones = {zone: -duals[row] for zone, row in self._zone_rows.items() if duals[row] < -TOLERANCE}
        self.duals = Prices(items, bin_types, zones)
        self.value = self._paid_before + self._program.value
        return True

    def generate(self, widest: float, is_smoothed: bool) -> bool:
        """Adds contents that would lower the value, and says whether there were any.

        A tree search that finds none is widened, up to `widest`.
        """
        step = SMOOTHING_STEP if is_smoothed else 1
        if is_smoothed and self.cover is None:
            self._price(self.best_prices)
        while not self._work.is_spent and self.bound < self.value - TOLERANCE:
            added, is_exhaustive = self._price(self.best_prices.towards(self.duals, step))
            if any(self.duals.reduced_cost(self._model, content) < -TOLERANCE for content in added):
                return True
            if step < 1:
                step = 1
            elif not is_exhaustive and 4 * self._width <= widest:
                self._width *= 4
                self._estimate = -inf
            else:
                break
        return False

    def _price(self, prices: Prices) -> tuple[list[Bin], bool]:
        """Adds the best contents at these prices. Returns the new ones, and whether no better were overlooked."""
        problem = pricing_problem(self._arrays, self._packing, prices)
        best, upper_bounds = np.zeros((2, len(self._model.bins)), np.int64)
        added = []
        for bin_types, knapsack in problem.knapsacks:
            answer = solve_knapsack(self._arrays, knapsack, self._width, self._work)
            best[bin_types], upper_bounds[bin_types] = answer.best, answer.upper_bounds
            contents = [Bin(bin_types[content.kind], content.items) for content in answer.contents]
            added += [content for content in contents if self.add(content)]
        cover = Cover(upper_bounds.tolist(), problem.need)
        estimate, bound = self._bound_from(Cover(best.tolist(), problem.need)), self._bound_from(cover)
        if estimate > self._estimate:
            self.best_prices, self._estimate = prices, estimate
        if bound > self.bound:
            self.bound, self.cover = bound, cover
        return added, np.array_equal(best, upper_bounds)

    def _bound_from(self, cover: Cover) -> float:
        """The least that the value can become, by a cover of the items that are left. It is not rounded up."""
        model, opened = self._model, self._packing.opened
        offers = [
            (weight / model.heaviest / supply, supply * count)
            for bin_type, supply in enumerate(cover.supply)
            if supply > 0
            for weight, count in model.spare_bins(bin_type, opened[bin_type])
        ]
        self._work.spend(10 + 2 * len(offers))
        bound, need = model.weigh(model.score(opened)) / model.heaviest, cover.need
        for rate, supply in sorted(offers):
            bound += rate * max(0, min(need, supply))
            need -= supply
        return inf if need > 0 else bound
