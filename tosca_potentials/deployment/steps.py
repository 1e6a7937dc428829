"""Steps, as the Python API gives them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import overload

from attrs import frozen

from tosca_potentials.deployment.actions import Action, changed_state
from tosca_potentials.deployment.operations import Implementation, instance_of
from tosca_potentials.deployment.workflow_calls import Condition
from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.topology.bound_records import BoundRelationship
from tosca_potentials.values.data import FrozenMap, Value, read_only, text_of, to_plain
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.schemas import EMPTY_MAP

_NO_INPUTS = FrozenMap()


@frozen
class StepRelationship:
    """The relationship that a step is an operation of."""

    source: str
    requirement: str
    target: str


@frozen(eq=False, repr=False)
class Step(PickledWithDesign):
    """One operation to run. It says what to run and where, and connects that to the state of its topology."""

    id: str
    after: tuple[str, ...]
    """The ids of the steps that must have finished before it begins."""
    action: Action
    previous: bool = False
    """It acts on the previous topology: on an old copy, or on something that is removed."""

    @property
    def instance(self) -> str | None:
        """For a relationship, its source. None for a step that belongs to no instance."""
        performer = self.action.performer
        return None if performer is None else instance_of(performer).name

    @property
    def template(self) -> str | None:
        """The template of its instance."""
        performer = self.action.performer
        return None if performer is None else instance_of(performer).record.template

    @property
    def relationship(self) -> StepRelationship | None:
        performer = self.action.performer
        if not isinstance(performer, BoundRelationship):
            return None
        return StepRelationship(performer.source.name, performer.record.requirement, performer.record.target)

    @property
    def host(self) -> str | None:
        """The machine that it is run on. None if it has none, or is to be run by the orchestrator."""
        action = self.action
        if action.performer is None:
            return None
        stated = action.workflow.step.operation_host if action.workflow and action.workflow.step else None
        return action.running.hosts.of_operation(action.performer, action.operation, stated)

    @property
    def operation(self) -> str:
        """Such as `Standard.create`; or `acquire`, `release`, `set_state` or `join`."""
        return self.action.operation.name

    @property
    def implementation(self) -> Implementation | None:
        return self.action.operation.implementation

    @property
    def outputs(self) -> Mapping[str, Value]:
        """For each output that is stored in an attribute, the path of that attribute."""
        return self.action.operation.outputs

    @property
    def group(self) -> str | None:
        """The group whose operation this is."""
        group = self.action.operation.group
        return None if group is None else group.name

    @property
    def state(self) -> str | None:
        """The state that its instance is in afterwards."""
        return self.action.node_state

    @property
    def workflow(self) -> str | None:
        """The imperative workflow that it comes from."""
        return self.action.workflow.call.workflow.name if self.action.workflow else None

    @property
    def on_failure(self) -> tuple[str, ...]:
        """The steps of that workflow to go on with if this one fails."""
        position = self.action.workflow
        return position.step.on_failure if position and position.step else ()

    def applies(self) -> bool:
        """False if a filter or precondition of its workflow says to skip it. Ask when its turn has come."""
        return all(condition.holds() for condition in self.action.conditions)

    def inputs(self) -> Mapping[str, Value]:
        """Evaluates its inputs on the state as it is now. Raises InvalidPlan."""
        action = self.action
        if not action.has_inputs and not action.conditions:
            return _NO_INPUTS
        unmet = next((condition for condition in action.conditions if not condition.holds()), None)
        with action.running.evaluating() as findings:
            if unmet is not None:
                message = f"'{self.id}' must be skipped, as this condition does not hold"
                findings.add("unmet-condition", unmet.expression.at, message, "a step's applies() says so beforehand")
            return action.inputs(self.id, findings)

    def environment(self) -> dict[str, str]:
        """Returns `inputs()` as the environment of a script: single values as text, and lists and maps as JSON."""
        return {name: _as_text(value) for name, value in self.inputs().items()}

    def finish(self, outputs: Mapping[str, object] | None = None) -> None:
        """Stores the outputs, which may be only some or none. Raises InvalidPlan for a wrong one, and stores nothing."""
        if outputs or (self.action.node_state is not None and self.applies()):
            self.action.finish(outputs or EMPTY_MAP)

    def __repr__(self) -> str:
        return f"<step {self.id}>"


def _as_text(value: Value) -> str:
    if isinstance(value, tuple | dict):
        return json.dumps(to_plain(value, reveal=True), ensure_ascii=False)
    return "" if value is None else str(text_of(value))


@frozen
class ConditionPreview:
    """A condition that only the run can decide."""

    subject: str | None
    """The instance or relationship that is its SELF."""
    expression: Value


@frozen
class StepPreview:
    """What is known of a step before any has run. What is not known yet is Pending."""

    inputs: Mapping[str, Value]
    conditions: tuple[ConditionPreview, ...]


_NOTHING_TO_PREVIEW = StepPreview(_NO_INPUTS, ())


@frozen(eq=False, repr=False)
class Steps(Sequence[Step], PickledWithDesign):
    """Steps in an order that can be run. Any other order that keeps to `after` can be run too."""

    _steps: tuple[Step, ...]
    title: str
    """What they do, such as "deploy service.yaml"."""
    downtime: tuple[str, ...] = ()
    """The instances that stop before their new copy starts."""

    @cached_property
    def by_id(self) -> Mapping[str, Step]:
        return read_only({step.id: step for step in self._steps})

    def preview(self) -> Mapping[str, StepPreview]:
        """Returns, by id, the inputs and conditions as far as they are known now. Raises InvalidPlan."""
        previews = dict.fromkeys(self.by_id, _NOTHING_TO_PREVIEW)
        for running in dict.fromkeys(step.action.running for step in self._steps):
            own = [step for step in self._steps if step.action.running is running]
            with running.evaluating(changed_state([step.action for step in own])) as findings:
                conditions: dict[Condition, ConditionPreview] = {}
                for step in own:
                    if step.action.has_inputs or step.action.conditions:
                        previews[step.id] = _preview(step, conditions, findings)
        return read_only(previews)

    @overload
    def __getitem__(self, position: int) -> Step: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Step]: ...
    def __getitem__(self, position: int | slice) -> Step | Sequence[Step]:
        return self._steps[position]

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps)

    def __len__(self) -> int:
        return len(self._steps)

    def __repr__(self) -> str:
        return f"<{len(self)} steps to {self.title}>"


def _preview(step: Step, conditions: dict[Condition, ConditionPreview], findings: Findings) -> StepPreview:
    """`conditions` remembers those that several steps share."""
    for condition in step.action.conditions:
        if condition not in conditions:
            conditions[condition] = ConditionPreview(
                condition.performer.name if condition.performer else None, condition.value()
            )
    own_conditions = tuple(conditions[condition] for condition in step.action.conditions)
    return StepPreview(step.action.inputs(step.id, findings), own_conditions)
