"""Finds the targets that a best layout can do without, because enough others are just like them and no dearer."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from operator import le

from tosca_potentials.planning.search.chains import chain, domain_of, penalty_of
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import Family, Grouping, Kind, Level, Ranking, Replica, Scope, Targets
from tosca_potentials.values.scalars import Amount


def spares(part: Part, share: float = 1) -> set[Family]:
    """With a `share` below 1 it keeps fewer than are proven to be enough."""
    if any(demand.filter or demand.takes_at for demand in part.demands):
        return set()
    spans, place = part.split.spans, part.split.objective.place[Level.COST]
    asked: dict[Targets, int] = {}
    for demand in part.demands:
        sources = spans[demand.source.family].most if demand.source.index is None else 1
        asked[demand.targets] = asked.get(demand.targets, 0) + sources * demand.count
    offers: dict[Kind, list[tuple[Targets, Hashable, Amount]]] = {}
    for targets in asked:
        for port, penalty in targets.penalties.items():
            offers.setdefault(port.kind, []).append(
                (targets, (port.name, penalty[:place], penalty[place + 1 :]), penalty[place])
            )
    views = dict.fromkeys(rule.scope if isinstance(rule, Grouping) else rule.ranking for rule in part.rules)
    stood_on = {each.kind for kind in offers for view in views for each in chain({}, Replica(kind, 0), view.via)[1:]}
    alike: dict[tuple[tuple[Targets, ...], Hashable], list[tuple[tuple[Amount, ...], Family]]] = {}
    for kind, listed in offers.items():
        family = kind.family
        is_decided = family in spans.variable
        is_tied = (
            family in part.split.ruled or family in spans.remembered or family in spans.followers or family.follows
        )
        if not (
            is_tied or kind in stood_on or kind.needs or len(family.kinds) > 1 or (is_decided and spans[family].least)
        ):
            rooms = tuple((port.name, *port.room().items()) for port in kind.ports.values() if port.limits)
            seen = tuple(each for view in views for each in _as_seen(view, kind))
            price = kind.price if is_decided else ()
            key = tuple(each[1] for each in listed), rooms, seen, kind.reservations, is_decided
            costs = (*price, *(each[2] for each in listed))
            alike.setdefault((tuple(each[0] for each in listed), key), []).append((costs, family))
    spare = set()
    for (choices, _), members in alike.items():
        wanted = max(sum(asked[each] for each in set(choices)) * share, 1)
        members.sort(key=lambda member: member[0])
        dearest = members[0][0]
        for costs, family in members:
            if wanted > 0:
                wanted -= spans[family].most
                dearest = tuple(map(max, dearest, costs))
            elif share < 1 or all(map(le, dearest, costs)):
                spare.add(family)
    return spare


def _as_seen(view: Scope | Ranking, kind: Kind) -> Iterator[Hashable]:
    own = Replica(kind, kind.index or 0)
    replicas = chain({}, own, view.via)
    if isinstance(view, Ranking):
        yield penalty_of(view, replicas)
    else:
        domain = domain_of(view, replicas)
        yield domain == own, None if domain == own else domain
