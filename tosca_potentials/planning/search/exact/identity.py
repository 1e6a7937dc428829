"""Which families must be modelled instance by instance. The others are only counted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from tosca_potentials.planning.search.chains import leading, next_steps, reachable
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import (
    ITSELF,
    SELECTION,
    Demand,
    Family,
    Grouping,
    Kind,
    Port,
    Scope,
    Targets,
    Via,
)


def individuals(part: Part) -> set[Family]:
    return {*_by_needs(part), *_by_capacity(part), *_by_chains(part), *_by_history(part)}


def _by_needs(part: Part) -> Iterator[Family]:
    read: dict[Targets, None] = {}
    wide: dict[Targets, None] = {}
    for need in part.needs:
        family = need.source.family
        if need.is_read or (len(need.demands) > 1 and not need.alternatives):
            yield family
            wide |= {demand.targets: None for demand in need.demands if len(need.demands) > 1}
        for demand in need.demands:
            if demand.filter or family in demand.targets.families or demand in part.split.may_host_itself:
                yield family
            if demand.filter or need.is_read or demand in part.split.may_host_itself:
                read[demand.targets] = None
            if demand.count > 1 or demand.exclusive is not None:
                wide[demand.targets] = None
    for targets in read:
        yield from targets.families
    for need in part.needs:
        if len(need.demands) > 1 and not need.alternatives:
            yield from (family for demand in need.demands for family in demand.targets.families)
    for targets in wide:
        ports = Counter(port.kind for port in targets.penalties)
        yield from (kind.family for kind, number in ports.items() if number > 1)


def _by_capacity(part: Part) -> Iterator[Family]:
    """Counting is enough where every relationship into a capability takes the same."""
    askers: dict[tuple[Targets, object], Demand] = {}
    for demand in part.demands:
        askers[demand.targets, (demand.takes_at and demand) or frozenset(demand.takes.items())] = demand
    first: dict[Port, object] = {}
    selected: dict[tuple[Targets, str], bool] = {}
    for demand in askers.values():
        for port in demand.targets.penalties:
            if port.kind.selects:
                candidates = selection_of(port.kind).targets
                if (candidates, port.name) not in selected:
                    nodes = [each.kind for each in candidates.penalties]
                    shared = [each for each in nodes if each.ports[port.name].room() or each.reservations]
                    selected[candidates, port.name] = bool(shared)
                    yield from (each.family for each in shared)
                if selected[candidates, port.name]:
                    yield port.kind.family
            elif port.limits:
                taken = [demand.amounts(port).get(resource, 0) for resource in port.room()]
                if first.setdefault(port, taken) != taken:
                    yield port.kind.family


def selection_of(kind: Kind) -> Demand:
    return next(need for need in kind.needs if need.name == SELECTION).demands[0]


def _by_chains(part: Part) -> Iterator[Family]:
    starts: dict[tuple[Via, Scope | None], dict[Kind | Targets, None]] = {}
    for rule in part.rules:
        steps = (step for family in rule.members for kind in family.kinds for step in next_steps(kind, rule.via))
        key = rule.via, rule.scope if isinstance(rule, Grouping) else None
        starts.setdefault(key, {}).update(dict.fromkeys(steps))
    for (via, scope), steps_from in starts.items():
        for kind in reachable(steps_from, via, scope):
            domain = scope and (scope.domain_at(kind) if scope.domain_at else ITSELF)
            if domain is ITSELF or (domain is None and leading(kind, via)):
                yield kind.family


def _by_history(part: Part) -> Iterator[Family]:
    """Where each of a fixed number of sources has one target, it is enough to count those that stay with each."""
    yield from (past.target for past in part.previous)
    for family, name in dict.fromkeys((past.source, past.requirement) for past in part.previous):
        demands = [each for kind in family.kinds for need in kind.needs if need.name == name for each in need.demands]
        if family in part.split.spans.variable or len(demands) > 1 or demands[0].count > 1:
            yield family
    yield from (key[0] for key, number in Counter(past[:3] for past in part.previous).items() if number > 1)
