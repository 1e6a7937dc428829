"""The document of `validate` and `check`. Its schema is schemas/report.schema.json."""

from __future__ import annotations

from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report


def report_document(report: Report) -> dict[str, object]:
    """The report as data that JSON can hold."""
    return {"format": "tosca-potentials/report", "version": 1, "files": [_file_record(file) for file in report.files]}


def _file_record(file: FileReport) -> dict[str, object]:
    diagnostics = [diagnostic_record(diagnostic) for diagnostic in file.diagnostics]
    return {
        "path": file.path,
        "valid": file.valid,
        "signature": file.signature,
        "waived": file.waived,
        "diagnostics": diagnostics,
    }


def diagnostic_record(diagnostic: Diagnostic) -> dict[str, object]:
    """One diagnostic, as every JSON document has it."""
    fields = ("severity", "code", "message", "file", "line", "column", "notes", "source_line")
    return {name: getattr(diagnostic, name) for name in fields}
