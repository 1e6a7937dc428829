"""An explanation as text."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.export.terminal import Paint
from tosca_potentials.export.wording import listed, many, requirement_remarks, waiting_for
from tosca_potentials.potentials.explanations import (
    AcceptedCandidate,
    Explanation,
    ExplanationAnswer,
    RejectedCandidate,
    group_by_reasons,
)
from tosca_potentials.potentials.satisfies import Miss

_NAMES_SHOWN = 3
_LEAST_POTENTIALS_SHOWN = 10
_QUESTIONS = {"selection": "selected from the inventory", "substitution": "substituted from the catalog"}


def explanation_text(explanation: Explanation, paint: Paint) -> str:
    node = explanation.node
    blocks = ["".join(f"{line}\n" for line in _answer(explanation, each, paint)) for each in explanation.answers]
    optional = f"; these are optional: {listed(list(node.requirements), 8)}" if node.requirements else ""
    return "\n".join(blocks) or f"{paint(node.name, 'strong')}{paint(f' assigns no requirement{optional}')}\n"


def reason_text(reason: Miss) -> str:
    """Ends with the place that asks for it."""
    place = f" ({where(reason.wanted_at)})" if reason.wanted_at else ""
    return reason.message if reason.message.endswith(place) else reason.message + place


def _answer(explanation: Explanation, answer: ExplanationAnswer, paint: Paint) -> Iterator[str]:
    name, requirement = explanation.node.name, answer.requirement
    if requirement:
        name += f".{requirement.name}"
        remarks = list(requirement_remarks(requirement, [match.assignment for match in requirement.assignments]))
    else:
        remarks = [_QUESTIONS[answer.kind]]
    aside = ", ".join([*remarks, where(answer.at)])
    yield f"{paint(name, 'strong')} {paint(f'({aside})', 'faint')}"
    if excuse := _why_nothing_is_judged(explanation, answer):
        yield f"  {excuse}"
        return
    fits, limit = answer.potentials, explanation.limit
    yield f"  {_verdict(explanation, answer, paint)}"
    shown = fits[: None if limit is None else max(limit, _LEAST_POTENTIALS_SHOWN)]
    yield from (f"    {_fit(each, paint)}" for each in shown)
    if len(shown) < len(fits):
        yield paint(f"    and {len(fits) - len(shown):,} more; --limit all shows them", "faint")
    if explanation.target is None and (others := len(answer.misses) + answer.omitted):
        yield f"  {many(others, 'candidate')} ruled out{', the nearest first' * (others > 1)}:"
    for group in group_by_reasons(answer.misses):
        yield from _misfits(group, None if limit is None else _NAMES_SHOWN, paint)
    if answer.omitted:
        yield paint(f"    and {answer.omitted:,} more; --limit all shows them, and --target NODE any one", "faint")


def _why_nothing_is_judged(explanation: Explanation, answer: ExplanationAnswer) -> str | None:
    if answer.requirement and not answer.requirement.assignments:
        return "no potentials: it is not assigned, and nothing assigns it implicitly"
    if answer.kind == "selection" and explanation.node.candidates is None:
        has_inventory = explanation.node.matcher.inventory is not None
        return (
            "the service that it substitutes chooses it" if has_inventory else "no inventory; give one with --inventory"
        )
    if answer.kind == "substitution" and not explanation.node.graph.offers:
        return "it stays abstract: there is no catalog; give one with --catalog"
    return None


def _verdict(explanation: Explanation, answer: ExplanationAnswer, paint: Paint) -> str:
    fits, requirement = answer.potentials, answer.requirement
    noun = "potential" if requirement else "candidate"
    if explanation.target is not None:
        verdict = paint("yes", "good") if fits else paint("no", "error")
        return f"{verdict}, {paint(explanation.target)} is {'a' if fits else 'not a'} {noun}:"
    if requirement and requirement.open:
        state = f"{paint('open', 'warning')}, for someone else to fill; "
    else:
        state = f"{paint('unsatisfied', 'error')}; " if requirement and requirement.unsatisfied else ""
    return f"{state}{many(len(fits), noun)}:" if fits else f"{state}no {noun}s"


def _fit(fit: AcceptedCandidate, paint: Paint) -> str:
    text = paint(fit.node if fit.capability is None else f"{fit.node}.{fit.capability}", "good")
    text += f", penalty {float(fit.penalty):g}" if fit.penalty else ""
    return text + (
        f", {paint('conditional', 'warning')}: {paint(waiting_for(fit.dependencies))}" if fit.dependencies else ""
    )


def _misfits(group: list[RejectedCandidate], most: int | None, paint: Paint) -> Iterator[str]:
    """The places are those of the first of the group."""
    lead = f"    {paint(listed([each.node for each in group], most), 'name')}"
    for reason in group[0].reasons:
        place = paint(f" ({where(reason.actual_at)})", "faint") if reason.actual_at else ""
        yield f"{lead}{place}: {paint(reason_text(reason))}"
        lead = "      also"
