"""Merges the bin kinds that differ only in price, and drops the bins that no best packing needs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import islice
from operator import ge

from attrs import evolve, frozen

from tosca_potentials.solver.packing.model import (
    NO_DOMAIN,
    BinOffer,
    BinType,
)
from tosca_potentials.solver.packing.problem import BinKind, PackingProblem, PackingScore
from tosca_potentials.solver.work import Work

_DOMINATING_SHAPES = 100
"""An offer is compared with so many of the cheapest shapes, which keeps the time linear."""


@frozen(cache_hash=True)
class _BinShape:
    """Bin kinds that agree in all this are one type."""

    capacity: tuple[int, ...]
    domains: tuple[int, ...]
    chosen_by: frozenset[int]
    """The numbers of the items' choices that include it."""

    def covers(self, other: _BinShape) -> bool:
        """Whether it can hold whatever the other can."""
        has_room = all(map(ge, self.capacity, other.capacity))
        return has_room and self.domains == other.domains and self.chosen_by >= other.chosen_by


def merge_bins(
    problem: PackingProblem,
    capacities: Sequence[tuple[int, ...]],
    labels: Collection[int],
    choices: Sequence[frozenset[int]],
    needed_bins: Collection[int],
    work: Work,
) -> tuple[list[BinType], list[list[int]]]:
    """The bin types, and the kinds that make up each.

    Bins are told apart by their capacities, the labels that rules use, and the items' choices that include them.
    """
    return _bin_types(problem, _bin_shapes(problem, capacities, labels, choices, work), needed_bins, work)


def label_of(kind: BinKind, position: int) -> Hashable | None:
    """The name of a bin's domain, or None if it lacks the label."""
    return kind.labels[position] if position < len(kind.labels) else None


def _bin_shapes(
    problem: PackingProblem,
    capacities: Sequence[tuple[int, ...]],
    labels: Collection[int],
    choices: Sequence[frozenset[int]],
    work: Work,
) -> list[_BinShape]:
    """The shape of each bin kind. Only the labels that rules use tell bins apart."""
    chosen_by = defaultdict(list)
    for number, choice in enumerate(choices):
        work.spend(len(choice) / 12)
        for index in choice:
            chosen_by[index].append(number)
    domain_numbers: dict[Hashable, int] = {None: NO_DOMAIN}
    positions = range(max(labels, default=-1) + 1)
    shapes = []
    for index, kind in enumerate(problem.bins):
        work.spend(4 + len(chosen_by[index]) / 30)
        names = [label_of(kind, position) if position in labels else None for position in positions]
        domains = tuple(domain_numbers.setdefault(name, len(domain_numbers) - 1) for name in names)
        shapes.append(_BinShape(capacities[index], domains, frozenset(chosen_by[index])))
    return shapes


def _bin_types(
    problem: PackingProblem, shapes: Sequence[_BinShape], needed_bins: Collection[int], work: Work
) -> tuple[list[BinType], list[list[int]]]:
    """The bin types, and the kinds that make up each."""
    offers = _useful_offers(problem, shapes, needed_bins, work)
    kinds_of = defaultdict(list)
    for index, kind in enumerate(problem.bins):
        if kind.least or index in offers or index in needed_bins:
            kinds_of[shapes[index]].append(index)
    bin_types = []
    for shape, kinds in kinds_of.items():
        work.spend(4 + len(kinds))
        own_offers = sorted((offers[kind] for kind in kinds if kind in offers), key=_by_price)
        least = sum(problem.bins[kind].least for kind in kinds)
        most = least + sum(offer.count for offer in own_offers)
        bin_types.append(BinType(shape.capacity, shape.domains, least, most, tuple(own_offers)))
    return bin_types, list(kinds_of.values())


def _by_price(offer: BinOffer) -> tuple[int, int]:
    return offer.price.cost, offer.price.created


def _useful_offers(
    problem: PackingProblem, shapes: Sequence[_BinShape], needed_bins: Collection[int], work: Work
) -> dict[int, BinOffer]:
    """For each bin kind, the bins that may be opened besides its `least`.

    A packing fills no more bins than there are items. So a bin is never needed if that many others are as good in
    every way: one of those is always free to take its place.
    """
    enough = sum(item.count for item in problem.items)
    offers = []
    for index, kind in enumerate(problem.bins):
        count = enough if kind.most is None else min(enough, kind.most - kind.least)
        if count:
            offers.append(BinOffer(index, count, PackingScore(kind.cost, int(kind.created))))
    if sum(offer.count for offer in offers) <= enough:
        return {offer.kind: offer for offer in offers}
    useful = {}
    stock: Counter[tuple[_BinShape, int]] = Counter()
    for offer in sorted(offers, key=_by_price):
        shape, created = shapes[offer.kind], offer.price.created
        work.spend(3 + 0.7 * min(len(stock), _DOMINATING_SHAPES))
        cheaper = islice(stock.items(), _DOMINATING_SHAPES)
        as_good = sum(count for (other, creates), count in cheaper if creates <= created and other.covers(shape))
        if offer.kind in needed_bins:
            useful[offer.kind] = offer
        elif as_good < enough:
            useful[offer.kind] = evolve(offer, count=min(offer.count, enough - as_good))
        else:
            continue
        stock[shape, created] += useful[offer.kind].count
    return useful
