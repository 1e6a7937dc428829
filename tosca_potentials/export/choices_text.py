"""Writes what the potentials of one answer are worth in a plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from tosca_potentials.export.plan_wording import conflict_line, instance_names
from tosca_potentials.export.terminal import Paint, Tone
from tosca_potentials.topology.choices import Choice, PlanAnswer, PlanExplanation

_MAX_SOURCES = 4
_TONES: dict[str, Tone] = {"chosen": "good", "possible": "name", "impossible": "error", "unknown": "warning"}


def choices_lines(explanation: PlanExplanation, answer: PlanAnswer, paint: Paint) -> Iterator[str]:
    """Yields a line for each choice, and one for each entry of its conflict."""
    if answer.choices or answer.choices_omitted:
        figures = {name: amount for name, amount in _figures(explanation).items() if amount or name == "instances"}
        listed = ", ".join(f"{_words(name)} {amount:,.12g}" for name, amount in figures.items())
        yield f"  in the plan, which has {listed}:"
    for choice in answer.choices:
        name = choice.node if choice.capability is None else f"{choice.node}.{choice.capability}"
        verdict = paint(choice.verdict, _TONES[choice.verdict])
        yield f"    {paint(name)}: {verdict}{paint(_details(choice, explanation))}"
        for entry in choice.conflict:
            yield f"      {paint(conflict_line(entry))}"
    if answer.choices_omitted:
        yield paint(
            f"    and {answer.choices_omitted:,} more; --limit all weighs them, and --target NODE any one", "faint"
        )


def _details(choice: Choice, explanation: PlanExplanation) -> str:
    """Returns what follows the verdict."""
    if choice.verdict == "chosen":
        return f" by {instance_names(choice.instances, None if explanation.limit is None else _MAX_SOURCES)}"
    if choice.verdict == "unknown":
        return "; the search found no plan that uses it, and no proof that there is none"
    if choice.verdict == "impossible":
        return ""
    planned, instead = _figures(explanation), _figures(choice)
    differences = [
        f"{_words(name)} {instead.get(name, 0):,.12g} ({instead.get(name, 0) - planned.get(name, 0):+,.10g})"
        for name in {**explanation.last_resorts, **instead}
        if instead.get(name, 0) != planned.get(name, 0)
    ]
    if not differences:
        return ", with the same objective"
    return f", with {', '.join(differences)}" + ("" if choice.proven else ", or perhaps better")


def _figures(weighed: Choice | PlanExplanation) -> Mapping[str, float]:
    return {**weighed.last_resorts, **weighed.objective}


def _words(criterion: str) -> str:
    return criterion.replace("_", " ")
