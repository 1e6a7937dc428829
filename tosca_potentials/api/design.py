"""Validating a service, and loading its potentials graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from tosca_potentials.api.options import Options
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.workspace import UNSATISFIED, Workspace
from tosca_potentials.diagnostics.reports import Diagnostic, FileReport, Report
from tosca_potentials.source.packages import Origin, Text, name_of

if TYPE_CHECKING:
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes
    from tosca_potentials.potentials.graph import Graph

_MOST_SHOWN_ERRORS = 20


class InvalidTemplate(Exception):
    """The input has errors.

    If they are only requirements or selections that nothing satisfies, `graph` is set too. `types` is set whenever
    the file could be read.
    """

    def __init__(
        self, diagnostics: tuple[Diagnostic, ...], graph: Graph | None = None, types: VisibleTypes | None = None
    ) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.graph = graph
        self.types = types

    def __str__(self) -> str:
        errors = [str(diagnostic) for diagnostic in self.diagnostics if diagnostic.severity == "error"]
        lines = errors[:_MOST_SHOWN_ERRORS]
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines)} more")
        return "\n".join(lines)


def validate(*files: Origin | Mapping[str, object], **options: Unpack[Options]) -> Report:
    """Checks each file, CSAR, `Text` or mapping, and never raises for bad input. A file that several import is read once."""
    workspace = Workspace(options)
    with large_input_settings():
        reports = [
            FileReport(name_of(file), workspace.analyse(file, check_rules=True).diagnostics)
            for file in map(_as_origin, files)
        ]
    return Report(tuple(reports))


def load(file: Origin | Mapping[str, object], **options: Unpack[Options]) -> Graph:
    """Reads a service, and gives its potentials graph. Raises InvalidTemplate."""
    from tosca_potentials.potentials.graph import Graph

    result = Workspace(options).analyse(_as_origin(file))
    analysis, offers, diagnostics = result.analysis, result.offers, result.diagnostics
    if analysis is not None:
        analysis.service.module.document.forget_templates()
        analysis.service.module.share_names()
    errors = [each for each in diagnostics if each.severity == "error"]
    has_graph = analysis is not None and all(each.code in UNSATISFIED for each in errors)
    graph = Graph(analysis, offers, diagnostics) if analysis and has_graph else None
    if graph is None or errors:
        raise InvalidTemplate(diagnostics, graph, Graph(analysis).types if analysis else None)
    return graph


def _as_origin(file: Origin | Mapping[str, object]) -> Origin:
    """Turns a template that is Python data into text, whose imports start in the current folder."""
    if not isinstance(file, Mapping):
        return file
    from tosca_potentials.source.mappings import yaml_of

    return Text(yaml_of(file), "<mapping>")
