"""Prepares text for terminals. Whatever users wrote stays text: control characters are shown, and never sent."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

Tone = Literal["error", "warning", "good", "name", "faint", "strong"]

_ANSI_CODES: dict[Tone, str] = {
    "error": "1;31",
    "warning": "1;33",
    "good": "32",
    "name": "36",
    "faint": "2",
    "strong": "1",
}
# Python calls these joiners and spaces unprintable, but ordinary text in many scripts needs them.
_HARMLESS = "\u200c\u200d\u00a0\u3000"


def printable(text: str) -> str:
    r"""Replaces each character that a terminal would act on with an escape such as `\x1b`."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in _HARMLESS else character.encode("unicode_escape").decode()
        for character in text
    )


def text_of_lines(lines: Iterable[str]) -> str:
    """Joins lines, and ends each with a line break."""
    return "".join([f"{line}\n" for line in lines])


def table_lines(rows: Sequence[Sequence[str]], left_columns: int = 0) -> list[str]:
    """Returns the lines of a table. The first `left_columns` are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(widths[column]) if column < left_columns else cell.rjust(widths[column])
            for column, cell in enumerate(row)
        )
        for row in rows
    ]


class Paint:
    """Makes text printable and, if `colour` is on, colours it."""

    def __init__(self, colour: bool = False) -> None:
        self.colour = colour

    def __call__(self, text: str, tone: Tone | None = None) -> str:
        text = printable(text)
        return f"\x1b[{_ANSI_CODES[tone]}m{text}\x1b[0m" if self.colour and tone and text else text

    def aside(self, remarks: Iterable[str], gap: str = "  ") -> str:
        """Returns remarks in faint brackets, to follow other text. Returns nothing if there are none."""
        text = ", ".join(remarks)
        return gap + self(f"({text})", "faint") if text else ""
