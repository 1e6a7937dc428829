"""Shows on a terminal how far the hashing of a large file has come."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from tosca_potentials.export.terminal import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LEAST_BYTES = 32 * 2**20


@contextmanager
def reading_bar() -> Iterator[Callable[[str, int, int], None] | None]:
    """Gives a function to report progress to, or None where there is no terminal. The bar is wiped at the end."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    with ExitStack() as shown:
        yield _ReadingBar(shown).update


class _ReadingBar:
    """Appears with the first large file, so that small runs neither flicker nor load the library."""

    def __init__(self, shown: ExitStack) -> None:
        self._shown = shown
        self._started: tuple[Progress, TaskID] | None = None

    def update(self, name: str, done: int, size: int) -> None:
        if size < _LEAST_BYTES:
            return
        self._started = self._started or self._start()
        progress, task = self._started
        progress.update(task, description=printable(os.path.basename(name)), completed=done, total=size)

    def _start(self) -> tuple[Progress, TaskID]:
        from rich.console import Console
        from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn

        columns = TextColumn("hashing {task.description}", markup=False), BarColumn(), DownloadColumn()
        progress = self._shown.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
        return progress, progress.add_task("")
