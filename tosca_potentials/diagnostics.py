"""Positions, findings while a file is processed, and the diagnostics that they become."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

from attrs import frozen

from tosca_potentials.codes import KINDS

Severity = Literal["error", "warning"]

# Thousands of misspellings against thousands of names would be quadratic; later ones go without a hint.
_SUGGESTION_BUDGET = 5_000_000
_QUOTED_COLUMNS = 500
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")

_ODD_SPACE = "[\xa0\u2000-\u200b\u202f\u3000]"
_MISPLACED_SPACE = rf"""[ -]*(?:[^\s#'"]+: *)?({_ODD_SPACE})"""
_FEW_INPUTS = 8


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

    def quotation(self, at: Mark) -> str | None:
        """The line of a mark. A whole file on one line, as JSON often is, would be repeated in every diagnostic."""
        line = self.lines[at.line] if self.quotable and at.line < len(self.lines) else None
        return (
            None if line is None or at.column >= _QUOTED_COLUMNS else without_credentials(line[: 2 * _QUOTED_COLUMNS])
        )

    def odd_space(self, line: int) -> tuple[Place, str] | None:
        """A blank from a web page or word processor where YAML needs a plain one, and what to say of it."""
        text = self.lines[line][:_QUOTED_COLUMNS] if line < len(self.lines) else ""
        found = None if text.isascii() else re.match(_MISPLACED_SPACE, text)
        if found is None:
            return None
        kind = "a no-break space" if found[1] == "\xa0" else "a special space"
        message = f"this line has {kind} (U+{ord(found[1]):04X}) where YAML needs a plain one"
        return Place(self, line, found.start(1)), message

    def __str__(self) -> str:
        return self.name


class Mark(Protocol):
    """A position, counted from 0. The YAML parsers' own marks have this shape, so none is copied."""

    @property
    def name(self) -> Source: ...
    @property
    def line(self) -> int: ...
    @property
    def column(self) -> int: ...


class Place(NamedTuple):
    """A mark that no parser made."""

    name: Source
    line: int = 0
    column: int = 0


def where(at: Mark) -> str:
    return f"{at.name.name}:{at.line + 1}"


@frozen
class Diagnostic:
    """One error or warning. Lines and columns count from 1."""

    severity: Severity
    code: str
    message: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...] = ()
    source_line: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


@frozen
class FileReport:
    path: str
    diagnostics: tuple[Diagnostic, ...]

    @property
    def valid(self) -> bool:
        return all(each.severity != "error" for each in self.diagnostics)


@frozen
class Report:
    """The verdict on one or more files."""

    files: tuple[FileReport, ...]

    @property
    def valid(self) -> bool:
        return all(file.valid for file in self.files)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(each for file in self.files for each in file.diagnostics)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(each for each in self.diagnostics if each.severity == "error")

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(each for each in self.diagnostics if each.severity == "warning")


class Finding(NamedTuple):
    """Something wrong, before the options decide how grave it is."""

    code: str
    at: Mark
    message: str
    notes: tuple[str, ...] = ()
    misspelt: tuple[str, Collection[str]] | None = None
    excused: bool = False

    @property
    def is_mistake(self) -> bool:
        return KINDS[self.code] == "mistake" and not self.excused

    @property
    def identity(self) -> tuple[object, ...]:
        # A call that is wrong is one mistake, however many values it is applied to.
        message = "" if self.code == "invalid-function" else self.message
        return self.at.name.name, self.at.line, self.at.column, self.code, message


class Refusal(Exception):
    """A mistake that ends the reading of one file."""

    def __init__(self, code: str, at: Mark, message: str, *notes: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, at, message, notes)


class Findings:
    """Collects findings, each once."""

    __slots__ = ("_found",)

    def __init__(self) -> None:
        self._found: dict[tuple[object, ...], Finding] = {}

    def add(self, code: str, at: Mark, message: str, *notes: str) -> None:
        self.keep(Finding(code, at, message, notes))

    def unknown(self, code: str, at: Mark, message: str, name: str, known: Collection[str], *notes: str) -> None:
        """Report a name that does not exist; the closest known one is suggested."""
        self.keep(Finding(code, at, message, notes, (name, known)))

    def keep(self, finding: Finding) -> None:
        self._found.setdefault(finding.identity, finding)

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.keep(finding)

    @property
    def has_mistakes(self) -> bool:
        return any(finding.is_mistake for finding in self)

    def __contains__(self, finding: Finding) -> bool:
        return finding.identity in self._found

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._found.values())

    def __len__(self) -> int:
        return len(self._found)


class Joined(Collection[str]):
    """Several collections of known names, without the cost of copying them for each mistake."""

    def __init__(self, *parts: Collection[str]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[str]:
        return (name for part in self._parts for name in part)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self._parts)


def closest(name: str, known: Collection[str], edits: int | None = None) -> str | None:
    """The known name that `name` most likely misspells, if any is within a few edits."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    limit = min(3, max(1, len(name) // 3)) if edits is None else edits
    match = extractOne(name, list(known), scorer=OSA.distance, processor=str.lower, score_cutoff=limit)
    return None if match is None or match[0] == name else match[0]


def diagnose(findings: Iterable[Finding], strict: bool = False, ignore: Collection[str] = ()) -> tuple[Diagnostic, ...]:
    """Give each finding its severity and hint. Files keep the order in which they were met."""
    diagnostics = []
    file_order: dict[str, int] = {}
    budget = _SUGGESTION_BUDGET
    findings = list(findings)
    misplaced = {finding.identity[:3] for finding in findings if finding.code == "misspelt-keyname"}
    for finding in findings:
        if finding.code == "vendor-keyname" and finding.identity[:3] in misplaced:
            continue
        severity = _severity(finding, strict)
        if severity is None or (severity == "warning" and finding.code in ignore):
            continue
        message, at, source, notes = finding.message, finding.at, finding.at.name, finding.notes
        if finding.misspelt and budget > 0:
            budget -= len(finding.misspelt[1])
            if hint := closest(*finding.misspelt):
                message += f"; did you mean '{hint}'?"
            elif finding.code == "unknown-input" and 0 < len(known := finding.misspelt[1]) <= _FEW_INPUTS:
                notes += (
                    f"the inputs are {quoted_list(known)}"
                    if len(known) > 1
                    else f"the only input is {quoted_list(known)}",
                )
        quoted = source.quotation(at)
        if quoted and finding.code != "yaml-syntax" and (odd := source.odd_space(at.line)):
            notes += (odd[1],)
        file_order.setdefault(source.name, len(file_order))
        diagnostics.append(
            Diagnostic(severity, finding.code, message, source.name, at.line + 1, at.column + 1, notes, quoted)
        )
    return tuple(sorted(diagnostics, key=lambda each: (file_order[each.file], each.line, each.column)))


def _severity(finding: Finding, strict: bool) -> Severity | None:
    kind = KINDS[finding.code]
    if finding.excused or kind == "advice":
        return "warning"
    if kind == "mistake" or strict:
        return "error"
    return "warning" if kind == "departure" else None


def without_credentials(text: str) -> str:
    """Drops `user:password@` from each URL in the text."""
    return re.sub(r"(?<=://)[^/?#\s]*@", "", text) if "@" in text else text


def quoted_list(names: Iterable[str], most: int = 8) -> str:
    """'a', 'b' and 'c', cut short after `most` names."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def cycle_text(names: list[str]) -> str:
    """a -> b -> a, with the middle of a long cycle left out."""
    shown = names if len(names) <= 12 else [*names[:6], f"({len(names) - 9} more)", *names[-3:]]
    return " -> ".join([*shown, names[0]])
