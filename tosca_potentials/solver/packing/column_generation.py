"""Column generation: a linear program chooses how often to use each bin content, and knapsacks propose new contents.

Its prices give the strongest bound. Fixing the contents that it uses most, and solving again, gives a packing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from math import gcd, inf
from random import Random
from typing import Any

import numpy as np

from tosca_potentials.solver.packing.arrays import Array, Arrays, linear_solver
from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.knapsack import MOST_RESOURCES, Knapsack, cell_widths
from tosca_potentials.solver.packing.layout import Layout
from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin

_MOST_ROWS = 700
_MOST_KINDS = 64
_COARSE, _FINE = 10_000, 150_000
"""Cells in a knapsack's grid. The fine one is for the last prices, and for the bound."""
_NEW_PER_ROUND = 60
_ONE = 2**32
"""Prices are whole multiples of one part in this of the dearest bin, so that bounds are exact."""
_UNPLACED = 50.0
"""What the program pays for an item that it puts nowhere."""
_TOLERANCE = 1e-6
_SLACK = 1e-4
_ROUNDS_IN_DIVE = 5
_TAKEN_BACK = (3, 20)


def suits(model: Model) -> bool:
    """Whether the linear program and its knapsacks are small enough."""
    if len(model.kinds) > _MOST_KINDS or len(model.resources) > MOST_RESOURCES or model.count >= 2**24:
        return False
    zones = sum(len({kind.labels[label] for kind in model.kinds}) for _, label in model.rules if label is not None)
    return len(model.items) + zones <= _MOST_ROWS


