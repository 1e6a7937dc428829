"""The best packing so far and the best bounds, which all methods share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tosca_potentials.solver.packing.bounds import Cover, bound_from, can_meet
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking
from tosca_potentials.solver.packing.problem import Bin, PackingScore

PackingProgress = Callable[[PackingScore | None, PackingScore], None]
"""Is told the best score and the bound."""


class PackingIncumbent:
    """What is known so far. Until there is a `score`, `bins` are those of the attempt that left out the fewest items."""

    def __init__(self, model: PackingModel, progress: PackingProgress | None = None) -> None:
        self._model, self._progress = model, progress
        self.bins: list[Bin] = []
        self.score: PackingScore | None = None
        self.bound = model.fixed_score
        self.covers: list[Cover] = []
        self.is_infeasible = False
        self._left_out = model.count

    @property
    def is_proven(self) -> bool:
        """Whether the score is known to be the best, or there is known to be no packing."""
        return self.is_infeasible or self.score == self.bound

    @property
    def is_cheapest(self) -> bool:
        """Whether the cost is known to be the least."""
        return self.score is not None and self.score.cost == self.bound.cost

    @property
    def gap(self) -> float:
        """How far the score is above the bound, as a share of the score, in the first objective that is still open."""
        if self.score is None:
            return 1.0
        if self.bound.cost < self.score.cost:
            return 1 - self.bound.cost / self.score.cost
        if self.bound.created < self.score.created:
            return 1 - self.bound.created / self.score.created
        return 0.0

    @property
    def ceiling(self) -> int | None:
        """The greatest weight of a better score, or None while there is no packing."""
        return None if self.score is None else self._model.weigh(self.score) - self._model.weight_step

    def is_beaten_by(self, opened: Sequence[int]) -> bool:
        """Whether a packing in so many bins of each type would be better."""
        return self.score is None or self._model.score(opened) < self.score

    def offer(self, packing: PartialPacking) -> None:
        """Keeps the bins if they are better than any before. They must keep every limit, but may lack items."""
        left_out = sum(packing.left)
        if left_out < self._left_out and left_out > 0:
            self.bins, self._left_out = packing.contents(), left_out
        if left_out == 0:
            score = self._model.score(packing.used_bins())
            if self.score is None or score < self.score:
                self.bins, self._left_out, self.score = packing.contents(), 0, score
                self._report()
        packing.work.spend(len(packing.left) / 100 + len(packing.bins) / 6)

    def require(self, cover: Cover) -> None:
        """Takes note of a cover, and of what it proves."""
        if cover.need <= 0:
            return
        self.covers.append(cover)
        if can_meet(self._model, cover):
            self.raise_bound(bound_from(self._model, cover))
        else:
            self.is_infeasible = True

    def require_instead(self, old: Cover | None, new: Cover) -> None:
        """Takes note of a cover that makes an older one needless."""
        self.covers = [cover for cover in self.covers if cover is not old]
        self.require(new)

    def raise_bound(self, bound: PackingScore) -> None:
        """Keeps the higher bound for each objective."""
        bound = PackingScore(max(bound.cost, self.bound.cost), max(bound.created, self.bound.created))
        if bound != self.bound:
            self.bound = bound
            self._report()

    def _report(self) -> None:
        if self._progress:
            self._progress(self.score, self.bound)
