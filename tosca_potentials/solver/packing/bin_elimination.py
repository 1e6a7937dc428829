"""Chooses which bins to give up, or to trade for cheaper ones, and has the local search make do with the rest."""

from __future__ import annotations

from collections import Counter
from random import Random
from typing import NamedTuple

import numpy as np

from tosca_potentials.solver.packing.arrays import Arrays
from tosca_potentials.solver.packing.budget import Budget
from tosca_potentials.solver.packing.ejection import INDEXING, Ejection
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.plain_problem import Bin

_SPARE_PLACES = 200
_REFILLED = 4
_TRADES_DRAWN = 60
_PATIENCE = 1000


class _Trade(NamedTuple):
    """Bin kinds to close and to open, a bin for each."""

    closing: tuple[int, ...]
    opening: tuple[int, ...]


class Shrinking:
    def __init__(self, arrays: Arrays, record: Incumbent, budget: Budget) -> None:
        self.arrays, self.record, self.budget = arrays, record, budget
        self.model = arrays.model
        self.random = Random(0)
        self.patience = min(_PATIENCE, 10 * self.model.count)
        self.failures: Counter[_Trade] = Counter()

    def _start(self, bins: list[Bin], wanted: list[int]) -> Ejection:
        """A search on the bins, and on empty ones up to the wanted number of each kind."""
        opened = Counter(each.kind for each in bins)
        empty = [Bin(k, ()) for k, count in enumerate(wanted) for _ in range(min(count, self.model.count) - opened[k])]
        places = len(bins) + len(empty) + _SPARE_PLACES
        return Ejection(self.arrays, bins + empty, places, self.random, self.budget)

    def complete(self, bins: list[Bin]) -> None:
        """Looks for a place for the items that the bins lack."""
        opened = Counter(each.kind for each in bins)
        lacking = self.model.count - sum(count for each in bins for _, count in each.items)
        wanted = [max(kind.least, min(kind.most, opened[k] + lacking)) for k, kind in enumerate(self.model.kinds)]
        patience = self.patience
        while self.record.score is None and self.budget.left > 0:
            search = self._start(bins, wanted)
            # The room that is left often lies in bins whose items no newcomer would push out.
            for place in [place for place in search.roomiest() if search.pieces[place]][:_REFILLED]:
                search.close(place)
                search.open(int(search.kinds[place]))
            search.settle(patience)
            bins = search.layout.frozen()
            self.record.offer(bins)
            patience += self.patience

    def improve(self, failures: int) -> None:
        """Lowers the record's score until so many trades in a row have failed."""
        if INDEXING * len(self.record.bins) > self.budget.left:
            return
        search, failed = None, 0
        while self.record.score and not self.record.settled and self.budget.left > 0 and failed < failures:
            if search is None or len(search.pieces) + 3 > len(search.kinds):
                search = self._start(self.record.bins, [kind.least for kind in self.model.kinds])
            trade = self._choose(search)
            if trade is None:
                failed += 1
                continue
            for kind in trade.closing:
                places = search.roomiest(kind)
                search.close(places[self.failures[trade] % len(places)])
            for kind in trade.opening:
                search.open(kind)
            if search.settle(self.patience * (1 + self.failures[trade])):
                self.budget.spend(2 * len(search.pieces) + self.model.count / 4 + len(self.model.kinds) / 3)
                self.record.offer(search.layout.frozen())
                failed = 0
            else:
                self.failures[trade] += 1
                search, failed = None, failed + 1

    def _choose(self, search: Ejection) -> _Trade | None:
        """Of some random trades, the one that saves most for the slack that it takes away."""
        arrays, model, random = self.arrays, self.model, self.random
        opened = np.array(search.layout.opened)
        closable = np.flatnonzero(opened > arrays.least).tolist()
        openable = np.flatnonzero(opened < arrays.most).tolist()
        self.budget.spend(_TRADES_DRAWN * 15 + len(opened) / 2)
        if not closable:
            return None
        slack = opened @ arrays.capacity_share - 1
        weight = sum(weight * count for weight, count in zip(model.weights, search.layout.opened, strict=True))
        most_saved = weight - model.weigh(self.record.bound)
        cushion = arrays.capacity_share[closable].mean(0) / 4 + 1e-12
        merits = {}
        for _ in range(_TRADES_DRAWN):
            closing = sorted(random.choices(closable, k=random.choice((1, 1, 2, 3))))
            opening = sorted(random.choices(openable, k=random.choice((0, 1, 1, 2)))) if openable else []
            saved = sum(model.weights[kind] for kind in closing) - sum(model.weights[kind] for kind in opening)
            if not 0 < saved <= most_saved or set(closing) & set(opening):
                continue
            if any(opened[kind] - closing.count(kind) < arrays.least[kind] for kind in closing):
                continue
            if any(opened[kind] + opening.count(kind) > arrays.most[kind] for kind in opening):
                continue
            after = slack - arrays.capacity_share[closing].sum(0) + arrays.capacity_share[opening].sum(0)
            if after.min() > -1e-12:
                trade = _Trade(tuple(closing), tuple(opening))
                strain = float(((cushion / (after + cushion)) - (cushion / (slack + cushion))).sum())
                merits[trade] = (self.failures[trade], strain * (weight / saved))
        return min(merits, key=merits.__getitem__, default=None)
