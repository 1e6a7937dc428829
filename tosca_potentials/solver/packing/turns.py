"""Shares the work among methods that take turns. A method is a generator that yields at the end of each turn."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto

from tosca_potentials.solver.work import Work

_PATIENCE = 1 / 3
"""A search has stalled when this share of its work in a row has gained nothing."""
_SHORTEST_TURN = 0.02
"""In seconds. Turns then grow with the work so far, so that an easy problem soon meets the method that suits it."""
_LONGEST_TURN = 1 / 20
"""As a share of all the work."""
_DISCOUNT = 1 / 3
"""A turn that gains something counts only this much, so a method that gains gets most turns but starves no other."""


class TurnReport(Enum):
    """What a method says of itself after a turn."""

    UNDER_WAY = auto()
    """It is coming nearer to a result that it has not yet given."""
    SEARCHING = auto()
    """It has given all that it has so far."""
    WAITING = auto()
    """It has nothing to do until another method gains something."""


class Turns:
    """Gives each turn to the method that has had least work. `known` returns what a gain would change."""

    def __init__(self, work: Work, known: Callable[[], object]) -> None:
        self._work, self._known = work, known
        self._methods: dict[str, Iterator[TurnReport]] = {}
        self._charged: dict[str, float] = {}
        self._waiting: set[str] = set()
        self._fruitless = 0.0
        self.end = 0.0
        """The running method should yield once the work spent reaches this."""

    @property
    def is_over(self) -> bool:
        """Whether the running method should yield."""
        return self._work.spent >= self.end

    @property
    def has_stalled(self) -> bool:
        """Whether a third of the work in a row has gained nothing."""
        return self._fruitless > self._work.allowance * _PATIENCE

    @property
    def methods(self) -> Mapping[str, Iterator[TurnReport]]:
        """Those that have not ended."""
        return self._methods

    def add(self, name: str, method: Iterator[TurnReport], delay: float = 0.0) -> None:
        """Adds a method, whose first turn comes when the others have each had `delay` seconds."""
        self._methods[name] = method
        self._charged[name] = delay

    def next_method(self) -> str | None:
        """The method whose turn it is, or None if the work is spent or no method has anything to do."""
        if self._work.is_spent:
            return None
        ready = (name for name in self._methods if name not in self._waiting)
        return min(ready, key=self._charged.__getitem__, default=None)

    def run(self, name: str) -> None:
        """Gives a method one turn."""
        work = self._work
        known, spent_before = self._known(), work.spent
        length = min(work.left, work.allowance * _LONGEST_TURN, max(_SHORTEST_TURN, work.spent / 2))
        self.end = work.spent + length
        report = next(self._methods[name], None)
        work.spend(20)
        seconds = work.spent - spent_before
        if self._known() != known:
            self._fruitless = 0.0
            self._waiting.clear()
            self._charged[name] += seconds * _DISCOUNT
        elif report is TurnReport.UNDER_WAY:
            self._charged[name] += seconds * _DISCOUNT
        else:
            self._fruitless += seconds
            self._charged[name] += seconds
        if report is TurnReport.WAITING:
            self._waiting.add(name)
        elif report is None:
            del self._methods[name]
