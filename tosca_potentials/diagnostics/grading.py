"""Turns findings into diagnostics, each with its severity, its suggestion and its quoted line."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from attrs import evolve

from tosca_potentials.diagnostics.codes import KINDS
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.reports import Diagnostic, Region, Severity, Suggestion
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import did_you_mean, valid_names
from tosca_potentials.diagnostics.wording import quoted_list

# Thousands of misspellings against thousands of names would be quadratic; later ones go without a suggestion.
_MOST_NAME_COMPARISONS = 5_000_000
_FEWEST_FOLDED = 3


def diagnose(
    findings: Iterable[Finding], strict: bool = False, ignore: Collection[str] = (), fold: bool = True
) -> tuple[Diagnostic, ...]:
    """Returns the diagnostics to show, by position. Files keep the order in which they were met.

    With `fold`, many findings in one file that follow from one missing import give one diagnostic.
    """
    findings = list(findings)
    file_order: dict[str, int] = {}
    misspelt_keynames = {finding.position for finding in findings if finding.code == "misspelt-keyname"}
    shown = []
    for finding in findings:
        severity = _severity(finding, strict)
        is_repeat = finding.code == "vendor-keyname" and finding.position in misspelt_keynames
        if severity and not is_repeat and not (severity == "warning" and finding.code in ignore):
            file_order.setdefault(finding.at.source.name, len(file_order))
            shown.append(finding)
    shown.sort(key=lambda finding: (file_order[finding.at.source.name], finding.at.start))
    shown = _with_corrections(shown)
    if fold:
        shown = _folded(shown)
    return tuple(_diagnostic(finding, _severity(finding, strict) or "warning") for finding in shown)


def _with_corrections(findings: list[Finding]) -> list[Finding]:
    """Looks for the name that each misspelt one was meant to be."""
    corrected = []
    comparisons = 0
    for finding in findings:
        misspelling = finding.misspelling
        if misspelling is None or misspelling.meant:
            corrected.append(finding)
        elif comparisons < _MOST_NAME_COMPARISONS:
            comparisons += len(misspelling.known)
            corrected.append(evolve(finding, misspelling=evolve(misspelling, meant=misspelling.correction())))
        else:
            corrected.append(evolve(finding, misspelling=None))
    return corrected


def _folded(findings: list[Finding]) -> list[Finding]:
    """Keeps, of many findings that follow from one missing import, the first, with a note that names the others."""
    groups: dict[tuple[str, str, str | None], list[Finding]] = {}
    for finding in findings:
        if finding.missing_import and not (finding.misspelling and finding.misspelling.meant):
            cause = finding.at.source.name, finding.code, finding.missing_import.provider
            groups.setdefault(cause, []).append(finding)
    replacements: dict[int, Finding | None] = {}
    for first, *others in groups.values():
        if len(others) >= _FEWEST_FOLDED:
            names = dict.fromkeys(other.missing_import.name for other in others if other.missing_import)
            note = f"the same holds at {len(others)} more places in this file, for {quoted_list(names)}"
            notes = first.notes
            if first.missing_import and first.missing_import.provider is None:
                notes += ("an import seems to be missing; --types PATH makes types visible with no import",)
            replacements[id(first)] = evolve(first, notes=(*notes, note))
            replacements.update(dict.fromkeys(map(id, others)))
    return list(filter(None, (replacements.get(id(finding), finding) for finding in findings)))


def _severity(finding: Finding, strict: bool) -> Severity | None:
    """Returns the severity of a finding, or None for an extension, which only strict mode shows."""
    kind = KINDS[finding.code]
    if finding.excused or kind == "advice":
        return "warning"
    if kind == "mistake" or strict:
        return "error"
    return "warning" if kind == "departure" else None


def _diagnostic(finding: Finding, severity: Severity) -> Diagnostic:
    """Turns a finding into a diagnostic, with its suggestion and its quoted line."""
    at, message, notes = finding.at, finding.message, finding.notes
    source, misspelling = at.source, finding.misspelling
    suggestion = None
    if misspelling is not None:
        if meant := misspelling.meant:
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
