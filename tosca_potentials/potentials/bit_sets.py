"""Sets of positions in a list, held as the bits of an integer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

_FEW_MEMBERS = 32
_BITS_PER_LISTED_POSITION = 256
"""About how much memory one position takes in a tuple."""

StoredBits = int | tuple[int, ...]
"""A bit set or, where that takes less memory, its positions."""


def bits_of(positions: Iterable[int], size: int, base: bytes = b"") -> int:
    """Returns the bit set of some positions below `size`, joined with the little-endian bit set `base`."""
    octets = bytearray(base or (size + 7) // 8)
    for position in positions:
        octets[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(octets, "little")


def positions_of(bits: int) -> Iterator[int]:
    """Yields the positions in a bit set, in rising order."""
    if bits.bit_count() <= _FEW_MEMBERS:
        falling = []
        while bits:
            highest = bits.bit_length() - 1
            falling.append(highest)
            bits ^= 1 << highest
        yield from reversed(falling)
        return
    # Searching the binary digits takes linear time, where clearing bits one by one would take quadratic time.
    digits = f"{bits:b}"[::-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)


def store_bits(bits: int) -> StoredBits:
    """Returns a bit set in the form that takes less memory."""
    is_sparse = bits.bit_count() * _BITS_PER_LISTED_POSITION < bits.bit_length()
    return tuple(positions_of(bits)) if is_sparse else bits


def store_positions(positions: Sequence[int], size: int) -> StoredBits:
    """Returns positions below `size` in the form that takes less memory."""
    is_sparse = len(positions) * _BITS_PER_LISTED_POSITION < size
    return tuple(positions) if is_sparse else bits_of(positions, size)


def restore_bits(stored: StoredBits, size: int) -> int:
    return stored if isinstance(stored, int) else bits_of(stored, size)
