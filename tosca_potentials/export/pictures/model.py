"""What a picture shows, whatever draws it. All its text is as users wrote it, and each writer escapes it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol

State = Literal["", "open", "unsatisfied"]
Look = Literal["created", "existing", "focused"]
Symbol = Literal[
    "requirement", "capability", "line", "conditional", "junction", "open", "unsatisfied", "existing", "folded", "host"
]
MOST_TYPES = 12


class Port(NamedTuple):
    id: str
    name: str
    remarks: Sequence[str] = ()
    state: State = ""


_FRAMES = {False: "a host, and what runs on it", True: "a substituted node, and its parts"}


class Gauge(NamedTuple):
    """One capacity. For several instances, `share` is that of the fullest."""

    name: str
    text: str
    share: float


class Box(NamedTuple):
    """A template or an instance, or several that are folded into one."""

    id: str
    title: str
    type: str
    members: Sequence[str]
    remarks: Sequence[str]
    look: Look
    requirements: Sequence[Port]
    capabilities: Sequence[Port]
    gauges: Sequence[Gauge] = ()
    guests: Sequence[Box] = ()
    substituted: bool = False
    """Its guests are its parts."""


class End(NamedTuple):
    """A port of a box, a whole box, or a junction."""

    owner: str
    port: str | None = None

    @property
    def id(self) -> str:
        return self.port or self.owner


class Line(NamedTuple):
    tail: End
    head: End
    conditional: bool = False


class Junction(NamedTuple):
    id: str
    label: str


class Picture(NamedTuple):
    title: str
    line_meaning: Literal["potential", "relationship"]
    boxes: Sequence[Box]
    lines: Sequence[Line]
    junctions: Sequence[Junction] = ()
    notes: Sequence[str] = ()

    def every_box(self) -> Iterator[Box]:
        return within(self.boxes)

    def legend(self) -> list[tuple[Symbol, str]]:
        """Only what occurs in it."""
        boxes = list(self.every_box())
        states = {port.state for box in boxes for port in box.requirements}
        frames = sorted({_FRAMES[box.substituted] for box in boxes if box.guests})
        entries: list[tuple[Symbol, str, object]] = [
            ("requirement", "requirement", states),
            ("capability", "capability", any(box.capabilities for box in boxes)),
            ("line", self.line_meaning, any(not line.conditional for line in self.lines)),
            ("conditional", f"conditional {self.line_meaning}", any(line.conditional for line in self.lines)),
            ("junction", "targets shared by several requirements", self.junctions),
            ("open", "open, for someone else to fill", "open" in states),
            ("unsatisfied", "unsatisfied", "unsatisfied" in states),
            ("host", "; or ".join(frames), frames),
            ("existing", "exists already", any(box.look == "existing" for box in boxes)),
            ("folded", "several, drawn as one", any(len(box.members) > 1 for box in boxes)),
        ]
        return [(symbol, meaning) for symbol, meaning, occurs in entries if occurs]


class PictureSource(Protocol):
    expand: bool

    def pictures(self, most_boxes: int | None) -> Iterator[Picture]:
        """From the most detailed to the most folded, without those that have too many boxes. There is at least one."""


def within(boxes: Iterable[Box]) -> Iterator[Box]:
    for box in boxes:
        yield box
        yield from within(box.guests)


def common_types(names: Iterable[str]) -> set[str]:
    """Those that keep a box of their own when everything else is folded into one."""
    return {name for name, _ in Counter(names).most_common(MOST_TYPES)}


def folded_note(things: str, how: str) -> str:
    return f"Too large to draw one by one: {things} are folded {how}. --focus NODE shows a part in full."
