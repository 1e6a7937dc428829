"""Tells a filter or allocation that is wrong from one that nothing happens to pass."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Service, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.conditions import Column, Condition, columns_of
from tosca_potentials.potentials.pools import FilterIndex, FilterResult
from tosca_potentials.values.data import INVALID, Value, describe, is_invalid
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.schemas import Builtin, Definition, Schema, Shape

_ALLOCATABLE = ("integer", "float", "scalar", "any")


class FilterChecker:
    def __init__(self, services: Sequence[Service], findings: Findings) -> None:
        self._services = services
        self._findings = findings
        self._allocated: dict[tuple[Type | None, str], Definition | None] = {}

    def _types(self, kind: str) -> list[Type]:
        return list(dict.fromkeys(each for service in self._services for each in service.module.visible_types(kind)))

    @cached_property
    def _declared_names(self) -> set[str]:
        """A filter may name what only some subtype has, but not what no type has."""
        bodies = [
            each.body for kind in ("node", "capability", "relationship", "group", "data") for each in self._types(kind)
        ]
        members = (
            part for body in bodies for part in (body.properties, body.attributes, body.capabilities, body.requirements)
        )
        return {name for part in members for name in part}

    def sift(
        self, sieve: FilterIndex, condition: Condition, evaluator: Evaluator, calls: dict[Column, Call], at: Span
    ) -> FilterResult | None:
        """None once a mistake in the filter is reported."""
        sieve.load(condition, evaluator, calls)
        sound = True
        for column in columns_of(condition) if sieve.absent else ():
            finding = sieve.absent.get(column)
            if finding and not self._exists_somewhere(finding, column, evaluator, calls[column]):
                self._findings.keep(finding)
                sound = False
        try:
            outcome = sieve.sift(condition)
        except OverLimit as error:
            self._findings.add("limit-exceeded", at, f"cannot apply the filter: {error}")
            return None
        if outcome.error:
            self._findings.add("invalid-function", at, f"cannot apply the filter to any candidate: {outcome.error}")
        return outcome if sound and not outcome.error else None

    def _exists_somewhere(self, finding: Finding, column: Column, evaluator: Evaluator, call: Call) -> bool:
        name = finding.misspelling.written if finding.misspelling else None
        if finding.code == "unknown-capability" and name and evaluator.module_of(call).lookup("capability", name).type:
            return True
        return name in self._declared_names if name else finding.code == "invalid-path" and "HOST" in column.steps

    def allocation_is_sound(self, assignment: Assignment, evaluator: Evaluator, link: RelationshipAt) -> bool:
        """§8.5.5: each name is a numeric property of the capability, and each amount is of that property's type."""
        sound = True
        for name, written in assignment.allocation.items():
            definition = self._allocated_property(assignment, name)
            amount: Value = INVALID
            if definition is None:
                wanted = _capability_type(assignment)
                message = f"'{name}' cannot be allocated: {f'capability type {wanted.name!r}' if wanted else 'the capability'} has no such property"
                self._findings.unknown(
                    "invalid-allocation", written.key_at, message, name, wanted.body.properties if wanted else ()
                )
            elif definition.schema.base not in _ALLOCATABLE:
                message = (
                    f"'{name}' cannot be allocated: it is a '{definition.schema.type.name}', not a number or a scalar"
                )
                self._findings.add("invalid-allocation", written.key_at, message)
            else:
                amount = evaluator.typed(
                    written, _unconstrained(definition.schema), link, f"the allocation of '{name}'"
                )
            size = getattr(amount, "amount", amount)
            if _is_negative(size):
                self._findings.add(
                    "invalid-allocation",
                    written.at,
                    f"the allocation of '{name}' is {describe(amount)}, but must be a finite amount of 0 or more",
                )
                amount = INVALID
            sound &= not is_invalid(amount)
        return sound

    def _allocated_property(self, assignment: Assignment, name: str) -> Definition | None:
        wanted = _capability_type(assignment)
        if (wanted, name) not in self._allocated:
            definition = wanted.body.properties.get(name) if wanted else None
            for subtype in () if definition else self._types("capability"):
                if name in subtype.body.properties and (wanted is None or subtype.is_a(wanted)):
                    definition = subtype.body.properties[name]
                    break
            self._allocated[wanted, name] = definition
        if self._allocated[wanted, name] is None and assignment.target:
            offered = (each for node in nodes_of(assignment.target) for each in node.capabilities.values())
            return next(
                (
                    each.properties.definitions[name]
                    for each in offered
                    if name in each.properties.definitions and (wanted is None or each.type.is_a(wanted))
                ),
                None,
            )
        return self._allocated[wanted, name]


def _is_negative(size: object) -> bool:
    return isinstance(size, int | float | Fraction) and not 0 <= size < math.inf


def _capability_type(assignment: Assignment) -> Type | None:
    return assignment.capability_type or assignment.definition.capability_type


def _unconstrained(schema: Schema) -> Schema:
    """A capacity may have to be at least 1 GB while a share of it is less."""
    shape = schema.type.shape
    return Schema(Builtin(schema.type.name, Shape(shape.base, units=shape.units, mistake=shape.mistake)))
