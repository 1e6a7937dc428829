"""Beside: each member's domain holds at least one of the others, other than the member itself."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.domains import domains_of_members, domains_of_others, names_of, shown
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.policies.rules import Beside
from tosca_potentials.values.narrowing import as_strings


def check_beside(scope: RuleScope, rule: Beside) -> Objective:
    """Reports the members whose domain has none of the others. Each adds 1 to the broken rules, as does one with no domain."""
    members, others = domains_of_members(scope, rule), domains_of_others(scope, rule, rule.others)
    broken = len(members.without)
    if others.unknown:
        return Objective(broken_rules=broken)
    for domain, held in members.holding.items():
        near = others.holding.get(domain, [])
        alone = [member for member in held if all(other.real is member.real for other in near)]
        if alone:
            broken += len(alone)
            listed = quoted_list(as_strings(rule.policy.properties["others"])) or "nothing"
            wanted = f"one of {listed} in the {rule.domain.noun()} of each member"
            problem = f"needs {wanted}, but {shown(domain)} has none for {names_of(alone)}"
            scope.report(rule, alone[-1], problem, rule.strict)
    return Objective(broken_rules=broken) if broken else NO_PENALTY
