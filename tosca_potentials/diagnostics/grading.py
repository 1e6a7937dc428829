"""Turns findings into diagnostics, each with its severity."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.reports import Diagnostic, Severity
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import quoted_list

# Thousands of misspellings against thousands of names would be quadratic; later ones go without a hint.
_SUGGESTION_BUDGET = 5_000_000
_FEW_INPUTS = 8


def diagnose(findings: Iterable[Finding], strict: bool = False, ignore: Collection[str] = ()) -> tuple[Diagnostic, ...]:
    """Give each finding its severity and hint. Files keep the order in which they were met."""
    diagnostics = []
    file_order: dict[str, int] = {}
    budget = _SUGGESTION_BUDGET
    findings = list(findings)
    misplaced = {finding.identity[:3] for finding in findings if finding.code == "misspelt-keyname"}
    for finding in findings:
        if finding.code == "vendor-keyname" and finding.identity[:3] in misplaced:
            continue
        severity = _severity(finding, strict)
        if severity is None or (severity == "warning" and finding.code in ignore):
            continue
        message, at, source, notes = finding.message, finding.at, finding.at.name, finding.notes
        if finding.misspelt and budget > 0:
            budget -= len(finding.misspelt[1])
            if hint := closest(*finding.misspelt):
                message += f"; did you mean '{hint}'?"
            elif finding.code == "unknown-input" and 0 < len(known := finding.misspelt[1]) <= _FEW_INPUTS:
                notes += (
                    f"the inputs are {quoted_list(known)}"
                    if len(known) > 1
                    else f"the only input is {quoted_list(known)}",
                )
        quoted = source.quotation(at)
        if quoted and finding.code != "yaml-syntax" and (odd := source.odd_space(at.line)):
            notes += (odd[1],)
        file_order.setdefault(source.name, len(file_order))
        diagnostics.append(
            Diagnostic(severity, finding.code, message, source.name, at.line + 1, at.column + 1, notes, quoted)
        )
    return tuple(sorted(diagnostics, key=lambda each: (file_order[each.file], each.line, each.column)))


def _severity(finding: Finding, strict: bool) -> Severity | None:
    kind = KINDS[finding.code]
    if finding.excused or kind == "advice":
        return "warning"
    if kind == "mistake" or strict:
        return "error"
    return "warning" if kind == "departure" else None
