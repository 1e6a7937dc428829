"""Text for terminals. Whatever users wrote stays text: control characters are shown, never sent."""

from __future__ import annotations

from typing import Literal

Tone = Literal["error", "warning", "good", "name", "faint", "strong"]
_CODES: dict[Tone, str] = {"error": "1;31", "warning": "1;33", "good": "32", "name": "36", "faint": "2", "strong": "1"}
_JOINERS = "\u200c\u200d\u00a0\u3000"


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _JOINERS else ascii(each)[1:-1] for each in text)


class Paint:
    """Makes text printable and, if `colour` is on, colours it."""

    def __init__(self, colour: bool = False) -> None:
        self.colour = colour

    def __call__(self, text: str, tone: Tone | None = None) -> str:
        text = printable(text)
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self.colour and tone and text else text
