"""What one step does to the state: it evaluates inputs and conditions, and stores outputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from attrs import define, frozen

from tosca_potentials.deployment.operations import CalledOperation, Performer, instance_of
from tosca_potentials.deployment.running_plan import AttributePlace, RunningPlan
from tosca_potentials.deployment.workflow_calls import Condition, WorkflowPosition
from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.path_ends import PathEnd, PathError, PathResult, Steps
from tosca_potentials.model.evaluation.paths import PathWalker
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.source.tree import Node
from tosca_potentials.topology.bound_records import BoundInstance, BoundService
from tosca_potentials.topology.evaluator import TopologyEvaluator
from tosca_potentials.topology.state import StateHolder, attribute_definitions, instance_and_subject
from tosca_potentials.values.data import (
    UNSET,
    DependencyKind,
    FrozenMap,
    Value,
    dependencies_of,
    is_invalid,
    read_only,
    revealed,
)
from tosca_potentials.values.expressions import Call, calls_in, evaluate
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, Definition
from tosca_potentials.values.type_checking import as_tree, check_value

_ROOT_NODE = ("tosca.nodes.Root", "simple/Root")
_NO_INPUTS = FrozenMap()


@define(eq=False)
class Action:
    """One call of an operation on an instance or a relationship."""

    running: RunningPlan
    performer: Performer | None
    """None for a workflow that has an implementation, and for a step that only waits."""
    operation: CalledOperation
    node_state: str | None = None
    """The state that its node is in afterwards (TOSCA 1.3 §3.4.1)."""
    workflow: WorkflowPosition | None = None
    given_inputs: Mapping[str, Node] = EMPTY_MAP
    """Those that a workflow's activity passes to the operation."""
    conditions: Sequence[Condition] = ()
    """It is done only if all hold."""

    @property
    def _service(self) -> BoundService:
        if self.workflow is not None:
            return self.workflow.call.service
        return instance_of(self.performer).service if self.performer else self.running.bound.outermost

    @property
    def _subject(self) -> Subject:
        return None if self.performer is None else instance_and_subject(self.performer)[1]

    @property
    def has_inputs(self) -> bool:
        interface, definition = self.operation.interface, self.operation.definition
        if interface is None or definition is None:
            return bool(self.given_inputs) or self._is_whole_workflow
        return bool(self.given_inputs or interface.inputs.definitions or definition.inputs.definitions)

    @property
    def _is_whole_workflow(self) -> bool:
        return self.performer is None and self.workflow is not None

    def inputs(self, step_id: str, findings: Findings) -> FrozenMap:
        """Evaluates the inputs of the interface, the operation and the activity. Call it inside `evaluating`.

        An operation with an implementation must have all that are required. Any other leaves out what it lacks.
        """
        if not self.has_inputs:
            return _NO_INPUTS
        is_preview, inputs = self.running.bound.awaited is not None, {}
        for name, declared in self._evaluated_inputs().items():
            missing = _why_missing(declared, is_preview)
            if missing is None and declared.value is not UNSET:
                inputs[name] = declared.value
            elif missing is not None and self.operation.implementation is not None:
                code = "invalid-function" if declared.waits_for(DependencyKind.FUNCTION) else "missing-input"
                findings.add(code, declared.at, f"input '{name}' of '{step_id}' {missing}")
        return FrozenMap(inputs)

    def _evaluated_inputs(self) -> dict[str, _Input]:
        bound, subject = self.running.bound, self._subject
        call = self.workflow.call if self.workflow else None
        if call is not None and self._is_whole_workflow:
            values = call.input_values(bound)
            return {
                name: _Input(values.get(name, UNSET), wanted, wanted.at)
                for name, wanted in call.workflow.inputs.items()
            }
        inputs: dict[str, _Input] = {}
        interface, operation = self.operation.interface, self.operation.definition
        sections = [operation.inputs, interface.inputs] if interface and operation else []
        for section in sections:
            for name, definition in section.definitions.items():
                expression = section.expression(name)
                if name in inputs and (inputs[name].value is not UNSET or expression is None):
                    continue
                value: Value = UNSET
                if name not in self.given_inputs:
                    value = self._read_input(self.operation.group or subject, section, name)
                inputs[name] = _Input(value, definition, (expression or definition).at)
        for name, expression in self.given_inputs.items():
            assert call is not None
            wanted = inputs[name].definition if name in inputs else None
            value = check_value(
                expression, wanted.schema if wanted else ANY, call.scope(bound, subject), f"input '{name}'"
            )
            inputs[name] = _Input(value, wanted, expression.at)
        return inputs

    def _read_input(self, subject: Subject, section: Values, name: str) -> Value:
        """Evaluates one input of the operation. The inputs of its workflow hide those of the service (1.3 §7.3.6)."""
        bound, expression = self.running.bound, section.expression(name)
        call = self.workflow.call if self.workflow else None
        if (
            call
            and call.workflow.inputs
            and expression
            and any(inner.name == "get_input" for inner in calls_in(expression))
        ):
            return check_value(
                expression, section.definitions[name].schema, call.scope(bound, subject), f"input '{name}'"
            )
        return bound.evaluator(self._service).read(subject, section, name)

    def mappings(self) -> Mapping[str, Node | None]:
        """Returns, for each output, the call of `get_attribute` that names where it is stored."""
        if self.workflow is not None and self._is_whole_workflow:
            return {name: output.mapping for name, output in self.workflow.call.workflow.outputs.items()}
        return self.operation.definition.outputs if self.operation.definition else EMPTY_MAP

    def places_of(self, mapping: Call) -> list[AttributePlace]:
        """Returns where a mapping stores its output: nowhere if its path follows a relationship that is not made.

        Call it inside `evaluating`.
        """
        evaluator, subject = self.running.bound.evaluator(self._service), self._subject
        steps = tuple(evaluate(argument, evaluator.scope(subject)) for argument in mapping.arguments)
        end = _AttributeLocator(evaluator, mapping)
        try:
            PathWalker(evaluator, mapping, end=end).follow(subject, steps)
        except PathError as error:
            evaluator.findings.keep(error.finding)
        return end.places

    def changed_state(self) -> Iterator[tuple[StateHolder, str]]:
        """Yields the attributes that it may store, and its own name for its other outputs. Call it inside `evaluating`."""
        if self.performer is not None and self.operation.implementation is not None:
            yield self.performer, self.operation.defined_name
        if self.performer is not None and self.node_state is not None:
            yield self.performer, "state"
        for mapping in self.mappings().values():
            if isinstance(mapping, Call):
                yield from ((place.holder, place.name) for place in self.places_of(mapping))

    def finish(self, outputs: Mapping[str, object]) -> None:
        """Stores the outputs, and the state that the node has reached. Raises InvalidPlan, and then stores nothing."""
        running, performer = self.running, self.performer
        with running.lock:
            mapped: list[tuple[AttributePlace, object]] = []
            others: dict[str, Value] = {}
            if outputs:
                mappings = self.mappings()
                with running.evaluating() as findings:
                    for name, value in outputs.items():
                        if isinstance(mapping := mappings.get(name), Call):
                            mapped += [(place, value) for place in self.places_of(mapping)]
                        else:
                            others[name] = self._untyped_output(name, value, findings)
            if self.workflow is not None and self.node_state is not None and performer and _has_state(performer):
                mapped.append((AttributePlace(performer, "state"), self.node_state))
            if mapped:
                running.store(mapped)
            if others and performer is not None:
                state = running.bound.state
                by_operation = {**state.outputs_of(performer), self.operation.defined_name: FrozenMap(others)}
                state.operation_outputs[performer] = read_only(by_operation)
            self._note_node_state(mapped)

    def _untyped_output(self, name: str, value: object, findings: Findings) -> Value:
        at = Span(Source("<state>"))
        try:
            tree = as_tree(cast(Value, value), at)
        except (TypeError, RecursionError):
            findings.add(
                "wrong-type", at, f"output '{name}' must be made of strings, numbers, booleans, lists and maps"
            )
            return None
        return revealed(self.running.bound.evaluator(self._service).evaluate(tree, None))

    def _note_node_state(self, mapped: Sequence[tuple[AttributePlace, object]]) -> None:
        """Sets the `state` of a normative node, unless an output has done so, or the type has a meaning of its own for it."""
        instance = self.performer
        if self.node_state is None or self.workflow is not None or not isinstance(instance, BoundInstance):
            return
        definition = instance.template.attributes.definitions.by_name.get("state")
        if definition is None or definition.schema.all_clauses or not instance.template.type.is_standard(*_ROOT_NODE):
            return
        if all(place != AttributePlace(instance, "state") for place, _ in mapped):
            self.running.bound.state.of(instance)["state"] = self.node_state


