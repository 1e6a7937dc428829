"""The built-in functions that need nothing but their arguments (TOSCA 2.0 §10.2.2 to §10.2.5)."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from tosca_potentials.diagnostics.suggestions import closest, did_you_mean
from tosca_potentials.values.comparison import ORDERS, Incomparable, aligned, equal, family, ordered, same
from tosca_potentials.values.data import SecretInt, Value, text_of, to_plain
from tosca_potentials.values.patterns import OverLimit, fits_json_schema, matches
from tosca_potentials.values.scalars import SCALAR_UNITS, Amount, BadValue, Quantity, exact

MAX_RESULT_BYTES = 16 * 2**20
BYTES_PER_ITEM = 32
MANY = 1 << 30


class Function(NamedTuple):
    fewest: int
    most: int
    result: str
    """The result's built-in type, or "any"."""
    apply: Callable[..., Value]


def check_size(size: int) -> None:
    if size > MAX_RESULT_BYTES:
        raise OverLimit(f"the result is larger than the limit of {MAX_RESULT_BYTES >> 20} MiB")


def _need(value: Value, *families: str) -> Value:
    if family(value) not in families:
        raise Incomparable(f"it needs a {' or '.join(families)}, not a {family(value)}")
    return value


def _text(value: Value) -> str:
    if family(value) in ("list", "map", "null"):
        _need(value, "string")
    return text_of(value)


def _entries(collection: Value) -> Value:
    return tuple(collection.values()) if isinstance(collection, dict) else _need(collection, "list", "map")


def _keys(collection: Value) -> Value:
    return tuple(_need(collection, "map"))


def _has(members: Callable[[Value], Value], quantifier: Callable[..., bool], collection: Value, wanted: Value) -> bool:
    present = members(collection)
    return quantifier(any(same(member, each) for member in present) for each in _need(wanted, "list"))


def _in_range(value: Value, bounds: Value) -> bool:
    if len(_need(bounds, "list")) != 2:
        raise BadValue("it needs a lower and an upper bound")
    low, high = bounds
    return all(
        high == "UNBOUNDED"
        if end == "UNBOUNDED"
        else ordered("greater_or_equal", end, low) and (high == "UNBOUNDED" or ordered("less_or_equal", end, high))
        for end in (value if isinstance(value, tuple) else (value,))
    )


def _holds_part(place: str, whole: Value, part: Value) -> bool:
    if isinstance(_need(whole, "string", "list"), str):
        text = _text(part)
        return bool(
            text in whole if place == "any" else (whole.startswith if place == "start" else whole.endswith)(text)
        )
    last = len(whole) - len(_need(part, "list"))
    starts = range(last + 1) if place == "any" else [0 if place == "start" else last]
    return last >= 0 and any(same(whole[start : start + len(part)], part) for start in starts)


def _concat(*parts: Value) -> Value:
    if isinstance(parts[0], tuple):
        check_size(BYTES_PER_ITEM * sum(len(_need(part, "list")) for part in parts))
        return tuple(item for part in parts for item in part)
    return _join(parts)


def _join(parts: Value, delimiter: Value = "") -> str:
    texts, between = [_text(part) for part in _need(parts, "list")], _text(delimiter)
    check_size(sum(map(len, texts)) + len(between) * len(texts))
    return between.join(texts)


def _token(text: Value, separators: Value, index: Value) -> str:
    if not _need(separators, "string"):
        raise BadValue("it needs at least one separator")
    tokens = re.split(f"[{re.escape(separators)}]", _text(text))
    if type(index) not in (int, SecretInt) or not 0 <= index < len(tokens):
        raise BadValue("the string has no token with that index")
    return tokens[index]


def _union(*lists: Value) -> Value:
    return tuple({(family(item), item): item for items in lists for item in _need(items, "list")}.values())


def _intersection(*lists: Value) -> Value:
    common = set.intersection(*({(family(item), item) for item in _need(items, "list")} for items in lists))
    return tuple(item for item in _union(lists[0]) if (family(item), item) in common)


def _operand(value: Value) -> Value:
    """A literal such as `2 GB` has no declared type to give it units, so the standard ones are tried."""
    if isinstance(value, str):
        for units in SCALAR_UNITS.values():
            try:
                return units.parse(value)
            except BadValue:
                continue
    return value if isinstance(value, Quantity) else _need(value, "number")


def _amount(value: Value) -> Amount:
    return value.amount if isinstance(value, Quantity) else exact(_need(value, "number"))


def _number(amount: Amount, operands: tuple[Value, ...], integral: bool = True) -> Value:
    """An exact result, in the type of its operands."""
    if not -(10**300) < amount < 10**300:
        raise BadValue("the result is too large")
    if scalar := next((operand for operand in operands if isinstance(operand, Quantity)), None):
        return scalar.units.quantity(amount, scalar)
    return int(amount) if integral and all(isinstance(operand, int) for operand in operands) else float(amount)


