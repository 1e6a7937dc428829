"""Splits a problem into parts that can be decided apart from each other."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from attrs import Factory, define

from tosca_potentials.planning.search.problem import (
    SELECTION,
    Demand,
    Family,
    Kind,
    Layout,
    Level,
    Need,
    Past,
    Problem,
    Replica,
    Resource,
    Rule,
    Targets,
    Via,
)
from tosca_potentials.planning.search.spans import Spans, family_layers

_FREE = "free"
_READ = "read"


@define(eq=False, repr=False)
class Part:
    split: Split
    families: list[Family] = Factory(list)
    """Those whose instances it decides. The other families that it touches are fixed."""
    needs: list[Need] = Factory(list)
    rules: list[Rule] = Factory(list)
    previous: list[Past] = Factory(list)

    @property
    def demands(self) -> Iterator[Demand]:
        return (demand for need in self.needs for demand in need.demands)

    @property
    def puts_moves_first(self) -> bool:
        return bool(self.previous) and self.split.objective.levels[0] is Level.MOVES

    def replicas_in(self, layout: Layout) -> Callable[[Family], Iterable[Replica]]:
        decided: dict[Family, list[Replica]] = {family: [] for family in self.families}
        for replica in layout.replicas:
            decided[replica.kind.family].append(replica)
        fixed = self.split.spans.fixed_replicas
        return lambda family: decided[family] if family in decided else fixed(family).values()


class Split:
    """Leaves out what is turned off, and defers the optional needs that nothing else depends on."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.objective = problem.objective
        self._leaders: dict[Hashable, Hashable] = {}
        self._hubs: dict[Hashable, bool] = {}
        rules = [rule for rule in problem.rules if rule.cause.holds]
        self.ruled = {family for rule in rules for family in rule.members}
        every_need = [need for family in problem.families for kind in family.kinds for need in kind.needs]
        self._join_readers(rules, every_need)
        self._join_previous()
        self.deferred = [need for need in every_need if need.optional and need not in self._leaders]
        deferred = set(self.deferred)
        needs = [need for need in every_need if need not in deferred]
        self.needs: dict[Family, list[Need]] = {}
        for need in needs:
            self.needs.setdefault(need.source.family, []).append(need)
        self.spans = Spans(problem, self.needs)
        self._join_sharers(rules, needs)
        self.may_host_itself = self._hosting_cycles(every_need)
        self.parts = self._gather(rules, needs)

    def _leader(self, item: Hashable) -> Hashable:
        leaders = self._leaders
        while (above := leaders.setdefault(item, item)) != item:
            leaders[item] = item = leaders[above]
        return item

    def _join(self, first: Hashable, second: Hashable) -> None:
        self._leaders[self._leader(first)] = self._leader(second)

    def _join_readers(self, rules: Sequence[Rule], needs: Sequence[Need]) -> None:
        """A rule goes with the needs on its members' chains, and a filter with those that it may read."""
        for rule in rules:
            self._join_onward(rule, [kind for family in rule.members for kind in family.kinds], rule.via)
        for need in needs:
            for demand in need.demands:
                if demand.filter:
                    kinds = [need.source, *(port.kind for port in demand.targets.penalties if port.kind.needs)]
                    kinds += [kind for family in demand.filter.named for kind in family.kinds]
                    self._leader(need)
                    self._join_onward(need, kinds, _READ)

    def _join_onward(self, reader: Hashable, kinds: Iterable[Kind], way: Via | str) -> None:
        def onward(kinds: Iterable[Kind]) -> list[Demand]:
            return [
                demand
                for kind in kinds
                for need in kind.needs
                for demand in need.demands
                if (need.is_read if isinstance(way, str) else demand.leads(way))
            ]

        waiting = [(reader, onward(kinds))]
        for origin, demands in waiting:
            for demand in demands:
                need = next(need for need in demand.source.needs if demand in need.demands)
                self._join(origin, need)
                hub = demand.targets, way
                if hub not in self._hubs:
                    further = onward(port.kind for port in demand.targets.penalties)
                    self._hubs[hub] = bool(further)
                    waiting.append((hub, further))
                if self._hubs[hub]:
                    self._join(need, hub)

    def _join_previous(self) -> None:
        for family, name in dict.fromkeys((past.source, past.requirement) for past in self.problem.previous):
            for need in (need for kind in family.kinds for need in kind.needs if need.name == name):
                self._join(need, (family, name))

    def _join_sharers(self, rules: Sequence[Rule], needs: Sequence[Need]) -> None:
        """Needs go with the variable families at their ends, and with the capacities that they share."""
        variable = self.spans.variable
        for family in self.problem.families:
            if family in variable:
                self._leader(family)
                if family.follows in variable:
                    self._join(family, family.follows)
        for rule in rules:
            self._leader(rule)
            for family in rule.members:
                if family in variable:
                    self._join(rule, family)
        for need in needs:
            if need.source.family in variable:
                self._join(need, need.source.family)
            for demand in need.demands:
                hub = demand.targets, frozenset(demand.takes)
                if hub not in self._hubs:
                    shared = list(self._shared(demand.targets, demand.takes))
                    self._hubs[hub] = bool(shared)
                    for each in shared:
                        self._join(each, hub)
                if self._hubs[hub]:
                    self._join(need, hub)
                if demand.exclusive is not None:
                    self._join(need, (_FREE, demand.exclusive))

    def _shared(self, targets: Targets, takes: Mapping[Resource, object]) -> Iterator[Hashable]:
        for port in targets.penalties:
            kind = port.kind
            if kind.family in self.spans.variable:
                yield kind.family
            if port.limits and not takes.keys().isdisjoint(port.room()):
                yield port
            if kind.selects:
                selection = next(need for need in kind.needs if need.name == SELECTION)
                candidates = selection.demands[0].targets
                hub = candidates, port.name
                if hub not in self._hubs:
                    nodes = [each.kind for each in candidates.penalties]
                    limited = [each.ports[port.name] for each in nodes if each.ports[port.name].limits]
                    self._hubs[hub] = bool(limited) or any(each.reservations for each in nodes)
                    for each in limited:
                        self._join(each, hub)
                if self._hubs[hub]:
                    yield from (selection, hub)

    def _hosting_cycles(self, needs: Sequence[Need]) -> set[Demand]:
        hosting = [(need, demand) for need in needs for demand in need.demands if demand.hosting]
        if not self.deferred and not self.spans.cyclic:
            return set()
        cycles = family_layers(self.problem.families, [demand for _, demand in hosting]).cycles
        cycle_of = {each: cycle[0] for cycle in cycles for each in cycle}
        risky = set()
        for need, demand in hosting:
            leader = cycle_of.get(need.source.family)
            if leader is not None and leader is cycle_of.get(demand.targets):
                risky.add(demand)
                self._join(need, ("cycle", leader))
        return risky

    def _gather(self, rules: Sequence[Rule], needs: Sequence[Need]) -> list[Part]:
        """Needs that share nothing make one part, which takes no search unless it has no answer."""
        parts: dict[Hashable, Part] = {}

        def part_of(item: Hashable) -> Part:
            leader = self._leader(item) if item in self._leaders else _FREE
            return parts.get(leader) or parts.setdefault(leader, Part(self))

        for need in needs:
            part_of(need).needs.append(need)
        for family in self.problem.families:
            if family in self.spans.variable:
                part_of(family).families.append(family)
        for rule in rules:
            part_of(rule).rules.append(rule)
        for past in self.problem.previous:
            part_of((past.source, past.requirement)).previous.append(past)
        return list(parts.values())
