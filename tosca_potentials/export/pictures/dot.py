"""Writes a picture in Graphviz's DOT language, with the hints that keep its layout compact."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from tosca_potentials.algorithms.union_find import UnionFind
from tosca_potentials.export.pictures import dot_labels, palette
from tosca_potentials.export.pictures.model import Box, Junction, Line, LineEnd, Picture, with_descendants

_MAX_COMPONENTS_IN_A_COLUMN = 6
_DEFAULTS = f"""\
  graph [rankdir=LR, nodesep=0.22, pad=0.2, bgcolor="{palette.PAPER}", labeljust=l]
  graph [fontname="Helvetica,Arial,sans-serif", fontsize=12, fontcolor="{palette.INK}"]
  node [shape=plain, fontname="Helvetica,Arial,sans-serif", fontsize=12, fontcolor="{palette.INK}", color="{palette.FRAME}"]
  edge [color="{palette.LINE}", arrowsize=0.7, penwidth=1.2]"""


def dot_text(picture: Picture, for_page: bool = False) -> str:
    """Returns the DOT file of a picture.

    With `for_page` it has an id on each thing that can be clicked, and no caption, since the page has its own.
    """
    return "".join([f"{statement}\n" for statement in _DotWriter(for_page).statements(picture)])


class _DotWriter:
    """Yields the statements of a DOT file."""

    def __init__(self, for_page: bool) -> None:
        self._for_page = for_page

    def statements(self, picture: Picture) -> Iterator[str]:
        components = _count_components(picture)
        grid_rows = _grid_rows(picture, components)
        yield f"digraph {picture.line_meaning}s {{"
        yield _DEFAULTS
        if picture.line_meaning == "connection":
            yield "  edge [arrowhead=none]"
        yield from self._boxes(_in_grid_order(picture.boxes, grid_rows) if grid_rows else picture.boxes, "  ")
        yield from map(self._junction, picture.junctions)
        for number, line in enumerate(picture.lines):
            yield self._line(number, line)
        yield f"  graph [ranksep={_column_gap(picture, components):.2f}]"
        if grid_rows:
            yield f'  graph [pack=24, packmode="array_tu{grid_rows}"]'
        else:
            yield from _align_unconnected_boxes(picture)
        if not self._for_page:
            # The label comes last, or clusters would inherit it.
            yield f"  graph [label=<{dot_labels.caption(picture)}>]"
        yield "}"

    def _id(self, element_id: str) -> str:
        return f', id="{element_id}"' if self._for_page else ""

    def _boxes(self, boxes: Iterable[Box], indent: str) -> Iterator[str]:
        for box in boxes:
            if box.children:
                yield from self._cluster(box, indent)
            else:
                yield f"{indent}{box.id} [label=<{dot_labels.box_table(box, self._for_page)}>{self._id(box.id)}]"
            for port in box.open_requirements:
                ring = f'shape=circle, width=0.12, label="", color="{palette.LINE}"'
                yield f"{indent}{port.id}end [{ring}{self._id(f'{port.id}end')}]"
                yield f"{indent}{box.id}:{port.id}:e -> {port.id}end [arrowhead=none, weight=9{self._id(f'{port.id}line')}]"

    def _cluster(self, box: Box, indent: str) -> Iterator[str]:
        """Yields a box with children as a frame around them."""
        fill = palette.HOST if box.style == "created" else dot_labels.FILLS[box.style]
        frame = f'style="rounded,filled", color="{palette.FRAME}", fillcolor="{fill}", margin=10, labeljust=c'
        label = f"penwidth={dot_labels.border_width(box)}, label=<{dot_labels.heading(box)}>"
        yield f"{indent}subgraph cluster_{box.id} {{"
        yield f"{indent}  graph [{frame}, {label}{self._id(box.id)}]"
        if box.has_ports:
            table = dot_labels.box_table(box, self._for_page)
            yield f"{indent}  {box.id} [label=<{table}>{self._id(f'{box.id}ports')}]"
        yield from self._boxes(reversed(box.children), f"{indent}  ")
        yield from _spread_over_columns(box.children, f"{indent}  ")
        yield f"{indent}}}"

    def _junction(self, junction: Junction) -> str:
        shape = f'shape=box, style=rounded, color="{palette.LINE}", fontsize=10, height=0.3'
        return f"  {junction.id} [{shape}, label=<{dot_labels.escaped(junction.label)}>{self._id(junction.id)}]"

    def _line(self, number: int, line: Line) -> str:
        attributes = []
        if line.conditional:
            attributes.append(f'style=dashed, color="{palette.CONDITIONAL}"')
        if self._for_page:
            attributes.append(f'id="l{number}"')
        edge = f"  {_node_port(line.tail, 'e')} -> {_node_port(line.head, 'w')}"
        return f"{edge} [{', '.join(attributes)}]" if attributes else edge


def _node_port(end: LineEnd, compass_point: str) -> str:
    return f"{end.owner}:{end.port}:{compass_point}" if end.port else f"{end.owner}:{compass_point}"


def _count_components(picture: Picture) -> int:
    """Counts the connected components: the parts of a picture that have no line between them."""
    outermost = {inner.id: box.id for box in picture.boxes for inner in with_descendants([box])}
    outermost |= {junction.id: junction.id for junction in picture.junctions}
    components = UnionFind[str]()
    for line in picture.lines:
        components.union(outermost[line.tail.owner], outermost[line.head.owner])
    return len({components.find(owner) for owner in outermost.values()})


def _column_gap(picture: Picture, components: int) -> float:
    """Returns the gap between columns, in inches. Many lines need a wider one."""
    return min(3, 0.7 + len(picture.lines) / components / 60) if picture.lines else 0.25


def _grid_rows(picture: Picture, components: int) -> int | None:
    """Returns how many rows a grid of the components gets, or None if they are few enough for one column."""
    inner_boxes = sum(1 for _ in picture.all_boxes()) - len(picture.boxes)
    are_tall = not picture.lines or inner_boxes > 2 * _MAX_COMPONENTS_IN_A_COLUMN
    if components <= (1 if are_tall else _MAX_COMPONENTS_IN_A_COLUMN):
        return None
    rows_per_column = 0.4 if are_tall and inner_boxes else 2.5
    return round(math.sqrt(components * rows_per_column))


def _in_grid_order(boxes: Sequence[Box], rows: int) -> Iterator[Box]:
    """Orders boxes so that a grid reads from the top. Graphviz fills each column from the bottom."""
    for start in range(0, len(boxes), rows):
        yield from reversed(boxes[start : start + rows])


def _spread_over_columns(boxes: Sequence[Box], indent: str) -> Iterator[str]:
    """Yields invisible edges between the boxes that have no lines, which would otherwise make one tall column."""
    unconnected = [box.id for box in boxes if not (box.children or box.has_ports)]
    rows = max(4, round(math.sqrt(2 * len(unconnected))))
    for left, right in zip(unconnected, unconnected[rows:], strict=False):
        yield f"{indent}{left} -> {right} [style=invis]"


def _align_unconnected_boxes(picture: Picture) -> Iterator[str]:
    """Puts each box that no line touches in the column of a box of its type, where a reader looks for it."""
    if picture.line_meaning == "wait" or any(box.children for box in picture.boxes):
        return
    reached = {line.head.owner for line in picture.lines}
    reached_of_type = {box.type: box.id for box in picture.boxes if box.id in reached}
    for box in picture.boxes:
        if box.type in reached_of_type and box.id not in reached and not box.requirements:
            yield f"  {{rank=same; {reached_of_type[box.type]}; {box.id}}}"