def _add(sign: int, *terms: Value) -> Value:
    model = _operand(next((term for term in terms if isinstance(term, Quantity)), terms[0]))
    first, *rest = (_amount(aligned(model, term)[1] if isinstance(model, Quantity) else term) for term in terms)
    return _number(first + sign * sum(rest), (model, *terms))


def _product(first: Value, *factors: Value) -> Value:
    operands = (_operand(first), *(_need(factor, "number") for factor in factors))
    return _number(math.prod(map(_amount, operands)), operands)


def _divide(remainder: bool, dividend: Value, divisor: Value) -> Value:
    if _need(divisor, "number") == 0:
        raise BadValue("it divides by zero")
    operands = _operand(dividend), divisor
    top, bottom = map(_amount, operands)
    return _number(top % bottom if remainder else Fraction(top) / bottom, operands, integral=remainder)


def _rounded(how: Callable[[Amount], int], number: Value) -> int:
    return how(exact(_need(number, "number")))


def _test(apply: Callable[..., bool]) -> Function:
    return Function(2, 2, "boolean", apply)


FUNCTIONS: dict[str, Function] = {
    "not": Function(1, 1, "boolean", lambda value: not _need(value, "boolean")),
    "and": Function(1, MANY, "boolean", lambda *values: all(_need(value, "boolean") for value in values)),
    "or": Function(1, MANY, "boolean", lambda *values: any(_need(value, "boolean") for value in values)),
    "xor": _test(lambda left, right: _need(left, "boolean") != _need(right, "boolean")),
    "equal": _test(equal),
    **{name: _test(partial(ordered, name)) for name in ORDERS},
    "in_range": _test(_in_range),
    "valid_values": _test(lambda value, allowed: any(same(value, each) for each in _need(allowed, "list"))),
    "matches": _test(lambda text, pattern: matches(_text(text), _text(pattern))),
    "schema": _test(lambda value, schema: fits_json_schema(to_plain(value, reveal=True), to_plain(schema))),
    "has_prefix": _test(partial(_holds_part, "start")),
    "has_suffix": _test(partial(_holds_part, "end")),
    "contains": _test(partial(_holds_part, "any")),
    "has_entry": _test(lambda collection, entry: _has(_entries, any, collection, (entry,))),
    "has_key": _test(lambda collection, key: _has(_keys, any, collection, (key,))),
    "has_all_entries": _test(partial(_has, _entries, all)),
    "has_all_keys": _test(partial(_has, _keys, all)),
    "has_any_entry": _test(partial(_has, _entries, any)),
    "has_any_key": _test(partial(_has, _keys, any)),
    "length": Function(1, 1, "integer", lambda value: len(_need(value, "string", "list", "map"))),
    "concat": Function(1, MANY, "any", _concat),
    "join": Function(1, 2, "string", _join),
    "token": Function(3, 3, "string", _token),
    "union": Function(1, MANY, "list", _union),
    "intersection": Function(1, MANY, "list", _intersection),
    "sum": Function(1, MANY, "any", partial(_add, 1)),
    "difference": Function(2, 2, "any", partial(_add, -1)),
    "product": Function(1, MANY, "any", _product),
    "quotient": Function(2, 2, "any", partial(_divide, False)),
    "remainder": Function(2, 2, "any", partial(_divide, True)),
    # §10.2.5.6 rounds a half down.
    "round": Function(1, 1, "integer", partial(_rounded, lambda amount: math.ceil(amount - Fraction(1, 2)))),
    "floor": Function(1, 1, "integer", partial(_rounded, math.floor)),
    "ceil": Function(1, 1, "integer", partial(_rounded, math.ceil)),
}

QUERIES: dict[str, tuple[int, int]] = {
    "value": (0, MANY),
    "get_input": (1, MANY),
    "get_property": (2, MANY),
    "get_attribute": (2, MANY),
    "get_artifact": (2, MANY),
    "get_operation_output": (4, 5),
    "get_nodes_of_type": (1, 1),
    "node_index": (0, 0),
    "relationship_index": (0, 0),
    "available_allocation": (2, MANY),
}
"""The functions that read the service, with their fewest and most arguments."""


def misspelling(name: str) -> str | None:
    """The complaint about an undefined custom function whose name is too near a built-in one to be meant."""
    hint = closest(name, [*QUERIES, *FUNCTIONS], 1 + (len(name) > 9)) if len(name) > 5 else None
    return hint and did_you_mean(f"there is no function '${name}'", f"${hint}")
