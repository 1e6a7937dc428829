"""Diagnostics for CI systems: SARIF 2.1.0, and the workflow commands of GitHub Actions."""

from __future__ import annotations

import os
import re
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from attrs import evolve

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.reports import Diagnostic, Report
from tosca_potentials.export.terminal import printable
from tosca_potentials.release import VERSION
from tosca_potentials.source.packages import ARCHIVE_SUFFIXES

_KINDS = {
    "mistake": "It is wrong or ambiguous.",
    "departure": "It departs from the standard, but has one possible meaning. An error with --strict.",
    "extension": "It is an extension of the standard. An error with --strict.",
    "advice": "It is valid, but may not be what was meant.",
}
_COMMAND_TEXT = str.maketrans({"%": "%25", "\n": "%0A"})
_COMMAND_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def sarif_document(report: Report) -> dict[str, Any]:
    diagnostics = _distinct(report)
    codes = sorted({each.code for each in diagnostics})
    driver = {"name": "tosca-potentials", "version": VERSION, "rules": [_rule(code) for code in codes]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, codes.index(each.code)) for each in diagnostics],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def github_commands(report: Report) -> str:
    lines = []
    for each in _distinct(report):
        file = printable(each.file).translate(_COMMAND_PROPERTY)
        properties = f"file={file},line={each.line},col={each.column},title={each.code}"
        lines.append(f"::{each.severity} {properties}::{_message(each).translate(_COMMAND_TEXT)}\n")
    return "".join(lines)


def _distinct(report: Report) -> list[Diagnostic]:
    """A mistake in a file that several others import is annotated once."""
    return list(dict.fromkeys(map(_in_repository, report.diagnostics)))


def _in_repository(diagnostic: Diagnostic) -> Diagnostic:
    """CI systems know no members of archives, so the archive is marked, and the message names the place in it."""
    file = _inside_working_folder(diagnostic.file)
    for suffix in ARCHIVE_SUFFIXES:
        stem, found, member = file.partition(f"{suffix}!")
        if found:
            message = f"{member}:{diagnostic.line}:{diagnostic.column}: {diagnostic.message}"
            return evolve(diagnostic, file=stem + suffix, line=1, column=1, message=message)
    return evolve(diagnostic, file=file)


def _message(diagnostic: Diagnostic) -> str:
    return "\n".join(map(printable, (diagnostic.message, *diagnostic.notes)))


def _rule(code: str) -> dict[str, Any]:
    kind, title = KINDS[code], code.replace("-", " ").capitalize()
    return {
        "id": code,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {_KINDS[kind]}"},
        "defaultConfiguration": {"level": "error" if kind == "mistake" else "warning"},
        "properties": {"tags": [kind]},
    }


def _result(diagnostic: Diagnostic, rule: int) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": _uri(diagnostic.file)},
        "region": {"startLine": diagnostic.line, "startColumn": diagnostic.column},
    }
    # SARIF §3.11.5 and §3.11.6: braces mark placeholders, and [text](target) is a link.
    text = _message(diagnostic).replace("{", "{{").replace("}", "}}")
    text = re.sub(r"\[([^][]*)\]\(", r"\\[\1\\](", text)
    return {
        "ruleId": diagnostic.code,
        "ruleIndex": rule,
        "level": diagnostic.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
    }


def _uri(file: str) -> str:
    if re.match("https?://", file):
        return quote(file, safe="%/:?&=@+,;~")
    path = PurePath(file)
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")


def _inside_working_folder(file: str) -> str:
    """CI systems find a file by its path in the repository."""
    return file.removeprefix(os.getcwd() + os.sep) if os.path.isabs(file) else file.removeprefix("./")
