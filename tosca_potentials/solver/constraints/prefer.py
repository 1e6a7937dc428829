"""Prefer: each member's chain holds one of some templates.

A policy with several ranks is one such constraint for each rank, weighted by the step to the next.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.solver.constraints.base import Impossible
from tosca_potentials.solver.constraints.domain_rule import DomainConstraint, DomainTracker, names_of
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.domains import Domain, DomainMap, DomainMaps
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import State

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView


@frozen(eq=False)
class PreferConstraint(DomainConstraint):
    """The scheme gives a label to the preferred templates alone, so the only fault is a member with no domain."""

    preferred: str = field(default="", kw_only=True)
    """Their names, as a conflict tells them."""

    def track(self, state: State, domains: DomainMaps) -> _PreferTracker:
        return _PreferTracker(self, state, domains[self.scheme])

    def sentence(self, network: Network) -> str:
        return f"allows only {self.preferred or 'nothing'} for {names_of(self.members)}"


class _PreferTracker(DomainTracker):
    """Counts the members whose chains hold nothing that is preferred."""

    def __init__(self, rule: PreferConstraint, state: State, domains: DomainMap) -> None:
        super().__init__(rule, state, domains)
        domains.observe(rule.members, self._count)

    def _count(self, member: Instance, domain: Domain, sign: int) -> None:
        if domain is None:
            self._count_without_domain(sign)

    def bound(self) -> Score:
        hopeless = [template for template in self.members if self._domains.reachable([template]).number == 0]
        least = max(sum(map(self._state.count, hopeless)), self.faults)
        if least and self._is_strict:
            raise Impossible
        return (least - self.faults) * self._weight

    def encode(self, model: ChainModel) -> None:
        self._encode_without_domain(model, model.arrivals(self._domains).of(self.members).get(None))

    def add_to_packing(self, view: PackingView) -> None:
        hopeful = [template for template in self.members if self._domains.reachable([template]).number != 0]
        if guests := view.guests_of(hopeful, self._domains):
            self._host_domains(view, guests)
