"""Draws the page's views, Chosen and Potentials, and gathers the data that its script needs for them."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.export import plan_wording
from tosca_potentials.export.graph_view import GraphView, graph_view
from tosca_potentials.export.json_text import Record
from tosca_potentials.export.page import overviews
from tosca_potentials.export.page.content import ViewName
from tosca_potentials.export.page.credentials import CredentialFilter, credential_filter
from tosca_potentials.export.page.instance_cards import instance_cards
from tosca_potentials.export.page.plan_usage import plan_usage
from tosca_potentials.export.page.policies import PolicyItems
from tosca_potentials.export.page.template_cards import TemplateCards
from tosca_potentials.export.page.template_details import TemplateDetails
from tosca_potentials.export.pictures.folding import focus_note
from tosca_potentials.export.pictures.layout import Drawing, draw
from tosca_potentials.export.pictures.model import Picture
from tosca_potentials.export.pictures.of_graph import GraphPictures
from tosca_potentials.export.pictures.of_plan import PlanPictures
from tosca_potentials.export.plan_view import PlanView, plan_view
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan

_VIEW_ORDER: tuple[ViewName, ...] = ("plan", "potentials")
_ABOUT_POTENTIALS = (
    "Each line is a place where a relationship may be made: from a requirement to a capability that satisfies it."
)


@frozen
class PageContent:
    """The drawing of each view, the first of which is shown first, and the data for the script."""

    drawings: dict[ViewName, Drawing]
    data: Record


def graph_content(graph: Graph, focus: Sequence[str], expand: bool) -> PageContent:
    design = graph_view(graph, focus)
    builder = _ContentBuilder(credential_filter(_graphs_in(design)), expand)
    builder.add_potentials(design)
    return builder.content()


def plan_content(plan: Plan, focus: Sequence[str], expand: bool) -> PageContent:
    """Returns what was chosen, and the potentials if the design is at hand. With no instances, only the potentials."""
    view = plan_view(plan, focus)
    design = graph_view(plan.graph, view.focus_in_design()) if plan.graph else None
    graphs = {node.graph for node in map(view.nodes.node_of, view.plan.instances) if node}
    builder = _ContentBuilder(credential_filter(graphs | (_graphs_in(design) if design else set())), expand)
    if design:
        builder.add_potentials(design, plan)
    if plan.instances or design is None:
        builder.add_chosen(view)
    else:
        builder.add_outcome_to_potentials(view, design)
    if plan.conflict:
        builder.add_conflict(plan, design)
    return builder.content()


def _graphs_in(design: GraphView) -> set[Graph]:
    return {design.graph.outermost, *design.graph.inner.values()}


class _ContentBuilder:
    """Collects the views of one page, which share the details of templates."""

    def __init__(self, credentials: CredentialFilter, expand: bool) -> None:
        self._credentials = credentials
        self._expand = expand
        self._policies = PolicyItems(credentials)
        self._details = TemplateDetails(credentials, self._policies)
        self._drawings: dict[ViewName, Drawing] = {}
        self._views: dict[ViewName, Record] = {}
        self._conflict: object = None

    def content(self) -> PageContent:
        names = [name for name in _VIEW_ORDER if name in self._views]
        views = [{"name": name, **self._views[name]} for name in names]
        return PageContent(
            {name: self._drawings[name] for name in names},
            {"views": views, "templates": self._details.records, "conflict": self._conflict},
        )

    def add_chosen(self, view: PlanView) -> None:
        drawing = self._drawings["plan"] = draw(PlanPictures(view, self._expand), "svg", for_page=True)
        usage = plan_usage(view.whole_plan)
        self._views["plan"] = {
            **_picture_record(drawing.picture, {}),
            "heading": "What was chosen",
            "notes": _outcome_notes(view),
            "sections": overviews.plan_overview(view, usage, self._credentials),
            "cards": instance_cards(view, drawing.picture, usage, self._details, self._credentials),
        }

    def add_potentials(self, view: GraphView, plan: Plan | None = None) -> None:
        self._policies.add_graph(view.graph)
        drawing = self._drawings["potentials"] = draw(GraphPictures(view, self._expand), "svg", for_page=True)
        templates = TemplateCards(view, self._details, self._credentials)
        marks = {"missed": "a near miss, or ruled out"}
        if plan and plan.instances:
            marks["chosen"] = "chosen by the plan"
        if plan and plan.conflict:
            marks["conflict"] = "in the conflict"
        absences = overviews.absences_by_template(plan, view.graph, self._credentials) if plan else {}
        self._views["potentials"] = {
            **_picture_record(drawing.picture, marks),
            "heading": "Potentials",
            "notes": [_ABOUT_POTENTIALS, *drawing.picture.notes],
            "sections": overviews.graph_overview(view, self._policies),
            "cards": [card | absences.get(str(card["name"]), {}) for card in templates.cards(drawing.picture)],
            "sets": templates.sets,
        }

    def add_outcome_to_potentials(self, view: PlanView, design: GraphView) -> None:
        """Puts what is known of a plan with no instances on the only view that there is."""
        plan, record = view.whole_plan, self._views["potentials"]
        about_design = overviews.graph_overview(design, self._policies)
        record["heading"] = "No plan" if not plan.has_topology else "A plan with no instances"
        record["notes"] = _outcome_notes(view)
        record["sections"] = [*overviews.plan_overview(view, plan_usage(plan), self._credentials), *about_design]

    def add_conflict(self, plan: Plan, design: GraphView | None) -> None:
        templates = overviews.templates_in_conflict(plan, design.graph) if design else {}
        self._conflict = overviews.conflict_section(plan, templates, self._credentials)
        if "potentials" in self._views:
            self._views["potentials"]["inConflict"] = sorted({name for names in templates.values() for name in names})


def _outcome_notes(view: PlanView) -> list[str]:
    notes = [plan_wording.status_line(view.whole_plan), *plan_wording.summary(view.whole_plan)]
    return [*notes, focus_note(view.focus)] if view.focus else notes


def _picture_record(picture: Picture, marks: dict[str, str]) -> Record:
    """Returns what is where in a picture. `marks` has the legend of what the script adds to it."""
    boxes = list(picture.all_boxes())
    return {
        "legend": [*picture.legend().items(), *marks.items()],
        "folding": picture.notes[-1] if any(box.is_folded for box in boxes) else None,
        "boxes": [
            {
                "id": box.id,
                "title": box.title,
                "type": box.type,
                "ports": [(port.id, port.name) for port in box.requirements],
                "children": [child.id for child in box.children],
            }
            for box in boxes
        ],
        "lines": [(line.tail.id, line.tail.owner, line.head.id, line.head.owner) for line in picture.lines],
        "junctions": [junction.id for junction in picture.junctions],
    }
