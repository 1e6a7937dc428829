"""Checks the rules of the service, of what substitutes its instances, and of the inventory. Each has a file of its own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.objective import Objective
from tosca_potentials.checking.rules.avoid import check_avoid
from tosca_potentials.checking.rules.beside import check_beside
from tosca_potentials.checking.rules.budget import check_budget
from tosca_potentials.checking.rules.chains import ChainError
from tosca_potentials.checking.rules.colocate import check_colocate
from tosca_potentials.checking.rules.cost import check_cost
from tosca_potentials.checking.rules.parts import check_colocate_parts, check_separate_parts
from tosca_potentials.checking.rules.prefer import check_prefer
from tosca_potentials.checking.rules.reserve import check_reserve
from tosca_potentials.checking.rules.scope import RuleScope, scopes_of
from tosca_potentials.checking.rules.separate import check_separate
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.policies.rules import (
    Avoid,
    Beside,
    Budget,
    Colocate,
    ColocateParts,
    Cost,
    Prefer,
    Reserve,
    Rule,
    Separate,
    SeparateParts,
)
from tosca_potentials.values.data import dependencies_of

_CHECKS: dict[type[Rule], Callable[[RuleScope, Any], Objective]] = {
    Separate: check_separate,
    Colocate: check_colocate,
    SeparateParts: check_separate_parts,
    ColocateParts: check_colocate_parts,
    Avoid: check_avoid,
    Beside: check_beside,
    Prefer: check_prefer,
    Reserve: check_reserve,
    Cost: check_cost,
    Budget: check_budget,
}
"""For each rule, the function that reports where it is broken, and returns what it adds to the objective."""


def check_rules(context: CheckContext) -> Objective:
    """Checks every rule, and returns the preference, the broken rules and the cost."""
    findings, scopes = context.findings, scopes_of(context)
    for scope in scopes:
        for policy in scope.service.analysis.rules.waiting:
            names = quoted_list(dependency.name for dependency in dependencies_of(tuple(policy.properties.values())))
            findings.add("unverified", policy.at, f"policy '{policy.name}' is not checked, as it depends on {names}")
    rules = [(scope, rule) for scope in scopes for rule in scope.service.analysis.rules.enforced]
    # A budget adds up what the Cost rules of all scopes have charged.
    rules.sort(key=lambda scoped: isinstance(scoped[1], Budget))
    parts = []
    checked: set[Rule] = set()
    for scope, rule in rules:
        if rule.members.everything and rule in checked:
            # An offer's rule for the whole plan says the same for each instance that it substitutes.
            continue
        checked.add(rule)
        try:
            parts.append(_CHECKS[type(rule)](scope, rule))
        except ChainError as error:
            message = f"policy '{rule.policy.name}' cannot be applied: {error}"
            findings.add("rule-broken", findings.at_relationship(error.relationship), message)
    return Objective.total(parts)
