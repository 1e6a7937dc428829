"""Beside: each member's domain holds at least one of the others, other than the member itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil
from operator import countOf

from attrs import Factory, define, field, frozen

from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.solver.constraints.base import CallForInstances
from tosca_potentials.solver.constraints.domain_rule import DomainConstraint, DomainTracker, names_of
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ZERO, Linear, total
from tosca_potentials.solver.domains import Domain, DomainMap, DomainMaps
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Decision, Link, Remedy, State

_MOST_SUGGESTED = 4
_MOST_TO_SHARE_OUT = 500
"""Sharing members out takes time as the square of a rule's size. The relaxation is quicker for a rule that is larger."""


@frozen(eq=False)
class BesideConstraint(DomainConstraint):
    """Each member that has none of the others is a fault, and so is each member with no domain."""

    others: Sequence[Template] = field(repr=False)
    """Members may be among them."""

    @property
    def observed(self) -> Sequence[Template]:
        return list(dict.fromkeys([*self.members, *self.others]))

    def track(self, state: State, domains: DomainMaps) -> BesideTracker:
        return BesideTracker(self, state, domains[self.scheme])

    def sentence(self, network: Network) -> str:
        others = names_of(self.others) or "its others"
        text = f"needs one of {others} in each {self.scheme.noun} that holds {names_of(self.members)}"
        limits = [network.most[template] for template in self.others]
        return (
            text
            if None in limits
            else f"{text}, and has {counted(sum(filter(None, limits)), 'instance')} of them at most"
        )


@define
class _Occupants:
    """Who is in one domain, each with the node that it stands for."""

    members: dict[Instance, Domain] = Factory(dict)
    others: dict[Instance, Domain] = Factory(dict)

    @property
    def alone(self) -> int:
        """The number of members that have none of the others."""
        if not self.others:
            return len(self.members)
        first = next(iter(self.others.values()))
        if any(node is not first for node in self.others.values()):
            return 0
        return countOf(self.members.values(), first)


