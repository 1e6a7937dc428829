"""Diagnostics and reports, as the Python API gives them."""

from __future__ import annotations

from typing import Literal

from attrs import frozen

Severity = Literal["error", "warning"]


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
