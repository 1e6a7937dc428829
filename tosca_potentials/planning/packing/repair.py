"""Mends an earlier packing, moving as few items as it can."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tosca_potentials.planning.packing.arrays import Array, Arrays
from tosca_potentials.planning.packing.budget import SECOND, Budget, CutShort
from tosca_potentials.planning.packing.ejection import WAYS, Ejection, ways_of
from tosca_potentials.planning.packing.layout import Layout
from tosca_potentials.planning.packing.model import Model
from tosca_potentials.planning.packing.problem import Bin, Problem
from tosca_potentials.planning.packing.reduction import unmerged

if TYPE_CHECKING:
    from tosca_potentials.planning.packing.exchanges import Exchanges

_SECONDS_TO_BOUND = 0.6
_SECONDS_TO_IMPROVE = 1.5
_SECONDS_TO_FIND = 8
_MANY_ITEMS = 1000
"""Fewer get less work, in proportion."""
_PATIENCE = 200
_PATIENCE_TO_FIND = 5000
_MOST_SPARES = 20_000


class Repair(NamedTuple):
    bins: Sequence[Bin] | None = None
    """The earlier bins in their order, and then those that may be opened. Any of them may be empty."""
    least_moves: int = 0
    """No packing takes fewer items out of their bins."""
    is_impossible: bool = False
    cut_short: bool = False


def repair(problem: Problem, earlier: Sequence[Bin], budget: Budget, effort: float) -> Repair:
    """`earlier` may lack items and break limits, but has no more bins of a kind than its `most`. Costs play no part."""
    model = unmerged(problem)
    if not model.suits_floats:
        return Repair()
    search = _Search(model, earlier, budget)
    with suppress(CutShort):
        search.run(effort * SECOND)
        return search.result
    return search.result._replace(cut_short=True)


class _Search:
    def __init__(self, model: Model, earlier: Sequence[Bin], budget: Budget) -> None:
        self._model, self._budget = model, budget
        self._arrays = Arrays(model)
        self._random = Random(0)
        self._earlier = [
            Bin(kind, tuple(each for each in items if model.allows(each[0], kind))) for kind, items in earlier
        ]
        self._barred = _moves(earlier, self._earlier)
        opened = Counter(each.kind for each in earlier)
        self._spares = {at: kind.most - opened[at] for at, kind in enumerate(model.kinds) if kind.most > opened[at]}
        self._moves: int | None = None
        self.result = Repair(least_moves=self._barred + _crowding(model, self._earlier))

    def _with_spares(self, enough: int) -> list[Bin]:
        return self._earlier + [
            Bin(kind, ()) for kind, count in self._spares.items() for _ in range(min(count, enough))
        ]

    @property
    def _is_settled(self) -> bool:
        return self.result.is_impossible or self._moves == self.result.least_moves

    def run(self, second: float) -> None:
        budget, model = self._budget, self._model
        homeless = sum(_keeping(model, self._earlier).left)
        bins = self._with_spares(min(2 * homeless, _MOST_SPARES // (len(self._spares) or 1)) + 1)
        starts = [_frozen(_keeping(model, bins, largest)) for largest in (False, True)]
        share = min(model.count / _MANY_ITEMS, 1)
        budget.allow(_SECONDS_TO_IMPROVE * second * share)
        self._settle(bins, starts[0], insist=False)
        budget.allow(_SECONDS_TO_BOUND * second)
        for resource in sorted(model.resources, key=lambda each: self._spare_share(bins, each)):
            if not self._is_settled and budget.left > 0 and sum(self._spares.values()) <= _MOST_SPARES:
                starts += self._by_exchanges(resource)
        budget.allow((_SECONDS_TO_FIND if self._moves is None else _SECONDS_TO_IMPROVE) * second * share)
        while not self._is_settled and budget.left > 0:
            starts.insert(0, start := starts.pop())
            self._settle(
                self._earlier + [Bin(each.kind, ()) for each in start[len(self._earlier) :]], start, self._moves is None
            )

    def _spare_share(self, bins: Sequence[Bin], resource: int) -> float:
        return sum(self._model.kinds[each.kind].capacity[resource] for each in bins) / self._model.totals[resource]

    def _settle(self, earlier: Sequence[Bin], start: list[Bin], insist: bool) -> None:
        """If it insists, it goes on with no regard for moves where it gets stuck."""
        self._budget.spend(5 * self._model.count + 50 * len(start))
        rehousing = _Rehousing(self._arrays, start, earlier, self._random, self._budget)
        search: Ejection = rehousing
        if not rehousing.rehouse() and insist:
            search = Ejection(self._arrays, _frozen(rehousing.layout), len(start), self._random, self._budget)
            search.settle(_PATIENCE_TO_FIND)
        if not search.pool:
            bins = _frozen(search.layout)
            moves = self._barred + _moves(earlier, bins)
            if self._moves is None or moves < self._moves:
                self._moves, self.result = moves, self.result._replace(bins=bins)

    def _by_exchanges(self, resource: int) -> list[list[Bin]]:
        """Raises the bound, and gives a start that follows the best exchanges as far as the other limits let it."""
        from tosca_potentials.planning.packing.exchanges import Exchanges

        model, bins = self._model, self._with_spares(self._model.count)
        exchanges = Exchanges(model, bins, resource)
        exchanges.solve(self._budget)
        least_moves = max(self.result.least_moves, self._barred + exchanges.least_moves)
        self.result = self.result._replace(least_moves=least_moves, is_impossible=exchanges.is_impossible)
        if not exchanges.best:
            return []
        layout = _keeping(
            model, [_without(each, exchanges.best[at].leaving, exchanges) for at, each in enumerate(bins)]
        )
        waiting = defaultdict(list)
        for item in np.flatnonzero(layout.left).tolist():
            waiting[exchanges.steps(item)].append(item)
        for place, target in enumerate(layout.bins):
            for steps in exchanges.best[place].entering:
                any(layout.fill(item, target, 1) for item in waiting[steps])
        return [_frozen(layout)]


def _without(content: Bin, leaving: Counter[int], exchanges: Exchanges) -> Bin:
    left, items = leaving.copy(), []
    for item, count in content.items:
        gone = min(count, left[exchanges.demand(item)])
        left[exchanges.demand(item)] -= gone
        items.append((item, count - gone))
    return Bin(content.kind, tuple(items))


def _keeping(model: Model, bins: Sequence[Bin], largest: bool = False) -> Layout:
    """Where not all fit any more, keeping the smallest keeps the most, and keeping the largest leaves the easiest."""

    def in_order(content: Bin) -> Bin:
        return Bin(content.kind, tuple(sorted(content.items, key=lambda each: model.sizes[each[0]], reverse=largest)))

    return Layout(model, map(in_order, bins))


def _frozen(layout: Layout) -> list[Bin]:
    return [each.frozen() for each in layout.bins]


def _moves(earlier: Sequence[Bin], later: Sequence[Bin]) -> int:
    changed = ((old, new) for old, new in zip(earlier, later, strict=True) if old != new)
    return sum((Counter(dict(old.items)) - Counter(dict(new.items))).total() for old, new in changed)


def _crowding(model: Model, bins: Sequence[Bin]) -> int:
    """How many items must leave domains that hold too many. Each item is counted under one of its rules."""
    held: dict[tuple[int, Hashable], list[tuple[int, int, int]]] = defaultdict(list)
    for place, (kind, items) in enumerate(bins):
        for item, count in items:
            for rule in model.items[item].rules:
                label = model.rules[rule].label
                held[rule, place if label is None else model.kinds[kind].labels[label]].append((place, item, count))
    counted: set[tuple[int, int]] = set()
    crowding = 0
    for (rule, _), members in sorted(held.items(), key=lambda each: -sum(count for *_, count in each[1])):
        fresh = {(place, item): count for place, item, count in members if (place, item) not in counted}
        if (excess := sum(fresh.values()) - model.rules[rule].max_per_domain) > 0:
            counted.update(fresh)
            crowding += excess
    return crowding


class _Rehousing(Ejection):
    """Takes the move that gains most for each item that it pushes out of its earlier bin."""

    def __init__(
        self, arrays: Arrays, start: list[Bin], earlier: Sequence[Bin], random: Random, budget: Budget
    ) -> None:
        self._earlier = earlier
        self._uprooted = np.zeros((len(start), WAYS), np.float32)
        self._noise = np.random.default_rng(random.getrandbits(32))
        self._unrest = random.random() / 2
        super().__init__(arrays, start, len(start), random, budget)
        self.window = len(start)

    def _index(self, place: int) -> None:
        super()._index(place)
        natives, is_native = dict(self._earlier[place].items), []
        for item in map(self.item_of.__getitem__, self.pieces[place]):
            natives[item] = natives.get(item, 0) - 1
            is_native.append(natives[item] >= 0)
        self._uprooted[place] = ways_of(len(is_native)) @ np.array(is_native, np.int8)

    def _regret(self, entering: list[int], ways: Array) -> Array:
        gain = self.weight[entering].sum() - self.loss.ravel()[ways]
        room = self.room.reshape(len(self.room), -1)[:, ways].astype(float).T / np.array(self.model.totals, float)
        # Of moves that gain the same, the one into the tightest room leaves the larger ones to others.
        gain = gain * (1 + 0.1 * self.sizes[entering].sum() / (room @ self.scarcity + self.sizes[entering].sum()))
        gain *= 1 + self._unrest * self._noise.random(len(ways)) * (self.loss.ravel()[ways] > 0)
        return np.asarray(-gain / (self._uprooted.ravel()[ways] + 0.001))

    def rehouse(self) -> bool:
        """The heaviest first. Where that gets stuck, the search goes on with less regard for order."""
        while self.pool and self.budget.left > 0:
            self.pool.sort(key=self.weight.__getitem__)
            self.budget.spend(100 + len(self.pool) / 5)
            if not self._move(self.pool[-1:]):
                break
        return self.settle(_PATIENCE)
