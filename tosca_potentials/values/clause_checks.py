"""Checks constraints and validation clauses against the type that they are for, before any value is given.

A clause that no value of the type could pass or be tested against is wrong (TOSCA 1.3 §3.6.3.3, §3.6.10.5).
"""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.source.tree import Node, Scalar, items_of
from tosca_potentials.values.call_checks import sample_value
from tosca_potentials.values.comparison import Incomparable, read_like
from tosca_potentials.values.data import Dependency, DependencyKind, Pending, Value, call_expression, describe
from tosca_potentials.values.expressions import (
    Call,
    Scope,
    calls_in,
    check_case_of_unit,
    evaluate,
    is_current_value,
    literal,
)
from tosca_potentials.values.functions import COMPARISONS
from tosca_potentials.values.patterns import OverLimit, compiled, fits_json_schema
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import Schema

_TYPES_WITH_OWN_LITERALS = ("integer", "float", "boolean", "scalar", "version", "timestamp")
_UNKNOWN = (Dependency(DependencyKind.CONTEXT, ""),)


class _NoService(Scope):
    """A scope in which whatever a clause reads from the service is not known yet."""

    __slots__ = ()

    def query(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        return Pending(call_expression(call.name, arguments), _UNKNOWN)


def check_clauses(clauses: Sequence[Node], schema: Schema, findings: Findings) -> None:
    """Checks clauses that apply to the values of a schema."""
    for clause in clauses:
        for call in calls_in(clause):
            try:
                _check_literal_operands(call, schema, findings)
            except BadValue as error:
                findings.add(
                    "limit-exceeded" if isinstance(error, OverLimit) else "invalid-function", call.at, str(error)
                )
        evaluate(clause, _NoService(findings), Pending(None, _UNKNOWN, schema))


def check_schema_clauses(schema: Schema | None, findings: Findings) -> None:
    """Checks the clauses that a schema adds to its type, and those of its key and entry schemas."""
    if schema is not None:
        check_clauses(schema.clauses, schema, findings)
        check_schema_clauses(schema.key, findings)
        check_schema_clauses(schema.entry, findings)


def _check_literal_operands(call: Call, schema: Schema, findings: Findings) -> None:
    """Raises BadValue for a pattern, JSON Schema or compared literal that cannot be read."""
    if len(call.arguments) != 2:
        return
    subject, operand = call.arguments
    if call.name == "matches" and isinstance(operand, Scalar):
        compiled(operand.text)
        if is_current_value(subject) and schema.base in _TYPES_WITH_OWN_LITERALS:
            message = f"a pattern is for strings; it is matched against the text of this '{schema.type.name}'"
            findings.add("loose-definition", call.at, message)
    elif call.name == "schema" and isinstance(operand, Scalar):
        fits_json_schema(None, operand.text)
    elif call.name in COMPARISONS and is_current_value(subject) and schema.base in _TYPES_WITH_OWN_LITERALS:
        for item in items_of(operand):
            if isinstance(item, Scalar) and item.text != "UNBOUNDED":
                _check_compared_literal(item, schema, findings)


def _check_compared_literal(node: Scalar, schema: Schema, findings: Findings) -> None:
    sample, units = sample_value(schema), schema.type.shape.units
    if sample is None:
        return
    try:
        read_like(sample, literal(node))
    except Incomparable as error:
        shown = describe(literal(node))
        raise BadValue(f"a value of type '{schema.type.name}' cannot be compared with {shown}: {error}") from None
    if units:
        check_case_of_unit(node.text, units, node.at, findings)
