"""The shape of a data type (TOSCA 2.0 §9.2), and the units of a scalar type (§9.1.2.2)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.types import DataTypeSyntax
from tosca_potentials.model.templates.assigned_values import Definitions
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Type
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Pending
from tosca_potentials.values.expressions import NeedsContext, Scope
from tosca_potentials.values.narrowing import (
    as_number,
)
from tosca_potentials.values.scalars import Amount, BadValue, Units, exact, whole
from tosca_potentials.values.schemas import COLLECTIONS, PRIMITIVES, SCHEMAS, Schema, Shape
from tosca_potentials.values.type_checking import check_value

_SCALAR_KEYNAMES = ("units", "prefixes", "canonical_unit", "data_type")


def build_shape(refiner: Refiner, made: Type, syntax: DataTypeSyntax, inherited: Shape, fields: Definitions) -> Shape:
    findings, label = refiner.findings, f"data type '{made.name}'"
    if made.mistake:
        return Shape("any", mistake=made.mistake)
    if made.name in (*PRIMITIVES, *COLLECTIONS) and refiner.module.lookup("data", made.name).type is not made:
        findings.add("redefined-type", syntax.at, f"'{made.name}' is a built-in type; this definition is ignored")
    base = inherited.base
    if base != "complex" and syntax.properties:
        findings.add(
            "invalid-type", syntax.at_of("properties"), f"{label} derives from '{base}', so it cannot have properties"
        )
    if made.parent is None and not fields and not made.is_standard("tosca.datatypes.Root"):
        findings.add("loose-definition", syntax.at, f"{label} needs 'derived_from' or at least one property")
    key, entry = refiner.parts(syntax, made, inherited.key, inherited.entry, label)
    if entry is None and made.parent is BUILTIN_TYPES.get(base) and base in COLLECTIONS:
        findings.add("missing-entry-schema", syntax.at, f"{label} is a {base} with no 'entry_schema'")
    clauses = inherited.clauses + syntax.clauses
    if base == "scalar":
        return _ScalarType(refiner, made, syntax, inherited).shape(clauses)
    if stray := [name for name in _SCALAR_KEYNAMES if getattr(syntax, name) is not None]:
        findings.add("invalid-type", syntax.at_of(*stray), f"{label} has '{stray[0]}', so it must derive from 'scalar'")
    return Shape(base, clauses, fields.by_name if base == "complex" else {}, key, entry)


class _Invalid(Exception):
    def __init__(self, at: Span, message: str) -> None:
        self.at = at
        self.message = message


class _ScalarType:
    def __init__(self, refiner: Refiner, made: Type, syntax: DataTypeSyntax, inherited: Shape) -> None:
        self._refiner = refiner
        self._made = made
        self._syntax = syntax
        self._inherited = inherited

    def shape(self, clauses: tuple[Node, ...]) -> Shape:
        findings = self._refiner.findings
        try:
            number = self._number()
            return Shape("scalar", clauses, units=self._units(number), number=number)
        except _Invalid as error:
            if error.message:
                findings.add("invalid-type", error.at, f"scalar type '{self._made.name}' {error.message}")
            mistakes = (*(finding for finding in findings if finding.is_mistake), *self._made.undefined)
            return Shape("any", mistake=next(iter(mistakes), None))

    def _number(self) -> Schema | None:
        name, inherited = self._syntax.data_type, self._inherited
        if name is None:
            return inherited.number
        number = self._refiner.refer("data", name)
        if number.mistake:
            raise _Invalid(name.at, "")
        if number.root.name not in ("integer", "float"):
            raise _Invalid(name.at, "needs a 'data_type' that is integer or float, or derives from one")
        if inherited.units and number is not (inherited.number.type if inherited.number else BUILTIN_TYPES["float"]):
            raise _Invalid(name.at, "may not change the 'data_type' that it inherits")
        return Schema(number)

    def _declared(self, keyname: str) -> dict[str, Node]:
        syntaxes = [ancestor.syntax for ancestor in self._made.lineage()]
        return {
            name: node for syntax in reversed(syntaxes) for name, node in (getattr(syntax, keyname, None) or {}).items()
        }

    def _units(self, number: Schema | None) -> Units:
        syntax, inherited = self._syntax, self._inherited.units
        if inherited and syntax.units is None and syntax.prefixes is None and syntax.canonical_unit is None:
            return inherited
        units = self._multipliers(self._declared("units"), number)
        prefixes = self._multipliers(self._declared("prefixes"), number)
        if not units and not inherited:
            raise _Invalid(syntax.at, "needs 'units'")
        if prefixes and len(units) > 1:
            message = (
                f"scalar type '{self._made.name}' has prefixes, so it may have only one unit; each unit takes them all"
            )
            self._refiner.findings.add("loose-definition", syntax.at_of("prefixes", "units"), message)
        factors = dict(inherited.factors) if inherited else {}
        for unit, factor in units.items():
            factors |= {prefix + unit: whole(factor * times) for prefix, times in (prefixes or {"": 1}).items()}
        return Units(factors, self._canonical(factors))

    def _multipliers(self, written: Mapping[str, Node], number: Schema | None) -> dict[str, Amount]:
        multipliers = {}
        for name, node in written.items():
            try:
                value = check_value(
                    node, number or SCHEMAS["float"], Scope(self._refiner.findings), f"the multiplier of '{name}'"
                )
                if isinstance(value, Pending) or not isinstance(node, Scalar):
                    raise _Invalid(node.at, "")
                multipliers[name] = exact(int(node.text) if node.text.isdigit() else as_number(value))
            except (BadValue, NeedsContext):
                multipliers[name] = 0
            if multipliers[name] <= 0 or any(character.isspace() for character in name):
                raise _Invalid(node.at, f"needs a name without spaces and a multiplier above 0 for '{name}'")
        return multipliers

    def _canonical(self, factors: Mapping[str, Amount]) -> str:
        stated, inherited = self._syntax.canonical_unit, self._inherited.units
        ones = [unit for unit, factor in factors.items() if factor == 1]
        if stated is None and inherited:
            return inherited.canonical
        if stated is None:
            if len(ones) != 1:
                need = (
                    f"a 'canonical_unit', as {quoted_list(ones)} all have"
                    if ones
                    else "a unit, with its prefix, that has"
                )
                raise _Invalid(self._syntax.at_of("units"), f"needs {need} the multiplier 1")
            return ones[0]
        if inherited and stated.text != inherited.canonical:
            raise _Invalid(stated.at, "may not change the 'canonical_unit' that it inherits")
        if stated.text not in ones:
            fault = "whose multiplier is not 1" if stated.text in factors else "which is not one of its units"
            raise _Invalid(stated.at, f"has the 'canonical_unit' '{stated.text}', {fault}")
        return stated.text
