"""Has Graphviz lay out the most detailed picture that it can finish in a few seconds.

Size decides how far a picture is folded, so that every run gives the same one. The time limits only catch a wrong guess.
"""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal

from attrs import frozen

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.export.errors import CannotDraw
from tosca_potentials.export.pictures.dot import dot_text
from tosca_potentials.export.pictures.model import Picture, PictureSource

ImageFormat = Literal["svg", "png"]

_MAX_BOXES = 400
_MAX_EFFORT = 8000
_SECONDS = 8
_SECONDS_IF_EXPANDED = 60
# Graphviz ignores Ctrl-C and may crash, so it runs in a process of its own.
_GRAPHVIZ_PROGRAM = """\
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot", args=sys.argv[2]))
"""


@frozen
class Drawing:
    """An image, and the picture that it shows."""

    picture: Picture
    content: bytes


def draw(source: PictureSource, image_format: ImageFormat, for_page: bool = False) -> Drawing:
    """Returns the image of the first picture that Graphviz finishes in time. Raises CannotDraw."""
    if find_spec("pygraphviz") is None:
        raise CannotDraw(
            "svg, png and html need Graphviz: pip install 'tosca-potentials[draw]'; dot and mermaid work without it"
        )
    seconds = _SECONDS_IF_EXPANDED if source.expand else _SECONDS
    pictures = source.pictures(None) if source.expand else _affordable_pictures(source)
    for picture in pictures:
        options = _graphviz_options(_effort(picture), image_format)
        try:
            return Drawing(picture, _run_graphviz(dot_text(picture, for_page), image_format, options, seconds))
        except subprocess.TimeoutExpired:
            continue
    raise CannotDraw(f"Graphviz did not finish in {seconds} s; draw a part with --focus")


def _affordable_pictures(source: PictureSource) -> Iterator[Picture]:
    """Yields the pictures that should not take too long, and in any case the most folded one."""
    too_large = None
    for picture in source.pictures(_MAX_BOXES):
        if _effort(picture) <= _MAX_EFFORT:
            too_large = None
            yield picture
        else:
            too_large = picture
    if too_large is not None:
        yield too_large


def _effort(picture: Picture) -> int:
    """Estimates Graphviz's work, which grows with the boxes and with the columns that each line crosses."""
    left_of: dict[str, list[str]] = {}
    for line in picture.lines:
        left_of.setdefault(line.tail.owner, [])
        left_of.setdefault(line.head.owner, []).append(line.tail.owner)
    order = topological_order(left_of)
    column = dict(order.depth)
    # Graphviz cuts a cycle open, so that its members lie in columns of their own.
    for cycle in order.cycles:
        for offset, owner in enumerate(cycle):
            column[owner] += offset
    crossed = sum(max(1, abs(column[line.head.owner] - column[line.tail.owner])) for line in picture.lines)
    return crossed + sum(1 for _ in picture.all_boxes())


def _graphviz_options(effort: int, image_format: ImageFormat) -> str:
    """Returns options that trade polish for time as the effort grows."""
    options = []
    if effort > 3000:
        options.append("-Gnslimit=0.3 -Gnslimit1=1 -Gmclimit=0.1 -Gsplines=line -Goutputorder=edgesfirst")
    elif effort > 400:
        options.append("-Gnslimit=2 -Gnslimit1=2 -Gmclimit=0.3")
    if image_format == "png":
        options.append("-Gdpi=144 -Gsize=40,40")
    return " ".join(options)


def _run_graphviz(dot: str, image_format: ImageFormat, options: str, seconds: float) -> bytes:
    command = [sys.executable, "-P", "-c", _GRAPHVIZ_PROGRAM, image_format, options]
    try:
        process = subprocess.run(command, input=dot.encode(), capture_output=True, timeout=seconds, check=False)
    except OSError as error:
        raise CannotDraw(f"cannot start Graphviz: {error.strerror}") from None
    if process.returncode or not process.stdout:
        messages = process.stderr.decode(errors="replace").strip().splitlines()
        raise CannotDraw(f"Graphviz failed: {messages[-1] if messages else f'exit status {process.returncode}'}")
    return process.stdout
