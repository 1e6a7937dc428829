"""Colocate: all members are in one domain."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.solver.constraints.domain_rule import DomainConstraint, DomainTracker, names_of
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import total
from tosca_potentials.solver.domains import Domain, DomainMap, DomainMaps
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.state import Decision, State

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView

_MOST_TIED = 40


@frozen(eq=False)
class ColocateConstraint(DomainConstraint):
    """Each domain beyond the first is a fault, and so is each member with no domain."""

    none_is_a_domain: bool = field(default=False, kw_only=True)
    """Either no member has a domain, or all have the same."""

    def track(self, state: State, domains: DomainMaps) -> _ColocateTracker:
        return _ColocateTracker(self, state, domains[self.scheme])

    def sentence(self, network: Network) -> str:
        return f"needs {names_of(self.members)} to share one {self.scheme.noun}"


class _ColocateTracker(DomainTracker):
    """Knows the domains that hold members, and suggests their hosts to the other members."""

    def __init__(self, rule: ColocateConstraint, state: State, domains: DomainMap) -> None:
        super().__init__(rule, state, domains)
        self._none_is_a_domain = rule.none_is_a_domain
        self._held: dict[Domain, dict[Instance, None]] = {}
        domains.observe(rule.members, self._count)
        for template in rule.members:
            state.suggesters.setdefault(template, []).append(self._hosts_of_others)

    def _count(self, member: Instance, domain: Domain, sign: int) -> None:
        if domain is None and not self._none_is_a_domain:
            self._count_without_domain(sign)
            return
        before = max(len(self._held), 1)
        if sign > 0:
            self._held.setdefault(domain, {})[member] = None
        else:
            del self._held[domain][member]
            if not self._held[domain]:
                del self._held[domain]
        self._add_faults(max(len(self._held), 1) - before)

    def _hosts_of_others(self, decision: Decision) -> Iterator[Instance]:
        if decision.need.demands[0] in self._domains.onward.get(decision.instance.template, ()):
            for members in islice(self._held.values(), 2):
                yield from self._domains.chain(next(reversed(members)))[1:]

    def tied_decisions(self, decision: Decision) -> list[Decision]:
        onward = self._domains.onward
        if decision.need.demands[0] not in onward.get(decision.instance.template, ()):
            return []
        members = (member for held in self._held.values() for member in held if member.template in onward)
        return [self._state.decision(member, onward[member.template][0]) for member in islice(members, _MOST_TIED)]

    def encode(self, model: ChainModel) -> None:
        arrivals, program = model.arrivals(self._domains), model.program
        arriving = arrivals.of(self.members)
        if not self._none_is_a_domain:
            self._encode_without_domain(model, arriving.pop(None, None))
        occupied = {arrivals.place(domain) for domain in self._held}
        added = [program.at_least_if_any(amount) for place, amount in arriving.items() if place not in occupied]
        beyond_first = total(added) + len(self._held) - 1
        if self._is_strict:
            program.at_most(beyond_first, 0)
        else:
            model.replace_cost(self._weight, max(len(self._held) - 1, 0), program.excess(beyond_first))

    def add_to_packing(self, view: PackingView) -> None:
        guests = view.guests_of(self.members, self._domains)
        domains = self._host_domains(view, guests) if guests else None
        if domains is None:
            return
        if domains.are_known and self._held:
            hosts = (position for domain in self._held for position in domains.hosts_in.get(domain, ()))
            view.restrict(guests, frozenset(hosts))
        elif domains.are_known and domains.label is None:
            view.bundle(guests)
        else:
            view.unmodelled.update(self.members)
