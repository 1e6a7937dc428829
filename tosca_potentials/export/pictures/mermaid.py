"""Writes a picture as a Mermaid flowchart. Mermaid has no ports, so a box is a subgraph with a node for each port."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tosca_potentials.export.pictures import palette
from tosca_potentials.export.pictures.model import Box, LegendSymbol, Picture, PictureSource
from tosca_potentials.export.terminal import printable
from tosca_potentials.export.wording import shortened

_MAX_BOXES = 300
# With its default settings, Mermaid refuses a chart beyond these.
_MAX_EDGES = 500
_MAX_CHARACTERS = 50_000
# A label is read as a directive, as Markdown and as HTML, so only what is harmless in all three stays as it is.
_MARKUP = re.compile(
    r"""
      [^\w ,./()?…-]       # all punctuation but this
    | (?<![^\W_]) [_.-]    # emphasis and list markers, at the start of a word
    | [_.-] (?![^\W_])     # or at its end
    | (?<=www) \.          # a link
    | (?<=direction) [ ]   # a directive
    | (?<=\d) \)           # a numbered list
    | ^[ ]                 # a block of code
    """,
    re.VERBOSE,
)
_FILL_AND_FRAME_OF_CLASS = {
    "created": (palette.BOX, palette.FRAME),
    "host": (palette.HOST, palette.FRAME),
    "existing": (palette.EXISTING, palette.FRAME),
    "network": (palette.NETWORK, palette.FRAME),
    "focused": (palette.FOCUSED, palette.FRAME),
    "requirement": (palette.REQUIREMENT, palette.FRAME),
    "capability": (palette.CAPABILITY, palette.FRAME),
    "unsatisfied": (palette.ALARM_FILL, palette.ALARM),
    "plain": (palette.PAPER, palette.FRAME),
}
# The legend cannot draw these symbols, so it names them.
_SYMBOL_NAMES: dict[LegendSymbol, str] = {
    "line": "solid line",
    "conditional": "dashed line",
    "open": "loose end",
    "junction": "hexagon",
}


def mermaid_text(source: PictureSource) -> str:
    """Returns the most detailed chart that is within Mermaid's limits, or else the most folded one."""
    for picture in source.pictures(None if source.expand else _MAX_BOXES):
        edges = len(picture.lines) + sum(len(box.open_requirements) for box in picture.all_boxes())
        text = "".join([f"{statement}\n" for statement in _statements(picture)])
        if source.expand or (edges < _MAX_EDGES and len(text) <= _MAX_CHARACTERS):
            break
    return text


def _label(*lines: str, max_length: int = 80) -> str:
    """Returns a quoted label of those lines that are not empty."""
    escaped = [_MARKUP.sub(_entity, printable(shortened(line, max_length))) for line in lines if line]
    return f'"{"<br/>".join(escaped) or " "}"'


def _entity(character: re.Match[str]) -> str:
    return f"#{ord(character[0])};"


def _statements(picture: Picture) -> Iterator[str]:
    yield "flowchart LR"
    yield from _boxes(picture.boxes, "  ")
    for junction in picture.junctions:
        yield f"  {junction.id}{{{{{_label(junction.label)}}}}}:::plain"
    solid = "---" if picture.line_meaning == "connection" else "-->"
    for line in picture.lines:
        yield f"  {line.tail.id} {'-.->' if line.conditional else solid} {line.head.id}"
    for box in picture.all_boxes():
        for port in box.open_requirements:
            yield f'  {port.id} --- {port.id}end((" ")):::plain'
    yield from _legend(picture)
    yield f"  classDef caption fill:none,stroke:none,color:{palette.FAINT}"
    for name, (fill, frame) in _FILL_AND_FRAME_OF_CLASS.items():
        if name != "network" or picture.line_meaning == "connection":
            yield f"  classDef {name} fill:{fill},stroke:{frame},color:{palette.INK}"


def _boxes(boxes: Iterable[Box], indent: str) -> Iterator[str]:
    for box in boxes:
        details = [*box.remarks, *(f"{gauge.name} {gauge.text}" for gauge in box.gauges)]
        if not (box.has_ports or box.children):
            yield f"{indent}{box.id}[{_label(box.title, box.type, *details)}]:::{box.style}"
            continue
        # A title of more than one line would lie over what the subgraph holds.
        yield f"{indent}subgraph {box.id}[{_label(box.title)}]"
        yield f"{indent}  {box.id}about[{_label(box.type or box.title, *details)}]:::caption"
        for port in box.capabilities:
            yield f"{indent}  {port.id}([{_label(port.name)}]):::capability"
        for port in box.requirements:
            port_class = "unsatisfied" if port.state == "unsatisfied" else "requirement"
            yield f"{indent}  {port.id}[{_label(port.name, ', '.join(port.remarks))}]:::{port_class}"
        yield from _boxes(box.children, f"{indent}  ")
        yield f"{indent}end"
        yield f"{indent}class {box.id} {'host' if box.children and box.style == 'created' else box.style}"


def _legend(picture: Picture) -> Iterator[str]:
    legend = picture.legend()
    named = [f"{_SYMBOL_NAMES[symbol]}: {meaning}" for symbol, meaning in legend.items() if symbol in _SYMBOL_NAMES]
    yield '  subgraph legend["Legend"]'
    yield f"    about[{_label(picture.title, *picture.notes, *named, max_length=400)}]:::plain"
    for symbol, meaning in legend.items():
        if symbol in _FILL_AND_FRAME_OF_CLASS:
            yield f"    key_{symbol}[{_label(meaning)}]:::{symbol}"
    yield "  end"
    yield "  class legend plain"
