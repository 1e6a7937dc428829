"""What a type inherits, with its own entries laid over it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, MutableMapping
from typing import TypeVar, cast

Key = TypeVar("Key")
Entry = TypeVar("Entry")
_WORTH_SHARING = 128


def extended(inherited: Mapping[Key, Entry], own: Mapping[Key, Entry]) -> Mapping[Key, Entry]:
    """Returns both mappings as one, in which `own` wins.

    Large mappings share their layers, since copying them down a deep hierarchy takes quadratic memory.
    """
    if not own:
        return inherited
    lower_layers = [cast("MutableMapping[Key, Entry]", inherited)]
    if isinstance(inherited, ChainMap):
        lower_layers = list(inherited.maps)
    top_layer = dict(own)
    # Each layer is over twice the size of the one above it, so there are only a few.
    while lower_layers and len(lower_layers[0]) <= max(2 * len(top_layer), _WORTH_SHARING):
        top_layer = {**lower_layers.pop(0), **top_layer}
    return ChainMap(top_layer, *lower_layers) if lower_layers else top_layer
