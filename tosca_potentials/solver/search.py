"""Solves a problem: splits it into components, and shares the work among those that are not settled at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from time import monotonic

from attrs import evolve

from tosca_potentials.solver.component_search import ComponentSearch
from tosca_potentials.solver.components import Component, decompose
from tosca_potentials.solver.greedy.candidates import Spread
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.problem import MOST_INSTANCES, MethodRun, Problem, Result, SearchOptions, TooManyInstances
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Link
from tosca_potentials.solver.work import OVERTIME_SECONDS, CutShort, Work

ProgressListener = Callable[[Score | None, Score], None]
"""Is told the best score so far, if there is a solution, and the bound."""

_SECONDS_BETWEEN_REPORTS = 0.05
_LEAST_SHARE = 0.05
_LEAST_SIZE = 10
_RESERVED_SHARE = 0.5
"""So much of the time that later components would take is kept for them."""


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
    return _Search(problem, network, progress, work).run(options, workers)


class _Search:
    """The searches of all components."""

    def __init__(self, problem: Problem, network: Network, progress: ProgressListener | None, work: Work) -> None:
        self._problem = problem
        self._network = network
        self._progress = progress
        self._work = work
        self._settled = network.settled_score()
        self._searches: list[ComponentSearch] = []
        self._next_report = float("inf")
        self._is_cut_short = False

    def run(self, options: SearchOptions, workers: int) -> Result:
        try:
            self._begin_all(options)
        except CutShort:
            return Result("unknown", bound=self._settled, cut_short=True, runs=self._runs())
        self._next_report = 0.0
        self._report()
        self._run_unsettled(workers)
        incumbents = [search.incumbent for search in self._searches]
        for incumbent in incumbents:
            if incumbent.is_impossible:
                return Result("infeasible", impossible=self._part(incumbent.component), runs=self._runs())
        is_cut_short = self._is_cut_short or (self._work.must_stop() and bool(self._unsettled()))
        if self._score() is None:
            return Result("unknown", bound=self._bound(), cut_short=is_cut_short, runs=self._runs())
        for search in self._searches:
            with suppress(CutShort):
                search.finish(Work(float("inf")) if is_cut_short else self._work, spreads=not is_cut_short)
        return self._result(is_cut_short)

    def _result(self, is_cut_short: bool) -> Result:
        network, score, bound = self._network, self._score() or 0, self._bound()
        fixed = [template for template in network.least if template not in network.variable]
        instances = [instance for template in fixed for instance in network.fixed_instances(template)]
        links: list[Link] = []
        for best in filter(None, (search.incumbent.best for search in self._searches)):
            instances += best.variable_instances()
            links += best.links()
        if score <= bound:
            return Result("optimal", instances, links, score, score, runs=self._runs())
        return Result("feasible", instances, links, score, bound, is_cut_short, runs=self._runs())

    def _part(self, component: Component) -> Problem:
        """Returns a relaxation of the problem that has only one component's needs and constraints."""
        own = set(component.constraints)
        members = [member for tracker in Solution(component).trackers for member in tracker.members]
        constraints = [constraint for constraint in self._problem.constraints if constraint in own]
        return evolve(
            self._problem, needs=component.needs, constraints=constraints, templates=[*component.variable, *members]
        )

    def _begin_all(self, options: SearchOptions) -> None:
        """Begins the search of each component, until one proves to have no solution."""
        spread, work = Spread(), self._work.share(self._work.left, reserve=-OVERTIME_SECONDS)
        components = decompose(self._problem, self._network)
        for component in components:
            search = ComponentSearch(component, options, self._report)
            self._searches.append(search)
            search.begin(work, spread)
            if search.incumbent.is_impossible:
                return
            if search.incumbent.best is not None and component is not components[-1]:
                spread.loads.update(link.target for link in search.incumbent.best.links())

    def _unsettled(self) -> list[ComponentSearch]:
        if any(search.incumbent.is_impossible for search in self._searches):
            return []
        return [search for search in self._searches if not search.incumbent.is_proven]

    def _run_unsettled(self, workers: int) -> None:
        """Gives each component work in proportion to its size. What some leave, the others get in further passes."""
        work, searches = self._work, self._unsettled()
        while searches:
            sizes = [search.incumbent.outlook.size + _LEAST_SIZE for search in searches]
            seconds = [work.left * size / sum(sizes) for size in sizes]
            run_all = self._run_in_turn if workers == 1 or len(searches) == 1 else partial(self._run_at_once, workers)
            shares = run_all(searches, seconds)
            work.add(sum(share.spent for share in shares))
            if self._is_cut_short or work.left <= work.allowance * _LEAST_SHARE:
                return
            have_used_all = {search for search, share in zip(searches, shares, strict=False) if share.is_spent}
            searches = [search for search in self._unsettled() if search in have_used_all]

    def _run_in_turn(self, searches: Sequence[ComponentSearch], seconds: Sequence[float]) -> list[Work]:
        """Runs one search after the other. On a slow machine, each is cut short so that the later ones get their turn."""
        shares = []
        for_later = sum(seconds)
        for search, allowance in zip(searches, seconds, strict=True):
            for_later -= allowance
            shares.append(self._work.apart(allowance, reserve=for_later * _RESERVED_SHARE))
            self._run_one(search, shares[-1])
            if search.incumbent.is_impossible:
                break
        return shares

    def _run_at_once(self, workers: int, searches: Sequence[ComponentSearch], seconds: Sequence[float]) -> list[Work]:
        """Runs the searches in threads. Each has its own work, so that the result does not depend on them."""
        from concurrent.futures import ThreadPoolExecutor

        shares = [self._work.apart(allowance) for allowance in seconds]
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(self._run_one, searches, shares))
        return shares

    def _run_one(self, search: ComponentSearch, share: Work) -> None:
        try:
            search.run(share)
        except CutShort:
            self._is_cut_short = True

    def _score(self) -> Score | None:
        scores = [search.incumbent.score for search in self._searches]
        return None if None in scores else self._settled + sum(filter(None, scores))

    def _bound(self) -> Score:
        bound = self._settled
        for incumbent in (search.incumbent for search in self._searches):
            bound += incumbent.bound if incumbent.score is None else min(incumbent.bound, incumbent.score)
        return bound

    def _runs(self) -> list[MethodRun]:
        return [run for search in self._searches for run in search.incumbent.runs]

    def _report(self) -> None:
        """Tells the listener how the search stands, but not too often. The clock decides nothing else."""
        if self._progress is not None and monotonic() >= self._next_report:
            self._next_report = monotonic() + _SECONDS_BETWEEN_REPORTS
            self._progress(self._score(), self._bound())
