"""What the page's panel can show: phrases, lists and tables. elements.js turns these records into elements."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NotRequired, TypedDict

from tosca_potentials.diagnostics.spans import Span, where

Style = Literal["faint", "code", "good", "alarm", "conditional"]
ViewName = Literal["plan", "potentials"]
PhrasePart = str | tuple[Style | ViewName, str]
"""Plain text; or text in a style; or a name that links to its card in a view."""
Row = tuple[str, str]


class ListItem(TypedDict):
    """A line of a list, perhaps with a bar that is filled to `share`, some `names` side by side, and a list of its own."""

    text: Sequence[PhrasePart]
    share: NotRequired[float]
    names: NotRequired[Sequence[PhrasePart]]
    items: NotRequired[Sequence[ListItem]]


class PanelSection(TypedDict):
    """A heading, and under it a list or a table."""

    title: str
    items: NotRequired[Sequence[ListItem]]
    rows: NotRequired[Sequence[Row]]


def instance_link(name: str) -> PhrasePart:
    return "plan", name


def template_link(name: str) -> PhrasePart:
    return "potentials", name


def faint(text: str) -> PhrasePart:
    return "faint", text


def place(at: Span) -> PhrasePart:
    return "code", where(at)


def list_item(*text: PhrasePart, names: Iterable[PhrasePart] = (), items: Iterable[ListItem] = ()) -> ListItem:
    item: ListItem = {"text": [part for part in text if part]}
    if links := list(names):
        item["names"] = links
    if inner := list(items):
        item["items"] = inner
    return item


def list_section(title: str, items: Iterable[ListItem]) -> list[PanelSection]:
    """Returns one section, or none if there are no items."""
    listed = list(items)
    return [{"title": title, "items": listed}] if listed else []


def table_section(title: str, rows: Iterable[Row]) -> list[PanelSection]:
    """Returns one section, or none if there are no rows."""
    listed = list(rows)
    return [{"title": title, "rows": listed}] if listed else []
