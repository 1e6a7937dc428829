"""Uses: some link of some demands ends on one of some ports. It asks what a choice would be worth."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from attrs import frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Impossible, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ONE, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Port
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Decision, Link, Remedy, State
from tosca_potentials.solver.ties import Ties

_MOST_SUGGESTED = 8


@frozen(eq=False)
class UsesConstraint(Constraint):
    """At least one link of these demands ends on one of these ports."""

    demands: Sequence[Demand]
    ports: Collection[Port]

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, self.demands)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _UsesTracker:
        return _UsesTracker(self, state)


class _UsesTracker(Tracker):
    """Counts such links, and suggests their targets while there is none."""

    def __init__(self, rule: UsesConstraint, state: State) -> None:
        self._demands = [demand for demand in rule.demands if demand in state.network.need_of]
        self.members = list(dict.fromkeys(demand.source for demand in self._demands))
        self._ports = rule.ports
        self._state = state
        self._links = 0
        state.distinct.update(port.template for port in rule.ports)
        for demand in self._demands:
            state.link_hooks.setdefault(demand, []).append(self._count)
        for template in self.members:
            state.suggesters.setdefault(template, []).insert(0, self._targets)
        self._update()

    def _count(self, link: Link, sign: int) -> None:
        if link.port in self._ports:
            self._links += sign
            self._update()

    def _update(self) -> None:
        is_unused = int(not self._links)
        self._state.score += self._state.objective.shortfall * (is_unused - self.faults)
        self.faults = is_unused
        if is_unused:
            self._state.unmet[self._remedies] = None
        else:
            self._state.unmet.pop(self._remedies, None)

    def _remedies(self) -> list[Remedy]:
        return [Remedy(self.members)]

    def _targets(self, decision: Decision) -> Iterator[Instance]:
        state = self._state
        if self.faults and any(demand in self._demands for demand in decision.demands):
            for port in self._ports:
                yield from sorted(state.instances(port.template), key=lambda target: len(state.incoming(target)))[
                    :_MOST_SUGGESTED
                ]
                if port.template in state.variable:
                    yield state.next_instance(port.template)

    def calls_for_instances(self) -> list[CallForInstances]:
        return [CallForInstances(self.members, 1)]

    def bound(self) -> Score:
        if not any(port in self._ports for demand in self._demands for _, port in demand.ends()):
            raise Impossible
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        arcs = (arc for demand in self._demands for arc in model.arcs_for.get(demand, ()))
        model.program.at_most(ONE, total(arc.flow for arc in arcs if arc.port in self._ports) + self._links)
