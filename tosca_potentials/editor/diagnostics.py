"""Turns diagnostics into those of the protocol, each with its quick fix."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from attrs import frozen
from lsprotocol import types as lsp

from tosca_potentials.api.workspace import FileAnalysis
from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.editor.file_uris import FileUris
from tosca_potentials.editor.open_files import OpenFile, borrowed_names
from tosca_potentials.editor.quoting import as_scalar
from tosca_potentials.export.wording import number_of
from tosca_potentials.source.locations import LocalFile

_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}
_SOURCE = "tosca-potentials"
_MOST_RELATED = 20


@frozen
class ShownDiagnostic:
    """A diagnostic of an open file, with the edit that corrects it if one is known."""

    diagnostic: lsp.Diagnostic
    fix: lsp.TextEdit | None = None


def shown_diagnostics(file: OpenFile, users: Sequence[FileAnalysis], uris: FileUris) -> list[ShownDiagnostic]:
    """Returns what is found in a file, by its own analysis or by those of its users, and the errors in the files that it uses."""
    borrowed = borrowed_names(file, users)
    shown = []
    for found in _found_in(file, users):
        # The file's own analysis shows each of the mistakes that an importer's only counts.
        is_summary = found.code == "unused-type-mistakes" and file.result is not None
        if not is_summary and not _misses_any(borrowed, found, file):
            shown.append(_shown(found, file))
    if file.result is not None:
        shown += map(ShownDiagnostic, _errors_elsewhere(file, file.result, uris))
    return shown


def quick_fixes(shown: Sequence[ShownDiagnostic], uri: str, selected: lsp.Range) -> list[lsp.CodeAction]:
    """Returns the fixes of the diagnostics on the selected lines."""
    fixes = []
    for candidate in shown:
        at, fix = candidate.diagnostic.range, candidate.fix
        if (
            fix is not None
            and at.start.line <= selected.end.line
            and selected.start.line <= max(at.end.line, fix.range.end.line)
        ):
            fixes.append(
                lsp.CodeAction(
                    f"Change to '{fix.new_text}'",
                    lsp.CodeActionKind.QuickFix,
                    [candidate.diagnostic],
                    is_preferred=True,
                    edit=lsp.WorkspaceEdit({uri: [fix]}),
                )
            )
    return fixes


def _found_in(file: OpenFile, users: Sequence[FileAnalysis]) -> Iterator[Diagnostic]:
    """Yields the diagnostics in a file: those of its own analysis, then those of the open files that use it."""
    # Another analysis may word the same mistake differently, as when it gives an inventory's nodes their prefix.
    known: set[tuple[str, int, int]] = set()
    for result in filter(None, (file.result, *users)):
        own_names = {name for name in _by_file(result) if LocalFile(name).key == file.key}
        here = [found for found in result.diagnostics if found.file in own_names]
        yield from (found for found in here if (found.code, found.line, found.column) not in known)
        known.update((found.code, found.line, found.column) for found in here)


def _misses_any(type_names: set[str], found: Diagnostic, file: OpenFile) -> bool:
    """Whether a diagnostic says that one of these types does not exist."""
    if not type_names or found.code != "unknown-type":
        return False
    return file.positions.lines[found.line - 1][found.column - 1 : found.end_column - 1].strip("\"'") in type_names


def _by_file(result: FileAnalysis) -> dict[str, list[Diagnostic]]:
    by_file: dict[str, list[Diagnostic]] = {}
    for diagnostic in result.diagnostics:
        by_file.setdefault(diagnostic.file, []).append(diagnostic)
    return by_file


def _shown(found: Diagnostic, file: OpenFile) -> ShownDiagnostic:
    positions = file.positions
    start, end = (found.line - 1, found.column - 1), (found.end_line - 1, found.end_column - 1)
    if found.end_line > found.line:
        # A whole block that is underlined would hide the diagnostics inside it.
        end = max(start, positions.end_of_line(found.line - 1))
    message = "\n".join((found.message, *found.notes))
    diagnostic = lsp.Diagnostic(
        positions.range(start, end), message, _SEVERITIES[found.severity], found.code, source=_SOURCE
    )
    if (meant := found.suggestion) is None:
        return ShownDiagnostic(diagnostic)
    replaced = positions.range((meant.line - 1, meant.column - 1), (meant.end_line - 1, meant.end_column - 1))
    line = positions.lines[meant.line - 1]
    text = as_scalar(meant.text, line[: meant.column - 1], line[meant.end_column - 1 :])
    return ShownDiagnostic(diagnostic, lsp.TextEdit(replaced, text))


def _errors_elsewhere(file: OpenFile, result: FileAnalysis, uris: FileUris) -> Iterator[lsp.Diagnostic]:
    """Yields one diagnostic for each other file that has errors. It stands at the import, or else on the first line."""
    for name, diagnostics in _by_file(result).items():
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
        if not errors or LocalFile(name).key == file.key:
            continue
        first = errors[0]
        message = f"{name}:{first.line}: {first.message}"
        if len(errors) > 1:
            message += f"\nthat file has {number_of(len(errors) - 1, 'more error')}"
        related = []
        if os.path.isfile(name):
            for error in errors[:_MOST_RELATED]:
                line = lsp.Position(error.line - 1, 0)
                related.append(
                    lsp.DiagnosticRelatedInformation(
                        lsp.Location(uris.of_path(name), lsp.Range(line, line)), error.message
                    )
                )
        yield lsp.Diagnostic(
            _import_of(name, file, result),
            message,
            lsp.DiagnosticSeverity.Error,
            first.code,
            source=_SOURCE,
            related_information=related or None,
        )


def _import_of(name: str, file: OpenFile, result: FileAnalysis) -> lsp.Range:
    """Returns the import that leads to a file, or else the first line."""
    if result.analysis is not None:
        entry, wanted = result.analysis.service.module, result.module_at(name)
        for written in filter(None, entry.document.syntax.imports):
            if written.url and written.url.text.rpartition("/")[2] == os.path.basename(name):
                return file.positions.range_of(written.url.at)
        for import_name, (imported, _) in zip(entry.import_names, entry.imports, strict=True):
            if any(module is wanted for module in imported.closure()):
                return file.positions.range_of(import_name.at)
    return file.positions.range((0, 0), file.positions.end_of_line(0))
