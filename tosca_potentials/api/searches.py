"""What the calls that search have in common: a time limit, Ctrl-C, and how they fail."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.planning.compile.values import CannotPlan
from tosca_potentials.potentials.errors import InvalidTemplate
from tosca_potentials.solver.work import Work

_COUNTED_SHARE = 0.8
"""The counted work fills this much of the time limit, so that a machine of ordinary speed is not cut short."""


@contextmanager
def limited_work(seconds: float) -> Iterator[Work]:
    """Gives the work for a time limit. In the main thread, the first Ctrl-C ends that work, and the second the call."""
    interrupted = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    handles_interrupts = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler

    def stop(number: int, frame: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    if handles_interrupts:
        signal.signal(signal.SIGINT, stop)
    try:
        yield Work(seconds * _COUNTED_SHARE, time.monotonic() + seconds, interrupted.is_set)
    finally:
        if handles_interrupts:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def as_invalid_template() -> Iterator[None]:
    """Raises InvalidTemplate where the design lacks something that a plan needs."""
    try:
        yield
    except FindingError as error:
        raise InvalidTemplate(diagnose([error.finding])) from None
    except CannotPlan as error:
        raise InvalidTemplate(diagnose(finding for finding in error.findings if finding.is_mistake)) from None
