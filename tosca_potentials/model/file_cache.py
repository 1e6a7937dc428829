"""Keeps parsed files between loads, and lays an editor's unsaved text over the disk."""

from __future__ import annotations

from functools import cached_property

from tosca_potentials.diagnostics.findings import Finding, FindingError
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.dialects import Dialect
from tosca_potentials.grammar.documents import Document, read_document
from tosca_potentials.model.namespaces import Module
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import Location, Remote, scheme_of
from tosca_potentials.source.tree import words_in

# A file that so many entry files in a row have not needed is dropped, so that memory levels off.
_KEPT_FOR_LOADS = 64


class ParsedFile:
    """One content of one file, as a document or as the mistake that keeps it from being one."""

    def __init__(self, source: Source, outcome: Document | Finding) -> None:
        self.source = source
        self._outcome = outcome
        self.module: Module | None = None
        """The module that was last made of it, with the types that it has built and checked."""
        self.last_load = 0

    @property
    def document(self) -> Document:
        """The file as a TOSCA document. Raises FindingError if it cannot be read as one."""
        if isinstance(self._outcome, Finding):
            raise FindingError.of(self._outcome)
        return self._outcome

    @property
    def lacks_version(self) -> bool:
        return isinstance(self._outcome, Finding) and self._outcome.code == "missing-keyname"

    @cached_property
    def words(self) -> frozenset[str]:
        """Each key and scalar that it has, and so each name that it could refer to."""
        return words_in(self.document.syntax.written)


class FileCache:
    """Reads files anew for each load, and parses only those whose content has changed. URLs are fetched once."""

    def __init__(self) -> None:
        self.unsaved: dict[str, bytes] = {}
        """Text that takes the place of a file, by the file's key."""
        self.consulted: set[str] = set()
        """The keys of the files that the present load has read or looked for, whatever it found."""
        self._fetched: dict[str, bytes | str] = {}
        """The content of each URL, or why there is none."""
        self._parsed: dict[tuple[str, str | None], ParsedFile] = {}
        """By name, since diagnostics show the name that a file was reached by, and by the version that it was given."""
        self._load_number = 0

    def start_load(self) -> None:
        """Marks the start of another entry file, and drops what has long been unused."""
        self._load_number += 1
        self.consulted = set()
        oldest_kept = self._load_number - _KEPT_FOR_LOADS
        self._parsed = {key: parsed for key, parsed in self._parsed.items() if parsed.last_load >= oldest_kept}

    def forget_fetched(self) -> None:
        self._fetched.clear()

    def forget_modules(self) -> None:
        for parsed in self._parsed.values():
            parsed.module = None

    def exists(self, location: Location) -> bool:
        self.consulted.add(location.key)
        return location.key in self.unsaved or location.exists()

    def unsaved_content(self, location: Location) -> bytes | None:
        """Returns the text that takes the place of a file, if there is any."""
        self.consulted.add(location.key)
        return self.unsaved.get(location.key)

    def read(self, location: Location) -> bytes:
        """Returns a file's content. Raises Unreadable."""
        if (unsaved := self.unsaved_content(location)) is not None:
            return unsaved
        if not isinstance(location, Remote) or scheme_of(location.key) is None:
            return location.read()
        if location.key not in self._fetched:
            try:
                self._fetched[location.key] = location.read()
            except Unreadable as error:
                self._fetched[location.key] = str(error)
        fetched = self._fetched[location.key]
        if isinstance(fetched, str):
            raise Unreadable(fetched)
        return fetched

    def parse(self, name: str, data: bytes, assumed: Dialect | None) -> ParsedFile:
        """Returns a content as parsed. `assumed` is the version for an imported file that states none."""
        key = name, assumed.name if assumed else None
        parsed = self._parsed.get(key)
        if parsed is None or parsed.source.data != data:
            source = Source(name, data)
            try:
                parsed = ParsedFile(source, read_document(source, assumed))
            except FindingError as error:
                parsed = ParsedFile(source, error.finding)
            self._parsed[key] = parsed
        parsed.last_load = self._load_number
        return parsed
