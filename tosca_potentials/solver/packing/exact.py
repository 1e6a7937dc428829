"""The methods that leave all to CP-SAT. That is slow to load, so it is loaded only once a program is small enough."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.turns import TurnReport

_FIRST_SHARE = 1 / 16
"""Of the work, for the first run of a program. Each further run gets twice as much as the one before."""
_VARIABLES_PER_SECOND = 4000
"""A program with more variables than this for each second of its work would not get past its presolve."""
_ALWAYS_FEW = 200
"""A program with no more variables than this takes a few milliseconds."""


def first_seconds(context: PackingContext) -> float:
    """The work for the first run of a program."""
    return context.work.allowance * _FIRST_SHARE


def most_variables(seconds: float) -> int:
    """The size of the largest program that is worth a run of this length."""
    return max(_ALWAYS_FEW, int(seconds * _VARIABLES_PER_SECOND))


def wait_for_smaller_gap(context: PackingContext) -> Iterator[TurnReport]:
    """Waits until the gap has halved, or only the number of created bins is open. A program is then much smaller."""
    incumbent = context.incumbent
    gap, was_cheapest = incumbent.gap, incumbent.is_cheapest
    while incumbent.gap >= gap / 2 and incumbent.is_cheapest == was_cheapest:
        yield TurnReport.WAITING


def bound_by_whole_bins(context: PackingContext) -> Iterator[TurnReport]:
    """Meets all covers at once, with no bin bought in part."""
    model, seconds = context.model, first_seconds(context) / 2
    if len(model.bins) < 2 or sum(len(bin_type.offers) for bin_type in model.bins) > most_variables(seconds):
        return
    from tosca_potentials.solver.packing.cpsat import BinProgram

    while True:
        BinProgram(context).solve(seconds)
        yield from wait_for_smaller_gap(context)


def assign_exactly(context: PackingContext) -> Iterator[TurnReport]:
    """Solves the whole problem, with a variable for each item type and each bin."""
    seconds = first_seconds(context)
    while True:
        most_bins = _most_bins(context)
        if sum(most_bins) * len(context.model.items) > most_variables(first_seconds(context)):
            yield from wait_for_smaller_gap(context)
            continue
        from tosca_potentials.solver.packing.cpsat import LARGEST_NUMBER, BinProgram

        if max(context.model.totals) >= LARGEST_NUMBER:
            return
        program = BinProgram(context)
        program.assign_items(most_bins)
        if program.solve(seconds):
            return
        seconds *= 2
        yield TurnReport.SEARCHING


def _most_bins(context: PackingContext) -> list[int]:
    """How many bins of each type a packing can use that beats the best one."""
    model, ceiling = context.model, context.incumbent.ceiling
    most_bins = []
    for bin_type in range(len(model.bins)):
        context.work.spend(2 + len(model.bins[bin_type].offers))
        affordable = 0
        budget = None if ceiling is None else ceiling - model.weigh(model.fixed_score)
        for weight, count in model.spare_bins(bin_type, 0):
            if budget is not None and weight:
                count = min(count, budget // weight)
                budget -= count * weight
            affordable += count
        most_bins.append(min(affordable, model.count))
    return most_bins
