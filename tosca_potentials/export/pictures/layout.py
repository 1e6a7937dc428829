"""Has Graphviz lay out the most detailed picture that it can finish in a few seconds."""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec
from typing import Literal, NamedTuple

from tosca_potentials.export.errors import CannotDraw
from tosca_potentials.export.pictures.dot import dot_text
from tosca_potentials.export.pictures.model import Picture, PictureSource

# Size decides how far to fold, so that every run gives the same picture. The time limits only catch a wrong guess.
_MOST_BOXES = 400
# The greater the effort, the less polish. Beyond the last row a picture is folded.
_OPTIONS_UP_TO = (
    (400, ""),
    (3000, "-Gnslimit=2 -Gnslimit1=2 -Gmclimit=0.3"),
    (8000, "-Gnslimit=0.3 -Gnslimit1=1 -Gmclimit=0.1 -Gsplines=line -Goutputorder=edgesfirst"),
)
_SECONDS, _SECONDS_EXPANDED = 8, 60
_PNG = "-Gdpi=144 -Gsize=40,40"
# Graphviz ignores Ctrl-C and may crash, so it runs in a process of its own.
_CHILD = """\
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot", args=sys.argv[2]))
"""


class Drawing(NamedTuple):
    picture: Picture
    content: bytes


def draw(subject: PictureSource, kind: Literal["svg", "png"], for_page: bool = False) -> Drawing:
    if find_spec("pygraphviz") is None:
        raise CannotDraw(
            "svg, png and html need Graphviz: pip install 'tosca-potentials[draw]'; dot and mermaid work without it"
        )
    seconds, most_boxes = (_SECONDS_EXPANDED, None) if subject.expand else (_SECONDS, _MOST_BOXES)
    pictures = subject.pictures(most_boxes)
    picture: Picture | None = next(pictures)
    while picture:
        effort = _effort(picture)
        most, haste = next((row for row in _OPTIONS_UP_TO if effort <= row[0]), _OPTIONS_UP_TO[-1])
        coarser = next(pictures, None) if effort > most and not subject.expand else None
        if coarser is None:
            options = f"{haste} {_PNG if kind == 'png' else ''}".strip()
            with suppress(subprocess.TimeoutExpired):
                return Drawing(picture, _run(dot_text(picture, for_page), kind, options, seconds))
        picture = coarser or next(pictures, None)
    raise CannotDraw(f"Graphviz did not finish in {seconds} s; draw a part with --focus")


def _run(dot: str, kind: str, options: str, seconds: float) -> bytes:
    command = [sys.executable, "-P", "-c", _CHILD, kind, options]
    try:
        done = subprocess.run(command, input=dot.encode(), capture_output=True, timeout=seconds, check=False)
    except OSError as error:
        raise CannotDraw(f"cannot start Graphviz: {error.strerror}") from None
    if done.returncode or not done.stdout:
        reasons = done.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {done.returncode}"]
        raise CannotDraw(f"Graphviz failed: {reasons[-1]}")
    return done.stdout


def _effort(picture: Picture) -> int:
    """Graphviz's work grows with the boxes, and with the columns that each line crosses."""
    pairs = [(line.tail.owner, line.head.owner) for line in picture.lines]
    heads: dict[str, list[str]] = {}
    for tail, head in pairs:
        heads.setdefault(tail, []).append(head)
    waiting = Counter(head for _, head in pairs)
    columns: dict[str, int] = {}
    done: set[str] = set()
    # Sources come first; what is left after them lies on cycles, which are cut where they are met.
    for start in sorted(heads, key=lambda owner: waiting[owner] > 0):
        ready = [] if start in done else [start]
        while ready:
            done.add(tail := ready.pop())
            for head in heads.get(tail, ()):
                if head not in done:
                    columns[head] = max(columns.get(head, 0), columns.get(tail, 0) + 1)
                    waiting[head] -= 1
                    ready += [head] * (not waiting[head])
    crossed = sum(max(1, abs(columns.get(head, 0) - columns.get(tail, 0))) for tail, head in pairs)
    return crossed + sum(1 for _ in picture.every_box())
