"""The model as numpy arrays, and what its resources are worth."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ortools.linear_solver import pywraplp  # type: ignore[import-untyped]

from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.model import Model

Array = NDArray[Any]


class Arrays:
    def __init__(self, model: Model) -> None:
        self.model = model
        largest = max(
            max(amounts) for amounts in [*(k.capacity for k in model.kinds), *(i.demand for i in model.items)]
        )
        self.amount = np.int32 if largest < 2**29 else np.int64 if largest < 2**61 else object
        """A type in which the sum of a few amounts is exact."""
        self.demand = np.array([item.demand for item in model.items], self.amount)
        self.capacity = np.array([kind.capacity for kind in model.kinds], self.amount)
        totals = np.array(model.totals, float)
        self.demand_share = self.demand.astype(float) / totals
        self.capacity_share = self.capacity.astype(float) / totals
        self.weight = np.array([weight / model.heaviest for weight in model.weights])
        self.least = np.array([kind.least for kind in model.kinds])
        self.most = np.array([kind.most for kind in model.kinds])
        self._allowed: dict[frozenset[int] | None, Array] = {None: np.ones(len(model.kinds), bool)}

    def allowed(self, item: int) -> Array:
        """For each bin kind, whether the item may go there."""
        choice = self.model.items[item].allowed
        if choice not in self._allowed:
            self._allowed[choice] = np.isin(np.arange(len(self.model.kinds)), list(choice or ()))
        return self._allowed[choice]

    def prices(self, left: Sequence[int], opened: Sequence[int]) -> Array:
        """What all of each resource is worth to the items that are left, if they could be poured into bins."""
        need = np.array(left) @ self.demand_share
        solver = linear_solver()
        scale = 1 / (self.capacity_share.max() or 1)
        rows = [solver.Constraint(amount * scale, solver.infinity()) for amount in need]
        for kind, taken in enumerate(opened):
            count = solver.NumVar(max(0, int(self.least[kind]) - taken), int(self.most[kind]) - taken, "")
            solver.Objective().SetCoefficient(count, self.weight[kind])
            for row, share in zip(rows, self.capacity_share[kind], strict=True):
                row.SetCoefficient(count, share * scale)
        solved = solver.Solve() == solver.OPTIMAL
        prices = np.array([max(0.0, row.dual_value()) if solved else 0.0 for row in rows])
        return np.asarray(prices / prices.sum() if prices.any() else np.full(len(rows), 1 / len(rows)))

    def priced_cover(self, prices: Array) -> Cover:
        """The resources as one, at these prices."""
        model = self.model
        scale = max(model.totals) << 20
        rates = [int(price * 2**20) * scale // total >> 20 for price, total in zip(prices, model.totals, strict=True)]

        def worth(amounts: Sequence[int]) -> int:
            return sum(rate * amount for rate, amount in zip(rates, amounts, strict=True))

        return Cover([worth(kind.capacity) for kind in model.kinds], worth(model.totals))


def linear_solver() -> Any:
    solver = pywraplp.Solver.CreateSolver("GLOP")
    # Without presolve, each solve starts from the basis of the one before.
    solver.SetSolverSpecificParametersAsString("use_preprocessing: false max_number_of_iterations: 20000")
    return solver
