"""The time that a search has."""

from __future__ import annotations

import time
from collections.abc import Callable

_USUAL_SECONDS = 30


class Clock:
    def __init__(self, seconds: float, above: Clock | None = None) -> None:
        self.seconds: float = above.seconds if above else seconds
        """The limit of the whole search."""
        self.deadline = time.monotonic() + seconds
        self._root: Clock = above._root if above else self
        self._interrupted = False
        self._alarms: list[Callable[[], None]] = []

    @property
    def left(self) -> float:
        return 0 if self._root._interrupted else max(self.deadline - time.monotonic(), 0)

    @property
    def effort(self) -> float:
        """A longer limit than usual lets the searches that count their work do more of it."""
        return max(1, self.seconds / _USUAL_SECONDS)

    @property
    def is_interrupted(self) -> bool:
        return self._root._interrupted

    def is_up(self) -> bool:
        return not self.left

    def share(self, fraction: float) -> Clock:
        return Clock(self.left * min(fraction, 1), self)

    def on_interrupt(self, alarm: Callable[[], None]) -> None:
        self._root._alarms.append(alarm)

    def forget(self, alarm: Callable[[], None]) -> None:
        self._root._alarms.remove(alarm)

    def interrupt(self) -> None:
        """May be called from any thread, and more than once."""
        self._root._interrupted = True
        for alarm in list(self._root._alarms):
            alarm()
