"""Reads one YAML scalar as a built-in type (TOSCA 2.0 §9.1, 1.3 §3.3), and says how it departs from the standard."""

from __future__ import annotations

from collections.abc import Callable

from attrs import frozen

from tosca_potentials.source.tree import Scalar, kind_of
from tosca_potentials.values.comparison import number_from
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import SimpleValue
from tosca_potentials.values.special_types import Bytes, Timestamp, Version


@frozen(eq=False, repr=False)
class LiteralDeparture:
    """A way of writing a value that the standard does not allow, but that can mean only one thing."""

    code: str
    predicate: str
    """The rest of a sentence that starts with the name of the value."""
    allowed_in_1_x: bool = False


class WrongType(BadValue):
    """A scalar is of another type altogether, such as a word where a number is needed."""


ReadLiteral = tuple[SimpleValue, LiteralDeparture | None]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_QUOTED = LiteralDeparture("quoted-value", "is a string, and is read as if it had no quotes")


def _string(node: Scalar) -> ReadLiteral:
    if node.kind == "string":
        return node.text, None
    return node.text, LiteralDeparture("number-as-string", f"is {node.noun}, and is read as a string; put it in quotes")


def _integer(node: Scalar) -> ReadLiteral:
    if kind_of(node.text) != "integer":
        raise WrongType
    number = number_from(node.text)
    if not -(2**63) <= number < 2**64:
        raise BadValue("it does not fit in 64 bits")
    if not node.plain:
        return number, _QUOTED
    if number >= 2**63:
        predicate = "is above 9223372036854775807, the largest integer of TOSCA 2.0, and is read as unsigned"
        return number, LiteralDeparture("unsigned-integer", predicate, allowed_in_1_x=True)
    return number, None


def _float(node: Scalar) -> ReadLiteral:
    if kind_of(node.text) not in ("integer", "float"):
        raise WrongType
    try:
        return float(number_from(node.text)), None if node.plain else _QUOTED
    except OverflowError:
        raise BadValue("it does not fit in 64 bits") from None


def _boolean(node: Scalar) -> ReadLiteral:
    value = _BOOLEANS.get(node.text.lower())
    if value is None:
        raise WrongType
    if not node.plain:
        return value, _QUOTED
    if node.text in ("true", "false"):
        return value, None
    predicate = f"is read as {str(value).lower()}; write it that way"
    return value, LiteralDeparture("loose-boolean", predicate, allowed_in_1_x=node.kind == "boolean")


def _bytes(node: Scalar) -> ReadLiteral:
    _, departure = _string(node)
    return Bytes.parse(node.text), departure


def _nil(node: Scalar) -> ReadLiteral:
    if not node.is_null:
        raise WrongType
    return None, None


def _version(node: Scalar) -> ReadLiteral:
    version = Version.parse(node.text)
    if version.text == "0":
        return version, LiteralDeparture("loose-version", "is read as the version 0.0", allowed_in_1_x=True)
    if node.kind != "string":
        # The examples of 1.3 §3.3.2.3 leave `6.1` unquoted.
        predicate = "is a YAML number, and is read as a version; put it in quotes"
        return version, LiteralDeparture("version-as-number", predicate, allowed_in_1_x=version.is_standard)
    if not version.is_standard:
        return version, LiteralDeparture("loose-version", "is not written major.minor[.fix[.qualifier[-build]]]")
    if version.is_qualified_zero:
        return version, LiteralDeparture(
            "loose-version", "has a qualifier, although zero means that there is no version"
        )
    return version, None


def _timestamp(node: Scalar) -> ReadLiteral:
    timestamp = Timestamp.parse(node.text)
    if timestamp.is_standard:
        return timestamp, None
    predicate = "is not an RFC 3339 timestamp with an offset; without one it is read as UTC"
    return timestamp, LiteralDeparture("loose-timestamp", predicate, allowed_in_1_x=True)


LITERAL_READERS: dict[str, Callable[[Scalar], ReadLiteral]] = {
    "string": _string,
    "integer": _integer,
    "float": _float,
    "boolean": _boolean,
    "bytes": _bytes,
    "nil": _nil,
    "version": _version,
    "timestamp": _timestamp,
}
"""By the name of the built-in type. Each raises WrongType or another BadValue."""
