"""Expressions and their evaluation (TOSCA 2.0 §10.1). The functions and constraints of 1.x are turned into these.

An expression gives a known value, UNSET, or a Pending that says what it waits for.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, items_of
from tosca_potentials.values.call_checks import check_argument_types
from tosca_potentials.values.comparison import ORDERS, number_from, same
from tosca_potentials.values.data import (
    INVALID,
    UNSET,
    FrozenMap,
    Pending,
    Secret,
    SecretInt,
    Unset,
    Value,
    WrittenFloat,
    call_expression,
    dependencies_of,
    describe,
    is_secret,
    leaves,
)
from tosca_potentials.values.functions import ARITHMETIC, COMPARISONS, FUNCTIONS, QUERIES
from tosca_potentials.values.limits import check_result
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue, Quantity, Units, UntypedQuantity, split_scalar
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

_LOGIC = ("and", "or", "not", "xor")
_READING_LITERALS_AS_SCALARS = {*COMPARISONS, *ARITHMETIC}


class Call(Node):
    """A call of a function. Its name has no dollar sign."""

    __slots__ = ("arguments", "name")

    def __init__(self, name: str, arguments: Sequence[Node], at: Span, key_at: Span | None = None) -> None:
        self.name = name
        self.arguments = arguments
        self.at = at
        self.key_at = key_at or at


class Constant(Node):
    """A value that is already worked out, standing in a tree."""

    __slots__ = ("value",)

    def __init__(self, value: Value, at: Span, key_at: Span | None = None) -> None:
        self.value = value
        self.at = at
        self.key_at = key_at or at


class MapOrCall(Map):
    """A function in another version's spelling. By the standard it is a map, unless its declared type rules that out."""

    __slots__ = ("call",)

    def __init__(self, entries: dict[str, Node], at: Span, key_at: Span, call: Call) -> None:
        super().__init__(entries, at, key_at)
        self.call = call


class MapOrValue(Map):
    """The long form `{value: ...}` of a 1.x attribute assignment. It is a map, unless its declared type rules that out."""

    __slots__ = ()


class NeedsContext(Exception):
    """An expression reads the service, which is not built yet."""


