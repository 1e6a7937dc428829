"""Gives each of some loads one of the instances behind a mapped capability, within the room that those have left."""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Sequence
from operator import le, sub

from tosca_potentials.values.scalars import Amount

Amounts = tuple[Amount | float, ...]
"""One for each resource. Room that has no limit is infinite."""

_STEPS = 200_000
_STEPS_FOR_EACH_LOAD = 50


def spread(loads: Sequence[Amounts], rooms: Sequence[Amounts], wanted: Mapping[int, int]) -> list[int] | None:
    """The position of each load's room, the `wanted` one if it fits there. None if no way is found."""
    left, places = list(rooms), {}
    for load, place in wanted.items():
        if _fits(loads[load], left[place]):
            places[load], left[place] = place, _less(left[place], loads[load])
    most = [max(each) or 1 for each in zip(*loads, strict=True)]
    rest = [each for each in range(len(loads)) if each not in places]
    rest.sort(key=lambda each: (_size(loads[each], most), loads[each]), reverse=True)
    waiting = [loads[each] for each in rest]
    found = _evenly(waiting, list(left), list(places.values()))
    if found is None:
        found = _tightly(waiting, left)
    if found is None:
        return spread(loads, rooms, {}) if places else None
    places.update(zip(rest, found, strict=True))
    return [places[each] for each in range(len(loads))]


def _size(load: Amounts, most: Sequence[Amount | float]) -> float:
    return sum(float(amount / whole) for amount, whole in zip(load, most, strict=True))


def _fits(load: Amounts, room: Amounts) -> bool:
    return all(map(le, load, room))


def _less(room: Amounts, load: Amounts) -> Amounts:
    return tuple(map(sub, room, load))


def _evenly(loads: Sequence[Amounts], rooms: list[Amounts], filled: Sequence[int]) -> list[int] | None:
    """Each goes where there are fewest. A room that is too small for one is not tried again."""
    counts = [0] * len(rooms)
    for place in filled:
        counts[place] += 1
    emptiest = sorted((count, place) for place, count in enumerate(counts))
    places = []
    for load in loads:
        while emptiest and not _fits(load, rooms[emptiest[0][1]]):
            heapq.heappop(emptiest)
        if not emptiest:
            return None
        count, place = emptiest[0]
        heapq.heapreplace(emptiest, (count + 1, place))
        rooms[place] = _less(rooms[place], load)
        places.append(place)
    return places


def _tightly(loads: Sequence[Amounts], rooms: list[Amounts]) -> list[int] | None:
    """First fit, going back on its choices for a limited number of steps."""
    places: list[int] = []
    tried: list[set[Amounts]] = [set()]
    place = 0
    for _ in range(_STEPS + _STEPS_FOR_EACH_LOAD * len(loads)):
        load = loads[len(places)]
        if place == len(rooms):
            if not places:
                break
            tried.pop()
            place = places.pop()
            rooms[place] = tuple(map(sum, zip(rooms[place], loads[len(places)], strict=True)))
            place += 1
        elif rooms[place] in tried[-1] or not _fits(load, rooms[place]):
            place += 1
        else:
            tried[-1].add(rooms[place])
            tried.append(set())
            rooms[place] = _less(rooms[place], load)
            places.append(place)
            if len(places) == len(loads):
                return places
            # Equal loads can change places, so they are tried in one order only.
            place = place if loads[len(places)] == load else 0
    return None
