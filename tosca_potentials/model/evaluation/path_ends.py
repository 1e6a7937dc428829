"""Reads the name at the end of a path: a property, an attribute, an artifact or an output of an operation."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding, Findings, Misspelling
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    RelationshipAt,
    Subject,
    Wiring,
    holder_of,
    label_of,
    name_of,
)
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Capability, NodeTemplate, Policy, Service
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import INVALID, UNSET, Dependency, DependencyKind, Pending, Value, describe
from tosca_potentials.values.expressions import Call, nested_value
from tosca_potentials.values.scalars import Quantity, exact
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

Steps = tuple[Value, ...]
"""The arguments of a function that takes a path, or those that are left."""


class PathContext(Protocol):
    """What following a path needs from the evaluator."""

    @property
    def service(self) -> Service: ...
    @property
    def wiring(self) -> Wiring: ...
    @property
    def findings(self) -> Findings: ...

    def module_of(self, node: Node) -> Module: ...
    def read(self, subject: Subject, values: Values, name: str) -> Value: ...


@frozen(eq=False, repr=False)
class PathResult:
    """What a path leads to."""

    value: Value
    schema: Schema
    path: Steps
    """The steps that led here, in TOSCA 2.0 spelling."""
    many: bool = False
    """The value is a list with one result for each instance or relationship."""


class PathError(Exception):
    """A path names something that is not there."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def path_error(
    call: Call, code: str, message: str, name: Value = None, known: Collection[str] = (), notes: Sequence[str] = ()
) -> PathError:
    """Makes the error for a call. With `name`, the nearest of the known names is suggested."""
    misspelling = Misspelling(name, known) if type(name) is str else None
    return PathError(Finding(code, call.at, message, tuple(notes), misspelling))


def pending_result(dependency: Dependency, schema: Schema, path: Steps) -> PathResult:
    """Makes the result of a path whose value is not known yet."""
    return PathResult(Pending(None, (dependency,)), schema, path)


def capability_with(node: NodeTemplate, name: Value) -> Capability | None:
    """Returns the first capability of a node that has a property of that name."""
    for capability in node.capabilities.values():
        if name in capability.properties.definitions:
            return capability
    return None


