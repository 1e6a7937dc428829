"""The best packing so far and the best bounds, which all searches share."""

from __future__ import annotations

from collections.abc import Callable

from tosca_potentials.solver.packing.bounds import Cover, bound_from, can_meet
from tosca_potentials.solver.packing.model import Model
from tosca_potentials.solver.packing.plain_problem import Bin, Score

Progress = Callable[[Score | None, Score], None]


class Incumbent:
    def __init__(self, model: Model, progress: Progress | None) -> None:
        self._model, self._progress = model, progress
        self.bins: list[Bin] = []
        self.score: Score | None = None
        self.bound = model.score(())
        self.covers: list[Cover] = []
        self.infeasible = False

    @property
    def settled(self) -> bool:
        return self.infeasible or self.score == self.bound

    @property
    def gap(self) -> float:
        """The share of the score that is not proven necessary, in the first objective that is still open."""
        if self.score is None:
            return 1.0
        return next((1 - low / high for low, high in zip(self.bound, self.score, strict=True) if low < high), 0.0)

    def offer(self, bins: list[Bin]) -> None:
        """Keeps the bins if they hold every item, at a better score than any before."""
        if sum(count for each in bins for _, count in each.items) == self._model.count:
            score = self._model.score(bins)
            if self.score is None or score < self.score:
                self.bins, self.score = bins, score
                self._report()

    def require(self, cover: Cover) -> None:
        self.covers.append(cover)
        if can_meet(self._model, cover):
            self.raise_bound(bound_from(self._model, cover))
        else:
            self.infeasible = True

    def raise_bound(self, bound: Score) -> None:
        bound = Score(max(bound.cost, self.bound.cost), max(bound.created, self.bound.created))
        if bound != self.bound:
            self.bound = bound
            self._report()

    def _report(self) -> None:
        if self._progress:
            self._progress(self.score, self.bound)
