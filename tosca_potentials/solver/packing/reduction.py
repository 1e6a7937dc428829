"""Merges what is interchangeable and drops what cannot bind, with the way back to the caller's own kinds."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, cycle, islice, repeat
from math import gcd
from typing import NamedTuple

from tosca_potentials.solver.packing.model import Model, Stock
from tosca_potentials.solver.packing.plain_problem import Bin, BinKind, ItemKind, Problem, Separation


class _Likeness(NamedTuple):
    """Item kinds that agree in all this are packed as one."""

    demand: tuple[int, ...]
    allowed: frozenset[int] | None
    shared_rules: tuple[int, ...]
    own_rules: frozenset[Separation]
    """Those that have no other members."""
    count_if_separated: int
    alone: int | None


class Reduction:
    """`model` has the same best score as the problem.

    Templates that are alike, and each kept apart from itself, become one kind under a rule that is as many times wider.
    Dealing its items out in turn, domain by domain, then keeps each template's own rule.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        items = _with_binding_rules(problem)
        demands, capacities = _in_whole_units(items, problem.bins)
        rules_in_use = (problem.rules[rule] for item in items.values() for rule in item.rules)
        self._labels = {rule.label for rule in rules_in_use if rule.label is not None}
        self._alike = self._group_items(items, demands)
        choices = list(dict.fromkeys(like.allowed for like in self._alike if like.allowed is not None))
        kinds, self._twins = self._group_bins(capacities, choices)
        merged = {twin: index for index, twins in enumerate(self._twins) for twin in twins}
        allowed = {choice: frozenset(merged[kind] for kind in choice if kind in merged) for choice in choices}

        rules: list[Separation] = []

        def add(rule: Separation, times: int = 1) -> int:
            rules.append(Separation(rule.max_per_domain * times, rule.label))
            return len(rules) - 1

        shared = {rule: add(problem.rules[rule]) for rule in sorted({r for k in self._alike for r in k.shared_rules})}
        kinds_of_items = []
        for like, templates in self._alike.items():
            own = [add(rule, len(templates)) for rule in sorted(like.own_rules, key=repr)]
            kinds_of_items.append(
                ItemKind(
                    sum(items[template].count for template in templates),
                    like.demand,
                    None if like.allowed is None or len(allowed[like.allowed]) == len(kinds) else allowed[like.allowed],
                    (*(shared[rule] for rule in like.shared_rules), *own),
                )
            )
        self.model = Model(kinds_of_items, kinds, rules)

    def _group_items(
        self, items: dict[int, ItemKind], demands: dict[int, tuple[int, ...]]
    ) -> dict[_Likeness, list[int]]:
        users = Counter(rule for item in items.values() for rule in item.rules)
        alike = defaultdict(list)
        for index, item in items.items():
            own = frozenset(self._problem.rules[rule] for rule in item.rules if users[rule] == 1)
            shared = tuple(rule for rule in item.rules if users[rule] > 1)
            # Dealing in turn needs domains that nest, and those of two labels may cross.
            alone = index if len({rule.label for rule in own} - {None}) > 1 else None
            alike[_Likeness(demands[index], item.allowed, shared, own, item.count if own else 0, alone)].append(index)
        return alike

    def _group_bins(
        self, capacities: list[tuple[int, ...]], choices: list[frozenset[int]]
    ) -> tuple[list[Stock], list[list[int]]]:
        bins = self._problem.bins
        chosen_by = defaultdict(list)
        for number, choice in enumerate(choices):
            for index in choice:
                chosen_by[index].append(number)
        alike = defaultdict(list)
        positions = range(max(self._labels, default=-1) + 1)
        for index, kind in enumerate(bins):
            if kind.most != 0:
                labels = tuple(_label(kind, at) if at in self._labels else None for at in positions)
                alike[capacities[index], kind.cost, kind.created, labels, tuple(chosen_by[index])].append(index)
        count = sum(item.count for item in self._problem.items)
        kinds = []
        for (capacity, cost, created, labels, _), twins in alike.items():
            least = sum(bins[twin].least for twin in twins)
            most = sum(bins[twin].least + _spare(bins[twin], count) for twin in twins)
            kinds.append(Stock(capacity, cost, created, labels, least, max(least, min(most, count))))
        return kinds, list(alike.values())

    def restore(self, bins: Iterable[Bin]) -> tuple[Bin, ...]:
        """A packing of the model as one of the problem."""
        used = sorted(bins)
        places = defaultdict(list)
        for position, each in enumerate(used):
            for item, count in each.items:
                places[item].append((position, count))
        contents: list[Counter[int]] = [Counter() for _ in used]
        for item, (like, templates) in enumerate(self._alike.items()):
            turns: Iterator[int] = cycle(templates)
            if not like.own_rules:
                turns = chain.from_iterable(repeat(each, self._problem.items[each].count) for each in templates)
            label = next((rule.label for rule in like.own_rules if rule.label is not None), None)
            by_domain: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
            for place in places[item]:
                by_domain[None if label is None else self.model.kinds[used[place[0]].kind].labels[label]].append(place)
            for position, count in chain.from_iterable(by_domain.values()):
                contents[position].update(islice(turns, count))

        offers = [self._offer(twins, len(used)) for twins in self._twins]
        restored = [
            Bin(next(offers[each.kind]), tuple(sorted(content.items())))
            for each, content in zip(used, contents, strict=True)
        ]
        opened = Counter(each.kind for each in restored)
        for index, kind in enumerate(self._problem.bins):
            restored += [Bin(index, ())] * (kind.least - opened[index])
        return tuple(sorted(restored, key=lambda each: (each.kind, not each.items, each.items)))

    def _offer(self, twins: list[int], enough: int) -> Iterator[int]:
        """The bins behind a merged kind, first those that are open anyway."""
        for twin in twins:
            yield from repeat(twin, self._problem.bins[twin].least)
        for twin in twins:
            yield from repeat(twin, _spare(self._problem.bins[twin], enough))


