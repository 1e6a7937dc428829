"""Colocate: all members are in one domain."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.domains import domains_of_members, shown
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.policies.rules import Colocate


def check_colocate(scope: RuleScope, rule: Colocate) -> Objective:
    """Reports members in different domains.

    Each domain beyond the first adds 1 to the broken rules, and so does each member with no domain.
    """
    members = domains_of_members(scope, rule)
    broken = len(members.without)
    if len(members.holding) > 1:
        broken += len(members.holding) - 1
        (first, in_first), (second, in_second), *_ = members.holding.items()
        apart = f"'{in_first[0].name}' has {shown(first)} and '{in_second[0].name}' has {shown(second)}"
        scope.report(rule, in_second[0], f"wants its members in one {rule.domain.noun()}, but {apart}", rule.strict)
    return Objective(broken_rules=broken) if broken else NO_PENALTY
