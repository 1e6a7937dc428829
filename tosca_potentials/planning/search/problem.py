"""What the search is given, and what it gives back."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count
from operator import add
from typing import Literal, NamedTuple, Protocol

from attrs import Factory, define

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.values.scalars import Amount

MOST_INSTANCES = 1_000_000
TOO_MANY_INSTANCES = f"the plan would have over {MOST_INSTANCES:,} instances, which is the limit"
MOST_RELATIONSHIPS = 5_000_000
SELECTION = ""
"""The name of the requirement, and of the capability, by which an instance of a `select` template is an existing node."""

Resource = str | None
"""A property of a capability, or None for the number of relationships into it."""
Via = tuple[str, ...] | None
Score = tuple[Amount, ...]
"""One amount for each level, in the order of the objective. Less is better."""


class TooManyInstances(Exception):
    pass


class Level(enum.Enum):
    CONDITIONAL = "conditional"
    FALLBACK = "fallback"
    """Uses of a later directive where an earlier one is given."""
    PREFERENCE = "preference"
    BROKEN_RULES = "broken_rules"
    MOVES = "moves"
    COST = "cost"
    INSTANCES = "instances"
    UNMADE = "unmade"
    """Optional relationships that are left out. It is always last, and needs no proof."""


ZERO: Score = (0,) * len(Level)


def plus(first: Score, second: Score) -> Score:
    return first if second is ZERO else second if first is ZERO else tuple(map(add, first, second))


def times(score: Score, factor: int) -> Score:
    return score if score is ZERO else tuple([amount * factor for amount in score])


def total(scores: Iterable[Score]) -> Score:
    return tuple(map(sum, zip(ZERO, *(score for score in scores if score is not ZERO), strict=True)))


class Objective:
    def __init__(self, levels: Sequence[Level]) -> None:
        self.levels = tuple(levels)
        self.place = {level: place for place, level in enumerate(levels)}

    def of(self, level: Level, amount: Amount) -> Score:
        place = self.place[level]
        return (*ZERO[:place], amount, *ZERO[place + 1 :]) if amount else ZERO


@define(eq=False, repr=False)
class Cause:
    """A statement of the user's that can be part of a conflict. The search for one turns it off and on."""

    kind: Literal["policy", "requirement", "count", "capacity"]
    name: str
    at: Span
    holds: bool = True


class Range(NamedTuple):
    lower: int
    upper: int | None
    cause: Cause | None = None


class Limit(NamedTuple):
    amount: Amount
    cause: Cause


@define(eq=False, repr=False)
class Family:
    """The instances of one template."""

    name: str
    ranges: list[Range]
    existing: bool = False
    kinds: list[Kind] = Factory(list)
    singled: dict[int, list[Kind]] | None = None
    """Where its instances differ by index, the kinds that each index may be."""
    listed: Sequence[int] = ()
    """The indexes that are used first. Any of them may be left out."""
    barred: frozenset[int] = frozenset()
    follows: Family | None = None
    """It has one instance on each instance of that family."""

    def range(self) -> Range:
        lower, upper = 0, None if self.singled is None else len(self.singled)
        for each in self.ranges:
            if each.cause is None or each.cause.holds:
                lower = max(lower, each.lower)
                if each.upper is not None and (upper is None or each.upper < upper):
                    upper = each.upper
        return Range(lower, upper)

    def indexes(self) -> Iterator[int]:
        """In the order in which they are used."""
        yield from self.listed
        taken = self.barred.union(self.listed)
        yield from (index for index in count() if index not in taken)

    def kinds_at(self, index: int) -> Sequence[Kind]:
        return self.kinds if self.singled is None else self.singled.get(index, ())

    @property
    def has_variants(self) -> bool:
        """Each instance may be selected or created."""
        return len(self.kinds) > (1 if self.singled is None else len(self.singled))


@define(eq=False, repr=False)
class Kind:
    """Instances of one family that differ in nothing but their names."""

    family: Family
    index: int | None = None
    selects: bool = False
    price: Score = ZERO
    needs: list[Need] = Factory(list)
    ports: dict[str, Port] = Factory(dict)
    reservations: tuple[Reservation, ...] = ()
    standing: Sequence[Tie] = ()
    """The relationships that an existing node already has."""

    def admits(self, demand: Demand) -> bool:
        if demand.excludes_self and demand.source.family is self.family:
            return False
        return (
            not self.reservations
            or demand.name == SELECTION
            or all(
                each.admits(demand.source) for each in self.reservations if each.cause.holds and demand.leads(each.via)
            )
        )


@define(eq=False, repr=False)
class Port:
    """A capability of a kind."""

    kind: Kind
    name: str
    limits: Mapping[Resource, Limit]

    def room(self) -> dict[Resource, Amount]:
        return {resource: limit.amount for resource, limit in self.limits.items() if limit.cause.holds}


