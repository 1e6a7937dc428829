"""Hands the parts that put a fixed number of sources onto hosts to the packing engine."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import lcm

from tosca_potentials.planning import packing
from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.chains import chain, domain_of, leading, penalty_of
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft, Style
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import (
    ITSELF,
    ZERO,
    Demand,
    Family,
    Grouping,
    Kind,
    Layout,
    Level,
    Port,
    Preference,
    Replica,
    Rule,
    Scope,
    Score,
    Tie,
    Via,
    plus,
    times,
    total,
)
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.values.scalars import Amount, whole

_LARGE = 40
_BEYOND_THE_MODEL = 100
_USUAL_SECONDS = 30


class _OtherShape(Exception):
    pass


def as_placement(part: Part) -> Placement | None:
    try:
        return Placement(part)
    except _OtherShape:
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _OtherShape


class Placement:
    """Only the best ranked hosts are offered, and every rule is made strict. If that has a packing, none is better.

    What the hosts need in their turn is left out, which can only lower the bound, and is drafted afterwards.
    """

    def __init__(self, part: Part) -> None:
        self._part = part
        self._spans = spans = part.split.spans
        self._objective = objective = part.split.objective
        self._first_price = min(objective.place[Level.COST], objective.place[Level.INSTANCES])
        _require(not part.previous)
        needs = [need for need in part.needs if need.source.family not in spans.variable]
        _require(needs and all(len(need.demands) == 1 and not need.is_read for need in needs))
        self._demands = [need.demands[0] for need in needs]
        _require(not any(each.optional or each.filter or each.takes_at or each.count != 1 for each in self._demands))
        ports = {port: None for targets in {each.targets: None for each in self._demands} for port in targets.penalties}
        self._ports = list(ports)
        self._place = {port: place for place, port in enumerate(ports)}
        hosts = {port.kind.family for port in ports}
        _require(len({port.kind for port in ports}) == len(ports))
        _require(hosts.isdisjoint(each.source.family for each in self._demands))
        for family in hosts & spans.variable:
            _require(len(family.kinds) == 1 and not family.follows and not spans[family].guessed)
        _require(not any(port.kind.selects for port in ports))
        self._is_narrowed = False
        self._scopes: dict[Scope, int] = {}
        self._rules: dict[Hashable, tuple[int, packing.Separation]] = {}
        self._rules_of: dict[Demand, list[Rule]] = {demand: [] for demand in self._demands}
        for rule in part.rules:
            self._take_rule(rule)
        self._choices: dict[Hashable, tuple[frozenset[int] | None, Score]] = {}
        self._reserved = [port.kind for port in ports if port.kind.reservations]
        self._allowed = [self._choice(demand) for demand in self._demands]
        limited = {resource: None for port in ports for resource in port.room()}
        self._resources = [each for each in limited if any(demand.takes.get(each) for demand in self._demands)]
        self._sources = [self._replicas(demand.source) for demand in self._demands]
        self.is_large = sum(map(len, self._sources)) > _LARGE
        self.is_tight = bool(self._resources)
        self.is_final = False
        """It has been packed, and is too large for the general model to do better."""

    def _replicas(self, kind: Kind) -> list[Replica]:
        fixed = self._spans.fixed_replicas(kind.family)
        return list(fixed.values()) if kind.index is None else [fixed[kind.index]] if kind.index in fixed else []

    def _take_rule(self, rule: Rule) -> None:
        _require(not any(leading(port.kind, rule.via) for port in self._ports if port.kind.needs))
        if isinstance(rule, Grouping):
            _require(not rule.together and not rule.lenient)
            _require(rule.strict or self._objective.place[Level.BROKEN_RULES] < self._first_price)
            self._is_narrowed |= not rule.strict
        for kind in (kind for family in rule.members for kind in family.kinds):
            demands = leading(kind, rule.via)
            _require(demands and demands[0] in self._rules_of)
            _require(isinstance(rule, Preference) or not rule.scope.domain_at or rule.scope.domain_at(kind) is None)
            self._rules_of[demands[0]].append(rule)

    def _choice(self, demand: Demand) -> tuple[frozenset[int] | None, Score]:
        """The hosts that add least to the score, and what they add."""
        rankings = [rule.ranking for rule in self._rules_of[demand] if isinstance(rule, Preference)]
        own = [penalty_of(ranking, [Replica(demand.source, 0)]) for ranking in rankings]
        barred = frozenset(kind for kind in self._reserved if not kind.admits(demand))
        key = demand.targets, tuple(rankings), tuple(own), barred
        if key not in self._choices:
            penalties: dict[int, Score] = {}
            for port, penalty in demand.targets.penalties.items():
                ranks = [
                    min(at, penalty_of(each, _below(port, each.via))) for each, at in zip(rankings, own, strict=True)
                ]
                is_out = any(each.strict and rank == each.unlisted for each, rank in zip(rankings, ranks, strict=True))
                if not is_out and port.kind not in barred:
                    penalties[self._place[port]] = plus(penalty, self._objective.of(Level.PREFERENCE, sum(ranks)))
            least = min(penalties.values(), default=ZERO)
            others = {each for each in penalties.values() if each != least}
            _require(all(each[: self._first_price] != least[: self._first_price] for each in others))
            self._is_narrowed |= bool(others)
            allowed = frozenset(place for place, each in penalties.items() if each == least)
            self._choices[key] = None if len(allowed) == len(self._ports) else allowed, least
        return self._choices[key]

    def _separations(self, demand: Demand) -> tuple[int, ...]:
        wanted: dict[Hashable, packing.Separation] = {}
        if demand.exclusive is not None:
            wanted[demand.exclusive] = packing.Separation()
        for rule in self._rules_of[demand]:
            if isinstance(rule, Grouping):
                wanted[rule] = packing.Separation(rule.most_per_domain, self._label(rule.scope))
        return tuple(self._rules.setdefault(key, (len(self._rules), each))[0] for key, each in wanted.items())

    def _label(self, scope: Scope) -> int | None:
        """None where each host is a domain of its own."""
        if scope not in self._scopes:
            own = [
                scope.domain_at(port.kind) is ITSELF if scope.domain_at else len(_below(port, scope.via)) == 1
                for port in self._ports
            ]
            several = [self._spans[port.kind.family].most > 1 and port.kind.index is None for port in self._ports]
            _require(all(own) or not any(map(all, zip(own, several, strict=True))))
            self._scopes[scope] = -1 if all(own) else len(self._scopes)
        return None if self._scopes[scope] < 0 else self._scopes[scope]

    def _problem(self, any_layout: bool) -> tuple[packing.Problem, Amount]:
        """With what one unit of its cost is worth."""
        rooms = [port.room() for port in self._ports]
        scales = {
            name: _scale([each.takes.get(name, 0) for each in self._demands] + [each.get(name, 0) for each in rooms])
            for name in self._resources
        }
        items = tuple(
            packing.ItemKind(
                len(sources),
                tuple(int(demand.takes.get(name, 0) * scale) for name, scale in scales.items()),
                allowed,
                self._separations(demand),
            )
            for demand, sources, (allowed, _) in zip(self._demands, self._sources, self._allowed, strict=True)
        )
        prices = [port.kind.price if port.kind.family in self._spans.variable else ZERO for port in self._ports]
        cost, created = self._objective.place[Level.COST], self._objective.place[Level.INSTANCES]
        _require(
            not any(price[place] for price in prices for place in range(len(ZERO)) if place not in (cost, created))
        )
        _require(cost < created or not any(price[cost] for price in prices))
        scale = _scale([price[cost] for price in prices])
        bins = []
        for port, room, price in zip(self._ports, rooms, prices, strict=True):
            least, most, _ = self._spans[port.kind.family]
            if port.kind.family not in self._spans.variable:
                least = most = len(self._replicas(port.kind))
            bins.append(
                packing.BinKind(
                    tuple(int(room[name] * each) if name in room else None for name, each in scales.items()),
                    0 if any_layout else int(price[cost] * scale),
                    least,
                    most,
                    bool(price[created]) and not any_layout,
                    tuple(domain_of(scope, _below(port, scope.via)) for scope in self._scopes),
                )
            )
        rules = tuple(rule for _, rule in self._rules.values())
        return packing.Problem(items, tuple(bins), rules), Fraction(1, scale)

    def solve(self, known: Answer, clock: Clock, report: Callable[[Answer], None], any_layout: bool) -> Answer:
        try:
            problem, unit = self._problem(any_layout)
        except _OtherShape:
            return known
        hosts = {port.kind.family for port in self._ports}
        rest = [
            times(min(kind.price for kind in each.kinds), self._spans[each].least)
            for each in self._part.families
            if each not in hosts and each.kinds
        ]
        base = total(
            [*rest, *(times(least, len(each)) for each, (_, least) in zip(self._sources, self._allowed, strict=True))]
        )

        def score(packed: packing.Score) -> Score:
            cost = self._objective.of(Level.COST, whole(packed.cost * unit))
            return total([base, cost, self._objective.of(Level.INSTANCES, packed.created)])

        result = packing.pack(
            problem,
            deadline=clock.deadline,
            effort=max(1, clock.seconds / _USUAL_SECONDS),
            stop=clock.is_up,
            progress=lambda best, bound: report(known._replace(score=best and score(best), bound=score(bound))),
        )
        if result.status == "infeasible":
            return known._replace(impossible=not self._is_narrowed)
        known = known._replace(cut_short=result.cut_short)
        if result.status == "unknown":
            return known
        draft = Draft(self._part.split, [self._part], Style.TIGHT, clock)
        layout: Layout | None = self._layout(result.bins)
        if layout and (len(self._demands) < len(self._part.needs) or not hosts.issuperset(self._part.families)):
            draft.start_from([layout], may_open=True)
            [layout] = draft.build({})
        else:
            self.is_final = sum(map(len, self._sources)) > _BEYOND_THE_MODEL
        bound = result.bound if result.bound.cost == result.score.cost else result.bound._replace(created=0)
        known = known._replace(bound=known.bound if any_layout else max(known.bound, score(bound)))
        return known.offered(layout, layout and score_of(self._part, layout))

    def _layout(self, bins: Sequence[packing.Bin]) -> Layout:
        layout = Layout([], [])
        sources = [iter(each) for each in self._sources]
        hosts = {}
        for each in bins:
            port = self._ports[each.kind]
            kind, is_variable = port.kind, port.kind.family in self._spans.variable
            if port not in hosts:
                hosts[port] = _fresh(kind, kind.family) if is_variable else iter(self._replicas(kind))
            host = next(hosts[port])
            if is_variable:
                layout.replicas.append(host)
            for item, number in each.items:
                layout.ties.extend(
                    Tie(source, self._demands[item], host, port) for source in islice(sources[item], number)
                )
        return layout


def _fresh(kind: Kind, family: Family) -> Iterator[Replica]:
    return (Replica(kind, index) for index in family.indexes())


def _below(port: Port, via: Via) -> list[Replica]:
    return chain({}, Replica(port.kind, port.kind.index or 0), via)


def _scale(amounts: Iterable[Amount]) -> int:
    return lcm(*{amount.denominator for amount in amounts})
