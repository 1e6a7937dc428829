"""The order in which a construction tries the targets of a link. No order visits every target unless it must."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import gcd

from attrs import Factory, define

from tosca_potentials.solver.elements import Demand, Instance, PortList, Tier
from tosca_potentials.solver.network import Seat
from tosca_potentials.solver.solution import Solution

_FEW_SEATS = 32
"""So few are sorted each time."""
_NEIGHBOURS = 8
_NEWEST = 100
_GOLDEN_SECTION = 0.618


class TargetOrder(enum.Enum):
    """The orders in which the targets of a link are tried."""

    LEAST_USED = enum.auto()
    """Spreads the links evenly, in the order of the list."""
    FIRST_FIT = enum.auto()
    """Stays with the last target, and then tries the newest."""
    BEST_FIT = enum.auto()
    """Tries first the targets that a link would fill most."""


@define
class Spread:
    """What keeps links evenly spread, also over components that share their targets."""

    loads: Counter[Instance] = Factory(Counter)
    """The links of other components into each instance."""
    cursors: dict[PortList, int] = Factory(dict)
    """The seat of each list that was offered last."""


class Candidates:
    """Yields the present seats of a tier that have room for a link."""

    def __init__(self, solution: Solution, order: TargetOrder, spread: Spread, nearby: Collection[Instance]) -> None:
        self._solution = solution
        self._state = solution.state
        self._order = order
        self._spread = spread
        self._nearby = nearby

    def with_room(self, demand: Demand, tier: Tier, reach: int | None) -> Iterator[Seat]:
        """Looks at no more than `reach` seats, if that is given."""
        seats = self._solution.seats(tier.port_list)
        gauge, state = self._state.gauges.get(demand), self._state
        if self._order is TargetOrder.BEST_FIT and reach is not None:
            yield from self._by_fit(demand, tier, seats, reach)
            return
        ordered: Iterator[Seat] | Sequence[Seat]
        if len(seats) > _FEW_SEATS:
            ordered = self._from_cursor(tier.port_list, seats, reach)
        elif self._order is TargetOrder.LEAST_USED and len(seats) > 1:
            ordered = sorted(seats, key=self._use)
            state.effort += len(seats) / 2
        else:
            ordered = list(seats)
        mask, excluded = tier.mask, demand.excluded
        for seat in ordered:
            target, port, position = seat
            state.effort += 1
            is_offered = (mask is None or mask >> position & 1) and target.template not in excluded
            if is_offered and (gauge is None or gauge(target, port) is not None):
                yield seat

    def newest_with_room(self, demand: Demand, tier: Tier) -> Iterator[Seat]:
        """Looks at the seats that were added last, which are the likeliest to have room."""
        gauge = self._state.gauges.get(demand)
        for target, port, position in self._solution.seats(tier.port_list)[: -_NEWEST - 1 : -1]:
            self._state.effort += 1.5
            is_offered = tier.has(position) and target.template not in demand.excluded
            if is_offered and (gauge is None or gauge(target, port) is not None):
                yield target, port, position

    def _use(self, seat: Seat) -> tuple[int, int, int]:
        target, _, position = seat
        return len(self._state.incoming(target)) + self._spread.loads.get(target, 0), position, target.number

    def _from_cursor(self, port_list: PortList, seats: Sequence[Seat], reach: int | None) -> Iterator[Seat]:
        """Yields the seats after the cursor, then the newest, and then all in strides, which soon meets every kind."""
        cursors, size = self._spread.cursors, len(seats)
        start = cursors.get(port_list, -1) + (self._order is TargetOrder.LEAST_USED)
        for place in range(start, start + 3):
            cursors[port_list] = place % size
            yield seats[place % size]
        if self._order is not TargetOrder.LEAST_USED:
            for place in range(size - 1, size - 1 - _NEIGHBOURS, -1):
                cursors[port_list] = place
                yield seats[place]
        stride = int(size * _GOLDEN_SECTION)
        while gcd(stride, size) != 1:
            stride += 1
        place = start
        for _ in range(size if reach is None else min(size, reach)):
            cursors[port_list] = place = (place + stride) % size
            yield seats[place]

    def _by_fit(self, demand: Demand, tier: Tier, seats: Sequence[Seat], reach: int) -> list[Seat]:
        """Returns those of the nearby seats, and of a sample of the others, that have room: the tightest first."""
        port_list, state = tier.port_list, self._state
        if len(seats) <= reach:
            sample = list(seats)
        else:
            sample = list(self._from_cursor(port_list, seats, reach))
            for target in self._nearby:
                if state.is_present(target):
                    positions = port_list.positions.get(target.template, ())
                    sample += [(target, port_list.ports[position], position) for position in positions]
        gauge = state.gauges.get(demand)
        fits: dict[Seat, float] = {}
        for seat in sample:
            target, port, position = seat
            if tier.has(position) and target.template not in demand.excluded:
                free = gauge(target, port) if gauge else 0.0
                if free is not None:
                    fits[seat] = free
        state.effort += 2 * len(sample)
        return sorted(fits, key=fits.__getitem__)
