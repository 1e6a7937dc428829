"""In order: of two optional demands of one instance, the later has its link only if the earlier has."""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class InOrderConstraint(Constraint):
    """Each demand is for one link, and their source has at most one instance."""

    earlier: Demand
    later: Demand

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, [self.earlier, self.later])
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _InOrderTracker:
        return _InOrderTracker(self, state)


class _InOrderTracker(Tracker):
    """Counts a later link without an earlier one as a shortfall, as the earlier may yet be made."""

    def __init__(self, rule: InOrderConstraint, state: State) -> None:
        self.members = [rule.earlier.source]
        self._rule = rule
        self._state = state
        self._lead = 0
        """How many more links the later demand has than the earlier."""
        for demand in (rule.earlier, rule.later):
            state.link_hooks.setdefault(demand, []).append(self._count)

    def _count(self, link: Link, sign: int) -> None:
        self._lead += sign if link.demand is self._rule.later else -sign
        faults = max(self._lead, 0)
        self._state.score += self._state.objective.shortfall * (faults - self.faults)
        self.faults = faults

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        earlier = total(arc.flow for arc in model.arcs_for.get(self._rule.earlier, ()))
        later = total(arc.flow for arc in model.arcs_for.get(self._rule.later, ()))
        model.program.at_most(later + self._lead, earlier)
