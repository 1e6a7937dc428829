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

from tosca_potentials.export.page.views import graph_content, plan_content
from tosca_potentials.export.pictures.layout import Drawing
from tosca_potentials.export.pictures.palette import BY_CSS_NAME
from tosca_potentials.export.terminal import printable
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan

_SCRIPTS = ("elements.js", "picture.js", "panel.js", "address.js", "controls.js")
_COMMENTS_AND_TOOLTIPS = re.compile(r'<!--.*?-->\n?|<title>[^<]*</title>\n?| xlink:title="cell"', re.DOTALL)


def page_text(result: Graph | Plan, focus: Sequence[str], expand: bool) -> str:
    """Returns the HTML of a graph or a plan. Raises CannotDraw and UnknownName."""
    content = graph_content(result, focus, expand) if isinstance(result, Graph) else plan_content(result, focus, expand)
    first_drawing = next(iter(content.drawings.values()))
    script = "\n".join(map(_read_asset, _SCRIPTS))
    return Template(_read_asset("page.html")).substitute(
        title=html.escape(printable(first_drawing.picture.title)),
        style=_read_asset("page.css") + _theme_rules(),
        pictures="".join(_inline_svg(view, drawing) for view, drawing in content.drawings.items()),
        # With no "<" in it, nothing that users wrote can end the element.
        data=json.dumps(content.data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _inline_svg(view: str, drawing: Drawing) -> str:
    """Returns a drawing as an element of the page. Two would have the same ids, so those become data attributes."""
    document = drawing.content.decode()
    svg = _COMMENTS_AND_TOOLTIPS.sub("", document[document.index("<svg") :])
    svg = re.sub(r'<g id="(?:a_)?', '<g data-id="', svg)
    return f'<div class="picture" data-view="{view}" hidden>{svg}</div>\n'


def _theme_rules() -> str:
    """Returns the CSS that replaces the light colours, which Graphviz wrote into the picture, with those of the theme."""
    variables = "".join(
        f"--{name}: light-dark({colour.light}, {colour.dark}); " for name, colour in BY_CSS_NAME.items()
    )
    rules = [
        f'[{attribute}="{colour.light}"] {{ {attribute}: var(--{name}); }}\n'
        for name, colour in BY_CSS_NAME.items()
        for attribute in ("fill", "stroke")
    ]
    return f":root {{ {variables}}}\n{''.join(rules)}"
