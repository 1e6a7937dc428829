"""First-fit decreasing (Johnson, 1973): a first packing at once, with no library to load.

Each bin is then exchanged for the cheapest that holds its content (Friesen and Langston, "Variable sized bin
packing", 1986).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from math import inf

from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import OpenBin, PartialPacking
from tosca_potentials.solver.packing.problem import Bin

_RECENT_BINS = 1000
"""Older bins are searched only when no bin can be opened, which keeps the time linear."""
_FEW_CHOICES = 2
"""An item that no more bin types than this may hold goes first, while they still have room."""


def first_fit(packing: PartialPacking) -> None:
    """Places the items that are left, where it can, and then makes the bins as cheap as their contents allow."""
    place_first_fit(packing, _RECENT_BINS)
    _downsize(packing)


def place_first_fit(packing: PartialPacking, recent_bins: int) -> None:
    """Places each item in the first of so many recent bins that takes it, or else in a new bin or an older one."""
    model = packing.model
    guards = model.guards
    stock = _Stock(packing)
    packing.work.spend(10 + len(model.items))
    waiting = [item for item, left in enumerate(packing.left) if left]
    for item in sorted(waiting, key=lambda item: (choice_rank(model, item), -model.sizes[item])):
        demand = model.joined_demands[item]
        closed = set(packing.closed_domains(item)[None])
        recent, older = packing.bins[-recent_bins:], packing.bins[:-recent_bins]
        examined = 0
        for target in chain(recent, stock.new_bins(item), older):
            examined += 1
            has_room = (target.free - demand) & guards == guards and target.position not in closed
            if has_room and packing.fill(item, target) and not packing.left[item]:
                break
        packing.work.spend(3 + examined / 12 + len(packing.bins) / 200)


def choice_rank(model: PackingModel, item: int) -> int:
    """Orders the items that have few bins to choose from before all others."""
    allowed = model.items[item].allowed
    return _FEW_CHOICES + 1 if allowed is None else min(len(allowed), _FEW_CHOICES + 1)


class _Stock:
    """The bins that can still be opened, from the one that offers most room for its price."""

    def __init__(self, packing: PartialPacking) -> None:
        self._packing = packing
        model = packing.model
        ranks = {}
        for index, bin_type in enumerate(model.bins):
            packing.work.spend(3 + len(bin_type.offers))
            size = model.size_of(bin_type.capacity)
            end = packing.opened[index]
            for weight, count in model.spare_bins(index, end):
                end += count
                ranks[index, end] = (weight / model.heaviest / size if size else inf, -size)
        self._lots = dict.fromkeys(sorted(ranks, key=ranks.__getitem__))
        """Each is a bin type, and the number of its open bins up to which one price holds."""

    def new_bins(self, item: int) -> Iterator[OpenBin]:
        """Opens one bin after another that can take the item."""
        packing = self._packing
        while lot := self._best_lot(item):
            bin_type, end = lot
            target = packing.open(bin_type)
            if packing.opened[bin_type] >= end:
                del self._lots[lot]
            yield target

    def _best_lot(self, item: int) -> tuple[int, int] | None:
        packing = self._packing
        for bin_type, end in self._lots:
            packing.work.spend(2)
            if packing.room(item, OpenBin(packing.model, bin_type)):
                return bin_type, end
        return None


def _downsize(packing: PartialPacking) -> None:
    """Exchanges each of the recent bins, from the last, for the cheapest spare one that holds its content."""
    model = packing.model
    guards = model.guards
    spares = filter(packing.has_spare, range(len(model.bins)))
    prices = {bin_type: model.weight_of_next(bin_type, packing.opened[bin_type]) for bin_type in spares}
    for target in reversed(packing.bins[-_RECENT_BINS:]):
        packing.work.spend(2 + len(prices) / 15)
        old_type = target.type
        saved = model.weight_of_next(old_type, packing.opened[old_type] - 1)
        load = model.joined_capacities[old_type] - target.free
        cheaper = [
            bin_type
            for bin_type, price in prices.items()
            if price < saved and (model.joined_capacities[bin_type] - load) & guards == guards
        ]
        if not cheaper or not target.items:
            continue
        content = packing.empty(target)
        for bin_type in sorted(cheaper, key=prices.__getitem__):
            if packing.can_add(Bin(bin_type, content.items)):
                packing.close(target)
                target = packing.open(bin_type, target.position)
                prices[old_type] = saved
                prices[bin_type] = model.weight_of_next(bin_type, packing.opened[bin_type])
                if not packing.has_spare(bin_type):
                    del prices[bin_type]
                break
        for item, count in content.items:
            packing.put(item, target, count)
