"""Lower bounds, and proofs that there is no packing. All are worked out in whole numbers, so rounding cannot err.

Each bound comes from a cover: something that the items need, and that each bin supplies. The cheapest bins that meet
a cover are a fractional knapsack (Dantzig, "Discrete-variable extremum problems", 1957).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, combinations
from math import gcd

from attrs import frozen

from tosca_potentials.solver.packing.model import NO_DOMAIN, DomainLimit, PackingModel
from tosca_potentials.solver.packing.problem import PackingScore
from tosca_potentials.solver.work import Work

_COVERS_OF_A_SORT = 8
"""Each cover takes a pass over all offers, so only the largest groups of items and the widest rules get one."""

_Confinement = tuple[list[int], dict[int, int]]
"""Some bin types, each marked by 1, and how many items of each type must go into those."""


@frozen
class Cover:
    """In every packing, what the open bins supply adds up to at least the need."""

    supply: Sequence[int]
    """Of one bin of each type."""
    need: int


def simple_covers(model: PackingModel, work: Work) -> Iterator[Cover]:
    """The covers that take no solver. The first are those of all items, one for each resource."""
    offers = sum(1 + len(bin_type.offers) for bin_type in model.bins)
    for usable, counts in chain(_by_choice(model, work), _by_domain(model, work)):
        for resource in model.resources:
            work.spend(15 + offers + len(counts) / 8)
            supply = [bin_type.capacity[resource] * use for bin_type, use in zip(model.bins, usable, strict=True)]
            yield Cover(supply, sum(count * model.items[item].demand[resource] for item, count in counts.items()))
        yield Cover(usable, 1)
    work.spend(len(model.limits) / 3)
    separations = [limit for limit in model.limits if limit.trigger == limit.counted and limit.most]
    for limit in nlargest(_COVERS_OF_A_SORT, separations, key=lambda limit: _domains_needed(model, limit)):
        work.spend(15 + offers)
        usable = _usable_types(model, model.groups[limit.counted].members, work)
        yield Cover([limit.most * use for use in usable], model.group_counts[limit.counted])


def _by_choice(model: PackingModel, work: Work) -> Iterator[_Confinement]:
    """All items, and those that are confined to each of the commonest choices of bins."""
    counts = {index: item.count for index, item in enumerate(model.items)}
    yield _usable_types(model, counts, work), counts
    with_choice = defaultdict(list)
    for index, item in enumerate(model.items):
        if item.allowed is not None and any(item.demand):
            with_choice[item.allowed].append(index)
    for choice in nlargest(_COVERS_OF_A_SORT, with_choice, key=lambda choice: len(with_choice[choice])):
        work.spend(len(with_choice) * (1 + len(choice) / 100))
        confined = chain.from_iterable(items for other, items in with_choice.items() if other <= choice)
        yield _usable_types(model, with_choice[choice], work), {item: counts[item] for item in confined}


def _by_domain(model: PackingModel, work: Work) -> Iterator[_Confinement]:
    """The items that separations force into each domain of a label, and those that they force out of it."""
    most_per_domain: dict[int, dict[int, int]] = defaultdict(dict)
    for limit in model.limits:
        if limit.label is not None and limit.trigger == limit.counted:
            mosts = most_per_domain[limit.label]
            for item in model.groups[limit.counted].members:
                mosts[item] = min(limit.most, mosts.get(item, limit.most))
    for label, mosts in most_per_domain.items():
        domains = sorted({bin_type.domains[label] for bin_type in model.bins} - {NO_DOMAIN})
        if len(domains) > _COVERS_OF_A_SORT:
            continue
        insides = [(domain,) for domain in domains] + list(combinations(domains, max(1, len(domains) - 1)))
        for inside in dict.fromkeys(insides):
            work.spend(len(mosts) / 3)
            outside = len(domains) - len(inside)
            forced = {item: model.items[item].count - most * outside for item, most in mosts.items()}
            if counts := {item: count for item, count in forced.items() if count > 0}:
                yield [int(bin_type.domains[label] in inside) for bin_type in model.bins], counts


def _domains_needed(model: PackingModel, separation: DomainLimit) -> float:
    return model.group_counts[separation.counted] / separation.most


def _usable_types(model: PackingModel, items: Iterable[int], work: Work) -> list[int]:
    """For each bin type, 1 if any of the items may use it, and otherwise 0."""
    usable: set[int] = set()
    for choice in {model.items[item].allowed for item in items}:
        if choice is None:
            return [1] * len(model.bins)
        work.spend(len(choice) / 50)
        usable |= choice
    return [int(bin_type in usable) for bin_type in range(len(model.bins))]


def cannot_place(model: PackingModel, item: int, work: Work) -> bool:
    """Whether this item type alone, or one of its separations, needs more bins or domains than there are."""
    for limit in model.items[item].counted_by:
        if limit.trigger == limit.counted:
            work.spend(5 + len(model.bins) / 5)
            usable = _usable_types(model, model.groups[limit.counted].members, work)
            bin_types = [bin_type for bin_type, use in zip(model.bins, usable, strict=True) if use]
            if limit.label is None:
                domains = sum(bin_type.most for bin_type in bin_types)
            else:
                domains = len({bin_type.domains[limit.label] for bin_type in bin_types})
            if domains * limit.most < model.group_counts[limit.counted]:
                return True
    work.spend(2 * len(model.bins))
    room = sum(model.most_in_bin(item, index) * bin_type.most for index, bin_type in enumerate(model.bins))
    return room < model.items[item].count


def can_meet(model: PackingModel, cover: Cover) -> bool:
    """Whether all the bins together meet the cover."""
    return sum(supply * bin_type.most for supply, bin_type in zip(cover.supply, model.bins, strict=True)) >= cover.need


def bound_from(model: PackingModel, cover: Cover) -> PackingScore:
    """The least cost, and the least number of created bins, of bins that meet the cover."""
    return PackingScore(
        model.fixed_score.cost + _least_price(model, cover, lambda price: price.cost),
        model.fixed_score.created + _least_price(model, cover, lambda price: price.created),
    )


def _least_price(model: PackingModel, cover: Cover, objective: Callable[[PackingScore], int]) -> int:
    """What the bins cost that the cover needs beyond those that are open anyway, if the last may be bought in part."""
    need = cover.need
    offers = []
    for supply, bin_type in zip(cover.supply, model.bins, strict=True):
        need -= supply * bin_type.least
        if supply > 0:
            offers += [(objective(offer.price), supply, offer.count) for offer in bin_type.offers]
    if need <= 0 or not offers:
        return 0
    # Two different ratios differ by at least 1 / scale, so whole numbers order them exactly.
    scale = max(cover.supply) ** 2
    unit = gcd(*(objective(offer.price) for bin_type in model.bins for offer in bin_type.offers)) or 1
    cheapest = min(price for price, _, _ in offers)
    paid = 0
    ranked = sorted((price * scale // supply, price, supply, count) for price, supply, count in offers)
    for _, price, supply, count in ranked:
        if supply * count >= need:
            return max(cheapest, paid + divide_up(need * price, supply * unit) * unit)
        need -= supply * count
        paid += price * count
    return paid


def divide_up(amount: int, divisor: int) -> int:
    """Divides, and rounds up."""
    return -(-amount // divisor)
