"""The shape of a data type (TOSCA 2.0 §9.2), and the units of a scalar type (§9.1.2.2)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.types import DataTypeSyntax
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Type
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Pending
from tosca_potentials.values.expressions import NeedsContext, Scope
from tosca_potentials.values.narrowing import as_number
from tosca_potentials.values.scalars import Amount, BadValue, Units, exact, whole
from tosca_potentials.values.schemas import COLLECTIONS, PRIMITIVES, SCHEMAS, Schema, Shape
from tosca_potentials.values.type_checking import check_value

_SCALAR_KEYNAMES = ("units", "prefixes", "canonical_unit", "data_type")


def build_shape(
    refiner: Refiner, data_type: Type, syntax: DataTypeSyntax, inherited: Shape, fields: Definitions
) -> Shape:
    """Builds what a value of the data type must be, from its syntax and its parent's shape."""
    findings, label = refiner.findings, f"data type '{data_type.name}'"
    if data_type.mistake:
        return Shape("any", mistake=data_type.mistake)
    if refiner.module.is_bundled and syntax.metadata.get("units") == "any":
        return Shape("any")
    has_builtin_name = data_type.name in PRIMITIVES or data_type.name in COLLECTIONS
    if has_builtin_name and refiner.module.lookup("data", data_type.name).type is not data_type:
        findings.add("redefined-type", syntax.at, f"'{data_type.name}' is a built-in type; this definition is ignored")
    base = inherited.base
    if base != "complex" and syntax.properties:
        message = f"{label} derives from '{base}', so it cannot have properties"
        findings.add("invalid-type", syntax.at_of("properties"), message)
    if data_type.parent is None and not fields and not data_type.is_standard("tosca.datatypes.Root"):
        findings.add("loose-definition", syntax.at, f"{label} needs 'derived_from' or at least one property")
    key = refiner.key_schema(syntax, data_type, inherited.key, label)
    entry = refiner.entry_schema(syntax, data_type, inherited.entry, label)
    if entry is None and base in COLLECTIONS and data_type.parent is BUILTIN_TYPES[base]:
        refiner.report_missing_entry_schema(syntax, label, base)
    clauses = inherited.clauses + syntax.clauses
    if base == "scalar":
        return _ScalarTypeBuilder(refiner, data_type, syntax, inherited).build(clauses)
    if misplaced := [keyname for keyname in _SCALAR_KEYNAMES if getattr(syntax, keyname) is not None]:
        message = f"{label} has '{misplaced[0]}', so it must derive from 'scalar'"
        findings.add("invalid-type", syntax.at_of(*misplaced), message)
    return Shape(base, clauses, fields.by_name if base == "complex" else {}, key, entry)


class _UnusableScalarType(Exception):
    """Ends the building of a scalar type, once its mistake is reported."""


