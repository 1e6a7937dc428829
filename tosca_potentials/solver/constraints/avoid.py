"""Avoid: a domain that holds a member holds at most so many of the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.solver.constraints.domain_rule import DomainConstraint, DomainTracker, names_of
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ZERO
from tosca_potentials.solver.domains import Domain, DomainMap, DomainMaps
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.state import State

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView


@frozen(eq=False)
class AvoidConstraint(DomainConstraint):
    """Each of the others beyond the limit is a fault, and so is each member with no domain."""

    others: Sequence[Template] = field(repr=False)
    """None of them is a member."""
    limit: int = 0

    @property
    def observed(self) -> Sequence[Template]:
        return [*self.members, *self.others]

    def track(self, state: State, domains: DomainMaps) -> DomainTracker:
        return _AvoidTracker(self, state, domains[self.scheme])

    def sentence(self, network: Network) -> str:
        if not self.others:
            return f"needs a {self.scheme.noun} for each instance of {names_of(self.members)}"
        allowed = f"at most {self.limit}" if self.limit else "none"
        number = sum(network.least[template] for template in self.others)
        others = f"the {number} instances of {names_of(self.others)}" if number > 1 else names_of(self.others)
        return f"allows {allowed} of {others} in a {self.scheme.noun} that holds {names_of(self.members)}"


class AvoidOtherPartsConstraint(AvoidConstraint):
    """Its members are the parts of one whole, and its others those of other wholes, which may have the same names."""

    def sentence(self, network: Network) -> str:
        return f"allows the parts of only one of its members in each {self.scheme.noun}"


class _AvoidTracker(DomainTracker):
    """Counts the members and the others in each domain."""

    def __init__(self, rule: AvoidConstraint, state: State, domains: DomainMap) -> None:
        super().__init__(rule, state, domains)
        self._avoid = rule
        self._limit = rule.limit
        self._members_in: dict[Domain, int] = {}
        self._others_in: dict[Domain, int] = {}
        domains.observe(rule.members, self._count_member, provisional=self._is_strict)
        domains.observe(rule.others, self._count_other, provisional=self._is_strict)

    def _count_member(self, member: Instance, domain: Domain, sign: int) -> None:
        if domain is None:
            self._count_without_domain(sign)
            return
        before = self._members_in.get(domain, 0)
        if before + sign:
            self._members_in[domain] = before + sign
        else:
            del self._members_in[domain]
        is_first_or_last = not before or not before + sign
        if is_first_or_last and (beyond := self._others_in.get(domain, 0) - self._limit) > 0:
            self._add_faults(sign * beyond)

    def _count_other(self, other: Instance, domain: Domain, sign: int) -> None:
        if domain is None:
            return
        before = self._others_in.get(domain, 0)
        if before + sign:
            self._others_in[domain] = before + sign
        else:
            del self._others_in[domain]
        if domain in self._members_in and (before + 1 if sign > 0 else before) > self._limit:
            self._add_faults(sign)

    def encode(self, model: ChainModel) -> None:
        arrivals, program = model.arrivals(self._domains), model.program
        members, others = arrivals.of(self._avoid.members), arrivals.of(self._avoid.others)
        members_now, others_now = arrivals.now(self._members_in), arrivals.now(self._others_in)
        self._encode_without_domain(model, members.pop(None, None))
        for place in members | others:
            if place is None or not arrivals.is_one_domain(place):
                continue
            beyond = others.get(place, ZERO) + others_now[place] - self._limit
            most = program.upper(beyond)
            if most <= 0:
                continue
            has_member = program.at_least_if_any(members.get(place, ZERO) + min(members_now[place], 1))
            faults = beyond + (has_member - 1) * most
            if self._is_strict:
                program.at_most(faults, 0)
            else:
                before = max(others_now[place] - self._limit, 0) if members_now[place] else 0
                model.replace_cost(self._weight, before, program.excess(faults))

    def add_to_packing(self, view: PackingView) -> None:
        members = view.guests_of(self._avoid.members, self._domains)
        others = view.guests_of(self._avoid.others, self._domains)
        domains = self._host_domains(view, members) if members or others else None
        if domains is not None:
            view.avoid((members, others), self._limit, domains, (self._members_in, self._others_in))
