"""Cost: each member costs `per_instance`, or else the value of its `property`."""

from __future__ import annotations

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.objective import Objective
from tosca_potentials.checking.rules.scope import RuleScope, scopes_of
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.rules import Cost, Rule
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.values.data import dependencies_of, describe
from tosca_potentials.values.scalars import Amount


def check_cost(scope: RuleScope, rule: Cost) -> Objective:
    """Charges each member in `CheckContext.costs`, and returns the sum."""
    costs = scope.context.costs
    total: Amount = 0
    for member in scope.members(rule.members):
        cost = rule.per_instance or 0
        if rule.property is not None:
            cost = known_amount(scope, rule, member, rule.property)
        costs[member] = costs.get(member, 0) + cost
        total += cost
    return Objective(cost=total)


def known_amount(scope: RuleScope, rule: Rule, member: BoundInstance, path: str) -> Amount:
    """Returns a member's value as an amount. One that is not known, or is no amount of 0 or more, is reported, and is 0."""
    value = scope.context.value_of(member, path)
    if dependencies_of(value):
        scope.report_unverified(rule, f"the '{path}' of '{member.template.name}'")
        return 0
    amount = amount_of(value)
    if amount is None or amount < 0:
        needs = f"policy '{rule.policy.name}' needs an amount of 0 or more for '{path}'"
        message = f"{needs}, but '{member.real.template.name}' has {describe(value)}"
        scope.context.findings.add("invalid-policy", rule.policy.at, message)
        return 0
    return amount


def unpriced_templates(context: CheckContext) -> list[Finding]:
    """Returns a finding for each template of the inventory that is used for free, though others of its type have a price."""
    if not context.in_use:
        return []
    priced = {
        bound_template.template
        for scope in scopes_of(context)
        for rule in scope.service.analysis.rules.of_type(Cost)
        for bound_template in scope.templates(rule.members)
    }
    priced_types = {template.type.keys[0] for template in priced if template.existing}
    paid = {instance.real for instance in context.costs}
    free = {instance.template for instance in context.in_use if instance not in paid}
    how = "give it a Cost policy; 'per_instance: 0' makes it free"
    return [
        Finding(
            "unpriced",
            template.at,
            f"the plan uses '{template.name}', which has no price, though others of its type do",
            (how,),
        )
        for template in sorted(free, key=lambda template: template.name)
        if template.type.keys[0] in priced_types
    ]
