"""Has the packing engine mend the placement of the previous plan, one layer of hosting at a time from the bottom."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from attrs import evolve

from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.bounds import Bounds
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft
from tosca_potentials.planning.search.layers import layers_of
from tosca_potentials.planning.search.ledger import Ledger
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.placement import Packer
from tosca_potentials.planning.search.placement_shape import Bundle, Placement, placement_of
from tosca_potentials.planning.search.problem import ZERO, Kind, Layout, Past, Replica, Tie
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.planning.search.styles import Style
from tosca_potentials.solver.packing import Bin, repair
from tosca_potentials.solver.work import Work

_MOST_LAYERS = 5


def replace_fewest(part: Part, known: Answer, clock: Clock, layers: int = _MOST_LAYERS) -> tuple[Answer, int]:
    """What is known, improved, and how many relationships were placed for it. It is for where moves matter most."""
    top, rest = layers_of(part)
    under, size = _mended(rest, clock, layers - 1) if top.needs and rest.needs and layers > 1 else (Answer(), 0)
    known = known._replace(cut_short=under.cut_short)
    if under.layout:
        footing = Ledger(part.split, ())
        footing.take([under.layout])
        placement = placement_of(top, is_loose=True, footing=footing)
    else:
        placement = placement_of(part, is_loose=True)
    if placement is None or not placement.is_whole or not placement.items or not placement.sites:
        return known, 0
    tenants = _Tenants(placement)
    if not tenants.is_clear:
        return known, 0
    size += placement.size
    problem = Packer(placement, any_layout=True).problem()
    result = repair(problem, tenants.bins(), Work(10 * clock.effort, clock.deadline, clock.is_up))
    # Another footing may do better by the rules. If it can also have more room, this one proves nothing.
    is_all_room = not under.layout or (
        placement.hosts.isdisjoint(part.families) and all(site.room == site.port.room() for site in placement.sites)
    )
    if result.status == "infeasible" and is_all_room:
        return known._replace(impossible=True), size
    known = known._replace(cut_short=result.cut_short)
    least_moves = under.bound[0] + result.least_moves_for_capacity * is_all_room if under.layout else result.least_moves
    if least_moves:
        others = Bounds(part.split).of(part) or ZERO
        known = known._replace(bound=max(known.bound, (least_moves, *others[1:])))
    if result.status in ("infeasible", "unknown"):
        return known, size
    layout = _layout(placement, tenants, result.bins, under.layout or Layout([], []))
    known = known.offered(layout, score_of(part, layout))
    redone = None if known.is_optimal else _with_the_moved_placed_again(part, layout, clock)
    return known.offered(redone, redone and score_of(part, redone)), size


def _mended(part: Part, clock: Clock, layers: int) -> tuple[Answer, int]:
    [layout] = Draft(part.split, [part], Style.HARDEST_FIRST, clock).build({})
    known = Answer().offered(layout, layout and score_of(part, layout))
    return (known, 0) if known.score and not known.score[0] else replace_fewest(part, known, clock, layers)


def _with_the_moved_placed_again(part: Part, layout: Layout, clock: Clock) -> Layout | None:
    """The engine knows nothing of preferences, soft rules or costs, but a draft does."""
    previous = set(part.previous)
    kept = [tie for tie in layout.ties if Past.of(tie) in previous]
    draft = Draft(part.split, [evolve(part, previous=[])], Style.HARDEST_FIRST, clock, patient=False)
    draft.start_from([Layout(layout.replicas, kept)], may_open=False)
    return draft.build({})[0]


def _layout(placement: Placement, tenants: _Tenants, bins: Sequence[Bin], under: Layout) -> Layout:
    """A host that is left empty is kept only if its family needs it."""
    layout, spans = Layout(list(under.replicas), list(under.ties)), placement.part.split.spans
    rehoused = list(tenants.rehoused(bins))
    opened = Counter(kind for kind, _, bundles in rehoused if bundles)
    earlier = set(tenants.hosts)
    fresh = [(each for each in placement.hosts_at(site) if each not in earlier) for site in placement.sites]
    for kind, host, bundles in rehoused:
        site = placement.sites[kind]
        if bundles or (host and opened[kind] < spans[site.port.kind.family].least):
            opened[kind] += not bundles
            target = host or next(fresh[kind])
            layout.replicas.extend([target] * placement.is_decided(site))
            layout.ties.extend(Tie(source, demand, target, site.port) for each in bundles for source, demand in each)
    for kind, site in enumerate(placement.sites):
        if placement.is_decided(site):
            layout.replicas.extend(islice(fresh[kind], max(spans[site.port.kind.family].least - opened[kind], 0)))
    return layout


class _Tenants:
    """Which host each bundle was on."""

    def __init__(self, placement: Placement) -> None:
        part, spans = placement.part, placement.part.split.spans
        self._placement = placement
        self._positions = {site.host or site.port.kind: position for position, site in enumerate(placement.sites)}
        self.hosts: dict[Replica, dict[int, list[Bundle]]] = {}
        """With their bundles, by the position of the item."""
        self._homeless: list[list[Bundle]] = [[] for _ in placement.items]
        were_on = {past[:3]: past for past in part.previous}
        for position, item in enumerate(placement.items):
            for bundle in item.bundles:
                pasts = (were_on.get((source.kind.family, source.index, demand.name)) for source, demand in bundle)
                hosts = (
                    Replica(kind, past.target_index)
                    for past in pasts
                    if past
                    for kind in past.target.kinds_at(past.target_index)
                )
                host = next((each for each in hosts if self._site(each) in self._positions), None)
                (self.hosts.setdefault(host, {}).setdefault(position, []) if host else self._homeless[position]).append(
                    bundle
                )
        for site in placement.sites:
            if not placement.is_decided(site):
                self.hosts |= {each: {} for each in placement.hosts_at(site) if each not in self.hosts}
        numbers = Counter(host.kind.family for host in self.hosts)
        self.is_clear = (
            len(were_on) == len(part.previous)
            and len({(need.source, need.name) for need in part.needs}) == len(part.needs)
            and all(number <= spans[family].most for family, number in numbers.items())
        )
        """Each requirement had and needs one host, and all the hosts can stay."""

    def _site(self, host: Replica) -> Replica | Kind:
        return host if host in self._positions else host.kind

    def bins(self) -> list[Bin]:
        return [
            Bin(self._positions[self._site(host)], tuple((item, len(bundles)) for item, bundles in held.items()))
            for host, held in self.hosts.items()
        ]

    def rehoused(self, bins: Sequence[Bin]) -> Iterator[tuple[int, Replica | None, list[Bundle]]]:
        """For each bin, its kind, the host that it was if any, and its bundles: first those that it had."""
        moving = [list(each) for each in self._homeless]
        for held, content in zip(self.hosts.values(), bins, strict=False):
            staying = dict(content.items)
            for item, bundles in held.items():
                moving[item] += bundles[staying.get(item, 0) :]
        arriving = [iter(each) for each in moving]
        for content, host in zip_longest(bins, self.hosts):
            held, bundles = self.hosts.get(host, {}), []
            for item, count in content.items:
                bundles += islice(chain(held.get(item, ()), arriving[item]), count)
            yield content.kind, host, bundles
