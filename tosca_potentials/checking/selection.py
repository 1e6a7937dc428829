"""Each instance of a `select` template is a different existing node that passes its filter and wishes."""

from __future__ import annotations

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.selection import assess_candidate
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level, LiveNode
from tosca_potentials.values.scalars import Amount


def check_selection(topology: BoundPlan, level: Level) -> Amount:
    """Gives the sum of the penalties. A template that a substitution maps gets its node from there."""
    mappings = level.expansion.mappings.requirements if level.expansion else ()
    mapped = {node for mapping in mappings for node, name in mapping.targets if name is None}
    penalty: Amount = 0
    for template, nodes in level.nodes.items():
        if template not in mapped:
            penalty += _check_template(topology, level, template, nodes)
    return penalty


def _check_template(topology: BoundPlan, level: Level, template: NodeTemplate, nodes: list[LiveNode]) -> Amount:
    penalties = {each.node: each for each in level.analysis.selections.get(template, ())}
    must_select = template in level.analysis.selections and not {"create", "substitute"} & set(template.directives)
    first: dict[LiveNode, LiveNode] = {}
    total: Amount = 0

    def refuse(node: LiveNode, message: str, *notes: str) -> None:
        at = topology.node_at(node, "selected")
        topology.faults.add("unsatisfied-selection", at, message, *notes, about=[node.name])

    for node in nodes:
        chosen = node.real
        if chosen is node:
            if must_select:
                refuse(node, f"'{node.name}' must be an existing node, but selects none")
        elif "select" not in template.directives:
            refuse(node, f"'{node.name}' selects '{chosen.name}', but '{template.name}' has no directive 'select'")
        elif not chosen.template.existing:
            refuse(node, f"'{node.name}' selects '{chosen.name}', which is not in the inventory")
        elif first.setdefault(chosen, node) is not node:
            refuse(node, f"'{node.name}' and '{first[chosen].name}' both select '{chosen.name}'")
        elif (candidate := penalties.get(chosen.template)) and not candidate.dependencies:
            total += candidate.penalty
        else:
            judgement, penalty = assess_candidate(level.analysis.matcher.filter_evaluator(), template, chosen.template)
            total += penalty
            if judgement.misses:
                notes = (f"'{chosen.template.name}' {miss.message}" for miss in judgement.misses)
                refuse(node, f"'{node.name}' cannot be '{chosen.name}'", *notes)
    return total