class BesideTracker(DomainTracker):
    """Knows who is in each domain, and proposes one of the others where members have none."""

    def __init__(self, rule: BesideConstraint, state: State, domains: DomainMap) -> None:
        super().__init__(rule, state, domains)
        self._beside = rule
        self._member_templates = frozenset(rule.members)
        self._other_templates = frozenset(rule.others)
        self._occupants: dict[Domain, _Occupants] = {}
        self._lacking: dict[Domain, _Occupants] = {}
        self._placed = 0
        self._share: list[Decision] = []
        self._share_is_for: tuple[Instance, int] | None = None
        """The share is worked out once for all the hosts that one of the others tries, while as many are placed."""
        domains.observe(self.members, self._count)
        for template in self.members:
            state.suggesters.setdefault(template, []).append(self._hosts_with_company)
        has_fixed_others = not any(template in state.variable for template in rule.others)
        size = sum(state.network.least[template] for template in self.members)
        if rule.scheme.is_by_machine and has_fixed_others and size <= _MOST_TO_SHARE_OUT:
            for template in rule.others:
                for demand in domains.onward.get(template, ()):
                    state.companions.setdefault(demand, []).append(self._share_of_members)

    def _node_of(self, instance: Instance) -> Domain:
        return instance

    def _count(self, instance: Instance, domain: Domain, sign: int) -> None:
        is_member = instance.template in self._member_templates
        self._placed += sign
        if domain is None:
            if is_member:
                self._count_without_domain(sign)
            return
        occupants = self._occupants.get(domain) or self._occupants.setdefault(domain, _Occupants())
        before = occupants.alone
        for held, belongs in (
            (occupants.members, is_member),
            (occupants.others, instance.template in self._other_templates),
        ):
            if belongs and sign > 0:
                held[instance] = self._node_of(instance)
            elif belongs:
                del held[instance]
        self._add_shortfall(occupants.alone - before)
        if occupants.alone:
            self._lacking[domain] = occupants
            self._state.unmet[self._remedies] = None
        elif self._lacking.pop(domain, None) and not self._lacking:
            del self._state.unmet[self._remedies]
        if not occupants.members and not occupants.others:
            del self._occupants[domain]

    def _remedies(self) -> Iterator[Remedy]:
        """Proposes one of the others for each domain that lacks one. Each domain has its turn to be suggested first."""
        for domain in list(self._lacking):
            if domain in self._lacking:
                self._lacking[domain] = self._lacking.pop(domain)
                yield Remedy(self._beside.others)

    def _hosts_with_company(self, decision: Decision) -> Iterator[Instance]:
        template = decision.instance.template
        if decision.need.demands[0] not in self._domains.onward.get(template, ()):
            return
        if template in self._other_templates:
            for occupants in islice(reversed(self._lacking.values()), _MOST_SUGGESTED):
                yield from self._domains.chain(next(iter(occupants.members)))
        if template in self._member_templates:
            for occupants in islice(reversed(self._occupants.values()), _MOST_SUGGESTED):
                for other in islice(occupants.others, 1):
                    yield from self._domains.chain(other)

    def _share_of_members(self, link: Link) -> Iterator[tuple[Link, Score]]:
        """Yields links that put an even share of the unplaced members on the host that one of the others has taken.

        Without them, the others could fill their machines and leave no room for any member.
        """
        if self._share_is_for != (link.source, self._placed):
            members = self._unplaced(self._beside.members)
            self._share = members[: ceil(len(members) / (len(self._unplaced(self._beside.others)) + 1))]
            self._share_is_for = link.source, self._placed
        for decision in self._share:
            demand = decision.need.demands[0]
            for tier, port in islice(demand.ends_on(link.target.template), 1):
                yield Link(decision.instance, demand, link.target, port, tier.penalty), self._weight

    def _unplaced(self, templates: Sequence[Template]) -> list[Decision]:
        """Returns the pending decisions about the hosts of these templates' instances."""
        state, onward = self._state, self._domains.onward
        decisions = [
            state.decision(instance, onward[template][0])
            for template in templates
            if onward.get(template)
            for instance in state.instances(template)
        ]
        state.effort += len(decisions) / 4
        return [decision for decision in decisions if decision.is_pending]

    def blamed(self) -> list[Instance]:
        return [member for occupants in self._lacking.values() for member in occupants.members]

    def calls_for_instances(self) -> list[CallForInstances]:
        return [CallForInstances(self._beside.others, callers=self._beside.members)]

    def bound(self) -> Score:
        return -self._weight * (self.faults - self._without_domain)

    def encode(self, model: ChainModel) -> None:
        arrivals, program, rule = model.arrivals(self._domains), model.program, self._beside
        only_members = arrivals.of(template for template in rule.members if template not in self._other_templates)
        only_others = arrivals.of(template for template in rule.others if template not in self._member_templates)
        both = arrivals.of(template for template in rule.members if template in self._other_templates)
        self._encode_without_domain(model, only_members.pop(None, ZERO) + both.pop(None, ZERO))
        only_others.pop(None, None)
        alone_now: dict[object, int] = dict.fromkeys([*only_members, *only_others, *both], 0)
        for domain, occupants in self._occupants.items():
            place = arrivals.place(domain)
            shared = sum(member in occupants.others for member in occupants.members)
            only_members[place] = only_members.get(place, ZERO) + len(occupants.members) - shared
            only_others[place] = only_others.get(place, ZERO) + len(occupants.others) - shared
            both[place] = both.get(place, ZERO) + shared
            alone_now[place] = alone_now.get(place, 0) + occupants.alone
        for place, before in alone_now.items():
            members, others, shared_by_both = (part.get(place, ZERO) for part in (only_members, only_others, both))
            company = others + shared_by_both
            alone = [program.excess(members - company * program.upper(members))]
            if program.upper(shared_by_both):
                has_any = program.at_least_if_any(shared_by_both)
                alone.append(program.excess(has_any * 2 - shared_by_both - others))
            self._require_one_in_each(model, place, total(alone), company)
            model.replace_cost(self._weight, before, total(alone))

    def _require_one_in_each(self, model: ChainModel, place: object, alone: Linear, company: Linear) -> None:
        """Strengthens the model for a pooled group whose instances are members, and each a domain of its own."""
        if isinstance(place, InstanceGroup) and place.template in self._member_templates:
            is_always_own_domain = place.template not in self._domains.onward
            if self._is_strict and is_always_own_domain:
                model.program.at_most(place.count - company, alone)
