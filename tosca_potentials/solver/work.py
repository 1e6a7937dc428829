"""Counted work, by which every search decides when to stop.

A search charges each step about the time that it takes on a current machine, and never reads the clock to decide
anything. It therefore gives the same answer on every machine, unless the deadline or the stop flag cuts it short.
"""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic

OVERTIME_SECONDS = 0.6
"""So long after the deadline, a solution that is nearly there may still be finished."""
_SECONDS_BETWEEN_CHECKS = 0.002
"""The deadline and the stop flag are read this often, which keeps `spend` cheap."""


class CutShort(Exception):
    """The deadline has passed, or the caller asks to stop."""


class Work:
    """An allowance of counted work, in seconds.

    `deadline` is a reading of `time.monotonic()`. `stop` returns true once the caller wants the search to end.
    """

    __slots__ = ("_deadline", "_next_check", "_parent", "_stop", "allowance", "spent")

    def __init__(self, allowance: float, deadline: float | None = None, stop: Callable[[], bool] | None = None) -> None:
        self.allowance = allowance
        self.spent = 0.0
        self._deadline = deadline
        self._stop = stop
        self._parent: Work | None = None
        self._next_check = 0.0

    @property
    def left(self) -> float:
        """The seconds of work that may still be spent."""
        return max(0.0, self.allowance - self.spent)

    @property
    def is_spent(self) -> bool:
        """Whether the allowance is used up. A search asks this between steps, and then ends in good order."""
        return self.spent >= self.allowance

    def must_stop(self) -> bool:
        """Whether the deadline has passed or the stop flag is set."""
        if self._deadline is not None and monotonic() >= self._deadline:
            return True
        return self._stop is not None and self._stop()

    def spend(self, microseconds: float) -> None:
        """Counts one step, here and in the work that this is a share of. Raises `CutShort` if the search must stop.

        Going beyond the allowance raises nothing.
        """
        seconds = microseconds / 1e6
        whole = self
        whole.spent += seconds
        while whole._parent is not None:
            whole = whole._parent
            whole.spent += seconds
        if whole.spent >= whole._next_check:
            if self.must_stop():
                raise CutShort
            whole._next_check = whole.spent + _SECONDS_BETWEEN_CHECKS

    def share(self, seconds: float, reserve: float = 0.0) -> Work:
        """A part of what is left, for a sub-solver. Its `spent` says what that used, which is counted here too.

        Its deadline is `reserve` seconds earlier, which leaves time to write down the answer.
        """
        part = Work(min(seconds, self.left), None if self._deadline is None else self._deadline - reserve, self._stop)
        part._parent = self
        return part

    def with_overtime(self, seconds: float) -> Work:
        """What is left, with a later deadline and no stop flag, for finishing a solution that is nearly there."""
        part = self.share(self.left, reserve=-seconds)
        part._stop = None
        return part

    def apart(self, seconds: float, reserve: float = 0.0) -> Work:
        """A share that another thread may use. What it spends is not counted here: add that when it is done."""
        part = self.share(seconds, reserve)
        part._parent = None
        return part

    def add(self, seconds: float) -> None:
        """Counts work that is done already, without looking at the deadline."""
        whole: Work | None = self
        while whole is not None:
            whole.spent += seconds
            whole = whole._parent
