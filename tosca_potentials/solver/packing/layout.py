"""A packing in the making, and the one place that says whether an item may go into a bin."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin


class OpenBin:
    __slots__ = ("free", "items", "kind", "members")

    def __init__(self, model: Model, kind: int) -> None:
        self.kind = kind
        self.free = model.capacities[kind]
        self.items: dict[int, int] = {}
        self.members: dict[int, int] = {}
        """For each rule whose domain is the bin."""

    def frozen(self) -> Bin:
        return Bin(self.kind, tuple(sorted(self.items.items())))


class Layout:
    def __init__(self, model: Model, bins: Iterable[Bin] = ()) -> None:
        self.model = model
        self.bins: list[OpenBin] = []
        self.opened = [0] * len(model.kinds)
        self.left = [item.count for item in model.items]
        self.members: dict[tuple[int, Hashable], int] = {}
        """For each rule over a label, and each of its domains."""
        for each in bins:
            self.add(each)

    def open(self, kind: int) -> OpenBin:
        self.opened[kind] += 1
        self.bins.append(OpenBin(self.model, kind))
        return self.bins[-1]

    def has_spare(self, kind: int) -> bool:
        return self.opened[kind] < self.model.kinds[kind].most

    def room(self, item: int, target: OpenBin) -> int:
        """How many more of the item the bin can take, of those that are left."""
        model = self.model
        _, demand, allowed, rules = model.items[item]
        if (target.free - model.demands[item]) & model.guards != model.guards:
            return 0
        if allowed is not None and target.kind not in allowed:
            return 0
        room = self.left[item]
        for rule in rules:
            most, label = model.rules[rule]
            if label is None:
                room = min(room, most - target.members.get(rule, 0))
            else:
                room = min(room, most - self.members.get((rule, model.kinds[target.kind].labels[label]), 0))
        if room > 1:
            for free, need in zip(model.split(target.free), demand, strict=True):
                if need * room > free:
                    room = free // need
        return room

    def put(self, item: int, target: OpenBin, count: int) -> None:
        """A negative count takes items out."""
        model = self.model
        self.left[item] -= count
        target.free -= model.demands[item] * count
        if held := target.items.get(item, 0) + count:
            target.items[item] = held
        else:
            target.items.pop(item, None)
        for rule in model.items[item].rules:
            label = model.rules[rule].label
            if label is None:
                target.members[rule] = target.members.get(rule, 0) + count
            else:
                zone = rule, model.kinds[target.kind].labels[label]
                self.members[zone] = self.members.get(zone, 0) + count

    def fill(self, item: int, target: OpenBin, most: int | None = None) -> int:
        """Puts in as many as there is room for, and says how many."""
        count = self.room(item, target)
        if most is not None and most < count:
            count = most
        if count:
            self.put(item, target, count)
        return count

    def empty(self, target: OpenBin) -> Bin:
        """Takes everything out, and says what it was."""
        content = target.frozen()
        for item, count in content.items:
            self.put(item, target, -count)
        return content

    def holds(self, content: Bin) -> bool:
        """Whether one more bin with just this content can be added."""
        trial = OpenBin(self.model, content.kind)
        whole = all(self.fill(item, trial, count) == count for item, count in content.items)
        self.empty(trial)
        return whole and self.has_spare(content.kind)

    def add(self, content: Bin) -> None:
        """Opens a bin with as much of the content as may go in."""
        target = self.open(content.kind)
        for item, count in content.items:
            self.fill(item, target, count)

    def frozen(self) -> list[Bin]:
        return [each.frozen() for each in self.bins if each.items]