def unmerged(problem: Problem) -> Model:
    """With the problem's own kinds, in their order. Every kind of item must have some."""
    items = _with_binding_rules(problem)
    demands, capacities = _in_whole_units(items, problem.bins)
    count = sum(item.count for item in items.values())
    kinds = [
        Stock(capacity, kind.cost, kind.created, kind.labels, kind.least, kind.least + _spare(kind, count))
        for kind, capacity in zip(problem.bins, capacities, strict=True)
    ]
    return Model([item._replace(demand=demands[index]) for index, item in items.items()], kinds, problem.rules)


def _spare(kind: BinKind, enough: int) -> int:
    return enough if kind.most is None else min(enough, kind.most - kind.least)


def _label(kind: BinKind, position: int) -> Hashable | None:
    return kind.labels[position] if position < len(kind.labels) else None


def _with_binding_rules(problem: Problem) -> dict[int, ItemKind]:
    """The items, kept from bins that lack their rules' labels, and freed of rules with too few members to break."""

    @cache
    def labelled(allowed: frozenset[int] | None, labels: frozenset[int]) -> frozenset[int] | None:
        if not labels:
            return allowed
        kinds = range(len(problem.bins)) if allowed is None else allowed
        return frozenset(kind for kind in kinds if all(_label(problem.bins[kind], at) is not None for at in labels))

    members: Counter[int] = Counter()
    for item in problem.items:
        members.update(dict.fromkeys(item.rules, item.count))
    items = {}
    for index, item in enumerate(problem.items):
        if item.count:
            labels = frozenset(label for rule in item.rules if (label := problem.rules[rule].label) is not None)
            binding = sorted({rule for rule in item.rules if members[rule] > problem.rules[rule].max_per_domain})
            items[index] = ItemKind(item.count, item.demand, labelled(item.allowed, labels), tuple(binding))
    return items


def _in_whole_units(
    items: dict[int, ItemKind], bins: Sequence[BinKind]
) -> tuple[dict[int, tuple[int, ...]], list[tuple[int, ...]]]:
    """Demands and capacities of the resources that can run out, each in the largest unit that measures its demands."""
    demands, capacities = [], []
    for resource, amounts in enumerate(zip(*(item.demand for item in items.values()), strict=True)):
        total = sum(item.count * amount for item, amount in zip(items.values(), amounts, strict=True))
        limits = [total if (limit := kind.capacity[resource]) is None else min(limit, total) for kind in bins]
        if any(limit < total for limit in limits):
            unit = gcd(*amounts)
            demands.append([amount // unit for amount in amounts])
            capacities.append([limit // unit for limit in limits])
    if not demands:
        # The searches measure items by their demands, so each takes one of a resource that never runs out.
        demands.append([1] * len(items))
        capacities.append([sum(item.count for item in items.values())] * len(bins))
    return dict(zip(items, zip(*demands, strict=True), strict=True)), list(zip(*capacities, strict=True))
