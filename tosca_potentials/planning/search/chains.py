"""Follows chains: those of a layout, and all those that a kind could have."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from tosca_potentials.planning.search.problem import (
    ITSELF,
    Demand,
    Kind,
    Ranking,
    Replica,
    Scope,
    Targets,
    Tie,
    Via,
)

TiesOf = Mapping[Replica, Sequence[Tie]]


def by_source(ties: Iterable[Tie]) -> dict[Replica, list[Tie]]:
    grouped: dict[Replica, list[Tie]] = {}
    for tie in ties:
        grouped.setdefault(tie.source, []).append(tie)
    return grouped


def ties_named(ties: TiesOf, replica: Replica, requirement: str) -> list[Tie]:
    """In the order of their assignments."""
    named = [tie for tie in ties.get(replica) or replica.kind.standing if tie.demand.name == requirement]
    return sorted(named, key=lambda tie: tie.demand.assignment) if len(named) > 1 else named


def chain(ties: TiesOf, replica: Replica, via: Via) -> list[Replica]:
    """The instance, its host and so on. On a cycle, it ends before the first repeat."""
    found = {replica: None}
    while True:
        for tie in ties.get(replica) or replica.kind.standing:
            if tie.demand.leads(via) and tie.target not in found:
                replica = tie.target
                found[replica] = None
                break
        else:
            return list(found)


def domain_of(scope: Scope, replicas: Sequence[Replica]) -> Hashable:
    """None if the chain has none."""
    if scope.domain_at is None:
        return replicas[-1]
    for replica in replicas:
        if (domain := scope.domain_at(replica.kind)) is not None:
            return replica if domain is ITSELF else domain
    return None


def penalty_of(ranking: Ranking, replicas: Iterable[Replica]) -> int:
    return min([ranking.penalties.get(replica.kind.family, ranking.unlisted) for replica in replicas])


def leading(kind: Kind, via: Via) -> list[Demand]:
    return [demand for need in kind.needs for demand in need.demands if demand.leads(via)]


def may_end(kind: Kind, via: Via) -> bool:
    """Whether a chain can end at an instance of this kind."""
    if any(tie.demand.leads(via) for tie in kind.standing):
        return False
    return not any(
        all(each.leads(via) for each in need.demands) and not need.optional
        if need.alternatives
        else any(each.leads(via) and not each.optional for each in need.demands)
        for need in kind.needs
    )


def reachable(starts: Iterable[Kind | Targets], via: Via, scope: Scope | None = None) -> Iterator[Kind]:
    """Every kind that chains from there can include. With a scope, they stop where they have a domain."""
    seen = dict.fromkeys(starts)
    waiting = list(seen)
    for each in waiting:
        onward: list[Kind | Targets]
        if isinstance(each, Targets):
            onward = [port.kind for port in each.penalties]
        else:
            yield each
            if scope and scope.domain_at and scope.domain_at(each) is not None:
                continue
            onward = next_steps(each, via)
        fresh = dict.fromkeys(other for other in onward if other not in seen)
        seen |= fresh
        waiting += fresh


def next_steps(kind: Kind, via: Via) -> list[Kind | Targets]:
    standing = [tie.target.kind for tie in kind.standing if tie.demand.leads(via)]
    return [*standing, *(demand.targets for demand in leading(kind, via))]


class Hopes:
    """The least penalty that a chain from each kind can have."""

    def __init__(self) -> None:
        self._known: dict[tuple[Ranking, Kind | Targets], int] = {}

    def at(self, ranking: Ranking, kind: Kind) -> int:
        own = ranking.penalties.get(kind.family, ranking.unlisted)
        return min([own, *(self._from(ranking, step) for step in next_steps(kind, ranking.via))]) if own else 0

    def _from(self, ranking: Ranking, start: Kind | Targets) -> int:
        if (ranking, start) not in self._known:
            kinds = reachable([start], ranking.via)
            penalties = (ranking.penalties.get(kind.family, ranking.unlisted) for kind in kinds)
            self._known[ranking, start] = min(penalties, default=ranking.unlisted)
        return self._known[ranking, start]
