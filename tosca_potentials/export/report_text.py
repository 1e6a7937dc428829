"""Diagnostics as text, with the file, line and column first so that editors can jump there."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.reports import Diagnostic, Report
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.export.terminal import Paint, printable

_WIDTH = 140
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^\s\[\]{},](?:(?!:\s|:$|\s#)[^\[\]{},])*""")


def report_text(report: Report, paint: Paint) -> str:
    lines = []
    for file in report.files:
        errors = sum(each.severity == "error" for each in file.diagnostics)
        counts = [
            counted(count, noun)
            for count, noun in ((errors, "error"), (len(file.diagnostics) - errors, "warning"))
            if count
        ]
        verdict = paint("valid", "good") if file.valid else paint("invalid", "error")
        lines.append(
            f"{diagnostics_text(file.diagnostics, paint)}{paint(file.path)}: {', '.join([verdict, *counts])}\n"
        )
    if len(report.files) > 1:
        lines.append(f"{sum(file.valid for file in report.files)} of {len(report.files)} files are valid\n")
    return "".join(lines)


def diagnostics_text(diagnostics: Iterable[Diagnostic], paint: Paint) -> str:
    """Departures of one kind in one file are folded into the first."""
    folded: dict[object, list[Diagnostic]] = {}
    for position, each in enumerate(diagnostics):
        folds = each.severity == "warning" and KINDS[each.code] == "departure"
        folded.setdefault((each.file, each.code) if folds else position, []).append(each)
    return "".join(f"{line}\n" for first, *rest in folded.values() for line in _lines(first, rest, paint))


def _lines(diagnostic: Diagnostic, repeats: list[Diagnostic], paint: Paint) -> Iterator[str]:
    place = paint(f"{diagnostic.file}:{diagnostic.line}:{diagnostic.column}:", "strong")
    yield f"{place} {paint(f'{diagnostic.severity}[{diagnostic.code}]', diagnostic.severity)}: {paint(diagnostic.message)}"
    if diagnostic.source_line is not None:
        start = diagnostic.column - 1
        cut = max(0, start - _WIDTH // 2) if start > _WIDTH - 20 else 0
        line, start = diagnostic.source_line[cut : cut + _WIDTH].replace("\t", " "), start - cut
        token = _TOKEN.match(line, start)
        gutter = f"{diagnostic.line:5}"
        yield f"{paint(f'{gutter} |', 'faint')} {paint(line.rstrip())}"
        carets = "^" * max(1, _width(token[0].rstrip()) if token else 1)
        yield f"{paint(' ' * len(gutter) + ' |', 'faint')} {' ' * _width(line[:start])}{paint(carets, diagnostic.severity)}"
    yield from (f"  {paint(note)}" for note in diagnostic.notes)
    if repeats:
        numbers = list(dict.fromkeys(each.line for each in repeats))
        listed = ", ".join(map(str, numbers[:8])) + (", ..." if len(numbers) > 8 else "")
        yield paint(f"  and {len(repeats)} more of this kind, on line{'s' * (len(numbers) > 1)} {listed}", "faint")


def _width(text: str) -> int:
    text = printable(text)
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