class PathEnd:
    """Reads the last steps of the path of one call. Raises PathError."""

    def __init__(self, context: PathContext, call: Call) -> None:
        self._context = context
        self._wiring = context.wiring
        self._call = call
        self.checks_names_only = False
        """Set while a path is tried on a sample subject, whose values do not matter."""

    def read(self, subject: Subject, steps: Steps) -> PathResult:
        """Returns what the function reads from the subject that its path has reached."""
        function = self._call.name
        if function == "get_artifact":
            return self._artifact(subject, steps)
        if function == "get_operation_output":
            return self._operation_output(subject, steps)
        result = self._property_or_attribute(subject, steps[0])
        if len(steps) > 1:
            findings = Findings()
            value, schema = nested_value(result.value, steps[1:], result.schema, self._call, findings)
            if findings:
                raise PathError(next(iter(findings)))
            result = PathResult(value, schema, steps)
        return self._unallocated(subject, result) if function == "available_allocation" else result

    def _artifact(self, subject: Subject, steps: Steps) -> PathResult:
        """Evaluates `get_artifact` (TOSCA 1.3 §4.8.1): the location that it asks for, or else the artifact's own path."""
        name, *options = steps
        artifacts = subject.template.artifacts if isinstance(subject, NodeAt) else {}
        if name not in artifacts:
            message = f"{label_of(subject)} has no artifact {describe(name)}"
            raise path_error(self._call, "unknown-artifact", message, name, artifacts)
        wanted_types = (str | Pending, bool | Pending)
        if len(options) > len(wanted_types) or not all(map(isinstance, options, wanted_types)):
            message = "after the artifact, get_artifact takes at most a location, and true or false for its removal"
            raise path_error(self._call, "invalid-function", message)
        file = self._wiring.artifact_file(subject, str(name)) if isinstance(subject, NodeAt) else None
        if file is None:
            return pending_result(Dependency(DependencyKind.FUNCTION, "get_artifact"), SCHEMAS["string"], steps)
        asks_for_location = bool(options) and options[0] != "LOCAL_FILE"
        return PathResult(options[0] if asks_for_location else file, SCHEMAS["string"], steps)

    def _operation_output(self, subject: Subject, steps: Steps) -> PathResult:
        """Evaluates `get_operation_output` (TOSCA 1.3 §4.6.1)."""
        if len(steps) != 3:
            message = "get_operation_output needs an interface, an operation and the name of an output"
            raise path_error(self._call, "invalid-path", message)
        interface, operation, name = steps
        holder = holder_of(subject)
        interfaces = {} if holder is None or isinstance(holder, Capability | Policy) else holder.interfaces
        if not isinstance(interface, str) or interface not in interfaces:
            message = f"{label_of(subject)} has no interface {describe(interface)}"
            raise path_error(self._call, "unknown-interface", message, interface, interfaces)
        operations = interfaces[interface].operations
        if operation not in operations:
            message = f"interface '{interface}' of {label_of(subject)} has no operation {describe(operation)}"
            raise path_error(self._call, "unknown-operation", message, operation, operations)
        value = self._wiring.operation_output(subject, interface, str(operation), str(name))
        if value is None:
            return pending_result(Dependency(DependencyKind.ATTRIBUTE, ".".join(map(str, steps))), ANY, steps)
        return PathResult(value, ANY, steps)

    def _unallocated(self, subject: Subject, capacity: PathResult) -> PathResult:
        """Evaluates `$available_allocation` (TOSCA 2.0 §10.2.1.8): a capacity, less what is allocated of it."""
        if not isinstance(subject, CapabilityAt) or capacity.schema.base not in ("integer", "float", "scalar", "any"):
            message = "available_allocation reads a number or scalar of a capability"
            raise path_error(self._call, "invalid-path", message)
        name, total = str(capacity.path[0]), capacity.value
        allocated = self._wiring.allocated(subject, name)
        if allocated is None:
            what = f"{subject.node.template.name}.{name}"
            dependency = Dependency(DependencyKind.ALLOCATION, what, changes_while_deploying=True)
            return pending_result(dependency, capacity.schema, capacity.path)
        left = total
        if isinstance(total, Quantity):
            left = total.units.quantity(total.amount - allocated, total)
        elif isinstance(total, float):
            left = float(exact(total) - allocated) if abs(total) < float("inf") else total
        elif type(total) is int:
            left = int(total - allocated)
        return PathResult(left, capacity.schema, capacity.path)

    def _property_or_attribute(self, subject: Subject, name: Value) -> PathResult:
        """Looks in the subject's own type first, and then in the groups of a node."""
        if isinstance(name, str):
            result = self._value_in(subject, subject, name)
            if result is None and isinstance(subject, NodeAt):
                result = self._value_in_groups(subject, name)
            if result is not None:
                return result
        holder = holder_of(subject)
        if holder is None:
            return PathResult(INVALID, ANY, (name,))
        if holder.type and holder.type.mistake:
            raise PathError(holder.type.mistake)
        attributes: Collection[str] = () if isinstance(holder, Policy) else holder.attributes.definitions
        if self._call.name == "get_attribute":
            noun, known = "attribute", [*holder.properties.definitions, *attributes]
        else:
            noun, known = "property", list(holder.properties.definitions)
        message = f"{label_of(subject)} has no {noun} {describe(name)}"
        if name in attributes:
            message += ", but an attribute of that name"
        raise path_error(self._call, f"unknown-{noun}", message, name, known, self._other_places(subject, name))

    def _value_in_groups(self, node: NodeAt, name: str) -> PathResult | None:
        """Reads a value that a node has from its groups, which is an extension. Groups that give one must agree."""
        defining = {}
        for group in node.template.service.groups_of(node.template):
            if result := self._value_in(node, group, name):
                defining[group.name] = result
        if not defining:
            return None
        giving = {group: result for group, result in defining.items() if result.value is not UNSET} or defining
        if len({result.value for result in giving.values()}) > 1:
            message = f"the groups {quoted_list(giving)} give {label_of(node)} different values for '{name}'"
            raise path_error(self._call, "ambiguous-lookup", message)
        message = f"reading '{name}' of a group through one of its members is an extension of TOSCA"
        self._context.findings.add("extension", self._call.at, message)
        return next(iter(giving.values()))

    def _other_places(self, subject: Subject, name: Value) -> list[str]:
        """Returns notes on where the author may have meant to look for a name."""
        if type(name) is not str:
            return []
        if isinstance(subject, NodeAt) and (capability := capability_with(subject.template, name)):
            return [f"its capability '{capability.name}' has one"]
        if not isinstance(subject, RelationshipAt):
            return []
        if self._call.at.source.is_legacy:
            paths = f"[TARGET, {name}] and [SOURCE, {name}]"
        else:
            paths = f"[SELF, TARGET, {name}], [SELF, CAPABILITY, {name}] and [SELF, SOURCE, {name}]"
        return [f"the ends of a relationship are read as {paths}"]

    def _value_in(self, subject: Subject, owner: Subject, name: str) -> PathResult | None:
        """Reads a value of `subject` that `owner`, itself or one of its groups, defines. None if it does not."""
        holder = holder_of(owner)
        if holder is None:
            return None
        node = subject.node if isinstance(subject, CapabilityAt) else subject
        template = node.template if isinstance(node, NodeAt) else None
        # A node that exists is matched by its state, so there an attribute overrides the property of its name.
        reads_state = self._call.name == "get_attribute" or (template is not None and template.existing)
        attributes = holder.attributes if reads_state and not isinstance(holder, Policy) else None
        definition = holder.properties.definitions.by_name.get(name)
        if attributes is not None:
            definition = attributes.definitions.by_name.get(name, definition)
        if definition is None:
            return None
        schema, path = definition.schema, (name,)

        value: Value = UNSET
        if reads_state:
            state = self._wiring.state(subject)
            if state is None:
                return pending_result(Dependency(DependencyKind.ATTRIBUTE, f"{name_of(subject)}.{name}"), schema, path)
            value = state.get(name, UNSET)
        if self.checks_names_only:
            return PathResult(UNSET, schema, path)
        self_in_value = owner.node if isinstance(owner, CapabilityAt) else owner
        if value is UNSET and attributes is not None:
            value = self._context.read(self_in_value, attributes, name)
        if value is UNSET:
            value = self._context.read(self_in_value, holder.properties, name)

        if template is not None and template.may_be_selected and self._wiring.state(subject) is None:
            # A selected node has its own values (TOSCA 2.0 §7.2.1), but for those that its type fixes or a group adds.
            holds_for_any_node = definition.fixed or owner is not subject
            if not holds_for_any_node:
                return pending_result(Dependency(DependencyKind.SELECTION, template.name), schema, path)
        if value is UNSET and definition.required and self._call.name == "get_property":
            # Either its absence is already reported, or a substituted node is to pass it in.
            return pending_result(Dependency(DependencyKind.CONTEXT, f"{name_of(subject)}.{name}"), schema, path)
        return PathResult(value, schema, path)
