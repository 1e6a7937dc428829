"""Turns a problem into a model with the same best score, and the model's packings back into the problem's.

It drops the rules and resources that cannot bind and the bins that no best packing needs, and merges what is alike.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import chain, cycle, islice, repeat
from math import gcd
from operator import ge

from attrs import evolve, frozen

from tosca_potentials.solver.packing.model import (
    NO_DOMAIN,
    BinOffer,
    BinType,
    DomainLimit,
    ItemGroup,
    ItemType,
    PackingModel,
)
from tosca_potentials.solver.packing.problem import Bin, BinKind, PackingProblem, PackingScore
from tosca_potentials.solver.work import Work

_Choice = frozenset[int] | None
"""The bins that an item may use, or None for all."""

_DOMINATING_SHAPES = 100
"""An offer is compared with so many of the cheapest shapes, which keeps the time linear."""


@frozen
class _Rule:
    """A separation or an avoidance that can be broken, in the form of `DomainLimit` but over the problem's kinds."""

    trigger: frozenset[int]
    counted: frozenset[int]
    most: int
    label: int | None


@frozen
class _ItemLikeness:
    """Item kinds that agree in all this are one type."""

    demand: tuple[int, ...]
    allowed: _Choice
    groups: tuple[int, ...]
    """The groups of the rules that it shares with other kinds."""
    own_limits: frozenset[tuple[int | None, int]]
    """The label and the limit of each separation that has no other member."""
    distinction: Hashable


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


@frozen
class Reduction:
    """A model, and which of the problem's kinds each of its types stands for.

    Kinds that are alike, and each separated from itself, become one type under a limit that is as many times wider.
    Dealing its items out in turn, domain by domain, then keeps the limit of each kind.
    """

    problem: PackingProblem
    model: PackingModel
    item_kinds: Sequence[Sequence[int]]
    bin_kinds: Sequence[Sequence[int]]
    own_labels: dict[int, int | None]
    """For each item type whose kinds have separations of their own, the label of the widest."""

    def to_model(self, bins: Iterable[Bin]) -> list[Bin]:
        """The problem's bins in terms of types. Their kinds must have been named as `needed_bins`."""
        item_types = {kind: item for item, kinds in enumerate(self.item_kinds) for kind in kinds}
        bin_types = {kind: bin_type for bin_type, kinds in enumerate(self.bin_kinds) for kind in kinds}
        merged = []
        for content in bins:
            counts: dict[int, int] = defaultdict(int)
            for kind, count in content.items:
                if kind in item_types:
                    counts[item_types[kind]] += count
            merged.append(Bin(bin_types[content.kind], tuple(sorted(counts.items()))))
        return merged

    def to_problem(self, bins: Sequence[Bin]) -> tuple[Bin, ...]:
        """A packing of the model as one of the problem, with the empty bins that must be open."""
        places: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for position, content in enumerate(bins):
            for item, count in content.items:
                places[item].append((position, count))
        contents: list[dict[int, int]] = [defaultdict(int) for _ in bins]
        for item, item_places in places.items():
            if (label := self.own_labels.get(item)) is not None:
                domains = {position: self.model.bins[bins[position].kind].domains[label] for position, _ in item_places}
                item_places.sort(key=lambda place: domains[place[0]])
            turns = self._turns(item)
            for position, count in item_places:
                for kind in islice(turns, count):
                    contents[position][kind] += 1
        kinds = [self._kinds_by_price(bin_type) for bin_type in range(len(self.bin_kinds))]
        restored = [
            Bin(next(kinds[content.kind]), tuple(sorted(counts.items())))
            for content, counts in zip(bins, contents, strict=True)
        ]
        opened = Counter(content.kind for content in restored)
        for index, bin_kind in enumerate(self.problem.bins):
            restored.extend(repeat(Bin(index), bin_kind.least - opened[index]))
        return tuple(sorted(restored, key=lambda content: (content.kind, not content.items, content.items)))

    def _turns(self, item: int) -> Iterator[int]:
        """The kinds to which the items of a type belong, one after the other."""
        kinds = self.item_kinds[item]
        if item in self.own_labels:
            return cycle(kinds)
        return chain.from_iterable(repeat(kind, self.problem.items[kind].count) for kind in kinds)

    def to_problem_in_place(self, previous: Sequence[Bin], bins: Sequence[Bin]) -> tuple[Bin, ...]:
        """A repair as the problem's bins, in which as many items as can be are where they were in `previous`.

        The model must not have merged separated kinds.
        """
        type_of = {kind: item for item, kinds in enumerate(self.item_kinds) for kind in kinds}
        unplaced = [item.count for item in self.problem.items]
        contents: list[Counter[int]] = [Counter() for _ in bins]
        free_places = [dict(content.items) for content in bins]
        for before, content, places in zip(previous, contents, free_places, strict=False):
            for kind, count in before.items:
                if staying := min(count, unplaced[kind], places.get(type_of.get(kind, -1), 0)):
                    content[kind] = staying
                    unplaced[kind] -= staying
                    places[type_of[kind]] -= staying
        movers = [chain.from_iterable(repeat(kind, unplaced[kind]) for kind in kinds) for kinds in self.item_kinds]
        for content, places in zip(contents, free_places, strict=True):
            for item, count in places.items():
                if count:
                    content.update(islice(movers[item], count))
        taken = Counter(before.kind for before in previous)
        spares = [_beyond(taken, self._kinds_by_price(bin_type)) for bin_type in range(len(self.bin_kinds))]
        restored = []
        for position, content in enumerate(contents):
            if position < len(previous):
                restored.append(Bin(previous[position].kind, tuple(sorted(content.items()))))
            elif content:
                restored.append(Bin(next(spares[bins[position].kind]), tuple(sorted(content.items()))))
        return tuple(restored)

    def _kinds_by_price(self, bin_type: int) -> Iterator[int]:
        """The kind of each bin of a type: first those that are open in any case, and then from the cheapest."""
        for kind in self.bin_kinds[bin_type]:
            yield from repeat(kind, self.problem.bins[kind].least)
        for offer in self.model.bins[bin_type].offers:
            yield from repeat(offer.kind, offer.count)


