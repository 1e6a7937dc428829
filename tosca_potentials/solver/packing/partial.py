"""A packing in the making, and the one place that says whether an item may go into a bin."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tosca_potentials.solver.packing.model import ItemGroup, PackingModel, Zone
from tosca_potentials.solver.packing.problem import Bin
from tosca_potentials.solver.work import Work

_TRIAL = -1
"""The position of a bin that is filled only to see what it would hold."""


class OpenBin:
    """A bin whose content can change. Its position names it as the domain of a rule."""

    __slots__ = ("cached_content", "domains", "free", "items", "position", "type")

    def __init__(self, model: PackingModel, bin_type: int, position: int = _TRIAL) -> None:
        self.type = bin_type
        self.position = position
        self.domains = model.bins[bin_type].domains
        self.free = model.joined_capacities[bin_type]
        self.items: dict[int, int] = {}
        self.cached_content: Bin | None = None

    def content(self) -> Bin:
        """What it holds now."""
        if self.cached_content is None:
            self.cached_content = Bin(self.type, tuple(sorted(self.items.items())))
        return self.cached_content


class PartialPacking:
    """Open bins, and the items that are left to place. Its changes are charged to `work`."""

    def __init__(self, model: PackingModel, work: Work) -> None:
        self.model = model
        self.work = work
        self.bins: list[OpenBin] = []
        self.opened = [0] * len(model.bins)
        self.left = [item.count for item in model.items]
        self.held: dict[int, dict[int, int]] = defaultdict(dict)
        """For each group of the rules, how many of its items each domain holds, if any."""

    def open(self, bin_type: int, position: int | None = None) -> OpenBin:
        """Adds an empty bin at the end, or at the position of one that was closed."""
        if position is None:
            position = len(self.bins)
        target = OpenBin(self.model, bin_type, position)
        self.opened[bin_type] += 1
        if position < len(self.bins):
            self.bins[position] = target
        else:
            self.bins.append(target)
        return target

    def close(self, target: OpenBin) -> Bin:
        """Empties a bin and gives it back, and says what it held. Nothing may be put into it any more."""
        self.opened[target.type] -= 1
        return self.empty(target)

    def has_spare(self, bin_type: int) -> bool:
        """Whether one more bin of the type can be opened."""
        return self.opened[bin_type] < self.model.bins[bin_type].most

    def has_left(self, content: Bin) -> bool:
        """Whether all the items of this content are left to place."""
        return all(count <= self.left[item] for item, count in content.items)

    def left_over(self) -> list[int]:
        """The type of each item that is left to place."""
        self.work.spend(5 + len(self.left) / 30)
        return [item for item, left in enumerate(self.left) if left for _ in range(left)]

    def room(self, item: int, target: OpenBin) -> int:
        """How many more of the item the bin can take, of those that are left."""
        model = self.model
        if (target.free - model.joined_demands[item]) & model.guards != model.guards:
            return 0
        room = self.room_by_rules(item, target)
        if room > 1:
            for free, demand in zip(model.split(target.free), model.items[item].demand, strict=True):
                if demand * room > free:
                    room = free // demand
        return room

    def room_by_rules(self, item: int, target: OpenBin) -> int:
        """The same, if the bin's capacity were unlimited."""
        item_type, held = self.model.items[item], self.held
        if item_type.allowed is not None and target.type not in item_type.allowed:
            return 0
        room = min(self.left[item], item_type.most_per_bin)
        for limit in item_type.counted_by:
            domain = target.position if limit.label is None else target.domains[limit.label]
            if domain in held[limit.trigger]:
                room = min(room, limit.most - held[limit.counted].get(domain, 0))
                if room <= 0:
                    return 0
        for limit in item_type.triggers:
            domain = target.position if limit.label is None else target.domains[limit.label]
            if held[limit.counted].get(domain, 0) > limit.most:
                return 0
        return room

    def room_in_zone(self, zone: Zone) -> int:
        """How many more members of its separation a zone can take."""
        limit, domain = zone
        return limit.most - self.held[limit.counted].get(domain, 0)

    def blocking_group(self, item: int, target: OpenBin) -> ItemGroup | None:
        """A group whose items in the bin's domain keep this item out, if there is one."""
        item_type, held = self.model.items[item], self.held
        for limit in item_type.counted_by:
            domain = target.position if limit.label is None else target.domains[limit.label]
            if domain in held[limit.trigger] and held[limit.counted].get(domain, 0) >= limit.most:
                return self.model.groups[limit.trigger]
        for limit in item_type.triggers:
            domain = target.position if limit.label is None else target.domains[limit.label]
            if held[limit.counted].get(domain, 0) > limit.most:
                return self.model.groups[limit.counted]
        return None

    def closed_domains(self, item: int) -> dict[int | None, list[int]]:
        """For each label, the domains that rules close to the item, once for each rule. Under None are the bins."""
        item_type, held = self.model.items[item], self.held
        closed: dict[int | None, list[int]] = defaultdict(list)
        examined = 0
        for limit in item_type.counted_by:
            counts, most = held[limit.counted], limit.most
            closed[limit.label] += [domain for domain in held[limit.trigger] if counts.get(domain, 0) >= most]
            examined += 8 + len(held[limit.trigger])
        for limit in item_type.triggers:
            counts, most = held[limit.counted], limit.most
            closed[limit.label] += [domain for domain, count in counts.items() if count > most]
            examined += 8 + len(counts)
        self.work.spend(1 + examined / 16)
        return closed

    def put(self, item: int, target: OpenBin, count: int) -> None:
        """Puts items in without any check. A negative count takes them out."""
        model = self.model
        self.left[item] -= count
        target.free -= model.joined_demands[item] * count
        target.cached_content = None
        _add(target.items, item, count)
        for group in model.items[item].groups:
            label = model.groups[group].label
            _add(self.held[group], target.position if label is None else target.domains[label], count)

    def fill(self, item: int, target: OpenBin, most: int | None = None) -> int:
        """Puts in as many as there is room for, and says how many."""
        count = self.room(item, target)
        if most is not None and most < count:
            count = most
        if count:
            self.put(item, target, count)
        self.work.spend(self.model.placing_times[item] if count else 1.5)
        return count

    def empty(self, target: OpenBin) -> Bin:
        """Takes everything out, and says what it was."""
        content = target.content()
        for item, count in content.items:
            self.put(item, target, -count)
        return content

    def fitting_part(self, content: Bin) -> Bin:
        """As much of the content as one more bin could hold."""
        trial = OpenBin(self.model, content.kind)
        for item, count in content.items:
            self.fill(item, trial, count)
        return self.empty(trial)

    def can_add(self, content: Bin) -> bool:
        """Whether one more bin with just this content can be opened."""
        return self.has_spare(content.kind) and self.fitting_part(content) == content

    def add(self, content: Bin) -> OpenBin:
        """Opens a bin with as much of the content as may go in, in its order."""
        target = self.open(content.kind)
        for item, count in content.items:
            self.fill(item, target, count)
        return target

    def used_bins(self) -> list[int]:
        """For each type, how many bins hold something."""
        used = [0] * len(self.opened)
        for target in self.bins:
            if target.items:
                used[target.type] += 1
        return used

    def contents(self) -> list[Bin]:
        """The bins that hold something."""
        return [target.content() for target in self.bins if target.items]


def packing_of(model: PackingModel, bins: Iterable[Bin], work: Work) -> PartialPacking:
    """A packing with as much of these bins as keeps every limit."""
    packing = PartialPacking(model, work)
    for content in bins:
        if packing.has_spare(content.kind):
            packing.add(content)
    return packing


def _add(counts: dict[int, int], key: int, count: int) -> None:
    """Changes a count, and keeps no count of zero."""
    if total := counts.get(key, 0) + count:
        counts[key] = total
    else:
        del counts[key]
