"""Translates packings between a problem and its model."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice, repeat

from attrs import frozen

from tosca_potentials.solver.packing.model import (
    PackingModel,
)
from tosca_potentials.solver.packing.problem import Bin, PackingProblem


@frozen
class Reduction:
    """A model, and which of the problem's kinds each of its types stands for.

    Kinds that are alike, and each separated from itself, become one type under a limit that is as many times wider.
    Dealing its items out in turn, domain by domain, then keeps the limit of each kind.
    """

    problem: PackingProblem
    model: PackingModel
    item_kinds: Sequence[Sequence[int]]
    bin_kinds: Sequence[Sequence[int]]
    own_labels: dict[int, int | None]
    """For each item type whose kinds have separations of their own, the label of the widest."""

    def to_model(self, bins: Iterable[Bin]) -> list[Bin]:
        """The problem's bins in terms of types. Their kinds must have been named as `needed_bins`."""
        item_types = {kind: item for item, kinds in enumerate(self.item_kinds) for kind in kinds}
        bin_types = {kind: bin_type for bin_type, kinds in enumerate(self.bin_kinds) for kind in kinds}
        merged = []
        for content in bins:
            counts: dict[int, int] = defaultdict(int)
            for kind, count in content.items:
                if kind in item_types:
                    counts[item_types[kind]] += count
            merged.append(Bin(bin_types[content.kind], tuple(sorted(counts.items()))))
        return merged

    def to_problem(self, bins: Sequence[Bin]) -> tuple[Bin, ...]:
        """A packing of the model as one of the problem, with the empty bins that must be open."""
        places: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for position, content in enumerate(bins):
            for item, count in content.items:
                places[item].append((position, count))
        contents: list[dict[int, int]] = [defaultdict(int) for _ in bins]
        for item, item_places in places.items():
            if (label := self.own_labels.get(item)) is not None:
                by_domain = sorted(
                    (self.model.bins[bins[position].kind].domains[label], position, count)
                    for position, count in item_places
                )
                item_places = [(position, count) for _, position, count in by_domain]
            turns = self._turns(item)
            for position, count in item_places:
                for kind in islice(turns, count):
                    contents[position][kind] += 1
        kinds = [self._kinds_by_price(bin_type) for bin_type in range(len(self.bin_kinds))]
        restored = [
            Bin(next(kinds[content.kind]), tuple(sorted(counts.items())))
            for content, counts in zip(bins, contents, strict=True)
        ]
        opened = Counter(content.kind for content in restored)
        for index, bin_kind in enumerate(self.problem.bins):
            restored.extend(repeat(Bin(index), bin_kind.least - opened[index]))
        return tuple(sorted(restored, key=lambda content: (content.kind, not content.items, content.items)))

    def _turns(self, item: int) -> Iterator[int]:
        """The kinds to which the items of a type belong, one after the other."""
        kinds = self.item_kinds[item]
        if item in self.own_labels:
            return cycle(kinds)
        return chain.from_iterable(repeat(kind, self.problem.items[kind].count) for kind in kinds)

    def to_problem_in_place(self, previous: Sequence[Bin], bins: Sequence[Bin]) -> tuple[Bin, ...]:
        """A repair as the problem's bins, in which as many items as can be are where they were in `previous`.

        The model must not have merged separated kinds.
        """
        type_of = {kind: item for item, kinds in enumerate(self.item_kinds) for kind in kinds}
        unplaced = [item.count for item in self.problem.items]
        contents: list[Counter[int]] = [Counter() for _ in bins]
        free_places = [dict(content.items) for content in bins]
        for before, content, places in zip(previous, contents, free_places, strict=False):
            for kind, count in before.items:
                if staying := min(count, unplaced[kind], places.get(type_of.get(kind, -1), 0)):
                    content[kind] = staying
                    unplaced[kind] -= staying
                    places[type_of[kind]] -= staying
        movers = [chain.from_iterable(repeat(kind, unplaced[kind]) for kind in kinds) for kinds in self.item_kinds]
        for content, places in zip(contents, free_places, strict=True):
            for item, count in places.items():
                if count:
                    content.update(islice(movers[item], count))
        taken = Counter(before.kind for before in previous)
        spares = [_beyond(taken, self._kinds_by_price(bin_type)) for bin_type in range(len(self.bin_kinds))]
        restored = []
        for position, content in enumerate(contents):
            if position < len(previous):
                restored.append(Bin(previous[position].kind, tuple(sorted(content.items()))))
            elif content:
                restored.append(Bin(next(spares[bins[position].kind]), tuple(sorted(content.items()))))
        return tuple(restored)

    def _kinds_by_price(self, bin_type: int) -> Iterator[int]:
        """The kind of each bin of a type: first those that are open in any case, and then from the cheapest."""
        for kind in self.bin_kinds[bin_type]:
            yield from repeat(kind, self.problem.bins[kind].least)
        for offer in self.model.bins[bin_type].offers:
            yield from repeat(offer.kind, offer.count)


def _beyond(taken: Counter[int], kinds: Iterable[int]) -> Iterator[int]:
    """The kinds, without as many of each as are taken."""
    seen: Counter[int] = Counter()
    for kind in kinds:
        seen[kind] += 1
        if seen[kind] > taken[kind]:
            yield kind
