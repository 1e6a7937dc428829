"""What all rules about domains share: their members, and what a member with no domain costs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ZERO, Linear
from tosca_potentials.solver.domains import DomainMap
from tosca_potentials.solver.elements import DomainScheme, Instance, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import State
from tosca_potentials.solver.ties import Ties

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import HostDomains, PackingView


@frozen(eq=False)
class DomainConstraint(Constraint):
    """A rule about the domains of all instances of some templates."""

    members: Sequence[Template] = field(repr=False)
    scheme: DomainScheme
    weight: Score | None = field(default=None, repr=False, kw_only=True)
    """What each fault adds to the score, or None if the rule is strict."""
    needs_domain: bool = field(default=True, kw_only=True)
    """A member with no domain is a fault. Otherwise it is left out of the rule."""

    @property
    def observed(self) -> Sequence[Template]:
        """The templates whose domains matter."""
        return self.members

    @property
    def is_soft(self) -> bool:
        return self.weight is not None

    def tie(self, ties: Ties) -> None:
        ties.concern(self, self)
        ties.join_templates(self, self.observed)
        ties.join_onward(self, self.observed, self.scheme)


def names_of(templates: Iterable[Template]) -> str:
    return quoted_list(dict.fromkeys(template.name for template in templates))


class DomainTracker(Tracker):
    """Counts the members with no domain, and books the faults of a subclass."""

    def __init__(self, rule: DomainConstraint, state: State, domains: DomainMap) -> None:
        self.members = rule.observed
        self._rule = rule
        self._state = state
        self._domains = domains
        self._is_strict = rule.weight is None
        self._weight = state.objective.shortfall if rule.weight is None else rule.weight
        self._without_domain = 0

    def rivals(self, instance: Instance) -> list[Instance]:
        if not (self._is_strict and self.faults):
            return []
        state, domains, domain = self._state, self._domains, self._domains.of(instance)
        members = [member for template in self.members for member in state.instances(template)]
        state.effort += len(members)
        return [member for member in members if member is not instance and domains.of(member) == domain]

    def _add_faults(self, number: int) -> None:
        """Books faults that no further instance or link can mend."""
        self.faults += number
        if self._is_strict:
            self._state.violations += number
        else:
            self._state.score += self._weight * number

    def _add_shortfall(self, number: int) -> None:
        """Books faults that a strict rule can tolerate while a solution is being built."""
        self.faults += number
        self._state.score += self._weight * number

    def _count_without_domain(self, sign: int) -> None:
        if self._rule.needs_domain:
            self._without_domain += sign
            self._add_shortfall(sign)

    def _encode_without_domain(self, model: ChainModel, arriving: Linear | None) -> None:
        if self._rule.needs_domain:
            model.replace_cost(self._weight, self._without_domain, (arriving or ZERO) + self._without_domain)

    def _host_domains(self, view: PackingView, guests: Sequence[int]) -> HostDomains | None:
        """Keeps members off the hosts with no domain, and returns the domains. None if the packer cannot have the rule."""
        if view.keeps_domains(self._domains):
            return None
        domains = view.domains(self._domains)
        is_enforced = self._is_strict or view.hardens(self._weight)
        if not is_enforced or (not self._rule.needs_domain and len(domains.with_domain) < len(view.hosts)):
            view.unmodelled.update(self.members)
            return None
        view.is_hardened |= not self._is_strict
        view.restrict(guests, domains.with_domain)
        return domains
