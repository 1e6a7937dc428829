"""Imperative workflows and triggers, once they are checked (TOSCA 2.0 §13.2, §16.5).

Conditions and inputs stay expressions, as only a running topology can answer them. `as_data` gives each record in the
form that it has in the graph's JSON.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal

from attrs import field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.types.definitions import ArtifactDefinition, ImplementationDefinition
from tosca_potentials.source.tree import Map, Node
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.schemas import ANY

ActivityKind = Literal["delegate", "set_state", "call_operation", "inline"]
PathResolver = Callable[[ArtifactDefinition], str | None]
"""Gives the path to show for a file, or None to show it as it is written."""


@frozen(eq=False)
class Activity:
    """One thing that a step or a trigger does (TOSCA 2.0 §13.2.3)."""

    kind: ActivityKind
    name: str
    """A workflow, a state, or an operation as `interface.operation`, according to the kind."""
    inputs: Mapping[str, Node]

    def as_data(self) -> FrozenMap:
        keyname = {"call_operation": "operation", "set_state": "state"}.get(self.kind, "workflow")
        inputs = FrozenMap({name: expression_data(value) for name, value in self.inputs.items()})
        return FrozenMap({self.kind: _without_empty(**{keyname: self.name}, inputs=inputs)})


@frozen(eq=False)
class WorkflowStep:
    """Activities that are done in order on one target (TOSCA 2.0 §13.2.2)."""

    target: str | None
    """The name of a node template or group."""
    target_relationship: str | None
    """If set, the step acts on the relationships of this requirement of the target."""
    operation_host: str | None
    filter: Node | None
    activities: tuple[Activity, ...]
    on_success: tuple[str, ...]
    on_failure: tuple[str, ...]

    def as_data(self) -> FrozenMap:
        return _without_empty(
            target=self.target,
            target_relationship=self.target_relationship,
            operation_host=self.operation_host,
            filter=_optional_data(self.filter),
            activities=tuple(activity.as_data() for activity in self.activities),
            on_success=self.on_success,
            on_failure=self.on_failure,
        )


@frozen(eq=False)
class Precondition:
    """What must hold for a workflow to start (TOSCA 2.0 §13.2.1). In 1.x it has a target, which is its SELF."""

    condition: Node | None
    target: str | None = None
    target_relationship: str | None = None

    def as_data(self) -> FrozenMap:
        return _without_empty(target=self.target, condition=_optional_data(self.condition))


@frozen(eq=False)
class Workflow(PickledWithDesign):
    """An imperative workflow (TOSCA 2.0 §13.2). It has steps or an implementation."""

    name: str
    at: Span = field(repr=False)
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)
    inputs: Definitions = field(repr=False)
    outputs: Definitions = field(repr=False)
    preconditions: tuple[Precondition, ...] = field(repr=False)
    implementation: ImplementationDefinition | None = field(repr=False)
    steps: Mapping[str, WorkflowStep] = field(repr=False)

    def as_data(self, path_of: PathResolver | None = None) -> FrozenMap:
        return _without_empty(
            description=self.description,
            metadata=FrozenMap(self.metadata),
            inputs=_parameters_data(self.inputs),
            outputs=_parameters_data(self.outputs),
            preconditions=tuple(precondition.as_data() for precondition in self.preconditions),
            implementation=implementation_data(self.implementation, path_of),
            steps=FrozenMap({name: step.as_data() for name, step in self.steps.items()}),
        )


@frozen(eq=False)
class Trigger:
    """What a policy does when an event occurs (TOSCA 2.0 §16.5)."""

    description: str | None
    event: Node | None
    target_filter: Node | None
    condition: Node | None
    action: tuple[Activity, ...]
    details: Mapping[str, Node]
    """What 1.x leaves to the orchestrator, such as `schedule` and `period`, as it is written."""

    def as_data(self) -> FrozenMap:
        data: dict[str, Value] = {
            "description": self.description,
            "event": _optional_data(self.event),
            "target_filter": _optional_data(self.target_filter),
            "condition": _optional_data(self.condition),
            "action": tuple(activity.as_data() for activity in self.action),
        }
        for name, written in self.details.items():
            data[name] = expression_data(written)
        return _without_empty(**data)


def implementation_data(
    implementation: ImplementationDefinition | None, path_of: PathResolver | None
) -> FrozenMap | None:
    """Returns an implementation in the form that it has in the graph's JSON."""
    if implementation is None:
        return None
    return _without_empty(
        primary=_artifact_data(implementation.primary, path_of) if implementation.primary else None,
        dependencies=tuple(_artifact_data(dependency, path_of) for dependency in implementation.dependencies),
        timeout=implementation.timeout or None,
        operation_host=implementation.operation_host or None,
    )


def _artifact_data(artifact: ArtifactDefinition, path_of: PathResolver | None) -> Value:
    """Returns an artifact's name or path, or the definition that stands in its place."""
    syntax = artifact.syntax
    data = expression_data(syntax.written if isinstance(syntax.written, Map) or syntax.file is None else syntax.file)
    path = path_of(artifact) if path_of else None
    if path is None:
        return data
    return FrozenMap({**data, "file": path}) if isinstance(data, FrozenMap) else path


def _parameters_data(definitions: Definitions) -> FrozenMap:
    data = {}
    for name, definition in definitions.items():
        mapping, schema = definition.mapping, definition.schema
        data[name] = _without_empty(
            type=None if schema.type is ANY.type else schema.type.name,
            required=definition.required,
            default=_optional_data(definition.default),
            mapping=tuple(map(expression_data, mapping.arguments)) if isinstance(mapping, Call) else None,
            description=definition.description,
        )
    return FrozenMap(data)


def _optional_data(expression: Node | None) -> Value:
    return None if expression is None else expression_data(expression)


def _without_empty(**data: Value) -> FrozenMap:
    return FrozenMap({key: value for key, value in data.items() if value is not None and value != () and value != {}})
