"""A linear program that grows by columns, on OR-Tools' simplex solver GLOP."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

import numpy as np
from ortools.linear_solver import pywraplp  # type: ignore[import-untyped]

from tosca_potentials.solver.packing.arrays import Array
from tosca_potentials.solver.work import Work

_MICROSECONDS_PER_CALL = 60_000
"""The solver cannot be interrupted, so it is called for no more work than this at a time."""


class LinearProgram:
    """Minimises. Rows and columns are known by their numbers, and each solve starts from the basis of the last."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self._solver = pywraplp.Solver.CreateSolver("GLOP")
        self._objective = self._solver.Objective()
        self._rows: list[pywraplp.Constraint] = []
        self._columns: list[pywraplp.Variable] = []
        self._entries = 0
        self.value = 0.0
        self.values: Array = np.zeros(0)
        """Of the columns, in the last solution."""
        self.duals: Array = np.zeros(0)
        """Of the rows."""

    def add_row(self, least: float = -inf, most: float = inf) -> int:
        """Adds a constraint on a sum of later columns."""
        self.work.spend(3)
        self._rows.append(self._solver.Constraint(least, most))
        return len(self._rows) - 1

    def add_column(self, cost: float, entries: Iterable[tuple[int, float]], most: float = inf) -> int:
        """Adds a variable that is never negative, with its coefficient in each row that it occurs in."""
        column = self._solver.NumVar(0, most, "")
        self._objective.SetCoefficient(column, cost)
        before = self._entries
        for row, coefficient in entries:
            self._rows[row].SetCoefficient(column, coefficient)
            self._entries += 1
        self._columns.append(column)
        self.work.spend(5 + self._entries - before)
        return len(self._columns) - 1

    def bound_row(self, row: int, least: float = -inf, most: float = inf) -> None:
        """Changes the limits of a row."""
        self._rows[row].SetBounds(least, most)

    def set_cost(self, column: int, cost: float) -> None:
        """Changes the cost of a variable."""
        self._objective.SetCoefficient(self._columns[column], cost)

    def bound_column(self, column: int, most: float) -> None:
        """Changes the upper limit of a variable."""
        self._columns[column].SetUb(most)

    def solve(self) -> bool:
        """Says whether it found the optimum before the work was spent."""
        solver = self._solver
        # Microseconds, fitted to measurements.
        setup = 100 + len(self._rows) + len(self._columns) / 2 + self._entries / 4
        binding_rows = int(np.count_nonzero(self.duals)) if len(self.duals) else len(self._rows)
        iteration = 3 + binding_rows / 12 + self._entries / 1000
        limit = int(_MICROSECONDS_PER_CALL / iteration) + 1
        # Presolve would discard the basis.
        solver.SetSolverSpecificParametersAsString(f"use_preprocessing: false max_number_of_iterations: {limit}")
        while True:
            status = solver.Solve()
            self.work.spend(setup + iteration * solver.iterations())
            if status == solver.OPTIMAL:
                break
            if solver.iterations() < limit or self.work.is_spent:
                return False
        self.value = self._objective.Value()
        self.values = np.array([column.solution_value() for column in self._columns])
        self.duals = np.array([row.dual_value() for row in self._rows])
        return True
