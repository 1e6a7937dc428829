"""Avoid: a domain that holds a member holds at most `max_per_domain` of the others."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.domains import domains_of_members, domains_of_others, names_of, shown
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.policies.rules import Avoid


def check_avoid(scope: RuleScope, rule: Avoid) -> Objective:
    """Reports each domain with too many of the others beside a member.

    Each of those beyond the limit adds 1 to the broken rules, and so does each member with no domain.
    """
    members, others = domains_of_members(scope, rule), domains_of_others(scope, rule, rule.others)
    broken = len(members.without)
    shared = members.holding.keys() & others.holding.keys()
    crowded = [domain for domain in shared if len(others.holding[domain]) > rule.max_per_domain]
    for domain in sorted(crowded, key=shown):
        held = members.holding[domain]
        own = {member.real for member in held}
        # An existing node that the targets cover is none of the others, even while the plan does not use it.
        covered = scope.remember(("templates", rule.members), lambda: scope.templates(rule.members))
        near = [
            other
            for other in others.holding[domain]
            if other.real not in own and not (other.template.existing and other.bound_template in covered)
        ]
        if len(near) > rule.max_per_domain:
            broken += len(near) - rule.max_per_domain
            allowed = f"{rule.max_per_domain or 'none'} of the others in a {rule.domain.noun()} with a member"
            found = f"{shown(domain)} holds {names_of(near)} with {names_of(held)}"
            scope.report(rule, near[-1], f"allows {allowed}, but {found}", rule.strict)
    return Objective(broken_rules=broken) if broken else NO_PENALTY
