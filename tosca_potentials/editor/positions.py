"""Converts between the positions of the front end and those of the protocol."""

from __future__ import annotations

import re
from bisect import bisect_right

from lsprotocol import types as lsp
from pygls.workspace import PositionCodec

from tosca_potentials.diagnostics.spans import Span

_LINE_BREAK = re.compile("\r\n|[\n\r]")
_BREAK_ONLY_IN_YAML = re.compile("[\x85\u2028\u2029]")
_BYTE_ORDER_MARK = "\ufeff"


class PositionMap:
    """The positions in one text. All count from 0.

    The front end counts characters, skips a byte order mark, and ends a line at three characters more than an editor.
    An editor counts code units, usually those of UTF-16.
    """

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self._codec = codec
        self._editor_lines = _LINE_BREAK.split(text)
        self.lines: list[str] = []
        """As the front end has them."""
        self._starts: list[tuple[int, int]] = []
        """The editor's line, and the index of a character in it, at which each of `lines` starts."""
        for number, line in enumerate(self._editor_lines):
            index = 1 if number == 0 and line.startswith(_BYTE_ORDER_MARK) else 0
            for part in [line] if line.isascii() else _BREAK_ONLY_IN_YAML.split(line[index:]):
                self.lines.append(part)
                self._starts.append((number, index))
                index += len(part) + 1

    def position(self, line: int, column: int) -> lsp.Position:
        """Returns the editor's position. One that is past the end of its line or of the text is moved back to it."""
        if line >= len(self.lines):
            line, column = len(self.lines) - 1, len(self.lines[-1])
        number, start = self._starts[line]
        before = self._editor_lines[number][: start + min(column, len(self.lines[line]))]
        return lsp.Position(number, len(before) if before.isascii() else self._codec.client_num_units(before))

    def range(self, start: tuple[int, int], end: tuple[int, int]) -> lsp.Range:
        return lsp.Range(self.position(*start), self.position(*end))

    def range_of(self, span: Span) -> lsp.Range:
        return self.range(span.start, span.end)

    def end_of_line(self, line: int) -> tuple[int, int]:
        return line, len(self.lines[line]) if line < len(self.lines) else 0

    def line_and_column(self, position: lsp.Position) -> tuple[int, int]:
        """Returns the front end's position."""
        if position.line >= len(self._editor_lines):
            return len(self.lines) - 1, len(self.lines[-1])
        index = units = 0
        for character in self._editor_lines[position.line]:
            if units >= position.character:
                break
            units += self._codec.client_num_units(character)
            index += 1
        line = max(bisect_right(self._starts, (position.line, index)) - 1, 0)
        _, start = self._starts[line]
        return line, max(index - start, 0)
