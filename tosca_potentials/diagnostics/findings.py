"""What a stage finds wrong, before the options decide whether it is an error or a warning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.spans import Span


class Finding(NamedTuple):
    """Something wrong, before the options decide how grave it is."""

    code: str
    at: Span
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


class FindingError(Exception):
    """A mistake that ends the reading of one file."""

    def __init__(self, code: str, at: Span, message: str, *notes: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, at, message, notes)


class Findings:
    """Collects findings, each once."""

    __slots__ = ("_found",)

    def __init__(self) -> None:
        self._found: dict[tuple[object, ...], Finding] = {}

    def add(self, code: str, at: Span, message: str, *notes: str) -> None:
        self.keep(Finding(code, at, message, notes))

    def unknown(self, code: str, at: Span, message: str, name: str, known: Collection[str], *notes: str) -> None:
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
