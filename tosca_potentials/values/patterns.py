"""Regular expressions and JSON Schemas written by users, kept within a time limit."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tosca_potentials.values.scalars import BadValue

if TYPE_CHECKING:
    import regex

_MATCH_SECONDS = 1.0
_MAX_EXPANDED_SIZE = 100_000
_TOKEN = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d{0,18})(?:,\d*)?\}|."
_too_slow: set[tuple[str, str]] = set()


class OverLimit(BadValue):
    pass


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    if len(pattern) > _MAX_EXPANDED_SIZE or _expanded_size(pattern) > _MAX_EXPANDED_SIZE:
        raise OverLimit("the pattern is too long, or repeats too much, to compile within a second")
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise BadValue(
            f"the pattern is not a valid regular expression ({getattr(error, 'msg', 'too complex')})"
        ) from None


def _expanded_size(pattern: str) -> int:
    """Compiling writes out each counted repeat, and has no timeout."""
    sizes, last = [0], 0
    for token in re.finditer(_TOKEN, pattern, re.DOTALL):
        if token[0] == "(":
            sizes.append(0)
        elif token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
            sizes[-1] += last
        elif token[1] is not None:
            times = max(1, int(token[1] or 1))
            sizes[-1] += last * (times - 1)
            last *= times
        elif not token[0].isspace():
            last = 1
            sizes[-1] += 1
        if sizes[-1] > _MAX_EXPANDED_SIZE:
            break
    return sum(sizes)


def matches(text: str, pattern: str) -> bool:
    try:
        # A value may be checked more than once; its second should be spent only once.
        if (text, pattern) not in _too_slow:
            return compiled(pattern).search(text, timeout=_MATCH_SECONDS) is not None
    except TimeoutError:
        _too_slow.add((text, pattern))
    raise OverLimit("the pattern takes over a second to match")


def fits_json_schema(value: Any, schema: Any) -> bool:
    """TOSCA 1.x's `schema` constraint. Either may be JSON text. References to other documents are not followed."""
    import jsonschema
    import referencing
    from referencing.exceptions import Unresolvable

    def timed_pattern(_validator: object, pattern: str, instance: object, _schema: object) -> Iterator[Any]:
        if isinstance(instance, str) and not matches(instance, pattern):
            yield jsonschema.ValidationError("does not match")

    if isinstance(schema, str) and schema.lstrip().startswith("<"):
        return True  # XML schemas are carried, not checked.
    try:
        schema = json.loads(schema) if isinstance(schema, str) else schema
        kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft7Validator)
        kind.check_schema(schema)
    except (ValueError, TypeError, jsonschema.SchemaError):
        raise BadValue("the schema is not a valid JSON Schema") from None
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return False
    timed = jsonschema.validators.extend(kind, {"pattern": timed_pattern})  # type: ignore[no-untyped-call]
    try:
        return bool(timed(schema, registry=referencing.Registry()).is_valid(value))
    except (Unresolvable, RecursionError):
        raise BadValue("the schema refers to another document, or endlessly to itself") from None
