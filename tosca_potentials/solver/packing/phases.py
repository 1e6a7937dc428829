"""Runs the searches until one settles the problem. The first of them need no library, so easy problems load none."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from tosca_potentials.solver.packing.bounds import cannot_place, simple_covers
from tosca_potentials.solver.packing.budget import SECOND, Budget
from tosca_potentials.solver.packing.first_fit import downsized, first_fit
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.layout import Layout
from tosca_potentials.solver.packing.model import Model

_SUSPECTS = 50
"""How many of the items that first fit leaves over are examined for a proof that they fit nowhere."""


def search(model: Model, record: Incumbent, budget: Budget, effort: float) -> None:
    for seconds in _phases(model, record, budget):
        if record.settled:
            return
        budget.allow(seconds * effort * SECOND)


def _phases(model: Model, record: Incumbent, budget: Budget) -> Iterator[float]:
    """Before each phase, yields the seconds' worth of work that it may take. It is not resumed once all is proven."""
    if not model.items:
        record.offer([])
        return
    for cover in simple_covers(model):
        record.require(cover)
    yield 0
    layout = Layout(model)
    first_fit(layout, budget)
    record.offer(downsized(layout, budget))
    unplaced = (item for item, left in enumerate(layout.left) if left)
    record.infeasible = any(cannot_place(model, item) for item in islice(unplaced, _SUSPECTS))
    if not model.suits_floats:
        return
    yield 0
    from tosca_potentials.solver.packing.improvement import Improvement

    yield from Improvement(layout, record, budget).phases()
