"""Recognises the parts that put a fixed number of sources onto hosts, and states them as items and rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tosca_potentials.planning.search.chains import chain, domain_of, leading, penalty_of
from tosca_potentials.planning.search.ledger import Ledger
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import (
    ITSELF,
    ZERO,
    Demand,
    Grouping,
    Kind,
    Level,
    Port,
    Preference,
    Replica,
    Resource,
    Rule,
    Scope,
    Score,
    Via,
    plus,
    times,
    total,
)
from tosca_potentials.values.scalars import Amount


class Separation(NamedTuple):
    max_per_domain: int = 1
    label: int | None = None


Allowed = frozenset[int] | None
"""Positions among the sites, or None for all."""
Bundle = list[tuple[Replica, Demand]]


class Item(NamedTuple):
    """Things that are alike. Each is one relationship to be made, or several that must have the same target."""

    bundles: list[Bundle]
    allowed: Allowed
    rules: tuple[int, ...]


class Site(NamedTuple):
    """Hosts that are alike: all of a kind, or only `host`."""

    port: Port
    room: dict[Resource, Amount]
    host: Replica | None = None


class _OtherShape(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _OtherShape


def placement_of(
    part: Part, is_loose: bool = False, footing: Ledger | None = None, is_shallow: bool = False
) -> Placement | None:
    try:
        return Placement(part, is_loose, footing, is_shallow)
    except _OtherShape:
        return None


class Placement:
    """Only the best ranked hosts are offered, and every rule is made strict. If that has a packing, none is better.

    What the hosts need in their turn is left out, which can only lower the bound. So is the previous plan.
    A loose one has only the strict rules, and offers every host that they allow.
    A `footing` has settled which hosts there are and what they stand on. Each of them is then a site of its own.
    A shallow one reads the rules as if the hosts stood on nothing, so its packing is only a guess.
    """

    def __init__(self, part: Part, is_loose: bool, footing: Ledger | None, is_shallow: bool) -> None:
        self.part = part
        self._footing = footing
        self._is_loose = is_loose
        self._is_shallow = is_shallow
        self._spans = spans = part.split.spans
        self._objective = objective = part.split.objective
        self._first_price = min(objective.place[Level.COST], objective.place[Level.INSTANCES])
        needs = [need for need in part.needs if need.source.family not in spans.variable]
        _require(needs and all(len(need.demands) == 1 and not need.is_read for need in needs))
        demands = [need.demands[0] for need in needs]
        _require(not any(each.optional or each.filter or each.takes_at or each.count != 1 for each in demands))
        choices = {each.targets: None for each in demands}
        self._ports = list({port: None for targets in choices for port in targets.penalties})
        self.hosts = {port.kind.family for port in self._ports}
        self.sites = [site for port in self._ports for site in self._sites(port)]
        self._check_hosts(demands)
        self.is_whole = len(needs) == len(part.needs) and self.hosts.issuperset(part.families)
        self.is_narrowed = False
        self.scopes: dict[Scope, int | None] = {}
        """With the position of its label, or None where each host is a domain of its own."""
        self.separations: list[Separation] = []
        self._numbers: dict[Hashable, int] = {}
        self._rules_of: dict[Demand, list[Rule]] = {demand: [] for demand in demands}
        self._together = {demand: [demand] for demand in demands}
        self._ways: set[Via] = set()
        self._gathered: dict[Rule, tuple[Scope, Hashable]] = {}
        """On a footing, the domain in which the members of each Colocate rule stay."""
        for rule in part.rules:
            if not is_loose or (rule if isinstance(rule, Grouping) else rule.ranking).strict:
                self._take_rule(rule)
        self._places: dict[Port, list[int]] = {port: [] for port in self._ports}
        for place, site in enumerate(self.sites):
            self._places[site.port].append(place)
        self._reserved = [port.kind for port in self._ports if port.kind.reservations]
        self._choices: dict[Hashable, tuple[Allowed, Score]] = {}
        self.penalty = total(times(self._choice(each)[1], len(self.replicas(each.source))) for each in demands)
        """What the relationships add to the score."""
        groups = [group for demand, group in self._together.items() if group[0] is demand]
        self.items = [item for group in groups if (item := self._item(group)).bundles and item.bundles[0]]
        limited = {resource: None for port in self._ports for resource in port.room()}
        self.resources = [each for each in limited if any(demand.takes.get(each) for demand in demands)]
        self.size = sum(len(item.bundles) for item in self.items)

    def _sites(self, port: Port) -> list[Site]:
        if self._footing is None:
            return [Site(port, port.room())]
        present = self._footing.present(port.kind.family)
        hosts = present.values() if port.kind.index is None else [present.get(port.kind.index)]
        return [
            Site(port, self._footing.seat(each, port).room or {}, each)
            for each in hosts
            if each and each.kind is port.kind
        ]

    def is_decided(self, site: Site) -> bool:
        """Whether the placement decides how many hosts it has."""
        return site.host is None and site.port.kind.family in self._spans.variable

    def hosts_at(self, site: Site) -> Iterator[Replica]:
        kind = site.port.kind
        if self.is_decided(site):
            return (Replica(kind, index) for index in kind.family.indexes())
        return iter([site.host] if site.host else self.replicas(kind))

    def below(self, site: Site, via: Via) -> list[Replica]:
        kind = site.port.kind
        return chain(self._footing.ties if self._footing else {}, site.host or Replica(kind, kind.index or 0), via)

    def domain(self, site: Site, scope: Scope) -> Hashable:
        return domain_of(scope, self.below(site, scope.via))

    def _check_hosts(self, demands: Sequence[Demand]) -> None:
        _require(len({port.kind for port in self._ports}) == len(self._ports))
        _require(self.hosts.isdisjoint(each.source.family for each in demands))
        _require(not any(port.kind.selects for port in self._ports))
        for family in () if self._footing else self.hosts & self._spans.variable:
            _require(len(family.kinds) == 1 and not family.follows and not self._spans[family].guessed)

    def replicas(self, kind: Kind) -> list[Replica]:
        """Of a family that is fixed."""
        fixed = self._spans.fixed_replicas(kind.family)
        return list(fixed.values()) if kind.index is None else [fixed[kind.index]] if kind.index in fixed else []

    def _take_rule(self, rule: Rule) -> None:
        if rule.via not in self._ways and not (self._footing or self._is_shallow):
            self._ways.add(rule.via)
            _require(not any(leading(port.kind, rule.via) for port in self._ports))
        kinds = [kind for family in rule.members for kind in family.kinds]
        demands = [next(iter(leading(kind, rule.via)), None) for kind in kinds]
        own = [demand for demand in demands if demand in self._rules_of and demand]
        _require(len(own) == len(kinds))
        for demand in own:
            self._rules_of[demand].append(rule)
        if isinstance(rule, Grouping):
            domain_at = rule.scope.domain_at
            _require(not rule.lenient and not (domain_at and any(domain_at(kind) is not None for kind in kinds)))
            _require(rule.strict or self._objective.place[Level.BROKEN_RULES] < self._first_price)
            self.is_narrowed |= not rule.strict
            if rule.together and self._footing and self._label(rule.scope) is not None:
                self._gathered[rule] = rule.scope, self._usual_domain(rule, own)
            elif rule.together:
                _require(self._label(rule.scope) is None and all(self.replicas(kind) for kind in kinds))
                merged = list(dict.fromkeys(each for demand in own for each in self._together[demand]))
                self._together |= dict.fromkeys(merged, merged)

    def _usual_domain(self, rule: Grouping, demands: Sequence[Demand]) -> Hashable:
        members = {(each.source.family, each.name) for each in demands}
        were_on = Counter(past[3:] for past in self.part.previous if (past.source, past.requirement) in members)
        domains: Counter[Hashable] = Counter()
        for site in self.sites:
            if site.host and (domain := self.domain(site, rule.scope)) is not None:
                domains[domain] += were_on[site.host.kind.family, site.host.index]
        _require(domains)
        return max(domains, key=domains.__getitem__)

    def _item(self, group: Sequence[Demand]) -> Item:
        bundles = [[(source, demand)] for demand in group for source in self.replicas(demand.source)]
        groupings = (rule for rule in self._rules_of[group[0]] if isinstance(rule, Grouping))
        if any(rule.together and rule not in self._gathered for rule in groupings):
            bundles = [[each for bundle in bundles for each in bundle]]
        rules = [rule for _, demand in bundles[0] for rule in self._separations(demand)] if bundles else []
        _require(len(set(rules)) == len(rules))
        choices = [allowed for demand in group if (allowed := self._choice(demand)[0]) is not None]
        allowed = frozenset.intersection(*choices) if len(choices) > 1 else choices[0] if choices else None
        return Item(bundles, allowed, tuple(rules))

    def _choice(self, demand: Demand) -> tuple[Allowed, Score]:
        """The hosts that add least to the score, and what they add."""
        rankings = [rule.ranking for rule in self._rules_of[demand] if isinstance(rule, Preference)]
        own = [penalty_of(ranking, [Replica(demand.source, 0)]) for ranking in rankings]
        barred = frozenset(kind for kind in self._reserved if not kind.admits(demand))
        domains = tuple(self._gathered[rule] for rule in self._rules_of[demand] if rule in self._gathered)
        key = demand.targets, tuple(rankings), tuple(own), barred, domains
        if key not in self._choices:
            penalties: dict[int, Score] = {}
            for port, penalty in demand.targets.penalties.items():
                for place in () if port.kind in barred else self._places[port]:
                    site = self.sites[place]
                    ranks = [
                        (each, min(at, penalty_of(each, self.below(site, each.via))))
                        for each, at in zip(rankings, own, strict=True)
                    ]
                    is_out = any(each.strict and rank == each.unlisted for each, rank in ranks)
                    if not is_out and all(self.domain(site, scope) == domain for scope, domain in domains):
                        preference = sum(rank for _, rank in ranks)
                        penalties[place] = plus(penalty, self._objective.of(Level.PREFERENCE, preference))
            if self._is_loose:
                penalties = dict.fromkeys(penalties, ZERO)
            least = min(penalties.values(), default=ZERO)
            others = {each for each in penalties.values() if each != least}
            _require(all(each[: self._first_price] != least[: self._first_price] for each in others))
            self.is_narrowed |= bool(others)
            allowed = frozenset(place for place, each in penalties.items() if each == least)
            self._choices[key] = None if len(allowed) == len(self.sites) else allowed, least
        return self._choices[key]

    def _separations(self, demand: Demand) -> list[int]:
        wanted: dict[Hashable, Separation] = {} if demand.exclusive is None else {demand.exclusive: Separation()}
        for rule in self._rules_of[demand]:
            if isinstance(rule, Grouping) and not rule.together:
                wanted[rule] = Separation(rule.most_per_domain, self._label(rule.scope))
        for key, separation in wanted.items():
            if key not in self._numbers:
                self._numbers[key] = len(self.separations)
                self.separations.append(separation)
        return [self._numbers[key] for key in wanted]

    def _label(self, scope: Scope) -> int | None:
        if scope not in self.scopes:
            own = [
                scope.domain_at(site.port.kind) is ITSELF if scope.domain_at else len(self.below(site, scope.via)) == 1
                for site in self.sites
            ]
            several = [
                not host and self._spans[port.kind.family].most > 1 and port.kind.index is None
                for port, _, host in self.sites
            ]
            _require(all(own) or not any(map(all, zip(own, several, strict=True))))
            self.scopes[scope] = None if all(own) else len(self.scopes)
        return self.scopes[scope]
