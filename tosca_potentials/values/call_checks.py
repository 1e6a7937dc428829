"""Checks a call whose arguments are known only by their types, by trying it on stand-ins."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from tosca_potentials.values.comparison import Incomparable
from tosca_potentials.values.data import UNSET, FrozenMap, Pending, Value, text_of
from tosca_potentials.values.scalars import BadValue, ParsedText, Timestamp, Version
from tosca_potentials.values.schemas import ANY, Schema

_STAND_INS: dict[str, Value] = {
    "integer": 1,
    "float": 1.0,
    "boolean": True,
    "version": Version("1.0", ()),
    "timestamp": Timestamp("2000-01-01", 0),
    "list": (),
    "range": (1, 1),
    "map": FrozenMap(),
    "complex": FrozenMap(),
}


class _Untyped(Exception):
    pass


def sample_value(schema: Schema) -> Value:
    """Some value of a type. None for a string, which may be read as whatever it meets, and for no type."""
    units = schema.type.shape.units
    return units.quantity(1) if units else _STAND_INS.get(schema.base)


def check_argument_types(function: Callable[..., Value], arguments: tuple[Value, ...]) -> None:
    """Raises Incomparable if the function would refuse these arguments whatever their values turn out to be."""
    refusals = []
    for text in _texts(arguments):
        try:
            function(*_filled(arguments, text))
        except Incomparable as refusal:
            refusals.append(refusal)
        except (_Untyped, BadValue):
            return
        else:
            return
    raise refusals[0]


def _texts(arguments: tuple[Value, ...]) -> Iterator[str]:
    """What a string may hold: a number, a size, a Boolean, or the like of another argument."""
    yield from ("1", "1 B", "true")
    for argument in arguments[:2]:
        other = sample_value(argument.schema) if type(argument) is Pending and argument.schema else argument
        if isinstance(other, str | ParsedText):
            yield text_of(other)
    yield from ("1 s", "1 Hz", "1 bps", "1.0", "2000-01-01")


def _filled(value: Value, text: str) -> Value:
    if isinstance(value, tuple):
        return tuple([_filled(item, text) for item in value])
    if value is UNSET:
        raise _Untyped
    if type(value) is not Pending:
        return value
    schema = value.schema or ANY
    if (filled := text if schema.base == "string" else sample_value(schema)) is None:
        raise _Untyped
    return filled
