"""Lets a draft select only nodes that have room for what will be put on the selecting instance."""

from __future__ import annotations

from collections.abc import Iterable
from math import ceil

from tosca_potentials.planning.search.ledger import Seat
from tosca_potentials.planning.search.problem import SELECTION, Demand, Kind, Replica, Resource, Tie
from tosca_potentials.planning.search.spans import Spans
from tosca_potentials.values.scalars import Amount


class Shares:
    """Each instance of a `select` template is expected to get an even share of what can go nowhere else."""

    def __init__(self, spans: Spans, demands: Iterable[Demand]) -> None:
        self._expected: dict[Kind, dict[tuple[str, Resource], Amount]] = {}
        self._guests: dict[Kind, list[Demand]] = {}
        self._promised: dict[tuple[Replica, str, Resource], Amount] = {}
        for demand in demands:
            if len(demand.targets.families) == 1 and not demand.optional:
                port = next(iter(demand.targets.penalties))
                if port.kind.selects:
                    links = demand.count * spans[demand.source.family].least
                    number = ceil(links / max(spans[port.kind.family].least, 1))
                    self._guests.setdefault(port.kind, []).append(demand)
                    expected = self._expected.setdefault(port.kind, {})
                    for resource, amount in demand.takes.items():
                        expected[port.name, resource] = expected.get((port.name, resource), 0) + amount * number

    def fit(self, demand: Demand, seat: Seat) -> bool:
        if demand.name != SELECTION or demand.source not in self._expected:
            return True
        node = seat.replica
        for (name, resource), amount in self._expected[demand.source].items():
            room = node.kind.ports[name].room().get(resource)
            if room is not None and room < amount + self._promised.get((node, name, resource), 0):
                return False
        return all(map(node.kind.admits, self._guests[demand.source]))

    def promise(self, tie: Tie) -> None:
        for (name, resource), amount in (
            self._expected.get(tie.source.kind, {}).items() if tie.demand.name == SELECTION else ()
        ):
            self._promised[tie.target, name, resource] = self._promised.get((tie.target, name, resource), 0) + amount
