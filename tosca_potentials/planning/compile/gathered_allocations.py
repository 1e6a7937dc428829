"""Has a relationship that hands its target down take, in one piece, what the inner instances are certain to take there.

That changes no plan's validity. It lets the search see the size of a substituted instance when it chooses the host, as
it would if the inner instances were written out.
"""

from __future__ import annotations

from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.variants import Variant
from tosca_potentials.solver.elements import Demand, Need, Targets


class GatheredAllocations:
    """Moves amounts from inner demands to the outer ones that decide their targets, from the inside out."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._port_names: dict[Targets, str | None] = {}

    def compile(self) -> None:
        compilation = self._compilation
        if compilation.request.is_partial or len(compilation.services) == 1:
            return
        for demand, origin in reversed(compilation.demands.items()):
            if origin.is_standing or not compilation.amounts.get(demand) or demand in compilation.amounts_by_port:
                continue
            number, leader = _certain_number(origin.variant), origin.leader or self._leader_of_selected_target(demand)
            if number and leader is not None and self._ends_on_the_same_port(demand, leader):
                self._move(demand, leader, number)

    def _leader_of_selected_target(self, demand: Demand) -> Need | None:
        """Returns the outer need, if a demand must lead to the one inner instance that stands for that need's target."""
        compilation = self._compilation
        origin = compilation.demands[demand]
        if origin.variant.service.owner is None or demand.is_optional or demand.count != 1:
            return None
        targets = {compilation.ports[port].variant for _, port in demand.ends()}
        has_alternatives = any(len(need.demands) > 1 for need in origin.variant.needs[demand.name])
        if has_alternatives or len(targets) != 1:
            return None
        selections = targets.pop().needs.get(SELECTION)
        return compilation.demands[selections[0].demands[0]].leader if selections else None

    def _ends_on_the_same_port(self, demand: Demand, leader: Need) -> bool:
        names = {self._port_name(other.targets) for other in (demand, *leader.demands)}
        return len(names) == 1 and None not in names

    def _port_name(self, targets: Targets) -> str | None:
        """Returns the name that all these ports have. None if they differ, or if links may end on parts of a node."""
        if targets not in self._port_names:
            ports = [port for tier in targets.tiers for port in tier]
            names = {None if self._compilation.ports[port].entered_through else port.name for port in ports}
            self._port_names[targets] = names.pop() if len(names) == 1 else None
        return self._port_names[targets]

    def _move(self, demand: Demand, leader: Need, number: int) -> None:
        compilation = self._compilation
        moved = compilation.amounts.pop(demand)
        for outer in leader.demands:
            compilation.amounts.setdefault(outer, {})
            for amounts in compilation.all_amounts(outer):
                for resource, amount in moved.items():
                    amounts[resource] = amounts.get(resource, 0) + amount * number


def _certain_number(variant: Variant) -> int:
    """Returns how many instances a variant has whenever its service is in the plan, or 0 if that is open."""
    planned = variant.planned
    if planned.count.lower != planned.count.upper:
        return 0
    if variant.index is None:
        return planned.count.lower if len(planned.variants) == 1 else 0
    indexes = {other.index for other in planned.variants}
    has_one_for_each_index = len(indexes) == len(planned.variants) == planned.count.lower
    return 1 if has_one_for_each_index else 0
