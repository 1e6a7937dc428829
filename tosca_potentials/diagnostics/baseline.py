"""Waives the diagnostics that an earlier report already has, wherever they have moved in their files."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable

from attrs import frozen

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.diagnostics.spans import Source, Span

# A match starts only where a word does, and gives no folder back, so a long word takes no longer than it takes to read.
_PLACE = re.compile(
    r"""
    (?<![^\s'"(]) (?:[^\s'"(/\\!]*+[/\\!])*+       # the folders of a path
    ([^\s'"(/\\!]+\.(?:ya?ml|tosca|json))\b (?::\d+)?  # the file, and perhaps its line
    | (?<=line\ )\d+
    """,
    re.VERBOSE,
)


@frozen
class _Known:
    """What makes two diagnostics the same in two releases of a package."""

    code: str
    message: str
    """Without the folders and lines that it mentions."""
    path: str
    """Inside the package. It is empty for the file that was named."""


@frozen
class Baseline:
    """The diagnostics of an earlier report, each with how often it occurs in one file."""

    known: Counter[_Known]

    def remaining(
        self, diagnostics: Iterable[Diagnostic], root: str, never_waived: Collection[str]
    ) -> list[Diagnostic]:
        """Returns the diagnostics that are new. Of three alike where the baseline has two, that is one.

        `root` is the name of the package or file that they are of, with the folder in it that holds everything.
        """
        left = self.known.copy()
        in_one_folder = {_without_first_folder(known): known for known in self.known}
        new = []
        for diagnostic in diagnostics:
            known = _known(diagnostic.code, diagnostic.message, diagnostic.file, root)
            if known not in left:
                known = in_one_folder.get(known, known)
            if left[known] > 0 and diagnostic.code not in never_waived:
                left[known] -= 1
            else:
                new.append(diagnostic)
        return new


def read_baseline(source: Source) -> Baseline:
    """Reads the JSON report that `validate` writes as a baseline. Raises FindingError."""
    known: Counter[_Known] = Counter()
    try:
        for file in json.loads(source.data)["files"]:
            root = file["path"]
            known |= Counter(
                _known(found["code"], found["message"], found["file"], root) for found in file["diagnostics"]
            )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = "the baseline is not a JSON report, such as 'validate --format json' writes"
        raise FindingError("unreadable-file", Span(Source(source.name)), message) from None
    return Baseline(known)


def _known(code: str, message: str, file: str, root: str) -> _Known:
    return _Known(code, _PLACE.sub(lambda place: place[1] or "", message), _inside(file, root))


def _inside(file: str, root: str) -> str:
    root = root.rstrip("/!")
    if file == root:
        return ""
    if file.startswith((f"{root}/", f"{root}!")):
        # The name of the CSAR in a delivery changes from release to release too.
        return file[len(root) + 1 :].rpartition("!")[2]
    return file.removeprefix(os.path.dirname(root) + os.sep)


def _without_first_folder(known: _Known) -> _Known:
    """Drops the first folder of a path, since a CSAR may have been zipped with the folder that encloses it."""
    return _Known(known.code, known.message, known.path.partition("/")[2] or known.path)
