"""What a requirement assignment asks of one instance's relationships, as far as the design alone can say."""

from __future__ import annotations

from collections.abc import Hashable

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.pools import Target, TargetSet
from tosca_potentials.potentials.satisfies import TypeQuery, source_miss, type_misses
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.values.expressions import expression_data
from tosca_potentials.values.schemas import SCHEMAS


def distinctness_key(assignment: Assignment) -> Hashable:
    """Returns a key that is equal for those assignments of one requirement whose targets must differ.

    These name no template, and agree in node type, capability and filter. Any other assignment is its own key.
    """
    if isinstance(assignment.target, NodeTemplate):
        return assignment
    types = [of_type.keys[0] if of_type else None for of_type in (assignment.node_type, assignment.capability_type)]
    written_filter = expression_data(assignment.filter) if assignment.filter else None
    return assignment.target, *types, assignment.capability_name, written_filter


class AssignmentReader:
    """Answers questions about assignments without following any relationship, so it can be used while a plan is bound."""

    def __init__(self) -> None:
        self._membership: dict[tuple[TargetSet, NodeTemplate, Capability], bool] = {}
        self._evaluators: dict[Analysis, Evaluator] = {}

    def is_in(self, targets: TargetSet, template: NodeTemplate, capability: Capability) -> bool:
        """True if a target set holds that capability of that template."""
        key = targets, template, capability
        answer = self._membership.get(key)
        if answer is None:
            answer = self._membership[key] = Target(template, capability) in targets
        return answer

    def is_potential(self, relationship: BoundRelationship, assignment: Assignment, capability: Capability) -> bool:
        """True if the assignment may lead to that capability of the relationship's target."""
        match = relationship.source.service.analysis.matcher.matches[assignment]
        target = relationship.target.template
        if self.is_in(match.targets, target, capability) or self.is_in(match.conditional_targets, target, capability):
            return True
        if not match.open:
            return False
        if relationship.origin is not None:
            return True
        query, definition = TypeQuery.of(assignment), capability.definition
        if any(type_misses(query, target.type, definition)):
            return False
        return source_miss(query, relationship.source.template.type, definition) is None

    def count(self, instance: BoundInstance, assignment: Assignment) -> int | None:
        """Returns how many relationships the assignment asks of the instance, or None if that is not known."""
        if isinstance(assignment.count, int):
            return assignment.count
        if assignment.count_expression is None:
            return None
        subject = RelationshipAt(NodeAt(instance.template, instance.record.index), assignment.relationship, assignment)
        count = self.evaluator(instance).typed(assignment.count_expression, SCHEMAS["integer"], subject, "'count'")
        return count if isinstance(count, int) else None

    def with_gaps(self, instance: BoundInstance, name: str) -> list[BoundRelationship | None]:
        """Returns the relationships of one requirement in order, with None for each optional one that is not made."""
        made, requirement = instance.outgoing[name], instance.template.requirements.get(name)
        if requirement is None or requirement.alternatives:
            return list(made)
        matches = instance.service.analysis.matcher.matches
        places: list[BoundRelationship | None] = []
        for assignment in requirement.assignments:
            own = [relationship for relationship in made if relationship.assignment is assignment]
            places += own
            if not matches[assignment].open and not assignment.to_every_target:
                places += [None] * ((self.count(instance, assignment) or 0) - len(own))
        return places + [relationship for relationship in made if relationship.assignment is None]

    def target_index(self, instance: BoundInstance, assignment: Assignment, number: int) -> int | None:
        """Returns the index that the target of the relationship of that number must have, or None if any will do."""
        if assignment.index is None:
            return None
        source = NodeAt(instance.template, instance.record.index)
        subject = RelationshipAt(source, assignment.relationship, assignment, None, number)
        index = self.evaluator(instance).typed(assignment.index, SCHEMAS["integer"], subject, "the index of the target")
        return index if isinstance(index, int) else None

    def evaluator(self, instance: BoundInstance) -> Evaluator:
        """Returns an evaluator over the design of the instance's service."""
        analysis = instance.service.analysis
        if analysis not in self._evaluators:
            self._evaluators[analysis] = analysis.matcher.new_evaluator()
        return self._evaluators[analysis]
