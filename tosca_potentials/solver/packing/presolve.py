"""Turns a problem into a model with the same best score.

It drops the rules and resources that cannot bind, and merges the kinds that are alike.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import chain
from math import gcd

from attrs import evolve, frozen

from tosca_potentials.solver.packing.bin_types import label_of, merge_bins
from tosca_potentials.solver.packing.model import (
    DomainLimit,
    ItemGroup,
    ItemType,
    PackingModel,
)
from tosca_potentials.solver.packing.problem import PackingProblem, PackingScore
from tosca_potentials.solver.packing.reduction import Reduction
from tosca_potentials.solver.work import Work

_Choice = frozenset[int] | None
"""The bins that an item may use, or None for all."""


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
    """What else must agree for separated kinds to be dealt out in turn."""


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
        for label, most in sorted(likeness.own_limits, key=_narrowest_first):
            limits.append(DomainLimit(len(groups), len(groups), most * len(kinds), label))
            groups.append(ItemGroup(frozenset([item]), label))
            own_labels[item] = label

    distinct_choices = list(dict.fromkeys(likeness.allowed for likeness in alike if likeness.allowed is not None))
    labels = {rule.label for rule in rules if rule.label is not None}
    bin_types, bin_kinds = merge_bins(problem, capacities, labels, distinct_choices, needed_bins, work)
    allowed = _allowed_types(distinct_choices, bin_kinds, work)
    counts = [sum(problem.items[kind].count for kind in kinds) for kinds in alike.values()]
    items = _item_types(list(alike), counts, allowed, groups, limits, work)
    fixed_score = PackingScore(
        sum(kind.least * kind.cost for kind in problem.bins), sum(kind.least for kind in problem.bins if kind.created)
    )
    work.spend(40 + 5 * len(items) + len(groups) + 2 * len(bin_types))
    model = PackingModel(items, bin_types, groups, limits, fixed_score)
    return Reduction(problem, model, list(alike.values()), bin_kinds, own_labels)


def _narrowest_first(limit: tuple[int | None, int]) -> tuple[int, int]:
    label, most = limit
    return -1 if label is None else label, most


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


def _choices(problem: PackingProblem, work: Work) -> list[_Choice]:
    """For each item kind, the bin kinds that it may use and that have the labels of its rules."""
    choices = [item.allowed for item in problem.items]
    members: dict[int, set[int]] = defaultdict(set)
    for rule in problem.separations + problem.avoidances:
        if rule.label is not None:
            members[rule.label] |= rule.members
    for label, kinds in members.items():
        labelled = frozenset(index for index, kind in enumerate(problem.bins) if label_of(kind, label) is not None)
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
        if min(amounts) < 0:
            raise ValueError(f"the demand for resource {resource} is negative, so no bound would hold")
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
