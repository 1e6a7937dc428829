"""Solves a problem: splits it into components, and shares the work among those that are not settled at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from attrs import evolve

from tosca_potentials.solver.candidates import Spread
from tosca_potentials.solver.component_search import ComponentSearch, SearchOptions
from tosca_potentials.solver.components import Component, decompose
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.problem import MOST_INSTANCES, Problem, Result, TooManyInstances
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Link
from tosca_potentials.solver.work import CutShort, Work

ProgressListener = Callable[[Score | None, Score], None]
"""Is told the best score so far, if there is a solution, and the bound."""

_SECONDS_BETWEEN_REPORTS = 0.05
_LEAST_SHARE = 0.05


def solve(
    problem: Problem,
    work: Work,
    options: SearchOptions = SearchOptions(),  # noqa: B008
    progress: ProgressListener | None = None,
    workers: int = 1,
) -> Result:
    """Returns the best solution that the work finds, or a proof that there is none. Raises TooManyInstances."""
    network = problem.network()
    if sum(network.least.values()) > MOST_INSTANCES:
        raise TooManyInstances
    return _Search(problem, network, options, progress, work).run(workers)


class _Search:
    def __init__(
        self, problem: Problem, network: Network, options: SearchOptions, progress: ProgressListener | None, work: Work
    ) -> None:
        self._problem = problem
        self._network = network
        self._progress = progress
        self._work = work
        self._next_report = float("inf")
        self._searches = [
            ComponentSearch(component, options, self._report) for component in decompose(problem, network)
        ]
        self._settled = network.settled_score()

    def run(self, workers: int) -> Result:
        is_cut_short = False
        try:
            self._begin_all()
            self._next_report = 0.0
            self._report()
            self._run_unsettled(workers)
        except CutShort:
            is_cut_short = True
        impossible = next((search for search in self._searches if search.is_impossible), None)
        runs = [run for search in self._searches for run in search.runs]
        if impossible is not None:
            return Result("infeasible", impossible=self._part(impossible.component), runs=runs)
        is_cut_short |= self._work.must_stop() and not all(search.is_proven for search in self._searches)
        if any(search.score is None for search in self._searches):
            return Result("unknown", bound=self._bound(), cut_short=is_cut_short, runs=runs)
        for search in self._searches:
            with suppress(CutShort):
                search.finish(Work(float("inf")) if is_cut_short else self._work, spreads=not is_cut_short)
        score, bound = self._score() or 0, self._bound()
        instances, links = self._instances(), self._links()
        if score <= bound:
            return Result("optimal", instances, links, score, score, runs=runs)
        return Result("feasible", instances, links, score, bound, is_cut_short, runs=runs)

    def _part(self, component: Component) -> Problem:
        """Returns a relaxation of the problem that has only one component's needs and constraints."""
        own = set(component.constraints)
        members = [member for tracker in Solution(component).trackers for member in tracker.members]
        constraints = [constraint for constraint in self._problem.constraints if constraint in own]
        return evolve(
            self._problem, needs=component.needs, constraints=constraints, templates=[*component.variable, *members]
        )

    def _begin_all(self) -> None:
        spread = Spread()
        for search in self._searches:
            search.begin(self._work, spread)
            if search.is_impossible:
                return
            if search.best is not None and search is not self._searches[-1]:
                spread.loads.update(link.target for link in search.best.links())

    def _unsettled(self) -> list[ComponentSearch]:
        if any(search.is_impossible for search in self._searches):
            return []
        return [search for search in self._searches if not search.is_proven]

    def _run_unsettled(self, workers: int) -> None:
        """Gives each component work in proportion to its size. What some leave, the others get in further passes."""
        searches = self._unsettled()
        while (searches and not self._work.is_spent) or any(search.best is None for search in searches):
            sizes = [search.outlook.size + 10 for search in searches]
            shares = [self._work.share(self._work.left * size / sum(sizes)) for size in sizes]
            self._run_each(searches, shares, workers)
            hungry = {search for search, share in zip(searches, shares, strict=True) if share.is_spent}
            searches = [search for search in self._unsettled() if search in hungry]
            if self._work.left < self._work.allowance * _LEAST_SHARE:
                return

    def _run_each(self, searches: Sequence[ComponentSearch], shares: Sequence[Work], workers: int) -> None:
        """Runs components side by side. Each has its own work, so that the result does not depend on the threads."""

        def run(search: ComponentSearch, share: Work) -> None:
            if not self._is_impossible:
                search.run(share)
                self._is_impossible |= search.is_impossible and workers == 1

        self._is_impossible = False
        if workers == 1 or len(searches) == 1:
            for search, share in zip(searches, shares, strict=True):
                run(search, share)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(run, searches, shares))

    def _score(self) -> Score | None:
        scores = [search.score for search in self._searches]
        return None if None in scores else self._settled + sum(filter(None, scores))

    def _bound(self) -> Score:
        return self._settled + sum(min(search.bound, search.score or search.bound) for search in self._searches)

    def _report(self) -> None:
        if self._progress is not None and self._work.spent >= self._next_report:
            self._next_report = self._work.spent + _SECONDS_BETWEEN_REPORTS
            self._progress(self._score(), self._bound())

    def _instances(self) -> list[Instance]:
        network = self._network
        fixed = [template for template in network.least if template not in network.variable]
        instances = [instance for template in fixed for instance in network.fixed_instances(template)]
        for search in self._searches:
            assert search.best is not None
            instances += search.best.variable_instances()
        return instances

    def _links(self) -> list[Link]:
        return [link for search in self._searches if search.best is not None for link in search.best.links()]
