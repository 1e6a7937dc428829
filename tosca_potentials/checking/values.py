"""Stored attributes fit their types and constraints, and the other values that a plan states are those of the design."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.values.comparison import same
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe, to_plain
from tosca_potentials.values.expressions import calls_in


def check_values(context: CheckContext) -> None:
    """Checks the attributes, properties and allocations of every instance and relationship that states any."""
    topology, checker = context.topology, _ValueChecker(context)
    for instance in topology.instances.values():
        record = instance.record
        if record.attributes or record.properties or record.capabilities:
            checker.check_instance(instance)
    for service in (*topology.services, *topology.inventory.services):
        for relationship in service.relationships:
            checker.check_relationship(relationship)
    for finding in topology.state.findings:
        context.findings.keep(finding)


class _ValueChecker:
    """Compares a plan's values with the design. Reading stored attributes checks them, into `StoredState.findings`."""

    def __init__(self, context: CheckContext) -> None:
        self._topology = context.topology
        self._findings = context.findings
        self._last_compared: dict[Assignment, tuple[Mapping[str, Value], Mapping[str, Value]]] = {}

    def check_instance(self, instance: BoundInstance) -> None:
        template, at = instance.at.template, partial(self._findings.at_instance, instance)
        self._topology.state.of(instance)
        self._check_properties(instance, instance.at, template.properties, instance.record.properties, at)
        for name, sections in instance.record.capabilities.items():
            capability = template.capabilities.get(name)
            if capability is None:
                message = f"'{instance.name}' has no capability '{name}'"
                self._findings.unknown(
                    "unknown-capability", at("capabilities", name), message, name, template.capabilities
                )
                continue
            self._topology.state.of((instance, capability.name))
            stated, inside = sections.get("properties", {}), partial(at, "capabilities", name)
            self._check_properties(instance, instance.at, capability.properties, stated, inside)

    def check_relationship(self, relationship: BoundRelationship) -> None:
        record, assignment = relationship.record, relationship.assignment
        if assignment is None:
            return
        if record.attributes or record.properties:
            self._topology.state.of(relationship)
            values, at = assignment.relationship.properties, partial(self._findings.at_relationship, relationship)
            self._check_properties(relationship.source, relationship.subject(), values, record.properties, at)
        if record.allocation:
            allocation = self._topology.allocation(relationship)
            if self._last_compared.get(assignment) != (record.allocation, allocation):
                self._last_compared[assignment] = record.allocation, allocation
                self._check_allocation(relationship, allocation)

    def _check_allocation(self, relationship: BoundRelationship, allocation: Mapping[str, Value]) -> None:
        for name, stated in relationship.record.allocation.items():
            actual = allocation.get(name, UNSET)
            if not _agrees(stated, actual):
                at = self._findings.at_relationship(relationship, "allocation", name)
                self._report(f"what {relationship.label} allocates of '{name}'", actual, at)

    def _check_properties(
        self,
        instance: BoundInstance,
        subject: Subject,
        values: Values,
        stated: Mapping[str, Value],
        at: Callable[..., Span],
    ) -> None:
        for name, value in stated.items():
            if name not in values.definitions:
                message = f"there is no property '{name}' here"
                self._findings.unknown("unknown-property", at("properties", name), message, name, values.definitions)
            elif not _reads_free_capacity(values, name):
                actual = self._topology.evaluator(instance.service).read(subject, values, name)
                if not _agrees(value, actual):
                    self._report(f"property '{name}' of '{instance.name}'", actual, at("properties", name))

    def _report(self, label: str, actual: Value, at: Span) -> None:
        self._findings.add("plan-mismatch", at, f"{label} is {describe(actual)} by the design, but not in the plan")


def _reads_free_capacity(values: Values, name: str) -> bool:
    """Whether a property calls `available_allocation`, and so depends on when it was worked out."""
    written = values.expression(name)
    return written is not None and any(call.name == "available_allocation" for call in calls_in(written))


def _agrees(stated: Value, actual: Value) -> bool:
    """Whether a stated value is that of the design. One that is written as an expression, as a secret is, always agrees."""
    if stated is actual or dependencies_of(actual) or dependencies_of(stated) or same(actual, stated):
        return True
    return _holds_a_call(to_plain(stated)) or bool(to_plain(stated, reveal=True) == to_plain(actual, reveal=True))


def _holds_a_call(data: object) -> bool:
    if isinstance(data, dict):
        return any(key.startswith("$") or _holds_a_call(item) for key, item in data.items())
    return isinstance(data, list) and any(map(_holds_a_call, data))
