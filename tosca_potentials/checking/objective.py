"""What a plan comes to, against what it says of itself."""

from __future__ import annotations

import math

from attrs import asdict, define

from tosca_potentials.checking.chains import NodeValues
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import LiveNode
from tosca_potentials.topology.wiring import amount_of
from tosca_potentials.values.scalars import Amount


@define
class Objective:
    preference: Amount = 0
    broken_rules: int = 0
    cost: Amount = 0
    instances: int = 0

    def numbers(self) -> dict[str, float]:
        return {name: int(each) if each == int(each) else float(each) for name, each in asdict(self).items()}


def in_use(topology: BoundPlan) -> set[LiveNode]:
    """The existing instances that the plan selects, or makes a relationship to."""
    selected = (node.real for node in topology.nodes.values() if node.real is not node)
    links = (link for level in topology.levels for link in level.links if not link.source.template.existing)
    return {node for node in (*selected, *(link.target.real for link in links)) if node.template.existing}


def cost_of(topology: BoundPlan) -> Amount:
    values, used = NodeValues(topology), in_use(topology) if topology.inventory.levels else set()
    total: Amount = 0
    for level in (*topology.levels, *topology.inventory.levels):
        for rule in old_rules(level.analysis.rules).costs:
            members = [node for template in rule.members for node in level.nodes.get(template, ())]
            paid = members if level.service.prefix is None else [node for node in members if node in used]
            if rule.property is None:
                total += (rule.per_instance or 0) * len(paid)
            else:
                total += sum(amount_of(values.of(node, rule.property)) or 0 for node in paid)
    return total


def created(topology: BoundPlan) -> int:
    nodes = (node for level in topology.levels for node in level.all_nodes())
    return sum(node.real is node and not node.is_unselected for node in nodes)


def check_objective(topology: BoundPlan, objective: Objective) -> None:
    design = topology.graph.service.module.document.syntax.at
    for name, measured in objective.numbers().items():
        stated = topology.plan.objective.get(name)
        if stated is not None and not math.isclose(stated, measured, rel_tol=1e-9, abs_tol=1e-9):
            message = f"the plan states {stated} for the objective '{name}', but it comes to {measured}"
            topology.faults.add("plan-mismatch", topology.faults.at(design, None, "objective", name), message)
