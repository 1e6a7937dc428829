"""Works out the domains that the instances of a template could be in.

It errs only on the wide side, so that "none" is a proof.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

from attrs import frozen

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.memo import Memo
from tosca_potentials.model.templates.entities import NodeTemplate, Policy
from tosca_potentials.policies.properties import declarations_of, read_property
from tosca_potentials.policies.rules import DomainKind, Prefer, Reserve
from tosca_potentials.potentials.hosting_chains import PossibleHosts
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.potentials.ruled_out import StrictRules
from tosca_potentials.values.data import UNSET, Value, dependencies_of

# Reservations cost rules times templates. Beyond this they are left to the planner, which only widens the answer.
_MOST_RESERVATION_TESTS = 1_000_000

Domain: TypeAlias = "NodeTemplate | Value"
"""A value of the domain's property, or a template of which each instance is a domain."""


@frozen(eq=False)
class DomainSet:
    """The domains that something could be in, and the rules that have narrowed them."""

    domains: frozenset[Domain] | None
    """None if it could be in any."""
    causes: frozenset[Policy] = frozenset()

    @property
    def is_empty(self) -> bool:
        return self.domains is not None and not self.domains

    def intersection(self, other: DomainSet) -> DomainSet:
        """Returns the domains that are in both. That is this very object if the other does not narrow it."""
        if other.domains is None or other.domains is self.domains:
            return self
        if self.domains is None:
            return other
        if self.domains <= other.domains:
            return self
        return DomainSet(self.domains & other.domains, self.causes | other.causes)


ANY_DOMAIN = DomainSet(None)


def union_of(sets: Iterable[DomainSet]) -> DomainSet:
    distinct = list(dict.fromkeys(sets))
    if len(distinct) == 1:
        return distinct[0]
    domains: set[Domain] = set()
    causes: set[Policy] = set()
    for domain_set in distinct:
        if domain_set.domains is None:
            return ANY_DOMAIN
        domains |= domain_set.domains
        causes |= domain_set.causes
    return DomainSet(frozenset(domains), frozenset(causes))


class PossibleDomains:
    """The possible domains, of one kind, of some templates and of all that may be below them."""

    def __init__(self, matcher: Matcher, rules: StrictRules, kind: DomainKind, members: Iterable[NodeTemplate]) -> None:
        self.chains = rules.chains(kind.via)
        self.is_machine = kind.property is None and kind.node_type is None
        self._matcher = matcher
        self._rules = rules
        self._kind = kind
        self._members = list(members)
        self._evaluators: dict[Matcher, Evaluator] = {}
        self._memo = Memo()
        self._reservations = [rule for rule in rules.reservations if rule.via == kind.via]
        if len(self._reservations) * len(matcher.service.nodes) > _MOST_RESERVATION_TESTS:
            self._reservations = []

    def of(self, template: NodeTemplate) -> DomainSet:
        """Returns the domains that an instance of a template could be in."""
        return self._memo.get(template, lambda: self._work_out(template), lambda _: self._all_domains)

    def own_domain(self, template: NodeTemplate) -> DomainSet | None:
        """Returns the domain that a template gives itself and what it hosts, or None if it takes that of its host."""
        name, node_type = self._kind.property, self._kind.node_type
        if self.chains.is_replaced(template):
            return ANY_DOMAIN
        if name is None:
            return DomainSet(frozenset([template])) if node_type and template.type.is_a(node_type) else None
        matcher = self._matcher.matcher_of(template)
        if matcher not in self._evaluators:
            self._evaluators[matcher] = matcher.new_evaluator()
        value = read_property(self._evaluators[matcher], NodeAt(template), name)
        if value is not UNSET:
            return ANY_DOMAIN if dependencies_of(value) else DomainSet(frozenset([value]))
        # A plan may store a value for an attribute.
        declarations = declarations_of(template, name)
        is_attribute = any(declared.name in declared.holder.attributes.definitions for declared in declarations)
        return ANY_DOMAIN if is_attribute and not template.existing else None

    @property
    def follows_machine(self) -> bool:
        """Instances on one machine are always in one domain."""
        return self._domains_above_machines.is_empty

    def _work_out(self, template: NodeTemplate) -> DomainSet:
        if own := self.own_domain(template):
            return own
        hosts = self.chains.hosts(template)
        if hosts.is_unknown:
            domains = ANY_DOMAIN
        else:
            barring = tuple(rule for rule in self._reservations if self._rules.is_kept_off(template, rule))
            on_hosts = [self._on_hosts(targets, barring) for targets in hosts.target_sets]
            domains = union_of([*on_hosts, *self._as_machine(template)])
        for rule in self._rules.preferences_by_member.get(template, ()):
            lists_only_known = all(listed.is_local for listed, _ in rule.ranks)
            lists_template = any(listed.covers(template) for listed, _ in rule.ranks)
            if rule.via == self._kind.via and lists_only_known and not lists_template and not template.existing:
                domains = domains.intersection(self._allowed_by(rule))
        return domains

    def _as_machine(self, template: NodeTemplate) -> list[DomainSet]:
        """Returns the template as a domain, if domains are machines and it can be one."""
        can_be_machine = self.is_machine and self.chains.hosts(template).may_stand_alone
        return [DomainSet(frozenset([template]))] if can_be_machine else []

    def _on_hosts(self, hosts: TargetSet, barring: tuple[Reserve, ...]) -> DomainSet:
        """Returns the domains of those hosts that none of the reservations in `barring` covers."""

        def work_out() -> DomainSet:
            barred = {host: rule.policy for rule in barring for host in self._rules.members(rule.members)}
            sets = [self.of(target.node) for target in hosts if target.node not in barred]
            if causes := frozenset(barred[target.node] for target in hosts if target.node in barred):
                sets.append(DomainSet(frozenset(), causes))
            return union_of(sets)

        return self._memo.get((hosts, barring), work_out, lambda _: self._all_domains)

    def _allowed_by(self, rule: Prefer) -> DomainSet:
        """Returns the domains of chains through a listed node: its own, or that of something that stands on it."""

        def work_out() -> DomainSet:
            of_listed = [self.of(node) for listed, _ in rule.ranks for node in listed.templates]
            cause = DomainSet(frozenset(), frozenset([rule.policy]))
            return union_of([*of_listed, self._domains_above_machines, cause])

        return self._memo.get(rule, work_out, lambda _: ANY_DOMAIN)

    @cached_property
    def _in_chains(self) -> dict[NodeTemplate, PossibleHosts]:
        return self.chains.reachable(self._members)

    @cached_property
    def _domains_above_machines(self) -> DomainSet:
        """The domains given by templates that may themselves be hosted."""
        hosted = (template for template, hosts in self._in_chains.items() if hosts.target_sets or hosts.is_unknown)
        return union_of(filter(None, map(self.own_domain, hosted)))

    @cached_property
    def _all_domains(self) -> DomainSet:
        """Every domain on any chain. This is the answer where templates may host each other in a circle."""
        sets = []
        for template, hosts in self._in_chains.items():
            if own := self.own_domain(template):
                sets.append(own)
            elif hosts.is_unknown:
                return ANY_DOMAIN
            else:
                sets += self._as_machine(template)
        return union_of(sets)
