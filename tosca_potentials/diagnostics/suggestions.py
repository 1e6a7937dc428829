"""Finds the name that a misspelt one was meant to be."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from tosca_potentials.diagnostics.wording import quoted_list

_MOST_LISTED = 12
_NEAREST_LISTED = 5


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
    """Returns the known name that `name` most likely misspells, if any is within a few edits.

    One that lacks only its prefix, as `server_0` does for `rack/server_0`, is nearer than any other.
    """
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extractOne

    suffix = f"/{name}"
    with_prefix = {candidate for candidate in known if candidate.endswith(suffix)}
    if len(with_prefix) == 1 and edits is None and name not in known:
        return with_prefix.pop()
    limit = min(3, max(1, len(name) // 3)) if edits is None else edits
    match = extractOne(name, list(known), scorer=OSA.distance, processor=str.lower, score_cutoff=limit)
    return None if match is None or match[0] == name else match[0]


def did_you_mean(message: str, meant: str) -> str:
    """Ends a message with the name that was probably meant."""
    return f"{message}; did you mean '{meant}'?"


def valid_names(name: str, known: Collection[str], noun: str = "valid name") -> str | None:
    """Lists the names that could stand in place of `name`: all if they are few, or else the most similar."""
    names = list(dict.fromkeys(known))
    if not names or name in names:
        return None
    if len(names) == 1:
        return f"the only {noun} is {quoted_list(names)}"
    if len(names) <= _MOST_LISTED:
        return f"the {noun}s are {quoted_list(names, _MOST_LISTED)}"
    from rapidfuzz.fuzz import ratio
    from rapidfuzz.process import extract

    nearest = extract(name, names, scorer=ratio, processor=str.lower, limit=_NEAREST_LISTED)
    return f"the nearest {noun}s are {quoted_list(match for match, _, _ in nearest)}"


def with_suggestion(message: str, name: str, known: Collection[str]) -> str:
    """Ends a message about an unknown name with the nearest known one, or else with the valid names.

    This is for exceptions and usage errors. A finding gets the same from `Findings.unknown`.
    """
    if meant := closest(name, known):
        return did_you_mean(message, meant)
    listing = valid_names(name, known)
    return f"{message}; {listing}" if listing else message
