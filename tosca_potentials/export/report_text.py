"""Diagnostics as text, with the file, line and column first so that editors can jump there."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.export.terminal import Paint, printable

_QUOTED_WIDTH = 140
_LEAST_WIDTH_AFTER_CARET = 20
_MOST_LISTED_LINES = 8
_SIGNATURES = {
    "signer-not-checked": "signed, but the signer was not checked",
    "trusted": "signed by a trusted signer",
}
# A quoted or plain YAML scalar.
_SCALAR = r"""'[^']*'|"[^"]*"|[^\s\[\]{},](?:(?!:\s|:$|\s#)[^\[\]{},])*"""


def report_text(report: Report, paint: Paint) -> str:
    """Each file's diagnostics and verdict, and for several files how many are valid."""
    parts = [diagnostics_text(file.diagnostics, paint) + _verdict_line(file, paint) for file in report.files]
    if len(report.files) > 1:
        parts.append(f"{sum(file.valid for file in report.files)} of {len(report.files)} files are valid\n")
    return "".join(parts)


def diagnostics_text(diagnostics: Iterable[Diagnostic], paint: Paint) -> str:
    """The diagnostics with their quoted lines. Of departures with one code in one file, only the first is shown whole."""
    groups: list[list[Diagnostic]] = []
    departures: dict[tuple[str, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        if diagnostic.severity == "warning" and KINDS[diagnostic.code] == "departure":
            group = departures.setdefault((diagnostic.file, diagnostic.code), [])
        else:
            group = []
        if not group:
            groups.append(group)
        group.append(diagnostic)
    lines: list[str] = []
    for first, *repeats in groups:
        lines += _lines_of(first, paint)
        if repeats:
            lines.append(paint(_repeats_line(repeats), "faint"))
    return "".join(f"{line}\n" for line in lines)


def _verdict_line(file: FileReport, paint: Paint) -> str:
    parts = [paint("valid", "good") if file.valid else paint("invalid", "error")]
    for severity in ("error", "warning"):
        if count := sum(diagnostic.severity == severity for diagnostic in file.diagnostics):
            parts.append(counted(count, severity))
    if file.waived:
        parts.append(f"{file.waived} waived")
    if file.signature in _SIGNATURES:
        parts.append(_SIGNATURES[file.signature])
    return f"{paint(file.path)}: {', '.join(parts)}\n"


def _lines_of(diagnostic: Diagnostic, paint: Paint) -> Iterator[str]:
    place = paint(f"{diagnostic.file}:{diagnostic.line}:{diagnostic.column}:", "strong")
    label = paint(f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.severity)
    yield f"{place} {label}: {paint(diagnostic.message)}"
    if diagnostic.source_line is not None:
        yield from _quotation(diagnostic, diagnostic.source_line, paint)
    for note in diagnostic.notes:
        yield f"  {paint(note)}"


def _quotation(diagnostic: Diagnostic, source_line: str, paint: Paint) -> Iterator[str]:
    """The line of a diagnostic, cut around its column if it is long, and carets under the scalar there."""
    column = diagnostic.column - 1
    cut = column - _QUOTED_WIDTH // 2 if column > _QUOTED_WIDTH - _LEAST_WIDTH_AFTER_CARET else 0
    shown = source_line[cut : cut + _QUOTED_WIDTH].replace("\t", " ")
    before, rest = shown[: column - cut], shown[column - cut :]
    scalar = re.match(_SCALAR, rest)
    carets = "^" * max(1, _display_width(scalar[0].rstrip()) if scalar else 1)
    number = f"{diagnostic.line:5}"
    yield f"{paint(f'{number} |', 'faint')} {paint(shown.rstrip())}"
    indentation = " " * _display_width(before)
    yield f"{paint(' ' * len(number) + ' |', 'faint')} {indentation}{paint(carets, diagnostic.severity)}"


def _repeats_line(repeats: list[Diagnostic]) -> str:
    numbers = list(dict.fromkeys(str(diagnostic.line) for diagnostic in repeats))
    noun = "line" if len(numbers) == 1 else "lines"
    if len(numbers) > _MOST_LISTED_LINES:
        numbers = [*numbers[:_MOST_LISTED_LINES], "..."]
    return f"  and {len(repeats)} more of this kind, on {noun} {', '.join(numbers)}"


def _display_width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    text = printable(text)
    if text.isascii():
        return len(text)
    spacing = [character for character in text if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)
