"""The methods that solve integer programs. CP-SAT is slow to load, so it is loaded only once one of them is run."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import numpy as np
from attrs import evolve

from tosca_potentials.solver.packing.arrays import Array
from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.column_generation import solve_knapsack
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.prices import bin_families, pricing_problem
from tosca_potentials.solver.packing.problem import Bin, PackingScore
from tosca_potentials.solver.packing.tree_pricing import list_contents
from tosca_potentials.solver.packing.turns import TurnReport

_FIRST_SHARE = 1 / 16
"""Of the work, for the first run of a program. Each further run gets twice as much as the one before."""
_VARIABLES_PER_SECOND = 4000
"""A program with more variables than this for each second of its work would not get past its presolve."""
_WIDTH_PER_SECOND = 600_000


def bound_by_whole_bins(context: PackingContext) -> Iterator[TurnReport]:
    """Meets all covers at once, with no bin bought in part."""
    model, incumbent = context.model, context.incumbent
    seconds = context.work.allowance * _FIRST_SHARE / 2
    offers = sum(len(bin_type.offers) for bin_type in model.bins)
    if len(model.bins) < 2 or offers > max(200, seconds * _VARIABLES_PER_SECOND):
        return
    from tosca_potentials.solver.packing.cpsat import BinProgram

    while True:
        BinProgram(context).solve(seconds)
        known = incumbent.covers[-1], incumbent.bound.cost, _is_cheapest(context)
        while known == (incumbent.covers[-1], incumbent.bound.cost, _is_cheapest(context)):
            yield TurnReport.WAITING


def _is_cheapest(context: PackingContext) -> bool:
    score = context.incumbent.score
    return score is not None and score.cost == context.incumbent.bound.cost


def assign_exactly(context: PackingContext) -> Iterator[TurnReport]:
    """Solves the whole problem, with a variable for each item type and each bin."""
    seconds = context.work.allowance * _FIRST_SHARE
    while True:
        most_bins = _most_bins(context)
        if sum(most_bins) * len(context.model.items) > max(200, context.work.left * _VARIABLES_PER_SECOND / 16):
            return
        if max(context.model.totals) >= 2**52:
            return
        from tosca_potentials.solver.packing.cpsat import BinProgram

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


def partition_exactly(context: PackingContext) -> Iterator[TurnReport]:
    """Lists every content that a good packing can use, and chooses among those.

    At the best prices, such a packing wastes little in all, so each of its bins wastes little (Baldacci, Christofides
    and Mingozzi, "An exact algorithm for the vehicle routing problem based on the set partitioning formulation", 2008).
    """
    incumbent, seconds = context.incumbent, context.work.allowance * _FIRST_SHARE
    while True:
        for target in dict.fromkeys([incumbent.score, incumbent.bound]):
            contents = _contents_within(context, target, seconds)
            if contents is not None:
                break
        else:
            return
        from tosca_potentials.solver.packing.cpsat import BinProgram

        program = BinProgram(context)
        program.use_contents(contents)
        if not program.solve(seconds, valid_up_to=target):
            seconds *= 2
        yield TurnReport.SEARCHING


def _contents_within(context: PackingContext, target: PackingScore | None, seconds: float) -> list[Bin] | None:
    """The contents that a packing with no worse a score can use, or None if they are too many for the work."""
    model, arrays, work = context.model, context.arrays, context.work
    families = len(bin_families(arrays))
    if families * (2000 + len(model.items) ** 2 / 10) > seconds * 1e6 or model.count > 20 * max(
        1, len(context.incumbent.bins)
    ):
        return None
    width = int(seconds * _WIDTH_PER_SECOND / families)
    empty = PartialPacking(model, work)
    problem = pricing_problem(arrays, empty, context.prices)
    most = max(200, int(3 * seconds * _VARIABLES_PER_SECOND))
    supply = np.zeros(len(model.bins), np.int64)
    for bin_types, knapsack in problem.knapsacks:
        supply[bin_types] = solve_knapsack(arrays, knapsack, width // 20, work).upper_bounds
    least_worths = _least_worths(model, Cover(supply.tolist(), problem.need), target)
    contents: list[Bin] = []
    for bin_types, knapsack in problem.knapsacks:
        knapsack = evolve(knapsack, thresholds=least_worths[bin_types])
        listed = list_contents(arrays, knapsack, width, most - len(contents), work)
        if listed is None:
            return None
        listed = [Bin(bin_types[content.kind], content.items) for content in listed]
        contents += [content for content in listed if not model.limits or empty.can_add(content)]
    return contents


def _least_worths(model: PackingModel, cover: Cover, target: PackingScore | None) -> Array:
    """For each bin type, a worth that each such bin exceeds in a packing with no worse a score than the target.

    With `rate` as the worth that a unit of weight buys, each bin falls short of what its price buys. The shortfalls of
    a packing add up to no more than the target buys beyond the need.
    """
    offers = [
        (weight / model.heaviest, supply, count)
        for bin_type, supply in enumerate(cover.supply)
        for weight, count in model.spare_bins(bin_type, 0)
    ]
    budget = inf if target is None else (model.weigh(target) - model.weigh(model.fixed_score)) / model.heaviest
    rate, unspent = 0.0, budget
    for weight, supply, count in sorted(offers, key=lambda offer: offer[0] / (offer[1] or 1e-9)):
        unspent -= weight * count
        if unspent < 0:
            rate = supply / weight
            break
    bought = (rate * budget if rate else 0) + sum(
        max(0, supply - rate * weight) * count for weight, supply, count in offers
    )
    slack = bought * (1 + 1e-9) + 1 - cover.need
    cheapest = [model.weight_of_next(bin_type, 0) / model.heaviest for bin_type in range(len(model.bins))]
    return np.asarray(np.maximum(cover.supply, rate * np.array(cheapest) * (1 - 1e-9)) - slack)
