"""Lists every content that a good packing can use, and has CP-SAT choose among those.

At the best prices such a packing wastes little in all, so each of its bins wastes little (Baldacci, Christofides and
Mingozzi, "An exact algorithm for the vehicle routing problem based on the set partitioning formulation", 2008).
"""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import numpy as np
from attrs import evolve

from tosca_potentials.solver.packing.arrays import Array
from tosca_potentials.solver.packing.bounds import Cover
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.exact import first_seconds, most_variables, wait_for_smaller_gap
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.patterns.column_generation import solve_knapsack
from tosca_potentials.solver.packing.patterns.prices import bin_families, pricing_problem
from tosca_potentials.solver.packing.patterns.tree_pricing import list_contents
from tosca_potentials.solver.packing.problem import Bin, PackingScore
from tosca_potentials.solver.packing.turns import TurnReport

_WIDTH_PER_SECOND = 30_000
"""The width of the search for the best contents, for each second of work. That keeps it a small part of the work."""
_LEAST_SECONDS = 0.005
"""Listing the contents of a tiny problem takes about this long."""
_EASE = 3
"""Set partitioning has no symmetry and few constraints, so it may have this many times the usual variables.

Listing them may take as many times the work of a run. A listing with too many ends long before that.
"""
_ROUNDING = 1e-9
"""Figures that are worked out in floats are moved by this share to the safe side."""


def partition_exactly(context: PackingContext) -> Iterator[TurnReport]:
    """Looks among all better packings, or if their contents are too many, among those that cost just the bound."""
    incumbent, seconds = context.incumbent, first_seconds(context)
    while True:
        most_created = incumbent.bound.created if incumbent.is_cheapest else context.model.cost_weight - 1
        targets = [incumbent.score, PackingScore(incumbent.bound.cost, most_created)]
        for target in targets:
            if (contents := _contents_within(context, target, seconds)) is not None:
                break
        else:
            yield from wait_for_smaller_gap(context)
            continue
        from tosca_potentials.solver.packing.cpsat import BinProgram

        program = BinProgram(context)
        program.use_contents(contents)
        if program.solve(seconds, valid_up_to=target):
            yield from wait_for_smaller_gap(context)
        else:
            seconds *= 2
            yield TurnReport.SEARCHING


def _contents_within(context: PackingContext, target: PackingScore | None, seconds: float) -> list[Bin] | None:
    """The contents that a packing with no worse a score can use, or None if they are too many for the work."""
    model, arrays, work = context.model, context.arrays, context.work
    families = len(bin_families(arrays))
    microseconds_to_begin = families * (2000 + len(model.items) ** 2 / 10)
    if microseconds_to_begin > seconds * 1e6:
        return None
    width = int(seconds * _WIDTH_PER_SECOND / families)
    empty = PartialPacking(model, work)
    problem = pricing_problem(arrays, empty, context.prices)
    supply = np.zeros(len(model.bins), np.int64)
    for bin_types, knapsack in problem.knapsacks:
        supply[bin_types] = solve_knapsack(arrays, knapsack, width, work).upper_bounds
    least_worths = _least_worths(model, Cover(supply.tolist(), problem.need), target)
    contents: list[Bin] = []
    listing = work.share(max(_EASE * seconds, _LEAST_SECONDS))
    for bin_types, knapsack in problem.knapsacks:
        most = most_variables(_EASE * seconds) - len(contents)
        listed = list_contents(arrays, evolve(knapsack, thresholds=least_worths[bin_types]), most, listing)
        if listed is None:
            return None
        contents += [Bin(bin_types[content.kind], content.items) for content in listed]
    return list(filter(empty.can_add, contents)) if model.limits else contents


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
    budget = inf
    if target is not None:
        steps = (model.weigh(target) - model.weigh(model.fixed_score)) // model.weight_step
        budget = steps * model.weight_step / model.heaviest
    rate, unspent = 0.0, budget
    ranked = sorted((weight / supply, weight, supply, count) for weight, supply, count in offers if supply)
    for _, weight, supply, count in ranked:
        unspent -= weight * count
        if unspent < 0:
            rate = supply / weight
            break
    bought = sum(max(0, supply - rate * weight) * count for weight, supply, count in offers)
    if rate:
        bought += rate * budget
    slack = bought * (1 + _ROUNDING) + 1 - cover.need
    cheapest = [model.weight_of_next(bin_type, 0) / model.heaviest for bin_type in range(len(model.bins))]
    return np.asarray(np.maximum(cover.supply, rate * np.array(cheapest) * (1 - _ROUNDING)) - slack)
