"""Computes things that depend on each other, each once, in chains of any length."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")
_MAX_NESTING = 20


class _Deeper(Exception):
    """Unwinds the Python stack. What was under way stays active, and is run again from the innermost outwards."""


class Memo:
    def __init__(self) -> None:
        self.results: dict[Hashable, Any] = {}
        self._active: dict[Hashable, Callable[[], Any]] = {}
        self._nesting = 0

    def get(self, key: Hashable, compute: Callable[[], T], on_cycle: Callable[[list[Any]], T]) -> T:
        """`on_cycle` gets the keys of the cycle, and its answer stands in for the result."""
        if key in self._active:
            keys = list(self._active)
            return on_cycle(keys[keys.index(key) :])
        if key not in self.results:
            self._active[key] = compute
            if self._nesting >= _MAX_NESTING:
                raise _Deeper
            if self._nesting:
                self._run_innermost()
            else:
                self._run_all()
        result: T = self.results[key]
        return result

    def _run_all(self) -> None:
        while self._active:
            try:
                self._run_innermost()
            except _Deeper:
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
