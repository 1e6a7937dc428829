"""Acyclic: the links of some demands, such as those for hosting, form no cycle."""

from __future__ import annotations

from collections.abc import Collection

from attrs import field, frozen

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, Linear
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, PortList, Template
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


def acyclic_constraints(demands: Collection[Demand]) -> list[AcyclicConstraint]:
    """Returns a constraint for each set of these demands whose links could form a cycle."""
    sources = {demand.source for demand in demands}
    leads_to: dict[Template | PortList, list[Template | PortList]] = {}
    for demand in demands:
        for tier in demand.targets.tiers:
            if tier.port_list not in leads_to:
                leads_to[tier.port_list] = [port.template for port in tier.port_list.ports if port.template in sources]
            if leads_to[tier.port_list]:
                leads_to.setdefault(demand.source, []).append(tier.port_list)
    for source in sources:
        leads_to.setdefault(source, [])
    cycle_of = {step: number for number, cycle in enumerate(topological_order(leads_to).cycles) for step in cycle}
    on_cycle: dict[int, list[Demand]] = {}
    for demand in demands:
        number = cycle_of.get(demand.source)
        if number is not None and any(cycle_of.get(tier.port_list) == number for tier in demand.targets.tiers):
            on_cycle.setdefault(number, []).append(demand)
    return [AcyclicConstraint(dict.fromkeys(cycle)) for cycle in on_cycle.values() if not _only_shares_its_list(cycle)]


def ending_chain_constraints(demands: Collection[Demand], starts: Collection[Template]) -> list[AcyclicConstraint]:
    """Returns constraints that let no chain along these demands run into a cycle, if it begins at one of `starts`."""
    cycles = acyclic_constraints(demands)
    if all(demand.source in starts for cycle in cycles for demand in cycle.demands):
        return cycles
    return [AcyclicConstraint(demands, starts)]


def _only_shares_its_list(demands: list[Demand]) -> bool:
    """Whether the only cycle is a template that is on its own list of targets, and may not be one."""
    source = demands[0].source
    return all(demand.source is source and source in demand.excluded for demand in demands)


@frozen(eq=False)
class AcyclicConstraint(Constraint):
    """No instance can be reached from itself along links of these demands."""

    demands: Collection[Demand] = field(repr=False)
    starts: Collection[Template] | None = field(default=None, repr=False)
    """If given, only those cycles are forbidden that the links lead to from an instance of these templates."""

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, self.demands)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _AcyclicTracker:
        return _AcyclicTracker(self.demands, self.starts, state)


class _AcyclicTracker(Tracker):
    """Looks for a way back to its source whenever a link is made."""

    def __init__(self, demands: Collection[Demand], starts: Collection[Template] | None, state: State) -> None:
        self.members = [demand.source for demand in demands]
        self._demands = demands
        self._starts = starts
        self._state = state
        self._forbidden = 0
        self._onward: dict[Instance, list[Link]] = {}
        self._closing: set[Link] = set()
        """The links that closed a cycle when they were made."""
        state.individual.update(self.members)
        for demand in demands:
            state.link_hooks.setdefault(demand, []).append(self._count)

    def _count(self, link: Link, sign: int) -> None:
        if sign > 0:
            if self._reaches(link.target, link.source):
                self._closing.add(link)
            self._onward.setdefault(link.source, []).append(link)
        else:
            self._onward[link.source].remove(link)
            opened = [
                other for other in self._closing if other is link or not self._reaches(other.target, other.source)
            ]
            self._closing.difference_update(opened)
        forbidden = sum(self._is_reached_from_a_start(closing.source) for closing in self._closing)
        self._state.violations += forbidden - self._forbidden
        self._forbidden = forbidden

    def _is_reached_from_a_start(self, goal: Instance) -> bool:
        starts = self._starts
        return starts is None or any(
            self._reaches(source, goal) for source in self._onward if source.template in starts
        )

    def _reaches(self, start: Instance, goal: Instance) -> bool:
        waiting, seen = [start], {start}
        while waiting and goal not in seen:
            for link in self._onward.get(waiting.pop(), ()):
                if link.target not in seen:
                    seen.add(link.target)
                    waiting.append(link.target)
        self._state.effort += len(seen)
        return goal in seen

    def encode(self, model: ChainModel) -> None:
        """Gives each instance a height that is above those of its targets (Miller, Tucker and Zemlin)."""
        edges: list[tuple[InstanceGroup, InstanceGroup, Linear]] = [
            (model.group_of(link.source), model.group_of(link.target), Linear(1))
            for links in self._onward.values()
            for link in links
        ]
        for demand in self._demands:
            edges += [(arc.source, arc.target, arc.flow) for arc in model.arcs_for.get(demand, ())]
        edges = [(source, target, flow) for source, target, flow in edges if source.most == target.most == 1]
        groups = dict.fromkeys(group for source, target, _ in edges for group in (source, target))
        height = {group: model.program.variable(0, len(groups)) for group in groups}
        is_reached = {
            group: ONE if self._starts is None or group.template in self._starts else model.program.variable(0, 1)
            for group in groups
        }
        for source, target, flow in edges:
            is_followed = flow + is_reached[source] - 1
            model.program.at_most(is_followed, is_reached[target])
            model.program.at_most(height[target] + 1 + (is_followed - 1) * (len(groups) + 1), height[source])
