"""Results as documents."""

from __future__ import annotations

from collections.abc import Iterable

from tosca_potentials.api.runtime import room_to_work
from tosca_potentials.diagnostics import Report
from tosca_potentials.export.graph_json import graph_document
from tosca_potentials.export.json_text import json_text
from tosca_potentials.export.report_json import report_document
from tosca_potentials.export.terminal import Paint
from tosca_potentials.planning.plans import Plan
from tosca_potentials.potentials.graph import Graph

Focus = str | Iterable[str] | None


def to_json(result: Graph | Plan | Report, *, focus: Focus = None, expand: bool = False) -> str:
    """With `expand`, each requirement of a graph also lists its potentials one by one."""
    with room_to_work():
        if isinstance(result, Plan):
            from tosca_potentials.export.plan_json import plan_document

            return json_text(plan_document(result))
        return json_text(report_document(result) if isinstance(result, Report) else graph_document(result, expand))


def to_text(result: Graph | Plan, *, focus: Focus = None, expand: bool = False, colour: bool = False) -> str:
    from tosca_potentials.export.graph_text import graph_text
    from tosca_potentials.export.plan_text import plan_text

    return plan_text(result, Paint(colour)) if isinstance(result, Plan) else graph_text(result, Paint(colour), expand)
