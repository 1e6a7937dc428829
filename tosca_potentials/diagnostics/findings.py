"""What a stage finds wrong, before the options decide whether it is an error or a warning."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from attrs import frozen

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import closest


@frozen(eq=False, repr=False)
class Misspelling:
    """A name that does not exist, with the names that it may have been meant to be."""

    written: str
    known: Collection[str] = ()
    """Searched only when the finding is shown."""
    meant: str | None = None
    """The answer, if the stage that reports the name has already worked it out."""

    def correction(self) -> str | None:
        """Returns the name that was probably meant, if any is near enough."""
        return self.meant or closest(self.written, self.known)


class MissingImport:
    """Marks a finding about a name that one more import would supply. Many such in one file are shown as one."""

    def __init__(self, name: str, provider: str | None) -> None:
        self.name = name
        self.provider = provider
        """The file or profile that has the name, if that is known."""


@frozen
class Finding:
    """One problem in a file. Its code says whether it is a mistake, a departure, an extension or advice."""

    code: str
    at: Span
    message: str
    notes: tuple[str, ...] = ()
    misspelling: Misspelling | None = None
    excused: bool = False
    """An option has made this mistake a warning."""
    missing_import: MissingImport | None = None

    @property
    def is_mistake(self) -> bool:
        return KINDS[self.code] == "mistake" and not self.excused

    @property
    def position(self) -> tuple[str, int, int]:
        return self.at.source.name, self.at.line, self.at.column

    @property
    def identity(self) -> tuple[object, ...]:
        """Findings with the same identity are shown once."""
        # A call that is wrong is one mistake, however many values it is applied to.
        message = "" if self.code == "invalid-function" else self.message
        return self.at.source.name, self.at.line, self.at.column, self.code, message


class FindingError(Exception):
    """A mistake that ends the reading of one file."""

    def __init__(self, code: str, at: Span, message: str, *notes: str, misspelling: Misspelling | None = None) -> None:
        super().__init__(message)
        self.finding = Finding(code, at, message, notes, misspelling)

    @classmethod
    def of(cls, finding: Finding) -> FindingError:
        return cls(finding.code, finding.at, finding.message, *finding.notes, misspelling=finding.misspelling)


class Findings:
    """Collects findings, each once."""

    __slots__ = ("_by_identity",)

    def __init__(self) -> None:
        self._by_identity: dict[tuple[object, ...], Finding] = {}

    def add(self, code: str, at: Span, message: str, *notes: str) -> None:
        self.keep(Finding(code, at, message, notes))

    def unknown(self, code: str, at: Span, message: str, name: str, known: Collection[str], *notes: str) -> None:
        """Reports a name that does not exist. The closest known one is suggested, or else the valid ones are listed."""
        self.keep(Finding(code, at, message, notes, Misspelling(name, known)))

    def misspelt(self, code: str, at: Span, message: str, written: str, meant: str, *notes: str) -> None:
        """Reports a name whose correction the caller already knows."""
        self.keep(Finding(code, at, message, notes, Misspelling(written, meant=meant)))

    def keep(self, finding: Finding) -> None:
        self._by_identity.setdefault(finding.identity, finding)

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.keep(finding)

    @property
    def first_mistake(self) -> Finding | None:
        return next((finding for finding in self if finding.is_mistake), None)

    @property
    def has_mistakes(self) -> bool:
        return any(finding.is_mistake for finding in self)

    def __contains__(self, finding: Finding) -> bool:
        return finding.identity in self._by_identity

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._by_identity.values())

    def __len__(self) -> int:
        return len(self._by_identity)
