"""Works out which assignment each relationship of a requirement is made for, which a plan need not say."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate, TemplateRequirement
from tosca_potentials.topology.assignments import AssignmentReader
from tosca_potentials.topology.bound_records import BoundRelationship

Fits = Callable[[BoundRelationship, Assignment, Capability], bool]
"""Says whether a relationship may be made for an assignment, and end on a capability."""


def match_assignments(
    reader: AssignmentReader, requirement: TemplateRequirement, relationships: list[BoundRelationship], fits: Fits
) -> None:
    """Gives each relationship its assignment, capability and number, and sorts the list by those numbers."""
    assignments = requirement.assignments
    if len(assignments) == 1 and assignments[0].index is None:
        _match_only_assignment(assignments[0], relationships, fits)
        return
    if requirement.alternatives:
        stated = _stated_assignment(requirement, relationships[0])
        choices = [[assignment] for assignment in sorted(assignments, key=lambda other: other is not stated)]
    else:
        choices = [list(assignments)]
    matchings = [_Matching(reader, choice, relationships, fits) for choice in choices]
    for matching in matchings:
        matching.solve(requirement)
    max(matchings, key=_Matching.quality).apply()


def _match_only_assignment(assignment: Assignment, relationships: list[BoundRelationship], fits: Fits) -> None:
    for number, relationship in enumerate(relationships):
        relationship.number, relationship.assignment = number, None
        for capability in relationship.capabilities:
            if fits(relationship, assignment, capability):
                relationship.assignment, relationship.capability = assignment, capability
                break


def _stated_assignment(requirement: TemplateRequirement, relationship: BoundRelationship) -> Assignment | None:
    position = relationship.record.assignment
    if position is None or not 0 <= position < len(requirement.assignments):
        return None
    return requirement.assignments[position]


class _Matching:
    """A maximum bipartite matching of relationships to assignments, each of which takes up to its count."""

    def __init__(
        self,
        reader: AssignmentReader,
        assignments: Sequence[Assignment],
        relationships: list[BoundRelationship],
        fits: Fits,
    ) -> None:
        self._reader = reader
        self._assignments = assignments
        self._relationships = relationships
        self._fits = fits
        self._counts: dict[Assignment, int] = {}
        self._numbers_by_index: dict[Assignment, dict[int | None, int]] = {}
        """For an assignment that names indexes, the number of the relationship that leads to each."""
        self._options: dict[BoundRelationship, dict[Assignment, Capability]] = {}
        self._assignment_of: dict[BoundRelationship, Assignment] = {}
        self._matched: dict[Assignment, dict[BoundRelationship, None]] = {assignment: {} for assignment in assignments}

    def solve(self, requirement: TemplateRequirement) -> None:
        """Takes the assignments that the plan states if they work, and else matches anew, the required ones first."""
        self._read_counts()
        self._find_options()
        for relationship in self._relationships:
            stated = _stated_assignment(requirement, relationship)
            if stated is not None and stated in self._options[relationship] and self._has_vacancy(stated):
                self._assign(relationship, stated)
        if len(self._assignment_of) == len(self._relationships) and self._shortfall() == 0:
            return
        self._assignment_of.clear()
        for matched in self._matched.values():
            matched.clear()
        required = {assignment for assignment in self._assignments if assignment.is_required}
        for usable in (required, set(self._assignments)):
            for relationship in self._relationships:
                if relationship not in self._assignment_of:
                    self._augment(relationship, usable)

    def _read_counts(self) -> None:
        source, first_number = self._relationships[0].source, 0
        for assignment in self._assignments:
            count = self._reader.count(source, assignment)
            self._counts[assignment] = count = len(self._relationships) if count is None else count
            if assignment.index is not None:
                numbers = range(first_number, first_number + min(count, len(self._relationships)))
                self._numbers_by_index[assignment] = {
                    self._reader.target_index(source, assignment, number): number for number in numbers
                }
            first_number += count

    def _find_options(self) -> None:
        by_named_template: dict[NodeTemplate | None, list[Assignment]] = {None: []}
        for assignment in self._assignments:
            named = assignment.target if isinstance(assignment.target, NodeTemplate) else None
            by_named_template.setdefault(named, []).append(assignment)
        for relationship in self._relationships:
            options = self._options[relationship] = {}
            for assignment in (*by_named_template.get(relationship.target.template, ()), *by_named_template[None]):
                indexes = self._numbers_by_index.get(assignment)
                if indexes is not None and None not in indexes and relationship.target.record.index not in indexes:
                    continue
                for capability in relationship.capabilities:
                    if self._fits(relationship, assignment, capability):
                        options[assignment] = capability
                        break

    def _has_vacancy(self, assignment: Assignment) -> bool:
        return len(self._matched[assignment]) < self._counts[assignment]

    def _shortfall(self) -> int:
        """Returns how many relationships the required assignments lack."""
        required = (assignment for assignment in self._assignments if assignment.is_required)
        return sum(self._counts[assignment] - len(self._matched[assignment]) for assignment in required)

    def _assign(self, relationship: BoundRelationship, assignment: Assignment) -> None:
        if relationship in self._assignment_of:
            del self._matched[self._assignment_of[relationship]][relationship]
        self._assignment_of[relationship] = assignment
        self._matched[assignment][relationship] = None

    def _augment(self, start: BoundRelationship, usable: set[Assignment]) -> None:
        """Searches breadth first for an augmenting path. If there is none, what it met is full, and leaves `usable`."""
        reached_from: dict[Assignment, BoundRelationship] = {}
        waiting = deque([start])
        while waiting:
            relationship = waiting.popleft()
            reached = [
                option for option in self._options[relationship] if option in usable and option not in reached_from
            ]
            reached_from.update(dict.fromkeys(reached, relationship))
            vacancy = self._best_vacancy(relationship, reached)
            if vacancy is None:
                waiting.extend(other for assignment in reached for other in self._matched[assignment])
                continue
            while vacancy is not None:
                relationship = reached_from[vacancy]
                vacated = self._assignment_of.get(relationship)
                self._assign(relationship, vacancy)
                vacancy = vacated
            return
        usable.difference_update(reached_from)

    def _best_vacancy(self, relationship: BoundRelationship, assignments: list[Assignment]) -> Assignment | None:
        """Returns an assignment that is not full, if possible one that does not lead to the same target yet."""
        vacant = [assignment for assignment in assignments if self._has_vacancy(assignment)]
        if len(vacant) > 1:
            for assignment in vacant:
                if all(other.target is not relationship.target for other in self._matched[assignment]):
                    return assignment
        return vacant[0] if vacant else None

    def quality(self) -> tuple[int, int]:
        """Returns a value that is greater for a matching that explains the relationships better."""
        return len(self._assignment_of), -self._shortfall()

    def apply(self) -> None:
        """Writes the result into the relationships. One that fits only full assignments goes to the last of them."""
        for relationship in self._relationships:
            options = self._options[relationship]
            assignment = self._assignment_of.get(relationship) or next(reversed(options), None)
            relationship.assignment = assignment
            relationship.capability = options[assignment] if assignment else relationship.capabilities[0]
        positions = {assignment: position for position, assignment in enumerate(self._assignments)}

        def order(relationship: BoundRelationship) -> tuple[int, int]:
            if relationship.assignment is None:
                return len(positions), 0
            numbers = self._numbers_by_index.get(relationship.assignment, {})
            return positions[relationship.assignment], numbers.get(relationship.target.record.index, 0)

        self._relationships.sort(key=order)
        for number, relationship in enumerate(self._relationships):
            relationship.number = number
