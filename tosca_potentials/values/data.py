"""The values that evaluation gives: immutable data, and markers for what is unset, secret or not known yet."""

from __future__ import annotations

import enum
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NoReturn, Self, TypeAlias, TypeVar, cast

from attrs import field, frozen

from tosca_potentials.values.scalars import ParsedText
from tosca_potentials.values.schemas import Schema

Entry = TypeVar("Entry")
Value: TypeAlias = "bool | int | float | str | ParsedText | Pending | Unset | tuple[Value, ...] | FrozenMap | None"
"""Any TOSCA value. A list is a tuple, and a map or a value of a complex type is a FrozenMap."""


class FrozenMap(dict[str, Value]):
    """A map that cannot be changed, and so can be hashed."""

    __slots__ = ()

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a TOSCA value cannot be changed")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, Value]]]:
        return type(self), (dict(self),)


def read_only(entries: Mapping[str, Entry]) -> Mapping[str, Entry]:
    """Returns a copy of any map that cannot be changed, and that can be pickled."""
    return cast("Mapping[str, Entry]", FrozenMap(cast("Mapping[str, Value]", entries)))


def frozen_map(entries: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns a map that cannot be changed, nor can the maps inside it. A FrozenMap is taken to be one."""
    if type(entries) is FrozenMap:
        return entries
    return read_only({key: frozen_map(entry) if type(entry) is dict else entry for key, entry in entries.items()})


class Unset(enum.Enum):
    """The type of UNSET."""

    UNSET = "unset"


UNSET = Unset.UNSET
"""Stands for an optional property that has no value. Comparisons with it are false."""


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


DECIDED_BY_A_PLAN = (DependencyKind.CHOICE, DependencyKind.SELECTION, DependencyKind.INDEX, DependencyKind.ALLOCATION)
NODE_INDEX = Dependency(DependencyKind.INDEX, "node_index")
RELATIONSHIP_INDEX = Dependency(DependencyKind.INDEX, "relationship_index")


@frozen
class Pending:
    """A function that is left for later, because something that it needs is not known yet."""

    expression: Value
    """The call in TOSCA 2.0 spelling, with what is known filled in."""
    waits: tuple[Dependency, ...]
    schema: Schema | None = field(default=None, eq=False, repr=False)
    """The type that the result will have, if that is known."""

    def __reduce__(self) -> tuple[type[Self], tuple[Value, tuple[Dependency, ...]]]:
        """Pickles it without its schema, which would bring the whole design along."""
        return type(self), (self.expression, self.waits)


_MISTAKE = Dependency(DependencyKind.MISTAKE, "")
INVALID = Pending(None, (_MISTAKE,))
"""Stands for a value whose mistake is already reported, and silences what would follow from it."""


class Secret(str):
    """Free text that the user passed in. Exports and diagnostics show the expression that gave it."""

    expression: Value

    def __new__(cls, text: str, expression: Value = None) -> Self:
        secret = super().__new__(cls, text)
        secret.expression = expression
        return secret


class WrittenFloat(float):
    """A float of no declared type. It keeps its text, as it may yet turn out to be the version or string `1.10`."""

    __slots__ = ("text",)
    text: str


class SecretInt(int):
    """An input of no declared type that is all digits. It stays secret, as it may be a password."""

    text: Secret


def is_secret(value: Value) -> bool:
    """Whether a single value is a secret, or was read from one."""
    return type(getattr(value, "text", value)) is Secret


def revealed(value: Value) -> Value:
    """Returns a value in which each secret is ordinary text, or an ordinary number."""
    if isinstance(value, tuple):
        return tuple(map(revealed, value))
    if isinstance(value, dict):
        return FrozenMap({key: revealed(entry) for key, entry in value.items()})
    if not is_secret(value):
        return value
    plain: Value = to_plain(value, reveal=True)
    return plain


def call_expression(name: str, arguments: Value) -> Value:
    """Returns a function call as data, in TOSCA 2.0 spelling."""
    return FrozenMap({f"${name}": arguments})


def members_of(collection: tuple[Value, ...] | dict[str, Value]) -> Iterable[Value]:
    """Returns the entries of a list, or the values of a map."""
    return collection.values() if isinstance(collection, dict) else collection


def leaves(value: Value | dict[str, Value]) -> Iterator[Value]:
    """Yields every part of a value that is not itself a list or map."""
    if isinstance(value, tuple | dict):
        for member in members_of(value):
            yield from leaves(member)
    else:
        yield value


_MAY_BE_UNKNOWN = {Pending, tuple, FrozenMap, dict}


def dependencies_of(value: Value | dict[str, Value]) -> tuple[Dependency, ...]:
    """Returns the reasons why a value, or any part of it, is not known yet. There are none if it is known."""
    if isinstance(value, tuple):
        if _MAY_BE_UNKNOWN.isdisjoint(map(type, value)):
            return ()
    elif not isinstance(value, dict):
        return value.waits if type(value) is Pending else ()
    return tuple(_dependencies_within(value, set()))


def _dependencies_within(collection: tuple[Value, ...] | dict[str, Value], seen: set[int]) -> dict[Dependency, None]:
    """Collects dependencies in order. A value may hold another many times over, so each is visited once."""
    found: dict[Dependency, None] = {}
    for member in members_of(collection):
        if type(member) not in _MAY_BE_UNKNOWN or id(member) in seen:
            continue
        seen.add(id(member))
        if isinstance(member, Pending):
            found |= dict.fromkeys(member.waits)
        elif isinstance(member, tuple | dict):
            found |= _dependencies_within(member, seen)
    return found


def is_invalid(value: Value) -> bool:
    """Whether a value depends on a mistake that is already reported."""
    return _MISTAKE in dependencies_of(value)


def text_of(value: Value) -> str:
    """Returns a single value as YAML would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, ParsedText | WrittenFloat | SecretInt):
        return value.text
    if isinstance(value, float) and math.isnan(value):
        return ".nan"
    if isinstance(value, float) and math.isinf(value):
        return ".inf" if value > 0 else "-.inf"
    return json.dumps(value)


def to_plain(value: Value | dict[str, Value], reveal: bool = False) -> Any:
    """Turns a value into JSON data. A secret becomes the expression that gave it, unless `reveal` is set."""
    kind = type(value)
    if kind is str or kind is int or kind is bool or value is None:
        return value
    if isinstance(value, tuple):
        return [to_plain(entry, reveal) for entry in value]
    if isinstance(value, dict):
        return {str(text_of(key)): to_plain(entry, reveal) for key, entry in value.items()}
    if isinstance(value, int | float) and is_secret(value) and not reveal:
        return to_plain(text_of(value))
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else text_of(float(value))
    if isinstance(value, ParsedText):
        return to_plain(value.text, reveal)
    if isinstance(value, Pending) or (isinstance(value, Secret) and not reveal):
        return to_plain(value.expression, reveal)
    return None if value is UNSET else str(value)


def secrecy_notes(value: Value) -> tuple[str, ...]:
    """Returns the note to add to a message about this value, if the message has to hide a part of it."""
    if any(is_secret(leaf) for leaf in leaves(value)):
        return ("the text of an input is not shown without --show-inputs",)
    return ()


def describe(value: Value, most: int = 80) -> str:
    """Returns a value as a message shows it: in at most so many characters, and with no secret."""
    if value is UNSET:
        return "no value"
    if type(value) is str:
        text = f"'{value}'"
    elif isinstance(value, float | ParsedText) and not is_secret(value):
        text = text_of(value)
    else:
        text = json.dumps(to_plain(value), ensure_ascii=False)
    return text if len(text) <= most else f"{text[: most - 3]}..."
