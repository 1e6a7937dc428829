"""Turns findings into diagnostics, each with its severity, its suggestion and its quoted line."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.findings import Finding, Misspelling
from tosca_potentials.diagnostics.reports import Diagnostic, Region, Severity, Suggestion
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import did_you_mean, valid_names

# Thousands of misspellings against thousands of names would be quadratic; later ones go without a suggestion.
_MOST_NAME_COMPARISONS = 5_000_000


def diagnose(findings: Iterable[Finding], strict: bool = False, ignore: Collection[str] = ()) -> tuple[Diagnostic, ...]:
    """Returns the diagnostics to show, by position. Files keep the order in which they were met."""
    findings = list(findings)
    misspelt_keynames = {finding.position for finding in findings if finding.code == "misspelt-keyname"}
    diagnostics = []
    file_order: dict[str, int] = {}
    comparisons = 0
    for finding in findings:
        if finding.code == "vendor-keyname" and finding.position in misspelt_keynames:
            continue
        severity = _severity(finding, strict)
        if severity is None or (severity == "warning" and finding.code in ignore):
            continue
        misspelling = finding.misspelling
        if misspelling is not None and misspelling.meant is None:
            if comparisons < _MOST_NAME_COMPARISONS:
                comparisons += len(misspelling.known)
            else:
                misspelling = None
        file_order.setdefault(finding.at.source.name, len(file_order))
        diagnostics.append(_diagnostic(finding, severity, misspelling))
    diagnostics.sort(key=lambda diagnostic: (file_order[diagnostic.file], diagnostic.line, diagnostic.column))
    return tuple(diagnostics)


def _severity(finding: Finding, strict: bool) -> Severity | None:
    """Returns None for an extension, which only strict mode shows."""
    kind = KINDS[finding.code]
    if finding.excused or kind == "advice":
        return "warning"
    if kind == "mistake" or strict:
        return "error"
    return "warning" if kind == "departure" else None


def _diagnostic(finding: Finding, severity: Severity, misspelling: Misspelling | None) -> Diagnostic:
    at, message, notes = finding.at, finding.message, finding.notes
    source = at.source
    suggestion = None
    if misspelling is not None:
        if meant := misspelling.correction():
            message = did_you_mean(message, meant)
            suggestion = _suggestion(at, misspelling.written, meant)
        elif not notes:
            noun = "input" if finding.code == "unknown-input" else "valid name"
            if listing := valid_names(misspelling.written, misspelling.known, noun):
                notes = (listing,)
    source_line = source.quotation(at)
    if source_line and finding.code != "yaml-syntax" and (special_space := source.special_space(at.line)):
        _, remark = special_space
        notes += (remark,)
    # The end of a value that may not be shown would give away its length.
    end_line, end_column = at.start if source.is_input and not source.quotable else at.end
    return Diagnostic(
        severity=severity,
        code=finding.code,
        message=message,
        file=source.name,
        line=at.line + 1,
        column=at.column + 1,
        notes=notes,
        source_line=source_line,
        end_line=end_line + 1,
        end_column=end_column + 1,
        suggestion=suggestion,
        imported_at=_local_import(source),
    )


def _local_import(source: Source) -> Region | None:
    """Returns the import in a local file through which a fetched or bundled one was reached."""
    at = None
    while source.imported_at is not None and ("://" in source.name or source.name.startswith("<profiles>")):
        at = source.imported_at
        source = at.source
    return None if at is None else Region(source.name, at.line + 1, at.column + 1, at.end_line + 1, at.end_column + 1)


def _suggestion(at: Span, written: str, meant: str) -> Suggestion | None:
    """Returns the edit that corrects a name, or None if the name is not spelled out at the finding."""
    replaced = at.find(written)
    if replaced is None:
        return None
    return Suggestion(meant, replaced.line + 1, replaced.column + 1, replaced.end_line + 1, replaced.end_column + 1)
