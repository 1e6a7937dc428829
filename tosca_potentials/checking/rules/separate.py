"""Separate: no domain holds more than `max_per_domain` members."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.domains import domains_of_wholes, names_of, shown
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.policies.rules import Separate


def check_separate(scope: RuleScope, rule: Separate) -> Objective:
    """Reports each domain with too many members.

    The k-th beyond a domain's limit adds k to the broken rules. A member with no domain adds as much as there are members.
    """
    members = domains_of_wholes(scope, rule)
    broken = len(members.without) * members.size if members.without else 0
    for domain, held in members.holding.items():
        excess = len(held) - rule.max_per_domain
        if excess > 0:
            broken += excess * (excess + 1) // 2
            allowed = f"{counted(rule.max_per_domain, 'member')} in each {rule.domain.noun()}"
            scope.report(rule, held[-1], f"allows {allowed}, but {shown(domain)} holds {names_of(held)}", rule.strict)
    return Objective(broken_rules=broken) if broken else NO_PENALTY
