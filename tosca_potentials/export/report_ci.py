"""Diagnostics for CI systems: SARIF 2.1.0, and the workflow commands of GitHub Actions."""

from __future__ import annotations

import os
import re
from pathlib import PurePath
from urllib.parse import quote

from attrs import asdict, evolve

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.reports import Diagnostic, Report
from tosca_potentials.export.terminal import printable
from tosca_potentials.release import VERSION
from tosca_potentials.source.packages import ARCHIVE_SUFFIXES

_DESCRIPTIONS = {
    "mistake": "It is wrong or ambiguous.",
    "departure": "It departs from the standard, but has one possible meaning. An error with --strict.",
    "extension": "It is an extension of the standard. An error with --strict.",
    "advice": "It is valid, but may not be what was meant.",
}
_ESCAPES_IN_TEXT = str.maketrans({"%": "%25", "\n": "%0A"})
_ESCAPES_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def sarif_document(report: Report) -> dict[str, object]:
    """A log with one run, and with the fields that GitHub's code scanning requires."""
    diagnostics = _annotations(report)
    codes = sorted({diagnostic.code for diagnostic in diagnostics})
    driver = {"name": "tosca-potentials", "version": VERSION, "rules": [_sarif_rule(code) for code in codes]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(diagnostic, codes.index(diagnostic.code)) for diagnostic in diagnostics],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def github_commands(report: Report) -> str:
    """One `::error` or `::warning` line for each diagnostic."""
    lines = []
    for diagnostic in _annotations(report):
        file = printable(diagnostic.file).translate(_ESCAPES_IN_PROPERTY)
        properties = f"file={file},line={diagnostic.line},col={diagnostic.column},title={diagnostic.code}"
        lines.append(
            f"::{diagnostic.severity} {properties}::{_whole_message(diagnostic).translate(_ESCAPES_IN_TEXT)}\n"
        )
    return "".join(lines)


def _annotations(report: Report) -> list[Diagnostic]:
    """The diagnostics, each at a file that a CI system can show. One that several files share is there once."""
    annotations = []
    for file_report in report.files:
        for diagnostic in file_report.diagnostics:
            placed = _outside_archive(_at_local_file(diagnostic, file_report.path))
            annotations.append(evolve(placed, file=_repository_path(placed.file)))
    return list(dict.fromkeys(annotations))


def _at_local_file(diagnostic: Diagnostic, entry: str) -> Diagnostic:
    """Moves a diagnostic from a fetched or bundled file to the local import of that, and from an input to the entry."""
    if diagnostic.imported_at is not None:
        return evolve(_moved(diagnostic, entry, diagnostic.file), **asdict(diagnostic.imported_at))
    # A name such as `<input port>` or `<profiles>/simple/1.0.yaml` is no path.
    if diagnostic.file != entry and (diagnostic.file.startswith("<") or "://" in diagnostic.file):
        return _moved(diagnostic, entry, diagnostic.file)
    return diagnostic


def _outside_archive(diagnostic: Diagnostic) -> Diagnostic:
    """Moves a diagnostic from a member of an archive to the archive."""
    for suffix in ARCHIVE_SUFFIXES:
        if found := re.fullmatch(f"(.*?{re.escape(suffix)})!(.*)", diagnostic.file, re.IGNORECASE):
            archive, member = found.groups()
            return _moved(diagnostic, archive, member)
    return diagnostic


def _moved(diagnostic: Diagnostic, new_file: str, old_file: str) -> Diagnostic:
    """Puts a diagnostic at the start of another file. Its message then begins with where it was."""
    message = f"{old_file}:{diagnostic.line}:{diagnostic.column}: {diagnostic.message}"
    return evolve(diagnostic, file=new_file, line=1, column=1, end_line=1, end_column=1, message=message)


def _repository_path(file: str) -> str:
    """A path as Git spells it: from the working folder, with forward slashes. One outside that folder stays whole."""
    path = PurePath(file)
    if path.is_relative_to(os.getcwd()):
        path = path.relative_to(os.getcwd())
    return path.as_posix()


def _whole_message(diagnostic: Diagnostic) -> str:
    return "\n".join(map(printable, (diagnostic.message, *diagnostic.notes)))


def _sarif_rule(code: str) -> dict[str, object]:
    kind = KINDS[code]
    title = code.replace("-", " ").capitalize()
    description = f"{title}. {_DESCRIPTIONS[kind]}"
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": description},
        "help": {"text": f"{description} See '{code}' in docs/diagnostics.md of tosca-potentials."},
        "defaultConfiguration": {"level": "error" if kind == "mistake" else "warning"},
        "properties": {"tags": [kind]},
    }


def _sarif_result(diagnostic: Diagnostic, rule_index: int) -> dict[str, object]:
    region = {
        "startLine": diagnostic.line,
        "startColumn": diagnostic.column,
        "endLine": diagnostic.end_line,
        "endColumn": diagnostic.end_column,
    }
    # SARIF §3.11.5 and §3.11.6: braces mark placeholders, and [text](target) is a link.
    text = _whole_message(diagnostic).replace("{", "{{").replace("}", "}}")
    text = re.sub(r"\[([^][]*)\]\(", r"\\[\1\\](", text)
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": rule_index,
        "level": diagnostic.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(diagnostic.file)}, "region": region}}],
    }


def _uri(file: str) -> str:
    path = PurePath(file)
    return path.as_uri() if path.is_absolute() else quote(file, errors="surrogateescape")
