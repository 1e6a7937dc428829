"""Changes two settings of the interpreter while a call of the API runs, and puts them back."""

from __future__ import annotations

import gc
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

# Values may nest 200 levels deep, and each level takes a few frames.
_RECURSION_LIMIT = 20_000
_MANY_OBJECTS = 20_000
# Python 3.12 freezes a few hundred objects itself. With more, the program has frozen its own, which must stay so.
_FROZEN_BY_PYTHON = 1_000


class _InterpreterSettings:
    """Raises the recursion limit while any call runs, and pauses the garbage collector while only one thread has one.

    The collector would double the time of a large call, by going over trees that hold no garbage. But calls that
    overlap might keep it paused for ever, so a second thread's call resumes it.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._calls_by_thread: Counter[int] = Counter()
        self._former_recursion_limit = 0
        self._has_paused_collector = False
        self._objects_since_full_pass = 0
        """How many objects calls have left behind, since we last had the collector go over all objects."""

    def enter(self) -> None:
        thread = threading.get_ident()
        with self._lock:
            is_first = not self._calls_by_thread
            self._calls_by_thread[thread] += 1
            if is_first:
                self._former_recursion_limit = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._former_recursion_limit, _RECURSION_LIMIT))
                self._pause_collector()
            elif len(self._calls_by_thread) > 1:
                self._resume_collector()

    def leave(self) -> None:
        thread = threading.get_ident()
        with self._lock:
            self._calls_by_thread -= Counter([thread])
            if not self._calls_by_thread:
                self._resume_collector()
                # Any other limit was set by the program meanwhile, and stays.
                if sys.getrecursionlimit() == _RECURSION_LIMIT:
                    sys.setrecursionlimit(self._former_recursion_limit)

    def _pause_collector(self) -> None:
        if not gc.isenabled():
            return
        # To the collector, a whole paused call is one short step, so dropped results would pile up by the hundred
        # before its next full pass. We apply its own rule instead: a full pass once a quarter of all objects are new.
        new_objects = self._objects_since_full_pass
        if new_objects > _MANY_OBJECTS and new_objects > sys.getallocatedblocks() // 4:
            self._objects_since_full_pass = 0
            gc.collect()
        gc.disable()
        self._has_paused_collector = True

    def _resume_collector(self) -> None:
        if not self._has_paused_collector:
            return
        self._has_paused_collector = False
        new_objects, *_ = gc.get_count()
        self._objects_since_full_pass += new_objects
        if new_objects > _MANY_OBJECTS and gc.get_freeze_count() < _FROZEN_BY_PYTHON:
            # This moves all objects to the oldest generation at once. The collector would go over them three times.
            gc.freeze()
            gc.unfreeze()
        gc.enable()


_settings = _InterpreterSettings()


@contextmanager
def large_input_settings() -> Iterator[None]:
    """Gives a block the deep recursion and the paused garbage collector that large inputs need."""
    _settings.enter()
    try:
        yield
    finally:
        _settings.leave()
