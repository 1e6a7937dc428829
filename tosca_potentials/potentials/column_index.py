"""Finds the candidates that pass a comparison with a constant, by binary search in the sorted values of one column."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import islice
from operator import and_, or_
from typing import Any

from tosca_potentials.potentials.bit_sets import bits_of
from tosca_potentials.values.comparison import ORDERS, Incomparable, family, read_like
from tosca_potentials.values.data import UNSET, Dependency, Value, dependencies_of
from tosca_potentials.values.scalars import ParsedText, Quantity

MOST_DEPENDENCIES = 16
"""A set of candidates names at most this many of the reasons why its members are conditional."""

_MIRRORED = {
    "equal": "equal",
    "less_than": "greater_than",
    "greater_than": "less_than",
    "less_or_equal": "greater_or_equal",
    "greater_or_equal": "less_or_equal",
    "valid_values": "has_entry",
    "has_entry": "valid_values",
}
"""For each function, the one that says the same with its two arguments swapped."""
_MOST_STORED_PREFIXES = 1024

_Cell = tuple[Value, int]
"""A value, and the position of the candidate that has it."""


def _sort_key(value: Value) -> Any:
    """Returns what Python can order. The keys of values that are comparable in TOSCA are comparable too."""
    return value.order if isinstance(value, ParsedText) else value


class _SortedValues:
    """Values that can all be compared with each other, in order."""

    def __init__(self, cells: list[_Cell], size: int, are_list_entries: bool) -> None:
        self.sample, _ = cells[0]
        ordered = sorted((_sort_key(value), position) for value, position in cells)
        self._keys = [key for key, _ in ordered]
        self._positions = [position for _, position in ordered]
        self._size = size
        self._prefix_step = max(8, len(ordered) // _MOST_STORED_PREFIXES)
        self._are_list_entries = are_list_entries
        self._equal_runs: dict[int, int] = {}

    def select(self, function: str, constant: Value) -> int:
        """Returns the candidates for which `function(value, constant)` holds. Raises Incomparable."""
        key = _sort_key(read_like(self.sample, constant))
        is_nan = key != key
        if is_nan:
            return 0
        smaller, not_greater = bisect_left(self._keys, key), bisect_right(self._keys, key)
        if function == "greater_or_equal":
            start, stop = smaller, len(self._keys)
        elif function == "greater_than":
            start, stop = not_greater, len(self._keys)
        elif function == "less_or_equal":
            start, stop = 0, not_greater
        elif function == "less_than":
            start, stop = 0, smaller
        else:
            start, stop = smaller, not_greater
        if stop - start <= self._prefix_step:
            return bits_of(self._positions[start:stop], self._size)
        if not self._are_list_entries:
            return self._prefix(stop) ^ self._prefix(start)
        # A candidate occurs once for each entry of its list, so one prefix cannot be subtracted from another.
        if start not in self._equal_runs:
            self._equal_runs[start] = bits_of(self._positions[start:stop], self._size)
        return self._equal_runs[start]

    def _prefix(self, length: int) -> int:
        """Returns the candidates that have the `length` smallest values."""
        if length == 0:
            return 0
        if length == len(self._keys):
            return self._all_candidates
        nearest = length // self._prefix_step
        remainder = self._positions[nearest * self._prefix_step : length]
        return bits_of(remainder, self._size, self._stored_prefixes[nearest])

    @cached_property
    def _stored_prefixes(self) -> list[bytes]:
        """The bit sets of prefixes at regular steps. Storing every prefix would take quadratic memory."""
        octets = bytearray((self._size + 7) // 8)
        prefixes = []
        for rank, position in enumerate(self._positions):
            if rank % self._prefix_step == 0:
                prefixes.append(bytes(octets))
            octets[position >> 3] |= 1 << (position & 7)
        return [*prefixes, bytes(octets)]

    @cached_property
    def _all_candidates(self) -> int:
        return bits_of(self._positions, self._size)


class ColumnIndex:
    """An index of the values that a list of candidates has for one path. Sets of candidates are bit sets."""

    def __init__(self, values: Sequence[Value]) -> None:
        self._size = len(values)
        self._known: list[_Cell] = []
        dependencies: dict[Dependency, None] = {}
        pending = []
        for position, value in enumerate(values):
            if awaited := dependencies_of(value):
                pending.append(position)
                dependencies |= dict.fromkeys(awaited)
            elif value is not UNSET:
                self._known.append((value, position))
        self.pending = bits_of(pending, self._size)
        """The candidates whose value is not known yet."""
        self.present = self.pending | bits_of((position for _, position in self._known), self._size)
        """The candidates whose value is not unset."""
        self.dependencies = tuple(islice(dependencies, MOST_DEPENDENCIES))

    def select(self, function: str, constant: Value, mirrored: bool = False) -> int | None:
        """Returns the candidates for which `function(value, constant)` holds or, if `mirrored`, `function(constant, value)`.

        Returns None where the index might disagree with the evaluator, so that each value must be evaluated.
        """
        if mirrored:
            function = _MIRRORED.get(function, "")
        if function == "equal" or function in ORDERS:
            return _compare(self._sorted_values, function, constant, mirrored)
        if function == "has_entry":
            return _compare(self._sorted_entries, "equal", constant, mirrored)
        if not isinstance(constant, tuple) or not constant:
            return None
        if function == "in_range" and len(constant) == 2:
            lower, upper = constant
            parts = [self.select("greater_or_equal", lower)]
            if upper != "UNBOUNDED":
                parts.append(self.select("less_or_equal", upper))
        elif function == "valid_values":
            parts = [_compare(self._sorted_values, "equal", entry, mirrored) for entry in constant]
        elif function in ("has_any_entry", "has_all_entries"):
            parts = [_compare(self._sorted_entries, "equal", entry, mirrored) for entry in constant]
        else:
            return None
        answered = [part for part in parts if part is not None]
        if len(answered) < len(parts):
            return None
        return reduce(and_ if function in ("in_range", "has_all_entries") else or_, answered)

    @cached_property
    def _sorted_values(self) -> list[_SortedValues] | None:
        return self._sort(self._known, are_list_entries=False)

    @cached_property
    def _sorted_entries(self) -> list[_SortedValues] | None:
        """The entries of the values, if all values are lists."""
        cells: list[_Cell] = []
        for value, position in self._known:
            if not isinstance(value, tuple):
                return None
            cells += [(entry, position) for entry in value]
        return self._sort(cells, are_list_entries=True)

    def _sort(self, cells: list[_Cell], are_list_entries: bool) -> list[_SortedValues] | None:
        """Sorts each kind of value by itself. Returns None if some value has no order."""
        by_kind: dict[object, list[_Cell]] = {}
        for cell in cells:
            value, _ = cell
            kind = family(value)
            if kind in ("list", "map", "null") or value != value:
                return None
            # Two scalar types of one kind may spell their units differently.
            by_kind.setdefault(value.units if isinstance(value, Quantity) else kind, []).append(cell)
        return [_SortedValues(of_kind, self._size, are_list_entries) for of_kind in by_kind.values()]


def _compare(kinds: list[_SortedValues] | None, function: str, constant: Value, mirrored: bool) -> int | None:
    """Returns the candidates with a value of any kind that passes, or None if the order of the values cannot tell."""
    if kinds is None:
        return None
    passed = 0
    for values in kinds:
        # Where the evaluator would convert the values and not the constant, they are sorted the wrong way.
        constant_decides = isinstance(constant, ParsedText) or (mirrored and family(constant) != family(values.sample))
        if constant_decides and not isinstance(values.sample, ParsedText):
            return None
        if function in ORDERS and type(values.sample) is bool:
            return None
        try:
            passed |= values.select(function, constant)
        except Incomparable:
            return None
    return passed
