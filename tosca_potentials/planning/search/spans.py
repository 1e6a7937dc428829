"""How many instances of each family a best plan can have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tosca_potentials.algorithms.topological_order import TopologicalOrder, topological_order
from tosca_potentials.planning.search.problem import Demand, Family, Need, Problem, Replica, Targets


class Span(NamedTuple):
    least: int
    most: int
    guessed: bool = False
    """Instances on a cycle may call for each other without end, so `most` is not proven to be enough."""


def family_layers(families: Iterable[Family], demands: Iterable[Demand]) -> TopologicalOrder[Family | Targets]:
    """Target sets stand between the families, so that edges do not grow as sources times targets."""
    depends_on: dict[Family | Targets, dict[Family, None] | dict[Targets, None]] = {}
    chosen: dict[Family, dict[Targets, None]] = {family: {} for family in families}
    for demand in demands:
        chosen[demand.source.family][demand.targets] = None
        depends_on[demand.targets] = demand.targets.families
    depends_on.update(chosen.items())
    return topological_order(depends_on)


class Spans:
    """An instance beyond the lower bound is of use only if something connects to it."""

    def __init__(self, problem: Problem, needs: Mapping[Family, Sequence[Need]]) -> None:
        self._needs = needs
        self.ranges = {family: family.range() for family in problem.families}
        self.remembered: dict[Family, dict[int, None]] = {}
        """The indexes that have a relationship of the previous plan."""
        for past in problem.previous:
            self.remembered.setdefault(past.source, {})[past.source_index] = None
            self.remembered.setdefault(past.target, {})[past.target_index] = None
        self.followers: dict[Family, list[Family]] = {}
        for family in problem.families:
            if family.follows:
                self.followers.setdefault(family.follows, []).append(family)
        demands = [demand for each in needs.values() for need in each for demand in need.demands]
        order = family_layers(problem.families, demands)
        self.depth, cycles = order.depth, order.cycles
        self.cyclic = {each for cycle in cycles for each in cycle}
        self._spans: dict[Family, Span] = {}
        self._fixed: dict[Family, dict[int, Replica]] = {}
        self._measure(cycles)
        if any(self.ranges[_leader(family)].upper is None for family in self.followers):
            # A follower is measured before its host, so it takes a second round to learn how far that may grow.
            self._measure(cycles)
        self.variable = {family for family in problem.families if not self._is_fixed(family)}

    def __getitem__(self, family: Family) -> Span:
        return self._spans[family]

    def fixed_replicas(self, family: Family) -> dict[int, Replica]:
        """By index, for a family that is not variable."""
        if family not in self._fixed:
            indexes = sorted(islice(family.indexes(), self._spans[family].least))
            self._fixed[family] = {index: Replica(family.kinds_at(index)[0], index) for index in indexes}
        return self._fixed[family]

    def _is_fixed(self, family: Family) -> bool:
        while True:
            least, most, _ = self._spans[family]
            if least != most or family.has_variants or len(self.remembered.get(family, ())) > most:
                return False
            if family.follows is None:
                return True
            family = family.follows

    def _measure(self, cycles: Sequence[Sequence[Family | Targets]]) -> None:
        self._arriving: Counter[Family | Targets] = Counter()
        self._certain: dict[Family, int] = {}
        self._guessed: set[Family | Targets] = set()
        cycle_of = {each: cycle for cycle in cycles for each in cycle}
        done: set[Family | Targets] = set()
        for each in sorted(self.depth, key=self.depth.__getitem__, reverse=True):
            if each not in cycle_of:
                self._pass_on(each)
            elif each not in done:
                done.update(cycle_of[each])
                self._measure_cycle(cycle_of[each])

    def _measure_cycle(self, cycle: Sequence[Family | Targets]) -> None:
        """Families with an upper bound pass on what they would at that bound, which may leave no cycle of the others."""
        families = [each for each in cycle if isinstance(each, Family)]
        endless = [each for each in families if self.ranges[_leader(each)].upper is None]
        for family in families:
            if (upper := self.ranges[_leader(family)].upper) is not None:
                self._arriving[family] += upper
                self._pass_on(family)
        if any(each in self._guessed for each in cycle):
            self._guessed.update(cycle)
        hubs = [each for each in cycle if isinstance(each, Targets)]
        depends_on: dict[Family | Targets, list[Family | Targets]] = {each: [] for each in endless}
        for hub in hubs:
            depends_on[hub] = [each for each in hub.families if each in depends_on]
        for family in endless:
            chosen = (demand.targets for need in self._needs.get(family, ()) for demand in need.demands)
            depends_on[family] += [each for each in chosen if each in depends_on]
        order = topological_order(depends_on)
        depth, inner = order.depth, order.cycles
        for members in inner:
            sizes = [need.size for each in members if isinstance(each, Family) for need in self._needs[each]]
            least = sum(self.ranges[each].lower for each in members if isinstance(each, Family))
            guess = (least + sum(self._arriving[each] for each in cycle) + 1) * (max(sizes) + 1)
            self._guessed.update(members)
            self._arriving.update({each: guess for each in members if isinstance(each, Family)})
        for each in sorted(depth, key=lambda each: (-depth[each], isinstance(each, Targets))):
            self._pass_on(each)

    def _pass_on(self, each: Family | Targets) -> None:
        onward: Iterable[tuple[Family | Targets, int]]
        if isinstance(each, Targets):
            onward = [(family, self._arriving[each]) for family in each.families if self._may_grow(family)]
        else:
            least, most, _ = self._span(each)
            if least and each.singled is None and not each.has_variants:
                self._insist(each)
            demands = [demand for need in self._needs.get(each, ()) for demand in need.demands]
            onward = [
                (one.targets, self._useful(each) if each.follows and one.exclusive else most * one.count)
                for one in demands
            ]
        is_guessed = each in self._guessed
        for other, arriving in onward:
            self._arriving[other] += arriving
            if is_guessed:
                self._guessed.add(other)

    def _insist(self, source: Family) -> None:
        """A family must have the instances that a certain source can find nowhere else."""
        for need in self._needs.get(source, ()):
            for demand in () if need.alternatives else need.demands:
                if len(demand.targets.families) == 1 and not demand.optional:
                    [target] = demand.targets.families
                    self._certain[target] = max(self._certain.get(target, 0), demand.count)

    def _may_grow(self, family: Family) -> bool:
        lower, upper, _ = self.ranges[family]
        return lower != upper

    def _useful(self, family: Family) -> int:
        return self._arriving[family] + len(self.remembered.get(family, ()))

    def _span(self, family: Family) -> Span:
        lower, upper, _ = self.ranges[_leader(family)]
        useful = self._useful(family)
        if family.follows is None and family not in self.followers and family not in self.cyclic:
            lower = max(lower, min(self._certain.get(family, 0), useful if upper is None else upper))
        if family.follows and upper is None:
            useful = max(useful, self._spans.get(_leader(family), Span(0, 0)).most)
        elif family.follows or (useful and family.singled is not None):
            useful = upper or 0
        most = max(lower, useful) if upper is None else min(upper, max(lower, useful))
        self._spans[family] = span = Span(lower, most, family in self._guessed and most != upper)
        if not span.guessed:
            self._guessed.discard(family)
        return span


def _leader(family: Family) -> Family:
    while family.follows:
        family = family.follows
    return family
