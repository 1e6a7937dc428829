"""Keeps the instances that a demand may go to in the order in which to try them, so that a choice is not a scan."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from heapq import heappop, heappush, heapreplace
from typing import NamedTuple

from tosca_potentials.planning.search.chains import Hopes, chain, domain_of, penalty_of
from tosca_potentials.planning.search.ledger import Guest, Ledger, Seat
from tosca_potentials.planning.search.parts import Split
from tosca_potentials.planning.search.problem import (
    ZERO,
    Demand,
    Grouping,
    Kind,
    Level,
    Port,
    Ranking,
    Replica,
    Resource,
    Scope,
    Score,
    Targets,
    Tie,
    Verdict,
    plus,
)
from tosca_potentials.planning.search.shares import Shares
from tosca_potentials.values.scalars import Amount

_MOST_LANES = 32
_HASTY_TRIES = 12
_MANY = 8

Entry = tuple[Score, int, tuple[int, int, int], Seat]
"""The penalty of a seat, its load when last seen, and its place in file order."""
Lane = list[Entry]


class Pick(NamedTuple):
    """One relationship that is looking for a target."""

    source: Replica
    demand: Demand
    guests: tuple[Guest, ...]
    shunned: Collection[Replica | Port]
    held: list[tuple[Lane, Entry]]
    """Seats that are out of the queue until this source has all its targets."""


class Queue:
    """With few zones, each has a lane of its own, so that a full zone is passed over at once."""

    def __init__(
        self, targets: Targets, rankings: tuple[tuple[Ranking, int], ...], scope: Scope | None, is_filtered: bool
    ) -> None:
        self.is_filtered = is_filtered
        self.targets = targets
        self.rankings = rankings
        self.scope = scope
        self.lanes: dict[Hashable, Lane] = {}
        self.openings: list[tuple[Score, Port]] = []
        """The ports of the kinds that may get more instances, each with what one more adds to the score."""
        self.asker: Hashable = None
        self.unfit: list[tuple[Lane, Entry]] = []
        """Seats that are out of the queue until something else than `asker` is looked for."""


def restore(entries: list[tuple[Lane, Entry]]) -> None:
    for lane, entry in entries:
        heappush(lane, entry)
    entries.clear()


class Queues:
    def __init__(
        self, split: Split, ledger: Ledger, demands: Iterable[Demand], spread: bool, shares: Shares | None
    ) -> None:
        self.shares = shares
        self._split = split
        self._ledger = ledger
        self._spread = spread
        self._hopes = Hopes()
        self._queues: dict[Hashable, Queue] = {}
        self._listeners: dict[Kind, list[tuple[Queue, Port, int]]] = {}
        self._entered = 0
        self.tries = 0
        self._smallest: dict[Targets, dict[Resource, Amount]] = {}
        for demand in demands:
            known = self._smallest.setdefault(demand.targets, dict(demand.takes))
            if known != demand.takes:
                for resource in known:
                    known[resource] = min(known[resource], demand.takes.get(resource, 0))

    def queue(self, pick: Pick) -> Queue:
        demand, guests = pick.demand, pick.guests
        rankings: tuple[tuple[Ranking, int], ...] = ()
        scope = None
        for rule, so_far in guests:
            if not isinstance(rule, Grouping):
                rankings += ((rule.ranking, so_far),) if (rule.ranking, so_far) not in rankings else ()
            elif rule.scope.domain_at and scope is None:
                scope = rule.scope
        key = demand.targets, rankings, scope, self._context(pick)
        queue = self._queues.get(key)
        if queue is None:
            queue = self._queues[key] = Queue(*key[:3], is_filtered=key[3] is not None)
            self._fill(queue)
        if queue.asker != (demand, guests):
            queue.asker = demand, guests
            restore(queue.unfit)
        return queue

    def _context(self, pick: Pick) -> Hashable:
        """Many sources whose other relationships lead to the same kinds get a queue of what their filter passes."""
        demand = pick.demand
        if (
            demand.filter is None
            or demand.source.index is not None
            or len(self._ledger.present(demand.source.family)) < _MANY
        ):
            return None
        return demand, *(tie.port for tie in self._ledger.ties.get(pick.source, ()) if tie.demand is not demand)

    def _fill(self, queue: Queue) -> None:
        for place, port in enumerate(queue.targets.penalties):
            kind = port.kind
            present = self._ledger.present(kind.family)
            for replica in present.values() if kind.index is None else [present.get(kind.index)]:
                if replica is not None and replica.kind is kind:
                    self._push(queue, replica, port, place)
            if kind.family in self._split.spans.variable:
                self._listeners.setdefault(kind, []).append((queue, port, place))
                if (penalty := self._penalty(queue, Replica(kind, -1), port)) is not None:
                    queue.openings.append((plus(penalty, kind.price), port))
        queue.openings.sort(key=lambda opening: opening[0])

    def announce(self, replica: Replica) -> None:
        for queue, port, place in self._listeners.get(replica.kind, ()):
            self._push(queue, replica, port, place)

    def _push(self, queue: Queue, replica: Replica, port: Port, place: int) -> None:
        penalty = self._penalty(queue, replica, port)
        if penalty is None:
            return
        domain = queue.scope and domain_of(queue.scope, chain(self._ledger.ties, replica, queue.scope.via))
        if domain not in queue.lanes and len(queue.lanes) >= _MOST_LANES:
            domain = None
        seat = self._ledger.seat(replica, port)
        self._entered += 1
        entry = penalty, seat.load * self._spread, (place, replica.index, self._entered), seat
        heappush(queue.lanes.setdefault(domain, []), entry)

    def _penalty(self, queue: Queue, start: Replica, port: Port) -> Score | None:
        """None where a strict preference rules the port out."""
        preference = 0
        for ranking, so_far in queue.rankings:
            replicas = chain(self._ledger.ties, start, ranking.via)
            least = min(so_far, penalty_of(ranking, replicas), self._hopes.at(ranking, replicas[-1].kind))
            if ranking.strict and least == ranking.unlisted:
                return None
            preference += least
        penalty = queue.targets.penalties[port]
        return plus(penalty, self._split.objective.of(Level.PREFERENCE, preference)) if preference else penalty

    def best(self, queue: Queue, pick: Pick, hasty: bool) -> tuple[Score, Seat] | None:
        """The seat that adds least to the score, then the least used, then the first in file order."""
        best = self._with_the_others(queue, pick) if pick.guests else None
        if best is None:
            for domain, lane in queue.lanes.items():
                floor = ZERO if domain is None else self._floor(queue, pick, domain)
                found = None if floor is None else self._best_in(queue, lane, pick, floor, hasty)
                if found and (best is None or found < best):
                    best = found
        return best and (best[0], best[3])

    def _with_the_others(self, queue: Queue, pick: Pick) -> Entry | None:
        """A member of a strict Colocate rule first tries the machine where the last one went."""
        for rule, _ in pick.guests:
            if isinstance(rule, Grouping) and rule.together and rule.strict and rule.scope.domain_at is None:
                seat = self._ledger.last_seat.get(rule)
                if seat and seat.alive and seat.port in queue.targets.penalties:
                    penalty = self._penalty(queue, seat.replica, seat.port)
                    if penalty is not None and self.extra(pick, seat) == ZERO:
                        return penalty, 0, (0, 0, 0), seat
        return None

    def _floor(self, queue: Queue, pick: Pick, domain: Hashable) -> Score | None:
        """What every seat of a lane adds, or None if none of them will do."""
        rules = [rule for rule, _ in pick.guests if isinstance(rule, Grouping) and rule.scope is queue.scope]
        broken = [rule for rule in dict.fromkeys(rules) if self._ledger.breach(rule, domain, 1)]
        return (
            None if any(rule.strict for rule in broken) else self._split.objective.of(Level.BROKEN_RULES, len(broken))
        )

    def _best_in(self, queue: Queue, lane: Lane, pick: Pick, floor: Score, hasty: bool) -> Entry | None:
        best: Entry | None = None
        passed: list[tuple[Lane, Entry]] = []
        last_try = self.tries + _HASTY_TRIES
        while lane and not (hasty and self.tries > last_try):
            entry = lane[0]
            penalty, load, place, seat = entry
            if self._spread and load != seat.load:
                heapreplace(lane, (penalty, seat.load, place, seat))
                continue
            if best and plus(penalty, floor) >= best[0]:
                break
            self.tries += 1
            if not seat.alive or (seat.room and self._is_full(queue, seat.room)):
                heappop(lane)
            elif (broken := self._broken(pick, seat)) is None:
                queue.unfit.append((lane, heappop(lane)))
            elif (conditional := self._conditional(pick, seat)) is None:
                is_lasting = queue.is_filtered and not pick.shunned and seat.replica != pick.source
                (queue.unfit if is_lasting else pick.held).append((lane, heappop(lane)))
            else:
                extra = plus(broken, conditional)
                if best is None or plus(penalty, extra) < best[0]:
                    best = plus(penalty, extra), load, place, seat
                if extra <= floor:
                    break
                passed.append((lane, heappop(lane)))
        restore(passed)
        return best

    def _is_full(self, queue: Queue, room: dict[Resource, Amount]) -> bool:
        return any(room.get(name, amount) < amount for name, amount in self._smallest[queue.targets].items())

    def extra(self, pick: Pick, seat: Seat) -> Score | None:
        """What a seat adds to the score beyond its penalty. None if it will not do."""
        broken = self._broken(pick, seat)
        conditional = broken and self._conditional(pick, seat)
        return broken and conditional and plus(broken, conditional)

    def _broken(self, pick: Pick, seat: Seat) -> Score | None:
        if not self._ledger.has_room(pick.demand, seat) or (self.shares and not self.shares.fit(pick.demand, seat)):
            return None
        if not pick.guests:
            return ZERO
        broken = self._ledger.broken_by(pick.guests, seat.replica)
        return None if broken is None else self._split.objective.of(Level.BROKEN_RULES, broken)

    def _conditional(self, pick: Pick, seat: Seat) -> Score | None:
        if seat.replica in pick.shunned or seat.port in pick.shunned:
            return None
        verdict = self._ledger.verdict(Tie(pick.source, pick.demand, seat.replica, seat.port))
        if verdict is Verdict.PASSES:
            return ZERO
        return None if verdict is Verdict.FAILS else self._split.objective.of(Level.CONDITIONAL, 1)