def _beyond(taken: Counter[int], kinds: Iterable[int]) -> Iterator[int]:
    """The kinds, without as many of each as are taken."""
    seen: Counter[int] = Counter()
    for kind in kinds:
        seen[kind] += 1
        if seen[kind] > taken[kind]:
            yield kind


def reduce_problem(
    problem: PackingProblem, work: Work, needed_bins: Collection[int] = (), merges_separated: bool = True
) -> Reduction:
    """Builds the model. The kinds in `needed_bins` are kept even if others are better.

    Without `merges_separated`, any item of a type can take the place of any other, with no dealing in turn.
    """
    rules = _binding_rules(problem, work)
    choices = _choices(problem, work)
    demands, capacities = _in_whole_units(problem, work)
    own_rules = [rule for rule in rules if rule.trigger == rule.counted and len(rule.counted) == 1]
    shared_rules = [rule for rule in rules if rule.trigger != rule.counted or len(rule.counted) > 1]
    group_numbers: dict[ItemGroup, int] = {}
    limits = []
    for rule in shared_rules:
        work.spend(5)
        trigger = group_numbers.setdefault(ItemGroup(rule.trigger, rule.label), len(group_numbers))
        counted = group_numbers.setdefault(ItemGroup(rule.counted, rule.label), len(group_numbers))
        limits.append(DomainLimit(trigger, counted, rule.most, rule.label))
    alike = _alike_items(problem, demands, choices, group_numbers, own_rules, merges_separated, work)

    type_of = {kind: item for item, kinds in enumerate(alike.values()) for kind in kinds}
    groups = [ItemGroup(frozenset(type_of[kind] for kind in group.members), group.label) for group in group_numbers]
    own_labels: dict[int, int | None] = {}
    for item, (likeness, kinds) in enumerate(alike.items()):
        for label, most in sorted(likeness.own_limits, key=lambda limit: (limit[0] is not None, limit)):
            limits.append(DomainLimit(len(groups), len(groups), most * len(kinds), label))
            groups.append(ItemGroup(frozenset([item]), label))
            own_labels[item] = label

    distinct_choices = list(dict.fromkeys(likeness.allowed for likeness in alike if likeness.allowed is not None))
    labels = {rule.label for rule in rules if rule.label is not None}
    shapes = _bin_shapes(problem, capacities, labels, distinct_choices, work)
    bin_types, bin_kinds = _bin_types(problem, shapes, needed_bins, work)
    allowed = _allowed_types(distinct_choices, bin_kinds, work)
    counts = [sum(problem.items[kind].count for kind in kinds) for kinds in alike.values()]
    items = _item_types(list(alike), counts, allowed, groups, limits, work)
    fixed_score = PackingScore(
        sum(kind.least * kind.cost for kind in problem.bins), sum(kind.least for kind in problem.bins if kind.created)
    )
    work.spend(40 + 3 * len(items) + len(groups) + 2 * len(bin_types))
    model = PackingModel(items, bin_types, groups, limits, fixed_score)
    return Reduction(problem, model, list(alike.values()), bin_kinds, own_labels)


def _binding_rules(problem: PackingProblem, work: Work) -> list[_Rule]:
    """The rules that count enough items to be broken, each once."""
    counts = [item.count for item in problem.items]
    absent = {kind for kind, count in enumerate(counts) if not count}
    stated = chain(
        (_Rule(rule.members, rule.members, rule.max_per_domain, rule.label) for rule in problem.separations),
        (
            _Rule(rule.members, rule.others - rule.members, rule.max_per_domain, rule.label)
            for rule in problem.avoidances
        ),
    )
    binding = []
    for rule in stated:
        work.spend(4 + len(rule.counted) / 10)
        if not rule.trigger <= absent and sum(counts[kind] for kind in rule.counted) > rule.most:
            binding.append(
                evolve(rule, trigger=rule.trigger - absent, counted=rule.counted - absent) if absent else rule
            )
    return list(dict.fromkeys(binding))


def _label(kind: BinKind, position: int) -> Hashable | None:
    return kind.labels[position] if position < len(kind.labels) else None