class _ScalarTypeBuilder:
    """Works out the units of one data type that derives from `scalar`."""

    def __init__(self, refiner: Refiner, scalar_type: Type, syntax: DataTypeSyntax, inherited: Shape) -> None:
        self._refiner = refiner
        self._findings = refiner.findings
        self._type = scalar_type
        self._syntax = syntax
        self._inherited = inherited

    def build(self, clauses: tuple[Node, ...]) -> Shape:
        try:
            number = self._number_schema()
            return Shape("scalar", clauses, units=self._units(number), number=number)
        except _UnusableScalarType:
            return Shape("any", mistake=self._findings.first_mistake or next(iter(self._type.undefined), None))

    def _invalid(self, at: Span, complaint: str) -> _UnusableScalarType:
        """Reports a mistake, and returns the exception to raise."""
        self._findings.add("invalid-type", at, f"scalar type '{self._type.name}' {complaint}")
        return _UnusableScalarType()

    def _number_schema(self) -> Schema | None:
        """Returns the schema of the number before the unit, or None for any float."""
        name, inherited = self._syntax.data_type, self._inherited
        if name is None:
            return inherited.number
        number_type = self._refiner.refer("data", name)
        if number_type.mistake:
            raise _UnusableScalarType
        if number_type.root.name not in ("integer", "float"):
            raise self._invalid(name.at, "needs a 'data_type' that is integer or float, or derives from one")
        inherited_type = inherited.number.type if inherited.number else BUILTIN_TYPES["float"]
        if inherited.units and number_type is not inherited_type:
            raise self._invalid(name.at, "may not change the 'data_type' that it inherits")
        return Schema(number_type)

    def _written_in_lineage(self, keyname: str) -> dict[str, Node]:
        """Returns the `units` or the `prefixes` of this type and of its ancestors."""
        entries: dict[str, Node] = {}
        for ancestor in reversed(list(self._type.lineage())):
            entries.update(getattr(ancestor.syntax, keyname, None) or {})
        return entries

    def _units(self, number: Schema | None) -> Units:
        syntax, inherited = self._syntax, self._inherited.units
        if inherited and syntax.units is None and syntax.prefixes is None and syntax.canonical_unit is None:
            return inherited
        units = self._multipliers(self._written_in_lineage("units"), number)
        prefixes = self._multipliers(self._written_in_lineage("prefixes"), number)
        if not units and not inherited:
            raise self._invalid(syntax.at, "needs 'units'")
        if prefixes and len(units) > 1:
            message = (
                f"scalar type '{self._type.name}' has prefixes, so it may have only one unit; each unit takes them all"
            )
            self._findings.add("loose-definition", syntax.at_of("prefixes", "units"), message)
        factors = dict(inherited.factors) if inherited else {}
        for unit, unit_factor in units.items():
            for prefix, prefix_factor in (prefixes or {"": 1}).items():
                factors[prefix + unit] = whole(unit_factor * prefix_factor)
        if inherited:
            self._check_only_adds(factors, inherited)
        return Units(factors, self._canonical_unit(factors), inherited.origin if inherited else self._type.name)

    def _check_only_adds(self, factors: Mapping[str, Amount], inherited: Units) -> None:
        """Reports an inherited unit whose size is changed, since a value would then have two meanings."""
        for unit, factor in inherited.factors.items():
            if factors[unit] != factor:
                written = (self._syntax.units or {}).get(unit)
                at = written.key_at if written else self._syntax.at_of("prefixes", "units")
                message = f"scalar type '{self._type.name}' may add units, but not change the inherited '{unit}'"
                self._refiner.report_illegal(at, message)
                return

    def _multipliers(self, written: Mapping[str, Node], number: Schema | None) -> dict[str, Amount]:
        multipliers = {}
        for name, node in written.items():
            multiplier = self._multiplier(name, node, number or SCHEMAS["float"])
            if multiplier is None or multiplier <= 0 or any(character.isspace() for character in name):
                raise self._invalid(node.at, f"needs a name without spaces and a multiplier above 0 for '{name}'")
            multipliers[name] = multiplier
        return multipliers

    def _multiplier(self, name: str, node: Node, schema: Schema) -> Amount | None:
        """Returns None for what is not a finite constant."""
        try:
            value = check_value(node, schema, Scope(self._findings), f"the multiplier of '{name}'")
            if isinstance(value, Pending):
                raise _UnusableScalarType
            if not isinstance(node, Scalar):
                return None
            return exact(int(node.text) if node.text.isdigit() else as_number(value))
        except (BadValue, NeedsContext):
            return None

    def _canonical_unit(self, factors: Mapping[str, Amount]) -> str:
        stated, inherited = self._syntax.canonical_unit, self._inherited.units
        base_units = [unit for unit, factor in factors.items() if factor == 1]
        if stated is not None:
            if inherited and stated.text != inherited.canonical:
                raise self._invalid(stated.at, "may not change the 'canonical_unit' that it inherits")
            if stated.text not in base_units:
                reason = "whose multiplier is not 1" if stated.text in factors else "which is not one of its units"
                raise self._invalid(stated.at, f"has the 'canonical_unit' '{stated.text}', {reason}")
            return stated.text
        if inherited:
            return inherited.canonical
        at = self._syntax.at_of("units")
        if not base_units:
            raise self._invalid(at, "needs a unit, with its prefix, that has the multiplier 1")
        if len(base_units) > 1:
            raise self._invalid(at, f"needs a 'canonical_unit', as {quoted_list(base_units)} all have the multiplier 1")
        return base_units[0]
