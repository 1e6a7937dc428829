"""A score that no layout of a part can beat, or a proof that it has none, by counting alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from math import ceil

from attrs import Factory, define

from tosca_potentials.planning.search.chains import Hopes, may_end, next_steps, reachable
from tosca_potentials.planning.search.parts import Part, Split
from tosca_potentials.planning.search.problem import (
    ITSELF,
    ZERO,
    Demand,
    Family,
    Grouping,
    Kind,
    Level,
    Need,
    Resource,
    Scope,
    Score,
    Targets,
    times,
    total,
)
from tosca_potentials.values.scalars import Amount


class Impossible(Exception):
    pass


@define
class _Pressure:
    """What the required demands with one choice of targets ask of them."""

    different: int = 0
    takes: dict[Resource, Amount] = Factory(dict)


class Bounds:
    def __init__(self, split: Split) -> None:
        self._spans = split.spans
        self._objective = split.objective
        self._hopes = Hopes()
        self._cheapest: dict[Targets, list[tuple[Score, int]]] = {}
        self._domains: dict[tuple[Scope, Kind | Targets], dict[Hashable, int]] = {}

    def of(self, part: Part) -> Score | None:
        """None if the part has no layout."""
        try:
            return self._bound(part, {})
        except Impossible:
            return None

    def if_nothing_moves(self, part: Part) -> Score | None:
        kept = {family: len(self._spans.remembered.get(family, ())) for family in part.families}
        try:
            return self._bound(part, kept)
        except Impossible:
            return None

    def _bound(self, part: Part, raised: dict[Family, int]) -> Score:
        spans = self._spans

        def least(family: Family) -> int:
            number = max(spans[family].least, raised.get(family, 0))
            if number > spans[family].most and not spans[family].guessed:
                raise Impossible
            return number

        scores, pressures = [], dict[Targets, _Pressure]()
        needs: dict[Family, list[Need]] = {}
        for need in part.needs:
            needs.setdefault(need.source.family, []).append(need)
        steps: list[Family | Targets] = [*needs, *{demand.targets: None for demand in part.demands}]
        spanning = []
        for step in sorted(steps, key=spans.depth.__getitem__, reverse=True):
            if isinstance(step, Family):
                for need in needs[step]:
                    scores.append(self._press(need, self._certain(need.source, least(step)), pressures))
            elif step in pressures and len(step.families) == 1:
                [family] = step.families
                raised[family] = least(family) + self._shortfall(step, pressures[step], {family: least(family)})[0]
            elif step in pressures:
                spanning.append(step)
        counted: set[Family] = set()
        for targets in spanning:
            present = {family: least(family) for family in targets.families}
            price = self._shortfall(targets, pressures[targets], present)[1]
            growing = [family for family in targets.families if family in spans.variable]
            if any(price) and counted.isdisjoint(growing):
                counted.update(growing)
                scores.append(price)
        scores += [times(_lowest(kind.price for kind in family.kinds), least(family)) for family in part.families]
        for rule in part.rules:
            members = [(kind, self._certain(kind, least(family))) for family in rule.members for kind in family.kinds]
            members = [(kind, number) for kind, number in members if number]
            if isinstance(rule, Grouping):
                scores.append(self._objective.of(Level.BROKEN_RULES, self._crowding(rule, members)))
                continue
            hopes = [(self._hopes.at(rule.ranking, kind), number) for kind, number in members]
            if rule.ranking.strict and any(hope == rule.ranking.unlisted for hope, _ in hopes):
                raise Impossible
            scores.append(self._objective.of(Level.PREFERENCE, sum(hope * number for hope, number in hopes)))
        return total(scores)

    def _certain(self, kind: Kind, least: int) -> int:
        """How many instances of this kind there must be, if its family has at least so many."""
        family = kind.family
        if family.has_variants:
            return 0
        if kind.index is None:
            return least
        return int(family not in self._spans.variable and kind.index in self._spans.fixed_replicas(family))

    def _press(self, need: Need, sources: int, pressures: dict[Targets, _Pressure]) -> Score:
        """Notes what the need asks for, and gives the least that its relationships add to the score."""
        if not sources or need.optional:
            return ZERO
        if need.alternatives:
            possible = [score for each in need.demands if (score := self._least_penalty(each, 1)) is not None]
            if not possible:
                raise Impossible
            return times(min(possible), sources)
        scores = []
        for demand in need.demands:
            if not demand.optional:
                score = self._least_penalty(demand, sources)
                if score is None:
                    raise Impossible
                scores.append(score)
                pressure = pressures.get(demand.targets) or pressures.setdefault(demand.targets, _Pressure())
                pressure.different = max(pressure.different, _different(demand, sources))
                for resource, amount in demand.takes.items():
                    pressure.takes[resource] = pressure.takes.get(resource, 0) + amount * sources * demand.count
        return scores[0] if len(scores) == 1 else total(scores)

    def _least_penalty(self, demand: Demand, sources: int) -> Score | None:
        """None if there are too few targets."""
        targets = demand.targets
        if targets not in self._cheapest:
            offered: Counter[Score] = Counter()
            for port, penalty in targets.penalties.items():
                span = self._spans[port.kind.family]
                offered[penalty] += 1 << 60 if span.guessed else span.most if port.kind.index is None else 1
            self._cheapest[targets] = sorted(offered.items())
        wanted, scores = _different(demand, sources), []
        for penalty, number in self._cheapest[targets]:
            scores.append(times(penalty, min(number, wanted)))
            wanted -= number
            if wanted <= 0:
                score = scores[0] if len(scores) == 1 else total(scores)
                return times(score, sources) if demand.exclusive is None else score
        return None

    def _shortfall(self, targets: Targets, pressure: _Pressure, present: Mapping[Family, int]) -> tuple[int, Score]:
        """How many more instances it takes at least, and their least price."""
        growing = [each for each in targets.families if self._spans[each].most > present[each]]
        prices = {family: _lowest(kind.price for kind in family.kinds) for family in growing}
        more = max(pressure.different - sum(present.values()), 0)
        cost, place = Fraction(0), self._objective.place[Level.COST]
        for resource, wanted in pressure.takes.items():
            room = _room_of_each(targets, resource)
            if room is None:
                continue
            short = wanted - sum(room[family] * number for family, number in present.items())
            if short > 0:
                useful = [family for family in growing if room[family] > 0]
                spans = [(self._spans[family], family) for family in useful]
                spare = sum(room[family] * (span.most - present[family]) for span, family in spans)
                if spare < short and not any(span.guessed for span, _ in spans):
                    raise Impossible
                more = max(more, ceil(Fraction(short) / max(room[family] for family in useful)))
                cost = max(cost, short * min(Fraction(prices[family][place]) / room[family] for family in useful))
        price = times(_lowest(prices.values()), more)
        return more, (*price[:place], max(price[place], cost), *price[place + 1 :])

    def _crowding(self, rule: Grouping, members: list[tuple[Kind, int]]) -> int:
        """How far a Separate rule must be broken for want of domains."""
        if rule.together or rule.lenient:
            return 0
        scope, wanted = rule.scope, sum(number for _, number in members)
        domains: dict[Hashable, int] = {}
        starts: dict[Kind | Targets, None] = {}
        for kind, _ in members:
            domains |= self._own_domains(scope, kind)
            starts |= dict.fromkeys(next_steps(kind, scope.via))
        for start in starts:
            if (scope, start) not in self._domains:
                kinds = reachable([start], scope.via, scope)
                self._domains[scope, start] = dict(
                    pair for each in kinds for pair in self._own_domains(scope, each).items()
                )
            if len(self._domains[scope, start]) >= wanted:
                return 0
            domains |= self._domains[scope, start]
        broken = max(wanted - sum(domains.values()) * rule.most_per_domain, 0)
        if broken and rule.strict:
            raise Impossible
        return broken

    def _own_domains(self, scope: Scope, kind: Kind) -> dict[Hashable, int]:
        domain = scope.domain_at(kind) if scope.domain_at else ITSELF if may_end(kind, scope.via) else None
        if domain is not ITSELF:
            return {} if domain is None else {domain: 1}
        span = self._spans[kind.family]
        return {kind.family: 1 << 60 if span.guessed else max(span.most, kind.family.existing)}


def _different(demand: Demand, sources: int) -> int:
    return demand.count * (1 if demand.exclusive is None else sources)


def _lowest(prices: Iterable[Score]) -> Score:
    """The least at each level."""
    listed = list(prices)
    return tuple(map(min, zip(*listed, strict=True))) if len(listed) > 1 else listed[0] if listed else ZERO


def _room_of_each(targets: Targets, resource: Resource) -> dict[Family, Amount] | None:
    """The most that one instance of each family offers. None if some have no limit."""
    by_kind: dict[Kind, Amount] = {}
    for port in targets.penalties:
        limit = port.limits.get(resource)
        if limit is None or not limit.cause.holds:
            return None
        by_kind[port.kind] = by_kind.get(port.kind, 0) + limit.amount
    room: dict[Family, Amount] = {}
    for kind, amount in by_kind.items():
        room[kind.family] = max(room.get(kind.family, 0), amount)
    return room
