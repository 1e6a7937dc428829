"""Expands an imperative workflow over the instances of a plan (TOSCA 2.0 §13.2, 1.3 §7.3)."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from attrs import evolve

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.deployment.actions import Action
from tosca_potentials.deployment.lifecycle import Lifecycle, has_lifecycle, instances_inside, mapped_workflow
from tosca_potentials.deployment.operations import CalledOperation, Performer, instance_of
from tosca_potentials.deployment.running_plan import RunningPlan
from tosca_potentials.deployment.tasks import Task, TaskList
from tosca_potentials.deployment.workflow_calls import Condition, WorkflowCall, WorkflowPosition
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.model.templates.entities import nodes_of
from tosca_potentials.model.templates.workflows import Activity, Precondition, Workflow
from tosca_potentials.topology.bound_records import BoundInstance, BoundService
from tosca_potentials.topology.state import instance_and_subject
from tosca_potentials.values.data import FrozenMap
from tosca_potentials.values.expressions import Call, expression_data

_DELEGATED_STARTUP = ("deploy", "install")
_DELEGATED_SHUTDOWN = ("undeploy", "uninstall")
_SET_STATE = CalledOperation("set_state")
_MOST_INLINED = 100_000


class WorkflowExpander:
    """Adds the tasks of workflows. Each step is done on every instance of its target, side by side."""

    def __init__(self, running: RunningPlan, tasks: TaskList, lost: Collection[str] = ()) -> None:
        self._running = running
        self._tasks = tasks
        self._inlined = 0
        self.lifecycle = Lifecycle(running, tasks, self.expand, lost)

    def expand(
        self, call: WorkflowCall, after: Task, conditions: Sequence[Condition] = (), start: Collection[str] = ()
    ) -> Task:
        """Adds a workflow after a task, and returns the milestone that ends it. Raises FindingError.

        It begins with the steps in `start`, or else with those that no other leads to, and follows `on_success`.
        """
        workflow = call.workflow
        if workflow.implementation is not None:
            return self._add(
                Action(self._running, None, self._as_operation(call)),
                WorkflowPosition(call, conditions=conditions),
                after,
            )
        names = _steps_on_success(workflow, start or _first_steps(workflow))
        beginnings = {name: self._tasks.milestone() for name in names}
        ends = []
        for name in names:
            step = workflow.steps[name]
            end = self._step(WorkflowPosition(call, name, step, conditions), beginnings[name])
            for following in step.on_success:
                beginnings[following].after.append(end)
            if not step.on_success:
                ends.append(end)
        for beginning in beginnings.values():
            if not beginning.after:
                beginning.after.append(after)
        return self._tasks.milestone(ends or [after])

    def preconditions(self, call: WorkflowCall) -> list[Condition]:
        """Returns what must hold for a workflow to start, for each instance that a precondition is about."""
        return [condition for stated in call.workflow.preconditions for condition in self._conditions_of(call, stated)]

    def _conditions_of(self, call: WorkflowCall, stated: Precondition) -> Iterator[Condition]:
        if stated.condition is not None:
            performers = (
                _performers(call.service, stated.target, stated.target_relationship) if stated.target else [None]
            )
            yield from (Condition(self._running, call, stated.condition, performer) for performer in performers)

    def _as_operation(self, call: WorkflowCall) -> CalledOperation:
        """Returns a workflow that is written in another language as one operation."""
        workflow = call.workflow
        outputs = {
            name: tuple(map(expression_data, output.mapping.arguments))
            for name, output in workflow.outputs.items()
            if isinstance(output.mapping, Call)
        }
        implementation = self._running.operations.implementation(workflow.implementation, call.service.analysis.service)
        return CalledOperation(workflow.name, implementation=implementation, outputs=FrozenMap(outputs))

    def _step(self, position: WorkflowPosition, after: Task) -> Task:
        """Adds the activities of a step, in turn on each instance. An inlined workflow runs once, between the others."""
        step = position.step
        assert step is not None
        performers = _performers(position.call.service, step.target, step.target_relationship)
        positions = {performer: self._position_of(performer, position) for performer in performers}
        for is_inlined, group in groupby(step.activities, key=lambda activity: activity.kind == "inline"):
            activities = list(group)
            if is_inlined:
                for activity in activities:
                    after = self._inline(activity, position, positions, after)
                continue
            ends = []
            for performer, own_position in positions.items():
                last = after
                for activity in activities:
                    last = self._activity(activity, performer, own_position, last)
                ends.append(last)
            after = self._tasks.milestone(ends or [after])
        return after

    def _position_of(self, performer: Performer, position: WorkflowPosition) -> WorkflowPosition:
        """Adds the step's filter. Of the conditions on instances of its own template, only its own count (1.3 §7.3.5)."""
        conditions = [
            condition
            for condition in position.conditions
            if condition.performer is performer or not _are_siblings(condition.performer, performer)
        ]
        if position.step is not None and position.step.filter is not None:
            conditions.append(Condition(self._running, position.call, position.step.filter, performer))
        return evolve(position, conditions=conditions) if conditions or position.conditions else position

    def _inline(
        self, activity: Activity, position: WorkflowPosition, positions: dict[Performer, WorkflowPosition], after: Task
    ) -> Task:
        caller = position.call
        workflow = caller.service.analysis.service.workflows[activity.name]
        self._inlined += 1
        if self._inlined > _MOST_INLINED:
            raise FindingError(
                "limit-exceeded", workflow.at, f"workflows are inlined more than {_MOST_INLINED:,} times"
            )
        subject = instance_and_subject(next(iter(positions)))[1] if positions else None
        call = WorkflowCall(caller.service, workflow, activity.inputs, caller, subject)
        filters = [condition for own in positions.values() for condition in own.conditions]
        return self.expand(
            call, after, list(dict.fromkeys([*position.conditions, *filters, *self.preconditions(call)]))
        )

    def _activity(self, activity: Activity, performer: Performer, position: WorkflowPosition, after: Task) -> Task:
        if activity.kind == "set_state":
            return self._add(Action(self._running, performer, _SET_STATE, activity.name), position, after)
        if activity.kind == "delegate":
            return self._delegate(activity, performer, position, after)
        interface, _, operation = activity.name.rpartition(".")
        interface_type = position.call.service.analysis.service.module.lookup("interface", interface).type
        operations = self._running.operations.find(performer, activity.name, interface_type)
        if isinstance(performer, BoundInstance) and performer.inner is not None:
            own_interface = operations[0].defined_name.rpartition(".")[0]
            after = self._inside(performer, own_interface or interface, operation, activity, position, after)
            operations = [called for called in operations if called.group] or [CalledOperation(activity.name)]
        for called in operations:
            named = evolve(called, name=called.defined_name) if called.defined_name not in ("", called.name) else called
            after = self._add(Action(self._running, performer, named, given_inputs=activity.inputs), position, after)
        return after

    def _inside(
        self,
        instance: BoundInstance,
        interface: str,
        operation: str,
        activity: Activity,
        position: WorkflowPosition,
        after: Task,
    ) -> Task:
        """Adds what an operation of a substituted instance comes to: its mapped workflow, or the inner lifecycle."""
        assert instance.inner is not None
        if workflow := mapped_workflow(instance, interface, operation):
            call = WorkflowCall(instance.inner, workflow, activity.inputs, position.call, instance.at)
            return self.expand(call, after, [*position.conditions, *self.preconditions(call)])
        if (interface, operation) == ("Standard", "create") and not mapped_workflow(instance, interface, "start"):
            return self._declarative(list(instances_inside(instance)), "deploy", position, after, instance.inner)
        if (interface, operation) == ("Standard", "delete") and not mapped_workflow(instance, interface, "stop"):
            return self._declarative(list(instances_inside(instance)), "undeploy", position, after, instance.inner)
        return after

    def _delegate(self, activity: Activity, performer: Performer, position: WorkflowPosition, after: Task) -> Task:
        """The normative workflows of a node are its lifecycle. Any other is left to the orchestrator."""
        if isinstance(performer, BoundInstance) and activity.name in (*_DELEGATED_STARTUP, *_DELEGATED_SHUTDOWN):
            instances = [performer, *instances_inside(performer)] if has_lifecycle(performer) else []
            return self._declarative(
                instances, "deploy" if activity.name in _DELEGATED_STARTUP else "undeploy", position, after
            )
        operation = CalledOperation(f"delegate.{activity.name}")
        return self._add(Action(self._running, performer, operation, given_inputs=activity.inputs), position, after)

    def _declarative(
        self,
        instances: list[BoundInstance],
        name: str,
        position: WorkflowPosition,
        after: Task,
        service: BoundService | None = None,
    ) -> Task:
        """Adds the workflow `deploy` or `undeploy` for some instances. If they are a whole `service`, it may have its own."""
        if service is not None and name in service.analysis.service.workflows:
            return self.expand(
                WorkflowCall(service, service.analysis.service.workflows[name]), after, position.conditions
            )
        start = len(self._tasks)
        if name == "deploy":
            self.lifecycle.bring_up(instances)
        else:
            self.lifecycle.take_down(instances)
        for task in self._tasks[start:]:
            if task.action is not None and position.conditions:
                task.action.conditions = [*position.conditions, *task.action.conditions]
        return self._tasks.enclose(start, after)

    def _add(self, action: Action, position: WorkflowPosition, after: Task) -> Task:
        action.workflow, action.conditions = position, position.conditions
        return self._tasks.add(action, after)


