"""First-fit decreasing: a first packing at once, with no library to load."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.layout import Layout, OpenBin
from tosca_potentials.solver.packing.plain_problem import Bin

_RECENT_BINS = 1000
"""Older bins are searched only when no bin can be opened, which keeps the time linear."""


def first_fit(layout: Layout, budget: Budget) -> None:
    """Places what is left, where it can."""
    model = layout.model
    guards = model.guards
    sizes = [model.size_of(kind.capacity) for kind in model.kinds]
    ranked = sorted(
        range(len(sizes)), key=lambda k: (model.weights[k] / model.heaviest / (sizes[k] or 1e-18), -sizes[k])
    )
    paid_for = dict.fromkeys(kind for kind in ranked if model.kinds[kind].least)
    on_offer = dict.fromkeys(ranked)

    def new_bins(item: int) -> Iterator[OpenBin]:
        while True:
            for kind in chain(paid_for, on_offer):
                budget.spend(1)
                if layout.has_spare(kind) and layout.room(item, OpenBin(model, kind)):
                    break
            else:
                return
            target = layout.open(kind)
            if layout.opened[kind] >= model.kinds[kind].least:
                paid_for.pop(kind, None)
            if not layout.has_spare(kind):
                del on_offer[kind]
            yield target

    def choices(item: int) -> int:
        allowed = model.items[item].allowed
        return len(sizes) if allowed is None else len(allowed)

    # An item that only a few bins may hold goes first, while they still have room.
    order = sorted(range(len(model.items)), key=lambda item: (min(choices(item), 3, len(sizes)), -model.sizes[item]))
    for item in filter(layout.left.__getitem__, order):
        demand = model.demands[item]
        recent = layout.bins[-_RECENT_BINS:]
        budget.spend(10 + len(recent) / 20)
        roomy = (each for each in recent if (each.free - demand) & guards == guards)
        for target in chain(roomy, new_bins(item), layout.bins):
            if layout.fill(item, target) and not layout.left[item]:
                break


def downsized(layout: Layout, budget: Budget) -> list[Bin]:
    """The layout's bins, each exchanged for the cheapest spare kind that holds its content."""
    model = layout.model
    guards = model.guards
    on_offer = dict.fromkeys(filter(layout.has_spare, sorted(range(len(model.kinds)), key=model.weights.__getitem__)))
    for target in layout.bins[: -_RECENT_BINS - 1 : -1]:
        if layout.opened[target.kind] <= model.kinds[target.kind].least:
            continue
        budget.spend(10 + len(on_offer) / 20)
        load = model.capacities[target.kind] - target.free
        content = layout.empty(target)
        for kind in on_offer:
            if model.weights[kind] >= model.weights[target.kind]:
                break
            if (model.capacities[kind] - load) & guards == guards and layout.holds(Bin(kind, content.items)):
                layout.opened[target.kind] -= 1
                layout.opened[kind] += 1
                target.kind, target.free = kind, model.capacities[kind]
                if not layout.has_spare(kind):
                    del on_offer[kind]
                break
        for item, count in content.items:
            layout.put(item, target, count)
    return layout.frozen()
