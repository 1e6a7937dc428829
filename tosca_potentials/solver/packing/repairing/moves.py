"""Counts moves, and keeps the repair with the fewest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.work import Work


def moves_between(before: Bin, after: Bin) -> int:
    """How many of the items that a bin held are no longer in it."""
    if before == after:
        return 0
    counts = dict(after.items)
    return sum(max(0, count - counts.get(item, 0)) for item, count in before.items)


class RepairIncumbent:
    """The best repair so far, and the bound. A bin has the same position in `previous` and in every packing."""

    def __init__(self, model: PackingModel, previous: Sequence[Bin]) -> None:
        self.model, self.previous = model, previous
        self.bins: list[Bin] = []
        self.moves: int | None = None
        self.least_moves = 0
        self.is_infeasible = False

    @property
    def is_proven(self) -> bool:
        """Whether no repair has fewer moves, or there is none."""
        return self.is_infeasible or self.moves == self.least_moves

    def offer(self, packing: PartialPacking) -> None:
        """Keeps the packing if it has all items and fewer moves than any before. It must keep every limit."""
        if not any(packing.left):
            bins = [target.content() for target in packing.bins]
            moves = sum(map(moves_between, self.previous, bins))
            if self.moves is None or moves < self.moves:
                self.bins, self.moves = bins, moves
            packing.work.spend(len(bins))

    def nearest_packing(self, wanted: Sequence[Bin], work: Work) -> PartialPacking:
        """As much of these bins as keeps every limit. Items that stay come first, and of those the smallest."""
        packing = PartialPacking(self.model, work)
        entering = []
        for content, before in zip_longest(wanted, self.previous, fillvalue=Bin(-1)):
            target = packing.open(content.kind)
            held = dict(before.items)
            counts = dict(content.items)
            for item in sorted(counts, key=self.model.sizes.__getitem__):
                count = counts[item]
                staying = min(count, held.get(item, 0))
                if staying:
                    packing.fill(item, target, staying)
                if count > staying:
                    entering.append((item, target, count - staying))
            work.spend(4)
        for item, target, count in entering:
            packing.fill(item, target, count)
        return packing


def forced_moves(model: PackingModel, previous: Sequence[Bin], work: Work) -> int:
    """A bound from the items that are in bins which they may not use, or in domains or bins that hold too many."""
    barred = 0
    crowds: dict[tuple[int, int], list[tuple[int, int, int]]] = defaultdict(list)
    overloads = []
    for position, content in enumerate(previous):
        work.spend(5 + 2 * len(content.items))
        allowed = [(item, count) for item, count in content.items if model.allows(item, content.kind)]
        barred += sum(count for _, count in content.items) - sum(count for _, count in allowed)
        overloads.append(_moves_for_capacity(model, Bin(content.kind, tuple(allowed))))
        for item, count in allowed:
            for group in model.items[item].groups:
                label = model.groups[group].label
                domain = position if label is None else model.bins[content.kind].domains[label]
                crowds[group, domain].append((position, item, count))
    limits = {limit.counted: limit.most for limit in model.limits if limit.trigger == limit.counted}
    counted: set[tuple[int, int]] = set()
    crowding = 0
    for (group, _), members in crowds.items():
        # One move can relieve several separations, so each item is counted under only one.
        uncounted = {(position, item): count for position, item, count in members if (position, item) not in counted}
        if group in limits and sum(uncounted.values()) > limits[group]:
            counted.update(uncounted)
            crowding += sum(uncounted.values()) - limits[group]
    crowded = {position for position, _ in counted}
    elsewhere = sum(moves for position, moves in enumerate(overloads) if position not in crowded)
    return barred + max(crowding + elsewhere, sum(overloads))


def _moves_for_capacity(model: PackingModel, content: Bin) -> int:
    """How many items must leave a bin for the sake of any one resource."""
    load = sum(model.joined_demands[item] * count for item, count in content.items)
    most_moves = 0
    for resource, free in enumerate(model.split(model.joined_capacities[content.kind] - load)):
        if free < 0:
            demands = [model.items[item].demand[resource] for item, count in content.items for _ in range(count)]
            demands.sort()
            moves = 0
            while free < 0:
                free += demands.pop()
                moves += 1
            most_moves = max(most_moves, moves)
    return most_moves
