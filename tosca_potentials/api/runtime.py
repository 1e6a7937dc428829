"""The two settings of the interpreter that large inputs need."""

from __future__ import annotations

import gc
import sys
from _thread import allocate_lock
from collections.abc import Iterator
from contextlib import contextmanager

# Values may nest 200 levels deep, and each level takes a few frames.
_FRAMES = 20_000
_MANY_OBJECTS = 100_000
_lock = allocate_lock()
_calls: list[bool] = []


@contextmanager
def room_to_work() -> Iterator[None]:
    """Pauses the garbage collector, which would double the time by walking trees that hold no garbage."""
    with _lock:
        _calls.append(_calls[0] if _calls else gc.isenabled())
        gc.disable()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    try:
        yield
    finally:
        with _lock:
            if _calls.pop() and not _calls:
                gc.enable()
                if gc.get_count()[0] > _MANY_OBJECTS:
                    # One pass ages them all, where the collector would make one for each young generation.
                    gc.collect(1)
