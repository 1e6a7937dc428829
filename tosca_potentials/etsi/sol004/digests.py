"""Hashes files as streams, so that a disk image of any size takes little memory."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import Location

ReadingProgress = Callable[[str, int, int], None]
"""Is told the name of a file, how many of its bytes are read, and how many it has."""

_STRONG_ALGORITHMS = ("sha224", "sha256", "sha384", "sha512", "sha3_224", "sha3_256", "sha3_384", "sha3_512")
_ALGORITHMS = {name.replace("_", ""): name for name in (*_STRONG_ALGORITHMS, "sha1", "md5")}


@frozen
class StatedHash:
    """A hash that a manifest, TOSCA.meta or a descriptor states for a file."""

    file: Location
    path: str
    """As it is written there."""
    algorithm: str
    """As hashlib names it."""
    value: str
    at: Span

    @property
    def is_strong(self) -> bool:
        return self.algorithm in _STRONG_ALGORITHMS


def algorithm_named(written: str) -> str | None:
    """The name that hashlib has for `SHA-256`, `sha256` and the like."""
    return _ALGORITHMS.get(re.sub(r"[-_ ]", "", written.lower()))


def known_algorithm(written: str, at: Span, findings: Findings) -> str | None:
    """As `algorithm_named`, and reports one that is unknown."""
    algorithm = algorithm_named(written)
    if algorithm is None:
        message = f"there is no hash algorithm '{written}'; the usual ones are SHA-256, SHA-384 and SHA-512"
        findings.add("invalid-manifest", at, message)
    return algorithm


class Digests:
    """Computes each digest of each file once."""

    def __init__(self, progress: ReadingProgress | None) -> None:
        self._progress = progress
        self._known: dict[tuple[str, str], bytes] = {}

    def of(self, file: Location, algorithm: str) -> bytes:
        """Raises Unreadable."""
        self.compute(file, [algorithm])
        return self._known[file.key, algorithm]

    def compute(self, file: Location, algorithms: Iterable[str]) -> None:
        """Reads the file once for all the algorithms. Raises Unreadable."""
        hashers = {name: hashlib.new(name) for name in algorithms if (file.key, name) not in self._known}
        if not hashers:
            return
        done, size = 0, file.size()
        for piece in file.pieces():
            for hasher in hashers.values():
                hasher.update(piece)
            done += len(piece)
            if self._progress is not None:
                self._progress(file.name, done, size)
        for name, hasher in hashers.items():
            self._known[file.key, name] = hasher.digest()


def check_hashes(stated: Iterable[StatedHash], digests: Digests, findings: Findings) -> list[StatedHash]:
    """Reports each hash that is not its file's, and gives those that are."""
    by_file: dict[str, list[StatedHash]] = {}
    for claim in stated:
        by_file.setdefault(claim.file.key, []).append(claim)
    confirmed = []
    for claims in by_file.values():
        first = claims[0]
        try:
            digests.compute(first.file, {claim.algorithm for claim in claims})
        except Unreadable as error:
            findings.add("unreadable-file", first.at, f"cannot read '{first.path}': {error}")
            continue
        for claim in claims:
            actual = digests.of(claim.file, claim.algorithm).hex()
            if claim.value.lower() == actual:
                confirmed.append(claim)
            else:
                message = f"'{claim.path}' does not have this {claim.algorithm.upper()} hash"
                findings.add("hash-mismatch", claim.at, message, f"its hash is {actual}")
    return confirmed
