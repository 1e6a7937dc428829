"""Chooses which steps a text or a picture shows, and gathers those that are alike."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from attrs import frozen

from tosca_potentials.deployment.steps import Step, Steps
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.export.wording import number_of
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.values.data import describe, to_plain

_HIDDEN_IF_EMPTY = ("Standard.configure", "Standard.start", "Standard.stop")


@frozen(eq=False)
class StepsView:
    """The steps to show, in their order."""

    steps: Steps
    shown: Sequence[Step]

    def notes(self) -> list[str]:
        """Returns what to say of the whole, in a few short lines."""
        implemented = sum(step.implementation is not None for step in self.steps)
        notes = [f"{number_of(len(self.steps), 'step')}, {implemented:,} with an implementation"]
        if hidden := len(self.steps) - len(self.shown):
            notes.append(f"{hidden:,} not shown")
        return notes

    def waves(self) -> list[list[Step]]:
        """Returns the shown steps in waves, each of which waits only for those before it."""
        shown = {step for step in self.shown if step.operation != "join"}
        waves: list[list[Step]] = []
        waves_until: dict[str, int] = {}
        for step in self.steps:
            number = max(map(waves_until.__getitem__, step.after), default=0)
            if step in shown:
                if number == len(waves):
                    waves.append([])
                waves[number].append(step)
                number += 1
            waves_until[step.id] = number
        return [sorted(wave, key=_position) for wave in waves]


def steps_view(steps: Steps, focus: Sequence[str], expand: bool) -> StepsView:
    """Returns the steps to show: with a focus, only those of these instances or templates. Raises UnknownName.

    Unless `expand`, a lifecycle step with no implementation is left out, but for create and delete.
    """
    shown = [step for step in steps if expand or _is_worth_showing(step)]
    if focus:
        known = dict.fromkeys(name for step in steps for name in _names_of(step))
        for name in focus:
            if name not in known:
                raise UnknownName.among(f"no step is for '{name}'", name, known)
        shown = [step for step in shown if not set(focus).isdisjoint(_names_of(step))]
    return StepsView(steps, shown)


def _is_worth_showing(step: Step) -> bool:
    if step.workflow is not None:
        return True
    return step.implementation is not None or (step.relationship is None and step.operation not in _HIDDEN_IF_EMPTY)


def _position(step: Step) -> tuple[str, int]:
    instance_id = InstanceId.parse(step.instance or "")
    return (instance_id.stem, instance_id.index) if instance_id else (step.instance or "", 0)


def _names_of(step: Step) -> list[str]:
    target = step.relationship.target if step.relationship else None
    return [name for name in (step.instance, step.template, target) if name is not None]


def alike(steps: Iterable[Step]) -> list[list[Step]]:
    """Gathers the steps that do the same to the instances of one template."""
    gathered: dict[Hashable, list[Step]] = {}
    for step in steps:
        requirement = step.relationship.requirement if step.relationship else None
        key = step.template, requirement, step.operation, step.state, step.implementation, step.previous
        gathered.setdefault(key, []).append(step)
    return list(gathered.values())


def subject_of(step: Step) -> str:
    """Returns `web_0`, or `web_0 -> db_0` for a relationship."""
    if step.relationship is not None:
        return f"{step.instance} -> {step.relationship.target}"
    return step.instance or ""


def operation_of(step: Step) -> str:
    """Returns the name of the operation, without that of a lifecycle interface."""
    if step.operation == "set_state":
        return f"set_state {step.state}"
    return step.operation.removeprefix("Standard.").removeprefix("Configure.")


def file_of(step: Step) -> str:
    """Returns what implements a step, or nothing."""
    primary = to_plain(step.implementation.primary) if step.implementation else None
    if primary is None or isinstance(primary, str):
        return primary or ""
    return describe(step.implementation.primary if step.implementation else None)
