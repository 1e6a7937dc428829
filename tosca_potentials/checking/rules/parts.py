"""SeparateParts and ColocateParts: rules about the hosted instances inside the members. Both are always strict."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.domains import Domain, domains_of_parts, shown
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.policies.rules import ColocateParts, SeparateParts
from tosca_potentials.topology.bound_records import BoundInstance


def check_separate_parts(scope: RuleScope, rule: SeparateParts) -> Objective:
    """Reports each domain that holds a part of one member, and also one of an earlier member."""
    first_in: dict[Domain, BoundInstance] = {}
    for member in scope.members(rule.members):
        for domain, (part, *_) in domains_of_parts(scope, rule, member).holding.items():
            other = first_in.setdefault(domain, part)
            if other is not part:
                found = f"{shown(domain)} holds '{other.name}' and '{part.name}'"
                scope.report(rule, part, f"allows the parts of 1 member in each {rule.domain.noun()}, but {found}")
    return NO_PENALTY


def check_colocate_parts(scope: RuleScope, rule: ColocateParts) -> Objective:
    """Reports the second domain that holds a part of a member."""
    first_in: dict[Domain, BoundInstance] = {}
    for member in scope.members(rule.members):
        for domain, (part, *_) in domains_of_parts(scope, rule, member).holding.items():
            first_in.setdefault(domain, part)
    if len(first_in) > 1:
        (first, in_first), (second, in_second), *_ = first_in.items()
        apart = f"'{in_first.name}' has {shown(first)} and '{in_second.name}' has {shown(second)}"
        scope.report(rule, in_second, f"wants the parts of its members in one {rule.domain.noun()}, but {apart}")
    return NO_PENALTY
