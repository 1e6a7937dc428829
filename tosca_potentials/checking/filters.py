"""Applies the filters of assignments to the instances of a plan, where the design alone could not decide them."""

from __future__ import annotations

from enum import Enum
from functools import cached_property

from tosca_potentials.checking.context import CheckContext, has_stored_state
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import Assignment, Capability
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.topology.bound_records import BoundRelationship
from tosca_potentials.values.data import DECIDED_BY_A_PLAN, Dependency, DependencyKind, Pending
from tosca_potentials.values.expressions import calls_in


class FilterOutcome(Enum):
    """What a filter says of one relationship."""

    PASSES = "passes"
    FAILS = "fails"
    UNDECIDED = "needs run-time state"


class RelationshipFilters:
    """Tests relationships against the filters of assignments, and reports the filters that cannot be applied."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._topology = context.topology
        self._reads_attributes: dict[Assignment, bool] = {}

    @cached_property
    def _plan_stores_state(self) -> bool:
        relationships = self._context.plan.relationships
        instances = self._topology.instances.values()
        return any(map(has_stored_state, instances)) or any(record.attributes for record in relationships)

    def outcome(self, relationship: BoundRelationship, assignment: Assignment, capability: Capability) -> FilterOutcome:
        """Returns what the filter says if the relationship is made for that assignment, and ends on that capability."""
        if not assignment.filters and not assignment.target_dependencies:
            return FilterOutcome.PASSES
        match = relationship.source.service.analysis.matcher.matches[assignment]
        if self._is_decided_by_design(relationship, match, capability):
            return FilterOutcome.PASSES
        evaluator = self._topology.evaluator(relationship.source.service)
        result = passes_filter(evaluator, assignment.filters, relationship.subject(assignment, capability))
        dependencies = (*assignment.target_dependencies, *(result.waits if isinstance(result, Pending) else ()))
        if result is False:
            if not (relationship.record.conditional and any(map(_changes_while_deploying, match.dependencies))):
                return FilterOutcome.FAILS
            reason = "reads what changes while the service is deployed, and fails at the end"
            self._warn(relationship, assignment, reason)
        elif not dependencies:
            return FilterOutcome.PASSES
        elif inputs := [dependency.name for dependency in dependencies if dependency.kind is DependencyKind.INPUT]:
            label = _label(relationship, assignment)
            message = f"the targets of {label} depend on the input {quoted_list(inputs)}, which has no value"
            self._context.findings.add("missing-input", assignment.at, message)
        elif not relationship.record.conditional:
            self._warn(relationship, assignment, "is not checked, as it needs run-time state that the plan lacks")
        return FilterOutcome.UNDECIDED

    def _is_decided_by_design(self, relationship: BoundRelationship, match: Match, capability: Capability) -> bool:
        """True if the target passed the filter as a template, and nothing that the plan stores can change that."""
        target = relationship.target
        if target.has_selected or not self._topology.assignments.is_in(match.targets, target.template, capability):
            return False
        if any(dependency.kind in DECIDED_BY_A_PLAN for dependency in match.dependencies):
            # It may have passed on the strength of an optional relationship that the plan does not make.
            return False
        if not self._plan_stores_state:
            return True
        # The properties of an existing node are read from its state too.
        return not (
            self._may_read_attributes(match.assignment) or (target.template.existing and has_stored_state(target))
        )

    def _may_read_attributes(self, assignment: Assignment) -> bool:
        if assignment not in self._reads_attributes:
            names = {call.name for clause in assignment.filters for call in calls_in(clause)}
            self._reads_attributes[assignment] = bool(names & {"get_attribute", "available_allocation"})
        return self._reads_attributes[assignment]

    def _warn(self, relationship: BoundRelationship, assignment: Assignment, reason: str) -> None:
        message = f"the filter of {_label(relationship, assignment)} {reason}"
        self._context.findings.add("unverified", assignment.at, message)


def _label(relationship: BoundRelationship, assignment: Assignment) -> str:
    return f"requirement '{assignment.definition.name}' of '{relationship.source.template.name}'"


def _changes_while_deploying(dependency: Dependency) -> bool:
    """True for the relationships into a capability, and for all instances of a template."""
    return dependency.changes_while_deploying and dependency.kind is not DependencyKind.ALLOCATION
