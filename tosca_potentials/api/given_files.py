"""Lists the files and CSARs that the paths of an inventory or a catalog stand for."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tosca_potentials.source.files import YAML_SUFFIXES, files_below
from tosca_potentials.source.packages import ARCHIVE_SUFFIXES, META_FILES, Origin, Text, name_of


class GivenFile:
    """A file or CSAR of the inventory or the catalog."""

    def __init__(self, origin: Origin, relative_name: str, is_named: bool) -> None:
        self.origin = origin
        self.stem = os.path.splitext(relative_name)[0].removesuffix(".tar").replace(os.sep, "/")
        """Its path below the folder that was given, or else its file name, without the suffix."""
        self.is_named = is_named
        """The user named it, and not its folder."""


def given_files(paths: list[Origin]) -> Iterator[GivenFile]:
    """Yields each path itself or, for a folder, the YAML files, JSON files and CSARs below it."""
    for given in paths:
        name = name_of(given)
        is_folder = not isinstance(given, Text) and os.path.isdir(name)
        if is_folder and not _is_unpacked_csar(name):
            files = files_below(name, (*YAML_SUFFIXES, ".json", *ARCHIVE_SUFFIXES))
            for path in dict.fromkeys(_csar_or_file(file, name) for file in files):
                yield GivenFile(path, os.path.relpath(path, name), is_named=False)
        else:
            yield GivenFile(given, os.path.basename(os.path.abspath(name)), is_named=True)


def _is_unpacked_csar(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, meta)) for meta in META_FILES)


def _csar_or_file(file: str, top: str) -> str:
    """Returns the unpacked CSAR below `top` that a file is in, or else the file."""
    folder = top
    for part in os.path.relpath(file, top).split(os.sep)[:-1]:
        folder = os.path.join(folder, part)
        if _is_unpacked_csar(folder):
            return folder
    return file
