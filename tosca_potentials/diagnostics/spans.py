"""Source files, and positions in them."""

from __future__ import annotations

import json
import re
from functools import cached_property
from typing import NamedTuple, Protocol

from tosca_potentials.diagnostics.wording import without_credentials

_QUOTED_COLUMNS = 500
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")

_ODD_SPACE = "[\xa0\u2000-\u200b\u202f\u3000]"
_MISPLACED_SPACE = rf"""[ -]*(?:[^\s#'"]+: *)?({_ODD_SPACE})"""


class Source:
    """The bytes of one file, under the name that diagnostics give it."""

    def __init__(self, name: str, data: bytes = b"") -> None:
        self.name = name
        self.data = data
        # Only TOSCA files are quoted: an import can name any file, and inputs hold passwords.
        self.quotable = False
        self.is_input = False
        # TOSCA 1.x takes YAML's other spellings of booleans and timestamps.
        self.yaml_literals = True

    @cached_property
    def lines(self) -> list[str]:
        return _LINE_BREAK.split(self.data.decode(json.detect_encoding(self.data), "replace"))

    def quotation(self, at: Span) -> str | None:
        """The line of a mark. A whole file on one line, as JSON often is, would be repeated in every diagnostic."""
        line = self.lines[at.line] if self.quotable and at.line < len(self.lines) else None
        return (
            None if line is None or at.column >= _QUOTED_COLUMNS else without_credentials(line[: 2 * _QUOTED_COLUMNS])
        )

    def odd_space(self, line: int) -> tuple[FixedSpan, str] | None:
        """A blank from a web page or word processor where YAML needs a plain one, and what to say of it."""
        text = self.lines[line][:_QUOTED_COLUMNS] if line < len(self.lines) else ""
        found = None if text.isascii() else re.match(_MISPLACED_SPACE, text)
        if found is None:
            return None
        kind = "a no-break space" if found[1] == "\xa0" else "a special space"
        message = f"this line has {kind} (U+{ord(found[1]):04X}) where YAML needs a plain one"
        return FixedSpan(self, line, found.start(1)), message

    def __str__(self) -> str:
        return self.name


class Span(Protocol):
    """A position, counted from 0. The YAML parsers' own marks have this shape, so none is copied."""

    @property
    def name(self) -> Source: ...
    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...


class FixedSpan(NamedTuple):
    """A mark that no parser made."""

    name: Source
    line: int = 0
    column: int = 0


def where(at: Span) -> str:
    return f"{at.name.name}:{at.line + 1}"
