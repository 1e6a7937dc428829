"""Exclusive: no instance is the target of two links of some demands, whatever their sources."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.solver.constraints.base import Constraint, Impossible, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class ExclusiveConstraint(Constraint):
    """Each demand is for one link, and has no alternative."""

    demands: Sequence[Demand]

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, self.demands)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _ExclusiveTracker:
        return _ExclusiveTracker([demand for demand in self.demands if demand in state.network.need_of], state)


class _ExclusiveTracker(Tracker):
    """Counts the links into each target."""

    def __init__(self, demands: Sequence[Demand], state: State) -> None:
        self.members = [demand.source for demand in demands]
        self._demands = demands
        self._state = state
        self._taken: Counter[Instance] = Counter()
        for demand in demands:
            state.link_hooks.setdefault(demand, []).append(self._count)

    def _count(self, link: Link, sign: int) -> None:
        self._taken[link.target] += sign
        if self._taken[link.target] > (1 if sign > 0 else 0):
            self._state.violations += sign

    def bound(self) -> Score:
        """Gives the pending links the best targets one by one, where they all have the same choice."""
        state, network = self._state, self._state.network
        demands = [demand for demand in self._demands if not network.is_optional(demand)]
        if not demands or any(demand.targets is not demands[0].targets for demand in demands):
            return 0
        wanted = sum(
            state.decision(source, demand).is_pending for demand in demands for source in state.instances(demand.source)
        )
        tiers = demands[0].targets.tiers
        extra = 0
        for tier in tiers:
            if not wanted:
                break
            limits = [network.most[port.template] for port in tier]
            used = wanted if None in limits else min(wanted, sum(filter(None, limits)))
            extra += used * (tier.penalty - tiers[0].penalty)
            wanted -= used
        if wanted:
            raise Impossible
        return extra

    def encode(self, model: ChainModel) -> None:
        flows: dict[InstanceGroup, list[Linear]] = {}
        for demand in self._demands:
            for arc in model.arcs_for.get(demand, ()):
                flows.setdefault(arc.target, []).append(arc.flow)
        for group, amounts in flows.items():
            model.program.at_most(total(amounts), group.count - (self._taken[group.single] if group.single else 0))