class Patterns:
    def __init__(self, arrays: Arrays, known: Iterable[Bin], budget: Budget) -> None:
        self.arrays, self.budget = arrays, budget
        self.model = model = arrays.model
        self.layout = Layout(model)
        self.random = Random(0)
        self.solver = solver = linear_solver()
        self.item_rows = [solver.Constraint(item.count, solver.infinity()) for item in model.items]
        self.kind_rows = [solver.Constraint(kind.least, kind.most) for kind in model.kinds]
        self.zone_rows: dict[tuple[int, Hashable], Any] = {}
        for row in self.item_rows:
            unplaced = solver.NumVar(0, solver.infinity(), "")
            row.SetCoefficient(unplaced, 1)
            solver.Objective().SetCoefficient(unplaced, _UNPLACED)
        items, kinds = range(len(model.items)), range(len(model.kinds))
        self.limits = np.array([[model.most_in_bin(item, kind) for item in items] for kind in kinds])
        families = defaultdict(list)
        for kind in kinds:
            families[model.kinds[kind].labels, tuple(model.allows(item, kind) for item in items)].append(kind)
        self.families = list(families.values())
        self.fine = max(_COARSE, _FINE // len(self.families))
        self.columns: dict[Bin, Any] = {}
        self.barred: set[Bin] = set()
        self.usage: dict[Bin, float] = {}
        self.value = 0.0
        self.item_prices = np.zeros(len(items), np.int64)
        self.zone_prices: dict[tuple[int, Hashable], int] = {}
        self.kind_prices = np.zeros(len(kinds))
        for content in [*(Bin(kind, ()) for kind in kinds), *known]:
            self._add(content)

    def _add(self, content: Bin) -> bool:
        if content in self.columns:
            return False
        self.budget.spend(15 + 4 * len(content.items))
        column = self.columns[content] = self.solver.NumVar(0, self.solver.infinity(), "")
        self.solver.Objective().SetCoefficient(column, self.arrays.weight[content.kind])
        self.kind_rows[content.kind].SetCoefficient(column, 1)
        for item, count in content.items:
            self.item_rows[item].SetCoefficient(column, count)
            for zone in self.model.zones(item, content.kind):
                if zone not in self.zone_rows:
                    self.zone_rows[zone] = self.solver.Constraint(-self.solver.infinity(), self._room_in(zone))
                self.zone_rows[zone].SetCoefficient(column, self.zone_rows[zone].GetCoefficient(column) + count)
        return True

    def _room_in(self, zone: tuple[int, Hashable]) -> int:
        return self.model.rules[zone[0]].max_per_domain - self.layout.members.get(zone, 0)

    def _solve(self) -> bool:
        solver = self.solver
        solved = solver.Solve() == solver.OPTIMAL
        size = solver.NumConstraints() + solver.NumVariables() / 10
        self.budget.spend(200 + size * (15 + solver.iterations() / 6))
        if solved:
            self.value = solver.Objective().Value()
            self.item_prices = np.array([max(0, int(row.dual_value() * _ONE)) for row in self.item_rows])
            self.zone_prices = {zone: max(0, int(-row.dual_value() * _ONE)) for zone, row in self.zone_rows.items()}
            self.kind_prices = (self.arrays.weight - [row.dual_value() for row in self.kind_rows]) * _ONE
        return bool(solved)

    def _knapsack(self, family: list[int], cells: int, optimistic: bool = False) -> Knapsack:
        values = self.item_prices.copy()
        labels = self.model.kinds[family[0]].labels
        for (rule, domain), price in self.zone_prices.items():
            if price and labels[self.model.rules[rule].label or 0] == domain:
                values[self.model.members[rule]] -= price
        limits = np.minimum(self.limits[family].max(0), self.layout.left)
        return Knapsack(self.arrays, family, values, limits, cells, self.budget, optimistic)

    def _propose(self, cells: int) -> bool:
        """Adds contents that are worth more than their bin at the present prices, and says whether there were any."""
        added = False
        for family in self.families:
            knapsack = self._knapsack(family, cells)
            kinds = [kind for kind in family if self.layout.has_spare(kind)]
            if not kinds or not len(knapsack.items):
                continue
            costs = self.kind_prices[kinds, None] + _ONE * _TOLERANCE
            gains: Array = np.array([knapsack.best_around(kind) for kind in kinds]) / np.maximum(costs, 1)
            best_kinds, best_gains = gains.argmax(0), gains.max(0)
            promising = np.argsort(-best_gains, kind="stable")[: _NEW_PER_ROUND // len(self.families) + 1]
            seeds = [(kinds[best_kinds[at]], int(knapsack.items[at])) for at in promising if best_gains[at] > 1]
            for kind, seed in [*((kind, None) for kind in kinds), *seeds]:
                content = knapsack.content(self.layout, kind, seed)
                worth = sum(int(knapsack.values[item]) * count for item, count in content.items)
                if worth > self.kind_prices[kind] + _ONE * _TOLERANCE:
                    added |= self._add(content)
        return added

    def _optimize(self, cells: int, rounds: float = inf, enough: float = 0.0) -> bool:
        """Improves the program until its value is `enough`, or nothing helps. False if the solver fails."""
        while self._solve():
            rounds -= 1
            if rounds < 0 or self.value <= enough + _TOLERANCE or self.budget.left <= 0 or not self._propose(cells):
                used = ((content, column.solution_value()) for content, column in self.columns.items())
                self.usage = {content: times for content, times in used if times > _TOLERANCE and content.items}
                return True
        return False

    def relax(self, record: Incumbent) -> None:
        """Solves the program for all the items, and gives the record the bound that its prices prove."""
        self.layout = Layout(self.model)
        self._follow_layout()
        for grid in (_COARSE, self.fine):
            if self._optimize(grid):
                record.require(self._cover())

    def relax_rounded(self, record: Incumbent) -> None:
        """Prices for true amounts prove little in a knapsack that rounds them, so this finds prices for rounded ones."""
        units = cell_widths(self.arrays.capacity.max(0).tolist(), self.fine)
        rounded = self.model.rounded_down(units)
        if rounded and max(units) > 1:
            Patterns(Arrays(rounded), self.columns, self.budget).relax(record)

    def _cover(self) -> Cover:
        """All items at their present prices, against the most that each kind of bin can hold of that."""
        supply = [0] * len(self.model.kinds)
        for family in self.families:
            knapsack = self._knapsack(family, self.fine, optimistic=True)
            for kind in family:
                supply[kind] = knapsack.best(kind)
        need = sum(int(price) * item.count for price, item in zip(self.item_prices, self.model.items, strict=True))
        need -= sum(price * self.model.rules[rule].max_per_domain for (rule, _), price in self.zone_prices.items())
        return Cover(supply, need)

    def dive(self, start: Iterable[Bin] = (), ceiling: float = inf) -> list[Bin]:
        """Adds to the bins those that the program uses most, solving again each time.

        It ends early with the budget, or with the last bins after which the program stayed within `ceiling`.
        """
        layout = self.layout = Layout(self.model, start)
        enough, sound = 0.0, len(layout.bins)
        while any(layout.left):
            self._follow_layout()
            fixed = sum(self.arrays.weight[each.kind] for each in layout.bins)
            if not self._optimize(_COARSE, _ROUNDS_IN_DIVE, enough - fixed) or not self.usage:
                break
            if fixed + self.value > ceiling + _SLACK:
                return layout.frozen()[:sound]
            enough, sound = fixed + self.value, len(layout.bins)
            for content in self._most_used(cautious=ceiling < inf):
                if layout.holds(content):
                    layout.add(content)
            if len(layout.bins) == sound or self.budget.left <= 0:
                break
        return layout.frozen()

    def _most_used(self, cautious: bool) -> list[Bin]:
        noise = 0.5 if cautious else 0.1
        ranked = sorted(self.usage, key=lambda content: -self.usage[content] - self.random.random() * noise)
        whole = [content for content in ranked for _ in range(int(self.usage[content] + _TOLERANCE))]
        if self.budget.left <= 0:
            whole += [content for content in ranked if self.usage[content] % 1 > 0.5]
        return whole or ranked[:1]

    def persist(self, record: Incumbent) -> None:
        """Dives for a better score than the record's, and at each dead end takes back some bins at random."""
        model = self.model
        bins: list[Bin] = []
        while not record.settled and self.budget.left > 0:
            ceiling = sum(weight * kind.most for weight, kind in zip(model.weights, model.kinds, strict=True))
            if record.score:
                ceiling = model.weigh(record.score) - gcd(*model.weights)
            self.budget.spend(10 * model.count)
            kept = self.random.sample(bins, max(0, len(bins) - self.random.randint(*_TAKEN_BACK)))
            bins = self.dive(kept, ceiling / model.heaviest)
            record.offer(bins)

    def _follow_layout(self) -> None:
        """Makes the program that of the items which are left."""
        layout = self.layout
        for row, count in zip(self.item_rows, layout.left, strict=True):
            row.SetLb(count)
        for row, kind, opened in zip(self.kind_rows, self.model.kinds, layout.opened, strict=True):
            row.SetBounds(max(0, kind.least - opened), kind.most - opened)
        for zone, row in self.zone_rows.items():
            row.SetUb(self._room_in(zone))
        self.budget.spend(len(self.columns))
        left = layout.left
        barred = {each for each in self.columns if any(count > left[item] for item, count in each.items)}
        for content in barred ^ self.barred:
            self.columns[content].SetUb(0 if content in barred else self.solver.infinity())
        self.barred = barred
        for content in self.usage:
            self._add(Bin(content.kind, tuple((i, min(n, left[i])) for i, n in content.items if left[i])))
