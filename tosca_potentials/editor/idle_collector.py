"""Runs Python's garbage collector between an editor's messages, and never in the middle of one."""

from __future__ import annotations

import asyncio
import gc

_IDLE_SECONDS = 0.02
_OBJECTS_WORTH_A_PASS = 20_000
_OBJECTS_THAT_CANNOT_WAIT = 300_000


class IdleCollector:
    """Takes over from automatic collection.

    Each analysis leaves the previous one behind as garbage. Left to itself, the collector would go over both many
    times, and double the wait for diagnostics.
    """

    def __init__(self) -> None:
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        """Turns automatic collection off, and exempts what is loaded by now, which is mostly the protocol's classes."""
        gc.disable()
        gc.collect()
        gc.freeze()

    def note_activity(self) -> None:
        """Puts the next pass off until the editor is quiet, unless too much has piled up."""
        if self._timer is not None:
            self._timer.cancel()
        new_objects, *_ = gc.get_count()
        if new_objects > _OBJECTS_WORTH_A_PASS:
            delay = 0 if new_objects > _OBJECTS_THAT_CANNOT_WAIT else _IDLE_SECONDS
            self._timer = asyncio.get_running_loop().call_later(delay, gc.collect)
