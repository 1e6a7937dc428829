"""The result of a comparison, as the Python API gives it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from attrs import evolve, frozen

from tosca_potentials.values.data import Value

KeyPath = tuple[str | int, ...]
"""Keys of the graph's JSON, from its top. A policy is found by its name, and a substitution by its file."""
ChangeKind = Literal["added", "removed", "changed"]


@frozen
class Change:
    """One thing that differs. `before` is None for what was added, and `after` for what was removed."""

    path: KeyPath
    kind: ChangeKind
    before: Value
    after: Value

    def below(self, prefix: KeyPath) -> Change:
        """Returns the same change, with `prefix` before its path."""
        return evolve(self, path=(*prefix, *self.path))


@frozen
class SharedChanges:
    """The potentials, or candidates of a selection, that several requirements all gain or lose."""

    paths: tuple[KeyPath, ...]
    """Where each of the requirements has its potentials."""
    changes: tuple[Change, ...]
    """What happens at each of those places. Their own paths are empty."""

    def below(self, prefix: KeyPath) -> SharedChanges:
        """Returns the same changes, with `prefix` before each path."""
        return evolve(self, paths=tuple((*prefix, *path) for path in self.paths))

    def one_by_one(self) -> Iterator[Change]:
        return (change.below(path) for path in self.paths for change in self.changes)


@frozen(slots=False)
class Difference:
    """What changed in meaning between two designs. It is true if anything did."""

    old_file: str
    new_file: str
    design_changes: tuple[Change, ...]
    """All but those of potentials."""
    potential_changes: tuple[SharedChanges, ...]

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        """All changes, with one for each potential that each requirement gains or loses."""
        return (*self.design_changes, *(change for shared in self.potential_changes for change in shared.one_by_one()))

    def __bool__(self) -> bool:
        return bool(self.design_changes or self.potential_changes)
