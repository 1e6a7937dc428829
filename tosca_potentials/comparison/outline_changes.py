"""Compares two outlines, and gives a change for each smallest part that differs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tosca_potentials.comparison.changes import Change, KeyPath
from tosca_potentials.comparison.meaning import Meanings
from tosca_potentials.comparison.outline_nodes import Expression, FileReference, Outline, Unordered, as_value
from tosca_potentials.values.data import FrozenMap, text_of


class OutlineComparer:
    """Finds the changes between two outlines. Templates share sections, and each pair of those is compared once."""

    def __init__(self, meanings: Meanings) -> None:
        self._meanings = meanings
        self._equal_sections: dict[tuple[int, int], tuple[object, object]] = {}
        """By their ids. Holding the sections keeps those ids from being used again."""

    def changes(self, path: KeyPath, old: Outline, new: Outline) -> Iterator[Change]:
        if old is None or new is None:
            if old is not new:
                yield Change(path, "added" if old is None else "removed", as_value(old), as_value(new))
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from self._section_changes(path, old, new)
        elif self._meanings.of(old) != self._meanings.of(new):
            yield from self._inner_changes(path, old, new) or [Change(path, "changed", as_value(old), as_value(new))]

    def _section_changes(self, path: KeyPath, old: Mapping[str, Outline], new: Mapping[str, Outline]) -> list[Change]:
        if (id(old), id(new)) in self._equal_sections:
            return []
        changes: list[Change] = []
        for key in {**new, **old}:
            changes += self.changes((*path, text_of(key)), old.get(key), new.get(key))
        if not changes:
            self._equal_sections[id(old), id(new)] = old, new
        return changes

    def _inner_changes(self, path: KeyPath, old: Outline, new: Outline) -> list[Change]:
        """Returns the changes inside two files, lists or expressions that differ, or none if they are best shown whole."""
        if isinstance(old, FileReference) and isinstance(new, FileReference) and old.path == new.path:
            return list(self.changes((*path, "sha256"), old.sha256, new.sha256))
        if isinstance(old, Expression) and isinstance(new, Expression):
            old_parts, new_parts = _parts_of(old), _parts_of(new)
            return self._section_changes(path, old_parts, new_parts) if old_parts and new_parts else []
        if isinstance(old, Unordered) and isinstance(new, Unordered):
            old_items = [old.items[index] for index in self._unmatched(old.items, new.items)]
            new_items = {index: new.items[index] for index in self._unmatched(new.items, old.items)}
        elif isinstance(old, tuple) and isinstance(new, tuple):
            old_items, new_items = list(old), dict(enumerate(new))
        else:
            return []
        if len(old_items) != len(new_items):
            return []
        changes: list[Change] = []
        for old_item, (index, new_item) in zip(old_items, new_items.items(), strict=True):
            if not (isinstance(old_item, dict | FileReference) and isinstance(new_item, dict | FileReference)):
                return []
            changes += self.changes((*path, index), old_item, new_item)
        return changes

    def _unmatched(self, items: Sequence[Outline], others: Sequence[Outline]) -> Iterator[int]:
        """Yields the index of each item that has no equal among the others, each of which matches only one."""
        available = Counter(map(self._meanings.of, others))
        for index, meaning in enumerate(map(self._meanings.of, items)):
            available[meaning] -= 1
            if available[meaning] < 0:
                yield index


def _parts_of(expression: Expression) -> dict[str, Outline]:
    """Returns the entries of an expression that is a plain map, such as a workflow. A call of a function has none."""
    data = expression.data
    if not isinstance(data, FrozenMap) or any(str(key).startswith("$") for key in data):
        return {}
    return {text_of(key): Expression(part) for key, part in data.items()}
