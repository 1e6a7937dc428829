"""Reads one scalar as a built-in type, and says how it departs from the standard if it does."""

from __future__ import annotations

from collections.abc import Callable

from tosca_potentials.source.tree import Scalar, kind_of
from tosca_potentials.values.comparison import number_from
from tosca_potentials.values.data import Value
from tosca_potentials.values.scalars import BadValue, Timestamp, Version

Departure = tuple[str, str] | None
"""A code, and the rest of a sentence that starts with the value's label."""

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_QUOTED = ("quoted-value", "is a string, and is read as if it had no quotes")


class WrongType(BadValue):
    pass


def _string(node: Scalar) -> tuple[Value, Departure]:
    if node.kind == "string":
        return node.text, None
    return node.text, ("number-as-string", f"is {node.noun}, and is read as a string; put it in quotes")


def _integer(node: Scalar) -> tuple[Value, Departure]:
    if kind_of(node.text) != "integer":
        raise WrongType
    number = number_from(node.text)
    if not -(2**63) <= number < 2**64:
        raise BadValue("it does not fit in 64 bits")
    return number, None if node.plain else _QUOTED


def _float(node: Scalar) -> tuple[Value, Departure]:
    if kind_of(node.text) not in ("integer", "float"):
        raise WrongType
    try:
        return float(number_from(node.text)), None if node.plain else _QUOTED
    except OverflowError:
        raise BadValue("it does not fit in 64 bits") from None


def _boolean(node: Scalar) -> tuple[Value, Departure]:
    value = _BOOLEANS.get(node.text.lower())
    if value is None:
        raise WrongType
    if not node.plain:
        return value, _QUOTED
    if node.text in ("true", "false") or (node.kind == "boolean" and node.at.source.yaml_literals):
        return value, None
    return value, ("loose-boolean", f"is read as {str(value).lower()}; write it that way")


def _bytes(node: Scalar) -> tuple[Value, Departure]:
    import binascii

    try:
        binascii.a2b_base64("".join(node.text.split()), strict_mode=True)
    except ValueError:
        raise BadValue("bytes are written in Base64") from None
    return _string(node)


def _nil(node: Scalar) -> tuple[Value, Departure]:
    if not node.is_null:
        raise WrongType
    return None, None


def _version(node: Scalar) -> tuple[Value, Departure]:
    version, standard = Version.parse(node.text)
    if node.kind != "string":
        return version, ("version-as-number", "is a YAML number, and is read as a version; put it in quotes")
    return version, None if standard else ("loose-version", "is not written major.minor[.fix[.qualifier[-build]]]")


def _timestamp(node: Scalar) -> tuple[Value, Departure]:
    timestamp, standard = Timestamp.parse(node.text)
    if standard or node.at.source.yaml_literals:
        return timestamp, None
    return timestamp, ("loose-timestamp", "is not an RFC 3339 timestamp with an offset; without one it is read as UTC")


LITERALS: dict[str, Callable[[Scalar], tuple[Value, Departure]]] = {
    "string": _string,
    "integer": _integer,
    "float": _float,
    "boolean": _boolean,
    "bytes": _bytes,
    "nil": _nil,
    "version": _version,
    "timestamp": _timestamp,
}
