"""The rooms of the previous bins: what is free in each once some of its items have left."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import NOTHING, Array, ModelArrays
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.packing.repairing.moves import moves_between
from tosca_potentials.solver.work import Work

_MOST_ROOMS = 15_000
"""The number of items that leave a bin is limited so that there are no more rooms than this."""


@frozen
class BinClass:
    """Bins that had the same content, and can keep the same part of it."""

    previous: Bin
    kept: Bin
    positions: list[int]

    def extra_moves(self, content: Bin) -> int:
        """How many more moves it takes for such a bin to have this content than to keep what it can."""
        return moves_between(self.previous, content) - moves_between(self.previous, self.kept)


@frozen
class _Room:
    """What is free in the bins of one class once some items have left."""

    bin_class: int
    amounts: Sequence[int]
    extra_moves: int
    leaving: tuple[int, ...]
    is_emptied: bool


@frozen
class Rooms:
    """The rooms of the classes that admit the same items. Each array has a row for each room."""

    bin_type: int
    """One of the types of those classes."""
    classes: Array
    amounts: Array
    extra_moves: Array
    leaving: Array
    """The items that leave the previous content, filled up with `NOTHING`."""
    is_emptied: Array
    """Marks a whole bin, which stands for all ways in which more items leave than in the other rooms."""


def bin_classes(previous: Sequence[Bin], kept: Sequence[Bin]) -> list[BinClass]:
    """Groups the bins. Those beyond the previous ones had no content."""
    positions = defaultdict(list)
    for position, content in enumerate(kept):
        positions[previous[position] if position < len(previous) else Bin(content.kind), content].append(position)
    return [BinClass(before, after, members) for (before, after), members in positions.items()]


def list_rooms(arrays: ModelArrays, classes: Sequence[BinClass], work: Work) -> list[Rooms] | None:
    """The rooms of all classes, or None if they are too many even where only one item leaves."""
    most_leaving = _most_leaving(classes)
    if not most_leaving:
        return None
    families: dict[bytes, list[_Room]] = defaultdict(list)
    for number, bin_class in enumerate(classes):
        family = families[arrays.choices[:, bin_class.previous.kind].tobytes()]
        family += _rooms_of(arrays.model, number, bin_class, most_leaving, work)
    return [
        Rooms(
            classes[rooms[0].bin_class].previous.kind,
            np.array([room.bin_class for room in rooms]),
            np.array([room.amounts for room in rooms], arrays.capacity.dtype),
            np.array([room.extra_moves for room in rooms]),
            np.array([room.leaving + (NOTHING,) * (most_leaving - len(room.leaving)) for room in rooms]),
            np.array([room.is_emptied for room in rooms]),
        )
        for rooms in families.values()
    ]


def _most_leaving(classes: Sequence[BinClass]) -> int:
    """How many items may leave a bin, for the rooms to be few enough."""
    distinct_items = Counter(len(bin_class.previous.items) for bin_class in classes)
    fullest = max(sum(count for _, count in bin_class.previous.items) for bin_class in classes)
    for leaving in range(1, max(1, fullest) + 1):
        if sum(comb(items + leaving, items) * times for items, times in distinct_items.items()) > _MOST_ROOMS:
            return leaving - 1
    return max(1, fullest)


def _rooms_of(model: PackingModel, number: int, bin_class: BinClass, most_leaving: int, work: Work) -> Iterator[_Room]:
    bin_type, held = bin_class.previous.kind, dict(bin_class.previous.items)
    moved = moves_between(bin_class.previous, bin_class.kept)
    free = model.joined_capacities[bin_type] - sum(model.joined_demands[item] * count for item, count in held.items())
    barred = [item for item in held if not model.allows(item, bin_type)]
    for size in range(min(most_leaving, sum(held.values())) + 1):
        for leaving in combinations_with_replacement(held, size):
            work.spend(4)
            if any(leaving.count(item) > held[item] for item in leaving):
                continue
            room = free + sum(model.joined_demands[item] for item in leaving)
            if room & model.guards == model.guards and all(leaving.count(item) == held[item] for item in barred):
                yield _Room(number, model.split(room), size - moved, leaving, is_emptied=False)
    if sum(held.values()) > most_leaving:
        yield _Room(number, model.bins[bin_type].capacity, most_leaving + 1 - moved, (), is_emptied=True)
