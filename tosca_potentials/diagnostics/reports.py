"""Diagnostics and reports, as the Python API gives them."""

from __future__ import annotations

from typing import Literal

from attrs import Factory, field, frozen

Severity = Literal["error", "warning"]
SignatureVerdict = Literal["none", "invalid", "signer-not-checked", "trusted"]


@frozen
class Suggestion:
    """A correction: `text` replaces what stands from the start to just before the end, in the diagnostic's file."""

    text: str
    line: int
    column: int
    end_line: int
    end_column: int


@frozen
class Region:
    """A stretch of a file, counted as in a diagnostic."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int


@frozen
class Diagnostic:
    """One error or warning. Lines and columns count from 1, and the end is just past the text that it is about."""

    severity: Severity
    code: str
    message: str
    file: str
    line: int
    column: int
    notes: tuple[str, ...] = ()
    source_line: str | None = None
    end_line: int = field(default=Factory(lambda diagnostic: diagnostic.line, takes_self=True))
    end_column: int = field(default=Factory(lambda diagnostic: diagnostic.column, takes_self=True))
    suggestion: Suggestion | None = None
    imported_at: Region | None = field(default=None, eq=False, repr=False)
    """For a fetched or bundled file, the import in a local one that led to it."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.code}]: {self.message}"


@frozen
class FileReport:
    """The verdict on one file, with the diagnostics of what it imports."""

    path: str
    diagnostics: tuple[Diagnostic, ...]
    signature: SignatureVerdict = "none"
    waived: int = 0
    """How many more diagnostics it has, which the baseline has too."""

    @property
    def valid(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


@frozen
class Report:
    """The verdict on one or more files."""

    files: tuple[FileReport, ...]

    @property
    def valid(self) -> bool:
        return all(file.valid for file in self.files)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for file in self.files for diagnostic in file.diagnostics)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error")

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "warning")
