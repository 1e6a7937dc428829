"""The methods that need numpy or OR-Tools, in the order of their first turns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from random import Random

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import ModelArrays, arrays_of
from tosca_potentials.solver.packing.bin_elimination import eliminate_bins
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.cover_program import combined_cover, solve_covers, supply_shares
from tosca_potentials.solver.packing.exact import assign_exactly, bound_by_whole_bins
from tosca_potentials.solver.packing.incumbent import PackingIncumbent
from tosca_potentials.solver.packing.min_slack import fill_bins
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.patterns.diving import bound_by_patterns, generate_and_dive
from tosca_potentials.solver.packing.patterns.prices import Prices
from tosca_potentials.solver.packing.patterns.set_partitioning import partition_exactly
from tosca_potentials.solver.packing.spreading import spread_and_grow
from tosca_potentials.solver.packing.turns import TurnReport, Turns
from tosca_potentials.solver.work import Work

_CP_SAT_DELAY = 0.1
"""CP-SAT takes about 0.3 s to load, so the three searches that go on for turns first get a third of that each."""


@frozen
class PackingMethod:
    """A method works on the incumbent. It ends when more turns would be of no use."""

    name: str
    run: Callable[[PackingContext], Iterator[TurnReport]]
    delay: float = 0.0


DIVING = PackingMethod("column generation", generate_and_dive)
METHODS = (
    PackingMethod("minimum bin slack", fill_bins),
    DIVING,
    PackingMethod("worst fit", spread_and_grow),
    PackingMethod("bin elimination", eliminate_bins),
    PackingMethod("whole bins", bound_by_whole_bins, _CP_SAT_DELAY),
    PackingMethod("set partitioning", partition_exactly, _CP_SAT_DELAY),
    PackingMethod("assignment model", assign_exactly, _CP_SAT_DELAY),
)
BOUNDING_METHODS = (PackingMethod("column generation", bound_by_patterns),)


def prepare(model: PackingModel, incumbent: PackingIncumbent, turns: Turns, work: Work) -> PackingContext:
    """Builds what the methods share. On the way it raises the bound, by meeting all simple covers at once."""
    arrays = arrays_of(model, work)
    shares = supply_shares(incumbent.covers)
    solution = solve_covers(model, shares, np.ones(len(shares)), [0] * len(model.bins), work)
    incumbent.require(combined_cover(incumbent.covers, solution.prices))
    bound = model.weigh(model.fixed_score) / model.heaviest + solution.price
    return PackingContext(model, arrays, incumbent, work, turns, Random(0), _prices_by_volume(arrays, work), bound)


def _prices_by_volume(arrays: ModelArrays, work: Work) -> Prices:
    """The prices that would be right if items could be poured into bins."""
    model = arrays.model
    needs = np.ones(len(model.resources))
    rates = solve_covers(model, arrays.capacity_share.T, needs, [0] * len(model.bins), work).prices
    # Of resources that are equally scarce the program prices only one. Prices on all rule out far more contents.
    is_alike = np.isclose(arrays.capacity_share[:, :, None], arrays.capacity_share[:, None, :], 1e-9, 0).all(0)
    rates = is_alike @ rates / is_alike.sum(1)
    cheapest = [model.weight_of_next(bin_type, 0) / model.heaviest for bin_type in range(len(model.bins))]
    return Prices(arrays.demand_share @ rates, np.maximum(cheapest, arrays.capacity_share @ rates), {})