def changed_state(actions: Sequence[Action]) -> set[tuple[StateHolder, str]]:
    """Returns what some actions on one plan may store. Raises InvalidPlan."""
    if not actions:
        return set()
    with actions[0].running.evaluating(()):
        return {changed for action in actions for changed in action.changed_state()}


@frozen(eq=False)
class _Input:
    """An evaluated input of an operation."""

    value: Value
    definition: Definition | None
    at: Span

    def waits_for(self, kind: DependencyKind) -> str | None:
        """Returns the name of the first thing of a kind that the value waits for."""
        return next((dependency.name for dependency in dependencies_of(self.value) if dependency.kind is kind), None)


def _has_state(performer: Performer) -> bool:
    return any("state" in definitions for definitions in attribute_definitions(*instance_and_subject(performer)))


def _why_missing(declared: _Input, is_preview: bool) -> str | None:
    """Says why an input cannot be passed, or returns None. Before any step has run, most things may still be pending."""
    if declared.value is UNSET:
        return "is required, but has no value" if declared.definition and declared.definition.required else None
    dependencies = dependencies_of(declared.value)
    if not dependencies or is_invalid(declared.value):
        return None
    if name := declared.waits_for(DependencyKind.INPUT):
        return f"needs the input '{name}', which has no value"
    if is_preview:
        return None
    if name := declared.waits_for(DependencyKind.FUNCTION):
        return f"needs the function '{name}', which is not among the topology's `functions`"
    return f"needs '{dependencies[0].name}', which the plan does not give"


class _AttributeLocator(PathEnd):
    """Ends a path by noting which attribute it names, in place of reading it."""

    def __init__(self, evaluator: TopologyEvaluator, call: Call) -> None:
        super().__init__(evaluator, call)
        self._topology_wiring = evaluator.wiring
        self.places: list[AttributePlace] = []

    def read(self, subject: Subject, steps: Steps) -> PathResult:
        result = super().read(subject, steps)
        holder = self._topology_wiring.holder(subject)
        if holder is not None and not self.checks_names_only:
            name, *keys = steps
            self.places.append(AttributePlace(holder, str(name), tuple(keys)))
        # With a value, the walker tries no other reading of the path.
        return PathResult(True, result.schema, result.path)
