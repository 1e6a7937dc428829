"""Instances, relationships and capacities as integer variables."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import islice, pairwise
from math import ceil, floor, gcd, lcm
from typing import Any, NamedTuple

from attrs import define
from ortools.sat.python import cp_model

from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.exact.identity import individuals, selection_of
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import (
    ZERO,
    Demand,
    Family,
    Kind,
    Level,
    Need,
    Past,
    Port,
    Replica,
    Resource,
    Score,
    Targets,
)
from tosca_potentials.values.scalars import Amount

Expression = Any
"""An integer, or a linear expression of the solver's."""

_LARGEST_SUM = 1 << 52


class TooLarge(Exception):
    pass


@define(eq=False, repr=False)
class Slot:
    """One instance that may exist or, with no index, any number of interchangeable ones."""

    kind: Kind
    index: int | None
    count: Expression
    most: int

    @property
    def replica(self) -> Replica:
        assert self.index is not None
        return Replica(self.kind, self.index)


class Flow(NamedTuple):
    """The relationships that one slot has to another for a demand."""

    source: Slot
    demand: Demand
    target: Slot
    port: Port
    number: Expression
    most: int


class Term(NamedTuple):
    weight: Amount
    number: Expression
    most: int


def summed(expressions: Iterable[Expression]) -> Expression:
    listed = list(expressions)
    if len(listed) == 1:
        return listed[0]
    return sum(listed) if all(type(each) is int for each in listed) else cp_model.LinearExpr.sum(listed)


def weighted(terms: Sequence[Term], weights: Sequence[int]) -> Expression:
    return cp_model.LinearExpr.weighted_sum([term.number for term in terms], weights)


def whole_units(terms: Sequence[Term]) -> tuple[Fraction, bool]:
    """What to multiply the weights by to make them integers, and whether that is exact or they must be rounded."""
    weights = {term.weight for term in terms}
    factor = lcm(*(weight.denominator for weight in weights))
    scale = Fraction(factor, gcd(*(int(weight * factor) for weight in weights)) or 1)
    largest = sum(term.weight * max(term.most, 1) for term in terms) * scale
    return (scale, True) if largest <= _LARGEST_SUM else (scale * _LARGEST_SUM / largest, False)


