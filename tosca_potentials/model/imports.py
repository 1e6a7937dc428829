"""Finds and reads the file that an import stands for (TOSCA 2.0 §6.8.2)."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from tosca_potentials.diagnostics.findings import FindingError, Misspelling
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.grammar.dialects import Dialect
from tosca_potentials.grammar.documents import Document, ImportSyntax
from tosca_potentials.model.file_cache import FileCache, ParsedFile
from tosca_potentials.model.namespaces import Module
from tosca_potentials.source.files import Unreadable, files_below, recording_reads
from tosca_potentials.source.locations import LocalFile, Location, Web, bundled, locate, scheme_of
from tosca_potentials.source.packages import mentions
from tosca_potentials.source.profiles import BUNDLED_PROFILES, ProfileFinder
from tosca_potentials.source.tree import Scalar


class SearchPaths:
    """Where imports are looked for, beyond where they say. Each folder is listed once."""

    def __init__(self, web: Web, profile_paths: Sequence[str], import_paths: Sequence[str]) -> None:
        self.web = web
        self.profiles = ProfileFinder(profile_paths)
        self._import_paths = import_paths
        self._by_file_name: dict[str, Location] | None = None

    def in_import_paths(self, reference: str) -> Location | None:
        """Returns the first file below a folder of `--import-path` that has the file name of a path or URL."""
        if self._by_file_name is None:
            self._by_file_name = {}
            for folder in self._import_paths:
                for path in files_below(folder, suffixes=("",)):
                    self._by_file_name.setdefault(os.path.basename(path), LocalFile(path, folder))
        without_query = re.split("[?#]", reference)[0] if scheme_of(reference) else reference
        file_name = re.split(r"[/\\]", without_query)[-1]
        return self._by_file_name.get(file_name) or self._by_file_name.get(unquote(file_name))


class ImportResolver:
    """Locates and reads the files of one load. Each is read once, so all its importers see the same content."""

    def __init__(self, files: FileCache, paths: SearchPaths) -> None:
        self._files = files
        self._paths = paths
        self._contents: dict[str, bytes | Unreadable] = {}

    def read(self, location: Location) -> bytes:
        """Returns a file's content. Raises Unreadable."""
        if location.key not in self._contents:
            try:
                self._contents[location.key] = self._files.read(location)
            except Unreadable as error:
                self._contents[location.key] = error
        content = self._contents[location.key]
        if isinstance(content, Unreadable):
            raise content
        return content

    def has_failed(self, location: Location) -> bool:
        """Whether this load has already found the file unreadable."""
        return isinstance(self._contents.get(location.key), Unreadable)

    def may_mention(self, location: Location, word: str) -> bool:
        """False if a file is known not to hold a word. It is not parsed, nor counted among the files that were read."""
        try:
            with recording_reads():
                return mentions(Source(location.name, self._files.read(location)), word)
        except Unreadable:
            return True

    def parse(self, location: Location, assumed: Dialect | None = None) -> ParsedFile:
        """Returns a file as parsed. `assumed` is its version if it states none. Raises Unreadable."""
        data = self.read(location)
        if assumed is None or mentions(Source(location.name, data), "tosca_definitions_version"):
            parsed = self._files.parse(location.name, data, None)
            if assumed is None or not parsed.lacks_version:
                return parsed
        return self._files.parse(location.name, data, assumed)

    def locate(self, importer: Module, syntax: ImportSyntax, entry: Module) -> Location:
        """Returns the file that an import stands for. Raises Unreadable or FindingError."""
        if syntax.profile:
            return self._profile(importer, syntax.profile.text)
        assert syntax.url is not None
        try:
            if syntax.repository:
                location = self._in_repository(importer, syntax.repository, syntax.url.text)
            else:
                location = self._at_path(importer, syntax.url, entry)
            self.read(location)
        except Unreadable:
            supplied = self._paths.in_import_paths(syntax.url.text)
            if supplied is None:
                raise
            return supplied
        return location

    def _at_path(self, importer: Module, path: Scalar, entry: Module) -> Location:
        """Resolves a path or URL (§6.8.2.2). Some files write paths as if they were the entry file."""
        location = locate(path.text, importer.location, self._paths.web)
        is_like_entry = type(importer.location) is type(entry.location)
        if importer is not entry and is_like_entry and not self._files.exists(location):
            beside_entry = locate(path.text, entry.location, self._paths.web)
            if self._files.exists(beside_entry):
                message = f"'{path.text}' is not beside this file; the one beside the entry file is used"
                importer.findings.add("import-from-entry", path.at, message)
                return beside_entry
        return location

    def _in_repository(self, importer: Module, name: Scalar, path: str) -> Location:
        if scheme_of(path):
            raise Unreadable("an import has a full URL or a repository, not both")
        definer, repository = importer.repository(name.text) or (importer, None)
        if repository is None or repository.url is None:
            message = f"there is no repository '{without_credentials(name.text)}'"
            misspelling = Misspelling(name.text, importer.document.syntax.repositories)
            raise FindingError("unknown-repository", name.at, message, misspelling=misspelling)
        root, has_query, query = repository.url.partition("?")
        url = f"{root.rstrip('/')}/{path.lstrip('/')}"
        if has_query:
            url += f"{'&' if '?' in url else '?'}{query}"
        return locate(url, definer.location, self._paths.web)

    def _profile(self, importer: Module, name: str) -> Location:
        """Finds a profile (§6.8.2.1): beside the importer, below a `--profile-path`, or bundled."""
        for candidates in self._paths.profiles.declaring(name, importer.location):
            declaring: dict[Location, Document] = {}
            for location in candidates:
                with suppress(FindingError, Unreadable):
                    document = self.parse(location).document
                    if document.syntax.profile == name:
                        declaring[location] = document
            if declaring:
                return self._whole_profile(declaring)
        if name in BUNDLED_PROFILES:
            return bundled(BUNDLED_PROFILES[name])
        raise Unreadable(
            "no file beside this one or below a --profile-path declares that profile, and it is not bundled"
        )

    def _whole_profile(self, declaring: dict[Location, Document]) -> Location:
        """Returns, of the files that carry a profile's name, the one that the others do not import."""
        keys_of_parts = set()
        for location, document in declaring.items():
            for syntax in document.syntax.imports:
                if syntax and syntax.url and not syntax.repository:
                    with suppress(Unreadable):
                        keys_of_parts.add(locate(syntax.url.text, location, self._paths.web).key)
        wholes = [location for location in declaring if location.key not in keys_of_parts]
        return next(iter(wholes or declaring))
