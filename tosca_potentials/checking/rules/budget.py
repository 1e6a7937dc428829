"""Budget: the sum of the members' `property`, or else of their cost, is at most `max`."""

from __future__ import annotations

from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.checking.rules.cost import known_amount
from tosca_potentials.checking.rules.scope import RuleScope
from tosca_potentials.policies.amounts import amount_of, written_like
from tosca_potentials.policies.rules import Budget
from tosca_potentials.values.data import UNSET, Value, describe
from tosca_potentials.values.scalars import Quantity


def check_budget(scope: RuleScope, rule: Budget) -> Objective:
    """Reports a sum that is above the limit. A selected node counts once, however many members have selected it."""
    members = scope.members(rule.members)
    if rule.property is None:
        for member in members:
            if member.inner is not None:
                members += member.inner.instances()
    nodes = list(dict.fromkeys(member.real for member in members))
    unit: Value = None
    if rule.property is None:
        total = sum(scope.context.costs.get(instance, 0) for instance in {*members, *nodes})
    else:
        values = {node: scope.context.value_of(node, rule.property) for node in nodes}
        if rule.members.everything:
            nodes = [node for node in nodes if values[node] is not UNSET]
        total = sum(known_amount(scope, rule, node, rule.property) for node in nodes)
        unit = next((value for value in values.values() if isinstance(value, Quantity)), None)
    limit, what = amount_of(rule.max, unit), f"'{rule.property}'" if rule.property else "cost"
    if limit is None and total != 0:
        message = (
            f"policy '{rule.policy.name}' cannot compare its max, {describe(rule.max)}, with the {what} of its members"
        )
        scope.context.findings.add("invalid-policy", rule.policy.at, message)
    elif limit is not None and total > limit:
        spent = describe(written_like(unit, total))
        scope.report(rule, None, f"allows a total {what} of {describe(rule.max)}, but the plan comes to {spent}")
    return NO_PENALTY