def _performers(service: BoundService, target: str | None, requirement: str | None) -> Sequence[Performer]:
    """Returns the instances of a template or group, or their relationships of one requirement."""
    named = None if target is None else service.analysis.service.named(target)
    if named is None:
        return []
    instances = [instance for template in nodes_of(named) for instance in service.templates[template].instances]
    if requirement is None:
        return instances
    return [relationship for instance in instances for relationship in instance.outgoing.get(requirement, ())]


def _are_siblings(first: Performer | None, second: Performer) -> bool:
    """True for two instances of one template, or their relationships."""
    return first is not None and instance_of(first).bound_template is instance_of(second).bound_template


def _first_steps(workflow: Workflow) -> list[str]:
    """Returns the steps that no other leads to. Of a loop that retries, that is the first that handles no failure."""
    leading_to: dict[str, list[str]] = {name: [] for name in workflow.steps}
    for name, step in workflow.steps.items():
        for following in {*step.on_success, *step.on_failure} - {name}:
            leading_to[following].append(name)
    order = topological_order(leading_to)
    first = [name for name, leading in leading_to.items() if not leading]
    for loop in order.cycles:
        if order.depth[loop[0]] == 0:
            handlers = {following for name in loop for following in workflow.steps[name].on_failure}
            first.append(next((name for name in loop if name not in handlers), loop[0]))
    return first


def _steps_on_success(workflow: Workflow, first: Collection[str]) -> list[str]:
    """Returns the steps that are done if none fails, in the order of the file."""
    reached, waiting = set(first), list(first)
    while waiting:
        following = set(workflow.steps[waiting.pop()].on_success) - reached
        reached |= following
        waiting += following
    return [name for name in workflow.steps if name in reached]
