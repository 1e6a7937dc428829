"""Gives an expression its declared type: evaluates it, converts it, fills in defaults and checks its clauses."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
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
    NeedsContext,
    Scope,
    check_result,
    evaluate,
    key_of,
    literal,
)
from tosca_potentials.values.functions import FUNCTIONS, QUERIES
from tosca_potentials.values.literals import LITERALS, WrongType
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue, ParsedText, Quantity
from tosca_potentials.values.schemas import COLLECTIONS, SCHEMAS, Definition, Schema, Shape
from tosca_potentials.values.wording import demand, failing_clause

_MAX_DEPTH = 450
_TEXTUAL = {"string", "bytes", "version", "timestamp", "scalar"}
_SIMPLE = _TEXTUAL | {"integer", "float", "boolean"}


def check_value(node: Node, schema: Schema, scope: Scope, label: str, depth: int = 0) -> Value:
    """The typed value, or INVALID once the mistake is reported. `label` names the value in messages."""
    if type(node) is Scalar and node.plain and node.text in schema.accepted and type(node.text) is str:
        return schema.accepted[node.text]
    findings = scope.findings
    shape = schema.type.shape
    if shape.mistake:
        findings.keep(shape.mistake)
        return INVALID
    if isinstance(node, Call | Constant):
        return _computed(node, schema, scope, label, depth)
    if (
        isinstance(node, MapOrCall)
        and shape.base not in ("map", "any")
        and not node.entries.keys() <= shape.fields.keys()
    ):
        message = f"'{next(iter(node.entries))}' is read as a function, though this version spells it differently"
        findings.add("function-of-other-version", node.at, message)
        return _computed(node.call, schema, scope, label, depth)
    clean = True
    if shape.base == "any":
        value = evaluate(node, scope)
    elif isinstance(node, Scalar):
        value, clean = _scalar(node, schema, shape, scope, label)
    elif depth > _MAX_DEPTH:
        findings.add("limit-exceeded", node.at, f"with its defaults, this '{schema.type.name}' is nested without end")
        raise _Endless
    else:
        try:
            value = _collection(node, schema, shape, scope, label, depth + 1)
        except _Endless:
            if depth:
                raise
            return INVALID
    if value is INVALID:
        return value
    for clause in schema.all_clauses:
        try:
            if not check_clause(clause, value, node, label, Scope(findings)):
                return INVALID
        except NeedsContext:
            scope.check_later(clause, value, node, label)
            clean = False
    if (
        clean
        and type(node) is Scalar
        and node.plain
        and type(node.text) is str
        and schema is not SCHEMAS.get(shape.base)
    ):
        schema.accepted[node.text] = value
    return value


class _Endless(Exception):
    """Unwinds a default that contains itself."""


def check_clause(clause: Node, value: Value, node: Node, label: str, scope: Scope) -> bool:
    verdict = evaluate(clause, scope, value)
    if verdict is False:
        failed = failing_clause(clause, scope, value)
        message = f"{label} is {describe(value)}, but must {demand(failed, scope, value)}"
        scope.findings.add(
            "constraint-violated", node.at, message, f"the rule is at {where(failed.at)}", *secrecy_notes(value)
        )
    return verdict is not False


def as_tree(value: Value, at: Span, levels: int = -1) -> Node:
    """A value as if it had been written at `at`, so that it is checked as literals are. Below `levels`, it stays a value."""
    if levels == 0 and isinstance(value, tuple | dict):
        return Constant(value, at)
    if isinstance(value, tuple | list):
        return Seq([as_tree(item, at, levels - 1) for item in value], at, at)
    if isinstance(value, Mapping):
        keys = {text_of(key): as_tree(key, at) for key in value}
        return Map({text_of(key): as_tree(item, at, levels - 1) for key, item in value.items()}, at, at, keys)
    if isinstance(value, Pending | ParsedText) or value is UNSET:
        return Constant(value, at)
    return Scalar(text_of(value), not isinstance(value, str), at, at)


def _computed(node: Node, schema: Schema, scope: Scope, label: str, depth: int) -> Value:
    value = evaluate(node, scope)
    if type(value) is Pending:
        if value.schema is not None:
            check_fit(value.schema, schema, node.at, label, scope.findings)
        return value
    if value is UNSET:
        return value
    try:
        check_result(value if isinstance(node, Call) else None)
    except OverLimit as error:
        scope.findings.add("limit-exceeded", node.at, f"cannot evaluate {label}: {error}")
        return INVALID
    if isinstance(value, ParsedText):
        units = schema.type.shape.units
        if schema.base == "any" or (isinstance(value, Quantity) and units and units.canonical == value.units.canonical):
            fits = all(check_clause(clause, value, node, label, scope) for clause in schema.all_clauses)
            return value if fits else INVALID
        value = value.text
    return check_value(as_tree(value, node.at, 1), schema, scope, label, depth)


def check_fit(
    given: Schema, wanted: Schema, at: Span, label: str, findings: Findings, giver: str = "the function"
) -> None:
    """Whether a value that is known only by its type can go where `wanted` is declared."""
    for depth in range(_MAX_DEPTH):
        if given is wanted or given.base != wanted.base or given.base not in COLLECTIONS:
            break
        given, wanted = given.entries, wanted.entries
        label = label if depth else f"an entry of {label}"
    bases = {given.base, wanted.base}
    units, wanted_units = given.type.shape.units, wanted.type.shape.units
    fits = len(bases) == 1 or "any" in bases or bases in ({"map", "complex"}, {"list", "range"})
    if units and wanted_units:
        fits = units.canonical == wanted_units.canonical
    if fits or (given.base, wanted.base) == ("integer", "float"):
        return
    message = f"{label} must be of type '{wanted.type.name}', but {giver} gives '{given.type.name}'"
    convertible = bases <= _SIMPLE and ("string" in bases or bases in ({"float", "version"}, {"integer", "version"}))
    findings.add("loose-function-type" if convertible else "wrong-type", at, message)


def _scalar(node: Scalar, schema: Schema, shape: Shape, scope: Scope, label: str) -> tuple[Value, bool]:
    """The value, and whether it would pass without a word in any file."""
    try:
        if node.is_null and shape.base != "nil":
            raise WrongType
        if shape.units is not None:
            quantity = shape.units.parse(node.text)
            if shape.number is not None:
                number = Scalar(shape.units.split(node.text)[0], True, node.at, node.at)
                if check_value(number, shape.number, scope, f"the number of {label}") is INVALID:
                    return INVALID, False
            return quantity, True
        if shape.base not in LITERALS:
            raise WrongType
        value, departure = LITERALS[shape.base](node)
    except WrongType:
        return _wrong_type(node, schema, scope.findings, label), False
    except BadValue as error:
        message = f"{label} is {_shown(node)}, which is not a valid '{schema.type.name}': {error}"
        scope.findings.add("invalid-value", node.at, message, *secrecy_notes(node.text))
        return INVALID, False
    if departure:
        scope.findings.add(departure[0], node.at, f"{label} {departure[1]}")
    return value, departure is None and shape.base != "timestamp" and (shape.base != "boolean" or node.text.islower())


def _shown(node: Scalar) -> str:
    return describe(literal(node)) if node.at.source.quotable or type(node.text) is Secret else node.noun


def _wrong_type(node: Node, schema: Schema, findings: Findings, label: str) -> Value:
    found = _shown(node) if isinstance(node, Scalar) and not node.is_null else node.noun
    message = f"{label} must be of type '{schema.type.name}', but is {found}"
    if isinstance(node, Map) and len(node.entries) == 1 and node.at.source.quotable:
        sign = "" if node.at.source.yaml_literals else "$"
        if hint := closest(next(iter(node.entries)), [sign + name for name in (*QUERIES, *FUNCTIONS)]):
            message += f"; did you mean the function '{hint}'?"
    notes = secrecy_notes(node.text) if isinstance(node, Scalar) else ()
    findings.add("wrong-type", node.key_at if node.is_null else node.at, message, *notes)
    return INVALID


def _collection(node: Node, schema: Schema, shape: Shape, scope: Scope, label: str, depth: int) -> Value:
    if isinstance(node, Seq) and shape.base == "list":
        entry = schema.entries
        items = [check_value(item, entry, scope, f"an entry of {label}", depth) for item in node.items]
        return tuple([None if item is UNSET else item for item in items])
    if isinstance(node, Seq) and shape.base == "range":
        return _range(node, scope, label)
    if isinstance(node, Map) and shape.base == "map":
        if keys := schema.keys:
            for name in node.entries:
                check_value(node.key(name), keys, scope, f"a key of {label}", depth)
        entry = schema.entries
        entries = (
            (key_of(node, key, scope), check_value(item, entry, scope, f"'{key}' of {label}", depth))
            for key, item in node.entries.items()
        )
        return FrozenMap({key: value for key, value in entries if value is not UNSET})
    if isinstance(node, Map) and shape.base == "complex":
        return _record(node, schema, shape.fields, scope, label, depth)
    return _wrong_type(node, schema, scope.findings, label)


def _range(node: Seq, scope: Scope, label: str) -> Value:
    if len(node.items) != 2:
        scope.findings.add("invalid-value", node.at, f"{label} is a range, so it needs a lower and an upper bound")
        return INVALID
    first, second = node.items
    unbounded = isinstance(second, Scalar) and second.text == "UNBOUNDED"
    low = check_value(first, SCHEMAS["integer"], scope, f"the lower bound of {label}")
    high = "UNBOUNDED" if unbounded else check_value(second, SCHEMAS["integer"], scope, f"the upper bound of {label}")
    if type(low) is int and type(high) is int and low > high:
        scope.findings.add("invalid-value", node.at, f"the lower bound of {label} is above its upper bound")
        return INVALID
    return low, high


def _record(node: Map, schema: Schema, fields: Mapping[str, Definition], scope: Scope, label: str, depth: int) -> Value:
    if not fields:
        return evaluate(node, scope)
    owner = f"data type '{schema.type.name}'"
    written = assignable(node.entries, fields, "property", owner, scope.findings)
    misspelt = misspelt_names(node.entries, fields)
    record = {}
    for name, definition in fields.items():
        given = written.get(name) or definition.default
        field = f"'{name}' of {label}"
        if (
            type(given) is Scalar
            and definition.schema.base == "string"
            and given.kind == "integer"
            and _is_written(given)
        ):
            # OpenStack's parser has a test that refuses this, so the leniency for numbers stops here.
            value = _wrong_type(given, definition.schema, scope.findings, field)
        else:
            value = UNSET if given is None else check_value(given, definition.schema, scope, field, depth)
        if name in misspelt:
            record[name] = INVALID
        elif value is not UNSET:
            record[name] = value
        elif definition.required:
            scope.findings.add(
                missing_code(name), node.key_at, f"{label} lacks the required property '{name}' of {owner}"
            )
    return FrozenMap(record)


def assignable(
    written: Mapping[str, Node], definitions: Mapping[str, Definition], noun: str, owner: str, findings: Findings
) -> Mapping[str, Node]:
    """The assignments that stand, after reporting those that name nothing, are empty, or would change a fixed value."""
    refused = []
    for name, node in written.items():
        definition = definitions.get(name)
        if definition is None:
            findings.unknown(f"unknown-{noun}", node.key_at, f"{owner} has no {noun} '{name}'", name, definitions)
        elif definition.fixed:
            assert definition.default is not None
            message = f"{noun} '{name}' has a fixed value, and cannot be assigned"
            findings.add("fixed-value", node.key_at, message, f"it is fixed at {where(definition.default.at)}")
        elif (
            node.is_null
            and definition.schema.base not in ("nil", "any")
            and (definition.default or not definition.required)
        ):
            findings.add("null-value", node.key_at, f"{noun} '{name}' is empty, and is read as not assigned")
        else:
            continue
        refused.append(name)
    return {name: node for name, node in written.items() if name not in refused} if refused else written


def _is_written(node: Node) -> bool:
    """In a TOSCA file, and not passed in or made by a function."""
    return node.at is not node.key_at and node.at.source.quotable and not node.at.source.is_input


def missing_code(name: str) -> str:
    """ETSI's types require a `description`, which real packages leave out, and which no result depends on."""
    return "missing-description" if name == "description" else "missing-property"


def misspelt_names(written: Collection[str], defined: Collection[str]) -> list[str]:
    """The names that are there only under a wrong spelling. That is one mistake, so their absence must not be another."""
    meant = (closest(name, defined) for name in written if name not in defined)
    return [name for name in meant if name is not None and name not in written]
