"""Finds cycles among named things, such as groups and the steps of a workflow."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

_MOST_CYCLES = 20


def find_cycles(successors: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Yields the first few cycles that share no name with each other, each as its names in order."""
    remaining = {name: following for name, following in successors.items() if following}
    for _ in range(_MOST_CYCLES):
        cycle = _any_cycle(remaining)
        if cycle is None:
            return
        yield cycle
        for name in cycle:
            del remaining[name]


def _any_cycle(successors: Mapping[str, Sequence[str]]) -> list[str] | None:
    try:
        TopologicalSorter(successors).prepare()
    except CycleError as error:
        # graphlib takes the mapping for predecessors, so its path runs backwards. It also repeats the first name.
        _, (_, *backwards) = error.args
        return list(reversed(backwards))
    return None
