"""The inlay hint after each requirement, which names its potentials, and the text that says why others miss."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from attrs import frozen
from lsprotocol import types as lsp

from tosca_potentials.editor.markdown import bullets, code, prose
from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.export.terminal import printable
from tosca_potentials.export.wording import listed, number_of, requirement_remarks, shortened, waiting_for
from tosca_potentials.potentials.explanations import AcceptedCandidate, Explainer, RejectedCandidate, group_by_reasons
from tosca_potentials.potentials.graph import Graph, Requirement
from tosca_potentials.potentials.matcher import Match

_MOST_NAMES_IN_A_HINT = 3
_LONGEST_NAME = 40
_MOST_POTENTIALS_EXPLAINED = 10
_MOST_KINDS_OF_MISS = 4


@frozen(eq=False)
class HintedAssignment:
    """One requirement assignment, with the line that gets its hint."""

    requirement: Requirement
    """It has only this assignment."""
    line: int
    is_written_there: bool
    """False for an implicit or copied assignment, whose hint follows the name of its template."""

    @property
    def match(self) -> Match:
        return self.requirement.assignments[0]

    @property
    def identity(self) -> str:
        """Tells it from the others on its line, also in a later analysis of the same text."""
        return f"{self.requirement.source.name}.{self.requirement.name} at {self.match.assignment.at.start}"


def hinted_assignments(graph: Graph, first_line: int, last_line: int) -> list[HintedAssignment]:
    """Returns the assignments whose hints are on these lines. One with a mistake has none."""
    templates = sorted(graph.service.nodes.values(), key=lambda template: template.at.start)
    starts = [template.at.start for template in templates]
    hinted = []
    for template in templates:
        for assignment in template.assignments:
            enclosing = bisect_right(starts, assignment.at.start) - 1
            is_written_there = not assignment.implicit and enclosing >= 0 and templates[enclosing] is template
            line = assignment.at.line if is_written_there else template.at.line
            match = graph.analysis.matcher.matches[assignment]
            if first_line <= line <= last_line and not match.follows_mistake:
                requirement = Requirement(graph.nodes[template.name], assignment.definition, (match,), False)
                hinted.append(HintedAssignment(requirement, line, is_written_there))
    return hinted


def inlay_hints(hinted: list[HintedAssignment], positions: PositionMap) -> list[lsp.InlayHint]:
    """Returns a hint for each assignment, at the end of its line. It names the requirement if the line leaves doubt."""
    hints_by_line = Counter(assignment.line for assignment in hinted)
    hints = []
    for assignment in hinted:
        label = f"-> {_targets_text(assignment)}"
        if not assignment.is_written_there or hints_by_line[assignment.line] > 1:
            label = f"{assignment.requirement.name} {label}"
        position = positions.position(*positions.end_of_line(assignment.line))
        hints.append(lsp.InlayHint(position, printable(label), padding_left=True))
    return hints


def _targets_text(hinted: HintedAssignment) -> str:
    """Returns "east, west", or "40 nodes". A question mark follows what may yet fail the filter."""
    match = hinted.match
    if match.size == 0:
        return "open" if match.open else "nothing"
    count = match.count_nodes(hinted.requirement.source.template)
    if count > _MOST_NAMES_IN_A_HINT:
        return f"up to {number_of(count, 'node')}" if match.conditional_targets else number_of(count, "node")
    names: dict[str, str] = {}
    for potential in hinted.requirement.potentials:
        remark = " (ruled out)" if potential.ruled_out_by else "?" if potential.conditional else ""
        names.setdefault(potential.node.name, shortened(potential.node.name, _LONGEST_NAME) + remark)
    return ", ".join(names.values())


def explanation(hinted: HintedAssignment) -> Iterator[str]:
    """Yields paragraphs of Markdown: the potentials of an assignment, and why the nearest other nodes miss."""
    requirement = hinted.requirement
    source = requirement.source
    [answer] = Explainer(source.graph, _MOST_KINDS_OF_MISS).explain(source, requirement).answers
    remarks = requirement_remarks(requirement, requirement.assignments)
    heading = code(f"{source.name}.{requirement.name}") + (f" ({prose(', '.join(remarks))})" if remarks else "")
    if requirement.open:
        yield f"{heading} is open, for someone else to fill."
        return
    potentials = answer.potentials
    yield f"{heading} has {number_of(len(potentials), 'potential')}:" if potentials else f"{heading} has no potentials."
    lines = [_potential_text(potential) for potential in potentials[:_MOST_POTENTIALS_EXPLAINED]]
    if len(potentials) > len(lines):
        lines.append(f"and {len(potentials) - len(lines):,} more")
    yield bullets(lines)
    if answer.misses:
        yield "The nearest others:"
        yield bullets(map(_miss_text, group_by_reasons(answer.misses)))


def _miss_text(alike: list[RejectedCandidate]) -> str:
    names = listed([code(rejected.node) for rejected in alike], _MOST_NAMES_IN_A_HINT)
    reasons = alike[0].reasons
    text = "; also ".join(reason.message for reason in reasons)
    if all(reason.test == "not-named" for reason in reasons):
        text = f"would fit, but {text}"
    return f"{names}: {prose(text)}"


def _potential_text(potential: AcceptedCandidate) -> str:
    text = code(f"{potential.node}.{potential.capability}")
    if potential.fallback:
        text += ", a fallback"
    if potential.ruled_out_by:
        text += f", ruled out by the policy {code(potential.ruled_out_by.name)}"
    if potential.conditional:
        text += f", conditional: {prose(waiting_for(potential.dependencies))}"
    return text
