"""Checks workflows and triggers against the templates that they act on, and gives them as data (TOSCA 2.0 §13, §16.5)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.grammar.workflows import ActivitySyntax, StepSyntax, TriggerSyntax, WorkflowSyntax
from tosca_potentials.model.cycles import find_cycles
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt, Subject, holder_of, label_of
from tosca_potentials.model.templates.assigned_values import NO_INPUTS, NO_OUTPUTS, Definitions, Values
from tosca_potentials.model.templates.build_context import BuildContext
from tosca_potentials.model.templates.entities import Group, Interface, NodeTemplate, Policy, nodes_of
from tosca_potentials.model.templates.interfaces import implementation_data
from tosca_potentials.model.types.checks import check_definition
from tosca_potentials.model.types.interfaces import implementation_definition
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data
from tosca_potentials.values.schemas import ANY, Definition, Schema
from tosca_potentials.values.type_checking import check_value


def definition_data(definition: Definition) -> Value:
    mapping = definition.mapping
    return _present(
        {
            "type": None if definition.schema.type is ANY.type else definition.schema.type.name,
            "required": definition.required,
            "default": expression_data(definition.default) if definition.default else None,
            "mapping": tuple(map(expression_data, mapping.arguments)) if isinstance(mapping, Call) else None,
            "description": definition.description,
        }
    )


def _present(data: Mapping[str, Value]) -> Value:
    return FrozenMap({key: value for key, value in data.items() if value is not None and value != () and value != {}})


class WorkflowChecker:
    def __init__(
        self, context: BuildContext, evaluator: Evaluator, workflows: Mapping[str, WorkflowSyntax | None]
    ) -> None:
        self._context = context
        self._findings = context.findings
        self._evaluator = evaluator
        self._workflows = workflows
        self._inputs = {name: self._parameters(each) for name, each in workflows.items() if each}

    def _parameters(self, syntax: WorkflowSyntax) -> Definitions:
        inputs = self._context.refiner.definitions(syntax.inputs, NO_INPUTS)
        for definition in inputs.values():
            check_definition("input", definition, self._findings)
        return inputs

    def workflows(self) -> dict[str, Value]:
        readable = {name: syntax for name, syntax in self._workflows.items() if syntax}
        inlined = {
            name: [
                each.workflow.text
                for step in syntax.steps.values()
                if step
                for each in step.activities
                if each.kind == "inline" and each.workflow
            ]
            for name, syntax in readable.items()
        }
        for cycle in find_cycles(inlined):
            self._findings.add("cycle", readable[cycle[0]].at, f"a workflow inlines itself: {cycle_text(cycle)}")
        return {name: self._workflow(syntax, self._inputs[name]) for name, syntax in readable.items()}

    def _workflow(self, syntax: WorkflowSyntax, inputs: Definitions) -> Value:
        implementation_definition(self._context.refiner, syntax.implementation)
        outputs = self._context.refiner.definitions(syntax.outputs, NO_OUTPUTS)
        for output in outputs.values():
            self._condition(output.mapping, [None], inputs)
        preconditions = (
            [_present({"condition": self._condition(syntax.precondition, [None], inputs)})]
            if syntax.precondition
            else []
        )
        for each in syntax.preconditions:
            condition = self._condition(each.condition, self._subjects(each.target, each.target_relationship), inputs)
            preconditions.append(
                _present({"target": each.target.text if each.target else None, "condition": condition})
            )
        steps = {name: step for name, step in syntax.steps.items() if step}
        # Going back after a failure is a retry; going back after success never ends.
        for cycle in find_cycles({name: [each.text for each in step.on_success] for name, step in steps.items()}):
            self._findings.add(
                "cycle", steps[cycle[0]].at, f"these steps follow each other without end: {cycle_text(cycle)}"
            )
        return _present(
            {
                "description": syntax.description,
                "metadata": FrozenMap(syntax.metadata),
                "inputs": FrozenMap({name: definition_data(each) for name, each in inputs.items()}),
                "outputs": FrozenMap({name: definition_data(each) for name, each in outputs.items()}),
                "preconditions": tuple(preconditions),
                "implementation": implementation_data(syntax.implementation),
                "steps": FrozenMap({name: self._step(step, syntax, inputs) for name, step in steps.items()}),
            }
        )

    def _step(self, step: StepSyntax, workflow: WorkflowSyntax, inputs: Definitions) -> Value:
        for following in (*step.on_success, *step.on_failure):
            if following.text not in workflow.steps:
                message = f"the workflow has no step '{following.text}'"
                self._findings.unknown("unknown-step", following.at, message, following.text, workflow.steps)
        subjects = self._subjects(step.target, step.target_relationship)
        return _present(
            {
                "target": step.target.text if step.target else None,
                "target_relationship": step.target_relationship.text if step.target_relationship else None,
                "operation_host": step.operation_host,
                "filter": self._condition(step.filter, subjects, inputs),
                "activities": tuple(self._activity(each, subjects, inputs) for each in step.activities),
                "on_success": tuple(each.text for each in step.on_success),
                "on_failure": tuple(each.text for each in step.on_failure),
            }
        )

    def _subjects(self, target: Scalar | None, requirement: Scalar | None) -> list[Subject]:
        named = self._context.named(target) if target else None
        if named is None or requirement is None:
            return _nodes([named] if named else [])
        definitions = named.type.body.requirements
        if requirement.text not in definitions:
            message = f"'{named.name}' has no requirement '{requirement.text}'"
            self._findings.unknown("unknown-requirement", requirement.at, message, requirement.text, definitions)
        need = named.requirements.get(requirement.text) if isinstance(named, NodeTemplate) else None
        return (
            [RelationshipAt(NodeAt(named), each.relationship, each) for each in need.assignments]
            if need and isinstance(named, NodeTemplate)
            else []
        )

    def _condition(self, condition: Node | None, subjects: Sequence[Subject], inputs: Definitions) -> Value:
        if condition is None:
            return None
        self._check(condition, ANY, "the condition", subjects, inputs)
        return expression_data(condition)

    def _check(self, node: Node, schema: Schema, label: str, subjects: Sequence[Subject], inputs: Definitions) -> None:
        """An expression must make sense with one of the subjects as SELF, at least."""
        findings = Findings()
        for subject in subjects:
            findings = Findings()
            trial = Evaluator(self._evaluator.service, self._evaluator.wiring, findings, self._evaluator.modules)
            check_value(node, schema, trial.scope(subject, inputs), label)
            if not findings.has_mistakes:
                break
        self._findings.extend(findings)

    def _activity(
        self, syntax: ActivitySyntax, subjects: Sequence[Subject], inputs: Definitions, policy: Policy | None = None
    ) -> Value:
        """Of a workflow step, or of a trigger of `policy`."""
        named, every = syntax.workflow, policy is None
        if named is None:
            return None
        expected: list[Values] = []
        if syntax.kind == "call_operation":
            expected = self._operation_inputs(named, subjects, every)
        elif syntax.kind == "inline" and named.text not in self._workflows:
            self._findings.unknown(
                "unknown-workflow", named.at, f"there is no workflow '{named.text}'", named.text, self._workflows
            )
        elif syntax.kind == "inline" and named.text in self._inputs:
            expected = [self._inputs[named.text].defaults]
        definitions = {name: each for values in expected for name, each in values.definitions.items()}
        given = {}
        for name, node in syntax.inputs.items():
            if expected and name not in definitions:
                message = f"'{named.text}' has no input '{name}'"
                self._findings.unknown("undeclared-input", node.key_at, message, name, definitions)
            schema = definitions[name].schema if name in definitions else ANY
            self._check(
                node, schema, f"input '{name}'", [policy, *subjects] if policy and subjects else subjects, inputs
            )
            given[name] = expression_data(node)
        for name, definition in definitions.items() if every else ():
            is_there = (
                name in given
                or any(name in values for values in expected)
                or (syntax.kind == "inline" and name in inputs)
            )
            if definition.required and not is_there:
                self._findings.add(
                    "missing-input", named.at, f"'{named.text}' needs the input '{name}', which nothing gives"
                )
        key = {"call_operation": "operation", "set_state": "state"}.get(syntax.kind, "workflow")
        return FrozenMap({syntax.kind: _present({key: named.text, "inputs": FrozenMap(given)})})

    def _operation_inputs(self, named: Scalar, subjects: Sequence[Subject], every: bool) -> list[Values]:
        """A step calls the operation on every subject; a trigger on those that have it."""
        interface_name, _, operation = named.text.rpartition(".")
        of_type = self._evaluator.module_of(named).lookup("interface", interface_name).type
        expected: list[Values] = []
        lacking: list[tuple[Subject, Mapping[str, Interface]]] = []
        for subject in subjects:
            groups = self._evaluator.service.groups_of(subject.template) if isinstance(subject, NodeAt) else []
            interfaces = {
                name: each
                for holder in (*groups, holder_of(subject))
                for name, each in getattr(holder, "interfaces", {}).items()
            }
            matching = (
                each
                for name, each in interfaces.items()
                if name == interface_name or (of_type and each.type and each.type.is_a(of_type))
            )
            if interface := next((each for each in matching if operation in each.operations), None):
                expected = expected or [interface.inputs, interface.operations[operation].inputs]
            else:
                lacking.append((subject, interfaces))
        if lacking and (every or not expected):
            subject, offered = lacking[0]
            known = [f"{name}.{each}" for name, interface in offered.items() for each in interface.operations]
            self._findings.unknown(
                "unknown-operation", named.at, f"{label_of(subject)} has no operation '{named.text}'", named.text, known
            )
        return expected

    def trigger(self, policy: Policy, syntax: TriggerSyntax) -> Value:
        subjects = _nodes(policy.targets)
        target = syntax.target_filter
        service = self._evaluator.service
        if target and target.node and not self._evaluator.module_of(target.node).lookup("node", target.node.text).type:
            is_own = target.node.at.source is service.module.document.source
            subjects = self._subjects(target.node, None) if is_own or service.named(target.node.text) else []
        return _present(
            {
                "description": syntax.description,
                "event": expression_data(syntax.event) if syntax.event else None,
                "target_filter": expression_data(target.written) if target else None,
                "condition": self._condition(
                    syntax.condition, [*subjects, policy][::-1] if subjects else [], NO_INPUTS
                ),
                "action": tuple(self._activity(each, subjects, NO_INPUTS, policy) for each in syntax.activities),
                **{name: expression_data(node) for name, node in syntax.details.items()},
            }
        )


def _nodes(targets: Sequence[NodeTemplate | Group]) -> list[Subject]:
    return [NodeAt(node) for target in targets for node in nodes_of(target)]
