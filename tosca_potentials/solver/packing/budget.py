"""Work is counted, not timed, so that a search gives the same answer on every machine."""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

SECOND = 1_000_000
"""Each step is charged about the microseconds that it takes on a current machine."""


class CutShort(Exception):
    """The deadline has passed, or the caller asks to stop."""


class Budget:
    def __init__(self, deadline: float | None, stop: Callable[[], bool] | None) -> None:
        self._deadline, self._stop = deadline, stop
        self._next_look = 0.0
        self.spent = 0.0
        self.limit = 0.0

    def allow(self, work: float) -> None:
        """Sets what the next phase may spend."""
        self.limit = self.spent + work

    @property
    def left(self) -> float:
        return self.limit - self.spent

    def must_stop(self) -> bool:
        return (self._deadline is not None and monotonic() >= self._deadline) or bool(self._stop and self._stop())

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent >= self._next_look:
            self._next_look = self.spent + SECOND / 200
            if self.must_stop():
                raise CutShort
