"""Answers a comparison with a constant from the sorted values of one column, without visiting the candidates."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, reduce
from operator import and_, or_
from typing import Any

from tosca_potentials.potentials.bit_sets import bits_of
from tosca_potentials.values.comparison import ORDERS, Incomparable, family, read_like
from tosca_potentials.values.data import UNSET, Dependency, Value, dependencies_of
from tosca_potentials.values.narrowing import (
    as_list,
)
from tosca_potentials.values.scalars import ParsedText

_PAIRS = [
    ("equal", "equal"),
    ("less_than", "greater_than"),
    ("less_or_equal", "greater_or_equal"),
    ("valid_values", "has_entry"),
]
_MIRRORS = dict(_PAIRS) | {second: first for first, second in _PAIRS}
MOST_WAITS = 16
"""A set names only so many of the reasons why its members are conditional."""
_CHECKPOINTS = 1024


def _key(value: Value) -> Any:
    return value.order if isinstance(value, ParsedText) else value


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
        reasons: dict[Dependency, None] = {}
        self._known: list[tuple[Value, int]] = []
        pending = []
        for position, value in enumerate(values):
            if waits := dependencies_of(value):
                pending.append(position)
                reasons |= dict.fromkeys(waits)
            elif value is not UNSET:
                self._known.append((value, position))
        self.pending = bits_of(pending, self._size)
        self.present = self.pending | bits_of((position for _, position in self._known), self._size)
        self.waits = tuple(reasons)[:MOST_WAITS]

    @cached_property
    def _values(self) -> list[_Sorted] | None:
        return self._by_family(self._known, repeats=False)

    @cached_property
    def _entries(self) -> list[_Sorted] | None:
        if not all(isinstance(value, tuple) for value, _ in self._known):
            return None
        return self._by_family(
            [(entry, position) for value, position in self._known for entry in as_list(value)], repeats=True
        )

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

    def select(self, name: str, constant: Value, mirrored: bool = False) -> int | None:
        """The candidates for which `name(value, constant)` holds or, if `mirrored`, `name(constant, value)`."""
        name = _MIRRORS.get(name, "") if mirrored else name
        if name in ("equal", *ORDERS):
            return self._compare(self._values, name, constant, mirrored)
        if name == "has_entry":
            return self._compare(self._entries, "equal", constant, mirrored)
        if not isinstance(constant, tuple) or not constant:
            return None
        if name == "in_range" and len(constant) == 2:
            bounds = zip(
                ("greater_or_equal", "less_or_equal"),
                constant[:1] if constant[1] == "UNBOUNDED" else constant,
                strict=False,
            )
            parts = [self.select(order, bound) for order, bound in bounds]
        elif name in ("valid_values", "has_any_entry", "has_all_entries"):
            families = self._values if name == "valid_values" else self._entries
            parts = [self._compare(families, "equal", each, mirrored) for each in constant]
        else:
            return None
        known = [part for part in parts if part is not None]
        return (
            reduce(and_ if name in ("in_range", "has_all_entries") else or_, known)
            if len(known) == len(parts)
            else None
        )

    def _compare(self, families: list[_Sorted] | None, name: str, constant: Value, mirrored: bool) -> int | None:
        if families is None:
            return None
        bits = 0
        for members in families:
            # Where the evaluator would convert the values and not the constant, their order here does not help.
            converts_values = isinstance(constant, ParsedText) or (
                mirrored and family(constant) != family(members.sample)
            )
            if (converts_values and not isinstance(members.sample, ParsedText)) or (
                name in ORDERS and type(members.sample) is bool
            ):
                return None
            try:
                bits |= members.select(name, constant)
            except Incomparable:
                return None
        return bits
