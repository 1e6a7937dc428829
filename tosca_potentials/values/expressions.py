"""Expressions and their three-valued evaluation. Every TOSCA version is lowered to these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.call_checks import check_argument_types
from tosca_potentials.values.comparison import number_from, same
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
from tosca_potentials.values.functions import BYTES_PER_ITEM, FUNCTIONS, QUERIES, check_size
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

_MAX_DEPTH = 400


class Call(Node):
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

    def __init__(self, entries: dict[str, Node], at: Span, key_at: Span, call: Node) -> None:
        super().__init__(entries, at, key_at)
        self.call = call


class NeedsContext(Exception):
    """The expression reads the service, which is not there yet."""


class Scope:
    """Where an expression is evaluated. This one knows no service; the model's scopes do."""

    __slots__ = ("findings",)

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    def query(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        raise NeedsContext

    def check_later(self, clause: Node, value: Value, node: Node, label: str) -> None:
        """A validation clause that reads other values must wait until they all have theirs."""
        raise NeedsContext


def evaluate(node: Node, scope: Scope, current: Value = UNSET) -> Value:
    """The value of an expression of no declared type. `current` is what `$value` stands for."""
    if isinstance(node, Scalar):
        return literal(node)
    if isinstance(node, Call):
        arguments = tuple([evaluate(argument, scope, current) for argument in node.arguments])
        if node.name in QUERIES and SecretInt in map(type, arguments):
            arguments = tuple([int(step) if type(step) is SecretInt else step for step in arguments])
        if node.name == "value":
            if current is UNSET:
                scope.findings.add("invalid-function", node.at, "$value has a meaning only in a validation clause")
                return INVALID
            return _part_of(current, arguments, node, scope.findings)
        if node.name not in FUNCTIONS:
            return scope.query(node, arguments)
        try:
            result = apply(node.name, arguments)
            if type(result) is Pending:
                check_argument_types(FUNCTIONS[node.name].apply, arguments)
            return result
        except BadValue as error:
            code = "limit-exceeded" if isinstance(error, OverLimit) else "invalid-function"
            shown = ", ".join(describe(argument, 40) for argument in arguments[:4])
            scope.findings.add(code, node.at, f"cannot evaluate {node.name} of {shown}: {error}")
            return INVALID
    if isinstance(node, Seq):
        return tuple([evaluate(item, scope, current) for item in node.items])
    if isinstance(node, Map):
        return FrozenMap(
            {key_of(node, key, scope): evaluate(item, scope, current) for key, item in node.entries.items()}
        )
    assert isinstance(node, Constant)
    return node.value


def _part_of(current: Value, steps: tuple[Value, ...], call: Call, findings: Findings) -> Value:
    """What `$value` gives. Where a clause is checked with no value at hand, it keeps the type."""
    if type(current) is not Pending or current.schema is None:
        return dig(current, steps, ANY, call, findings)[0]
    part, schema = dig(current, steps, current.schema, call, findings)
    return (
        part if part is INVALID else Pending(call_expression("value", steps) if steps else "$value", part.waits, schema)
    )


def key_of(node: Map, written: str, scope: Scope) -> str:
    """TOSCA 2.0 §10.1: a function may give a key. One that is not known yet, or is secret, stays as it is written."""
    key = node.odd_keys.get(written) if node.odd_keys else None
    value = evaluate(key, scope) if isinstance(key, Call) else None
    return value if type(value) is str else written


def literal(node: Scalar) -> Value:
    kind = node.kind
    if kind == "string":
        return node.text
    if kind == "integer" and type(node.text) is not Secret:
        return number_from(node.text)
    if kind in ("integer", "float"):
        number: Value = (SecretInt if kind == "integer" else WrittenFloat)(number_from(node.text))
        number.text = node.text
        return number
    return None if kind == "null" else node.text.lower() == "true"


def apply(name: str, arguments: tuple[Value, ...]) -> Value:
    """A built-in function of values that may be unset, secret or not known yet. Raises BadValue."""
    function = FUNCTIONS[name]
    if name in ("and", "or", "not", "xor"):
        arguments = tuple(False if argument is UNSET else argument for argument in arguments)
        if name in ("and", "or") and any(argument is (name == "or") for argument in arguments):
            return name == "or"
    elif Unset in map(type, arguments):
        return False if function.result == "boolean" else UNSET
    if waits := dependencies_of(arguments):
        if name == "valid_values" and _is_listed(*arguments):
            return True
        texts = name == "concat" and any(isinstance(argument, str) for argument in arguments)
        check_result(arguments)
        return Pending(call_expression(name, arguments), waits, SCHEMAS["string" if texts else function.result])
    if function.result != "boolean" and any(leaf is UNSET for leaf in leaves(arguments)):
        return UNSET
    result = function.apply(*arguments)
    if isinstance(result, str) and any(map(is_secret, leaves(arguments))):
        check_result(arguments)
        return Secret(result, call_expression(name, arguments))
    return result


def _is_listed(value: Value, allowed: Value) -> bool:
    """Whatever the entries that are not known yet turn out to be."""
    known = [each for each in allowed if not dependencies_of(each)] if isinstance(allowed, tuple) else []
    return not dependencies_of(value) and any(same(value, each) for each in known)


def check_result(value: Value) -> None:
    """Values that each hold the one before twice grow exponentially without any function building them."""
    if isinstance(value, tuple | dict):
        check_size(_size(value, 0, {}))


def _size(value: Value, depth: int, known: dict[int, int]) -> int:
    """Roughly the bytes of a value written out."""
    if isinstance(value, Pending | Secret):
        return _size(value.expression, depth + 1, known)
    if not isinstance(value, tuple | dict):
        return len(value) if isinstance(value, str) else 0
    if depth > _MAX_DEPTH:
        raise OverLimit(f"the result is nested deeper than {_MAX_DEPTH} levels")
    if id(value) not in known:
        members = value.values() if isinstance(value, dict) else value
        known[id(value)] = BYTES_PER_ITEM * len(value) + sum([_size(part, depth + 1, known) for part in members])
    return known[id(value)]


def dig(value: Value, steps: Sequence[Value], schema: Schema, call: Call, findings: Findings) -> tuple[Value, Schema]:
    """The part of a value that keys and indexes lead to, and its schema. Names are checked even if it is not known."""
    for step in steps:
        fields = schema.type.shape.fields
        if type(step) is Pending:
            schema = schema.entries
        elif schema.base == "complex" and fields:
            if step not in fields:
                message = f"data type '{schema.type.name}' has no property {describe(step)}"
                findings.unknown("unknown-property", call.at, message, str(step), fields)
                return INVALID, ANY
            schema = fields[step].schema
        elif schema.base in ("any", "map", "complex") or (schema.base in ("list", "range") and type(step) is int):
            schema = schema.entries
        else:
            findings.add("invalid-path", call.at, f"a value of type '{schema.type.name}' has no part {describe(step)}")
            return INVALID, ANY
        value = entry_at(value, step)
    return value, schema


def entry_at(value: Value, step: Value) -> Value:
    """What a map or list holds at a key or index."""
    if type(step) is Pending:
        return Pending(None, dependencies_of((value, step))) if dependencies_of(value) else step
    if isinstance(value, dict):
        return value.get(step, value.get(str(step), UNSET))
    if isinstance(value, tuple) and type(step) is int:
        return value[step] if 0 <= step < len(value) else UNSET
    return value if type(value) is Pending else UNSET


def children(node: Node) -> Sequence[Node]:
    if isinstance(node, Call):
        return node.arguments
    return node.items if isinstance(node, Seq) else list(node.entries.values()) if isinstance(node, Map) else ()


def calls_in(node: Node) -> Iterator[Call]:
    if isinstance(node, Call):
        yield node
    for part in children(node):
        yield from calls_in(part)


def expression_data(node: Node) -> Value:
    """An expression as data in TOSCA 2.0 spelling, with nothing evaluated."""
    if isinstance(node, Call):
        return call_expression(node.name, tuple(map(expression_data, node.arguments)))
    if isinstance(node, Seq):
        return tuple(map(expression_data, node.items))
    if isinstance(node, Map):
        return FrozenMap({key: expression_data(item) for key, item in node.entries.items()})
    assert isinstance(node, Scalar | Constant)
    return literal(node) if isinstance(node, Scalar) else node.value
