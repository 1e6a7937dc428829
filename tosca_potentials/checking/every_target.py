"""An assignment with `count: UNBOUNDED` has a relationship to every instance of each of its potentials."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.filters import FilterOutcome, RelationshipFilters
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.plans import Relationship


def check_every_target(
    context: CheckContext,
    filters: RelationshipFilters,
    source: BoundInstance,
    assignment: Assignment,
    reached: set[BoundInstance],
) -> None:
    """Reports the instances that are not among those `reached`, although they do not fail the assignment's filter."""
    missing = dict.fromkeys(
        relationship.target.name
        for relationship in _possible_relationships(context, source, assignment, reached)
        if filters.outcome(relationship, assignment, relationship.capability) is not FilterOutcome.FAILS
    )
    if missing:
        label = f"requirement '{assignment.definition.name}' of '{source.name}'"
        message = f"{label} must lead to every match, but has no relationship to {quoted_list(missing)}"
        note = f"it is assigned at {where(assignment.at)}"
        context.findings.add("relationship-count", context.findings.at_instance(source), message, note)


def _possible_relationships(
    context: CheckContext, source: BoundInstance, assignment: Assignment, reached: set[BoundInstance]
) -> Iterator[BoundRelationship]:
    """Yields a relationship, which is not in the plan, to each instance of a potential that is not reached."""
    match = source.service.analysis.matcher.matches[assignment]
    for template, capability in (
        (target.node, target.capability) for target in (*match.targets, *match.conditional_targets)
    ):
        bound_template = source.service.templates.get(template) or context.topology.inventory.templates[template.name]
        for target in context.running_instances(bound_template):
            if target is not source and target not in reached:
                record = Relationship(source.name, assignment.definition.name, target.name)
                yield BoundRelationship(record, None, source, target, [capability])
