"""Draws steps as boxes, with a line from each to those that wait for it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import networkx
from attrs import frozen

from tosca_potentials.deployment.steps import Step
from tosca_potentials.export.pictures.model import Box, BoxStyle, LegendSymbol, Line, LineEnd, Picture
from tosca_potentials.export.steps_view import StepsView, alike, file_of, operation_of, subject_of
from tosca_potentials.export.wording import listed, number_of

_MOST_BOXES_TO_REDUCE = 1000
_MOST_WAVES = 50


@frozen
class StepPictures:
    """The `PictureSource` of steps: a box for each step, or for those that are alike, or for each wave."""

    view: StepsView
    expand: bool

    def pictures(self, max_boxes: int | None) -> Iterator[Picture]:
        levels = [[[step] for step in self.view.shown]]
        if not self.expand:
            levels += [alike(self.view.shown), _in_few_parts(self.view.waves())]
        fitting = [level for level in levels if max_boxes is None or len(level) <= max_boxes]
        return map(self._picture, fitting or levels[-1:])

    def _picture(self, boxed: Sequence[Sequence[Step]]) -> Picture:
        steps = self.view.steps
        notes = self.view.notes()
        if steps.downtime:
            notes.append(f"downtime: {listed(steps.downtime, 5)}")
        boxes = [_box(f"s{number}", members) for number, members in enumerate(boxed)]
        lines = [Line(LineEnd(f"s{earlier}"), LineEnd(f"s{later}")) for earlier, later in self._waits(boxed)]
        meanings: dict[LegendSymbol, str] = {"line": "must finish before", "existing": "has an implementation"}
        return Picture(f"Steps to {steps.title}", "wait", boxes, lines, notes=notes, meanings=meanings)

    def _waits(self, boxed: Sequence[Sequence[Step]]) -> list[tuple[int, int]]:
        """Returns the pairs of boxes that wait for each other, also through steps that are not shown.

        A pair that follows from the others is left out.
        """
        box_of = {step.id: number for number, members in enumerate(boxed) for step in members}
        nearest: dict[str, set[int]] = {}
        pairs = set()
        for step in self.view.steps:
            earlier = {box for step_id in step.after for box in nearest[step_id]}
            if step.id in box_of:
                pairs |= {(box, box_of[step.id]) for box in earlier if box != box_of[step.id]}
            nearest[step.id] = {box_of[step.id]} if step.id in box_of else earlier
        order = networkx.DiGraph(sorted(pairs))
        if len(boxed) <= _MOST_BOXES_TO_REDUCE and networkx.is_directed_acyclic_graph(order):
            return sorted(networkx.transitive_reduction(order).edges)
        return sorted(pairs)


def _in_few_parts(waves: list[list[Step]]) -> list[list[Step]]:
    """Merges waves that follow each other, where there are too many for one picture."""
    size = math.ceil(len(waves) / _MOST_WAVES) or 1
    return [[step for wave in waves[start : start + size] for step in wave] for start in range(0, len(waves), size)]


def _box(box_id: str, steps: Sequence[Step]) -> Box:
    first = steps[0]
    style: BoxStyle = "existing" if any(step.implementation for step in steps) else "created"
    members = [step.id for step in steps]
    if len(alike(steps)) > 1:
        operations = listed(list(dict.fromkeys(map(operation_of, steps))), 3)
        return Box(box_id, number_of(len(steps), "step"), operations, members, (), style, (), ())
    remarks = [file_of(first), f"on {first.host}" if first.host and len(steps) == 1 else ""]
    title = listed([subject_of(first)], 1, len(steps)) or operation_of(first)
    return Box(box_id, title, operation_of(first), members, [remark for remark in remarks if remark], style, (), ())
