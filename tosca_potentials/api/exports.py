"""Results as documents and pictures. Each writer is imported on use, so a command loads only its own.
For the same reason, `Steps` are known by being the one result that is a sequence.

`focus` keeps only some nodes, groups or instances and their neighbours, and raises UnknownName for a name that is
none of these. `expand` shows everything one by one, with nothing shared or folded.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tosca_potentials.api.options import as_list
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.diagnostics.reports import Report
from tosca_potentials.etsi.hook import uses_etsi
from tosca_potentials.export.json_text import json_text
from tosca_potentials.potentials.graph import Graph

if TYPE_CHECKING:
    from networkx import MultiDiGraph

    from tosca_potentials.comparison.changes import Difference
    from tosca_potentials.deployment.steps import Steps
    from tosca_potentials.export.pictures.model import PictureSource
    from tosca_potentials.model.descriptions.records import TypeDescription
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes
    from tosca_potentials.potentials.explanations import Explanation
    from tosca_potentials.topology.plans import Plan

Focus: TypeAlias = str | Iterable[str] | None
Result: TypeAlias = "Graph | Plan | Steps | Report | Explanation | TypeDescription | VisibleTypes | Difference"


def to_json(result: Result, *, focus: Focus = None, expand: bool = False) -> str:
    """Writes a result as JSON. With `expand`, each requirement of a graph also lists its potentials one by one."""
    with large_input_settings():
        if isinstance(result, Graph):
            from tosca_potentials.export.graph_json import graph_document

            return json_text(graph_document(result, as_list(focus), expand))
        if focus:
            raise ValueError("only the JSON of a graph can have a focus")
        if isinstance(result, Report):
            from tosca_potentials.export.report_json import report_document

            return json_text(report_document(result))
        from tosca_potentials.topology.plans import Plan

        if isinstance(result, Plan):
            from tosca_potentials.export.plan_json import plan_document

            return json_text(plan_document(result))
        if isinstance(result, Sequence):
            from tosca_potentials.export.steps_json import steps_document

            return json_text(steps_document(result))
        from tosca_potentials.export.answers import answer_document

        return json_text(answer_document(result))


def to_text(result: Result, *, focus: Focus = None, expand: bool = False, colour: bool = False) -> str:
    """Writes a result as the command line prints it. `colour` is for a terminal."""
    from tosca_potentials.export.terminal import Paint

    paint = Paint(colour)
    with large_input_settings():
        if isinstance(result, Graph):
            from tosca_potentials.export.graph_text import graph_text
            from tosca_potentials.export.graph_view import graph_view

            return graph_text(graph_view(result, as_list(focus)), paint, expand)
        if isinstance(result, Report):
            from tosca_potentials.export.report_text import report_text

            return report_text(result, paint)
        from tosca_potentials.topology.plans import Plan

        if isinstance(result, Plan):
            from tosca_potentials.export.plan_text import plan_text
            from tosca_potentials.export.plan_view import plan_view

            return plan_text(plan_view(result, as_list(focus)), paint, expand)
        if isinstance(result, Sequence):
            from tosca_potentials.export.steps_text import steps_text
            from tosca_potentials.export.steps_view import steps_view

            return steps_text(steps_view(result, as_list(focus), expand), paint, expand)
        from tosca_potentials.export.answers import answer_text

        return answer_text(result, paint, expand)


def to_sarif(report: Report) -> str:
    """Writes a report as SARIF 2.1.0."""
    from tosca_potentials.export.report_ci import sarif_document

    return json_text(sarif_document(report))


def to_dot(result: Graph | Plan | Steps, *, focus: Focus = None, expand: bool = False) -> str:
    """Writes a picture in the language of Graphviz. It is never folded."""
    from tosca_potentials.export.pictures.dot import dot_text

    with large_input_settings():
        return dot_text(next(_picture_source(result, focus, expand).pictures(None)))


def to_mermaid(result: Graph | Plan | Steps, *, focus: Focus = None, expand: bool = False) -> str:
    """Writes a Mermaid flowchart, folded where it would exceed Mermaid's default limits."""
    from tosca_potentials.export.pictures.mermaid import mermaid_text

    with large_input_settings():
        return mermaid_text(_picture_source(result, focus, expand))


def to_svg(result: Graph | Plan | Steps, *, focus: Focus = None, expand: bool = False) -> str:
    """Draws a picture as SVG. Needs the extra `draw`, and raises CannotDraw without it."""
    from tosca_potentials.export.pictures.layout import draw

    with large_input_settings():
        return draw(_picture_source(result, focus, expand), "svg").content.decode()


def to_png(result: Graph | Plan | Steps, *, focus: Focus = None, expand: bool = False) -> bytes:
    """Draws a picture as PNG. Needs the extra `draw`, and raises CannotDraw without it."""
    from tosca_potentials.export.pictures.layout import draw

    with large_input_settings():
        return draw(_picture_source(result, focus, expand), "png").content


def to_html(result: Graph | Plan, *, focus: Focus = None, expand: bool = False) -> str:
    """Writes an interactive page in one file. Needs the extra `draw`, and raises CannotDraw without it."""
    from tosca_potentials.export.page.document import page_text

    with large_input_settings():
        return page_text(result, as_list(focus), expand)


def to_networkx(result: Graph | Plan | Steps, *, focus: Focus = None, expand: bool = False) -> MultiDiGraph[Any]:
    """Builds a networkx graph with an edge for each potential or relationship, or to each step from those that it waits for.

    Unless `expand`, a shared set of 100,000 or more is a junction.
    """
    from tosca_potentials.export.graph_view import graph_view
    from tosca_potentials.export.networks import graph_network, plan_network, steps_network
    from tosca_potentials.export.plan_view import plan_view

    with large_input_settings():
        if isinstance(result, Graph):
            return graph_network(graph_view(result, as_list(focus), look_inside=False), expand)
        if isinstance(result, Sequence):
            return steps_network(result)
        return plan_network(plan_view(result, as_list(focus)))


def _picture_source(result: Graph | Plan | Steps, focus: Focus, expand: bool) -> PictureSource:
    if isinstance(result, Graph):
        from tosca_potentials.export.graph_view import graph_view
        from tosca_potentials.export.pictures.of_graph import GraphPictures

        view = graph_view(result, as_list(focus))
        is_sound = not any(diagnostic.severity == "error" for diagnostic in result.diagnostics)
        if uses_etsi(result.analysis) and is_sound and not focus and not expand:
            from tosca_potentials.export.pictures.of_flavour import FlavourPictures

            return FlavourPictures(view)
        return GraphPictures(view, expand)
    if isinstance(result, Sequence):
        from tosca_potentials.export.pictures.of_steps import StepPictures
        from tosca_potentials.export.steps_view import steps_view

        return StepPictures(steps_view(result, as_list(focus), expand), expand)
    from tosca_potentials.export.pictures.of_plan import PlanPictures
    from tosca_potentials.export.plan_view import plan_view

    return PlanPictures(plan_view(result, as_list(focus)), expand)
