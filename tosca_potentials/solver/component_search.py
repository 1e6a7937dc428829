"""The search for one component: which methods run, in which order, and when it ends.

The methods that need libraries are imported when they are first used, as most components need none of them.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product, takewhile
from random import Random
from typing import TYPE_CHECKING

from tosca_potentials.solver.bounds import counting_bound
from tosca_potentials.solver.components import Component
from tosca_potentials.solver.greedy.candidates import Spread
from tosca_potentials.solver.greedy.pruning import prune
from tosca_potentials.solver.greedy.whole_solutions import construct_first, construct_tightly, spread_evenly
from tosca_potentials.solver.incumbent import Incumbent
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.solver.outlook import MANY_ITEMS, Outlook
from tosca_potentials.solver.problem import MethodRun, SearchOptions
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.work import Work

if TYPE_CHECKING:
    from tosca_potentials.solver.improving.improver import Improver

_FIRST_ROUND_SECONDS = 0.25
_ROUND_GROWTH = 3
_MOST_TO_SPREAD = 5000
_MOST_TO_CONSTRUCT_AGAIN = 1000
"""With more decisions, a packed solution that has some stuck is mended rather than built anew."""


class ComponentSearch:
    """Call `begin`, then `run` any number of times, and last `finish`. Each may raise CutShort."""

    def __init__(self, component: Component, options: SearchOptions, on_gain: Callable[[], None]) -> None:
        self._empty: Solution | None = Solution(component)
        self.incumbent = Incumbent(component, Outlook(self._empty), options, self._note_gain)
        self._methods = options.methods
        self._on_gain = on_gain
        self._work = Work(0.0)
        """That of the current call of `run`."""
        self._last_gain = 0.0
        self._improving_since: float | None = None
        self._gains_seen = 0
        self._gains_when_spread: int | None = None
        """The best solution is spread evenly, or cannot be, for as long as the incumbent has had this many gains."""
        self._can_be_spread = True
        self._round_seconds = _FIRST_ROUND_SECONDS
        self._has_first_solutions = False
        self._finished_models: set[tuple[bool, bool]] = set()
        self._improver: Improver | None = None

    def begin(self, work: Work, spread: Spread) -> None:
        """Finds the counting bound and a first greedy solution, which settle most components."""
        incumbent, component = self.incumbent, self.incumbent.component
        solution, self._empty = self._empty, None
        assert solution is not None
        counted = counting_bound(solution)
        incumbent.raise_bound(counted)
        if counted is None:
            return
        incumbent.counting_bound = counted
        if solution.has_previous_links:
            self._start_from_previous(solution)
        elif self._is_for_the_packer(solution):
            return
        if component.is_trivial or "greedy" in self._methods:
            construct_first(incumbent, solution, spread, work)
            if not component.variable:
                self._gains_when_spread, self._can_be_spread = incumbent.gains, incumbent.score is not None
        if component.is_trivial:
            incumbent.raise_bound(incumbent.score)

    def run(self, work: Work) -> None:
        """Has the models and the improvement take turns, in rounds that grow, until there is no use in more."""
        self._work, self._last_gain, self._improving_since = work, 0.0, None
        if not self._has_first_solutions:
            self._has_first_solutions = True
            self._find_first_solutions(work)
        while not self._is_done():
            seconds = min(self._round_seconds, work.left / 2) if work.left > _FIRST_ROUND_SECONDS else work.left
            spent = work.spent
            for is_pooled, keeps_forced in product((True, False), repeat=2):
                if not self._is_done():
                    self._solve_model(is_pooled, keeps_forced, seconds)
            self._round_seconds *= _ROUND_GROWTH
            self._improve(work.share(max(2 * seconds, work.spent - spent)))
            if work.spent == spent and self._round_seconds > _ROUND_GROWTH * work.allowance:
                break

    def finish(self, work: Work, spreads: bool) -> None:
        """Removes what can be left out. Then spreads the links evenly, where that is as good."""
        incumbent, best = self.incumbent, self.incumbent.best
        if best is None or incumbent.score is None or incumbent.options.any_solution:
            return
        prune(best, incumbent.outlook, best.variable_instances(), work)
        is_spread = self._gains_when_spread == incumbent.gains
        if spreads and self._can_be_spread and not is_spread and incumbent.outlook.size <= _MOST_TO_SPREAD:
            spread_evenly(incumbent, best, work)

    def _note_gain(self) -> None:
        if self.incumbent.gains > self._gains_seen:
            self._gains_seen, self._last_gain = self.incumbent.gains, self._work.spent
        self._on_gain()

    def _is_done(self) -> bool:
        incumbent, work = self.incumbent, self._work
        if incumbent.is_proven or work.is_spent:
            return True
        # The improvement gets some work without a gain, even if other methods have used a third of it in vain.
        fruitless = work.spent - self._last_gain
        is_given_up = self._improving_since is not None and work.spent - self._improving_since > work.allowance / 8
        has_stalled = incumbent.score is not None and fruitless > work.allowance / 3 and is_given_up
        models_had_their_turn = self._round_seconds > _FIRST_ROUND_SECONDS
        return models_had_their_turn and (has_stalled or incumbent.is_within_gap)

    def _start_from_previous(self, solution: Solution) -> None:
        """Makes the previous links as far as they fit. If moves weigh most, the forced ones give a bound."""
        incumbent = self.incumbent
        has_all_forced = solution.keep_previous_links(only_forced=True)
        before_moves = takewhile(lambda criterion: criterion is not Criterion.MOVES, incumbent.objective.order)
        if {Criterion.SHORTFALL, Criterion.LOST, Criterion.UNPLACED}.issuperset(before_moves):
            incumbent.bound_if_moved = incumbent.counting_bound + incumbent.objective.score(Criterion.MOVES, 1)
            incumbent.raise_bound(counting_bound(solution) if has_all_forced else None, keeps_forced=True)
        solution.keep_previous_links()

    def _is_for_the_packer(self, solution: Solution) -> bool:
        """Whether many links share the capacity of targets that have a price, so that a greedy solution is wasted work."""
        state = solution.state
        if len(state.pending) <= MANY_ITEMS or "packing" not in self._methods or self.incumbent.options.any_solution:
            return False
        port_lists = {tier.port_list for demand in state.gauges for tier in demand.targets.tiers}
        return any(map(self.incumbent.outlook.openings, port_lists))

    def _find_first_solutions(self, work: Work) -> None:
        """Runs the packer and a tight construction. The packer goes first if a large component lacks room."""
        incumbent = self.incumbent
        is_large = incumbent.outlook.size > _MOST_TO_CONSTRUCT_AGAIN
        packs_first = incumbent.best is None or (is_large and incumbent.best.lacks_room)
        if "greedy" in self._methods and not packs_first and not incumbent.is_proven:
            construct_tightly(incumbent, work)
        if "packing" in self._methods and not incumbent.is_proven:
            self._pack(work)
        best = incumbent.best
        is_stuck_elsewhere = best is not None and incumbent.score is None and not best.lacks_room
        is_left_to_mend = is_large and is_stuck_elsewhere
        is_good_enough = incumbent.is_proven or incumbent.is_within_gap
        if "greedy" in self._methods and packs_first and not (is_good_enough or is_left_to_mend):
            construct_tightly(incumbent, work)
            if best is None and "packing" in self._methods and not incumbent.is_proven:
                self._pack(work)

    def _pack(self, work: Work) -> None:
        incumbent = self.incumbent
        if incumbent.best is not None and not incumbent.best.state.gauges:
            return
        from tosca_potentials.solver.layers.whole_solutions import pack_each_choice, pack_layers, pack_with_fewest_moves

        if incumbent.best is not None and (incumbent.score is None or incumbent.open_criterion is Criterion.MOVES):
            pack_with_fewest_moves(incumbent, work)
        if not incumbent.is_proven and incumbent.open_criterion is not Criterion.MOVES:
            pack_layers(incumbent, work)
            pack_each_choice(incumbent, work.share(work.left / 2))

    def _solve_model(self, is_pooled: bool, keeps_forced: bool, seconds: float) -> None:
        """Solves one of the four models, unless it can add nothing."""
        score, if_moved = self.incumbent.score, self.incumbent.bound_if_moved
        may_need_a_move = if_moved is None or score is None or score >= if_moved
        is_of_use = if_moved is not None if keeps_forced else may_need_a_move
        is_allowed = ("relaxation" if is_pooled else "cp-sat") in self._methods
        if is_allowed and is_of_use and (is_pooled, keeps_forced) not in self._finished_models:
            from tosca_potentials.solver.cpsat.whole_solutions import solve_whole_model

            if solve_whole_model(self.incumbent, is_pooled, keeps_forced, self._work, seconds):
                self._finished_models.add((is_pooled, keeps_forced))

    def _improve(self, work: Work) -> None:
        incumbent = self.incumbent
        if incumbent.best is None or self._is_done():
            return
        from tosca_potentials.solver.improving.improver import Improver

        if self._improver is None or self._improver.solution is not incumbent.best:
            self._improver = Improver(incumbent.best, incumbent.outlook, self._methods, Random(len(incumbent.runs)))
        if self._improving_since is None:
            self._improving_since = self._work.spent
        was_feasible = incumbent.score is not None
        try:
            self._improver.run(work, self._is_done, incumbent.note_gain)
        finally:
            incumbent.runs += self._improver.take_runs()
            if not was_feasible and incumbent.score is not None:
                incumbent.runs.append(MethodRun("reducing the violations", 0.0, None, 0))
