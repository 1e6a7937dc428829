"""Lower bounds and proofs that nothing fits, all in whole numbers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import gcd
from typing import NamedTuple

from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Score

_MOST_GROUPS = 8


class Cover(NamedTuple):
    """In every packing, what the open bins supply adds up to the need."""

    supply: Sequence[int]
    """Of one bin of each kind."""
    need: int


def simple_covers(model: Model) -> list[Cover]:
    """From each resource, for all items and for those with the same choice of bins; and from the widest rules."""
    groups = defaultdict(list)
    for index, item in enumerate(model.items):
        if item.allowed is not None:
            groups[item.allowed].append(index)
    covers = []
    everything = list(range(len(model.items)))
    for group in [everything, *nlargest(_MOST_GROUPS, groups.values(), key=len)]:
        usable = _usable(model, group)
        covers.append(Cover(usable, 1))
        for r in model.resources:
            supply = [kind.capacity[r] * use for kind, use in zip(model.kinds, usable, strict=True)]
            covers.append(Cover(supply, sum(model.items[i].count * model.items[i].demand[r] for i in group)))
    per_bin = [index for index, rule in enumerate(model.rules) if rule.max_per_domain]
    for rule in nlargest(_MOST_GROUPS, per_bin, key=lambda r: _count(model, r) / model.rules[r].max_per_domain):
        most = model.rules[rule].max_per_domain
        covers.append(Cover([most * use for use in _usable(model, model.members[rule])], _count(model, rule)))
    return covers


def _count(model: Model, rule: int) -> int:
    return sum(model.items[item].count for item in model.members[rule])


def _usable(model: Model, items: Iterable[int]) -> list[bool]:
    choices = {model.items[item].allowed for item in items}
    if None in choices:
        return [True] * len(model.kinds)
    union = set().union(*filter(None, choices))
    return [kind in union for kind in range(len(model.kinds))]


def cannot_place(model: Model, item: int) -> bool:
    """Whether this item alone, or one of its rules, needs more bins or domains than there are."""
    room = sum(model.most_in_bin(item, index) * kind.most for index, kind in enumerate(model.kinds))
    for rule in model.items[item].rules:
        most, label = model.rules[rule]
        kinds = [kind for kind, use in zip(model.kinds, _usable(model, model.members[rule]), strict=True) if use]
        domains = sum(kind.most for kind in kinds) if label is None else len({kind.labels[label] for kind in kinds})
        if domains * most < _count(model, rule):
            return True
    return room < model.items[item].count


def can_meet(model: Model, cover: Cover) -> bool:
    return sum(supply * kind.most for supply, kind in zip(cover.supply, model.kinds, strict=True)) >= cover.need


def _least_price(model: Model, cover: Cover, prices: Sequence[int]) -> int:
    """The least that bins cost which meet the cover, if the last may be bought in part."""
    paid = sum(price * kind.least for price, kind in zip(prices, model.kinds, strict=True))
    need = cover.need - sum(supply * kind.least for supply, kind in zip(cover.supply, model.kinds, strict=True))
    offers = [index for index, kind in enumerate(model.kinds) if cover.supply[index] > 0 and kind.most > kind.least]
    if need <= 0 or not offers:
        return paid
    # Two different ratios differ by at least 1 / scale, so whole numbers order them exactly.
    scale = max(cover.supply) ** 2
    unit = gcd(*prices) or 1
    at_least_one = paid + min(prices[index] for index in offers)
    for index in sorted(offers, key=lambda index: prices[index] * scale // cover.supply[index]):
        supply, spare = cover.supply[index], model.kinds[index].most - model.kinds[index].least
        if supply * spare >= need:
            return max(at_least_one, paid - (-need * prices[index] // (supply * unit)) * unit)
        need -= supply * spare
        paid += prices[index] * spare
    return paid


def bound_from(model: Model, cover: Cover) -> Score:
    return Score(
        _least_price(model, cover, [kind.cost for kind in model.kinds]),
        _least_price(model, cover, [kind.created for kind in model.kinds]),
    )
