"""Keeps the results of functions within a size, so that a small file cannot fill the memory."""

from __future__ import annotations

from tosca_potentials.values.data import Pending, Secret, Value, members_of
from tosca_potentials.values.patterns import OverLimit

BYTES_PER_ENTRY = 32
_MOST_BYTES = 16 * 2**20
_MOST_LEVELS = 400


def check_result_size(size: int) -> None:
    """Raises OverLimit if a result of so many bytes is too large."""
    if size > _MOST_BYTES:
        raise OverLimit(f"the result is larger than the limit of {_MOST_BYTES >> 20} MiB")


def check_result(value: Value) -> None:
    """Raises OverLimit if a value would be too large when written out.

    Values that each hold the one before twice grow exponentially, although no function builds anything large.
    """
    if isinstance(value, tuple | dict):
        check_result_size(_written_size(value, 0, {}))


def _written_size(value: Value, depth: int, size_by_id: dict[int, int]) -> int:
    """Estimates the bytes of a value written out, and visits each shared part once."""
    if isinstance(value, Pending | Secret):
        return _written_size(value.expression, depth + 1, size_by_id)
    if not isinstance(value, tuple | dict):
        return len(value) if isinstance(value, str) else 0
    if depth > _MOST_LEVELS:
        raise OverLimit(f"the result is nested deeper than {_MOST_LEVELS} levels")
    if id(value) not in size_by_id:
        sizes = [_written_size(member, depth + 1, size_by_id) for member in members_of(value)]
        size_by_id[id(value)] = BYTES_PER_ENTRY * len(value) + sum(sizes)
    return size_by_id[id(value)]