class Network:
    """`ceilings` replace the most instances to consider. A requirement that `pinned` fills has no other choice."""

    def __init__(
        self, part: Part, ceilings: Mapping[Family, int], pinned: Sequence[Past], clock: Clock, most_variables: int
    ) -> None:
        self._most_variables = most_variables
        self.part = part
        self.model = cp_model.CpModel()
        self.terms: list[list[Term]] = [[] for _ in ZERO]
        self.flows: dict[tuple[Slot, Demand], list[Flow]] = {}
        self.is_exact = True
        self._spans = part.split.spans
        self._clock = clock
        self._ceilings = ceilings
        self._individuals = individuals(part) | {past.source for past in pinned}
        self._slots: dict[Family, dict[Kind, list[Slot]]] = {}
        self._ports: dict[Targets, dict[Port, None]] = {}
        self._size = 0
        self._kept: dict[tuple[Family, int | None, str], list[tuple[Family, int]]] = {}
        for past in pinned:
            self._kept.setdefault(past[:3], []).append(past[3:])
        self._check_size()
        for family in part.families:
            self._count(family)
        for need in part.needs:
            for slot in self.slots(need.source):
                self._meet(slot, need)
        self._share_capacities()
        self._keep_exclusive()
        self._forbid_hosting_cycles()

    def variable(self, most: int, least: int = 0) -> Expression:
        self.grow()
        return least if least == most else self.model.new_int_var(least, most, "")

    def grow(self) -> None:
        self._size += 1
        if self._size > self._most_variables or (not self._size % 1024 and self._clock.is_up()):
            raise TooLarge

    def pay(self, score: Score, number: Expression, most: int) -> None:
        for terms, weight in zip(self.terms, score, strict=True) if score is not ZERO else ():
            if weight:
                terms.append(Term(weight, number, most))

    def pay_at(self, level: Level, number: Expression, most: int) -> None:
        self.pay(self.part.split.objective.of(level, 1), number, most)

    def _most(self, family: Family) -> int:
        return self._ceilings.get(family, self._spans[family].most)

    def _width(self, family: Family) -> int:
        most = self._most(family)
        return most if family in self._individuals or family.singled else min(most, 1)

    def _check_size(self) -> None:
        """Refuses at once what would take long to find too large."""
        widths = {each: sum(map(self._width, each.families)) for each in {d.targets: 0 for d in self.part.demands}}
        size = sum(
            (self._width(each.source.family) if each.source.index is None else 1) * widths[each.targets]
            for each in self.part.demands
        )
        if size > self._most_variables and not self._kept:
            raise TooLarge

    def slots(self, kind: Kind) -> Sequence[Slot]:
        if kind.family not in self._slots:
            self._slots[kind.family] = {}
            for slot in self._new_slots(kind.family):
                self._slots[kind.family].setdefault(slot.kind, []).append(slot)
        return self._slots[kind.family].get(kind, ())

    def slots_of(self, family: Family) -> list[Slot]:
        return [slot for kind in family.kinds for slot in self.slots(kind)]

    def _new_slots(self, family: Family) -> list[Slot]:
        most = self._most(family)
        is_individual = family in self._individuals or family.singled is not None
        if not most:
            return []
        if family not in self._spans.variable:
            if is_individual or most <= 1:
                return [Slot(kind, index, 1, 1) for kind, index in self._spans.fixed_replicas(family).values()]
            return [Slot(family.kinds[0], None, most, most)]
        if not is_individual and most > 1:
            return [Slot(kind, None, self.variable(most), most) for kind in family.kinds]
        remembered = self._spans.remembered.get(family, {})
        indexes = islice(family.indexes(), max(most, len(remembered)))
        rows = [[Slot(kind, index, self.variable(1), 1) for kind in family.kinds_at(index)] for index in indexes]
        there = [summed(slot.count for slot in row) for row in rows]
        for each in there if family.has_variants else ():
            self.model.add(each <= 1)
        for earlier, later in pairwise(there[len(remembered) :]):
            self.model.add(later <= earlier)
        return [slot for row in rows for slot in row]

    def _count(self, family: Family) -> None:
        slots = self.slots_of(family)
        number = summed(slot.count for slot in slots)
        self.model.add(number >= self._spans[family].least)
        self.model.add(number <= self._most(family))
        if family.follows:
            self.model.add(number == summed(slot.count for slot in self.slots_of(family.follows)))
        for slot in slots:
            self.pay(slot.kind.price, slot.count, slot.most)

    def _meet(self, source: Slot, need: Need) -> None:
        if need.alternatives:
            askers = [self.variable(source.most) for _ in need.demands]
            self.model.add(summed(askers) <= source.count if need.optional else summed(askers) == source.count)
            if any(demand.is_optional for demand in need.demands):
                self.pay_at(Level.UNMADE, source.count - summed(askers), source.most)
        else:
            askers = [source.count] * len(need.demands)
        towards: dict[tuple[Slot, object], tuple[Expression, list[Flow]]] = {}
        for demand, asking in zip(need.demands, askers, strict=True):
            flows = self.flows[source, demand] = self._flows(source, need, demand)
            made, wanted = summed(flow.number for flow in flows), asking * demand.count
            may_lack = demand.optional and not need.alternatives
            self.model.add(made <= wanted if may_lack else made == wanted)
            if may_lack:
                self.pay_at(Level.UNMADE, wanted - made, source.most * demand.count)
            for flow in flows if need.size > 1 else ():
                towards.setdefault((flow.target, need.alternatives and demand), (asking, []))[1].append(flow)
        for (target, _), (asking, flows) in towards.items():
            self._keep_different(summed(flow.number for flow in flows), asking, target, need.size)

    def _flows(self, source: Slot, need: Need, demand: Demand) -> list[Flow]:
        kept = self._kept.get((source.kind.family, source.index, demand.name), ())
        if demand.targets not in self._ports:
            self._ports[demand.targets] = {
                each: None for each in demand.targets.penalties if self._most(each.kind.family)
            }
        ports: Collection[Port] = self._ports[demand.targets]
        is_settled = len(kept) == sum(each.size for each in source.kind.needs if each.name == need.name) and bool(kept)
        if is_settled:
            kinds = [kind for family, index in kept for kind in family.kinds_at(index)]
            ports = [port for kind in dict.fromkeys(kinds) for port in kind.ports.values() if port in ports]
        flows = []
        for port in ports:
            room = port.room()
            fits = min(
                (room[name] // each for name, each in demand.amounts(port).items() if each and name in room),
                default=None,
            )
            if fits == 0 or not port.kind.admits(demand):
                continue
            for target in self.slots(port.kind):
                if target is source or (is_settled and (port.kind.family, target.index) not in kept):
                    continue
                most = source.most * min(demand.count, target.most)
                most = min(
                    most, most if fits is None else fits * target.most, target.most if demand.exclusive else most
                )
                flow = Flow(source, demand, target, port, self.variable(most), most)
                if type(target.count) is not int:
                    self.model.add(flow.number <= most * target.count)
                self.pay(demand.targets.penalties[port], flow.number, most)
                flows.append(flow)
        return flows

    def _keep_different(self, number: Expression, asking: Expression, target: Slot, size: int) -> None:
        """Each source has at most one relationship to each instance."""
        if target.most == 1 or type(target.count) is int:
            self.model.add(number <= asking * target.most)
        elif type(asking) is int:
            self.model.add(number <= asking * target.count)
        else:
            for few in range(1, min(size, target.most + 1)):
                enough = self.variable(1)
                self.model.add(target.count > few).only_enforce_if(enough)
                self.model.add(number <= few * asking).only_enforce_if(~enough)

    def _share_capacities(self) -> None:
        arriving: dict[tuple[Slot, Port], list[Flow]] = {}
        for flows in self.flows.values():
            for flow in flows:
                if flow.port.limits or flow.port.kind.selects:
                    arriving.setdefault((flow.target, flow.port), []).append(flow)
        loads: dict[tuple[Slot, Port, Resource], list[Term]] = {}
        for (slot, port), flows in arriving.items():
            if slot.kind.selects:
                self._pass_to_selected(slot, port, flows, loads)
            for resource in port.room():
                terms = [Term(flow.demand.amounts(port).get(resource, 0), flow.number, flow.most) for flow in flows]
                loads.setdefault((slot, port, resource), []).extend(term for term in terms if term.weight)
        for (slot, port, resource), terms in loads.items():
            room = port.limits[resource].amount
            if terms and (slot.index is None or sum(term.weight * term.most for term in terms) > room):
                scale, is_exact = whole_units(terms)
                self.is_exact &= is_exact
                weights = [ceil(term.weight * scale) for term in terms]
                each_takes = min(
                    floor(room * scale), sum(weight * term.most for weight, term in zip(weights, terms, strict=True))
                )
                self.model.add(weighted(terms, weights) <= each_takes * slot.count)

    def _pass_to_selected(
        self, slot: Slot, port: Port, flows: Sequence[Flow], loads: dict[tuple[Slot, Port, Resource], list[Term]]
    ) -> None:
        """What connects to a selected instance takes from the node that it is, and must be admitted there."""
        choices = self.flows.get((slot, selection_of(slot.kind)), ())
        alike: dict[frozenset[tuple[Resource, Amount]], list[Flow]] = {}
        for flow in flows:
            alike.setdefault(frozenset(flow.demand.amounts(port).items()), []).append(flow)
            barred = [each.number for each in choices if not each.target.kind.admits(flow.demand)]
            if barred:
                self.model.add(flow.number <= flow.most * (1 - summed(barred)))
        if not any(each.target.kind.ports[port.name].room() for each in choices):
            return
        for same in alike.values():
            takes, most = same[0].demand.amounts(port), sum(flow.most for flow in same)
            shares = [self.variable(most) for _ in choices]
            self.model.add(summed(shares) == summed(flow.number for flow in same))
            for choice, share in zip(choices, shares, strict=True):
                self.model.add(share <= most * choice.number)
                real = choice.target.kind.ports[port.name]
                for resource in real.room():
                    if takes.get(resource):
                        loads.setdefault((choice.target, real, resource), []).append(Term(takes[resource], share, most))

    def _keep_exclusive(self) -> None:
        arriving: dict[tuple[Hashable, Slot], list[Expression]] = {}
        for (_, demand), flows in self.flows.items():
            for flow in flows if demand.exclusive is not None else ():
                arriving.setdefault((demand.exclusive, flow.target), []).append(flow.number)
        for (_, target), numbers in arriving.items():
            self.model.add(summed(numbers) <= target.count)

    def _forbid_hosting_cycles(self) -> None:
        risky = self.part.split.may_host_itself
        flows = [flow for (_, demand), listed in self.flows.items() if demand in risky for flow in listed]
        sources = dict.fromkeys(flow.source for flow in flows)
        height = {slot: self.variable(len(sources)) for slot in sources}
        for flow in flows:
            if flow.target in height and flow.most:
                self.model.add(height[flow.source] > height[flow.target]).only_enforce_if(flow.number)
