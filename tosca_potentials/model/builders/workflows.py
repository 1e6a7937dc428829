"""Builds workflows and triggers, and checks them against the templates that they act on (TOSCA 2.0 §13, §16.5)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import cast

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import cycle_text, quoted_list
from tosca_potentials.grammar.workflows import (
    ActivitySyntax,
    StepSyntax,
    TargetFilterSyntax,
    TriggerSyntax,
    WorkflowSyntax,
)
from tosca_potentials.model.assigned_values import NO_INPUTS, NO_OUTPUTS, Definitions, Values
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.builders.interfaces import build_implementation
from tosca_potentials.model.cycles import find_cycles
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt, Subject, label_of
from tosca_potentials.model.templates.entities import Group, Interface, NodeTemplate, Policy, nodes_of
from tosca_potentials.model.templates.workflows import (
    Activity,
    ActivityKind,
    Precondition,
    Trigger,
    Workflow,
    WorkflowStep,
)
from tosca_potentials.model.types.checks import check_definition
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import ANY, Definition, Schema
from tosca_potentials.values.type_checking import check_value

_HOSTS_OF_A_NODE = ("SELF", "HOST", "ORCHESTRATOR")
_HOSTS_OF_A_RELATIONSHIP = ("SOURCE", "TARGET", "ORCHESTRATOR")


class WorkflowBuilder:
    """Builds the workflows of one service, and the triggers of its policies.

    The *subjects* of a step or trigger are the nodes or relationships that it acts on. Each is a possible SELF.
    """

    def __init__(
        self, context: BuildContext, evaluator: Evaluator, workflows: Mapping[str, WorkflowSyntax | None]
    ) -> None:
        self._context = context
        self._findings = context.findings
        self._service = context.service
        self._evaluator = evaluator
        self._written = workflows
        self._inputs: dict[str, Definitions] = {}

    def workflows(self) -> dict[str, Workflow]:
        """Builds the workflows that are readable. Call this before `trigger`."""
        readable = {name: syntax for name, syntax in self._written.items() if syntax}
        for name, syntax in readable.items():
            self._inputs[name] = self._context.refiner.definitions(syntax.inputs, NO_INPUTS)
            for definition in self._inputs[name].values():
                check_definition("input", definition, self._findings)
        for cycle in find_cycles({name: _inlined_workflows(syntax) for name, syntax in readable.items()}):
            self._findings.add("cycle", readable[cycle[0]].at, f"a workflow inlines itself: {cycle_text(cycle)}")
        return {name: self._workflow(name, syntax) for name, syntax in readable.items()}

    def _workflow(self, name: str, syntax: WorkflowSyntax) -> Workflow:
        inputs = self._inputs[name]
        outputs = self._context.refiner.definitions(syntax.outputs, NO_OUTPUTS)
        for output in outputs.values():
            self._check_condition(output.mapping, [None], inputs)
        steps = {step_name: step for step_name, step in syntax.steps.items() if step}
        # Going back after a failure is a retry, but going back after success never ends.
        for cycle in find_cycles({step_name: list(_texts(step.on_success)) for step_name, step in steps.items()}):
            message = f"these steps follow each other without end: {cycle_text(cycle)}"
            self._findings.add("cycle", steps[cycle[0]].at, message)
        return Workflow(
            name=name,
            at=syntax.at,
            description=syntax.description,
            metadata=syntax.metadata,
            inputs=inputs,
            outputs=outputs,
            preconditions=self._preconditions(syntax, inputs),
            implementation=build_implementation(self._context.refiner, syntax.implementation),
            steps=MappingProxyType({step_name: self._step(step, syntax, inputs) for step_name, step in steps.items()}),
        )

    def _preconditions(self, syntax: WorkflowSyntax, inputs: Definitions) -> tuple[Precondition, ...]:
        preconditions = []
        if syntax.precondition:
            self._check_condition(syntax.precondition, [None], inputs)
            preconditions.append(Precondition(syntax.precondition))
        for written in syntax.preconditions:
            self._check_condition(
                written.condition, self._subjects(written.target, written.target_relationship), inputs
            )
            preconditions.append(
                Precondition(written.condition, _text(written.target), _text(written.target_relationship))
            )
        return tuple(preconditions)

    def _step(self, syntax: StepSyntax, workflow: WorkflowSyntax, inputs: Definitions) -> WorkflowStep:
        for following in (*syntax.on_success, *syntax.on_failure):
            if following.text not in workflow.steps:
                message = f"the workflow has no step '{following.text}'"
                self._findings.unknown("unknown-step", following.at, message, following.text, workflow.steps)
        subjects = self._subjects(syntax.target, syntax.target_relationship)
        self._check_condition(syntax.filter, subjects, inputs)
        self._check_operation_host(syntax)
        return WorkflowStep(
            target=_text(syntax.target),
            target_relationship=_text(syntax.target_relationship),
            operation_host=syntax.operation_host,
            filter=syntax.filter,
            activities=self._activities(syntax.activities, subjects, inputs),
            on_success=_texts(syntax.on_success),
            on_failure=_texts(syntax.on_failure),
        )

    def _check_operation_host(self, step: StepSyntax) -> None:
        """Checks where a step's operations are to run (TOSCA 1.3 §3.6.27). For a group, it may be a template or type."""
        host = step.operation_host
        valid = _HOSTS_OF_A_RELATIONSHIP if step.target_relationship else _HOSTS_OF_A_NODE
        if host is None or host in valid:
            return
        targets_group = step.target is not None and isinstance(self._service.named(step.target.text), Group)
        if targets_group and (host in self._service.nodes or self._service.module.lookup("node", host).type):
            return
        message = f"'operation_host' must be one of {quoted_list(valid)} here; it is kept as it is"
        self._findings.add("vendor-form", step.at_of("operation_host"), message)

    def _subjects(self, target: Scalar | None, requirement: Scalar | None) -> list[Subject]:
        """Returns the nodes that a target stands for or, with `requirement`, its relationships of that requirement."""
        named = self._context.named(target) if target else None
        if named is None:
            return []
        if requirement is None:
            return [NodeAt(node) for node in nodes_of(named)]
        definitions = named.type.body.requirements
        if requirement.text not in definitions:
            message = f"'{named.name}' has no requirement '{requirement.text}'"
            self._findings.unknown("unknown-requirement", requirement.at, message, requirement.text, definitions)
        if not isinstance(named, NodeTemplate) or requirement.text not in named.requirements:
            return []
        assignments = named.requirements[requirement.text].assignments
        return [RelationshipAt(NodeAt(named), assignment.relationship, assignment) for assignment in assignments]

    def _check_condition(self, condition: Node | None, subjects: Sequence[Subject], inputs: Definitions) -> None:
        if condition is not None:
            self._check_expression(condition, ANY, "the condition", subjects, inputs)

    def _check_expression(
        self, expression: Node, schema: Schema, label: str, subjects: Sequence[Subject], inputs: Definitions
    ) -> None:
        """Checks that an expression makes sense with at least one of the subjects as its SELF."""
        findings = Findings()
        for subject in subjects:
            findings = Findings()
            trial = Evaluator(self._service, self._evaluator.wiring, findings, self._evaluator.modules)
            check_value(expression, schema, trial.scope(subject, inputs), label)
            if not findings.has_mistakes:
                break
        self._findings.extend(findings)

    def _activities(
        self,
        written: Iterable[ActivitySyntax],
        subjects: Sequence[Subject],
        inputs: Definitions,
        policy: Policy | None = None,
    ) -> tuple[Activity, ...]:
        """Builds the activities of a step whose workflow has `inputs`, or of a trigger of `policy`."""
        activities = []
        for syntax in written:
            name = syntax.workflow
            if name is None:
                continue
            activity = Activity(cast(ActivityKind, syntax.kind), name.text, syntax.inputs)
            expected: list[Values] = []
            if activity.kind == "call_operation":
                expected = self._operation_inputs(name, subjects, on_every_subject=policy is None)
            elif activity.kind == "inline":
                expected = self._workflow_inputs(name)
            possible_selves = [policy, *subjects] if policy and subjects else subjects
            self._check_given_inputs(activity, expected, possible_selves, inputs)
            if policy is None:
                self._report_missing_inputs(activity, name.at, expected, inputs)
            activities.append(activity)
        return tuple(activities)

    def _check_given_inputs(
        self, activity: Activity, expected: list[Values], subjects: Sequence[Subject], inputs: Definitions
    ) -> None:
        definitions = _definitions_of(expected)
        for name, expression in activity.inputs.items():
            # In 1.x an operation may be given inputs that it does not define (TOSCA 1.3 §3.6.17.3).
            takes_any_input = activity.kind == "call_operation" and self._service.module.dialect.is_legacy
            if expected and name not in definitions and not takes_any_input:
                message = f"'{activity.name}' has no input '{name}'"
                self._findings.unknown("undeclared-input", expression.key_at, message, name, definitions)
            schema = definitions[name].schema if name in definitions else ANY
            self._check_expression(expression, schema, f"input '{name}'", subjects, inputs)

    def _report_missing_inputs(self, activity: Activity, at: Span, expected: list[Values], inputs: Definitions) -> None:
        for name, definition in _definitions_of(expected).items():
            has_value = name in activity.inputs or any(name in values for values in expected)
            is_passed_on = activity.kind == "inline" and name in inputs
            if definition.required and not has_value and not is_passed_on:
                self._findings.add(
                    "missing-input", at, f"'{activity.name}' needs the input '{name}', which nothing gives"
                )

    def _workflow_inputs(self, name: Scalar) -> list[Values]:
        """Returns the inputs of an inlined workflow, with their defaults."""
        if name.text not in self._written:
            message = f"there is no workflow '{name.text}'"
            self._findings.unknown("unknown-workflow", name.at, message, name.text, self._written)
        return [self._inputs[name.text].defaults] if name.text in self._inputs else []

    def _operation_inputs(self, name: Scalar, subjects: Sequence[Subject], on_every_subject: bool) -> list[Values]:
        """Returns the inputs of an operation and of its interface, on the first subject that has it.

        A step calls the operation on every subject, and a trigger on those that have it.
        """
        interface_name, _, operation = name.text.rpartition(".")
        interface_type = self._evaluator.module_of(name).lookup("interface", interface_name).type
        expected: list[Values] = []
        lacking: list[Subject] = []
        for subject in subjects:
            for own_name, interface in self._interfaces_of(subject).items():
                is_of_type = interface_type and interface.type and interface.type.is_a(interface_type)
                if (own_name == interface_name or is_of_type) and operation in interface.operations:
                    expected = expected or [interface.inputs, interface.operations[operation].inputs]
                    break
            else:
                lacking.append(subject)
        if lacking and (on_every_subject or not expected):
            interfaces = self._interfaces_of(lacking[0])
            offered = [f"{own}.{own_operation}" for own in interfaces for own_operation in interfaces[own].operations]
            message = f"{label_of(lacking[0])} has no operation '{name.text}'"
            self._findings.unknown("unknown-operation", name.at, message, name.text, offered)
        return expected

    def _interfaces_of(self, subject: Subject) -> Mapping[str, Interface]:
        """Returns the interfaces of a relationship, or those of a node and of its groups."""
        if isinstance(subject, RelationshipAt) and subject.relationship is not None:
            return subject.relationship.interfaces
        interfaces: dict[str, Interface] = {}
        if isinstance(subject, NodeAt):
            for group in self._service.groups_of(subject.template):
                interfaces.update(group.interfaces)
            interfaces.update(subject.template.interfaces)
        return interfaces

    def trigger(self, policy: Policy, syntax: TriggerSyntax) -> Trigger:
        """Builds a trigger that a policy, or its type, has."""
        subjects = self._trigger_subjects(policy, syntax)
        if syntax.target_filter:
            self._check_target_filter(syntax.target_filter)
        if subjects:
            self._check_condition(syntax.condition, [policy, *reversed(subjects)], NO_INPUTS)
        return Trigger(
            description=syntax.description,
            event=syntax.event,
            target_filter=syntax.target_filter.written if syntax.target_filter else None,
            condition=syntax.condition,
            action=self._activities(syntax.activities, subjects, NO_INPUTS, policy),
            details=syntax.details,
        )

    def _check_target_filter(self, syntax: TargetFilterSyntax) -> None:
        """Checks the requirement or capability that an event filter names on a template (TOSCA 1.3 §3.6.21)."""
        node = self._service.nodes.get(syntax.node.text) if syntax.node else None
        if node is None:
            return
        if syntax.requirement is not None:
            self._subjects(syntax.node, syntax.requirement)
        elif syntax.capability is not None and syntax.capability.text not in node.capabilities:
            name, message = syntax.capability, f"'{node.name}' has no capability '{syntax.capability.text}'"
            self._findings.unknown("unknown-capability", name.at, message, name.text, node.capabilities)

    def _trigger_subjects(self, policy: Policy, syntax: TriggerSyntax) -> list[Subject]:
        """Returns the templates that the trigger's target filter names, or else the policy's targets."""
        name = syntax.target_filter.node if syntax.target_filter else None
        if name is None or self._evaluator.module_of(name).lookup("node", name.text).type:
            return [NodeAt(node) for node in policy.nodes]
        # A policy type in another file may name a template that only some services have.
        is_written_here = name.at.source is self._service.module.document.source
        return self._subjects(name, None) if is_written_here or self._service.named(name.text) else []


def _inlined_workflows(workflow: WorkflowSyntax) -> list[str]:
    names = []
    for step in filter(None, workflow.steps.values()):
        names += [
            activity.workflow.text for activity in step.activities if activity.kind == "inline" and activity.workflow
        ]
    return names


def _definitions_of(expected: Iterable[Values]) -> dict[str, Definition]:
    return {name: definition for values in expected for name, definition in values.definitions.items()}


def _text(name: Scalar | None) -> str | None:
    return None if name is None else name.text


def _texts(names: Iterable[Scalar]) -> tuple[str, ...]:
    return tuple(name.text for name in names)
