"""Has the packing engine solve a placement, and reads its bins back as a layout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import islice
from math import lcm

from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft
from tosca_potentials.planning.search.placement_shape import Placement
from tosca_potentials.planning.search.problem import ZERO, Layout, Level, Score, Tie, times, total
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.planning.search.styles import Style
from tosca_potentials.solver import packing
from tosca_potentials.solver.work import Work
from tosca_potentials.values.scalars import Amount, whole


def _scale(amounts: Iterable[Amount]) -> int:
    return lcm(*{amount.denominator for amount in amounts})


class Packer:
    """With `any_layout`, hosts cost nothing."""

    def __init__(self, placement: Placement, any_layout: bool) -> None:
        self._placement = placement
        self._part = part = placement.part
        self._spans = spans = part.split.spans
        self._objective = objective = part.split.objective
        self._any_layout = any_layout
        cost, created = objective.place[Level.COST], objective.place[Level.INSTANCES]
        kinds = [site.port.kind for site in placement.sites]
        prices = [kind.price if kind.family in spans.variable and not any_layout else ZERO for kind in kinds]
        self._scale = _scale(price[cost] for price in prices)
        self._costs = [int(price[cost] * self._scale) for price in prices]
        self._created = [bool(price[created]) for price in prices]
        # The engine puts cost first. To put instances first, each is made to cost more than all hosts together.
        most_hosts = placement.size + sum(spans[kind.family].least for kind in kinds)
        self._surcharge = max(self._costs) * most_hosts + 1 if created < cost and any(self._costs) else 0
        others = (family for family in part.families if family not in placement.hosts and family.kinds)
        settled = (times(min(kind.price for kind in each.kinds), spans[each].least) for each in others)
        self._base = total([placement.penalty, *settled])

    def solve(self, known: Answer, clock: Clock, report: Callable[[Answer], None]) -> Answer:
        result = packing.pack(
            self.problem(),
            Work(10 * clock.effort, clock.deadline, clock.is_up),
            progress=lambda best, bound: report(
                known._replace(score=None if best is None else self._score(best), bound=self._score(bound))
            ),
        )
        if result.status == "infeasible":
            return known._replace(impossible=not self._placement.is_narrowed)
        known = known._replace(cut_short=result.cut_short)
        if result.status == "unknown":
            return known
        layout = self._completed(self.layout(result.bins), clock)
        if not self._any_layout:
            bound = (
                result.bound if result.bound.cost == result.score.cost else packing.PackingScore(result.bound.cost, 0)
            )
            known = known._replace(bound=max(known.bound, self._score(bound)))
        return known.offered(layout, layout and score_of(self._part, layout))

    def _score(self, packed: packing.PackingScore) -> Score:
        created, cost = divmod(packed.cost, self._surcharge) if self._surcharge else (packed.created, packed.cost)
        of = self._objective.of
        return total([self._base, of(Level.COST, whole(Fraction(cost, self._scale))), of(Level.INSTANCES, created)])

    def problem(self, has_spares: bool = False) -> packing.PackingProblem:
        """With `has_spares`, the hosts of a footing need not be there unless their count is fixed."""
        placement = self._placement
        rooms = [site.room for site in placement.sites]
        takes = [
            {name: sum(demand.takes.get(name, 0) for _, demand in item.bundles[0]) for name in placement.resources}
            for item in placement.items
        ]
        scales = {name: _scale(each.get(name, 0) for each in (*takes, *rooms)) for name in placement.resources}
        items = [
            packing.ItemKind(len(bundles), tuple(int(each[name] * scales[name]) for name in scales), allowed)
            for (bundles, allowed, _), each in zip(placement.items, takes, strict=True)
        ]
        bins = []
        for site, room, cost, is_created in zip(placement.sites, rooms, self._costs, self._created, strict=True):
            least, most, _ = self._spans[site.port.kind.family]
            if not placement.is_decided(site):
                least = most = len(list(placement.hosts_at(site)))
                if has_spares and site.host and site.port.kind.family in self._spans.variable:
                    least = 0
            capacity = tuple(int(room[name] * scales[name]) if name in room else None for name in scales)
            labels = tuple(placement.domain(site, scope) for scope in placement.scopes)
            bins.append(packing.BinKind(capacity, cost + self._surcharge * is_created, least, most, is_created, labels))
        members: list[list[int]] = [[] for _ in placement.separations]
        for index, item in enumerate(placement.items):
            for rule in item.rules:
                members[rule].append(index)
        rules = zip(members, placement.separations, strict=True)
        separations = tuple(packing.Separation(frozenset(kinds), *limit) for kinds, limit in rules)
        return packing.PackingProblem(tuple(items), tuple(bins), separations)

    def layout(self, bins: Sequence[packing.Bin]) -> Layout:
        placement, layout = self._placement, Layout([], [])
        bundles = [iter(item.bundles) for item in placement.items]
        hosts = [placement.hosts_at(site) for site in placement.sites]
        for each in bins:
            port, host = placement.sites[each.kind].port, next(hosts[each.kind])
            if port.kind.family in self._spans.variable:
                layout.replicas.append(host)
            placed = (bundle for item, number in each.items for bundle in islice(bundles[item], number))
            layout.ties.extend(Tie(source, demand, host, port) for bundle in placed for source, demand in bundle)
        return layout

    def _completed(self, layout: Layout, clock: Clock) -> Layout | None:
        """With what the hosts need in their turn."""
        if self._placement.is_whole:
            return layout
        draft = Draft(self._part.split, [self._part], Style.TIGHT, clock)
        draft.start_from([layout], may_open=True)
        return draft.build({})[0]
