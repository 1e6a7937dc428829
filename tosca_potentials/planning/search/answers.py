"""What is known about one part."""

from __future__ import annotations

from typing import NamedTuple

from tosca_potentials.planning.search.problem import ZERO, Layout, Score


class Answer(NamedTuple):
    bound: Score = ZERO
    """No layout has a score that comes before it."""
    layout: Layout | None = None
    score: Score | None = None
    impossible: bool = False
    is_spread: bool = False
    """Its sources are already spread evenly over their targets."""
    cut_short: bool = False

    @property
    def is_optimal(self) -> bool:
        return self.score is not None and self.score[:-1] <= self.bound[:-1]

    def offered(self, layout: Layout | None, score: Score | None, is_spread: bool = False) -> Answer:
        """With this layout, if it is valid and better."""
        if layout is None or score is None or (self.score is not None and self.score <= score):
            return self
        return self._replace(layout=layout, score=score, is_spread=is_spread)
