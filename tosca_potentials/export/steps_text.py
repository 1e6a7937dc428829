"""Writes steps as text, in waves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosca_potentials.deployment.steps import Step, StepPreview
from tosca_potentials.export.steps_view import StepsView, alike, file_of, operation_of, subject_of
from tosca_potentials.export.terminal import Paint, printable, text_of_lines
from tosca_potentials.export.wording import listed, number_of
from tosca_potentials.values.data import describe

_MOST_UNFOLDED = 4
_MOST_NAMES = 20
_WIDEST_COLUMN = 40


def steps_text(view: StepsView, paint: Paint, expand: bool) -> str:
    """Returns the text of some steps. With `expand`, nothing is folded and inputs are shown.

    Raises InvalidPlan if a step needs an input that has no value.
    """
    steps, previews = view.steps, view.steps.preview()
    lines = [f"{paint(f'Steps to {steps.title}', 'strong')}{paint.aside(view.notes())}"]
    if steps.downtime:
        names = listed(steps.downtime, None if expand else _MOST_NAMES)
        lines.append(f"{paint('Downtime:', 'warning')} {paint(names)}")
    waves = [_rows(wave, expand) for wave in view.waves()]
    rows = [row for wave in waves for row in wave]
    subject_width = _width([_subjects(row) for row in rows])
    operation_width = _width([operation_of(row[0]) for row in rows])
    for number, wave in enumerate(waves, 1):
        lines += ["", paint(f"Wave {number}", "strong")]
        for row in wave:
            step = row[0]
            columns = [
                paint(printable(_subjects(row)).ljust(subject_width), "name"),
                paint(printable(operation_of(step)).ljust(operation_width)),
                paint(file_of(step)),
            ]
            lines.append(f"  {'  '.join(columns).rstrip()}{paint.aside(_remarks(row, previews))}")
            if expand:
                lines += [paint(f"      {name}: {describe(value)}") for name, value in previews[step.id].inputs.items()]
    return text_of_lines(lines)


def _rows(wave: Sequence[Step], expand: bool) -> list[list[Step]]:
    """Returns the steps of each line: one, or many that are alike."""
    rows = []
    for steps in alike(wave):
        if expand or len(steps) <= _MOST_UNFOLDED:
            rows += [[step] for step in steps]
        else:
            rows.append(steps)
    return rows


def _width(cells: Sequence[str]) -> int:
    return min(_WIDEST_COLUMN, max((len(printable(cell)) for cell in cells), default=0))


def _subjects(row: Sequence[Step]) -> str:
    return listed([subject_of(row[0])], 1, len(row))


def _remarks(row: Sequence[Step], previews: Mapping[str, StepPreview]) -> list[str]:
    step, hosts = row[0], list(dict.fromkeys(host for step in row if (host := step.host)))
    remarks = []
    if hosts:
        remarks.append(f"on {hosts[0] if len(hosts) == 1 else number_of(len(hosts), 'host')}")
    if step.group:
        remarks.append(f"of group {step.group}")
    if any(previews[step.id].conditions for step in row):
        remarks.append("conditional")
    if step.on_failure:
        remarks.append(f"on failure: {', '.join(step.on_failure)}")
    return remarks
