"""Checks a call whose arguments are known only by their types, by trying it on sample values of those types."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.values.comparison import Incomparable, ordered, read_like
from tosca_potentials.values.data import UNSET, FrozenMap, Pending, Value, dependencies_of, text_of
from tosca_potentials.values.functions import FUNCTIONS
from tosca_potentials.values.scalars import BadValue, ParsedText
from tosca_potentials.values.schemas import ANY, Schema
from tosca_potentials.values.special_types import Bytes, Timestamp, Version

_SAMPLES: dict[str, Value] = {
    "integer": 1,
    "float": 1.0,
    "boolean": True,
    "bytes": Bytes("", b""),
    "version": Version("1.0", ()),
    "timestamp": Timestamp("2000-01-01", 0),
    "list": (),
    "range": (1, 1),
    "map": FrozenMap(),
    "complex": FrozenMap(),
}


class _UnknownType(Exception):
    """An argument has no known type, so nothing can be said about the call."""


def sample_value(schema: Schema) -> Value:
    """Returns some value of a type. Returns None for no type, and for a string, which may be read as whatever it meets."""
    units = schema.type.shape.units
    return units.quantity(1) if units else _SAMPLES.get(schema.base)


def check_argument_types(name: str, arguments: tuple[Value, ...]) -> None:
    """Raises BadValue if a built-in function could not succeed, whatever its unknown arguments turn out to be."""
    errors = []
    for text in _sample_strings(arguments):
        try:
            FUNCTIONS[name].apply(*[_with_samples(argument, text) for argument in arguments])
        except Incomparable as error:
            errors.append(error)
        except (_UnknownType, BadValue):
            break
        else:
            break
    else:
        raise errors[0]
    if name == "in_range":
        _check_bounds(*arguments)


def _sample_strings(arguments: tuple[Value, ...]) -> Iterator[str]:
    """Yields what an unknown string may hold: a number, a scalar, a Boolean, or the like of another argument."""
    yield from ("1", "1 B", "true")
    for argument in arguments[:2]:
        other = sample_value(argument.schema) if isinstance(argument, Pending) and argument.schema else argument
        if isinstance(other, str | ParsedText):
            yield text_of(other)
    yield from ("1.0", "2000-01-01")


def _with_samples(value: Value, text: str) -> Value:
    """Replaces each unknown part of a value by a sample of its type, and each unknown string by `text`."""
    if isinstance(value, tuple):
        return tuple([_with_samples(entry, text) for entry in value])
    if value is UNSET:
        raise _UnknownType
    if not isinstance(value, Pending):
        return value
    schema = value.schema or ANY
    sample = text if schema.base == "string" else sample_value(schema)
    if sample is None:
        raise _UnknownType
    return sample


def _check_bounds(subject: Value, bounds: Value) -> None:
    """Raises BadValue if the bounds of `in_range` are the wrong way round, so that no value can pass."""
    if not isinstance(bounds, tuple) or len(bounds) != 2 or "UNBOUNDED" in bounds or dependencies_of(bounds):
        return
    lower, upper = bounds
    sample = sample_value(subject.schema) if isinstance(subject, Pending) and subject.schema else None
    if isinstance(sample, ParsedText):
        lower, upper = read_like(sample, lower), read_like(sample, upper)
    elif sample is None and not (isinstance(lower, int | float) and isinstance(upper, int | float)):
        return
    else:
        lower, upper = read_like(0, lower), read_like(0, upper)
    if ordered("greater_than", lower, upper):
        raise BadValue("the lower bound is above the upper bound, so no value can pass")
