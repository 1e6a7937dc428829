"""Sorts the instances that a rule speaks of into their domains."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TypeAlias

from attrs import frozen

from tosca_potentials.checking.rules.chains import ChainFold
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.policies.rules import DomainKind, DomainRule, Separate
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.potentials.parts import part_templates, parts_of
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe

Domain: TypeAlias = "BoundInstance | Value"
"""A machine, an instance of the rule's `node_type`, or a value of its `property`."""


@frozen(eq=False)
class Domains:
    """Some instances, by their domain."""

    holding: dict[Domain, list[BoundInstance]]
    without: list[BoundInstance]
    """Those whose chain has no domain."""
    unknown: list[BoundInstance]
    """Those whose domain is a value that is not known yet."""

    @property
    def size(self) -> int:
        """How many instances there are in all."""
        return sum(map(len, self.holding.values())) + len(self.without) + len(self.unknown)


def domains_of_members(scope: RuleScope, rule: DomainRule) -> Domains:
    """Returns the members by domain, and reports those that have none, or an unknown one."""
    question = "members", rule.members, rule.domain, rule.scope is None
    domains = scope.remember(question, lambda: _sort_members(scope, rule))
    return _with_gaps_reported(scope, rule, domains)


def domains_of_wholes(scope: RuleScope, rule: Separate) -> Domains:
    """Returns the members by domain, as `domains_of_members` does, but a member with parts is once in each of theirs."""
    members, inside = scope.members(rule.members), partial(_nearest_parts, scope, rule.domain)
    wholes = [member for member in members if inside(member) is not None]
    if not wholes or rule.scope is not None:
        return domains_of_members(scope, rule)
    if not rule.separates_parts:
        problem = f"does not follow {names_of(wholes)} into what substitutes it, as only a strict limit of 1 does"
        note = f"name the inner templates, as in '{wholes[0].template.name}/NAME'"
        scope.context.findings.add("unverified", rule.policy.at, f"policy '{rule.policy.name}' {problem}", note)
        return _with_gaps_reported(scope, rule, _sort(scope, rule.domain, members))
    all_members = set(members)
    whole_of = {part: member for member in members for part in parts_of(member, inside, without=all_members)}
    parts = _with_gaps_reported(scope, rule, _sort(scope, rule.domain, whole_of))
    holding = {domain: list(dict.fromkeys(whole_of[part] for part in held)) for domain, held in parts.holding.items()}
    return Domains(holding, parts.without, parts.unknown)


def _nearest_parts(scope: RuleScope, kind: DomainKind, instance: BoundInstance) -> list[BoundInstance] | None:
    """Returns the instances that say where a substituted one is, or None if it has a host or a domain of its own."""
    inner = instance.inner
    if inner is None:
        return None
    templates = part_templates(instance.template, inner.analysis.service, kind.via)
    is_by_machine = kind.property is None and kind.node_type is None
    if not templates or not (is_by_machine or _sort(scope, kind, [instance]).without):
        return None
    return [part for template in templates for part in inner.templates[template].instances]


def _sort_parts(scope: RuleScope, kind: DomainKind, instances: Iterable[BoundInstance]) -> Domains:
    """Sorts instances, with its parts in the place of a substituted one that has no host."""
    inside = partial(_nearest_parts, scope, kind)
    return _sort(scope, kind, dict.fromkeys(part for instance in instances for part in parts_of(instance, inside)))


def domains_of_parts(scope: RuleScope, rule: DomainRule, member: BoundInstance) -> Domains:
    """Returns the instances inside a member that have a host, by domain. Reports as `domains_of_members` does."""
    chains, inside = scope.chains(rule.domain.via), [member]
    for instance in inside:
        if instance.inner is not None:
            inside += instance.inner.instances()
    parts = [instance for instance in inside if instance is not member and chains.to_host(instance)]
    return _with_gaps_reported(scope, rule, _sort(scope, rule.domain, parts))


def _with_gaps_reported(scope: RuleScope, rule: DomainRule, domains: Domains) -> Domains:
    if domains.without:
        problem = f"needs a {rule.domain.noun()} for each member, but there is none for {names_of(domains.without)}"
        scope.report(rule, domains.without[-1], problem, rule.strict)
    if domains.unknown:
        scope.report_unverified(rule, f"a {rule.domain.noun()}")
    return domains


def domains_of_others(scope: RuleScope, rule: DomainRule, others: Selector) -> Domains:
    """Returns the instances that `others` covers, by domain."""
    domains = scope.remember(
        ("others", others, rule.domain), lambda: _sort_parts(scope, rule.domain, scope.others(others))
    )
    if domains.unknown:
        scope.report_unverified(rule, f"a {rule.domain.noun()}")
    return domains


def _sort_members(scope: RuleScope, rule: DomainRule) -> Domains:
    members = scope.members(rule.members)
    if rule.scope is None:
        return _sort_parts(scope, rule.domain, members)
    chains = scope.chains(rule.domain.via)
    domains = _sort(scope, rule.domain, [member for member in members if chains.to_host(member)])
    return Domains(domains.holding, [], domains.unknown)


def _sort(scope: RuleScope, kind: DomainKind, instances: Iterable[BoundInstance]) -> Domains:
    domain_of = scope.remember(("fold", kind), lambda: _domain_fold(scope, kind)).of
    holding: dict[Domain, list[BoundInstance]] = {}
    for instance in instances:
        holding.setdefault(domain_of(instance), []).append(instance)
    without, unknown = holding.pop(None, []), []
    if kind.property is not None:
        for domain in list(holding):
            if not isinstance(domain, BoundInstance) and dependencies_of(domain):
                unknown += holding.pop(domain)
    return Domains(holding, without, unknown)


def _domain_fold(scope: RuleScope, kind: DomainKind) -> ChainFold[Domain]:
    """Returns the fold that gives each chain its domain, or None."""

    def machine(instance: BoundInstance, below: Domain) -> Domain:
        return instance.real if below is None else below

    def nearest(instance: BoundInstance, below: Domain) -> Domain:
        for identity in scope.identities(instance):
            if kind.node_type is not None and identity.real.template.type.is_a(kind.node_type):
                return identity.real
            if kind.property is not None and (value := scope.context.value_of(identity, kind.property)) is not UNSET:
                return value
        return below

    return ChainFold(scope.chains(kind.via), machine if kind.property is None and kind.node_type is None else nearest)


def names_of(instances: Iterable[BoundInstance]) -> str:
    """Lists instances in a message."""
    return quoted_list(instance.name for instance in instances)


def shown(domain: Domain) -> str:
    """Names a domain in a message."""
    return f"'{domain.name}'" if isinstance(domain, BoundInstance) else describe(domain)