class Targets:
    """Shared by all the demands that have the same choice."""

    __slots__ = ("families", "penalties")

    def __init__(self, penalties: Mapping[Port, Score]) -> None:
        self.penalties = penalties
        """The ports in file order, each with what one relationship to it adds to the score."""
        self.families = dict.fromkeys([port.kind.family for port in penalties])


class Verdict(enum.Enum):
    FAILS = enum.auto()
    PASSES = enum.auto()
    CONDITIONAL = enum.auto()


class Question(NamedTuple):
    """A filter cannot be judged until this requirement is decided."""

    replica: Replica
    requirement: str


Outgoing = Callable[["Replica", str], "Sequence[Tie] | None"]
"""The ties of one requirement of an instance, in order. None while they are undecided."""


class Filter(Protocol):
    named: Sequence[Family]
    """Those that it reads by name, and not along relationships."""

    def judge(self, tie: Tie, outgoing: Outgoing) -> Verdict | Question: ...


@define(eq=False, repr=False)
class Demand:
    """So many relationships from each instance of a kind, each to another instance."""

    source: Kind
    name: str
    assignment: int
    count: int
    targets: Targets
    takes: Mapping[Resource, Amount]
    cause: Cause | None = None
    is_optional: bool = False
    hosting: bool = False
    excludes_self: bool = False
    """Its own family is among the targets only because they are shared."""
    exclusive: Hashable = None
    """An instance takes at most one relationship of all the demands with this key."""
    filter: Filter | None = None
    takes_at: Mapping[Port, Mapping[Resource, Amount]] | None = None
    """Where the amounts depend on the target."""

    @property
    def optional(self) -> bool:
        return self.is_optional or (self.cause is not None and not self.cause.holds)

    def amounts(self, port: Port) -> Mapping[Resource, Amount]:
        return self.takes if self.takes_at is None else self.takes_at[port]

    def leads(self, via: Via) -> bool:
        """Whether a chain goes on along it."""
        if self.name == SELECTION:
            others = (each for need in self.source.needs if need.name != SELECTION for each in need.demands)
            return not any(each.leads(via) for each in others)
        return self.hosting if via is None else self.name in via


@define(eq=False, repr=False)
class Need:
    """Demands of one requirement that are alternatives, or else all take different targets."""

    source: Kind
    name: str
    demands: list[Demand]
    alternatives: bool = False
    is_read: bool = False
    """A filter may read through it."""

    @property
    def optional(self) -> bool:
        return all(demand.optional for demand in self.demands)

    @property
    def size(self) -> int:
        """The most relationships that one instance gets for it."""
        counts = [demand.count for demand in self.demands]
        return max(counts) if self.alternatives else sum(counts)


class Replica(NamedTuple):
    """One instance."""

    kind: Kind
    index: int  # type: ignore[assignment]

    @property
    def name(self) -> str:
        return f"{self.kind.family.name}_{self.index}"


class Tie(NamedTuple):
    """One relationship."""

    source: Replica
    demand: Demand
    target: Replica
    port: Port


class Past(NamedTuple):
    """A relationship of the previous plan that may be kept."""

    source: Family
    source_index: int
    requirement: str
    target: Family
    target_index: int

    @classmethod
    def of(cls, tie: Tie) -> Past:
        source, target = tie.source, tie.target
        return cls(source.kind.family, source.index, tie.demand.name, target.kind.family, target.index)


ITSELF = object()


@define(eq=False, repr=False)
class Scope:
    """What a domain is. Rules that mean the same share one."""

    via: Via
    domain_at: Callable[[Kind], Hashable] | None
    """A value, ITSELF for the instance, or None to go on along the chain. Without it, the domain is the machine."""


@define(eq=False, repr=False)
class Grouping:
    """Colocate or Separate."""

    cause: Cause
    members: Sequence[Family]
    scope: Scope
    together: bool
    strict: bool
    most_per_domain: int
    lenient: bool = False
    """A member with no domain is left out of the rule."""

    @property
    def via(self) -> Via:
        return self.scope.via


@define(eq=False, repr=False)
class Ranking:
    """Rules that mean the same share one."""

    via: Via
    penalties: Mapping[Family, int]
    unlisted: int
    """More than every penalty."""
    strict: bool


@define(eq=False, repr=False)
class Preference:
    cause: Cause
    members: Sequence[Family]
    ranking: Ranking

    @property
    def via(self) -> Via:
        return self.ranking.via


Rule = Grouping | Preference


class Reservation(NamedTuple):
    cause: Cause
    via: Via
    admits: Callable[[Kind], bool]


@define(eq=False, repr=False)
class Problem:
    objective: Objective
    families: list[Family]
    rules: list[Rule] = Factory(list)
    previous: list[Past] = Factory(list)


class Layout(NamedTuple):
    """An answer for some of the families and needs."""

    replicas: list[Replica]
    ties: list[Tie]
