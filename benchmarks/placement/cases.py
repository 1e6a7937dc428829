"""A family of placement problems, one problem with its target, and the reading of their data."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from attrs import frozen

from placement.problem import Json
from placement.scoring import PlanScore


@frozen
class Case:
    """A service to plan. `verify` scores a plan, or raises `WrongPlan`."""

    document: Json
    verify: Callable[[Json], PlanScore]
    reference: int | PlanScore | None = None
    """A cost that may be exceeded by `tolerance`, or a score that may not be exceeded. None is the planner's bound."""
    tolerance: float | None = None
    """A share of the reference. With None, any plan meets the target."""
    needs_proof: bool = False
    reference_case: str | None = None
    """The reference is the cost that the planner gets for the case of this name."""
    options: tuple[str, ...] = ()
    baselines: Callable[[], Sequence[str]] = tuple
    """Works out the figures for the family's `baseline_titles`."""


@frozen
class Clone:
    """A git repository at one commit. It needs no work tree."""

    folder: Path
    commit: str

    def has_commit(self) -> bool:
        """Whether this is a clone of the right repository."""
        return self._git("cat-file", "-e", self.commit).returncode == 0

    def read(self, path: str) -> bytes:
        """The content of a file."""
        shown = self._git("show", f"{self.commit}:{path}")
        if shown.returncode:
            raise SystemExit(f"cannot read {path} in {self.folder}: {shown.stderr.decode().strip()}")
        return shown.stdout

    def _git(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", "-C", str(self.folder), *arguments], capture_output=True, check=False)


@frozen
class Family:
    """Cases of one sort. `make_case` takes a name, and a `Clone` if the family has a repository."""

    names: Sequence[str]
    make_case: Callable[..., Case]
    time_limit: float
    """The one that the targets are set for, in seconds."""
    repository: str | None = None
    commit: str = ""
    baseline_titles: tuple[str, ...] = ()
