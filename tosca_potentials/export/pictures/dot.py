"""A picture in Graphviz's DOT language. Requirements are on the right of a box, and capabilities on its left."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from tosca_potentials.export.pictures import palette
from tosca_potentials.export.pictures.model import Box, End, Gauge, Line, Look, Picture, Port, Symbol, within
from tosca_potentials.export.terminal import printable
from tosca_potentials.export.wording import shortened

_LONGEST = 56
_NOTE_WIDTH = 110
_BAR = 60
_MOST_PARTS_IN_A_COLUMN = 6
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\\": "\\\\"})
_FILLS: dict[Look, palette.Colour] = {"created": palette.BOX, "existing": palette.EXISTING, "focused": palette.FOCUSED}
_PLAIN_TABLE = '<table border="0" cellspacing="0" cellpadding="1">'
_DEFAULTS = f"""\
  graph [rankdir=LR, nodesep=0.22, pad=0.2, bgcolor="{palette.PAPER}", labeljust=l]
  graph [fontname="Helvetica,Arial,sans-serif", fontsize=12, fontcolor="{palette.INK}"]
  node [shape=plain, fontname="Helvetica,Arial,sans-serif", fontsize=12, fontcolor="{palette.INK}", color="{palette.FRAME}"]
  edge [color="{palette.LINE}", arrowsize=0.7, penwidth=1.2]"""


def dot_text(picture: Picture, for_page: bool = False) -> str:
    """A page has its own caption, and needs an id on each thing that can be clicked."""
    return "".join([f"{line}\n" for line in _Writer(picture, for_page).lines()])


@lru_cache(4096)
def _text(text: str, most: int = _LONGEST) -> str:
    """Graphviz reads entities and backslash escapes in a label, and refuses an element that holds nothing."""
    return printable(shortened(text, most)).translate(_ESCAPES) or " "


def _small(text: str, colour: palette.Colour = palette.FAINT, most: int = _LONGEST) -> str:
    return f'<font point-size="10" color="{colour}">{_text(text, most)}</font>'


def _gauge(gauge: Gauge) -> str:
    used = round(gauge.share * _BAR)
    parts = (used, palette.USED), (_BAR - used, palette.FREE)
    cells = "".join(f'<td width="{width}" height="7" bgcolor="{colour}"></td>' for width, colour in parts if width)
    bar = f'<table border="0" cellspacing="0" cellpadding="0" fixedsize="true" width="{_BAR}" height="7"><tr>{cells}</tr></table>'
    return f'<tr><td align="left">{_small(gauge.name)} </td><td>{bar}</td><td align="left">{_small(gauge.text, palette.INK)}</td></tr>'


def _heading(box: Box) -> str:
    lines = [f"<b>{_text(box.title)}</b>", *(_small(each) for each in (box.type, *box.remarks) if each)]
    if not box.gauges:
        return "<br/>".join(lines)
    rows = "".join(f'<tr><td colspan="3">{line}</td></tr>' for line in lines)
    return f"{_PLAIN_TABLE}{rows}{''.join(map(_gauge, box.gauges))}</table>"


def _swatch(fill: palette.Colour, frame: palette.Colour = palette.FRAME, border: int = 1) -> str:
    cell = f'<td width="18" height="11" fixedsize="true" border="{border}" color="{frame}" bgcolor="{fill}"></td>'
    return f"{_PLAIN_TABLE}<tr>{cell}</tr></table>"


_SYMBOLS: dict[Symbol, str] = {
    "requirement": _swatch(palette.REQUIREMENT),
    "capability": _swatch(palette.CAPABILITY),
    "line": _small("───►", palette.LINE),
    "conditional": _small("- - - -►", palette.CONDITIONAL),
    "junction": _small("(any of n)", palette.INK),
    "open": _small("───○", palette.LINE),
    "unsatisfied": _swatch(palette.ALARM_FILL, palette.ALARM),
    "host": _swatch(palette.HOST),
    "existing": _swatch(palette.EXISTING),
    "folded": _swatch(palette.BOX, border=3),
}


def _caption(picture: Picture) -> str:
    rows = [f"<b>{_text(picture.title, _NOTE_WIDTH)}</b>"]
    for note in picture.notes:
        rows += [_small(line, palette.INK, _NOTE_WIDTH) for line in textwrap.wrap(note[:2000], _NOTE_WIDTH)]
    entries = [
        f'<td>{_SYMBOLS[symbol]}</td><td align="left">{_small(f"{meaning}    ")}</td>'
        for symbol, meaning in picture.legend()
    ]
    if entries:
        legend = "".join(f"<tr>{''.join(entries[start : start + 4])}</tr>" for start in range(0, len(entries), 4))
        rows.append(f'<table border="0" cellspacing="0" cellpadding="1" align="left">{legend}</table>')
    cells = "".join(f'<tr><td align="left">{row}</td></tr>' for row in rows)
    return f'{_PLAIN_TABLE}<tr><td height="12"></td></tr>{cells}</table>'


class _Writer:
    def __init__(self, picture: Picture, for_page: bool) -> None:
        self._picture = picture
        self._for_page = for_page

    def lines(self) -> Iterator[str]:
        picture = self._picture
        yield f"digraph {picture.line_meaning}s {{"
        yield _DEFAULTS
        parts = _count_parts(picture)
        rows = _grid_rows(picture, parts)
        yield from self._boxes(_in_reading_order(picture.boxes, rows) if rows else picture.boxes, "  ")
        for junction in picture.junctions:
            look = f'shape=box, style=rounded, color="{palette.LINE}", fontsize=10, height=0.3'
            yield f"  {junction.id} [{look}, label=<{_text(junction.label)}>{self._id(junction.id)}]"
        yield from (self._line(number, line) for number, line in enumerate(picture.lines))
        # Many lines need a wider gap between columns.
        yield f"  graph [ranksep={min(3, 0.7 + len(picture.lines) / parts / 60) if picture.lines else 0.25:.2f}]"
        yield from [f'  graph [pack=24, packmode="array_tu{rows}"]'] if rows else _beside_their_kind(picture)
        if not self._for_page:
            # Last, or clusters would inherit it.
            yield f"  graph [label=<{_caption(picture)}>]"
        yield "}"

    def _id(self, name: str) -> str:
        return f', id="{name}"' if self._for_page else ""

    def _handle(self, name: str) -> str:
        """Graphviz gives a cell an element of its own only if it has a tooltip."""
        return f' id="{name}" tooltip="cell"' if self._for_page else ""

    def _boxes(self, boxes: Iterable[Box], indent: str) -> Iterator[str]:
        for box in boxes:
            if box.guests:
                yield from self._host(box, indent)
            else:
                yield f"{indent}{box.id} [label=<{self._table(box, True)}>{self._id(box.id)}]"
            for port in box.requirements:
                if port.state == "open":
                    look = f'shape=circle, width=0.12, label="", color="{palette.LINE}"'
                    yield f"{indent}{port.id}end [{look}{self._id(f'{port.id}end')}]"
                    yield f"{indent}{box.id}:{port.id}:e -> {port.id}end [arrowhead=none, weight=9{self._id(f'{port.id}line')}]"

    def _host(self, box: Box, indent: str) -> Iterator[str]:
        fill = palette.HOST if box.look == "created" else _FILLS[box.look]
        look = f'style="rounded,filled", color="{palette.FRAME}", fillcolor="{fill}", margin=10, labeljust=c'
        yield f"{indent}subgraph cluster_{box.id} {{"
        yield f"{indent}  graph [{look}, penwidth={_border(box)}, label=<{_heading(box)}>{self._id(box.id)}]"
        if box.requirements or box.capabilities:
            yield f"{indent}  {box.id} [label=<{self._table(box, False)}>{self._id(f'{box.id}ports')}]"
        yield from self._boxes(reversed(box.guests), f"{indent}  ")
        # Guests with no lines would make one tall column too.
        loose = [each.id for each in box.guests if not (each.guests or each.requirements or each.capabilities)]
        rows = max(4, round(math.sqrt(2 * len(loose))))
        yield from (
            f"{indent}  {left} -> {right} [style=invis]" for left, right in zip(loose, loose[rows:], strict=False)
        )
        yield f"{indent}}}"

    def _table(self, box: Box, is_whole: bool) -> str:
        """For a host, whose frame has the heading, only the name and the ports."""
        sides = [side for side in (box.capabilities, box.requirements) if side]
        heading = _heading(box) if is_whole else _small(f"{box.title} itself")
        span = ' colspan="2"' if len(sides) == 2 else ""
        frame = palette.ALARM if any(port.state == "unsatisfied" for port in box.requirements) else palette.FRAME
        rows = [f'<td{span} cellpadding="6" bgcolor="{_FILLS[box.look]}"{self._handle(f"{box.id}head")}>{heading}</td>']
        rows += [
            "".join([self._cell(port, side is box.requirements) for port, side in zip(ports, sides, strict=True)])
            for ports in zip_longest(*sides)
        ]
        border = _border(box) - 1 if is_whole else 0
        return f'<table border="{border}" cellborder="1" cellspacing="0" cellpadding="4" color="{frame}"><tr>{"</tr><tr>".join(rows)}</tr></table>'

    def _cell(self, port: Port | None, is_requirement: bool) -> str:
        if port is None:
            return f'<td bgcolor="{palette.BOX}"></td>'
        is_alarm = port.state == "unsatisfied"
        fill = palette.ALARM_FILL if is_alarm else palette.REQUIREMENT if is_requirement else palette.CAPABILITY
        remarks = _remarks(port.remarks, palette.ALARM if is_alarm else palette.FAINT)
        return f'<td port="{port.id}" bgcolor="{fill}"{self._handle(port.id)}>{_text(port.name)}{remarks}</td>'

    def _line(self, number: int, line: Line) -> str:
        look = [f'style=dashed, color="{palette.CONDITIONAL}"'] * line.conditional
        look += [f'id="l{number}"'] * self._for_page
        ends = f"{_end(line.tail, 'e')} -> {_end(line.head, 'w')}"
        return f"  {ends} [{', '.join(look)}]" if look else f"  {ends}"


def _grid_rows(picture: Picture, parts: int) -> int | None:
    """Separate parts would make one tall column, so many of them are put in a grid."""
    guests = sum(1 for _ in picture.every_box()) - len(picture.boxes)
    are_tall = not picture.lines or guests > 2 * _MOST_PARTS_IN_A_COLUMN
    if parts <= (1 if are_tall else _MOST_PARTS_IN_A_COLUMN):
        return None
    return round(math.sqrt(parts * (0.4 if are_tall and guests else 2.5)))


def _in_reading_order(boxes: Sequence[Box], rows: int) -> Iterator[Box]:
    """Graphviz fills each column from the bottom."""
    return (box for start in range(0, len(boxes), rows) for box in reversed(boxes[start : start + rows]))


def _count_parts(picture: Picture) -> int:
    """How many parts have no line between them."""
    leaders = {each.id: box.id for box in picture.boxes for each in within([box])}
    leaders |= {each.id: each.id for each in picture.junctions}

    def leader(owner: str) -> str:
        while leaders[owner] != owner:
            leaders[owner] = leaders[leaders[owner]]
            owner = leaders[owner]
        return owner

    for line in picture.lines:
        leaders[leader(line.tail.owner)] = leader(line.head.owner)
    return sum(owner == its_leader for owner, its_leader in leaders.items())


def _beside_their_kind(picture: Picture) -> Iterator[str]:
    """A box that no line touches goes in the column of one of its type, where a reader looks for it."""
    if not any(box.guests for box in picture.boxes):
        reached = {line.head.owner for line in picture.lines}
        targets = {box.type: box.id for box in picture.boxes if box.id in reached}
        for box in picture.boxes:
            if box.type in targets and box.id not in reached and not box.requirements:
                yield f"  {{rank=same; {targets[box.type]}; {box.id}}}"


def _border(box: Box) -> int:
    return 3 if len(box.members) > 1 else 1


def _remarks(remarks: Sequence[str], colour: palette.Colour) -> str:
    return f"<br/>{_small(', '.join(remarks), colour)}" if remarks else ""


def _end(end: End, side: str) -> str:
    return f"{end.owner}:{end.port}:{side}" if end.port else f"{end.owner}:{side}"
