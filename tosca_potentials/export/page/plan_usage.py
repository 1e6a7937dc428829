"""Traces the figures of a plan to their causes: what each instance costs, who takes what of it, and which rules are broken."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from tosca_potentials.checking import audit
from tosca_potentials.export.page.content import ListItem, faint, instance_link, list_item
from tosca_potentials.export.plan_wording import has_prices
from tosca_potentials.export.value_text import value_text
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.potentials.filter_checks import allocated_amount
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.plans import Plan, Relationship
from tosca_potentials.values.data import Value
from tosca_potentials.values.scalars import Amount


@frozen
class PlanUsage:
    """What each instance of a plan costs, and who uses it, both by the name of the instance; and the rules that are broken."""

    costs: Mapping[str, Amount]
    users: Mapping[str, list[ListItem]]
    """The relationships that lead to it, with what each allocates."""
    broken_rules: Sequence[str]
    """A message for each place where a rule that is not strict is broken."""


def plan_usage(plan: Plan) -> PlanUsage:
    users: dict[str, list[ListItem]] = {}
    for relationship in plan.relationships:
        item = list_item(
            instance_link(relationship.source),
            faint(f" {relationship.requirement}"),
            allocation_text(relationship.allocation),
        )
        users.setdefault(relationship.target, []).append(item)
    stated = {
        (relationship.source, relationship.requirement, relationship.target) for relationship in plan.relationships
    }
    for relationship in _existing_relationships(plan):
        if (relationship.source, relationship.requirement, relationship.target) not in stated:
            remark = faint(f" {relationship.requirement}, in the inventory")
            item = list_item(instance_link(relationship.source), remark, allocation_text(relationship.allocation))
            users.setdefault(relationship.target, []).append(item)
    if not (plan.graph and plan.instances and (has_prices(plan.graph) or plan.objective.get("broken_rules"))):
        return PlanUsage({}, users, ())
    audited = audit(plan.graph, plan)
    broken_rules = [finding.message for finding in audited.findings if finding.code == "soft-rule-broken"]
    return PlanUsage(audited.costs, users, broken_rules)


def _existing_relationships(plan: Plan) -> Iterator[Relationship]:
    """Yields the inventory's own relationships to the instances of a plan, which count in their loads."""
    if plan.graph is None:
        return
    for matcher in plan.graph.analysis.matcher.inventory or ():
        evaluator = matcher.new_evaluator()
        for existing in matcher.existing.relationships:
            assert existing.source and existing.assignment and existing.target
            target, capability = existing.target
            if _name_of(target) not in plan.instances:
                continue
            capacities = capability.properties.definitions
            allocation = {
                name: allocated_amount(evaluator, existing, capacities[name], written)
                for name, written in existing.assignment.allocation.items()
                if name in capacities
            }
            requirement = existing.assignment.definition.name
            yield Relationship(_name_of(existing.source), requirement, _name_of(target), allocation=allocation)


def _name_of(node: NodeAt) -> str:
    return instance_name(node.template.name, node.number or 0)


def allocation_text(allocation: Mapping[str, Value]) -> str:
    """Returns ", takes cpus 2, memory 4 GB", or nothing."""
    amounts = ", ".join(f"{name} {value_text(amount)}" for name, amount in allocation.items())
    return f", takes {amounts}" if amounts else ""


def cost_text(cost: Amount) -> str:
    return f"{float(cost):,.12g}"
