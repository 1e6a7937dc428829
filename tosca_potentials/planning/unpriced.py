"""Warns where a plan takes something as free that its author may think has a price."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan

_HOW = "a Cost policy of 'potentials:1.0' prices its targets; for an offer, it goes in the inventory file"


def unpriced(graph: Graph, plan: Plan, first: Collection[str]) -> Iterator[Finding]:
    """`first` are the objectives that were asked for."""
    files = (graph.analysis, *(graph.analysis.context.inventory or ()))
    costs = [rule for file in files for rule in old_rules(file.rules).costs]
    for rule in costs:
        if not rule.members:
            message = f"policy '{rule.policy.name}' has no targets, so it prices nothing"
            yield Finding("unpriced", rule.policy.at, message, (_HOW,))
    if "cost" in first and not costs and not plan.objective["cost"]:
        message = "cost is to be minimised, but nothing has a price, so all plans cost 0"
        yield Finding("unpriced", graph.service.module.document.syntax.at, message, (_HOW,))
    if free := _free_among_priced(graph, plan, {member for rule in costs for member in rule.members}):
        message = f"the plan uses {quoted_list(each.name for each in free)} for free, though other offers have a price"
        yield Finding("unpriced", free[0].at, message, (_HOW,))


def _free_among_priced(graph: Graph, plan: Plan, priced: set[NodeTemplate]) -> list[NodeTemplate]:
    """The existing nodes in use that nothing pays for, and whose type is one that has a price elsewhere."""
    types = {each.type.keys[0] for each in priced if each.existing}
    if not types:
        return []
    names = {each.name for each in priced}
    paid = {each.selected for each in plan.instances.values() if each.template in names}
    used = {each.template for name, each in plan.instances.items() if each.existing and name not in paid}
    offers = (graph.nodes[name].template for name in sorted(used - names))
    return [each for each in offers if each.type.keys[0] in types]
