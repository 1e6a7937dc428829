"""Builds a layout one relationship at a time, without the solver. It may fail where a layout exists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.ledger import Ledger
from tosca_potentials.planning.search.parts import Part, Split
from tosca_potentials.planning.search.problem import (
    SELECTION,
    ZERO,
    Demand,
    Family,
    Kind,
    Layout,
    Level,
    Need,
    Past,
    Port,
    Replica,
    Score,
)
from tosca_potentials.planning.search.queues import Pick, Queue, Queues, restore
from tosca_potentials.planning.search.shares import Shares
from tosca_potentials.planning.search.styles import Style, in_order
from tosca_potentials.values.scalars import Amount

_FREE_TRIES = 100_000
_TRIES_FOR_EACH = 20
_MOST_FAILED_OPENINGS = 2000
_DEEPEST_OPENING = 300
_MOST_SECOND_THOUGHTS = 50


class Draft:
    def __init__(self, split: Split, parts: Sequence[Part], style: Style, clock: Clock, patient: bool = True) -> None:
        """Unless it is patient, it gives up once finding room takes much trying."""
        self._patient = patient
        self._split = split
        self._spans = split.spans
        self._parts = parts
        self._style = style
        self._clock = clock
        self._part_of = {need: part for part in parts for need in part.needs}
        self._ledger = Ledger(split, [rule for part in parts for rule in part.rules])
        demands = [demand for need in self._part_of for demand in need.demands]
        self._shares = None if style is Style.IN_FILE_ORDER else Shares(split.spans, demands)
        self._queues = Queues(split, self._ledger, demands, style.spreads, self._shares)
        self._needs: dict[Kind, list[Need]] = {}
        for need in self._part_of:
            self._needs.setdefault(need.source, []).append(need)
        for needs in self._needs.values():
            if len(needs) > 1:
                needs.sort(key=lambda need: any(demand.filter for demand in need.demands))
        self._unused: dict[Family, tuple[list[int], Iterator[int]]] = {}
        self._dead_ends: dict[Need, list[Port]] = {}
        self._by_value: dict[tuple[Queue, Demand], list[tuple[Score, Port]]] = {}
        self._opening: Counter[Family] = Counter()
        self._depth = 0
        self._failed_openings = 0
        self._made = 0
        self._may_open = True
        self._failed: set[Part] = set()
        self.stuck: list[Family] = []
        """The families at which it gave up on a part."""
        self.opened = False

    def start_from(self, layouts: Iterable[Layout], may_open: bool) -> None:
        self._may_open = may_open
        self._ledger.take(list(layouts))

    def build(self, urgent: Mapping[Family, int]) -> list[Layout | None]:
        """One layout for each part, or None where it gave up."""
        decided = {family: part for part in self._parts for family in part.families}
        self._recall([past for part in self._parts for past in part.previous])
        for family in decided:
            if not family.has_variants and not family.follows:
                while len(self._ledger.present(family)) < self._spans[family].least:
                    self._create(family.kinds_at(index := self._next_index(family))[0], index)
        for family in in_order(self._split, self._parts, self._style, urgent):
            for replica in list(self._ledger.present(family).values()):
                if needs := self._needs.get(replica.kind):
                    self._settle_or_give_up(replica, needs)
            if family in decided and decided[family] not in self._failed and not self._top_up(family):
                self._give_up(decided[family], family)
        for need in self._part_of:
            if any(demand.optional for demand in need.demands):
                self._add_optional(need)
        return self._layouts()

    def widened(self, families: Sequence[Family], most: int) -> Ledger:
        """What was built, with more instances of these families in turn, while they fit and up to `most` of each."""
        while families:
            families = [
                each
                for each in families
                if not each.follows
                and len(self._ledger.present(each)) < min(self._spans[each].most, most)
                and self._add_one(each)
            ]
        return self._ledger

    def _give_up(self, part: Part, family: Family) -> None:
        self._failed.add(part)
        self.stuck.append(family)

    def _layouts(self) -> list[Layout | None]:
        layouts = {
            part: Layout([each for family in part.families for each in self._ledger.present(family).values()], [])
            for part in self._parts
        }
        ties_of = {demand: layouts[part].ties for need, part in self._part_of.items() for demand in need.demands}
        for ties in self._ledger.ties.values():
            for tie in ties:
                if tie.demand in ties_of:
                    ties_of[tie.demand].append(tie)
        return [None if part in self._failed else layout for part, layout in layouts.items()]

    def _recall(self, previous: Sequence[Past]) -> None:
        """Makes again every relationship of the previous plan that fits, before any other takes its room."""
        selected = {past[:2] for past in previous if past.requirement == SELECTION}
        hosted = {past[:2] for past in previous if past.target is past.source.follows}
        for family, index in dict.fromkeys(end for past in previous for end in (past[:2], past[3:])):
            present = self._ledger.present(family)
            kinds = sorted(family.kinds_at(index), key=lambda kind: kind.selects != ((family, index) in selected))
            has_room = self._may_open and index not in present and len(present) < self._spans[family].most
            if has_room and (family.follows is None or (family, index) in hosted):
                self._create(kinds[0], index)
        for past in sorted(previous, key=lambda past: (past.requirement != SELECTION, self._spans.depth[past.source])):
            source = self._ledger.present(past.source).get(past.source_index)
            target = self._ledger.present(past.target).get(past.target_index)
            if source and target:
                any(self._keep(source, need, target) for need in source.kind.needs if need.name == past.requirement)

    def _keep(self, source: Replica, need: Need, target: Replica) -> bool:
        made = [tie for tie in self._ledger.ties.get(source, ()) if tie.demand in need.demands]
        for demand in [made[0].demand] if made and need.alternatives else need.demands:
            if sum(tie.demand is demand for tie in made) < demand.count:
                guests = self._ledger.guests_along(source, demand)
                pick = Pick(source, demand, guests, [tie.target for tie in made], [])
                for port in filter(demand.targets.penalties.__contains__, target.kind.ports.values()):
                    if self._queues.extra(pick, seat := self._ledger.seat(target, port)) is not None:
                        self._ledger.tie(source, demand, seat)
                        return True
        return False

    def _next_index(self, family: Family) -> int:
        freed, fresh = self._unused.get(family) or self._unused.setdefault(family, ([], family.indexes()))
        present = self._ledger.present(family)
        while not freed or freed[-1] in present:
            if freed:
                self._ledger.on_undo(partial(freed.append, freed.pop()))
            else:
                freed.append(next(fresh))
        return freed[-1]

    def _create(self, kind: Kind, index: int, announce: bool = True) -> Replica:
        replica = Replica(kind, index)
        self._ledger.add(replica)
        if announce:
            self._queues.announce(replica)
        return replica

    def _top_up(self, family: Family) -> bool:
        """Adds the instances that a family must have, where it takes a choice or another family's count to know which."""
        present = self._ledger.present(family)
        while len(present) < (
            len(self._ledger.present(family.follows)) if family.follows else self._spans[family].least
        ):
            if not self._add_one(family):
                return False
        return family.follows is None or len(present) == len(self._ledger.present(family.follows))

    def _add_one(self, family: Family) -> bool:
        index = self._next_index(family)
        for kind in sorted(family.kinds_at(index), key=lambda kind: kind.price):
            mark = self._ledger.begin()
            if self._ledger.end(mark, self._settle(self._create(kind, index)) and self._lead(family)):
                return True
        return False

    def _lead(self, family: Family) -> bool:
        return all(self._top_up(each) for each in self._spans.followers.get(family, ()))

    def _settle_or_give_up(self, replica: Replica, needs: Sequence[Need]) -> None:
        if len(self._parts) > 1 and len(needs) > 1:
            groups: dict[Part, list[Need]] = {}
            for need in needs:
                groups.setdefault(self._part_of[need], []).append(need)
        else:
            groups = {self._part_of[needs[0]]: list(needs)}
        for part, own in groups.items():
            if part not in self._failed and not self._meet_all(replica, own):
                self._give_up(part, replica.kind.family)

    def _settle(self, replica: Replica) -> bool:
        needs = self._needs.get(replica.kind)
        return not needs or self._meet_all(replica, needs)

    def _meet_all(self, source: Replica, needs: Sequence[Need]) -> bool:
        """Needs with filters come last. Where they fail, the choices that they read are made again."""
        if len(needs) == 1 or not any(demand.filter for demand in needs[-1].demands):
            return all(self._meet(source, need, ()) for need in needs)
        shunned = {need: self._dead_ends.setdefault(need, []) for need in needs}
        for _ in range(_MOST_SECOND_THOUGHTS):
            mark, kept = self._ledger.begin(), len(self._ledger.ties.get(source, ()))
            failed = next((need for need in needs if not self._meet(source, need, shunned[need])), None)
            made = self._ledger.ties.get(source, [])[kept:]
            if self._ledger.end(mark, failed is None):
                return True
            read = [
                (need, tie)
                for need in needs
                if need.is_read and need is not failed
                for tie in made
                if tie.demand in need.demands
            ]
            if failed is None or not read:
                break
            shunned[failed].clear()
            shunned[read[-1][0]].append(read[-1][1].port)
        for ports in shunned.values():
            ports.clear()
        return False

    def _meet(self, source: Replica, need: Need, shunned_ports: Iterable[Port], optional: bool = False) -> bool:
        """Makes the relationships that are missing: the required ones, or the optional ones."""
        made = [tie for tie in self._ledger.ties.get(source, ()) if tie.demand in need.demands]
        shunned: set[Replica | Port] = {*shunned_ports, *[tie.target for tie in made]}
        if not need.alternatives:
            for demand in need.demands:
                missing = demand.count - (sum(tie.demand is demand for tie in made) if made else 0)
                if demand.optional == optional and not self._connect(source, demand, missing, shunned) and not optional:
                    return False
            return True
        if need.optional != optional:
            return True
        if made:
            return self._connect(source, made[0].demand, made[0].demand.count - len(made), shunned)
        for demand in sorted(need.demands, key=partial(self._outlook, source)):
            mark = self._ledger.begin()
            if self._ledger.end(mark, self._connect(source, demand, demand.count, set(shunned))):
                return True
        return False

    def _outlook(self, source: Replica, demand: Demand) -> tuple[bool, Score, int]:
        pick = Pick(source, demand, self._ledger.guests_along(source, demand), (), [])
        queue = self._queues.queue(pick)
        found = self._queues.best(queue, pick, hasty=False)
        restore(pick.held)
        options = [(score, 0) for score, _ in queue.openings[:1]] + ([(found[0], found[1].load)] if found else [])
        return not options, *min(options, default=(ZERO, 0))

    def _connect(self, source: Replica, demand: Demand, number: int, shunned: set[Replica | Port]) -> bool:
        if not number:
            return True
        pick = Pick(source, demand, self._ledger.guests_along(source, demand), shunned, [])
        queue = self._queues.queue(pick)
        while number and self._connect_one(queue, pick):
            made = self._ledger.ties[source][-1]
            shunned.add(made.target)
            if self._shares:
                self._shares.promise(made)
            number -= 1
        restore(pick.held)
        return not number

    def _connect_one(self, queue: Queue, pick: Pick) -> bool:
        self._made += 1
        hasty = self._queues.tries > _FREE_TRIES + _TRIES_FOR_EACH * self._made
        if hasty and (not self._patient or self._clock.is_up()):
            return False
        found = self._queues.best(queue, pick, hasty)
        for score, port in self._openings(queue, pick.demand) if queue.openings else ():
            if found and found[0] <= score:
                break
            if self._open(pick, port):
                return True
        if found is None and hasty:
            found = self._queues.best(queue, pick, hasty=False)
        if found and (not queue.openings or self._queues.extra(pick, found[1]) is not None):
            self._ledger.tie(pick.source, pick.demand, found[1])
            return True
        return False

    def _openings(self, queue: Queue, demand: Demand) -> Iterator[tuple[Score, Port]]:
        """An optional relationship may use an existing node that costs nothing, but never causes an instance."""
        openings = queue.openings
        if not self._style.spreads and len(openings) > 1:
            if (queue, demand) not in self._by_value:
                self._by_value = {(queue, demand): sorted(openings, key=partial(self._price_for_each, demand))}
            openings = self._by_value[queue, demand]
        for opening in openings:
            kind = opening[1].kind
            is_free = kind.family.existing and not any(kind.price) and kind.family not in self._split.ruled
            if is_free or (self._may_open and not demand.is_optional):
                self._queues.tries += 1
                if len(self._ledger.present(kind.family)) < self._spans[kind.family].most:
                    yield opening

    def _price_for_each(self, demand: Demand, opening: tuple[Score, Port]) -> list[Amount]:
        """A host that holds twice as much may cost twice as much."""
        score, room = list(opening[0]), opening[1].room()
        fits = min(
            (room[name] // amount for name, amount in demand.takes.items() if amount and name in room), default=1
        )
        for level in (Level.COST, Level.INSTANCES):
            place = self._split.objective.place[level]
            score[place] = Fraction(score[place]) / max(fits, 1)
        return score

    def _open(self, pick: Pick, port: Port) -> bool:
        """Makes one more instance, with all that it needs, and connects to it."""
        kind, family, ledger = port.kind, port.kind.family, self._ledger
        index = self._next_index(family)
        is_endless = self._opening[family] > pick.demand.count + 1 or self._failed_openings > _MOST_FAILED_OPENINGS
        is_endless |= self._depth > _DEEPEST_OPENING
        room = port.room()
        if (
            is_endless
            or kind.index not in (None, index)
            or any(room.get(name, amount) < amount for name, amount in pick.demand.amounts(port).items())
        ):
            return False
        mark, early = ledger.begin(), family in self._spans.cyclic
        self._opening[family] += 1
        self._depth += 1
        replica = self._create(kind, index, announce=early)
        seat = ledger.seat(replica, port)
        works = (not kind.selects or self._settle(replica)) and self._queues.extra(pick, seat) is not None
        if works:
            ledger.tie(pick.source, pick.demand, seat)
            works = self._settle(replica) and self._lead(family)
            self._failed_openings += not works and self._depth > 1
        self._opening[family] -= 1
        self._depth -= 1
        if works and not early:
            self._queues.announce(replica)
        self.opened |= works
        return ledger.end(mark, works)

    def _add_optional(self, need: Need) -> None:
        if self._part_of[need] not in self._failed:
            kind, present = need.source, self._ledger.present(need.source.family)
            for replica in list(present.values()) if kind.index is None else [present.get(kind.index)]:
                if replica is not None and replica.kind is kind:
                    self._meet(replica, need, (), optional=True)
