"""The cheapest bins that meet several covers at once, if bins may be bought in part."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import Array
from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.linear import LinearProgram
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.work import Work

_PRICE_STEPS = 2**30
"""Prices are rounded to so many steps, to make whole numbers of them."""
_MISSING = 1e4
"""What the program pays for lacking the largest supply of a bin, as a multiple of the dearest bin."""


@frozen
class CoverSolution:
    """The optimum of the linear program."""

    bins: Array
    """How many more bins of each type it takes, in fractions."""
    prices: Array
    """What the whole need of each cover is worth, as a multiple of the dearest bin."""
    price: float
    """What the bins cost, in the same unit."""


def supply_shares(covers: Sequence[Cover]) -> Array:
    """For each cover and bin type, the share of the need that one bin supplies. No need may be zero."""
    return np.array([[supply / cover.need for supply in cover.supply] for cover in covers])


def solve_covers(
    model: PackingModel, shares: Array, lacking: Array, opened: Sequence[int], work: Work
) -> CoverSolution:
    """Adds to the open bins those that supply the share of each need that is `lacking`."""
    program = LinearProgram(work)
    work.spend(60 + shares.size / 5)
    scales = 1 / np.maximum(shares.max(1), 1e-200)
    for need in (lacking * scales).tolist():
        program.add_row(least=need)
    column_types = []
    for bin_type, supplies in enumerate((shares.T * scales).tolist()):
        entries = [(row, supply) for row, supply in enumerate(supplies) if supply]
        for weight, count in model.spare_bins(bin_type, opened[bin_type]):
            program.add_column(weight / model.heaviest, entries, most=count)
            column_types.append(bin_type)
    for row in range(len(shares)):
        program.add_column(_MISSING, [(row, 1)])
    if not program.solve():
        return CoverSolution(np.zeros(len(model.bins)), np.zeros(len(shares)), 0.0)
    bins = np.bincount(np.array(column_types, int), program.values[: len(column_types)], len(model.bins))
    return CoverSolution(bins, np.maximum(program.duals, 0) * scales, program.value)


def combined_cover(covers: Sequence[Cover], prices: Array) -> Cover:
    """The covers as one, at these prices (a surrogate constraint: Glover, 1965)."""
    scale = max(cover.need for cover in covers)
    steps = (prices / (prices.max() or 1) * _PRICE_STEPS).astype(np.int64).tolist()
    supply, need = [0] * len(covers[0].supply), 0
    for cover, step in zip(covers, steps, strict=True):
        if rate := step * scale // cover.need:
            supply = [total + rate * amount for total, amount in zip(supply, cover.supply, strict=True)]
            need += rate * cover.need
    return Cover(supply, need)
