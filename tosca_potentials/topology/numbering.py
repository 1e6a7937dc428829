"""Which templates number their instances from 0 with no gaps, because an index means something for them."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.source.tree import Node
from tosca_potentials.values.expressions import calls_in


def numbered_templates(analysis: Analysis) -> set[NodeTemplate]:
    """Returns the templates of a service whose instances differ by index, or that an assignment names by index."""
    numbered = {template for template in analysis.service.nodes.values() if differs_by_index(template)}
    indexed = [match for assignment, match in analysis.matcher.matches.items() if assignment.index is not None]
    for targets in {targets for match in indexed for targets in (match.targets, match.conditional_targets)}:
        numbered.update(target.node for target in targets if not target.node.existing)
    return numbered


def differs_by_index(template: NodeTemplate) -> bool:
    """True if `$node_index` is used in a value, an operation's input or a requirement of the template."""
    return any(call.name == "node_index" for expression in _expressions_of(template) for call in calls_in(expression))


def _expressions_of(template: NodeTemplate) -> Iterator[Node]:
    sections: list[Values] = [template.properties, template.attributes]
    expressions = [template.filter]
    for capability in template.capabilities.values():
        sections += capability.properties, capability.attributes
    for interface in template.interfaces.values():
        sections += interface.inputs, *(operation.inputs for operation in interface.operations.values())
    for requirement in template.requirements.values():
        for assignment in requirement.assignments:
            sections += assignment.relationship.properties, assignment.relationship.attributes
            expressions += assignment.count_expression, assignment.index, *assignment.filters
            expressions += assignment.allocation.values()
    expressions += (values.expression(name) for values in sections for name in values.computed)
    return filter(None, expressions)