class Scope:
    """Answers what an expression asks of its surroundings. This one knows no service; the model's subclass does."""

    __slots__ = ("findings",)

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    def query(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        """Evaluates a function that reads the service, or a custom one."""
        raise NeedsContext

    def check_later(self, clause: Node, value: Value, node: Node, label: str) -> None:
        """Sets aside a validation clause that reads other values, until they all have theirs."""
        raise NeedsContext

    def units_with(self, names: Collection[str], call: Call) -> Units | None:
        """Returns the units of the scalar type that has all these unit names, if the call's file knows just one."""
        return None

    def is_untyped_input(self, expression: Node) -> bool:
        """Whether an expression reads an input that declares no type."""
        return False


def evaluate(node: Node, scope: Scope, current: Value = UNSET) -> Value:
    """Returns the value of an expression of no declared type. `current` is what `$value` stands for."""
    if isinstance(node, Scalar):
        return literal(node)
    if isinstance(node, Call):
        arguments = tuple([evaluate(argument, scope, current) for argument in node.arguments])
        if node.name in FUNCTIONS:
            return _call_builtin(node, arguments, scope)
        if node.name in QUERIES and SecretInt in map(type, arguments):
            arguments = tuple([int(step) if isinstance(step, SecretInt) else step for step in arguments])
        if node.name == "value":
            return _current_value(current, arguments, node, scope.findings)
        return scope.query(node, arguments)
    if isinstance(node, Seq):
        return tuple([evaluate(item, scope, current) for item in node.items])
    if isinstance(node, Map):
        entries = node.entries.items()
        return FrozenMap({key_of(node, key, scope): evaluate(entry, scope, current) for key, entry in entries})
    assert isinstance(node, Constant)
    return node.value


def _call_builtin(call: Call, arguments: tuple[Value, ...], scope: Scope) -> Value:
    """Applies a function that needs nothing but its arguments, and reports its failure."""
    try:
        if call.name in ARITHMETIC or (call.name in ORDERS and _are_untyped_scalars(arguments, call, scope)):
            arguments = _with_known_units(arguments, call, scope)
        if Quantity in map(type, arguments):
            _check_case_of_units(call, arguments, scope.findings)
        result = apply(call.name, arguments)
        if type(result) is Pending:
            check_argument_types(call.name, arguments)
        return result
    except BadValue as error:
        code = "limit-exceeded" if isinstance(error, OverLimit) else "invalid-function"
        shown = ", ".join(describe(argument, 40) for argument in arguments[:4])
        scope.findings.add(code, call.at, f"cannot evaluate {call.name} of {shown}: {error}")
        return INVALID


def _are_untyped_scalars(operands: tuple[Value, ...], call: Call, scope: Scope) -> bool:
    """Whether all operands are texts such as `10 GB` that nothing declares to be strings. As strings, 10 is below 9."""
    if not all(isinstance(operand, str) and split_scalar(operand) for operand in operands):
        return False
    return all(isinstance(argument, Scalar) or scope.is_untyped_input(argument) for argument in call.arguments)


def _check_case_of_units(call: Call, arguments: tuple[Value, ...], findings: Findings) -> None:
    """Reports the literals that are read in the units of a scalar among the arguments, but not in their letter case."""
    if call.name not in _READING_LITERALS_AS_SCALARS:
        return
    units = next(argument.units for argument in arguments if isinstance(argument, Quantity))
    for argument in call.arguments:
        for written in items_of(argument):
            if isinstance(written, Scalar):
                check_case_of_unit(written.text, units, written.at, findings)


def check_case_of_unit(text: str, units: Units, at: Span, findings: Findings) -> None:
    """Reports an operand such as `16 gb`, whose unit is in the wrong letter case."""
    if unit := units.case_correction(text):
        findings.add("unit-case", at, f"{describe(text)} has its unit in the wrong letter case; write '{unit}'")


def _with_known_units(operands: tuple[Value, ...], call: Call, scope: Scope) -> tuple[Value, ...]:
    """Gives literals such as `2 GB` a scalar type, if only one of the file's types has their units.

    Otherwise they take their type from another operand, or from the property that the result is assigned to.
    """
    if any(isinstance(operand, Quantity) for operand in operands) or dependencies_of(operands):
        return operands
    names: list[str] = []
    for operand in operands:
        if isinstance(operand, UntypedQuantity):
            names += operand.amounts
        elif isinstance(operand, str) and (parts := split_scalar(operand)):
            _, unit = parts
            names.append(unit)
    units = scope.units_with(names, call) if names else None
    if units is None:
        return operands
    return tuple([units.parse(operand) if isinstance(operand, str) else operand for operand in operands])


def _current_value(current: Value, steps: tuple[Value, ...], call: Call, findings: Findings) -> Value:
    """Evaluates `$value` (§10.2.1.5). Where a clause is checked with no value at hand, the result keeps its type."""
    if current is UNSET:
        findings.add("invalid-function", call.at, "$value has a meaning only in a validation clause")
        return INVALID
    if not isinstance(current, Pending) or current.schema is None:
        # A clause may test for an entry that is not there, so that is no mistake.
        for step in steps:
            current = entry_at(current, step)
        return current
    part, schema = nested_value(current, steps, current.schema, call, findings)
    if part is INVALID:
        return INVALID
    return Pending(call_expression("value", steps) if steps else "$value", dependencies_of(part), schema)


def key_of(node: Map, written: str, scope: Scope) -> str:
    """Returns a key of a map, which a function may give (§10.1). One that is not known yet, or secret, stays as written."""
    key = node.odd_keys.get(written) if node.odd_keys else None
    value = evaluate(key, scope) if isinstance(key, Call) else None
    return value if type(value) is str else written


def literal(node: Scalar) -> Value:
    """Returns the value of a YAML scalar of no declared type."""
    kind, text = node.kind, node.text
    if kind == "string":
        return text
    if kind == "integer" and isinstance(text, Secret):
        secret = SecretInt(number_from(text))
        secret.text = text
        return secret
    if kind == "integer":
        return number_from(text)
    if kind == "float":
        number = WrittenFloat(number_from(text))
        number.text = text
        return number
    return None if kind == "null" else text.lower() == "true"


def apply(name: str, arguments: tuple[Value, ...]) -> Value:
    """Applies a built-in function to values that may be unset, secret or not known yet. Raises BadValue."""
    function = FUNCTIONS[name]
    if name in _LOGIC:
        arguments = tuple([False if argument is UNSET else argument for argument in arguments])
        if name == "and" and any(argument is False for argument in arguments):
            return False
        if name == "or" and any(argument is True for argument in arguments):
            return True
    elif Unset in map(type, arguments):
        return False if function.result == "boolean" else UNSET
    if waits := dependencies_of(arguments):
        if name == "valid_values" and _is_among_known_entries(*arguments):
            return True
        check_result(arguments)
        joins_strings = name == "concat" and any(isinstance(argument, str) for argument in arguments)
        schema = SCHEMAS["string" if joins_strings else function.result]
        return Pending(call_expression(name, arguments), waits, schema)
    if function.result != "boolean" and any(leaf is UNSET for leaf in leaves(arguments)):
        return UNSET
    result = function.apply(*arguments)
    if isinstance(result, str) and name not in ARITHMETIC and any(map(is_secret, leaves(arguments))):
        check_result(arguments)
        return Secret(result, call_expression(name, arguments))
    return result


def _is_among_known_entries(value: Value, allowed: Value) -> bool:
    """Whether a value is in a list, whatever the entries that are not known yet turn out to be."""
    if not isinstance(allowed, tuple) or dependencies_of(value):
        return False
    return any(same(value, entry) for entry in allowed if not dependencies_of(entry))


def nested_value(
    value: Value, steps: Sequence[Value], schema: Schema, call: Call, findings: Findings
) -> tuple[Value, Schema]:
    """Follows keys and indexes into a value, and returns the part that they lead to, with its schema.

    The steps are checked against the schema even if the value is not known yet.
    """
    for step in steps:
        part_schema = _schema_at(schema, step, call, findings)
        if part_schema is None:
            return INVALID, ANY
        if type(step) is int and (isinstance(value, tuple) or schema.base in ("list", "range")):
            if step < 0:
                findings.add("invalid-path", call.at, f"the index {step} is negative; the first entry has the index 0")
                return INVALID, ANY
            if isinstance(value, tuple) and step >= len(value):
                message = f"there is no entry at index {step}: the list has {counted(len(value), 'item')}"
                findings.add("invalid-path", call.at, message)
                return INVALID, ANY
        elif schema.base == "any" and not _may_have_part(value, step):
            findings.add("invalid-path", call.at, f"{describe(value)} has no part {describe(step)}")
            return INVALID, ANY
        value, schema = entry_at(value, step), part_schema
    return value, schema


def _may_have_part(value: Value, step: Value) -> bool:
    """Whether a step that is not an index of a list can apply to a value of no declared type."""
    return value is None or isinstance(value, dict | Pending | Unset) or isinstance(step, Pending)


def _schema_at(schema: Schema, step: Value, call: Call, findings: Findings) -> Schema | None:
    """Returns the schema of the part at a key or index, or None after reporting that there can be no such part."""
    if isinstance(step, Pending):
        return schema.entries
    fields = schema.type.shape.fields
    if schema.base == "complex" and fields:
        if isinstance(step, str) and step in fields:
            return fields[step].schema
        message = f"data type '{schema.type.name}' has no property {describe(step)}"
        findings.unknown("unknown-property", call.at, message, describe(step).strip("'"), fields)
        return None
    if schema.base in ("any", "map", "complex") or (schema.base in ("list", "range") and type(step) is int):
        return schema.entries
    findings.add("invalid-path", call.at, f"a value of type '{schema.type.name}' has no part {describe(step)}")
    return None


def entry_at(value: Value, step: Value) -> Value:
    """Returns what a map or list holds at a key or index, or UNSET if it holds nothing there."""
    if isinstance(step, Pending):
        return Pending(None, dependencies_of((value, step))) if dependencies_of(value) else step
    if isinstance(value, dict):
        return value.get(str(step), UNSET)
    if isinstance(value, tuple) and type(step) is int:
        return value[step] if 0 <= step < len(value) else UNSET
    return value if isinstance(value, Pending) else UNSET


def children(node: Node) -> Sequence[Node]:
    """Returns the arguments of a call, the items of a list, or the values of a map."""
    if isinstance(node, Call):
        return node.arguments
    if isinstance(node, Seq):
        return node.items
    return list(node.entries.values()) if isinstance(node, Map) else ()


def calls_in(node: Node) -> Iterator[Call]:
    """Yields every call in an expression, the outer ones first."""
    if isinstance(node, Call):
        yield node
    for child in children(node):
        yield from calls_in(child)


def is_current_value(node: Node) -> bool:
    """Whether an expression is just `$value`."""
    return isinstance(node, Call) and node.name == "value" and not node.arguments


def expression_data(node: Node) -> Value:
    """Returns an expression as data in TOSCA 2.0 spelling, with nothing evaluated."""
    if isinstance(node, Call):
        return call_expression(node.name, tuple(map(expression_data, node.arguments)))
    if isinstance(node, Seq):
        return tuple(map(expression_data, node.items))
    if isinstance(node, Map):
        return FrozenMap({key: expression_data(entry) for key, entry in node.entries.items()})
    assert isinstance(node, Scalar | Constant)
    return literal(node) if isinstance(node, Scalar) else node.value
