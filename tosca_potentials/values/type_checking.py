"""Gives an expression its declared type: evaluates it, converts it, fills in defaults and checks its clauses."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.assignments import assignable, missing_code, misspelt_names
from tosca_potentials.values.data import (
    INVALID,
    UNSET,
    FrozenMap,
    Pending,
    Secret,
    Value,
    describe,
    secrecy_notes,
    text_of,
)
from tosca_potentials.values.expressions import (
    Call,
    Constant,
    MapOrCall,
    MapOrValue,
    NeedsContext,
    Scope,
    evaluate,
    key_of,
    literal,
)
from tosca_potentials.values.functions import FUNCTIONS, FUNCTIONS_OF_1_X, QUERIES
from tosca_potentials.values.limits import check_result
from tosca_potentials.values.literals import LITERAL_READERS, LiteralDeparture, ReadLiteral, WrongType
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue, ParsedText, Quantity, Units, UntypedQuantity, split_scalar
from tosca_potentials.values.schemas import SCHEMAS, Definition, Schema, Shape
from tosca_potentials.values.type_fit import check_fit
from tosca_potentials.values.wording import clause_in_words, failing_clause

_MOST_LEVELS = 450
_MOST_CACHED_LITERALS = 4096


class _EndlessDefault(Exception):
    """Unwinds the checking of a default value that contains itself."""


def check_value(node: Node, schema: Schema, scope: Scope, label: str, depth: int = 0) -> Value:
    """Returns the value of an expression in its declared type, or INVALID after reporting why it has none.

    `label` names the value in messages, as in "property 'port'".
    """
    if type(node) is Scalar and node.plain and node.text in schema.accepted and type(node.text) is str:
        return schema.accepted[node.text]
    shape = schema.type.shape
    if shape.mistake:
        scope.findings.keep(shape.mistake)
        return INVALID
    if isinstance(node, Scalar) and shape.base != "any":
        return _single_value(node, schema, scope, label)
    if isinstance(node, Call | Constant):
        return _computed(node, schema, scope, label, depth)
    if isinstance(node, MapOrCall) and _rules_out_map(shape, node):
        _report_other_spelling(node, scope.findings)
        return _computed(node.call, schema, scope, label, depth)
    if isinstance(node, MapOrValue) and _rules_out_map(shape, node):
        return check_value(node.entries["value"], schema, scope, label, depth)
    value = evaluate(node, scope) if shape.base == "any" else _collection(node, schema, scope, label, depth)
    if value is INVALID or _check_clauses(value, node, schema, scope, label) is False:
        return INVALID
    return value


def check_clause(clause: Node, value: Value, node: Node, label: str, scope: Scope) -> bool:
    """Tests a value against one validation clause. Returns False after reporting that it fails."""
    if evaluate(clause, scope, value) is not False:
        return True
    failed = failing_clause(clause, scope, value)
    message = f"{label} is {describe(value)}, but must {clause_in_words(failed, scope, value)}"
    notes = (f"the rule is at {where(failed.at)}", *secrecy_notes(value))
    scope.findings.add("constraint-violated", node.at, message, *notes)
    return False


def _check_clauses(value: Value, node: Node, schema: Schema, scope: Scope, label: str) -> bool | None:
    """Whether a value passes all the clauses of its schema. None if one reads the service, and so is checked later."""
    passes: bool | None = True
    for clause in schema.all_clauses:
        try:
            if not check_clause(clause, value, node, label, Scope(scope.findings)):
                return False
        except NeedsContext:
            scope.check_later(clause, value, node, label)
            passes = None
    return passes


def as_tree(value: Value | list[Value] | Mapping[str, Value], at: Span, levels: int = -1) -> Node:
    """Returns a value as if it had been written at `at`, so that it can be checked as literals are.

    If `levels` is given, lists and maps below that depth stay values, and are opened only when they are checked.
    """
    if levels == 0 and isinstance(value, tuple | FrozenMap):
        return Constant(value, at)
    if isinstance(value, tuple | list):
        return Seq([as_tree(entry, at, levels - 1) for entry in value], at, at)
    if isinstance(value, Mapping):
        keys = {text_of(key): as_tree(key, at) for key in value}
        return Map({text_of(key): as_tree(entry, at, levels - 1) for key, entry in value.items()}, at, at, keys)
    if isinstance(value, Pending | ParsedText) or value is UNSET:
        return Constant(value, at)
    return Scalar(text_of(value), not isinstance(value, str), at, at)


def _rules_out_map(shape: Shape, node: Map) -> bool:
    """Whether a map with these keys cannot be a value of the type."""
    return shape.base not in ("map", "any") and not node.entries.keys() <= shape.fields.keys()


def _report_other_spelling(node: MapOrCall, findings: Findings) -> None:
    [written] = node.entries
    spelling = written.removeprefix("$") if written.startswith("$") else f"${written}"
    message = f"'{written}' is read as a function, though this version spells it '{spelling}'"
    findings.add("function-of-other-version", node.at, message)


# The results of functions


def _computed(node: Node, schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    """Evaluates a function, and checks its result as if it had been written there."""
    value = evaluate(node, scope)
    if value is UNSET:
        return value
    if isinstance(value, Pending):
        if value.schema is not None:
            check_fit(value.schema, schema, node.at, label, scope.findings)
        return value
    if isinstance(node, Call):
        try:
            check_result(value)
        except OverLimit as error:
            scope.findings.add("limit-exceeded", node.at, f"cannot evaluate {label}: {error}")
            return INVALID
    units = schema.type.shape.units
    if units is not None and isinstance(value, Quantity | UntypedQuantity):
        value = _in_units(value, units, node, schema, scope.findings, label)
        if value is INVALID:
            return value
    elif isinstance(value, UntypedQuantity):
        message = f"{label} is {value}, but no single scalar type gives its units a meaning; declare its type"
        scope.findings.add("invalid-value", node.at, message)
        return INVALID
    if isinstance(value, ParsedText):
        if schema.base == "any":
            return INVALID if _check_clauses(value, node, schema, scope, label) is False else value
        if units is not None and isinstance(value, Quantity):
            return _checked_quantity(value, node, schema, scope, label)
        value = value.text
    return check_value(as_tree(value, node.at, 1), schema, scope, label, depth)


def _in_units(
    value: Quantity | UntypedQuantity, units: Units, node: Node, schema: Schema, findings: Findings, label: str
) -> Value:
    """Converts a computed scalar to the declared scalar type. Two types differ even if they spell a unit alike."""
    if isinstance(value, UntypedQuantity):
        try:
            return units.parse(value)
        except BadValue as error:
            message = f"{label} is {value}, which is not a valid '{schema.type.name}': {error}"
            findings.add("invalid-value", node.at, message)
            return INVALID
    if value.units is units:
        return value
    if not value.units.is_same_type(units):
        message = f"{label} must be of type '{schema.type.name}', but the function gives '{value.units.origin}'"
        if value.units.canonical != units.canonical:
            findings.add("wrong-type", node.at, message)
            return INVALID
        findings.add("loose-function-type", node.at, message)
    return units.convert(value)


def _checked_quantity(quantity: Quantity, node: Node, schema: Schema, scope: Scope, label: str) -> Value:
    """Checks a computed scalar that has the declared units. If its number must be whole, it is cut (§10.2.5.4)."""
    number_schema = schema.type.shape.number
    if number_schema is not None:
        if number_schema.base == "integer" and "." in _number_text(quantity):
            quantity = quantity.units.quantity(int(quantity.amount))
        if not _number_is_valid(quantity, number_schema, node, scope, label):
            return INVALID
    return INVALID if _check_clauses(quantity, node, schema, scope, label) is False else quantity


def _number_text(quantity: Quantity) -> str:
    parts = split_scalar(quantity.text)
    return str(quantity.amount) if parts is None else parts[0]


def _number_is_valid(quantity: Quantity, number_schema: Schema, node: Node, scope: Scope, label: str) -> bool:
    """Checks the number of a scalar against the `data_type` of its type."""
    number = Scalar(_number_text(quantity), True, node.at, node.at)
    return check_value(number, number_schema, scope, f"the number of {label}") is not INVALID


# Single values


def _single_value(node: Scalar, schema: Schema, scope: Scope, label: str) -> Value:
    """Reads a YAML scalar, and remembers it if it would pass without a word in any file."""
    shape, findings = schema.type.shape, scope.findings
    try:
        value, departure = _read_literal(node, shape)
    except WrongType:
        return _report_wrong_type(node, schema, findings, label)
    except BadValue as error:
        message = f"{label} is {_shown(node)}, which is not a valid '{schema.type.name}': {error}"
        findings.add("invalid-value", node.at, message, *secrecy_notes(node.text))
        return INVALID
    if departure and not (departure.allowed_in_1_x and node.at.source.is_legacy):
        findings.add(departure.code, node.at, f"{label} {departure.predicate}")
    if shape.number and isinstance(value, Quantity) and not _number_is_valid(value, shape.number, node, scope, label):
        return INVALID
    passes = _check_clauses(value, node, schema, scope, label)
    if passes is False:
        return INVALID
    # The schemas of the built-in types outlive a run, so they remember nothing.
    is_cacheable = node.plain and type(node.text) is str and schema is not SCHEMAS.get(shape.base)
    if passes and departure is None and is_cacheable and len(schema.accepted) < _MOST_CACHED_LITERALS:
        schema.accepted[node.text] = value
    return value


def _read_literal(node: Scalar, shape: Shape) -> ReadLiteral:
    """Reads a YAML scalar as a value of a type. Raises WrongType or another BadValue."""
    if node.is_null and shape.base != "nil":
        raise WrongType
    if shape.units is not None:
        quantity = shape.units.parse(node.text)
        if unit := shape.units.case_correction(node.text):
            return quantity, LiteralDeparture("unit-case", f"has its unit in the wrong letter case; write '{unit}'")
        return quantity, None
    if shape.base not in LITERAL_READERS:
        raise WrongType
    return LITERAL_READERS[shape.base](node)


def _shown(node: Scalar) -> str:
    """Shows a scalar in a message, or only its kind if its file may not be quoted."""
    return describe(literal(node)) if node.at.source.quotable or type(node.text) is Secret else node.noun


def _report_wrong_type(node: Node, schema: Schema, findings: Findings, label: str) -> Value:
    found = _shown(node) if isinstance(node, Scalar) and not node.is_null else node.noun
    message = f"{label} must be of type '{schema.type.name}', but is {found}"
    if isinstance(node, Map) and len(node.entries) == 1 and node.at.source.quotable:
        [key] = node.entries
        is_1_x = node.at.source.is_legacy
        if is_1_x and (name := key.removeprefix("$")) in (*QUERIES, *FUNCTIONS) and name not in FUNCTIONS_OF_1_X:
            findings.add("wrong-type", node.at, message, f"only TOSCA 2.0 has the function ${name}")
            return INVALID
        spellings = FUNCTIONS_OF_1_X if is_1_x else [f"${name}" for name in (*QUERIES, *FUNCTIONS)]
        if function := closest(key, spellings):
            findings.misspelt("wrong-type", node.at, message, key, function)
            return INVALID
    notes = secrecy_notes(node.text) if isinstance(node, Scalar) else ()
    findings.add("wrong-type", node.key_at if node.is_null else node.at, message, *notes)
    return INVALID


# Lists, maps, ranges and values of complex types


def _collection(node: Node, schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    if depth > _MOST_LEVELS:
        message = f"with its defaults, this '{schema.type.name}' is nested without end"
        scope.findings.add("limit-exceeded", node.at, message)
        raise _EndlessDefault
    base = schema.base
    try:
        if isinstance(node, Seq) and base == "list":
            return _list(node, schema.entries, scope, label, depth + 1)
        if isinstance(node, Seq) and base == "range":
            return _range(node, scope, label)
        if isinstance(node, Map) and base == "map":
            return _map(node, schema, scope, label, depth + 1)
        if isinstance(node, Map) and base == "complex":
            return _complex_value(node, schema, scope, label, depth + 1)
    except _EndlessDefault:
        if depth > 0:
            raise
        return INVALID
    return _report_wrong_type(node, schema, scope.findings, label)


def _list(node: Seq, entry_schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    entries = [check_value(item, entry_schema, scope, f"an entry of {label}", depth) for item in node.items]
    return tuple([None if entry is UNSET else entry for entry in entries])


def _map(node: Map, schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    if key_schema := schema.keys:
        for key in node.entries:
            check_value(node.key(key), key_schema, scope, f"a key of {label}", depth)
    entry_schema = schema.entries
    entries = {}
    for key, entry in node.entries.items():
        value = check_value(entry, entry_schema, scope, f"'{key}' of {label}", depth)
        if value is not UNSET:
            entries[key_of(node, key, scope)] = value
    return FrozenMap(entries)


def _range(node: Seq, scope: Scope, label: str) -> Value:
    """Reads a value of the type `range` (TOSCA 1.3 §3.3.3)."""
    if len(node.items) != 2:
        scope.findings.add("invalid-value", node.at, f"{label} is a range, so it needs a lower and an upper bound")
        return INVALID
    first, second = node.items
    lower = check_value(first, SCHEMAS["integer"], scope, f"the lower bound of {label}")
    if isinstance(second, Scalar) and second.text == "UNBOUNDED":
        return lower, "UNBOUNDED"
    upper = check_value(second, SCHEMAS["integer"], scope, f"the upper bound of {label}")
    if type(lower) is int and type(upper) is int and lower > upper:
        scope.findings.add("invalid-value", node.at, f"the lower bound of {label} is above its upper bound")
        return INVALID
    return lower, upper


def _complex_value(node: Map, schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    """Reads a value of a data type with properties. One with none, such as `tosca.datatypes.Root`, takes any map."""
    definitions = schema.type.shape.fields
    if not definitions:
        return evaluate(node, scope)
    owner = f"data type '{schema.type.name}'"
    written = assignable(node.entries, definitions, "property", owner, scope.findings)
    misspelt = misspelt_names(node.entries, definitions)
    values: dict[str, Value] = {}
    for name, definition in definitions.items():
        value = _property_value(written.get(name), definition, scope, f"'{name}' of {label}", depth)
        if name in misspelt:
            values[name] = INVALID
        elif value is not UNSET:
            values[name] = value
        elif definition.required:
            message = f"{label} lacks the required property '{name}' of {owner}"
            scope.findings.add(missing_code(name), node.key_at, message)
    return FrozenMap(values)


def _property_value(written: Node | None, definition: Definition, scope: Scope, label: str, depth: int) -> Value:
    """Returns one property of a complex value: what is written, or else its default, or else UNSET."""
    schema = definition.schema
    for node in (written, definition.default):
        if node is None:
            continue
        if schema.base == "string" and _is_written_integer(node):
            # OpenStack's parser has a test that refuses this, so the leniency for numbers stops here.
            return _report_wrong_type(node, schema, scope.findings, label)
        value = check_value(node, schema, scope, label, depth)
        if value is not UNSET:
            return value
    return UNSET


def _is_written_integer(node: Node) -> bool:
    """Whether a node is an integer that stands in a TOSCA file, and was not passed in or made by a function."""
    if not isinstance(node, Scalar) or node.kind != "integer":
        return False
    is_computed = node.at is node.key_at
    return not is_computed and node.at.source.quotable and not node.at.source.is_input
