"""Turns the solver's counts into instances and relationships, and a layout into counts for it to start from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, product

from tosca_potentials.planning.search.exact.network import Expression, Flow, Network, Slot
from tosca_potentials.planning.search.problem import Family, Layout, Need, Port, Replica, Tie


def hint(network: Network, layout: Layout) -> None:
    numbers: Counter[tuple[object, ...]] = Counter()
    for tie in layout.ties:
        ends = product((tie.source.index, None), (tie.target.index, None))
        numbers.update((start, tie.demand, end, tie.port) for start, end in ends)
    for flows in network.flows.values():
        for source, demand, target, port, number, most in flows:
            if most:
                network.model.add_hint(number, numbers[source.index, demand, target.index, port])
    numbers.update((replica.kind, index) for replica in layout.replicas for index in (replica.index, None))
    for slot in (slot for family in network.part.families for slot in network.slots_of(family)):
        if type(slot.count) is not int:
            network.model.add_hint(slot.count, numbers[slot.kind, slot.index])


class Decoder:
    def __init__(self, network: Network, value: Callable[[Expression], int]) -> None:
        self._network = network
        self._value = value
        self._replicas: dict[Slot, list[Replica]] = {}
        self._turns: dict[tuple[Slot, Port], Iterator[Replica]] = {}
        self._before = {past[:3]: past[3:] for past in network.part.previous}

    def layout(self) -> Layout:
        part = self._network.part
        replicas = [each for family in part.families for each in self._name(family)]
        # The needs that share an exclusive key come one after the other, so that taking turns gives different targets.
        needs = sorted(part.needs, key=lambda need: need.demands[0].exclusive is None)
        ties = [tie for need in needs for slot in self._network.slots(need.source) for tie in self._ties(slot, need)]
        used = {tie.target for tie in ties}
        return Layout([each for each in replicas if each in used or not each.kind.family.existing], ties)

    def _name(self, family: Family) -> Iterator[Replica]:
        indexes = family.indexes()
        for slot in self._network.slots_of(family):
            own = indexes if slot.index is None else [slot.index]
            self._replicas[slot] = [Replica(slot.kind, index) for index in islice(own, self._value(slot.count))]
            yield from self._replicas[slot]

    def _in(self, slot: Slot) -> Sequence[Replica]:
        if slot not in self._replicas:
            fixed = self._network.part.split.spans.fixed_replicas(slot.kind.family)
            self._replicas[slot] = list(fixed.values()) if slot.index is None else [slot.replica]
        return self._replicas[slot]

    def _ties(self, slot: Slot, need: Need) -> Iterator[Tie]:
        sources = self._in(slot)
        for demand in need.demands:
            made = [flow for flow in self._network.flows[slot, demand] for _ in range(self._value(flow.number))]
            asking = sources[: len(made) // demand.count] if need.alternatives else sources
            sources = sources[len(asking) :] if need.alternatives else sources
            if slot.index is None and self._before and demand.count == 1:
                dealt = self._staying(asking, need, made)
            else:
                # A run of one target is never longer than the sources, so dealing it round gives each at most one.
                place = {
                    target: position for position, target in enumerate(dict.fromkeys(each.target for each in made))
                }
                made = sorted(made, key=lambda flow: place[flow.target]) if slot.index is None else made
                dealt = [(source, made[position :: len(asking)]) for position, source in enumerate(asking)]
            for source, flows in dealt:
                yield from (Tie(source, demand, self._next_target(flow), flow.port) for flow in flows)

    def _staying(self, sources: Sequence[Replica], need: Need, made: list[Flow]) -> list[tuple[Replica, list[Flow]]]:
        """Sources keep their previous target as far as the counts allow."""
        spare: dict[object, list[Flow]] = {}
        for flow in made:
            spare.setdefault((flow.target.kind.family, flow.target.index), []).append(flow)
        dealt = {}
        for source in sources:
            flows = spare.get(self._before.get((source.kind.family, source.index, need.name)))
            dealt[source] = [flows.pop()] if flows else []
        rest = (flow for flows in spare.values() for flow in flows)
        return [(source, flows or list(islice(rest, 1))) for source, flows in dealt.items()]

    def _next_target(self, flow: Flow) -> Replica:
        key = flow.target, flow.port
        if key not in self._turns:
            self._turns[key] = cycle(self._in(flow.target))
        return next(self._turns[key])
