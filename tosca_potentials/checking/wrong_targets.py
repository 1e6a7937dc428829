"""Says why a relationship cannot lead where it does."""

from __future__ import annotations

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate, TemplateRequirement
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.misses import CandidateTester
from tosca_potentials.topology.bound_records import BoundRelationship

_MOST_ASSIGNMENTS_EXPLAINED = 3


class WrongTargetReporter:
    """Reports relationships that lie on no potential, each with the reason."""

    def __init__(self, context: CheckContext) -> None:
        self._topology = context.topology
        self._findings = context.findings
        self._reasons: dict[tuple[Assignment, NodeTemplate, Capability], list[str]] = {}

    def report_failed_filter(self, relationship: BoundRelationship, assignment: Assignment) -> None:
        evaluator = self._topology.evaluator(relationship.source.service)
        misses, _ = clause_misses(evaluator, "filter", assignment.filters, relationship.subject())
        self._report(relationship, [f"'{relationship.target.name}' {miss.message}" for miss in misses])

    def report_unassigned(self, relationship: BoundRelationship) -> None:
        """Reports a relationship that no assignment of its source asks for."""
        source, reader = relationship.source, self._topology.assignments
        requirement = source.template.requirements.get(relationship.record.requirement)
        if "select" in source.template.directives and (source.has_selected or requirement is None):
            self._report(
                relationship, [f"'{source.name}' stands for a selected node, so its requirements are not made"]
            )
            return
        if requirement is None:
            self._report(relationship, [f"'{source.template.name}' does not assign that requirement"])
            return
        for assignment in requirement.assignments:
            if any(reader.is_potential(relationship, assignment, end) for end in relationship.capabilities):
                self._report_surplus(relationship, assignment)
                return
        self._report(relationship, self._why_no_potential(relationship, requirement))

    def _report_surplus(self, relationship: BoundRelationship, assignment: Assignment) -> None:
        """Reports one that lies on a potential, but leads to the wrong index or is a second alternative."""
        index = self._topology.assignments.target_index(relationship.source, assignment, relationship.number)
        if index is not None:
            self._report(
                relationship, [f"the assignment at {where(assignment.at)} names the instance with index {index}"]
            )
        else:
            message = f"the assignments of {relationship.label} are alternatives, but more than one is made"
            self._findings.add("relationship-count", self._findings.at_relationship(relationship), message)

    def _why_no_potential(self, relationship: BoundRelationship, requirement: TemplateRequirement) -> list[str]:
        source, target = relationship.source, relationship.target.template
        question = requirement.assignments[0], target, relationship.capability
        if question not in self._reasons:
            reasons = []
            for assignment in requirement.assignments[:_MOST_ASSIGNMENTS_EXPLAINED]:
                tester = CandidateTester(source.service.analysis.matcher, source.template, assignment)
                if misses := tester.capability(target, relationship.capability).misses:
                    reasons.append(f"'{target.name}' {misses[0].message}")
            self._reasons[question] = list(dict.fromkeys(reasons))
        return self._reasons[question]

    def _report(self, relationship: BoundRelationship, notes: list[str]) -> None:
        end = f"capability '{relationship.capability.name}' of '{relationship.target.name}'"
        at = self._findings.at_relationship(relationship, "target")
        self._findings.add("not-a-potential", at, f"{relationship.label} cannot lead to {end}", *notes)
