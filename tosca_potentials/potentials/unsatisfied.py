"""Reports the requirements that nothing satisfies, with their nearest misses."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, TemplateRequirement, nodes_of
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.potentials.matcher import Match, Matcher

if TYPE_CHECKING:
    from tosca_potentials.potentials.selection import Candidate

# Testing every candidate for thousands of failures would take quadratic time, so later failures look at only a few.
_CANDIDATE_BUDGET = 4000
_CANDIDATES_WITHIN_BUDGET = 1000
_CANDIDATES_BEYOND_BUDGET = 2
_MOST_ALTERNATIVES_EXPLAINED = 3


def needs_targets(template: NodeTemplate, counts: InstanceCounts, candidates: Collection[Candidate] | None) -> bool:
    """Says whether a template's requirements must be satisfied. They need not if it has no instances, or can select."""
    return not candidates and counts.of(template).upper != 0


class UnsatisfiedReporter:
    """Reports on the matches of one service. With `allow_dangling`, it also marks those that it excuses as open."""

    def __init__(
        self,
        matcher: Matcher,
        selections: Mapping[NodeTemplate, Collection[Candidate]],
        findings: Findings,
        allow_dangling: bool,
    ) -> None:
        self._matcher = matcher
        self._selections = selections
        self._findings = findings
        self._allow_dangling = allow_dangling
        self._counts = InstanceCounts()
        self._budget = _CANDIDATE_BUDGET

    def report_all(self) -> None:
        matches = self._matcher.matches
        for node in self._matcher.service.nodes.values():
            for requirement in node.requirements.values():
                for assignment in requirement.assignments:
                    if not matches[assignment].size:
                        self._check_requirement(node, requirement)
                        break

    def _check_requirement(self, node: NodeTemplate, requirement: TemplateRequirement) -> None:
        matches = [self._matcher.matches[assignment] for assignment in requirement.assignments]
        empty = [match for match in matches if not (match.size or match.open or self._follows_mistake(match))]
        assignments = [match.assignment for match in empty]
        if requirement.alternatives and len(empty) == len(matches):
            self._report(node, assignments, any(assignment.is_required for assignment in assignments))
        else:
            for assignment in assignments:
                self._report(node, [assignment], assignment.is_required and not requirement.alternatives)

    def _follows_mistake(self, match: Match) -> bool:
        """Says whether another mistake explains the empty match. One in a type of its named target is reported here."""
        target = match.assignment.target
        if not isinstance(target, NodeTemplate):
            return match.follows_mistake or bool(self._matcher.service.broken)
        for capability in target.capabilities.values():
            if capability.type.mistake:
                self._findings.keep(capability.type.mistake)
                return True
        return match.follows_mistake

    def _report(self, node: NodeTemplate, assignments: list[Assignment], is_required: bool) -> None:
        """Reports one assignment, or all the alternatives of a requirement together."""
        first = assignments[0]
        label = f"requirement '{first.definition.name}' of '{node.name}'"
        names_unfit_targets = all(self._names_unfit_target(node, assignment) for assignment in assignments)
        if self._counts.of(node).upper == 0 and not names_unfit_targets:
            return
        notes = []
        for assignment in islice(assignments, _MOST_ALTERNATIVES_EXPLAINED):
            notes += self._nearest_misses(node, assignment)
        if not is_required:
            which = "this alternative for" if node.requirements[first.definition.name].alternatives else "the optional"
            code = "unfit-target" if names_unfit_targets else "unsatisfied-optional"
            self._findings.add(code, first.at, f"nothing satisfies {which} {label}", *notes)
        elif names_unfit_targets or needs_targets(node, self._counts, self._selections.get(node)):
            # No orchestrator can fill a requirement that names a template of the wrong type.
            is_excused = self._allow_dangling and not names_unfit_targets
            unique_notes = tuple(dict.fromkeys([*notes, *self._remedies(node, assignments)]))
            message = f"nothing satisfies {label}"
            is_warning = is_excused or first.fails_only_plans
            self._findings.keep(Finding("unsatisfied-requirement", first.at, message, unique_notes, excused=is_warning))
            if is_excused:
                for assignment in assignments:
                    self._matcher.matches[assignment] = evolve(self._matcher.matches[assignment], open=True)
        else:
            message = f"nothing satisfies {label}, so '{node.name}' can be selected but not created"
            self._findings.add("unsatisfied-optional", first.at, message, *notes)

    def _names_unfit_target(self, node: NodeTemplate, assignment: Assignment) -> bool:
        """Says whether an assignment names templates that all fail the tests of type."""
        if assignment.target is None or not nodes_of(assignment.target):
            return False
        return not self._matcher.pool(node, assignment).targets

    def _remedies(self, node: NodeTemplate, assignments: list[Assignment]) -> Iterator[str]:
        """Yields notes on what the user can do about a required assignment."""
        first = assignments[0]
        definition = first.definition
        if first.fails_only_plans:
            return
        if first.implicit and not definition.count_is_stated:
            yield (
                f"it is mandatory only because its definition ({where(definition.at)}) has no 'occurrences', which means "
                f"[1, 1]; write 'occurrences: [0, 1]' there, or pass --leave-open {definition.name}"
            )
        if self._allow_dangling or node.existing:
            return
        if all(assignment.target is None and self._lacks_candidates(node, assignment) for assignment in assignments):
            yield "if the target exists elsewhere, describe it with --inventory, or pass --allow-dangling to leave it open"

    def _lacks_candidates(self, node: NodeTemplate, assignment: Assignment) -> bool:
        return all(target.node is node for target in self._matcher.pool(node, assignment).targets)

    def _nearest_misses(self, node: NodeTemplate, assignment: Assignment) -> list[str]:
        from tosca_potentials.potentials.misses import CandidateTester, miss_notes, nearest

        candidates = self._candidates_to_test(node, assignment)
        self._budget -= len(candidates)
        tester = CandidateTester(self._matcher, node, assignment)
        results = nearest(result for candidate in candidates for result in tester.node(candidate))
        for result in results:
            if assignment.is_required and all(miss.mistake for miss in result.misses):
                self._findings.extend(miss.mistake for miss in result.misses if miss.mistake)
        if assignment.target is not None:
            return miss_notes(results) or [f"the group '{assignment.target.name}' has no templates"]
        with_capability = [result for result in results if result.misses[0].test != "capability"]
        with_similar = [result for result in results if result.misses[0].has_similar_capability]
        notes = miss_notes(with_capability + with_similar)
        return notes if with_capability else [_what_is_lacking(assignment), *notes]

    def _candidates_to_test(self, node: NodeTemplate, assignment: Assignment) -> list[NodeTemplate]:
        """Returns the named templates, or those of a fitting type. If these are few, one of each other type is added."""
        most = _CANDIDATES_WITHIN_BUDGET if self._budget > 0 else _CANDIDATES_BEYOND_BUDGET
        if assignment.target is not None:
            return list(islice(nodes_of(assignment.target), most))
        pool = self._matcher.pool(node, assignment)
        candidates = dict.fromkeys(target.node for target in islice(pool.targets, most))
        if len(candidates) <= 1:
            every_type = self._matcher.type_index(("service", "inventory")).one_of_each_type()
            candidates |= dict.fromkeys(islice(every_type, most))
        return list(candidates)


def _what_is_lacking(assignment: Assignment) -> str:
    """Says that no template has the capability that an assignment asks for."""
    definition = assignment.definition
    words = ["no template"]
    if node_type := assignment.node_type or definition.node_type:
        words.append(f"of type {node_type.name}")
    words.append("has a capability")
    if name := assignment.capability_name or definition.capability_name:
        words.append(f"named {name}")
    if capability_type := assignment.capability_type or definition.capability_type:
        words.append(f"of type {capability_type.name}")
    return " ".join(words)
