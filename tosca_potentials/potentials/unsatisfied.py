"""Reports the requirements that nothing satisfies, with their nearest misses."""

from __future__ import annotations

from itertools import islice

from attrs import evolve

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, TemplateRequirement, nodes_of
from tosca_potentials.potentials.matcher import Match, Matcher
from tosca_potentials.potentials.misses import CandidateTester, miss_notes, nearest

# Judging every candidate for thousands of failures would be quadratic, so later failures look at a few.
_JUDGEMENTS = 4000
_FEW, _MANY = 2, 1000


class UnsatisfiedReporter:
    def __init__(self, matcher: Matcher, findings: Findings, allow_dangling: bool) -> None:
        self._matcher = matcher
        self._findings = findings
        self._allow_dangling = allow_dangling
        self._budget = _JUDGEMENTS

    def give(self) -> None:
        matches = self._matcher.matches
        for node in self._matcher.service.nodes.values():
            for need in node.requirements.values():
                for assignment in need.assignments:
                    if not matches[assignment].size:
                        self._judge(node, need)
                        break

    def _judge(self, node: NodeTemplate, need: TemplateRequirement) -> None:
        matches = [self._matcher.matches[assignment] for assignment in need.assignments]
        empty = [match for match in matches if not (match.size or match.open or self._follows_from_mistake(match))]
        if need.alternatives and len(empty) == len(matches):
            self._report(node, empty, any(match.assignment.is_required for match in empty))
        else:
            for match in empty:
                self._report(node, [match], match.assignment.is_required and not need.alternatives)

    def _follows_from_mistake(self, match: Match) -> bool:
        target = match.assignment.target
        if isinstance(target, NodeTemplate) and not match.targets.pool.targets:
            for mistake in filter(None, (capability.type.mistake for capability in target.capabilities.values())):
                self._findings.keep(mistake)
                return True
        return match.silent or (bool(self._matcher.service.broken) and not isinstance(target, NodeTemplate))

    def _report(self, node: NodeTemplate, matches: list[Match], required: bool) -> None:
        assignments = [match.assignment for match in matches]
        first = assignments[0]
        label = f"requirement '{first.definition.name}' of '{node.name}'"
        notes = [note for assignment in assignments[:3] for note in self._notes(node, assignment)]
        # No orchestrator can fill a requirement that names a template of the wrong type.
        unfit = all(
            each.target and nodes_of(each.target) and not any(pool.targets for pool in self._matcher.pools(node, each))
            for each in assignments
        )
        if not required:
            which = "this alternative for" if node.requirements[first.definition.name].alternatives else "the optional"
            self._findings.add(
                "unfit-target" if unfit else "unsatisfied-optional",
                first.at,
                f"nothing satisfies {which} {label}",
                *notes,
            )
            return
        if first.implicit and not first.definition.count_is_stated:
            notes.append(
                f"it is mandatory only because its definition ({where(first.definition.at)}) has no 'occurrences', which means [1, 1]; "
                f"write 'occurrences: [0, 1]' there, or pass --leave-open {first.definition.name}"
            )
        excused = self._allow_dangling and not unfit
        self._findings.keep(
            Finding(
                "unsatisfied-requirement",
                first.at,
                f"nothing satisfies {label}",
                tuple(dict.fromkeys(notes)),
                excused=excused,
            )
        )
        for match in matches if excused else ():
            self._matcher.matches[match.assignment] = evolve(match, open=True)

    def _notes(self, node: NodeTemplate, assignment: Assignment) -> list[str]:
        matcher = self._matcher
        most = _MANY if self._budget > 0 else _FEW
        if assignment.target is not None:
            candidates = list(nodes_of(assignment.target)[:most])
        else:
            fitting = (target.node for pool in matcher.pools(node, assignment) for target in pool.targets)
            kinds = (members[0][1] for members in matcher.market((True, True)).by_type.values())
            candidates = list(dict.fromkeys(islice(fitting, most)))
            candidates += (
                [] if len(candidates) > 1 else [each for each in islice(kinds, most) if each not in candidates]
            )
        self._budget -= len(candidates)
        judge = CandidateTester(matcher, node, assignment)
        judgements = nearest(each for candidate in candidates for each in judge.node(candidate))
        if assignment.target is not None:
            return list(miss_notes(judgements)) or [f"the group '{assignment.target.name}' has no templates"]
        near = [
            each for each in judgements if each.misses[0].test != "capability" or "; its " in each.misses[0].message
        ]
        has_capability = any(each.misses[0].test != "capability" for each in near)
        return [*([] if has_capability else [_wanted(assignment)]), *miss_notes(near)]


def _wanted(assignment: Assignment) -> str:
    definition = assignment.definition
    name, of_type = (
        assignment.capability_name or definition.capability_name,
        assignment.capability_type or definition.capability_type,
    )
    node_type = assignment.node_type or definition.node_type
    capability = "a capability" + (f" named {name}" if name else "") + (f" of type {of_type.name}" if of_type else "")
    return f"no template{f' of type {node_type.name}' if node_type else ''} has {capability}"
