"""Equality and order. A literal of no declared type is read as whatever it is compared with."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tosca_potentials.source.tree import kind_of
from tosca_potentials.values.data import Value, text_of
from tosca_potentials.values.scalars import BadValue, ParsedText, Quantity

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "greater_than": operator.gt,
    "greater_or_equal": operator.ge,
    "less_than": operator.lt,
    "less_or_equal": operator.le,
}
_FAMILIES = {str: "string", int: "number", float: "number", bool: "boolean", tuple: "list", type(None): "null"}


class Incomparable(BadValue):
    """A value is not of a type that a comparison or function can take."""


def family(value: Value) -> str:
    """Values of one family compare with each other."""
    if type(value) in _FAMILIES:
        return _FAMILIES[type(value)]
    if isinstance(value, ParsedText):
        return value.family
    return "string" if isinstance(value, str) else "number" if isinstance(value, int | float) else "map"


def number_from(text: str) -> int | float:
    """`text` is an integer or float of YAML 1.2."""
    if kind_of(text) == "integer":
        return int(text, 0 if text[1:2] in ("x", "o") else 10)
    return float(text.replace(".", "") if text[-1].isalpha() else text)


def read_like(model: Value, value: Value) -> Value:
    """`value` in the family of `model`."""
    wanted, given = family(model), family(value)
    if wanted == given:
        return value
    if isinstance(model, Quantity) and given == "number" and value == 0:
        return model.units.quantity(0)
    if given not in ("list", "map", "null"):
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
    raise Incomparable(f"a {wanted} cannot be compared with a {given}")


def aligned(left: Value, right: Value) -> tuple[Value, Value]:
    if isinstance(right, ParsedText) and not isinstance(left, ParsedText):
        return read_like(right, left), right
    return left, read_like(left, right)


def equal(left: Value, right: Value) -> bool:
    left, right = aligned(left, right)
    if isinstance(left, tuple):
        return len(left) == len(right) and all(map(same, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    return bool(left == right)


def same(left: Value, right: Value) -> bool:
    """Equality where values of different types simply differ."""
    try:
        return equal(left, right)
    except Incomparable:
        return False


def ordered(name: str, left: Value, right: Value) -> bool:
    left, right = aligned(left, right)
    if family(left) in ("list", "map", "null", "boolean"):
        raise Incomparable(f"a {family(left)} has no order")
    return ORDERS[name](left, right)
