"""Measures whole processes, and prints tables."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

OURS = (sys.executable, "-m", "tosca_potentials")


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    status: int | None
    """None if the time limit stopped it."""
    output: str
    errors: str


def measure(
    command: Sequence[object], runs: int = 1, limit: float = 120, cwd: Path | None = None, **environment: str
) -> Run:
    """The run with the least CPU time. A slow or failed command runs only once."""
    results = [_once(command, limit, cwd, environment)]
    while len(results) < runs and results[0].status is not None and results[0].wall < 5:
        results.append(_once(command, limit, cwd, environment))
    return min(results)


def _once(command: Sequence[object], limit: float, cwd: Path | None, environment: dict[str, str]) -> Run:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        tempfile.NamedTemporaryFile("r") as usage,
    ):
        start = time.perf_counter()
        # A child starts with its parent's peak memory, so a small process starts it, and reports what it used.
        watched = [sys.executable, "-S", "-c", _WATCHER, usage.name, *map(str, command)]
        process = subprocess.Popen(
            watched, cwd=cwd, env=inherited | environment, stdout=output, stderr=errors, start_new_session=True
        )
        timer = threading.Timer(limit, os.killpg, (process.pid, 9))
        timer.start()
        process.wait()
        timer.cancel()
        wall = time.perf_counter() - start
        if process.returncode:
            return Run(limit, wall, 0, None, "", "")
        cpu, wall, kilobytes, status = map(float, usage.read().split())
        texts = [stream.seek(0) or stream.read().decode(errors="replace") for stream in (output, errors)]
        return Run(cpu, wall, kilobytes / 1024, int(status), *texts)


_WATCHER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
with open(sys.argv[1], "w") as report:
    print(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss, os.waitstatus_to_exitcode(status), file=report)
"""


def shown(run: Run) -> str:
    return f"{run.cpu:.2f} s, {run.megabytes:.0f} MB"


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
