"""Writes an explanation as text: for each question, the potentials and then why the other candidates are none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.choices_text import choices_lines
from tosca_potentials.export.terminal import Paint, text_of_lines
from tosca_potentials.export.wording import listed, number_of, requirement_remarks, waiting_for
from tosca_potentials.potentials.explanations import (
    AcceptedCandidate,
    Explanation,
    ExplanationAnswer,
    RejectedCandidate,
    group_by_reasons,
)
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.topology.choices import PlanAnswer, PlanExplanation

_MAX_NAMES_OF_A_MISS = 3
_MIN_POTENTIALS_SHOWN = 10
_QUESTIONS = {"selection": "selected from the inventory", "substitution": "substituted from the catalog"}


def explanation_text(explanation: Explanation, paint: Paint) -> str:
    writer = _ExplanationTextWriter(explanation, paint)
    if not explanation.answers:
        return text_of_lines([writer.no_questions()])
    return "\n".join(text_of_lines(writer.answer(answer)) for answer in explanation.answers)


def reason_text(reason: Miss) -> str:
    """Returns why a candidate misses, and then the place that asks for what it lacks."""
    place = f" ({where(reason.wanted_at)})" if reason.wanted_at else ""
    return reason.message.removesuffix(place) + place


class _ExplanationTextWriter:
    """Yields the lines of each answer."""

    def __init__(self, explanation: Explanation, paint: Paint) -> None:
        self._explanation = explanation
        self._node = explanation.node
        self._paint = paint

    def no_questions(self) -> str:
        text = " assigns no requirement"
        if self._node.requirements:
            text += f"; these are optional: {listed(list(self._node.requirements), 8)}"
        return self._paint(self._node.name, "strong") + self._paint(text)

    def answer(self, answer: ExplanationAnswer) -> Iterator[str]:
        yield self._heading(answer)
        if reason := self._why_there_are_no_candidates(answer):
            yield f"  {reason}"
        else:
            yield f"  {self._verdict(answer)}"
            yield from self._potentials(answer.potentials)
            yield from self._misses(answer)
        if isinstance(self._explanation, PlanExplanation) and isinstance(answer, PlanAnswer):
            yield from choices_lines(self._explanation, answer, self._paint)

    def _heading(self, answer: ExplanationAnswer) -> str:
        if requirement := answer.requirement:
            name = f"{self._node.name}.{requirement.name}"
            remarks = requirement_remarks(requirement, requirement.assignments)
        else:
            name, remarks = self._node.name, [_QUESTIONS[answer.kind]]
        return self._paint(name, "strong") + self._paint.aside([*remarks, where(answer.at)], " ")

    def _why_there_are_no_candidates(self, answer: ExplanationAnswer) -> str | None:
        if answer.requirement and not answer.requirement.assignments:
            return "no potentials: it is not assigned, and nothing assigns it implicitly"
        if answer.requirement and answer.requirement.open and isinstance(answer, PlanAnswer) and answer.choices:
            return "its targets are handed down by the substituted node"
        if answer.kind == "selection" and self._node.candidates is None:
            if self._node.matcher.inventory is None:
                return "no inventory; give one with --inventory"
            return "the service that it substitutes chooses it"
        if answer.kind == "substitution" and not self._node.graph.offers:
            return "it stays abstract: there is no catalog; give one with --catalog"
        return None

    def _verdict(self, answer: ExplanationAnswer) -> str:
        paint, requirement = self._paint, answer.requirement
        noun = "potential" if requirement else "candidate"
        if (target := self._explanation.target) is not None:
            if answer.potentials:
                return f"{paint('yes', 'good')}, {paint(target)} is a {noun}:"
            return f"{paint('no', 'error')}, {paint(target)} is not a {noun}:"
        count = f"{number_of(len(answer.potentials), noun)}:" if answer.potentials else f"no {noun}s"
        if requirement and requirement.open:
            return f"{paint('open', 'warning')}, for someone else to fill; {count}"
        if requirement and requirement.unsatisfied:
            return f"{paint('unsatisfied', 'error')}; {count}"
        return count

    def _potentials(self, potentials: Sequence[AcceptedCandidate]) -> Iterator[str]:
        limit = self._explanation.limit
        shown = potentials if limit is None else potentials[: max(limit, _MIN_POTENTIALS_SHOWN)]
        for potential in shown:
            yield f"    {self._potential(potential)}"
        if len(shown) < len(potentials):
            yield self._paint(f"    and {len(potentials) - len(shown):,} more; --limit all shows them", "faint")

    def _potential(self, potential: AcceptedCandidate) -> str:
        paint = self._paint
        text = paint(
            potential.node if potential.capability is None else f"{potential.node}.{potential.capability}", "good"
        )
        if potential.penalty:
            text += f", penalty {float(potential.penalty):g}"
        if potential.fallback:
            text += ", a fallback"
        if policy := potential.ruled_out_by:
            text += f", {paint('ruled out', 'error')} by policy '{paint(policy.name)}' ({paint(where(policy.at))})"
        if potential.conditional:
            text += f", {paint('conditional', 'warning')}: {paint(waiting_for(potential.dependencies))}"
        return text

    def _misses(self, answer: ExplanationAnswer) -> Iterator[str]:
        total = len(answer.misses) + answer.omitted
        if total and self._explanation.target is None:
            order = ", the nearest first" if total > 1 else ""
            yield f"  {number_of(total, 'candidate')} ruled out{order}:"
        for group in group_by_reasons(answer.misses):
            yield from self._alike_misses(group)
        if answer.omitted:
            hint = f"    and {answer.omitted:,} more; --limit all shows them, and --target NODE any one"
            yield self._paint(hint, "faint")

    def _alike_misses(self, group: Sequence[RejectedCandidate]) -> Iterator[str]:
        """Yields a line for each reason that a group of candidates shares. The places are those of the first."""
        paint = self._paint
        limit = None if self._explanation.limit is None else _MAX_NAMES_OF_A_MISS
        subject = f"    {paint(listed([rejected.node for rejected in group], limit), 'name')}"
        for reason in group[0].reasons:
            place = paint(f" ({where(reason.actual_at)})", "faint") if reason.actual_at else ""
            yield f"{subject}{place}: {paint(reason_text(reason))}"
            subject = "      also"
