"""CP-SAT models: one of the bins alone for a bound, and one of the whole problem where that is small."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from math import gcd

from ortools.sat.python import cp_model

from tosca_potentials.solver.packing.budget import SECOND, Budget, CutShort
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin, Score

_LARGEST = 2**52
"""The solver reports bounds as floats, which are exact up to here."""
_LARGEST_SUPPLY = 2**32
_SECONDS_PER_UNIT = 2.5
"""About how long a unit of the solver's deterministic time takes."""


def run_solver(sat: cp_model.CpModel, budget: Budget) -> tuple[cp_model.CpSolverStatus, cp_model.CpSolver, bool]:
    """With the work that is left. Also says whether the deadline or the caller stopped it."""
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    solver.parameters.catch_sigint_signal = False
    solver.parameters.max_deterministic_time = max(budget.left, 0) / SECOND / _SECONDS_PER_UNIT
    # The solver runs aside so that this thread can see a signal, and the deadline.
    with ThreadPoolExecutor(1) as pool:
        running, stopped = pool.submit(solver.solve, sat), False
        try:
            while not stopped and not wait([running], 0.02).done:
                stopped = budget.must_stop()
        finally:
            while not running.done():
                solver.stop_search()
                wait([running], 0.02)
    return running.result(), solver, stopped


def _read(solver: cp_model.CpSolver, content: tuple[int, dict[int, cp_model.IntVar]]) -> Bin:
    counts = ((item, solver.value(count)) for item, count in content[1].items())
    return Bin(content[0], tuple((item, count) for item, count in counts if count))


class _Program:
    """A model with a number of open bins for each kind, which meet the record's covers and beat its score."""

    def __init__(self, model: Model, record: Incumbent, most: Sequence[int]) -> None:
        self.model, self.record = model, record
        self.sat = sat = cp_model.CpModel()
        self.opened = [sat.new_int_var(kind.least, limit, "") for kind, limit in zip(model.kinds, most, strict=True)]
        self.contents: list[tuple[int, dict[int, cp_model.IntVar]]] = []
        self.unit = gcd(*(kind.cost for kind in model.kinds)) or 1
        self.weights = [model.weigh(Score(kind.cost // self.unit, kind.created)) for kind in model.kinds]
        self.fits = sum(weight * limit for weight, limit in zip(self.weights, most, strict=True)) < _LARGEST
        for supply, need in record.covers:
            if need > 0:
                # Rounding the supplies up keeps the cover true.
                step = max(supply) // _LARGEST_SUPPLY + 1
                sat.add(self._total([-(-each // step) for each in supply]) >= -(-need // step))

    def _total(self, factors: Sequence[int]) -> cp_model.LinearExpr:
        return cp_model.LinearExpr.weighted_sum(self.opened, factors)

    def solve(self, budget: Budget) -> None:
        """Gives the record what the solver finds and proves."""
        record = self.record
        if not self.fits:
            return
        self.sat.minimize(self._total(self.weights))
        ceiling = _LARGEST
        if record.score:
            ceiling = self.model.weigh(Score(record.score.cost // self.unit, record.score.created))
            self.sat.add(self._total(self.weights) < ceiling)
        status, solver, stopped = run_solver(self.sat, budget)
        if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) and self.contents:
            record.offer([each for content in self.contents if (each := _read(solver, content)).items])
        if status == cp_model.INFEASIBLE and record.score is None:
            record.infeasible = True
        elif status != cp_model.MODEL_INVALID:
            floor = ceiling if status == cp_model.INFEASIBLE else min(ceiling, int(solver.best_objective_bound))
            cost, created = divmod(max(0, floor), self.model.cost_weight)
            cost *= self.unit
            record.raise_bound(Score(cost, created if record.score and record.score.cost == cost else 0))
        if stopped:
            raise CutShort

    def place_items(self, most: Sequence[int]) -> None:
        """Adds how many of each item each bin holds."""
        model, sat = self.model, self.sat
        placed = defaultdict(list)
        members: dict[tuple[int, Hashable], list[cp_model.IntVar]] = defaultdict(list)
        for index, kind in enumerate(model.kinds):
            limits = {item: limit for item in range(len(model.items)) if (limit := model.most_in_bin(item, index))}
            in_use = [sat.new_bool_var("") for _ in range(min(most[index], model.count))]
            sat.add(sum(in_use) <= self.opened[index])
            for earlier, later in pairwise(in_use):
                sat.add_implication(later, earlier)
            for used in in_use:
                counts = {item: sat.new_int_var(0, limit, "") for item, limit in limits.items()}
                self.contents.append((index, counts))
                for r, capacity in enumerate(kind.capacity):
                    sat.add(sum(model.items[item].demand[r] * n for item, n in counts.items()) <= capacity * used)
                for item, count in counts.items():
                    sat.add(count <= limits[item] * used)
                    placed[item].append(count)
                    for rule in model.items[item].rules:
                        label = model.rules[rule].label
                        members[rule, len(self.contents) if label is None else kind.labels[label]].append(count)
        for item, wanted in enumerate(model.items):
            sat.add(sum(placed[item]) == wanted.count)
        for (rule, _), together in members.items():
            sat.add(sum(together) <= model.rules[rule].max_per_domain)


def bound_by_whole_bins(model: Model, record: Incumbent, budget: Budget) -> None:
    """The covers all at once, and with no bin bought in part."""
    _Program(model, record, [kind.most for kind in model.kinds]).solve(budget)


def solve_exactly(model: Model, record: Incumbent, most: Sequence[int], budget: Budget) -> None:
    """`most` is how many bins of each kind a better packing could have."""
    if max(model.totals) < _LARGEST:
        program = _Program(model, record, most)
        program.place_items(most)
        program.solve(budget)
