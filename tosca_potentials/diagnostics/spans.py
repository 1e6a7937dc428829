"""Source files, and spans of text in them."""

from __future__ import annotations

import json
import re
from functools import cached_property

from tosca_potentials.diagnostics.wording import without_credentials

_MOST_QUOTED_COLUMNS = 500
_MOST_SEARCHED_LINES = 20
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")

_SPECIAL_SPACE = "[\xa0\u2000-\u200b\u202f\u3000]"
_MISPLACED_SPACE = rf"""[ -]*(?:[^\s#'"]+: *)?({_SPECIAL_SPACE})"""


class Source:
    """The bytes of one file, under the name that diagnostics give it."""

    def __init__(self, name: str, data: bytes = b"") -> None:
        self.name = name
        self.data = data
        # Only TOSCA files are quoted: an import can name any file, and inputs hold passwords.
        self.quotable = False
        self.is_input = False
        # It is not TOSCA 2.0. Among other things, 1.x takes YAML's other spellings of booleans and timestamps.
        self.is_legacy = True
        # The import that first led here. CI systems show there what is wrong in a fetched file.
        self.imported_at: Span | None = None

    @cached_property
    def lines(self) -> list[str]:
        """The text, split where YAML ends a line."""
        return _LINE_BREAK.split(self.data.decode(json.detect_encoding(self.data), "replace"))

    def quotation(self, at: Span) -> str | None:
        """Returns the line on which a span starts, or None if it may not be shown.

        A whole file on one line, as JSON often is, would be repeated in every diagnostic, so far columns get none.
        """
        if not self.quotable or at.line >= len(self.lines) or at.column >= _MOST_QUOTED_COLUMNS:
            return None
        return without_credentials(self.lines[at.line][: 2 * _MOST_QUOTED_COLUMNS])

    def special_space(self, line: int) -> tuple[Span, str] | None:
        """Finds a blank from a web page or word processor where YAML needs a plain one, and says what it is."""
        text = self.lines[line][:_MOST_QUOTED_COLUMNS] if line < len(self.lines) else ""
        found = None if text.isascii() else re.match(_MISPLACED_SPACE, text)
        if found is None:
            return None
        kind = "a no-break space" if found[1] == "\xa0" else "a special space"
        message = f"this line has {kind} (U+{ord(found[1]):04X}) where YAML needs a plain one"
        return Span(self, line, found.start(1), line, found.end(1)), message

    def __str__(self) -> str:
        return self.name


class Span:
    """A stretch of text in a source. Lines and columns count characters from 0, and the end is just past the text.

    Without an end, it is empty. Every key and value of every file has one, so this is a class with slots, which is
    several times quicker to make than a frozen record. Spans compare by identity.
    """

    __slots__ = ("column", "end_column", "end_line", "line", "source")

    def __init__(
        self, source: Source, line: int = 0, column: int = 0, end_line: int | None = None, end_column: int | None = None
    ) -> None:
        self.source = source
        self.line = line
        self.column = column
        self.end_line = line if end_line is None else end_line
        self.end_column = column if end_column is None else end_column

    @property
    def start(self) -> tuple[int, int]:
        return self.line, self.column

    @property
    def end(self) -> tuple[int, int]:
        return self.end_line, self.end_column

    def contains(self, line: int, column: int) -> bool:
        """Whether a cursor at this position touches the span, at either end too."""
        return self.start <= (line, column) <= self.end

    def find(self, name: str) -> Span | None:
        """Returns where `name` first stands as a whole word in this span. An empty span reaches to its line's end."""
        lines = self.source.lines
        for number in range(self.line, min(self.end_line + 1, len(lines), self.line + _MOST_SEARCHED_LINES)):
            text = lines[number]
            first = self.column if number == self.line else 0
            last = self.end_column if number == self.end_line and self.start != self.end else len(text)
            while name and (first := text.find(name, first, last)) >= 0:
                after = first + len(name)
                if not _continues_name(text, first - 1) and not _continues_name(text, after):
                    return Span(self.source, number, first, number, after)
                first += 1
        return None

    def __repr__(self) -> str:
        return f"<{self.source.name}:{self.line + 1}:{self.column + 1}-{self.end_line + 1}:{self.end_column + 1}>"


def _continues_name(text: str, position: int) -> bool:
    return 0 <= position < len(text) and (text[position].isalnum() or text[position] == "_")


def where(at: Span) -> str:
    """Returns `file:line`, for a message that mentions another place."""
    return f"{at.source.name}:{at.line + 1}"
