"""Capacity: the links into a port take no more of each resource than it has."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Assumption, Demand, Instance, Port, Template
from tosca_potentials.solver.objective import Amount
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView

Resource = Hashable
Amounts = Mapping[Resource, Amount]
"""Every amount is above 0."""


@frozen
class Limit:
    """How much a port has of one resource."""

    amount: Amount
    assumption: Assumption | None = None


@frozen(eq=False)
class Forward:
    """Says that what arrives at a port is also taken from another: that of the instance which it stands for."""

    ports: Mapping[Template, Port]
    """The other port, by its template."""
    demand: Demand | None = None
    """Leads to the other instance. Without one, `ports` has a single template, which has a single instance."""
    is_own: bool = False
    """The other port is on the same instance."""


@frozen(eq=False, slots=False)
class CapacityConstraint(Constraint):
    """All capacities of a problem. A resource for which a port has no limit is unlimited there."""

    limits: Mapping[Port, Mapping[Resource, Limit]] = field(repr=False)
    amounts: Mapping[Demand, Amounts] = field(repr=False)
    """What each link takes. Where that depends on the port, this is the least."""
    amounts_by_port: Mapping[Demand, Mapping[Port, Amounts]] = field(default=Factory(dict), repr=False)
    forwards: Mapping[Port, Sequence[Forward]] = field(default=Factory(dict), repr=False)

    @cached_property
    def forwarding(self) -> frozenset[Demand | None]:
        """The demands along which loads are forwarded."""
        return frozenset(forward.demand for forwards in self.forwards.values() for forward in forwards)

    def taken(self, demand: Demand, port: Port) -> Amounts:
        by_port = self.amounts_by_port.get(demand)
        return self.amounts[demand] if by_port is None else by_port[port]

    def resources(self, demand: Demand) -> frozenset[Resource]:
        by_port = self.amounts_by_port.get(demand, {})
        return frozenset(self.amounts[demand]).union(*by_port.values())

    def assumptions(self, templates: Collection[Template]) -> Iterator[Assumption]:
        for port, limits in self.limits.items():
            if port.template in templates:
                yield from (limit.assumption for limit in limits.values() if limit.assumption)

    def tie(self, ties: Ties) -> None:
        is_limited: dict[tuple[Hashable, frozenset[Resource]], bool] = {}

        def join_ports(owner: Hashable, ports: Iterable[Port], resources: frozenset[Resource]) -> bool:
            """Joins the ports that limit these resources to their list or forward, and says whether there are any."""
            key = owner, resources
            if key not in is_limited:
                shared: list[Hashable] = []
                for port in ports:
                    limits = self.limits.get(port, {})
                    if any(ties.network.holds(limits[name].assumption) for name in limits if name in resources):
                        shared.append(port)
                    for forward in self.forwards.get(port, ()):
                        if join_ports(id(forward.ports), forward.ports.values(), resources):
                            shared.append((id(forward.ports), resources))
                            ties.join_demands(key, filter(None, [forward.demand]))
                is_limited[key] = bool(shared)
                ties.join(key, shared)
            return is_limited[key]

        for demand in self.amounts:
            if demand in ties.network.need_of:
                need, resources = ties.network.need_of[demand], self.resources(demand)
                lists = [tier.port_list for tier in demand.targets.tiers]
                if shared := [(listed, resources) for listed in lists if join_ports(listed, listed.ports, resources)]:
                    ties.join(need, shared)
                    ties.concern(self, need)

    def track(self, state: State, domains: DomainMaps) -> _CapacityTracker:
        return _CapacityTracker(self, state)


class _CapacityTracker(Tracker):
    """Keeps what is free of each resource, at each port of each instance."""

    def __init__(self, capacity: CapacityConstraint, state: State) -> None:
        self._capacity = capacity
        self._state = state
        self._limits: dict[Port, dict[Resource, Amount]] = {}
        self._room: dict[tuple[Instance, Port], dict[Resource, Amount]] = {}
        self._forwarded: dict[Instance, dict[Port, dict[Resource, Amount]]] = {}
        """What has arrived at the ports that forward it."""
        for demand in (demand for need in state.needs for demand in need.demands):
            if demand in capacity.amounts:
                state.link_hooks.setdefault(demand, []).append(self._count)
                state.gauges[demand] = partial(self._free_share, demand)
                state.distinct.update(port.template for port in capacity.amounts_by_port.get(demand, ()))
            if demand in capacity.forwarding:
                state.link_hooks.setdefault(demand, []).append(self._count_forwarded)
                state.individual.add(demand.source)
        state.size_readers.append(self._sizes)
        state.fullness = self._fullness

    def _limits_of(self, port: Port) -> dict[Resource, Amount]:
        limits = self._limits.get(port)
        if limits is None:
            holds, stated = self._state.network.holds, self._capacity.limits.get(port, {})
            limits = self._limits[port] = {
                name: limit.amount for name, limit in stated.items() if holds(limit.assumption)
            }
        return limits

    def _sizes(self, port: Port) -> Mapping[Hashable, Amount]:
        return self._limits_of(port) | dict.fromkeys(self._capacity.forwards.get(port, ()), 0)

    def _fullness(self, instance: Instance, port: Port) -> float:
        limits, room = self._limits_of(port), self._own_room(instance, port)
        shares = [1 - room[resource] / limit for resource, limit in limits.items() if limit]
        return float(sum(shares)) / len(shares) if shares else 0.0

    def _own_room(self, instance: Instance, port: Port) -> Mapping[Resource, Amount]:
        return self._room.get((instance, port)) or self._limits_of(port)

    def _other_port(self, instance: Instance, forward: Forward) -> tuple[Instance, Port] | None:
        """Returns the port that also bears what arrives at one of an instance's, if that is decided."""
        if forward.demand is None:
            [(template, other)] = forward.ports.items()
            return instance if forward.is_own else template.instance(0), other
        decisions = self._state.decisions(instance)
        links = [link for decision in decisions for link in decision.links if link.demand is forward.demand]
        return (links[0].target, forward.ports[links[0].target.template]) if links else None

    def _other_ports(self, instance: Instance, port: Port) -> Iterator[tuple[Instance, Port]]:
        return filter(None, (self._other_port(instance, forward) for forward in self._capacity.forwards.get(port, ())))

    def _free_share(self, demand: Demand, target: Instance, port: Port) -> float | None:
        """Returns the least share of any resource that a link would leave free, or None if it does not fit."""
        limits: Mapping[Resource, Amount] = self._limits_of(port)
        room: Mapping[Resource, Amount] = self._room.get((target, port), limits)
        if port in self._capacity.forwards:
            room = self._room_with_forwards(target, port)
            limits = {resource: max(limits.get(resource, 0), amount) for resource, amount in room.items()}
        least = 1.0
        for resource, amount in self._capacity.taken(demand, port).items():
            if resource in room:
                left = room[resource] - amount
                if left < 0:
                    return None
                share = left / limits[resource]
                if share < least:
                    least = float(share)
        return least

    def _count(self, link: Link, sign: int) -> None:
        self._charge(link.target, link.port, self._capacity.taken(link.demand, link.port), sign)

    def _count_forwarded(self, link: Link, sign: int) -> None:
        for port, load in self._forwarded.get(link.source, {}).items():
            for forward in self._capacity.forwards[port]:
                if forward.demand is link.demand:
                    self._charge(link.target, forward.ports[link.target.template], load, sign)

    def _charge(self, instance: Instance, port: Port, amounts: Amounts, sign: int) -> None:
        room = self._room.get((instance, port))
        if room is None:
            room = self._room[instance, port] = dict(self._limits_of(port))
        self._state.effort += 2
        for resource, amount in amounts.items():
            before = room.get(resource)
            if before is not None:
                after = room[resource] = before - amount * sign
                if (after < 0) != (before < 0):
                    self._state.violations += sign
        if port in self._capacity.forwards:
            load = self._forwarded.setdefault(instance, {}).setdefault(port, {})
            for resource, amount in amounts.items():
                load[resource] = load.get(resource, 0) + amount * sign
            for other in self._other_ports(instance, port):
                self._charge(*other, amounts, sign)

    def add_to_packing(self, view: PackingView) -> None:
        view.set_sizes(lambda demand: self._capacity.amounts.get(demand, {}), self._room_with_forwards)

    def _room_with_forwards(self, instance: Instance, port: Port) -> Mapping[Resource, Amount]:
        room = dict(self._own_room(instance, port))
        for other in self._other_ports(instance, port):
            for resource, amount in self._room_with_forwards(*other).items():
                room[resource] = min(amount, room.get(resource, amount))
        return room

    def encode(self, model: ChainModel) -> None:
        arriving: _Loads = {}
        for arc in model.arcs:
            if arc.demand in self._capacity.amounts:
                for resource, amount in self._capacity.taken(arc.demand, arc.port).items():
                    arriving.setdefault((arc.target, arc.port, resource), []).append(arc.flow * amount)
        loads: _Loads = {}
        for instance, by_port in self._forwarded.items():
            for port, load in by_port.items():
                for forward in self._capacity.forwards[port]:
                    if self._state.is_present(instance) and not self._other_port(instance, forward):
                        for resource, amount in load.items():
                            self._encode_forward(
                                model, forward, (model.group_of(instance), port, resource), Linear(amount), arriving
                            )
        while arriving:
            batch, arriving = arriving, {}
            for key, amounts in batch.items():
                loads.setdefault(key, []).extend(amounts)
                for forward in self._capacity.forwards.get(key[1], ()):
                    self._encode_forward(model, forward, key, total(amounts), arriving)
        for (group, port, resource), amounts in loads.items():
            room = self._own_room(group.single, port) if group.single else self._limits_of(port)
            if resource in room:
                model.program.at_most(total(amounts), group.count * room[resource])

    def _encode_forward(self, model: ChainModel, forward: Forward, key: _Load, load: Linear, arriving: _Loads) -> None:
        """Passes a load on to the port that also bears it, or splits it among those that may be chosen."""
        group, _, resource = key
        program = model.program
        arcs = model.open_arcs(group, [forward.demand]) if forward.demand else None
        if arcs is None:
            if other := self._other_port(group.single or group.template.instance(0), forward):
                bearer = group if forward.is_own else model.group_of(other[0])
                arriving.setdefault((bearer, other[1], resource), []).append(load)
            return
        unit = program.unit_of(load)
        most = program.upper(load * (1 / unit))
        parts = []
        for arc in arcs:
            parts.append(program.variable(0, most))
            program.at_most(parts[-1], arc.flow * most)
            arriving.setdefault((arc.target, forward.ports[arc.target.template], resource), []).append(parts[-1] * unit)
        unlinked = group.count - total(arc.flow for arc in arcs)
        program.at_most(load * (1 / unit), total(parts) + unlinked * most)


_Load = tuple[InstanceGroup, Port, Resource]
_Loads = dict[_Load, list[Linear]]
