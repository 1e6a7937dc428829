"""Finds the files that may declare a profile (TOSCA 2.0 §6.7), without parsing the many that do not."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from tosca_potentials.source.archives import Archive, Member
from tosca_potentials.source.files import Unreadable, files_below
from tosca_potentials.source.locations import LocalFile, Location

BUNDLED_PROFILES = {
    "org.oasis-open.simple:2.0": "simple/2.0.yaml",
    "org.oasis-open.tosca.simple:2.0": "simple/2.0.yaml",
    "potentials:1.0": "potentials-1.0.yaml",
}
_PROFILE_ENTRY = r"""profile["']?[ \t]*:\s*["']?([^\r\n"'#,}]*)"""
# Blank lines, comments, directives and the marker `---`, and then the indentation of the first real line.
_PREAMBLE = r"(?:[ \t]*(?:---|[#%][^\r\n]*)?[ \t]*[\r\n]+)*+(?:--- )?(?P<indentation>[ \t]*)"
_QUOTED_OR_COMMENT = r""""(?:[^"\\]++|\\.)*+"|(?<![^\s\[{,:])'[^']*+'|(?<!\S)#[^\r\n]*+"""

FilesByProfile = dict[str, list[Location]]


class ProfileFinder:
    """Searches beside an importing file and below the folders of `--profile-path`. Each folder is searched once."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders
        self._beside: dict[str, FilesByProfile] = {}
        self._archive: Archive | None = None
        self._in_archive: dict[str, FilesByProfile] = {}
        self._below: dict[str, FilesByProfile] = {}

    def declaring(self, name: str, importer: Location) -> Iterator[list[Location]]:
        """The candidates beside the importing file, then those below each folder. Parsing them has the last word."""
        yield [file for file in self._declaring_beside(name, importer) if file.key != importer.key]
        for folder in self._folders:
            if folder not in self._below:
                self._below[folder] = _files_by_profile(LocalFile(path, folder) for path in files_below(folder))
            yield self._below[folder].get(name, [])

    def _declaring_beside(self, name: str, importer: Location) -> list[Location]:
        # Any one name serves to identify the importer's folder.
        folder_key = importer.resolve("-").key
        if isinstance(importer, Member):
            # A member can be read only through the archive that is open now.
            if importer.archive is not self._archive:
                self._archive, self._in_archive = importer.archive, {}
            if folder_key not in self._in_archive:
                self._in_archive[folder_key] = _files_by_profile(importer.siblings())
            return self._in_archive[folder_key].get(name, [])
        if folder_key not in self._beside:
            self._beside[folder_key] = _files_by_profile(importer.siblings())
        # A file's name, and where its own imports lead, depend on the route by which its folder was reached.
        return [importer.resolve(os.path.basename(file.name)) for file in self._beside[folder_key].get(name, [])]


def _files_by_profile(files: Iterable[Location]) -> FilesByProfile:
    found: FilesByProfile = {}
    for file in files:
        try:
            data = file.peek()
        except Unreadable:
            continue
        for name in dict.fromkeys(_declared_profiles(data.decode(json.detect_encoding(data), "replace"))):
            found.setdefault(name, []).append(file)
    return found


def _declared_profiles(text: str) -> Iterator[str]:
    """The value of each `profile` that is a key of the outermost map. Under `imports`, it declares nothing."""
    preamble = re.match(_PREAMBLE, text)
    assert preamble is not None
    is_flow_style = text.startswith("{", preamble.end())
    depth = 0
    scanned_to = 0
    for entry in re.finditer(_PROFILE_ENTRY, text):
        key_start = entry.start()
        if text.endswith(("'", '"'), 0, key_start):
            key_start -= 1
        if is_flow_style:
            structure = re.sub(_QUOTED_OR_COMMENT, "", text[scanned_to:key_start])
            depth += structure.count("{") - structure.count("}")
            scanned_to = key_start
            is_outermost = depth == 1
        else:
            line_starts = tuple(line_break + preamble["indentation"] for line_break in "\r\n")
            is_outermost = key_start == preamble.end() or text.endswith(line_starts, 0, key_start)
        if is_outermost:
            yield entry[1].strip()
