"""Looks up the name at the end of a path: a property, an attribute, an artifact or an output of an operation."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from tosca_potentials.diagnostics.findings import Finding, Findings, Misspelling
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    RelationshipAt,
    Subject,
    holder_of,
    label_of,
    name_of,
)
from tosca_potentials.model.templates.entities import Capability, NodeTemplate, Policy
from tosca_potentials.values.data import INVALID, UNSET, Dependency, DependencyKind, Pending, Value, describe
from tosca_potentials.values.expressions import Call, dig
from tosca_potentials.values.scalars import Quantity, exact
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

if TYPE_CHECKING:
    from tosca_potentials.model.evaluation.evaluator import Evaluator

Steps = tuple[Value, ...]


class PathResult(NamedTuple):
    value: Value
    schema: Schema
    path: Steps
    """The steps that led here, in TOSCA 2.0 spelling."""
    many: bool = False
    """The value lists one result for each instance or relationship."""


class PathError(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def waiting(wait: Dependency, schema: Schema, path: Steps) -> PathResult:
    return PathResult(Pending(None, (wait,)), schema, path)


def capability_with(node: NodeTemplate, name: Value) -> Capability | None:
    """The first capability that has such a property."""
    return next((each for each in node.capabilities.values() if name in each.properties.definitions), None)


class PathEnd:
    """For one call. Raises NoSuchThing for a name that can never be there."""

    def __init__(self, evaluator: Evaluator, call: Call) -> None:
        self._evaluator = evaluator
        self._wiring = evaluator.wiring
        self._call = call
        self.probing = False
        """Names are checked, but no value is read."""

    def wrong(self, code: str, message: str, name: Value = None, known: Collection[str] = (), *notes: str) -> PathError:
        return PathError(
            Finding(code, self._call.at, message, notes, Misspelling(name, known) if type(name) is str else None)
        )

    def read(self, subject: Subject, steps: Steps) -> PathResult:
        function, holder = self._call.name, holder_of(subject)
        if function == "get_artifact":
            artifacts = holder.artifacts if isinstance(holder, NodeTemplate) else {}
            if steps[0] not in artifacts:
                raise self.wrong(
                    "unknown-artifact", f"{label_of(subject)} has no artifact {describe(steps[0])}", steps[0], artifacts
                )
            return waiting(Dependency(DependencyKind.FUNCTION, function), SCHEMAS["string"], steps)
        if function == "get_operation_output":
            return self._operation_output(subject, holder, steps)
        found = self._value(subject, steps[0])
        if len(steps) > 1:
            findings = Findings()
            value, schema = dig(found.value, steps[1:], found.schema, self._call, findings)
            if findings:
                raise PathError(next(iter(findings)))
            found = PathResult(value, schema, steps)
        return self._remaining(subject, found) if function == "available_allocation" else found

    def _operation_output(self, subject: Subject, holder: object, steps: Steps) -> PathResult:
        interfaces = getattr(holder, "interfaces", {})
        if steps[0] not in interfaces:
            raise self.wrong(
                "unknown-interface", f"{label_of(subject)} has no interface {describe(steps[0])}", steps[0], interfaces
            )
        operations = interfaces[steps[0]].operations
        if len(steps) < 3 or steps[1] not in operations:
            message = (
                f"interface '{steps[0]}' of {label_of(subject)} has no operation {describe(steps[1:2] and steps[1])}"
            )
            raise self.wrong("unknown-operation", message, steps[1:2] and steps[1], operations)
        return waiting(Dependency(DependencyKind.ATTRIBUTE, ".".join(map(str, steps))), ANY, steps)

    def _remaining(self, subject: Subject, capacity: PathResult) -> PathResult:
        name, total = capacity.path[0], capacity.value
        if not isinstance(subject, CapabilityAt) or capacity.schema.base not in ("integer", "float", "scalar", "any"):
            raise self.wrong("invalid-path", "available_allocation reads a number or scalar of a capability")
        taken = self._wiring.allocated(subject, name)
        if taken is None:
            return waiting(
                Dependency(
                    DependencyKind.ALLOCATION, f"{subject.node.template.name}.{name}", changes_while_deploying=True
                ),
                capacity.schema,
                capacity.path,
            )
        if isinstance(total, Quantity):
            return capacity._replace(value=total.units.quantity(total.amount - taken, total))
        return capacity._replace(value=type(total)(exact(total) - taken)) if type(total) in (int, float) else capacity

    def _value(self, subject: Subject, name: Value) -> PathResult:
        """A node's own type is asked first, then its groups."""
        if found := self._own_value(subject, subject, name):
            return found
        groups = subject.template.service.groups_of(subject.template) if isinstance(subject, NodeAt) else []
        answers = {group.name: found for group in groups if (found := self._own_value(subject, group, name))}
        given = {key: found for key, found in answers.items() if found.value is not UNSET} or answers
        if len({found.value for found in given.values()}) > 1:
            raise self.wrong(
                "ambiguous-lookup",
                f"the groups {quoted_list(given)} give {label_of(subject)} different values for '{name}'",
            )
        if given:
            return next(iter(given.values()))
        holder, noun = holder_of(subject), "attribute" if self._call.name == "get_attribute" else "property"
        if holder is None:
            return PathResult(INVALID, ANY, (name,))
        if holder.type and (mistake := holder.type.mistake):
            raise PathError(mistake)
        attributes = () if isinstance(holder, Policy) else holder.attributes.definitions
        known = [*holder.properties.definitions, *(attributes if noun == "attribute" else ())]
        message = f"{label_of(subject)} has no {noun} {describe(name)}"
        message += ", but an attribute of that name" if name in attributes else ""
        raise self.wrong(f"unknown-{noun}", message, name, known, *self._elsewhere(subject, name))

    def _elsewhere(self, subject: Subject, name: Value) -> Iterator[str]:
        """Where the author may have meant to look for a name."""
        if type(name) is not str:
            return
        if isinstance(subject, NodeAt) and (capability := capability_with(subject.template, name)):
            yield f"its capability '{capability.name}' has one"
        elif isinstance(subject, RelationshipAt) and self._call.at.source.yaml_literals:
            yield f"the ends of a relationship are read as [TARGET, {name}] and [SOURCE, {name}]"
        elif isinstance(subject, RelationshipAt):
            yield f"the ends of a relationship are read as [SELF, TARGET, {name}], [SELF, CAPABILITY, {name}] and [SELF, SOURCE, {name}]"

    def _own_value(self, subject: Subject, owner: Subject, name: Value) -> PathResult | None:
        holder = holder_of(owner)
        if holder is None:
            return None
        properties = holder.properties
        attributes = None if isinstance(holder, Policy) else holder.attributes
        node = subject.node if isinstance(subject, CapabilityAt) else subject
        template = node.template if isinstance(node, NodeAt) else None
        # What exists is matched by its state: an attribute overrides the property of its name.
        wants_state = self._call.name == "get_attribute" or (template is not None and template.existing)
        definition = (
            attributes.definitions.by_name.get(name) if attributes is not None and wants_state else None
        ) or properties.definitions.by_name.get(name)
        if definition is None:
            return None
        value: Value = UNSET
        if wants_state:
            state = self._wiring.state(subject)
            if state is None:
                return waiting(
                    Dependency(DependencyKind.ATTRIBUTE, f"{name_of(subject)}.{name}"), definition.schema, (name,)
                )
            value = state.get(name, UNSET)
        if self.probing:
            return PathResult(UNSET, definition.schema, (name,))
        owner = owner.node if isinstance(owner, CapabilityAt) else owner
        if value is UNSET and wants_state and attributes is not None:
            value = self._evaluator.read(owner, attributes, name)
        if value is UNSET:
            value = self._evaluator.read(owner, properties, name)
        # A selected node has its own values (§7.2.1), but for those that its type fixes or a group adds.
        holds_for_any_node = definition.fixed or holder_of(subject) is not holder
        if template and template.may_be_selected and not holds_for_any_node and self._wiring.state(subject) is None:
            return waiting(Dependency(DependencyKind.SELECTION, template.name), definition.schema, (name,))
        if value is UNSET and definition.required and self._call.name == "get_property":
            # Either its absence is already reported, or a substituted node is to pass it in.
            return waiting(Dependency(DependencyKind.CONTEXT, f"{name_of(subject)}.{name}"), definition.schema, (name,))
        return PathResult(value, definition.schema, (name,))
