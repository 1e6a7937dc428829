"""Validating a service, and loading its potentials graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from tosca_potentials.api.options import Options
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.workspace import UNSATISFIED, Workspace
from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report
from tosca_potentials.source.packages import Origin, name_of

if TYPE_CHECKING:
    from tosca_potentials.potentials.graph import Graph

_MOST_SHOWN_ERRORS = 20


class InvalidTemplate(Exception):
    """The input has errors. If they are only requirements or selections that nothing satisfies, `graph` is set too."""

    def __init__(self, diagnostics: tuple[Diagnostic, ...], graph: Graph | None = None) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.graph = graph

    def __str__(self) -> str:
        errors = [str(diagnostic) for diagnostic in self.diagnostics if diagnostic.severity == "error"]
        lines = errors[:_MOST_SHOWN_ERRORS]
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines)} more")
        return "\n".join(lines)


def validate(*files: Origin, **options: Unpack[Options]) -> Report:
    """Checks each file, CSAR or `Text`. Files that are imported by several are read once. Never raises for bad input."""
    workspace = Workspace(options)
    with large_input_settings():
        reports = [FileReport(name_of(file), workspace.analyse(file, check_rules=True).diagnostics) for file in files]
    return Report(tuple(reports))


def load(file: Origin, **options: Unpack[Options]) -> Graph:
    """Reads a service, and gives its potentials graph. Raises InvalidTemplate."""
    from tosca_potentials.potentials.graph import Graph

    result = Workspace(options).analyse(file)
    analysis, offers, diagnostics = result.analysis, result.offers, result.diagnostics
    if analysis is not None:
        analysis.service.module.document.forget_templates()
    errors = [each for each in diagnostics if each.severity == "error"]
    has_graph = analysis is not None and all(each.code in UNSATISFIED for each in errors)
    graph = Graph(analysis, offers, diagnostics) if analysis and has_graph else None
    if graph is None or errors:
        raise InvalidTemplate(diagnostics, graph)
    return graph
