"""Makes half-typed YAML readable, so that an editor has a model while the user is in the middle of a line."""

from __future__ import annotations

from collections.abc import Iterator

import yaml
from yaml._yaml import CParser

_MOST_REPAIRS = 10
_CLOSING = {"[": "]", "{": "}"}


def repaired(lines: list[str]) -> list[str] | None:
    """Returns the lines with the few that break the YAML closed or emptied, or None if that does not help.

    All other text keeps its position.
    """
    error = _syntax_error(lines)
    for _ in range(_MOST_REPAIRS):
        if error is None:
            return lines
        attempts_by_error = {}
        for attempt in _attempts(lines, error):
            remaining = _syntax_error(attempt)
            if remaining is None:
                return attempt
            attempts_by_error[remaining] = attempt
        if not attempts_by_error:
            return None
        # There are several mistakes. Go on from the attempt that gets the parser furthest.
        error = max(attempts_by_error, key=_line_of)
        lines = attempts_by_error[error]
    return None


def _attempts(lines: list[str], error: yaml.MarkedYAMLError) -> Iterator[list[str]]:
    """Yields the lines with one changed, the likeliest cause first. A parser often notices a line too late."""
    noticed = min(_line_of(error), len(lines) - 1)
    before = next((number for number in reversed(range(noticed)) if lines[number].strip()), noticed)
    suspects = [before, noticed] if error.context_mark is None else [noticed, before]
    if error.context_mark is not None and "block" not in (error.context or ""):
        # This is where a key without its colon, an open bracket or an open quote starts.
        suspects.insert(0, min(error.context_mark.line, noticed))
    for number in dict.fromkeys(suspects):
        for replacement in dict.fromkeys((_closed(lines[number]), "")):
            if replacement != lines[number]:
                yield [*lines[:number], replacement, *lines[number + 1 :]]


def _closed(line: str) -> str:
    """Returns the line with the brackets closed that it leaves open."""
    unclosed = []
    for character in line:
        if character in _CLOSING:
            unclosed.append(_CLOSING[character])
        elif unclosed and character == unclosed[-1]:
            unclosed.pop()
    return line + "".join(reversed(unclosed))


def _syntax_error(lines: list[str]) -> yaml.MarkedYAMLError | None:
    try:
        CParser("\n".join(lines).encode(errors="replace")).raw_parse()
    except yaml.MarkedYAMLError as error:
        return error
    except yaml.YAMLError:
        # No change of a line's structure mends a forbidden character.
        return None
    return None


def _line_of(error: yaml.MarkedYAMLError) -> int:
    return error.problem_mark.line if error.problem_mark else 0
