"""Answers a comparison with a constant from the sorted values of one column, without visiting the candidates."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tosca_potentials.potentials.bits import bits_of
from tosca_potentials.values.comparison import ORDERS, Incomparable, family, read_like
from tosca_potentials.values.data import UNSET, Value, Wait, waits_of
from tosca_potentials.values.scalars import Measured

INDEXED = {"equal", "valid_values", "in_range", "has_entry", *ORDERS}
MOST_WAITS = 16
"""A set names only so many of the reasons why its members are conditional."""
_CHECKPOINTS = 1024


def _key(value: Value) -> Any:
    return value.order if isinstance(value, Measured) else value


class _Sorted:
    """The values of one family, in order."""

    def __init__(self, entries: list[tuple[Value, int]], size: int, repeats: bool) -> None:
        """With `repeats`, a candidate may have several values, so prefixes cannot be subtracted."""
        self._runs: dict[int, int] | None = {} if repeats else None
        self.sample = entries[0][0]
        ordered = sorted((_key(value), position) for value, position in entries)
        self._keys = [key for key, _ in ordered]
        self._positions = [position for _, position in ordered]
        self._size = size
        self._step = max(8, len(ordered) // _CHECKPOINTS)

    @cached_property
    def _checkpoints(self) -> list[bytes]:
        """A bit set for every prefix would take quadratic memory."""
        octets = bytearray((self._size + 7) // 8)
        checkpoints = []
        for rank, position in enumerate(self._positions):
            if rank % self._step == 0:
                checkpoints.append(bytes(octets))
            octets[position >> 3] |= 1 << (position & 7)
        return [*checkpoints, bytes(octets)]

    @cached_property
    def _all(self) -> int:
        return bits_of(self._positions, self._size)

    def _first(self, count: int) -> int:
        if count == len(self._keys):
            return self._all
        checkpoint = count // self._step
        return count and bits_of(
            self._positions[checkpoint * self._step : count], self._size, self._checkpoints[checkpoint]
        )

    def select(self, name: str, constant: Value) -> int:
        """Raises Incomparable."""
        key = _key(read_like(self.sample, constant))
        if key != key:
            return 0
        below, through = bisect_left(self._keys, key), bisect_right(self._keys, key)
        everything = len(self._keys)
        start, stop = {
            "equal": (below, through),
            "less_than": (0, below),
            "less_or_equal": (0, through),
            "greater_than": (through, everything),
            "greater_or_equal": (below, everything),
        }[name]
        if stop - start <= self._step:
            return bits_of(self._positions[start:stop], self._size)
        if self._runs is not None:
            if start not in self._runs:
                self._runs[start] = bits_of(self._positions[start:stop], self._size)
            return self._runs[start]
        return self._first(stop) ^ self._first(start)


class ColumnIndex:
    """`select` gives None where only evaluating each distinct value is sure to agree with the evaluator."""

    def __init__(self, values: Sequence[Value]) -> None:
        self._size = len(values)
        reasons: dict[Wait, None] = {}
        self._known: list[tuple[Value, int]] = []
        pending = []
        for position, value in enumerate(values):
            if waits := waits_of(value):
                pending.append(position)
                reasons |= dict.fromkeys(waits)
            elif value is not UNSET:
                self._known.append((value, position))
        self.pending = bits_of(pending, self._size)
        self.waits = tuple(reasons)[:MOST_WAITS]

    @cached_property
    def _values(self) -> list[_Sorted] | None:
        return self._by_family(self._known, repeats=False)

    @cached_property
    def _entries(self) -> list[_Sorted] | None:
        if not all(isinstance(value, tuple) for value, _ in self._known):
            return None
        return self._by_family([(entry, position) for value, position in self._known for entry in value], repeats=True)

    def _by_family(self, entries: list[tuple[Value, int]], repeats: bool) -> list[_Sorted] | None:
        families: dict[object, list[tuple[Value, int]]] = {}
        for entry in entries:
            value = entry[0]
            kind = family(value)
            if kind in ("list", "map", "null") or value != value:
                return None
            # Two scalar types of one family may spell their units differently.
            families.setdefault(getattr(value, "units", kind), []).append(entry)
        return [_Sorted(members, self._size, repeats) for members in families.values()]

    def select(self, name: str, constant: Value) -> int | None:
        if name == "in_range":
            if not isinstance(constant, tuple) or len(constant) != 2:
                return None
            low = self.select("greater_or_equal", constant[0])
            high = low if constant[1] == "UNBOUNDED" else self.select("less_or_equal", constant[1])
            return None if low is None or high is None else low & high
        constants = constant if name == "valid_values" else (constant,)
        families = self._entries if name == "has_entry" else self._values
        if families is None or not isinstance(constants, tuple):
            return None
        bits = 0
        for members in families:
            for each in constants:
                is_order = name in ORDERS
                if (isinstance(each, Measured) and not isinstance(members.sample, Measured)) or (
                    is_order and type(members.sample) is bool
                ):
                    return None
                try:
                    found = members.select(name if is_order else "equal", each)
                except Incomparable:
                    return None
                bits |= found
        return bits
