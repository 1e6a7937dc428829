"""The document of `validate` and `check`. Its schema is schemas/report.schema.json."""

from __future__ import annotations

from typing import Any

from tosca_potentials.diagnostics.reports import Diagnostic, Report


def report_document(report: Report) -> dict[str, Any]:
    files = [
        {"path": file.path, "valid": file.valid, "diagnostics": [diagnostic_record(each) for each in file.diagnostics]}
        for file in report.files
    ]
    return {"format": "tosca-potentials/report", "version": 1, "files": files}


def diagnostic_record(diagnostic: Diagnostic) -> dict[str, Any]:
    fields = ("severity", "code", "message", "file", "line", "column", "notes", "source_line")
    return {name: getattr(diagnostic, name) for name in fields}
