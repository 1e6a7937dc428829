"""Checks that a value which is known only by its type can go where another type is declared."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.values.schemas import COLLECTIONS, Schema

_MOST_LEVELS = 450
_SIMPLE_TYPES = {"string", "bytes", "version", "timestamp", "scalar", "integer", "float", "boolean"}
_INTERCHANGEABLE = ({"map", "complex"}, {"list", "range"})
_READ_AS_VERSION = ({"float", "version"}, {"integer", "version"})


def check_fit(
    given: Schema, wanted: Schema, at: Span, label: str, findings: Findings, giver: str = "the function"
) -> None:
    """Reports if `giver`, which gives a value of one schema, cannot supply the value that `label` names."""
    given_entries, wanted_entries = _innermost_entries(given, wanted)
    if given_entries is not given:
        given, wanted, label = given_entries, wanted_entries, f"an entry of {label}"
    if _fits(given, wanted):
        return
    message = f"{label} must be of type '{wanted.type.name}', but {giver} gives '{given.type.name}'"
    findings.add("loose-function-type" if _is_convertible(given, wanted) else "wrong-type", at, message)


def _innermost_entries(given: Schema, wanted: Schema) -> tuple[Schema, Schema]:
    """Goes into the entries of both schemas for as long as both are lists, or both are maps."""
    for _ in range(_MOST_LEVELS):
        if given is wanted or given.base != wanted.base or given.base not in COLLECTIONS:
            break
        given, wanted = given.entries, wanted.entries
    return given, wanted


def _fits(given: Schema, wanted: Schema) -> bool:
    given_units, wanted_units = given.type.shape.units, wanted.type.shape.units
    if given_units and wanted_units:
        return given_units.is_same_type(wanted_units)
    if given.base == "integer" and wanted.base == "float":
        return True
    bases = {given.base, wanted.base}
    return len(bases) == 1 or "any" in bases or bases in _INTERCHANGEABLE


def _is_convertible(given: Schema, wanted: Schema) -> bool:
    """Whether a value of one type may be read as the other, which is a departure and not a mistake."""
    given_units, wanted_units = given.type.shape.units, wanted.type.shape.units
    if given_units and wanted_units:
        return given_units.canonical == wanted_units.canonical
    bases = {given.base, wanted.base}
    return bases <= _SIMPLE_TYPES and ("string" in bases or bases in _READ_AS_VERSION)
