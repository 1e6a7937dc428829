"""Cycles among named things."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

_MOST_CYCLES = 20


def find_cycles(successors: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """Cycles that share no name with each other."""
    left = {name: following for name, following in successors.items() if following}
    for _ in range(_MOST_CYCLES if left else 0):
        try:
            TopologicalSorter(left).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1][:0:-1]
            yield cycle
            for name in cycle:
                del left[name]
        else:
            return
