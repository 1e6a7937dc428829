"""Puts the page together: one file that loads nothing, and runs no script but its own."""

from __future__ import annotations

import base64
import hashlib
import html
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Any

from tosca_potentials.export.graph_view import graph_view
from tosca_potentials.export.page.cards import TemplateCards, instance_cards
from tosca_potentials.export.page.tokens import Tokens
from tosca_potentials.export.pictures.layout import Drawing, draw
from tosca_potentials.export.pictures.of_graph import GraphPictures
from tosca_potentials.export.pictures.of_plan import PlanPictures, outcome_lines
from tosca_potentials.export.pictures.palette import BY_CSS_NAME
from tosca_potentials.export.plan_view import plan_view
from tosca_potentials.export.terminal import printable
from tosca_potentials.potentials.graph import Graph

if TYPE_CHECKING:
    from tosca_potentials.topology.plans import Plan

_SCRIPTS = ("elements.js", "picture.js", "panel.js", "controls.js")
_GRAPHVIZ_EXTRAS = re.compile(r'<!--.*?-->\n?|<title>[^<]*</title>\n?| xlink:title="cell"', re.DOTALL)


def page_text(result: Graph | Plan, focus: Sequence[str], expand: bool) -> str:
    graph = result if isinstance(result, Graph) else result.graph
    tokens = Tokens(graph)
    views: dict[str, tuple[Drawing, dict[str, Any]]] = {}
    outcome: list[str] = []
    if not isinstance(result, Graph):
        plan = PlanPictures(plan_view(result, focus), expand)
        if result.instances or graph is None:
            drawing = draw(plan, "svg", for_page=True)
            views["plan"] = drawing, {"cards": list(instance_cards(plan.view, drawing.picture, tokens))}
        else:
            # With nothing chosen, the potentials are all there is to draw.
            outcome = outcome_lines(result)
        focus = plan.view.focus_in_design()
    if graph is not None:
        design = GraphPictures(graph_view(graph, focus), expand)
        drawing = draw(design, "svg", for_page=True)
        templates = TemplateCards(design.view, drawing.picture, tokens)
        views["potentials"] = drawing, {"cards": list(templates.cards()), "lists": templates.lists, "outcome": outcome}
    data = [_view(name, drawing) | content for name, (drawing, content) in views.items()]
    script = "\n".join(map(_asset, _SCRIPTS))
    return Template(_asset("page.html")).substitute(
        title=html.escape(printable(data[0]["title"])),
        style=_asset("page.css") + _themes(),
        pictures="".join(_svg(name, drawing) for name, (drawing, _) in views.items()),
        # With no "<" in it, nothing that users wrote can end the element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _view(name: str, drawing: Drawing) -> dict[str, Any]:
    picture = drawing.picture
    return {
        "name": name,
        "title": picture.title,
        "notes": picture.notes,
        "legend": list(picture.legend().items()),
        "boxes": [
            {
                "id": box.id,
                "title": box.title,
                "type": box.type,
                "ports": [(port.id, port.name) for port in box.requirements],
                "guests": [guest.id for guest in box.children],
            }
            for box in picture.all_boxes()
        ],
        "lines": [(line.tail.id, line.tail.owner, line.head.id, line.head.owner) for line in picture.lines],
        "junctions": [junction.id for junction in picture.junctions],
    }


def _svg(view: str, drawing: Drawing) -> str:
    """Two pictures would have the same ids, so those become data attributes."""
    text = drawing.content.decode()
    text = _GRAPHVIZ_EXTRAS.sub("", text[text.index("<svg") :])
    text = re.sub(r'<g id="(?:a_)?', '<g data-id="', text)
    return f'<div class="picture" data-view="{view}" hidden>{text}</div>\n'


def _themes() -> str:
    """Graphviz wrote the light colours into the picture, and these rules follow the theme instead."""
    variables = "".join(f"--{name}: light-dark({each.light}, {each.dark}); " for name, each in BY_CSS_NAME.items())
    rules = (
        f'[{paint}="{each.light}"] {{ {paint}: var(--{name}); }}\n'
        for name, each in BY_CSS_NAME.items()
        for paint in ("fill", "stroke")
    )
    return f":root {{ {variables}}}\n{''.join(rules)}"
