"""Disjoint sets that can be merged: union-find with path halving."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class UnionFind(Generic[Item]):
    """Items in disjoint sets. An item that was not seen before starts in a set of its own."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._parent: dict[Item, Item] = {item: item for item in items}

    def __contains__(self, item: Item) -> bool:
        return item in self._parent

    def find(self, item: Item) -> Item:
        """Returns the item that represents the set that holds this one."""
        parent = self._parent
        item = parent.setdefault(item, item)
        while parent[item] is not item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    def union(self, first: Item, *others: Item) -> Item:
        """Merges the sets of all these items, and returns the representative, which is that of the first."""
        representative = self.find(first)
        for other in others:
            self._parent[self.find(other)] = representative
        return representative

    def sets(self) -> list[list[Item]]:
        """Returns the sets. They, and the items in each, are in the order in which the items were first seen."""
        by_representative: dict[Item, list[Item]] = {}
        for item in self._parent:
            by_representative.setdefault(self.find(item), []).append(item)
        return list(by_representative.values())
