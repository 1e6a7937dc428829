"""Finds the files that artifacts and operations name, so that new content under an old name counts as a change."""

from __future__ import annotations

import hashlib
import os
from contextlib import ExitStack
from typing import IO

from tosca_potentials.comparison.outline_nodes import FileReference
from tosca_potentials.model.file_paths import possible_places
from tosca_potentials.source.archives import Archive, Member
from tosca_potentials.source.files import Unreadable, open_file
from tosca_potentials.source.locations import LocalFile, Location
from tosca_potentials.source.packages import reopened

_BLOCK_BYTES = 2**20


class DesignFiles:
    """Reads each file of one design once. It fetches nothing, and archives stay open until `open_files` is closed."""

    def __init__(self, entry: Location, open_files: ExitStack) -> None:
        self._entry = entry
        self._entry_folder = os.path.realpath(os.path.dirname(entry.name))
        self._open_files = open_files
        self._archives: dict[str, Archive | None] = {}
        self._references: dict[str, FileReference] = {}

    def reference(self, written: str, writer: Location) -> FileReference:
        """Returns what a path in the file `writer` leads to. If no such file is at hand, that is just the path."""
        try:
            location = next((place for place in possible_places(written, writer, self._entry) if place.exists()), None)
            if location is None:
                return FileReference(written, None)
            if location.key not in self._references:
                self._references[location.key] = self._read(location, written)
            return self._references[location.key]
        except (Unreadable, OSError, ValueError):
            return FileReference(written, None)

    def _read(self, location: Location, written: str) -> FileReference:
        if isinstance(location, Member) and (archive := self._reopened(location.archive)):
            with archive.open(location.root + location.path) as stream:
                return FileReference(location.path, _sha256(stream, archive.size(location.root + location.path)))
        if isinstance(location, LocalFile):
            path = os.path.relpath(location.key, self._entry_folder).replace(os.sep, "/")
            with open_file(location.key) as stream:
                return FileReference(path, _sha256(stream, os.path.getsize(location.key)))
        return FileReference(written, None)

    def _reopened(self, archive: Archive) -> Archive | None:
        if archive.key not in self._archives:
            self._archives[archive.key] = reopened(archive, self._open_files)
        return self._archives[archive.key]


def _sha256(stream: IO[bytes], size: int) -> str:
    """Hashes no more than a file claims to have, so that one which never ends does no harm."""
    digest = hashlib.sha256()
    for start in range(0, size, _BLOCK_BYTES):
        digest.update(stream.read(min(_BLOCK_BYTES, size - start)))
    return digest.hexdigest()
