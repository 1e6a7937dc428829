"""Equality and order of values (TOSCA 2.0 §10.2.2.2, 1.3 §3.6.3).

A literal has no declared type, so it is read in the type of whatever it is compared with.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tosca_potentials.source.tree import kind_of
from tosca_potentials.values.data import Value, text_of
from tosca_potentials.values.scalars import BadValue, ParsedText, Quantity, UntypedQuantity

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "greater_than": operator.gt,
    "greater_or_equal": operator.ge,
    "less_than": operator.lt,
    "less_or_equal": operator.le,
}
_FAMILIES = {str: "string", int: "number", float: "number", bool: "boolean", tuple: "list", type(None): "null"}
FAMILIES_WITHOUT_TEXT = ("list", "map", "null")
_FAMILIES_WITHOUT_ORDER = (*FAMILIES_WITHOUT_TEXT, "boolean", "bytes")


class Incomparable(BadValue):
    """A value is not of a type that a comparison or function can take."""


def family(value: Value) -> str:
    """Names the group of types whose values can be compared with this one, such as "number"."""
    if type(value) in _FAMILIES:
        return _FAMILIES[type(value)]
    if isinstance(value, ParsedText):
        return value.family
    if isinstance(value, str):
        return "string"
    return "number" if isinstance(value, int | float) else "map"


def number_from(text: str) -> int | float:
    """Reads text that is an integer or a float in YAML 1.2."""
    if kind_of(text) == "integer":
        has_prefix = text.startswith(("0x", "0o"))
        return int(text, 0 if has_prefix else 10)
    is_inf_or_nan = text[-1].isalpha()
    return float(text.replace(".", "") if is_inf_or_nan else text)


def read_like(model: Value, value: Value) -> Value:
    """Returns `value` converted to the family of `model`. Raises Incomparable."""
    wanted, given = family(model), family(value)
    if wanted == given:
        return value
    if isinstance(model, Quantity) and given == "number" and value == 0:
        return model.units.quantity(0)
    if given not in FAMILIES_WITHOUT_TEXT:
        text = text_of(value)
        if isinstance(model, ParsedText):
            try:
                return model.like(text)
            except BadValue as error:
                raise Incomparable(str(error)) from None
        if wanted == "string":
            return text
        if wanted == "number" and kind_of(text) in ("integer", "float"):
            return number_from(text)
        if wanted == "boolean" and kind_of(text) == "boolean":
            return text.lower() == "true"
    raise Incomparable(f"{_with_article(wanted)} cannot be compared with {_with_article(given)}")


def aligned(left: Value, right: Value) -> tuple[Value, Value]:
    """Returns two values in one family. Raises Incomparable."""
    if isinstance(left, ParsedText):
        return left, read_like(left, right)
    if isinstance(right, ParsedText):
        return read_like(right, left), right
    if type(left) is UntypedQuantity or type(right) is UntypedQuantity:
        raise Incomparable("no single scalar type gives these units a meaning; compare with a property or an input")
    return left, read_like(left, right)


def equal(left: Value, right: Value) -> bool:
    """Whether two values are equal. Raises Incomparable if they are of types that never are."""
    left, right = aligned(left, right)
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(entry, right[key]) for key, entry in left.items())
    return left == right


def same(left: Value, right: Value) -> bool:
    """Whether two values are equal. Values of different types simply differ."""
    try:
        return equal(left, right)
    except Incomparable:
        return False


def ordered(name: str, left: Value, right: Value) -> bool:
    """Applies the comparison of that name, such as "less_than". Raises Incomparable."""
    left, right = aligned(left, right)
    if family(left) in _FAMILIES_WITHOUT_ORDER:
        raise Incomparable(f"a {family(left)} has no order")
    if isinstance(left, ParsedText) and isinstance(right, ParsedText):
        return ORDERS[name](left.order, right.order)
    return ORDERS[name](left, right)


def in_range(value: Value, bounds: Value) -> bool:
    """Whether a value, or both ends of a range, lie within two bounds (TOSCA 1.3 §3.6.3.1)."""
    if not isinstance(bounds, tuple):
        raise wrong_family(bounds, "list")
    if len(bounds) != 2:
        raise BadValue("it needs a lower and an upper bound")
    lower, upper = bounds
    ends = value if isinstance(value, tuple) else (value,)
    for end in ends:
        if end != "UNBOUNDED" and not ordered("greater_or_equal", end, lower):
            return False
        if upper != "UNBOUNDED" and (end == "UNBOUNDED" or not ordered("less_or_equal", end, upper)):
            return False
    return True


def wrong_family(value: Value, *wanted: str) -> Incomparable:
    """Makes the error for an argument that is of none of the wanted families."""
    return Incomparable(f"it needs a {' or '.join(wanted)}, not {_with_article(family(value))}")


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
