"""Tells a filter or an allocation that is wrong from one that no candidate happens to pass."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Assignment, Group, NodeTemplate, Service, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.conditions import Column, Condition, columns_of
from tosca_potentials.potentials.filter_index import FilterIndex, FilterResult
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Value, describe, is_invalid
from tosca_potentials.values.expressions import Call, check_case_of_unit
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import Quantity
from tosca_potentials.values.schemas import Builtin, Definition, Schema, Shape

_ALLOCATABLE_TYPES = ("integer", "float", "scalar", "any")


class FilterChecker:
    """Checks the filters and allocations of a service against the types that it and its inventory can see."""

    def __init__(self, services: Sequence[Service], findings: Findings) -> None:
        self._services = services
        self._findings = findings
        self._allocated_properties: dict[tuple[Type | None, str], Definition | None] = {}

    def apply(
        self, index: FilterIndex, condition: Condition, evaluator: Evaluator, calls: Mapping[Column, Call], at: Span
    ) -> FilterResult | None:
        """Applies a filter to the candidates of an index. If the filter is wrong, reports that and returns None."""
        index.load(condition, evaluator, calls)
        names_exist = not index.absent or self._check_names(index, condition, evaluator, calls)
        try:
            result = index.select(condition)
        except OverLimit as error:
            self._findings.add("limit-exceeded", at, f"cannot apply the filter: {error}")
            return None
        reason = result.error or (index.type_error(condition) if result.undecided else None)
        if reason:
            self._findings.add("invalid-function", at, f"cannot apply the filter to any candidate: {reason}")
            return None
        if not evaluator.service.module.dialect.is_legacy:
            for text, units in index.operands_with_units(condition):
                check_case_of_unit(text, units, at, self._findings)
        return result if names_exist else None

    def _check_names(
        self, index: FilterIndex, condition: Condition, evaluator: Evaluator, calls: Mapping[Column, Call]
    ) -> bool:
        """Reports the paths that no candidate has and no other node could have. Returns True if there are none."""
        names_exist = True
        for column in columns_of(condition):
            finding = index.absent.get(column)
            if finding and not self._could_exist(finding, column, evaluator.module_of(calls[column])):
                self._findings.keep(finding)
                names_exist = False
        return names_exist

    def _could_exist(self, finding: Finding, column: Column, module: Module) -> bool:
        """Whether some type has the name that no candidate has. A filter may name what only a subtype has."""
        if finding.misspelling is None:
            return finding.code == "invalid-path" and "HOST" in column.steps
        name = finding.misspelling.written
        if finding.code == "unknown-capability" and module.lookup("capability", name).type:
            return True
        return name in self._declared_names

    @cached_property
    def _declared_names(self) -> set[str]:
        """The name of every property, attribute, capability and requirement of any type."""
        names: set[str] = set()
        for kind in ("node", "capability", "relationship", "group", "data"):
            for visible_type in self._visible_types(kind):
                body = visible_type.body
                names.update(body.properties, body.attributes, body.capabilities, body.requirements)
        return names

    def _visible_types(self, kind: str) -> list[Type]:
        types = chain.from_iterable(service.module.visible_types(kind) for service in self._services)
        return list(dict.fromkeys(types))

    def check_allocation(self, assignment: Assignment, evaluator: Evaluator, relationship: RelationshipAt) -> bool:
        """Checks that an allocation names numeric properties, with amounts of their types (TOSCA 2.0 §8.5.5).

        Returns True if it is right.
        """
        is_right = True
        for name, written in assignment.allocation.items():
            definition = self._allocatable_property(assignment, name, written.key_at)
            if definition is None:
                is_right = False
                continue
            amount = allocated_amount(evaluator, relationship, definition, written)
            size = amount.amount if isinstance(amount, Quantity) else amount
            if isinstance(size, int | float | Fraction) and not 0 <= size < math.inf:
                message = f"the allocation of '{name}' is {describe(amount)}, but must be a finite amount of 0 or more"
                self._findings.add("invalid-allocation", written.at, message)
                is_right = False
            elif is_invalid(amount):
                is_right = False
        return is_right

    def _allocatable_property(self, assignment: Assignment, name: str, at: Span) -> Definition | None:
        """Returns the definition of an allocated property. If it cannot be allocated, reports that and returns None."""
        capability_type = assignment.capability_type or assignment.definition.capability_type
        definition = self._property_of_type(capability_type, name)
        if definition is None and assignment.target is not None:
            definition = _property_of_target(assignment.target, capability_type, name)
        if definition is None:
            holder = f"capability type {capability_type.name!r}" if capability_type else "the capability"
            known_names = capability_type.body.properties if capability_type else ()
            message = f"'{name}' cannot be allocated: {holder} has no such property"
            self._findings.unknown("invalid-allocation", at, message, name, known_names)
            return None
        if definition.schema.base not in _ALLOCATABLE_TYPES:
            message = f"'{name}' cannot be allocated: it is a '{definition.schema.type.name}', not a number or a scalar"
            self._findings.add("invalid-allocation", at, message)
            return None
        return definition

    def _property_of_type(self, capability_type: Type | None, name: str) -> Definition | None:
        """Looks a property up in a capability type, and then in its subtypes."""
        key = capability_type, name
        if key not in self._allocated_properties:
            definition = capability_type.body.properties.get(name) if capability_type else None
            if definition is None:
                for subtype in self._visible_types("capability"):
                    if name in subtype.body.properties and (capability_type is None or subtype.is_a(capability_type)):
                        definition = subtype.body.properties[name]
                        break
            self._allocated_properties[key] = definition
        return self._allocated_properties[key]


def _property_of_target(target: NodeTemplate | Group, capability_type: Type | None, name: str) -> Definition | None:
    """Looks a property up in the capability definitions of a named target, which may add to their types."""
    for node in nodes_of(target):
        for capability in node.capabilities.values():
            definitions = capability.properties.definitions
            if name in definitions and (capability_type is None or capability.type.is_a(capability_type)):
                return definitions[name]
    return None


def allocated_amount(evaluator: Evaluator, relationship: RelationshipAt, capacity: Definition, written: Node) -> Value:
    """Evaluates how much of a property one relationship takes.

    The property's clauses do not apply: a capacity may have to be at least 1 GB while a share of it is less.
    """
    shape = capacity.schema.type.shape
    schema = Schema(Builtin(capacity.schema.type.name, Shape(shape.base, units=shape.units, mistake=shape.mistake)))
    return evaluator.typed(written, schema, relationship, f"the allocation of '{capacity.name}'")
