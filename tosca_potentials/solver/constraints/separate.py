"""Separate: no domain holds more than so many members."""

from __future__ import annotations

from collections.abc import Iterator
from math import ceil
from typing import TYPE_CHECKING

from attrs import frozen

from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.solver.constraints.base import Impossible
from tosca_potentials.solver.constraints.domain_rule import DomainConstraint, DomainTracker, names_of
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ZERO, Linear, total
from tosca_potentials.solver.domains import Domain, DomainMap, DomainMaps
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import State

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView

_STEEPEST_IN_A_RELAXATION = 1000


@frozen(eq=False)
class SeparateConstraint(DomainConstraint):
    """The k-th member beyond a domain's limit is k faults. A member with no domain is as many as there are members."""

    limit: int = 1

    def track(self, state: State, domains: DomainMaps) -> _SeparateTracker:
        return _SeparateTracker(self, state, domains[self.scheme])

    def sentence(self, network: Network) -> str:
        number, noun = sum(network.least[template] for template in self.members), self.scheme.noun
        wanted = counted(ceil(number / self.limit), noun) if number else f"enough {noun}s"
        text = f"needs {wanted} for {names_of(self.members)}"
        if self.limit > 1:
            text += f", with at most {self.limit} in each"
        domains = DomainMap(State(network, network.needs, ()), self.scheme)
        domains.include(self.members)
        reachable = domains.reachable(self.members).number
        if reachable is not None:
            text += f", of the {reachable} within reach"
        for guest in self.members:
            hosts = (port.template for demand in domains.onward.get(guest, ()) for _, port in demand.ends())
            if host := next((host for host in hosts if host in self.members and host.name != guest.name), None):
                return f"{text}; '{guest.name}' may run on '{host.name}', and then they share a {noun}"
        return text


def _overflow(count: int, limit: int) -> int:
    """Returns the faults of a domain with so many members."""
    beyond = max(count - limit, 0)
    return beyond * (beyond + 1) // 2


class _SeparateTracker(DomainTracker):
    """Counts the members in each domain."""

    def __init__(self, rule: SeparateConstraint, state: State, domains: DomainMap) -> None:
        super().__init__(rule, state, domains)
        self._limit = rule.limit
        self._counts: dict[Domain, int] = {}
        self._size = 0
        """The number of members, where it matters for those with no domain."""
        domains.observe(rule.members, self._count, provisional=self._is_strict)
        if not self._is_strict and rule.needs_domain and not rule.scheme.is_by_machine:
            for template in rule.members:
                state.instance_hooks.setdefault(template, []).append(self._count_member)

    def _count(self, member: Instance, domain: Domain, sign: int) -> None:
        if domain is None:
            if self._is_strict:
                self._count_without_domain(sign)
            elif self._rule.needs_domain:
                self._without_domain += sign
                self._add_shortfall(sign * self._size)
            return
        counts = self._counts
        before = counts.get(domain, 0)
        if before + sign:
            counts[domain] = before + sign
        else:
            del counts[domain]
        beyond = (before + 1 if sign > 0 else before) - self._limit
        if beyond > 0:
            self._add_faults(sign * beyond)

    def _count_member(self, member: Instance, sign: int) -> None:
        self._size += sign
        self._add_shortfall(sign * self._without_domain)

    def _even_share(self) -> tuple[int, int] | None:
        """Returns the number of members and of the domains that they must share, or None if they need not."""
        reachable = self._domains.reachable(self.members)
        if reachable.number is None or (reachable.may_have_none and not self._rule.needs_domain):
            return None
        return sum(map(self._state.count, self.members)), reachable.number

    def bound(self) -> Score:
        share = self._even_share()
        if share is None or share[0] <= share[1] * self._limit:
            return 0
        if self._is_strict:
            raise Impossible
        members, domains = share
        if not domains:
            return (members * members - self.faults) * self._weight
        fewer, fuller = divmod(members, domains)
        least = fuller * _overflow(fewer + 1, self._limit) + (domains - fuller) * _overflow(fewer, self._limit)
        return max(least - self.faults, 0) * self._weight

    def encode(self, model: ChainModel) -> None:
        arrivals, program = model.arrivals(self._domains), model.program
        arriving, now = arrivals.of(self.members), arrivals.now(self._counts)
        without_domain = arriving.pop(None, None)
        if self._is_strict:
            self._encode_without_domain(model, without_domain)
        elif self._rule.needs_domain and (without_domain or self._without_domain):
            size = total(map(model.count, self.members))
            faults = program.product((without_domain or ZERO) + self._without_domain, size)
            model.replace_cost(self._weight, self._without_domain * self._size, faults)
        steepest = sum(program.upper(model.count(template)) for template in self.members) - self._limit
        if model.extent.is_pooled:
            steepest = min(steepest, _STEEPEST_IN_A_RELAXATION)
        for place, amount in arriving.items():
            beyond = amount + now[place] - arrivals.size(place) * self._limit
            if self._is_strict:
                program.at_most(beyond, 0)
            else:
                faults = program.excess(*_tangents(beyond, arrivals.size(place), min(program.upper(beyond), steepest)))
                before = _overflow(now[place], self._limit) if arrivals.is_one_domain(place) else 0
                model.replace_cost(self._weight, before, faults)

    def add_to_packing(self, view: PackingView) -> None:
        guests = view.guests_of(self.members, self._domains)
        domains = self._host_domains(view, guests) if guests else None
        if domains is not None:
            share = None if self._is_strict else self._even_share()
            limit = max(self._limit, ceil(share[0] / share[1])) if share and share[1] else self._limit
            view.separate(guests, limit, domains, self._counts)


def _tangents(beyond: Linear, domains: Linear, most: int) -> Iterator[Linear]:
    """Yields the lines whose maximum is the overflow of members that are spread evenly over some domains."""
    for slope in range(1, most + 1):
        yield beyond * slope - domains * (slope * (slope - 1) // 2)
