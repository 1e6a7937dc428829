"""The fewest moves if only one resource counted, and which items they exchange.

Each bin gives up some items, which leaves it an amount of room. It then flows from that amount down to smaller ones, along
one arc for each item that it takes in. Bins and items of equal size are counted together, so the model stays small.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, prod
from typing import NamedTuple

from ortools.sat.python import cp_model

from tosca_potentials.solver.packing.budget import Budget, CutShort
from tosca_potentials.solver.packing.cpsat import run_solver
from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin

_STEPS = 128
"""Amounts are rounded down to so many steps of the largest bin, which can only lower the number of moves."""
_MOST_WAYS = 20_000


class Exchange(NamedTuple):
    leaving: Counter[int]
    """The demands of the items that leave a bin."""
    entering: list[int]
    """The steps of those that enter it."""


class _Content(NamedTuple):
    capacity: int
    demands: tuple[tuple[int, int], ...]
    """Each with how many items have it."""

    def ways(self) -> Iterator[tuple[Counter[int], int]]:
        """Each choice of leaving items after which the others fit, with the room that there is then."""
        for numbers in product(*(range(count + 1) for _, count in self.demands)):
            pairs = list(zip(self.demands, numbers, strict=True))
            room = self.capacity - sum(demand * (count - number) for (demand, count), number in pairs)
            if room >= 0:
                yield Counter({demand: number for (demand, _), number in pairs if number}), room


class Exchanges:
    """`bins` are as they were, and have every empty one that may be opened among them."""

    def __init__(self, model: Model, bins: Sequence[Bin], resource: int) -> None:
        self._model, self._resource = model, resource
        self._unit = max(-(-max(model.kinds[each.kind].capacity[resource] for each in bins) // _STEPS), 1)
        self._places: dict[_Content, list[int]] = defaultdict(list)
        for place, each in enumerate(bins):
            demands: Counter[int] = Counter()
            for item, count in each.items:
                demands[self.demand(item)] += count
            del demands[0]
            capacity = model.kinds[each.kind].capacity[resource]
            self._places[_Content(capacity, tuple(sorted(demands.items())))].append(place)
        self.least_moves = 0
        self.is_impossible = False
        self.best: dict[int, Exchange] = {}
        """By the place of the bin. It is empty if none was found."""

    def demand(self, item: int) -> int:
        return self._model.items[item].demand[self._resource]

    def steps(self, item: int) -> int:
        return self.demand(item) // self._unit

    def solve(self, budget: Budget) -> None:
        size = sum(prod(count + 1 for _, count in each.demands) for each in self._places)
        if size > _MOST_WAYS:
            return
        budget.spend(30 * size)
        sat = cp_model.CpModel()
        ways = {
            content: [
                (leaving, room // self._unit, sat.new_int_var(0, len(places), "")) for leaving, room in content.ways()
            ]
            for content, places in self._places.items()
        }
        homeless = self._homeless()
        arcs = {
            (room, steps): sat.new_int_var(0, self._model.count, "")
            for steps in sorted(homeless)
            for room in range(steps, max(each.capacity for each in ways) // self._unit + 1)
            if steps
        }
        at_room: dict[int, list[cp_model.LinearExprT]] = defaultdict(list)
        placed: dict[int, list[cp_model.LinearExprT]] = {steps: [] for steps in homeless if steps}
        for content, options in ways.items():
            sat.add(sum(number for *_, number in options) == len(self._places[content]))
            for leaving, room, number in options:
                at_room[room].append(number)
                for demand, count in leaving.items():
                    placed.get(demand // self._unit, []).append(-count * number)
        for (room, steps), number in arcs.items():
            at_room[room].append(-number)
            at_room[room - steps].append(number)
            placed[steps].append(number)
        for terms in at_room.values():
            sat.add(sum(terms) >= 0)
        for steps, terms in placed.items():
            sat.add(sum(terms) == homeless[steps])
        sat.minimize(sum(leaving.total() * number for options in ways.values() for leaving, _, number in options))

        status, solver, stopped = run_solver(sat, budget)
        if stopped:
            raise CutShort
        self.is_impossible = status == cp_model.INFEASIBLE
        if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            self.least_moves = ceil(solver.best_objective_bound - 1e-6)
            unwalked: dict[int, list[int]] = defaultdict(list)
            for (room, steps), number in arcs.items():
                unwalked[room] += [steps] * solver.value(number)
            for content, options in ways.items():
                chosen = [(leaving, room) for leaving, room, number in options for _ in range(solver.value(number))]
                for place, (leaving, room) in zip(self._places[content], chosen, strict=True):
                    self.best[place] = Exchange(leaving, list(_walk(room, unwalked)))

    def _homeless(self) -> dict[int, int]:
        """For each number of steps, how many items of that size have no bin."""
        homeless: dict[int, int] = defaultdict(int)
        for index, item in enumerate(self._model.items):
            homeless[self.steps(index)] += item.count
        for content, places in self._places.items():
            for demand, count in content.demands:
                homeless[demand // self._unit] -= count * len(places)
        return homeless


def _walk(room: int, unwalked: dict[int, list[int]]) -> Iterator[int]:
    while unwalked[room]:
        yield (steps := unwalked[room].pop())
        room -= steps
