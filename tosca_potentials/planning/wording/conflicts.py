# mypy: ignore-errors
"""Tells each statement of a conflict in the user's names and numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil

from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.planning.reading import Reading
from tosca_potentials.planning.search.chains import may_end, reachable
from tosca_potentials.planning.search.conflicts import Statement
from tosca_potentials.planning.search.problem import (
    ITSELF,
    SELECTION,
    Cause,
    Demand,
    Family,
    Grouping,
    Range,
)
from tosca_potentials.planning.wording.capacities import CapacityWording
from tosca_potentials.planning.wording.instances import least_of, names_of
from tosca_potentials.policies.old_rules import DomainRule, PreferRule, ReserveRule
from tosca_potentials.topology.plans import ConflictEntry
from tosca_potentials.values.data import describe

_MOST_MEMBERS = 20


def _span(stated: Range) -> str:
    lower, upper, _ = stated
    if upper is None:
        return f"at least {counted(lower, 'instance')}"
    return f"{'exactly' if lower == upper else f'from {lower} to' if lower else 'at most'} {counted(upper, 'instance')}"


class ConflictWording:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._design = reading.design
        self._families = reading.problem.families
        self._demands = [
            each for family in self._families for kind in family.kinds for need in kind.needs for each in need.demands
        ]

    def entries(self, statements: Sequence[Statement]) -> Iterator[ConflictEntry]:
        capacities = CapacityWording(self._reading, self._demands, statements)
        return (self._entry(each, capacities) for each in statements)

    def _entry(self, statement: Statement, capacities: CapacityWording) -> ConflictEntry:
        first = statement[0]
        rule = self._reading.rules.sources.get(first)
        if rule is not None:
            message = f"'{first.name}' {self._rule(first, rule)}"
        elif first.kind == "capacity":
            message = capacities.message(statement)
        elif first.kind == "requirement":
            message = self._requirement([each for each in self._demands if each.cause is first])
        else:
            message = self._count(statement)
        return ConflictEntry(first.kind, first.name, message, first.at.source.name, first.at.line + 1)

    def _count(self, causes: Sequence[Cause]) -> str:
        wanted = set(causes)
        ranges = {family: each for family in self._families for each in family.ranges if each.cause in wanted}
        names, stated = names_of(ranges), next(iter(ranges.values()))
        excluded = sum(len(self._design.history.barred.get(family.name, ())) for family in ranges)
        without = f", not counting {excluded} excluded" if excluded else ""
        if next(iter(ranges)).existing:
            # Instances of one template that have different room left are different families.
            templates = {family.name for family in ranges}
            stock = sum(family.range().upper or 0 for family in self._families if family.name in templates)
            return f"the inventory has {counted(stock, 'instance')} of {names}{without}"
        if causes[0].kind == "policy":
            return f"'{causes[0].name}' gives {'each of ' * (len(ranges) > 1)}{names} {_span(stated)}{without}"
        if len(ranges) > 1:
            uppers = [each.upper for each in ranges.values()]
            lower = sum(each.lower for each in ranges.values())
            whole = Range(lower, None if None in uppers else sum(filter(None, uppers)))
            return f"{names} have {_span(whole)} in all{without}"
        return f"{names} has {_span(stated)}{without}"

    def _requirement(self, demands: Sequence[Demand]) -> str:
        first = demands[0]
        family = first.source.family
        sources = sum(least_of(kind) for kind in family.kinds if kind.selects == family.kinds[0].selects)
        who = f"each of the {sources} instances of '{family.name}'" if sources > 1 else f"'{family.name}'"
        targets = list(dict.fromkeys(each for demand in demands for each in demand.targets.families))
        uppers = [each.range().upper for each in targets]
        there = "" if None in uppers else f" ({counted(sum(filter(None, uppers)), 'instance')} at most)"
        among = f"among {names_of(targets)}{there}" if targets else "but nothing fits"
        if first.name == SELECTION:
            return f"{who} must be a different existing node, {among}"
        number = sum(need.size for need in first.source.needs if need.name == first.name and not need.optional)
        wanted = f"{number} different targets" if number > 1 else "a target"
        if any(self._design.origins[each].assignment.index is not None for each in demands):
            wanted += " with the index that it names"
            among = among if targets else "but there is no such instance"
        wanted += " that passes its filter" * any(each.filter for each in demands)
        loop = "; hosting cannot form a cycle" * any(each.hosting and family in _hosts_of(each) for each in demands[:1])
        return f"{who} needs {wanted} for '{first.name}', {among}{loop}"

    def _rule(self, cause: Cause, rule: DomainRule | PreferRule | ReserveRule) -> str:
        if isinstance(rule, ReserveRule):
            listed = quoted_list(describe(each).strip("'") for each in rule.policy.properties.get("for", ()))
            guests = (listed or "nobody") if rule.admitted is not None else "instances"
            traits = f" with the traits {describe(rule.traits)}" * bool(rule.traits)
            return f"keeps {quoted_list(each.name for each in rule.hosts)} for {guests}{traits}"
        members = quoted_list(each.name for each in rule.members)
        if isinstance(rule, PreferRule):
            return f"allows only {quoted_list(each.name for each in rule.ranks) or 'nothing'} for {members}"
        grouping = next(each for each in self._reading.problem.rules if each.cause is cause)
        assert isinstance(grouping, Grouping)
        noun = rule.property or (rule.node_type.name if rule.node_type else "machine")
        if rule.together:
            return f"needs {members} to share one {noun}"
        number = sum(
            least_of(kind)
            for family in grouping.members
            for kind in family.kinds
            if kind.selects == family.kinds[0].selects
        )
        wanted = counted(ceil(number / rule.max_per_domain), noun) if number else f"enough {noun}s"
        each = f", with at most {rule.max_per_domain} in each" * (rule.max_per_domain > 1)
        return f"needs {wanted} for {members}{each}{self._within_reach(grouping)}{_stacked(grouping, noun)}"

    def _within_reach(self, rule: Grouping) -> str:
        scope, domains = rule.scope, dict[object, int | None]()
        kinds = list(reachable([kind for family in rule.members for kind in family.kinds], rule.via, scope))
        for kind in kinds:
            domain = scope.domain_at(kind) if scope.domain_at else ITSELF if may_end(kind, rule.via) else None
            if domain is not None and kind.family.range().upper != 0:
                domains |= {kind.family: kind.family.range().upper} if domain is ITSELF else {domain: 1}
        if None in domains.values():
            return ""
        barred, templates = self._design.history.barred, dict.fromkeys(kind.family.name for kind in kinds)
        excluded = [f"{name}_{index}" for name in templates for index in sorted(barred.get(name, ()))]
        without = f" without the excluded {quoted_list(excluded)}" if excluded else ""
        return f", of the {sum(filter(None, domains.values()))} within reach{without}"


def _stacked(rule: Grouping, noun: str) -> str:
    """A member that runs on another member is easy to overlook, and no number of hosts parts them."""
    for family in islice(rule.members, _MOST_MEMBERS):
        below = [kind.family for kind in reachable(family.kinds, rule.via, rule.scope)]
        if host := next((each for each in below if each is not family and each in rule.members), None):
            return f"; '{family.name}' may run on '{host.name}', and then shares its {noun}"
    return ""


def _hosts_of(demand: Demand) -> set[Family]:
    return {kind.family for kind in reachable([demand.targets], None)}
