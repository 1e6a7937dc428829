"""What a picture shows, whatever format it is written in. Its text is as users wrote it, and each writer escapes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, Protocol

from attrs import field, frozen

from tosca_potentials.export.gauges import Gauge
from tosca_potentials.export.wording import RequirementState

BoxStyle = Literal["created", "existing", "focused", "network"]
LegendSymbol = Literal[
    "requirement",
    "capability",
    "line",
    "conditional",
    "junction",
    "open",
    "unsatisfied",
    "existing",
    "folded",
    "host",
    "network",
]


@frozen
class BoxPort:
    """A requirement or a capability on the side of a box."""

    id: str
    name: str
    remarks: Sequence[str] = ()
    state: RequirementState = "satisfied"


@frozen
class Box:
    """A template or an instance, or several that are folded into one."""

    id: str
    title: str
    type: str
    members: Sequence[str]
    """The names of the templates or instances that it stands for."""
    remarks: Sequence[str]
    style: BoxStyle
    requirements: Sequence[BoxPort]
    capabilities: Sequence[BoxPort]
    gauges: Sequence[Gauge] = ()
    children: Sequence[Box] = ()
    """The boxes that are drawn inside it."""
    substituted: bool = False
    """Its children are its parts. Otherwise they are what it hosts."""

    @property
    def is_folded(self) -> bool:
        return len(self.members) > 1

    @property
    def has_ports(self) -> bool:
        return bool(self.requirements or self.capabilities)

    @property
    def open_requirements(self) -> list[BoxPort]:
        return [port for port in self.requirements if port.state == "open"]


@frozen(cache_hash=True)
class LineEnd:
    """Where a line starts or ends: a port of a box, a whole box, or a junction."""

    owner: str
    """The id of the box or junction."""
    port: str | None = None

    @property
    def id(self) -> str:
        return self.port or self.owner


@frozen
class Line:
    """A potential or a relationship, drawn from `tail` to `head`."""

    tail: LineEnd
    head: LineEnd
    conditional: bool = False


@frozen
class Junction:
    """A point through which several requirements reach the targets that they share."""

    id: str
    label: str


@frozen
class Picture:
    """Boxes, the lines between them, and a caption."""

    title: str
    line_meaning: Literal["potential", "relationship", "connection", "wait"]
    boxes: Sequence[Box]
    """The outermost ones."""
    lines: Sequence[Line]
    junctions: Sequence[Junction] = ()
    notes: Sequence[str] = ()
    meanings: Mapping[LegendSymbol, str] = field(factory=dict)
    """Of the symbols that mean something else here than usual."""

    def all_boxes(self) -> Iterator[Box]:
        """Yields every box, each before those inside it."""
        return with_descendants(self.boxes)

    def legend(self) -> dict[LegendSymbol, str]:
        """Returns the meaning of each symbol that occurs in the picture."""
        boxes = list(self.all_boxes())
        states = {port.state for box in boxes for port in box.requirements}
        legend: dict[LegendSymbol, str] = {}
        if states:
            legend["requirement"] = "requirement"
        if any(box.capabilities for box in boxes):
            legend["capability"] = "capability"
        if self.line_meaning != "connection" and any(not line.conditional for line in self.lines):
            legend["line"] = self.line_meaning
        if any(line.conditional for line in self.lines):
            legend["conditional"] = f"conditional {self.line_meaning}"
        if self.junctions:
            legend["junction"] = "targets shared by several requirements"
        if "open" in states:
            legend["open"] = "open, for someone else to fill"
        if "unsatisfied" in states:
            legend["unsatisfied"] = "unsatisfied"
        if frame_meanings := {_frame_meaning(box) for box in boxes if box.children}:
            legend["host"] = "; or ".join(sorted(frame_meanings))
        if any(box.style == "existing" for box in boxes):
            legend["existing"] = "exists already"
        if any(box.is_folded for box in boxes):
            legend["folded"] = "several, drawn as one"
        if any(box.style == "network" for box in boxes):
            legend["network"] = "network"
        return {symbol: self.meanings.get(symbol, meaning) for symbol, meaning in legend.items()}


class PictureSource(Protocol):
    """A graph or a plan that can be drawn at several levels of detail."""

    @property
    def expand(self) -> bool:
        """Whether the user asked that nothing be folded."""

    def pictures(self, max_boxes: int | None) -> Iterator[Picture]:
        """Yields pictures from the most detailed to the most folded.

        Those with more than `max_boxes` are left out, but there is always at least one.
        """


def with_descendants(boxes: Iterable[Box]) -> Iterator[Box]:
    """Yields each box, and after it all that are inside it."""
    for box in boxes:
        yield box
        yield from with_descendants(box.children)


def _frame_meaning(box: Box) -> str:
    return "a substituted node, and its parts" if box.substituted else "a host, and what runs on it"
