"""Results as documents."""

from __future__ import annotations

from tosca_potentials.api.runtime import room_to_work
from tosca_potentials.diagnostics import Report
from tosca_potentials.export.graph_json import graph_document
from tosca_potentials.export.json_text import json_text
from tosca_potentials.export.report_json import report_document
from tosca_potentials.potentials.graph import Graph


def to_json(result: Graph | Report, *, expand: bool = False) -> str:
    """With `expand`, each requirement of a graph also lists its potentials one by one."""
    with room_to_work():
        return json_text(report_document(result) if isinstance(result, Report) else graph_document(result, expand))
