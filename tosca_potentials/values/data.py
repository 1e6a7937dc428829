"""What evaluation gives: plain immutable data, and markers for what is unset, secret or not known yet."""

from __future__ import annotations

import enum
import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias

from attrs import field, frozen

from tosca_potentials.values.scalars import ParsedText

if TYPE_CHECKING:
    from tosca_potentials.values.schemas import Schema

Value: TypeAlias = "bool | int | float | str | ParsedText | Pending | Unset | tuple[Value, ...] | FrozenMap | None"
"""None, bool, int, float, str, Quantity, Version, Timestamp, Pending, or a tuple or FrozenMap of these."""


class FrozenMap(dict[str, Value]):
    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a TOSCA value cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Value]]]:
        return type(self), (dict(self),)


class Unset(enum.Enum):
    UNSET = "unset"


UNSET = Unset.UNSET
"""An optional property that has no value. Comparisons with it are false."""


class DependencyKind(enum.StrEnum):
    """What a value may wait for. The values are those of `waits_for` in the JSON formats."""

    INPUT = "input"
    """An input that has no value."""
    ATTRIBUTE = "attribute"
    """An attribute, which only a running instance has."""
    CHOICE = "choice"
    """The choice of a relationship's target, which a plan makes."""
    SELECTION = "selection"
    """The choice of the existing node that a `select` template stands for."""
    INDEX = "index"
    """The index of an instance or relationship, or the number of a template's instances."""
    ALLOCATION = "allocation"
    """How much of a capability is allocated."""
    FUNCTION = "function"
    """A function that only an orchestrator can evaluate."""
    CONTEXT = "context"
    """The place where the expression is used, such as the source of a relationship template."""
    MISTAKE = "mistake"
    """Nothing: the value is wrong, and that is already reported."""


@frozen(cache_hash=True)
class Dependency:
    """One reason why a value is not known yet."""

    kind: DependencyKind
    name: str
    """What is waited for, as messages and the JSON formats show it."""
    changes_while_deploying: bool = False
    """True for free capacity, the relationships into a capability, and all the instances of a template."""


NODE_INDEX = Dependency(DependencyKind.INDEX, "node_index")
RELATIONSHIP_INDEX = Dependency(DependencyKind.INDEX, "relationship_index")


@frozen
class Pending:
    """A function left for later. `expression` is in TOSCA 2.0 spelling, with what is known filled in."""

    expression: Value
    waits: tuple[Dependency, ...]
    schema: Schema | None = field(default=None, eq=False, repr=False)


INVALID = Pending(None, (Dependency(DependencyKind.MISTAKE, ""),))
"""Stands for a value whose mistake is already reported, and silences what would follow from it."""


_MAY_WAIT = {Pending, tuple, FrozenMap, dict}


class Secret(str):
    """Free text that the user passed in. Exports and diagnostics show the expression that gave it."""

    expression: Value

    def __new__(cls, text: str, expression: Value = None) -> Self:
        secret = super().__new__(cls, text)
        secret.expression = expression
        return secret


class WrittenFloat(float):
    """A float of no declared type, which may yet turn out to be the version or string `1.10`."""

    __slots__ = ("text",)
    text: str


class SecretInt(int):
    """An input of no declared type that is all digits, and may be a password for all that."""

    text: Secret


def is_secret(value: Value) -> bool:
    return type(getattr(value, "text", value)) is Secret


def call_expression(name: str, arguments: Value) -> Value:
    return FrozenMap({f"${name}": arguments})


def leaves(value: Value | dict[str, Value]) -> Iterator[Value]:
    if isinstance(value, tuple | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def dependencies_of(value: Value | dict[str, Value]) -> tuple[Dependency, ...]:
    """Why a value, or any part of it, is not known. Empty if it is."""
    if isinstance(value, tuple | dict):
        if _MAY_WAIT.isdisjoint(map(type, value.values() if isinstance(value, dict) else value)):
            return ()
        return tuple(_waits_within(value, set()))
    return value.waits if type(value) is Pending else ()


def _waits_within(container: Value, seen: set[int]) -> dict[Dependency, None]:
    """A value may hold another many times over, so each is visited once."""
    waits: dict[Dependency, None] = {}
    for part in container.values() if isinstance(container, dict) else container:
        if type(part) in _MAY_WAIT and id(part) not in seen:
            seen.add(id(part))
            waits |= dict.fromkeys(part.waits) if type(part) is Pending else _waits_within(part, seen)
    return waits


def is_invalid(value: Value) -> bool:
    return INVALID.waits[0] in dependencies_of(value)


def text_of(value: Value) -> str:
    """A scalar value as YAML would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, ParsedText | WrittenFloat | SecretInt):
        return value.text
    if isinstance(value, float) and not math.isfinite(value):
        return ".nan" if math.isnan(value) else ".inf" if value > 0 else "-.inf"
    return json.dumps(value)


def to_plain(value: Value | dict[str, Value], reveal: bool = False) -> Any:
    """JSON data. Secrets become the expression that gave them, unless `reveal`."""
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if isinstance(value, tuple):
        return [to_plain(item, reveal) for item in value]
    if isinstance(value, dict):
        return {str(text_of(key)): to_plain(item, reveal) for key, item in value.items()}
    if isinstance(value, int | float) and is_secret(value) and not reveal:
        return to_plain(text_of(value))
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else text_of(float(value))
    if isinstance(value, ParsedText):
        return to_plain(value.text, reveal)
    if kind is Pending or (kind is Secret and not reveal):
        return to_plain(value.expression, reveal)
    return None if value is UNSET else str(value)


def secrecy_notes(value: Value) -> tuple[str, ...]:
    """For a message that would show this value."""
    is_hidden = any(map(is_secret, leaves(value)))
    return ("the text of an input is not shown without --show-inputs",) if is_hidden else ()


def describe(value: Value, most: int = 80) -> str:
    """A value as a message shows it: short, and with no secret."""
    if value is UNSET:
        return "no value"
    if type(value) is str:
        text = f"'{value}'"
    elif isinstance(value, float | ParsedText) and not is_secret(value):
        text = text_of(value)
    else:
        text = json.dumps(to_plain(value), ensure_ascii=False)
    return text if len(text) <= most else f"{text[: most - 3]}..."
