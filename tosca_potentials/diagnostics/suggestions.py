"""Finds the name that a misspelt one was meant to be."""

from __future__ import annotations

from collections.abc import Collection, Iterator


class JoinedNames(Collection[str]):
    """Several collections of known names, without the cost of copying them for each mistake."""

    def __init__(self, *parts: Collection[str]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[str]:
        return (name for part in self._parts for name in part)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self._parts)


def closest(name: str, known: Collection[str], edits: int | None = None) -> str | None:
    """The known name that `name` most likely misspells, if any is within a few edits."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    limit = min(3, max(1, len(name) // 3)) if edits is None else edits
    match = extractOne(name, list(known), scorer=OSA.distance, processor=str.lower, score_cutoff=limit)
    return None if match is None or match[0] == name else match[0]