def _choices(problem: PackingProblem, work: Work) -> list[_Choice]:
    """For each item kind, the bin kinds that it may use and that have the labels of its rules."""
    choices = [item.allowed for item in problem.items]
    members: dict[int, set[int]] = defaultdict(set)
    for rule in problem.separations + problem.avoidances:
        if rule.label is not None:
            members[rule.label] |= rule.members
    for label, kinds in members.items():
        labelled = frozenset(index for index, kind in enumerate(problem.bins) if _label(kind, label) is not None)
        if len(labelled) == len(problem.bins):
            continue
        narrowed: dict[_Choice, _Choice] = {None: labelled}
        for kind in kinds:
            choice = choices[kind]
            if choice is not None and choice not in narrowed:
                work.spend(len(choice) / 30)
                narrowed[choice] = choice & labelled
            choices[kind] = narrowed[choice]
    return choices


def _in_whole_units(problem: PackingProblem, work: Work) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
    """Demands and capacities of the resources that can run out, each in the largest unit that measures its demands."""
    demands, capacities = [], []
    for resource, amounts in enumerate(zip(*(item.demand for item in problem.items), strict=True)):
        work.spend((len(problem.items) + len(problem.bins)) / 3)
        total = sum(item.count * amount for item, amount in zip(problem.items, amounts, strict=True))
        limits = [total if (limit := kind.capacity[resource]) is None else min(limit, total) for kind in problem.bins]
        if any(limit < total for limit in limits):
            unit = gcd(*(amount for item, amount in zip(problem.items, amounts, strict=True) if item.count))
            demands.append([amount // unit for amount in amounts])
            capacities.append([limit // unit for limit in limits])
    if not demands:
        # The methods measure items by their demands, so each takes one of a resource that never runs out.
        demands.append([1] * len(problem.items))
        capacities.append([sum(item.count for item in problem.items)] * len(problem.bins))
    return list(zip(*demands, strict=True)), list(zip(*capacities, strict=True))


def _alike_items(
    problem: PackingProblem,
    demands: Sequence[tuple[int, ...]],
    choices: Sequence[_Choice],
    shared_groups: Iterable[ItemGroup],
    own_rules: Iterable[_Rule],
    merges_separated: bool,
    work: Work,
) -> dict[_ItemLikeness, list[int]]:
    """The item kinds that make up each type."""
    groups_of = defaultdict(list)
    for number, group in enumerate(shared_groups):
        for kind in group.members:
            groups_of[kind].append(number)
    own_limits = defaultdict(set)
    for rule in own_rules:
        own_limits[min(rule.counted)].add((rule.label, rule.most))
    alike = defaultdict(list)
    for kind, item in enumerate(problem.items):
        work.spend(4)
        if not item.count:
            continue
        limits = frozenset(own_limits.get(kind, ()))
        distinction = None
        if limits:
            # Dealing in turn needs equal counts, and domains that nest. Those of two labels may cross.
            can_be_dealt = merges_separated and len({label for label, _ in limits} - {None}) <= 1
            distinction = (item.count, None if can_be_dealt else kind)
        groups = tuple(groups_of.get(kind, ()))
        alike[_ItemLikeness(demands[kind], choices[kind], groups, limits, distinction)].append(kind)
    return alike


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
        names = [_label(kind, position) if position in labels else None for position in positions]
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


def _allowed_types(
    choices: Iterable[frozenset[int]], bin_kinds: Sequence[Sequence[int]], work: Work
) -> dict[_Choice, _Choice]:
    """Each choice of bin kinds as one of bin types."""
    type_of = {kind: bin_type for bin_type, kinds in enumerate(bin_kinds) for kind in kinds}
    allowed: dict[_Choice, _Choice] = {None: None}
    for choice in choices:
        work.spend(1 + len(choice) / 12)
        types = frozenset(type_of[kind] for kind in choice if kind in type_of)
        allowed[choice] = None if len(types) == len(bin_kinds) else types
    return allowed


def _item_types(
    likenesses: Sequence[_ItemLikeness],
    counts: Sequence[int],
    allowed: dict[_Choice, _Choice],
    groups: Sequence[ItemGroup],
    limits: Iterable[DomainLimit],
    work: Work,
) -> list[ItemType]:
    """The item types, each with the groups and the limits that concern it."""
    groups_of, counted_by, triggers = defaultdict(list), defaultdict(list), defaultdict(list)
    for number, group in enumerate(groups):
        for item in group.members:
            groups_of[item].append(number)
    most_per_bin = list(counts)
    for limit in limits:
        work.spend(2)
        for item in groups[limit.counted].members:
            counted_by[item].append(limit)
        for item in groups[limit.trigger].members:
            if limit.trigger == limit.counted:
                most_per_bin[item] = min(most_per_bin[item], limit.most)
            else:
                triggers[item].append(limit)
    items = []
    for item, likeness in enumerate(likenesses):
        work.spend(4)
        rules = tuple(groups_of[item]), tuple(counted_by[item]), tuple(triggers[item])
        items.append(ItemType(counts[item], likeness.demand, allowed[likeness.allowed], most_per_bin[item], *rules))
    return items
