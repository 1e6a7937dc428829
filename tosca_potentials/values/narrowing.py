"""Gives a checked value the Python type that its TOSCA type promises.

These are for values that have passed type checking and are known, such as the properties of a policy.
A value of another type is a fault in the program, not in the template, so each raises TypeError.
"""

from __future__ import annotations

from typing import TypeVar

from tosca_potentials.values.data import FrozenMap, Value

T = TypeVar("T")


def as_string(value: Value) -> str:
    return _checked(value, str)


def as_optional_string(value: Value) -> str | None:
    return None if value is None else as_string(value)


def as_boolean(value: Value) -> bool:
    return _checked(value, bool)


def as_integer(value: Value) -> int:
    return _checked(value, int)


def as_number(value: Value) -> int | float:
    return value if isinstance(value, float) else as_integer(value)


def as_list(value: Value) -> tuple[Value, ...]:
    return _checked(value, tuple)


def as_strings(value: Value) -> tuple[str, ...]:
    return tuple(as_string(entry) for entry in as_list(value))


def as_map(value: Value) -> FrozenMap:
    return _checked(value, FrozenMap)


def _checked(value: Value, wanted: type[T]) -> T:
    if not isinstance(value, wanted):
        raise TypeError(f"expected a value of type {wanted.__name__}, not {type(value).__name__}")
    return value
