"""Each instance has the relationships that its assignments ask for, and each of them lies on a potential."""

from __future__ import annotations

from collections.abc import Hashable

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.every_target import check_every_target
from tosca_potentials.checking.filters import FilterOutcome, RelationshipFilters
from tosca_potentials.checking.objective import Objective
from tosca_potentials.checking.wrong_targets import WrongTargetReporter
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.model.templates.entities import Assignment, Capability, TemplateRequirement
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.topology.assignment_matching import match_assignments
from tosca_potentials.topology.assignments import distinctness_key
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.plans import Unmade


def check_relationships(context: CheckContext) -> tuple[Objective, tuple[Unmade, ...]]:
    """Returns the numbers of conditional and of unmade relationships, and the list of the unmade."""
    checker, inventory = _RelationshipChecker(context), context.topology.inventory
    for instance in context.topology.planned_instances():
        if not (instance.has_selected or instance.awaits_selection):
            for name, requirement in instance.template.requirements.items():
                checker.check_requirement(instance, requirement, instance.outgoing.get(name, []))
    for instance in inventory.instances.values():
        if not inventory.is_certain(instance):
            for name, relationships in instance.outgoing.items():
                is_stated = any(relationship.position is not None for relationship in relationships)
                if is_stated and name in instance.template.requirements:
                    checker.check_requirement(instance, instance.template.requirements[name], relationships)
    for service in (*context.topology.services, *inventory.services):
        for relationship in service.relationships:
            checker.check_record(relationship)
    unmade = tuple(checker.unmade)
    return Objective(conditional=checker.conditional, unmade=sum(entry.count for entry in unmade)), unmade


