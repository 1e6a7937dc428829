"""The best solution and the best bound that the methods have found for one component."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tosca_potentials.solver.components import Component
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.problem import MethodRun, SearchOptions
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

GAP = 0.005
"""Within this of its bound, a solution is good enough once the exact model has had its turn."""


class Incumbent:
    """Takes solutions and bounds, and records which method gave them.

    In a replan, the methods first search the solutions that keep every *forced* link of the previous one. Any other
    solution has one more move, so a bound for those is a bound for all, up to that.
    """

    def __init__(
        self, component: Component, outlook: Outlook, options: SearchOptions, on_gain: Callable[[], None]
    ) -> None:
        self.component = component
        self.objective = component.network.objective
        self.outlook = outlook
        self.options = options
        self.best: Solution | None = None
        """It may be infeasible: then it is the one that is least stuck."""
        self.bound: Score = 0
        self.counting_bound: Score = 0
        self.bound_if_moved: Score | None = None
        """The bound for solutions that give up a forced link, for as long as those that keep them all are of interest."""
        self.is_impossible = False
        self.gains = 0
        """How often the best solution has changed."""
        self.runs: list[MethodRun] = []
        self._on_gain = on_gain

    @property
    def score(self) -> Score | None:
        return self.best.state.score if self.best is not None and self.best.state.is_feasible else None

    @property
    def is_proven(self) -> bool:
        """Whether the question is answered: there is no solution, or none that is better in what was asked for."""
        score, last = self.score, self.options.last_criterion
        if score is None:
            return self.is_impossible
        return self.options.any_solution or (score if last is None else self.objective.up_to(score, last)) <= self.bound

    @property
    def open_criterion(self) -> Criterion | None:
        """The first criterion in which a feasible best solution is above the bound."""
        return None if self.score is None else self.objective.first_difference(self.score, self.bound)

    @property
    def is_within_gap(self) -> bool:
        score, criterion = self.score, self.open_criterion
        if score is None or criterion not in (Criterion.COST, Criterion.INSTANCES):
            return False
        return self.objective.units(score, criterion) <= self.objective.units(self.bound, criterion) * (1 + GAP)

    @contextmanager
    def recording(self, method: str, work: Work) -> Iterator[None]:
        """Records what a method uses and gains."""
        spent, score, bound = work.spent, self.score, self.bound
        try:
            yield
        finally:
            gain: Score | None = 0
            if self.score is not None:
                gain = None if score is None else score - self.score
            self.runs.append(MethodRun(method, work.spent - spent, gain, self.bound - bound))

    def offer(self, solution: Solution, accepts_equal: bool = False) -> None:
        """Keeps a solution if it is the best so far."""
        solution.state.commit()
        new, old = _rank(solution), None if self.best is None else _rank(self.best)
        if old is None or new < old or (accepts_equal and new == old):
            self.best = solution
            self.note_gain()

    def note_gain(self) -> None:
        """Is called when the best solution has changed."""
        self.gains += 1
        self._on_gain()

    def raise_bound(self, bound: Score | None, keeps_forced: bool = False) -> None:
        """Takes a bound, or None for a proof that there is no solution, from a search with or without the forced links."""
        if keeps_forced and self.bound_if_moved is not None and (bound is None or bound >= self.bound_if_moved):
            bound, self.bound_if_moved = self.bound_if_moved, None
        if bound is None:
            self.is_impossible = True
        elif bound > self.bound:
            self.bound = bound
            self._on_gain()


def _rank(solution: Solution) -> tuple[int, int, Score]:
    state = solution.state
    return state.violations, sum(map(state.stuck_weight, state.pending)), state.score
