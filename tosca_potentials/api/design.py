"""Validating a service, and loading its potentials graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Unpack

from tosca_potentials.api.entry_run import UNSATISFIED
from tosca_potentials.api.file_checks import FileChecks
from tosca_potentials.api.options import Options, as_list
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.workspace import Workspace
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.reports import FileReport, Report
from tosca_potentials.etsi.hook import uses_etsi
from tosca_potentials.potentials.errors import InvalidTemplate
from tosca_potentials.source.packages import Origin, Text, file_location, name_of, read_source

if TYPE_CHECKING:
    from tosca_potentials.diagnostics.baseline import Baseline
    from tosca_potentials.potentials.graph import Graph

_SIGNATURE_CODES = ("invalid-signature", "untrusted-package", "invalid-manifest", "hash-mismatch", "missing-file")


def validate(
    *files: Origin | Mapping[str, object],
    trust: Iterable[Origin] | Origin = (),
    baseline: Origin | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    **options: Unpack[Options],
) -> Report:
    """Checks each file, CSAR, `Text` or mapping, and never raises for bad input. A file that several import is read once.

    With `trust`, each must be signed by one of these certificates, or by one that they have issued. The diagnostics of
    `baseline`, an earlier JSON report, are waived. `progress` is told the name of a file that is being hashed, how many
    of its bytes are read, and how many it has.
    """
    workspace, certificates = Workspace(options), as_list(trust)
    checks = FileChecks(certificates, progress)
    never_waived = ("internal-error", *(_SIGNATURE_CODES if certificates else ()))
    try:
        known = None if baseline is None else _read_baseline(baseline)
    except FindingError as error:
        return Report(tuple(FileReport(name_of(file), diagnose([error.finding])) for file in map(_as_origin, files)))
    reports = []
    with large_input_settings():
        for file in map(_as_origin, files):
            result = workspace.analyse(file, check_rules=True, file_checks=checks)
            shown = result.diagnostics
            if known is not None and result.analysis is not None:
                shown = tuple(known.remaining(shown, result.root or name_of(file), never_waived))
            reports.append(FileReport(name_of(file), shown, result.signature, len(result.diagnostics) - len(shown)))
    return Report(tuple(reports))


def _read_baseline(origin: Origin) -> Baseline:
    from tosca_potentials.diagnostics.baseline import read_baseline

    return read_baseline(read_source(file_location(origin)))


def load(file: Origin | Mapping[str, object], **options: Unpack[Options]) -> Graph:
    """Reads a service, and gives its potentials graph. Raises InvalidTemplate."""
    from tosca_potentials.potentials.graph import Graph

    result = Workspace(options).analyse(_as_origin(file))
    analysis, offers, diagnostics = result.analysis, result.offers, result.diagnostics
    # An ETSI descriptor is analysed again for each size that is planned.
    if analysis is not None and not uses_etsi(analysis):
        analysis.service.module.document.forget_templates()
        analysis.service.module.share_names()
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"]
    has_graph = analysis is not None and all(error.code in UNSATISFIED for error in errors)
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
