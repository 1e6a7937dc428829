"""A layout while it is built: what is there, what is taken, where the members of each rule are, and how to undo."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial

from tosca_potentials.planning.search.chains import chain, domain_of, leading, penalty_of, ties_named
from tosca_potentials.planning.search.parts import Split
from tosca_potentials.planning.search.problem import (
    SELECTION,
    Demand,
    Family,
    Grouping,
    Layout,
    Port,
    Replica,
    Rule,
    Tie,
    Verdict,
)

Guest = tuple[Rule, int]
"""A member whose chain is not complete yet, with the least penalty that it has met so far."""


class Seat:
    """One capability of one instance."""

    __slots__ = ("alive", "load", "port", "replica", "room")

    def __init__(self, replica: Replica, port: Port) -> None:
        self.replica = replica
        self.port = port
        self.room = port.room() if port.limits else None
        self.load = 0
        self.alive = True


class Ledger:
    def __init__(self, split: Split, rules: Iterable[Rule]) -> None:
        self._split = split
        self._rules: dict[Family, list[Rule]] = {}
        for rule in rules:
            for family in rule.members:
                self._rules.setdefault(family, []).append(rule)
        self._decided: dict[Family, dict[int, Replica]] = {}
        self._seats: dict[Port, dict[int, Seat]] = {}
        self._exclusive: set[tuple[Hashable, Replica]] = set()
        self._members: dict[Grouping, Counter[Hashable]] = {}
        self._undo: list[Callable[[], object]] = []
        self._trials = 0
        self.ties: dict[Replica, list[Tie]] = {}
        self.guests: dict[Replica, tuple[Guest, ...]] = {}
        self.last_seat: dict[Rule, Seat] = {}
        for family in self._rules:
            for replica in self.present(family).values():
                self._enrol(replica)

    def take(self, layouts: Sequence[Layout]) -> None:
        for replica in (replica for layout in layouts for replica in layout.replicas):
            self.add(replica)
        ties = (tie for layout in layouts for tie in layout.ties)
        for source, demand, target, port in sorted(ties, key=lambda tie: tie.demand.name != SELECTION):
            self.tie(source, demand, self.seat(target, port))

    def present(self, family: Family) -> dict[int, Replica]:
        if family in self._split.spans.variable:
            return self._decided.setdefault(family, {})
        return self._split.spans.fixed_replicas(family)

    def seat(self, replica: Replica, port: Port) -> Seat:
        seats = self._seats.get(port) or self._seats.setdefault(port, {})
        return seats.get(replica.index) or seats.setdefault(replica.index, Seat(replica, port))

    def begin(self) -> int:
        self._trials += 1
        return len(self._undo)

    def end(self, mark: int, keep: bool) -> bool:
        while not keep and len(self._undo) > mark:
            self._undo.pop()()
        self._trials -= 1
        if not self._trials:
            self._undo.clear()
        return keep

    def on_undo(self, action: Callable[[], object]) -> None:
        if self._trials:
            self._undo.append(action)

    def add(self, replica: Replica) -> None:
        self.present(replica.kind.family)[replica.index] = replica
        self.on_undo(partial(self._remove, replica))
        self._enrol(replica)

    def _remove(self, replica: Replica) -> None:
        del self._decided[replica.kind.family][replica.index]
        for port in replica.kind.ports.values():
            if seat := self._seats.get(port, {}).pop(replica.index, None):
                seat.alive = False

    def _enrol(self, replica: Replica) -> None:
        for rule in self._rules.get(replica.kind.family, ()):
            self._enter((rule, 0 if isinstance(rule, Grouping) else rule.ranking.unlisted), replica)

    def _enter(self, guest: Guest, replica: Replica) -> None:
        """Takes a member on from this instance, to its domain or as far as the chain is known."""
        rule, replicas = guest[0], chain(self.ties, replica, guest[0].via)
        if not isinstance(rule, Grouping):
            guest = rule, min(guest[1], penalty_of(rule.ranking, replicas))
        elif (domain := self.domain(rule, replicas)) is not None:
            members = self._members.setdefault(rule, Counter())
            members[domain] += 1
            self.on_undo(partial(_leave, members, domain))
            return
        end = replicas[-1]
        if leading(end.kind, rule.via):
            self._set_guests(end, (*self.guests.get(end, ()), guest))

    def _set_guests(self, replica: Replica, guests: tuple[Guest, ...]) -> None:
        self.on_undo(partial(self.guests.__setitem__, replica, self.guests.get(replica, ())))
        self.guests[replica] = guests

    def domain(self, rule: Grouping, replicas: Sequence[Replica]) -> Hashable:
        """None while it is not known, or if there is none."""
        if rule.scope.domain_at is None and leading(replicas[-1].kind, rule.via):
            return None
        return domain_of(rule.scope, replicas)

    def breach(self, rule: Grouping, domain: Hashable, arriving: int) -> int:
        """How much more a rule is broken when so many members come to a domain."""
        members = self._members.get(rule)
        if rule.together:
            return int(bool(members) and domain not in (members or ()))
        there = members[domain] if members else 0
        return max(min(there + arriving - rule.most_per_domain, arriving), 0)

    def broken_by(self, guests: Sequence[Guest], target: Replica) -> int | None:
        """What it does to the groupings if these guests go on to the target. None if a strict rule forbids it."""
        broken = 0
        for (rule, so_far), arriving in Counter(guests).items() if len(guests) > 1 else [(guests[0], 1)]:
            replicas = chain(self.ties, target, rule.via)
            if not isinstance(rule, Grouping):
                is_unlisted = min(so_far, penalty_of(rule.ranking, replicas)) == rule.ranking.unlisted
                if rule.ranking.strict and is_unlisted and not leading(replicas[-1].kind, rule.via):
                    return None
                continue
            if (domain := self.domain(rule, replicas)) is not None:
                amount = self.breach(rule, domain, arriving)
            else:
                amount = 0 if rule.lenient or leading(replicas[-1].kind, rule.via) else arriving
            if amount and rule.strict:
                return None
            broken += amount
        return broken

    def _real_seat(self, seat: Seat) -> Seat | None:
        """A selected instance has the capacity of the node that it is."""
        selection = ties_named(self.ties, seat.replica, SELECTION)
        if not selection:
            return None
        node = selection[0].target
        return self.seat(node, node.kind.ports[seat.port.name])

    def has_room(self, demand: Demand, seat: Seat) -> bool:
        """The tests that come out the same for every source of a demand."""
        kind, real = seat.replica.kind, self._real_seat(seat) if seat.replica.kind.selects else seat
        if real is None or not kind.admits(demand):
            return False
        if real is not seat and not real.replica.kind.admits(demand):
            return False
        if room := real.room:
            for resource, amount in demand.amounts(seat.port).items():
                if room.get(resource, amount) < amount:
                    return False
        return demand.exclusive is None or (demand.exclusive, seat.replica) not in self._exclusive

    def verdict(self, tie: Tie) -> Verdict:
        """The tests that depend on the source. What is not decided yet is hoped to turn out well."""
        if tie.target == tie.source or (tie.demand in self._split.may_host_itself and self._hosts(tie)):
            return Verdict.FAILS
        if tie.demand.filter is None:
            return Verdict.PASSES
        verdict = tie.demand.filter.judge(tie, self._outgoing)
        return verdict if isinstance(verdict, Verdict) else Verdict.PASSES

    def _outgoing(self, replica: Replica, requirement: str) -> Sequence[Tie] | None:
        ties = ties_named(self.ties, replica, requirement)
        return ties if ties or all(need.name != requirement for need in replica.kind.needs) else None

    def _hosts(self, tie: Tie) -> bool:
        """Whether the target already stands on the source."""
        below, waiting = {tie.target}, [tie.target]
        for replica in waiting:
            fresh = {each.target for each in self.ties.get(replica, ()) if each.demand.hosting} - below
            below |= fresh
            waiting += fresh
        return tie.source in below

    def guests_along(self, source: Replica, demand: Demand) -> tuple[Guest, ...]:
        guests = self.guests.get(source)
        return tuple([guest for guest in guests if demand.leads(guest[0].via)]) if guests else ()

    def tie(self, source: Replica, demand: Demand, seat: Seat) -> None:
        self.ties.setdefault(source, []).append(Tie(source, demand, seat.replica, seat.port))
        real = (self._real_seat(seat) or seat) if seat.replica.kind.selects else seat
        self._take(demand, seat, real, 1)
        if self._trials:
            self._undo += [self.ties[source].pop, partial(self._take, demand, seat, real, -1)]
        if guests := self.guests_along(source, demand):
            self._set_guests(source, tuple(each for each in self.guests[source] if each not in guests))
            for guest in guests:
                self.last_seat[guest[0]] = seat
                self._enter(guest, seat.replica)

    def _take(self, demand: Demand, seat: Seat, real: Seat, number: int) -> None:
        seat.load += number
        if room := real.room:
            for resource, amount in demand.amounts(seat.port).items():
                if resource in room:
                    room[resource] -= amount * number
        if demand.exclusive is not None:
            self._exclusive ^= {(demand.exclusive, seat.replica)}


def _leave(members: Counter[Hashable], domain: Hashable) -> None:
    members[domain] -= 1
    if not members[domain]:
        del members[domain]
