"""Finds the files that may declare a profile, without parsing the many that do not."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tosca_potentials.source.locations import LocalFile, Location, Unreadable, files_below

BUNDLED_PROFILES = {
    "org.oasis-open.simple:2.0": "simple/2.0.yaml",
    "org.oasis-open.tosca.simple:2.0": "simple/2.0.yaml",
    "potentials:1.0": "potentials-1.0.yaml",
}
_DECLARATION = r"""profile["']?[ \t]*:\s*["']?([^\r\n"'#,}]*)"""

Declarations = dict[str, list[Location]]


class ProfileFinder:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = folders
        self._beside: dict[str, Declarations] = {}
        self._below: dict[str, Declarations] = {}

    def declaring(self, name: str, importer: Location) -> Iterator[list[Location]]:
        """The candidates beside the importing file, then those below each folder."""
        place = importer.resolve("-").key
        if place not in self._beside:
            self._beside[place] = _declarations(importer.siblings())
        yield [each for each in self._beside[place].get(name, ()) if each.key != importer.key]
        for folder in self._folders:
            if folder not in self._below:
                self._below[folder] = _declarations(LocalFile(path, folder) for path in files_below(folder))
            yield self._below[folder].get(name, [])


def _declarations(files: Iterable[Location]) -> Declarations:
    found: Declarations = {}
    for file in files:
        with suppress(Unreadable):
            data = file.read()
            text = data.decode(json.detect_encoding(data), "replace")
            for name in dict.fromkeys(
                match[1].strip() for match in re.finditer(_DECLARATION, text) if _is_top_level(text, match.start())
            ):
                found.setdefault(name, []).append(file)
    return found


def _is_top_level(text: str, position: int) -> bool:
    """At the start of a line, or quoted as in JSON. What parsing then finds has the last word."""
    return position == 0 or text[position - 1] in "\r\n\"'"
