"""Sets of positions in a pool, as the bits of an integer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

_FEW = 32


def bits_of(positions: Iterable[int], size: int, base: bytes = b"") -> int:
    octets = bytearray(base or (size + 7) // 8)
    for position in positions:
        octets[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(octets, "little")


def positions_of(bits: int) -> Iterator[int]:
    if bits.bit_count() <= _FEW:
        found = []
        while bits:
            found.append(bits.bit_length() - 1)
            bits ^= 1 << found[-1]
        yield from reversed(found)
        return
    digits = f"{bits:b}"[::-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)


def compact(bits: int) -> int | tuple[int, ...]:
    """The form that takes less memory, for a set that is kept."""
    return tuple(positions_of(bits)) if bits.bit_count() * 256 < bits.bit_length() else bits


def expand(kept: int | tuple[int, ...], size: int) -> int:
    return kept if isinstance(kept, int) else bits_of(kept, size)
