"""Finds the files that artifacts and operations name, so that new content under an old name counts as a change."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO

from tosca_potentials.comparison.outline_nodes import FileReference
from tosca_potentials.model.file_paths import possible_places
from tosca_potentials.source.archives import Archive, Member
from tosca_potentials.source.files import Unreadable, open_file
from tosca_potentials.source.locations import LocalFile, Location
from tosca_potentials.source.packages import reopened

_BLOCK_BYTES = 2**20
_FILES_OF_TOOLS = frozenset([".git", ".hg", ".svn", ".DS_Store", "__MACOSX", "__pycache__"])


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
            places = possible_places(written, writer, self._entry)
            location = next((place for place in places if place.exists() or place.is_folder()), None)
            if location is None:
                return FileReference(written, None)
            if location.key not in self._references:
                read = self._read if location.exists() else self._read_folder
                self._references[location.key] = read(location, written)
            return self._references[location.key]
        except (Unreadable, OSError, ValueError):
            return FileReference(written, None)

    def _read(self, location: Location, written: str) -> FileReference:
        if isinstance(location, Member) and (archive := self._reopened(location.archive)):
            with archive.open(location.root + location.path) as stream:
                return FileReference(location.path, _sha256(stream, archive.size(location.root + location.path)))
        if isinstance(location, LocalFile):
            with open_file(location.key) as stream:
                return FileReference(self._path_of(location), _sha256(stream, os.path.getsize(location.key)))
        return FileReference(written, None)

    def _read_folder(self, folder: Location, written: str) -> FileReference:
        """Hashes the names and contents of the files below a folder.

        A folder that holds the design itself is known only by its name, as plans and other results are saved there too.
        """
        if PurePath(self._entry.key).is_relative_to(folder.key):
            return FileReference(written, None)
        digests = sorted(
            (path, self._read(file, path).sha256) for path, file in _files_below(folder) if not _is_left_by_a_tool(path)
        )
        return FileReference(self._path_of(folder), hashlib.sha256(json.dumps(digests).encode()).hexdigest())

    def _path_of(self, location: Location) -> str:
        if isinstance(location, Member):
            return location.path
        return os.path.relpath(location.key, self._entry_folder).replace(os.sep, "/")

    def _reopened(self, archive: Archive) -> Archive | None:
        if archive.key not in self._archives:
            self._archives[archive.key] = reopened(archive, self._open_files)
        return self._archives[archive.key]


def _files_below(folder: Location) -> Iterator[tuple[str, Location]]:
    """Yields each regular file below a folder, with its path from there."""
    if isinstance(folder, Member):
        for path in folder.paths():
            if path.startswith(f"{folder.path}/"):
                yield path.removeprefix(f"{folder.path}/"), Member(folder.archive, folder.root, path)
        return
    for file in Path(folder.key).rglob("*"):
        if file.is_file():
            yield file.relative_to(folder.key).as_posix(), LocalFile(str(file))


def _is_left_by_a_tool(path: str) -> bool:
    """True for what version control, a desktop or Python puts into a folder."""
    return not _FILES_OF_TOOLS.isdisjoint(path.split("/"))


def _sha256(stream: IO[bytes], size: int) -> str:
    """Hashes no more than a file claims to have, so that one which never ends does no harm."""
    digest = hashlib.sha256()
    for start in range(0, size, _BLOCK_BYTES):
        digest.update(stream.read(min(_BLOCK_BYTES, size - start)))
    return digest.hexdigest()
