"""Applies the regular expressions and JSON Schemas that users write, within a time limit."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tosca_potentials.values.scalars import BadValue

if TYPE_CHECKING:
    import regex

_MATCH_SECONDS = 1.0
_MOST_EXPANDED_SIZE = 100_000
_PATTERN_TOKEN = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(?P<repeats>\d{0,18})(?:,\d*)?\}|."


class OverLimit(BadValue):
    """A value or pattern would take too much time or memory."""


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> regex.Pattern[str]:
    """Compiles a regular expression. Raises BadValue."""
    import regex

    if len(pattern) > _MOST_EXPANDED_SIZE or _expanded_size(pattern) > _MOST_EXPANDED_SIZE:
        raise OverLimit("the pattern is too long, or repeats too much, to compile within a second")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        reason = getattr(error, "msg", "too complex")
        raise BadValue(f"the pattern is not a valid regular expression ({reason})") from None


def _expanded_size(pattern: str) -> int:
    """Estimates the size of a pattern with each counted repeat written out, as compiling does, with no timeout."""
    open_group_sizes = [0]
    last_item_size = 0
    for token in re.finditer(_PATTERN_TOKEN, pattern, re.DOTALL):
        if token[0] == "(":
            open_group_sizes.append(0)
        elif token[0] == ")" and len(open_group_sizes) > 1:
            last_item_size = open_group_sizes.pop()
            open_group_sizes[-1] += last_item_size
        elif token["repeats"] is not None:
            times = max(1, int(token["repeats"] or 1))
            open_group_sizes[-1] += last_item_size * (times - 1)
            last_item_size *= times
        elif not token[0].isspace():
            last_item_size = 1
            open_group_sizes[-1] += 1
        if open_group_sizes[-1] > _MOST_EXPANDED_SIZE:
            break
    return sum(open_group_sizes)


def matches(text: str, pattern: str) -> bool:
    """Whether a pattern matches anywhere in a text. Raises BadValue."""
    found = _search(text, pattern)
    if found is None:
        raise OverLimit("the pattern takes over a second to match")
    return found


@lru_cache(maxsize=16)
def _search(text: str, pattern: str) -> bool | None:
    """Whether a pattern matches, or None if that takes too long. The cache keeps a slow match from being tried again."""
    with suppress(TimeoutError):
        return compiled(pattern).search(text, timeout=_MATCH_SECONDS) is not None
    return None


def fits_json_schema(value: Any, schema: Any) -> bool:
    """Applies the `schema` constraint of TOSCA 1.3 §3.6.3.2. Raises BadValue.

    Each argument is JSON data or JSON text. References to other documents are not followed. An XML schema passes
    every value, since the standard leaves it to the processor which schemas it checks.
    """
    import jsonschema
    import referencing
    from referencing.exceptions import Unresolvable

    def timed_pattern(_validator: object, pattern: str, instance: object, _schema: object) -> Iterator[Exception]:
        if isinstance(instance, str) and not matches(instance, pattern):
            yield jsonschema.ValidationError("does not match")

    if isinstance(schema, str) and schema.lstrip().startswith("<"):
        return True
    try:
        schema = json.loads(schema) if isinstance(schema, str) else schema
        validator = jsonschema.validators.validator_for(schema, default=jsonschema.Draft7Validator)
        validator.check_schema(schema)
    except (ValueError, TypeError, jsonschema.SchemaError):
        raise BadValue("the schema is not a valid JSON Schema") from None
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return False
    timed = jsonschema.validators.extend(validator, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    try:
        return bool(timed(schema, registry=referencing.Registry()).is_valid(value))
    except (Unresolvable, RecursionError):
        raise BadValue("the schema refers to another document, or endlessly to itself") from None
