"""Folding: drawing several templates or instances as one box, so that a large picture stays readable."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from attrs import frozen

from tosca_potentials.export.wording import listed

Item = TypeVar("Item")

_MAX_COMMON_TYPES = 12


@frozen
class Folding(Generic[Item]):
    """One way to fold a picture."""

    key: Callable[[Item], Hashable]
    """Items with the same key share a box."""
    description: str
    """Completes the sentence "600 templates are folded ..."."""

    def note(self, counted_items: str) -> str:
        """Returns the caption's note on this folding, for a phrase such as "600 templates"."""
        return (
            f"Too large to draw one by one: {counted_items} are folded {self.description}. "
            "--focus NODE shows a part in full."
        )


def by_common_type(items: Iterable[Item], type_of: Callable[[Item], str]) -> Folding[Item]:
    """Returns the coarsest folding: a box for each of the most common types, and one for all the rest."""
    common = {name for name, _ in Counter(map(type_of, items)).most_common(_MAX_COMMON_TYPES)}

    def key(item: Item) -> str | None:
        type_name = type_of(item)
        return type_name if type_name in common else None

    return Folding(key, "by type, and the rarer types into one box")


def focus_note(focus: Sequence[str]) -> str:
    """Returns the caption's note for a picture that shows only a part."""
    return f"Only {listed(focus, 4)} and the neighbours are shown."
