"""Computes things that depend on each other, each once, in chains of any length."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

Result = TypeVar("Result")
_MAX_NESTING = 20


class _NestedTooDeeply(Exception):
    """Unwinds the Python stack. What was under way stays active, and is run again from the innermost outwards."""


class Memo:
    """Keeps results by key, detects cycles, and bounds the recursion of computations that ask for each other."""

    def __init__(self) -> None:
        self.results: dict[Hashable, object] = {}
        self._active: dict[Hashable, Callable[[], object]] = {}
        """The computations that have begun and not ended, the outermost first."""
        self._nesting = 0

    def get(self, key: Hashable, compute: Callable[[], Result], on_cycle: Callable[[list[Hashable]], Result]) -> Result:
        """Returns the result for a key, computing it if need be. `compute` may be started more than once.

        If the key is already being computed, `on_cycle` gets the keys of the cycle, and its answer is returned.
        """
        if key in self._active:
            keys = list(self._active)
            return on_cycle(keys[keys.index(key) :])
        if key not in self.results:
            self._active[key] = compute
            if self._nesting >= _MAX_NESTING:
                raise _NestedTooDeeply
            if self._nesting:
                self._run_innermost()
            else:
                self._run_all()
        return cast("Result", self.results[key])

    def _run_all(self) -> None:
        while self._active:
            try:
                self._run_innermost()
            except _NestedTooDeeply:
                continue
            except BaseException:
                self._active.clear()
                raise

    def _run_innermost(self) -> None:
        key = next(reversed(self._active))
        self._nesting += 1
        try:
            self.results[key] = self._active[key]()
        finally:
            self._nesting -= 1
        self._active.popitem()
