"""Makes the steps that deploy a plan, take it down, run one of its workflows, or lead to it from the previous plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.deployment.actions import Action, changed_state
from tosca_potentials.deployment.operations import CalledOperation
from tosca_potentials.deployment.replacement import Replacement, deployed_instances
from tosca_potentials.deployment.running_plan import RunningPlan, raise_for_mistakes
from tosca_potentials.deployment.steps import Step, Steps
from tosca_potentials.deployment.tasks import Task, TaskList
from tosca_potentials.deployment.transition import Transition
from tosca_potentials.deployment.workflow_calls import Condition, WorkflowCall
from tosca_potentials.deployment.workflows import WorkflowExpander
from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.assigned_values import Assigner
from tosca_potentials.model.builders.inputs import assign_inputs
from tosca_potentials.values.data import UNSET, dependencies_of
from tosca_potentials.values.expressions import Constant

_JOIN = CalledOperation("join")
_MOST_PAIRS = 100
"""Where many steps wait for many others, in more pairs than this, a step `join` is put between them."""


def declarative_steps(running: RunningPlan, undeploy: bool) -> Steps:
    """Returns the steps that bring every instance up, or take every instance down."""
    tasks = TaskList()
    lifecycle = WorkflowExpander(running, tasks).lifecycle
    instances = deployed_instances(CheckContext(running.bound)).values()
    if undeploy:
        lifecycle.take_down(instances)
    else:
        lifecycle.bring_up(instances)
    return Steps(_steps_of(tasks, running), f"{'undeploy' if undeploy else 'deploy'} {running.bound.graph.name}")


def transition_steps(old: RunningPlan, new: RunningPlan, replacement: Replacement) -> Steps:
    """Returns the steps that turn one topology into another."""
    tasks = TaskList()
    with new.evaluating(), old.evaluating():
        downtime = Transition(old, new, replacement, tasks).add_tasks()
    return Steps(_steps_of(tasks, new), f"update {new.bound.graph.name}", downtime)


def workflow_steps(running: RunningPlan, name: str, inputs: Mapping[str, object], start: Collection[str]) -> Steps:
    """Returns the steps of one of the service's own workflows. Raises InvalidPlan.

    Stock is acquired before the workflow `deploy`, and released after `undeploy`, as a workflow cannot name it.
    """
    call = _call_of(running, name, inputs, start)
    tasks = TaskList()
    expander = WorkflowExpander(running, tasks)
    existing = [
        instance for instance in deployed_instances(CheckContext(running.bound)).values() if instance.template.existing
    ]
    after = tasks.milestone()
    if name == "deploy" and not start:
        expander.lifecycle.bring_up(existing)
        after = tasks.enclose(1, after)
    preconditions = [] if start else _open_preconditions(running, expander.preconditions(call))
    end = expander.expand(call, after, start=start)
    for task in tasks:
        if task.action is not None and preconditions:
            task.action.conditions = [*preconditions, *task.action.conditions]
    if name == "undeploy":
        position = len(tasks)
        expander.lifecycle.take_down(existing)
        tasks.enclose(position, end)
    return Steps(_steps_of(tasks, running), f"run the workflow {name} of {running.bound.graph.name}")


def _call_of(running: RunningPlan, name: str, inputs: Mapping[str, object], start: Collection[str]) -> WorkflowCall:
    """Checks what the user asks for against the workflow. Raises InvalidPlan."""
    bound, findings = running.bound, Findings()
    service = bound.graph.service
    if name not in service.workflows:
        at = service.module.document.syntax.at
        findings.unknown("unknown-workflow", at, f"there is no workflow '{name}'", name, service.workflows)
        raise_for_mistakes(findings)
    workflow = service.workflows[name]
    for step in start:
        if step not in workflow.steps:
            findings.unknown("unknown-step", workflow.at, f"the workflow has no step '{step}'", step, workflow.steps)
    for given in inputs.keys() - workflow.inputs.keys():
        findings.unknown(
            "unknown-input", workflow.at, f"workflow '{name}' has no input '{given}'", given, workflow.inputs
        )
    raise_for_mistakes(findings)
    values = assign_inputs(workflow.inputs, inputs, bound.graph.analysis.context.show_inputs, Assigner(findings))
    raise_for_mistakes(findings)
    call = WorkflowCall(
        bound.outermost, workflow, {given: Constant(values.get(given, UNSET), workflow.at) for given in inputs}
    )
    with running.evaluating(()) as findings:
        known = call.input_values(bound)
        for wanted, definition in workflow.inputs.items():
            if definition.required and wanted not in known:
                findings.add(
                    "missing-input", definition.at, f"workflow '{name}' needs the input '{wanted}', which has no value"
                )
    return call


def _open_preconditions(running: RunningPlan, conditions: list[Condition]) -> list[Condition]:
    """Returns the preconditions that the state does not decide. Raises InvalidPlan for one that does not hold."""
    open_conditions = []
    with running.evaluating(()) as findings:
        for condition in conditions:
            value = condition.value()
            if dependencies_of(value):
                open_conditions.append(condition)
            elif value is not True:
                about = f" for '{condition.performer.name}'" if condition.performer else ""
                message = f"a precondition of workflow '{condition.call.workflow.name}' does not hold{about}"
                findings.add("unmet-condition", condition.expression.at, message)
    return open_conditions


def _decide_conditions(tasks: TaskList, running: RunningPlan) -> None:
    """Drops the conditions that no step can change, and turns the tasks that one of them rules out into milestones."""
    actions = [task.action for task in tasks if task.action is not None and task.action.running is running]
    conditions = dict.fromkeys(condition for action in actions for condition in action.conditions)
    if not conditions:
        return
    with running.evaluating(changed_state(actions)):
        values = {condition: condition.value() for condition in conditions}
    verdicts = {condition: value is True for condition, value in values.items() if not dependencies_of(value)}
    for task in tasks:
        if task.action is None:
            continue
        if all(verdicts.get(condition, True) for condition in task.action.conditions):
            task.action.conditions = [condition for condition in task.action.conditions if condition not in verdicts]
        else:
            task.action = None


def _steps_of(tasks: TaskList, running: RunningPlan) -> tuple[Step, ...]:
    """Turns tasks into steps, wave by wave. Whoever waited for a milestone waits for what that waited for."""
    _decide_conditions(tasks, running)
    order = topological_order({task: task.after for task in tasks})
    assert not order.cycles, "steps wait for each other"
    ordered = [task for layer in order.layers() for task in layer]
    waiting_steps = _count_waiting_steps(ordered)
    ids_of: dict[Task, tuple[str, ...]] = {}
    wave_of: dict[str, int] = {}
    uses: Counter[str] = Counter()
    steps: dict[Task, Step] = {}
    for task in ordered:
        if len(task.after) == 1:
            after = ids_of[task.after[0]]
        else:
            after = tuple(dict.fromkeys([step_id for earlier in task.after for step_id in ids_of[earlier]]))
        action = task.action
        if (
            action is None
            and min(len(after), waiting_steps[task]) > 1
            and len(after) * waiting_steps[task] > _MOST_PAIRS
        ):
            action = Action(running, None, _JOIN)
        if action is None:
            ids_of[task] = after
            continue
        step_id = step_name(action)
        uses[step_id] += 1
        if uses[step_id] > 1:
            step_id = f"{step_id}#{uses[step_id]}"
        ids_of[task] = (step_id,)
        wave_of[step_id] = 1 + max(map(wave_of.__getitem__, after), default=0)
        steps[task] = Step(step_id, after, action, action.running is not running)
    return tuple(sorted((steps[task] for task in tasks if task in steps), key=lambda step: wave_of[step.id]))


def _count_waiting_steps(ordered: list[Task]) -> Counter[Task]:
    """Returns, for each milestone, how many steps wait for it, also through other milestones."""
    counts: Counter[Task] = Counter()
    for task in reversed(ordered):
        for earlier in task.after:
            if earlier.action is None:
                counts[earlier] += counts[task] if task.action is None else 1
    return counts


def step_name(action: Action) -> str:
    """Returns the id of a step, unless another has it already: `web_0:Standard.create`."""
    return action.operation.name if action.performer is None else f"{action.performer.name}:{action.operation.name}"
