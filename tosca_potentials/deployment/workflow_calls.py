"""One run of an imperative workflow: its inputs, and the conditions under which its steps apply (TOSCA 2.0 §13.2)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from attrs import define, frozen

from tosca_potentials.deployment.operations import Performer
from tosca_potentials.deployment.running_plan import RunningPlan
from tosca_potentials.model.evaluation.evaluator import ServiceScope
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.model.templates.workflows import Workflow, WorkflowStep
from tosca_potentials.source.tree import Node
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundService
from tosca_potentials.topology.state import instance_and_subject
from tosca_potentials.values.data import UNSET, Value, dependencies_of, is_invalid
from tosca_potentials.values.expressions import evaluate
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.type_checking import check_value


@frozen(eq=False)
class WorkflowCall:
    """A workflow of one service, with what its caller passes in."""

    service: BoundService
    workflow: Workflow
    arguments: Mapping[str, Node] = EMPTY_MAP
    caller: WorkflowCall | None = None
    """The workflow that inlines it, or that calls an operation which is mapped to it."""
    caller_subject: Subject = None
    """SELF in the arguments."""

    def input_values(self, bound: BoundPlan) -> dict[str, Value]:
        """Evaluates the inputs. Each is its argument, the caller's or the service's input of its name, or its default."""
        evaluator = bound.evaluator(self.service)
        outer = self.caller.scope(bound, self.caller_subject) if self.caller else evaluator.scope(None)
        values: dict[str, Value] = {}
        for name, definition in self.workflow.inputs.items():
            label = f"input '{name}' of workflow '{self.workflow.name}'"
            value = outer.parameter_values.get(name, UNSET)
            if name in self.arguments:
                value = check_value(self.arguments[name], definition.schema, outer, label)
            if value is UNSET and name in evaluator.service.inputs.written:
                value = evaluator.read(None, evaluator.service.inputs, name)
            if value is UNSET and definition.default is not None:
                value = evaluator.typed(definition.default, definition.schema, None, label)
            if value is UNSET:
                value = evaluator.read(None, evaluator.service.inputs, name)
            if value is not UNSET:
                values[name] = value
        return values

    def scope(self, bound: BoundPlan, subject: Subject) -> ServiceScope:
        """Returns the scope of an expression inside the workflow."""
        scope = bound.evaluator(self.service).scope(subject, self.workflow.inputs)
        scope.parameter_values = self.input_values(bound)
        scope.optional_inputs_are_unset = True
        return scope


@define(eq=False)
class Condition:
    """A filter or a precondition, for one instance or relationship. It is decided once, when it is first needed."""

    running: RunningPlan
    call: WorkflowCall
    expression: Node
    performer: Performer | None
    """Its SELF."""
    verdict: bool | None = None

    def value(self) -> Value:
        """Evaluates it on the state as it is. Call this inside `evaluating`."""
        subject = None if self.performer is None else instance_and_subject(self.performer)[1]
        return evaluate(self.expression, self.call.scope(self.running.bound, subject))

    def holds(self) -> bool:
        """Raises InvalidPlan if it needs something that is not known."""
        with self.running.lock:
            if self.verdict is None:
                with self.running.evaluating() as findings:
                    value = self.value()
                    if (dependencies := dependencies_of(value)) and not is_invalid(value):
                        message = f"the condition needs '{dependencies[0].name}', which has no value"
                        findings.add("missing-input", self.expression.at, message)
                self.verdict = value is True
            return self.verdict


@frozen(eq=False)
class WorkflowPosition:
    """Where in a workflow an action comes from."""

    call: WorkflowCall
    step_name: str | None = None
    step: WorkflowStep | None = None
    conditions: Sequence[Condition] = ()
    """The action is done only if all hold."""
