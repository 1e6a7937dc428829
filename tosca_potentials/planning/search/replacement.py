"""Has the packing engine mend the placement of the previous plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from attrs import evolve

from tosca_potentials.planning.packing import Bin
from tosca_potentials.planning.packing.budget import Budget
from tosca_potentials.planning.packing.repair import repair
from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.bounds import Bounds
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.placement import Packer
from tosca_potentials.planning.search.placement_shape import Bundle, Placement
from tosca_potentials.planning.search.problem import ZERO, Layout, Past, Replica, Tie
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.planning.search.styles import Style


def replace_fewest(placement: Placement, known: Answer, clock: Clock) -> Answer:
    """What is known, improved. It is for a whole, loose placement where moves matter most."""
    part, tenants = placement.part, _Tenants(placement)
    if not tenants.is_clear:
        return known
    packer = Packer(placement, any_layout=True)
    result = repair(packer.problem(), tenants.bins(), Budget(clock.deadline, clock.is_up), clock.effort)
    if result.is_impossible:
        return known._replace(impossible=True)
    known = known._replace(cut_short=result.cut_short)
    if result.least_moves:
        rest = Bounds(part.split).of(part) or ZERO
        known = known._replace(bound=max(known.bound, (result.least_moves, *rest[1:])))
    if result.bins is None:
        return known
    layout = _layout(packer, placement, tenants, result.bins)
    known = known.offered(layout, score_of(part, layout))
    if known.is_optimal:
        return known
    redone = _with_the_moved_placed_again(part, layout, clock)
    return known.offered(redone, redone and score_of(part, redone))


def _with_the_moved_placed_again(part: Part, layout: Layout, clock: Clock) -> Layout | None:
    """The engine knows nothing of preferences, soft rules or costs, but a draft does."""
    previous = set(part.previous)
    kept = [tie for tie in layout.ties if Past.of(tie) in previous]
    draft = Draft(part.split, [evolve(part, previous=[])], Style.HARDEST_FIRST, clock, patient=False)
    draft.start_from([Layout(layout.replicas, kept)], may_open=False)
    return draft.build({})[0]


def _layout(packer: Packer, placement: Placement, tenants: _Tenants, bins: Sequence[Bin]) -> Layout:
    """A host that is left empty is kept only if its family needs it."""
    layout, spans = Layout([], []), placement.part.split.spans
    rehoused = list(tenants.rehoused(bins))
    opened = Counter(kind for kind, _, bundles in rehoused if bundles)
    earlier = set(tenants.hosts)
    fresh = [(each for each in packer.hosts(port.kind) if each not in earlier) for port in placement.ports]
    for kind, host, bundles in rehoused:
        port = placement.ports[kind]
        if bundles or (host and opened[kind] < spans[port.kind.family].least):
            opened[kind] += not bundles
            target = host or next(fresh[kind])
            layout.replicas.extend([target] * (port.kind.family in spans.variable))
            layout.ties.extend(Tie(source, demand, target, port) for each in bundles for source, demand in each)
    for kind, port in enumerate(placement.ports):
        if port.kind.family in spans.variable:
            layout.replicas.extend(islice(fresh[kind], max(spans[port.kind.family].least - opened[kind], 0)))
    return layout


class _Tenants:
    """Which host each bundle was on."""

    def __init__(self, placement: Placement) -> None:
        part, spans = placement.part, placement.part.split.spans
        self._placement = placement
        self._position = {port.kind: position for position, port in enumerate(placement.ports)}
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
                host = next((each for each in hosts if each.kind in self._position), None)
                (self.hosts.setdefault(host, {}).setdefault(position, []) if host else self._homeless[position]).append(
                    bundle
                )
        for kind in self._position:
            if kind.family not in spans.variable:
                self.hosts |= {each: {} for each in placement.replicas(kind) if each not in self.hosts}
        numbers = Counter(host.kind.family for host in self.hosts)
        self.is_clear = (
            len(were_on) == len(part.previous)
            and len({(need.source, need.name) for need in part.needs}) == len(part.needs)
            and all(number <= spans[family].most for family, number in numbers.items())
        )
        """Each requirement had and needs one host, and all the hosts can stay."""

    def bins(self) -> list[Bin]:
        return [
            Bin(self._position[host.kind], tuple((item, len(bundles)) for item, bundles in held.items()))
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
