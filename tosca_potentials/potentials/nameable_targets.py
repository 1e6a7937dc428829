"""Finds the templates that an assignment could name as its target, for an editor to offer."""

from __future__ import annotations

from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.conditions import allocation_clauses
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.satisfies import TypeQuery


def nameable_targets(
    matcher: Matcher, source_type: Type, source: NodeTemplate | None, assignment: Assignment
) -> set[NodeTemplate]:
    """Returns the other templates of the service that would satisfy an assignment if it named them.

    The filter is left out if it has a mistake, or if there is no `source` because that template has one.
    """
    query = TypeQuery.of(assignment)._replace(names_template=True)
    pool = matcher.type_index(("service",)).pool(query, source_type)
    targets = pool.targets
    if source is not None and assignment.tests_values:
        relationship = RelationshipAt(NodeAt(source), assignment.relationship, assignment)
        condition = matcher.condition([*assignment.filters, *allocation_clauses(assignment)], relationship)
        if result := matcher.apply_filter(pool.filter_index, condition, assignment.at):
            targets = [targets[position] for position in positions_of(result.passed | result.undecided)]
    return {target.node for target in targets if target.node is not source}
