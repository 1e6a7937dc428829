"""What a type inherits, with its own entries laid over it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")
_WORTH_SHARING = 128


def extended(inherited: Mapping[str, T], own: Mapping[str, T]) -> Mapping[str, T]:
    """Large mappings share their layers, since copying them down a deep hierarchy takes quadratic memory."""
    if not own:
        return inherited
    below: list[Any] = list(inherited.maps) if isinstance(inherited, ChainMap) else [inherited]
    top = dict(own)
    # Each layer is over twice the size of the one above it, so there are only a few.
    while below and len(below[0]) <= max(2 * len(top), _WORTH_SHARING):
        top = {**below.pop(0), **top}
    return ChainMap(top, *below) if below else top
