"""A picture as a Mermaid flowchart. Mermaid has no ports, so a box is a subgraph that holds a node for each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tosca_potentials.export.pictures import palette
from tosca_potentials.export.pictures.model import Box, Picture, PictureSource, Symbol
from tosca_potentials.export.terminal import printable
from tosca_potentials.export.wording import shortened

# Mermaid's defaults refuse more than 500 edges or 50,000 characters.
_MOST_BOXES, _MOST_EDGES, _MOST_CHARACTERS = 300, 500, 50_000
# A label is read as a directive, as Markdown and as HTML, so only what is harmless in all three stays as it is.
_MARKUP = re.compile(r"[^\w ,./()?…-]|(?<![^\W_])[_.-]|[_.-](?![^\W_])|(?<=www)\.|(?<=direction) |(?<=\d)\)|^ ")
_CLASSES = {
    "created": (palette.BOX, palette.FRAME),
    "host": (palette.HOST, palette.FRAME),
    "existing": (palette.EXISTING, palette.FRAME),
    "focused": (palette.FOCUSED, palette.FRAME),
    "requirement": (palette.REQUIREMENT, palette.FRAME),
    "capability": (palette.CAPABILITY, palette.FRAME),
    "unsatisfied": (palette.ALARM_FILL, palette.ALARM),
    "plain": (palette.PAPER, palette.FRAME),
}
_LINES: dict[Symbol, str] = {
    "line": "solid line",
    "conditional": "dashed line",
    "open": "loose end",
    "junction": "hexagon",
}


def mermaid_text(subject: PictureSource) -> str:
    for picture in subject.pictures(None if subject.expand else _MOST_BOXES):
        loose_ends = sum(port.state == "open" for box in picture.every_box() for port in box.requirements)
        text = "".join([f"{line}\n" for line in _lines(picture)])
        if subject.expand or (len(picture.lines) + loose_ends < _MOST_EDGES and len(text) <= _MOST_CHARACTERS):
            break
    return text


def _label(*lines: str, most: int = 80) -> str:
    escaped = (
        _MARKUP.sub(lambda found: f"#{ord(found[0])};", printable(shortened(line, most))) for line in lines if line
    )
    return f'"{"<br/>".join(escaped) or " "}"'


def _lines(picture: Picture) -> Iterator[str]:
    yield "flowchart LR"
    yield from _boxes(picture.boxes, "  ")
    yield from (f"  {each.id}{{{{{_label(each.label)}}}}}:::plain" for each in picture.junctions)
    yield from (f"  {each.tail.id} {'-.->' if each.conditional else '-->'} {each.head.id}" for each in picture.lines)
    for box in picture.every_box():
        yield from (f'  {each.id} --- {each.id}end((" ")):::plain' for each in box.requirements if each.state == "open")
    legend = picture.legend()
    explained = [f"{_LINES[symbol]}: {meaning}" for symbol, meaning in legend if symbol in _LINES]
    yield '  subgraph legend["Legend"]'
    yield f"    about[{_label(picture.title, *picture.notes, *explained, most=400)}]:::plain"
    yield from (f"    key_{symbol}[{_label(meaning)}]:::{symbol}" for symbol, meaning in legend if symbol in _CLASSES)
    yield "  end"
    yield "  class legend plain"
    yield f"  classDef caption fill:none,stroke:none,color:{palette.FAINT}"
    for name, (fill, frame) in _CLASSES.items():
        yield f"  classDef {name} fill:{fill},stroke:{frame},color:{palette.INK}"


def _boxes(boxes: Iterable[Box], indent: str) -> Iterator[str]:
    for box in boxes:
        details = [*box.remarks, *(f"{each.name} {each.text}" for each in box.gauges)]
        if not (box.requirements or box.capabilities or box.guests):
            yield f"{indent}{box.id}[{_label(box.title, box.type, *details)}]:::{box.look}"
            continue
        # A title of more than one line would lie over what the subgraph holds.
        yield f"{indent}subgraph {box.id}[{_label(box.title)}]"
        yield f"{indent}  {box.id}about[{_label(box.type or box.title, *details)}]:::caption"
        yield from (f"{indent}  {each.id}([{_label(each.name)}]):::capability" for each in box.capabilities)
        for port in box.requirements:
            look = "unsatisfied" if port.state == "unsatisfied" else "requirement"
            yield f"{indent}  {port.id}[{_label(port.name, ', '.join(port.remarks))}]:::{look}"
        yield from _boxes(box.guests, f"{indent}  ")
        yield f"{indent}end"
        yield f"{indent}class {box.id} {'host' if box.guests and box.look == 'created' else box.look}"