class _RelationshipChecker:
    """Checks one requirement of one instance at a time."""

    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._findings = context.findings
        self._reader = context.topology.assignments
        self._filters = RelationshipFilters(context)
        self._wrong_targets = WrongTargetReporter(context)
        self._right_type_names: set[tuple[str | None, Type | None]] = set()
        self.conditional = 0
        self.unmade: list[Unmade] = []

    def check_requirement(
        self, source: BoundInstance, requirement: TemplateRequirement, relationships: list[BoundRelationship]
    ) -> None:
        """Checks the filters, the number and the distinctness of the relationships of one requirement of one instance."""
        self._check_filters(requirement, relationships)
        assignments = requirement.assignments
        if (
            len(assignments) == len(relationships) == assignments[0].count == 1
            and relationships[0].target is not source
        ):
            return
        made: dict[Assignment | None, list[BoundRelationship]] = {}
        for relationship in relationships:
            made.setdefault(relationship.assignment, []).append(relationship)
        # These are reported as wrong, and not also as missing.
        unassigned = len(made.pop(None, ()))
        if requirement.alternatives:
            assignments = (next(iter(made), None) or _easiest_alternative(source, requirement),)
        asked_for = unmade = 0
        for assignment in assignments:
            own = made.get(assignment, [])
            count = self._check_count(source, assignment, own, unassigned)
            if assignment.to_every_target:
                rivals = [other for other in assignments if distinctness_key(other) == distinctness_key(assignment)]
                reached = {relationship.target for other in rivals for relationship in made.get(other, ())}
                check_every_target(self._context, self._filters, source, assignment, reached)
            if count is not None:
                asked_for += count if assignment.is_required else len(own)
                unmade += 0 if assignment.is_required else max(0, count - len(own))
        if any(not isinstance(assignment.count, int) for assignment in assignments):
            self._check_count_range(source, requirement, asked_for)
        if unmade and not source.template.existing:
            self.unmade.append(Unmade(source.name, requirement.definition.name, unmade))
        self._check_targets_differ(relationships)

    def _check_filters(self, requirement: TemplateRequirement, relationships: list[BoundRelationship]) -> None:
        outcomes = self._outcomes(relationships)
        if FilterOutcome.FAILS in outcomes:
            # A filter may also be what tells two assignments, or two capabilities, apart.
            before = {
                relationship: (relationship.assignment, relationship.capability) for relationship in relationships
            }
            match_assignments(self._reader, requirement, relationships, self._fits)
            outcomes = self._outcomes(relationships)
            for relationship, (assignment, capability) in before.items():
                if relationship.assignment is None and assignment is not None:
                    relationship.assignment, relationship.capability = assignment, capability
                    self._wrong_targets.report_failed_filter(relationship, assignment)
        self.conditional += outcomes.count(FilterOutcome.UNDECIDED)

    def _outcomes(self, relationships: list[BoundRelationship]) -> list[FilterOutcome]:
        return [
            self._filters.outcome(relationship, relationship.assignment, relationship.capability)
            for relationship in relationships
            if relationship.assignment is not None
        ]

    def _fits(self, relationship: BoundRelationship, assignment: Assignment, capability: Capability) -> bool:
        if not self._reader.is_potential(relationship, assignment, capability):
            return False
        return self._filters.outcome(relationship, assignment, capability) is not FilterOutcome.FAILS

    def _check_count(
        self, source: BoundInstance, assignment: Assignment, made: list[BoundRelationship], unassigned: int
    ) -> int | None:
        """Checks how many relationships one assignment has. Returns its count, unless that is open or not known."""
        definition = assignment.definition
        if assignment.to_every_target:
            return len(made)
        count = self._reader.count(source, assignment)
        if source.service.analysis.matcher.matches[assignment].open:
            if definition.count_is_stated and definition.count.upper is not None:
                most = max(definition.count.upper, count or 0)
                if len(made) > most:
                    self._report_count(source, assignment, made, f"at most {most}")
            return None
        if count is None:
            label = f"requirement '{definition.name}' of '{source.template.name}'"
            self._findings.add("unverified", assignment.at, f"the count of {label} is not known, so it is not checked")
        elif len(made) > count:
            self._report_count(source, assignment, made, str(count) if assignment.is_required else f"at most {count}")
        elif assignment.is_required and len(made) + unassigned < count:
            self._report_count(source, assignment, made, str(count))
        return count

    def _report_count(
        self, source: BoundInstance, assignment: Assignment, made: list[BoundRelationship], wanted: str
    ) -> None:
        definition = assignment.definition
        has = counted(len(made), "relationship")
        if assignment.target is not None and not source.template.requirements[definition.name].alternatives:
            has += f" to '{assignment.target.name}'"
        at = self._findings.at_relationship(made[-1]) if made else self._findings.at_instance(source)
        note = (
            f"it is mandatory ({where(definition.at)})"
            if assignment.implicit
            else f"it is assigned at {where(assignment.at)}"
        )
        message = f"requirement '{definition.name}' of '{source.name}' has {has}, but must have {wanted}"
        self._findings.add("relationship-count", at, message, note)

    def _check_count_range(self, source: BoundInstance, requirement: TemplateRequirement, number: int) -> None:
        """Checks a number of relationships that only the plan could tell against the definition's `count_range`."""
        definition, matches = requirement.definition, source.service.analysis.matcher.matches
        for assignment in requirement.assignments:
            is_known = assignment.to_every_target or self._reader.count(source, assignment) is not None
            if matches[assignment].open or not is_known:
                return
        allowed = definition.count
        if number < allowed.lower or (allowed.upper is not None and number > allowed.upper):
            label = f"requirement '{definition.name}' of '{source.name}'"
            message = f"{label} comes to {counted(number, 'relationship')}, which is outside its count_range {allowed}"
            note = f"the range is at {where(definition.at)}"
            self._findings.add("relationship-count", self._findings.at_instance(source), message, note)

    def _check_targets_differ(self, relationships: list[BoundRelationship]) -> None:
        """Reports a target that is used twice, or is the source itself. Handed-down ones are checked where they are chosen."""
        keys: dict[Assignment, Hashable] = {}
        seen: set[tuple[Hashable, BoundInstance]] = set()
        for relationship in relationships:
            assignment, target = relationship.assignment, relationship.target
            if assignment is None or relationship.origin is not None:
                continue
            if assignment not in keys:
                keys[assignment] = distinctness_key(assignment)
            if (keys[assignment], target) in seen:
                message = f"{relationship.label} leads to '{target.name}' twice, but its targets must differ"
                self._findings.add("relationship-count", self._findings.at_relationship(relationship), message)
            elif target is relationship.source and not self._may_lead_to_itself(target, assignment):
                at = self._findings.at_relationship(relationship)
                self._findings.add("not-a-potential", at, f"{relationship.label} leads to itself")
            seen.add((keys[assignment], target))

    def _may_lead_to_itself(self, source: BoundInstance, assignment: Assignment) -> bool:
        """True if the assignment names its own template, is not for hosting, and has no other instance to lead to."""
        if assignment.target is not source.template or assignment.is_hosting or assignment.to_every_target:
            return False
        others = len(source.bound_template.instances) - 1
        return assignment.index is not None or others < (self._reader.count(source, assignment) or 1)

    def check_record(self, relationship: BoundRelationship) -> None:
        """Checks that some assignment asks for a relationship, and that its stated type is that assignment's."""
        source, assignment, stated = relationship.source, relationship.assignment, relationship.record.type
        if assignment is None or source.has_selected:
            self._wrong_targets.report_unassigned(relationship)
            return
        of_type = assignment.relationship.type
        if stated is None or (stated, of_type) in self._right_type_names:
            return
        services = [
            source.service,
            *(owner.service for owner in source.service.owners()),
            self._context.topology.outermost,
        ]
        modules = [service.analysis.service.module for service in services]
        names = [module.name_of(of_type) for module in modules] if of_type else []
        if stated in names or (of_type is not None and modules[0].lookup("relationship", stated).type is of_type):
            self._right_type_names.add((stated, of_type))
            return
        wanted = f"the type '{names[0]}'" if names else "no type"
        message = f"the relationship for {relationship.label} has the type '{stated}', but the design gives it {wanted}"
        self._findings.add("plan-mismatch", self._findings.at_relationship(relationship, "type"), message)


def _easiest_alternative(source: BoundInstance, requirement: TemplateRequirement) -> Assignment:
    """Returns the first alternative that needs no relationship in the plan, or else the first."""
    matches = source.service.analysis.matcher.matches
    free = (
        assignment for assignment in requirement.assignments if not assignment.is_required or matches[assignment].open
    )
    return next(free, requirement.assignments[0])
