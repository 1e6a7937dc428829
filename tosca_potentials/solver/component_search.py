"""The search for one component: bound, construct, improve."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random
from typing import TYPE_CHECKING

from attrs import frozen

from tosca_potentials.solver.bounds import counting_bound
from tosca_potentials.solver.candidates import Spread, TargetOrder
from tosca_potentials.solver.components import Component
from tosca_potentials.solver.construction import Constructor, Strategy, in_order
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.problem import MethodRun
from tosca_potentials.solver.pruning import prune, take_out_stuck
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision
from tosca_potentials.solver.work import Work

if TYPE_CHECKING:
    from tosca_potentials.solver.improvement import Improver

METHODS = frozenset({"greedy", "packing", "relaxation", "cp-sat"})

_GAP = 0.005
"""Within this of its bound, a solution is good enough once the exact model has had its turn."""
_FIRST_ROUND_SECONDS = 0.25
_ROUND_GROWTH = 3
_OVERTIME_SECONDS = 0.6
_WORTH_PACKING_FIRST = 200
_TARGETS_LOOKED_AT = 1_000_000
"""A construction shares this many looks at targets among its links."""
_MOST_TO_SPREAD = 5000
_ENDLESS = 100_000
"""A pooled model needs some limit for instances that may call for each other without end."""


@frozen
class SearchOptions:
    any_solution: bool = False
    """The question is only whether there is a solution."""
    last_criterion: Criterion | None = None
    """The criteria after this one only guide the search, which does not go on for their sake."""
    methods: frozenset[str] = METHODS
    """The sub-solvers that may be used. Tests leave some out, to force the others."""


class ComponentSearch:
    """Holds the best solution and the best bound so far.

    In a replan it first searches the solutions that keep every previous link that it can. Any other solution has one
    more move, so a bound for those is a bound for all, up to that.
    """

    def __init__(self, component: Component, options: SearchOptions, on_gain: Callable[[], None]) -> None:
        self.component = component
        self._objective = component.network.objective
        self._options = options
        self._on_gain = on_gain
        self.best: Solution | None = None
        """It may be infeasible: then it is the one with the fewest stuck decisions."""
        self.bound: Score = 0
        self.is_impossible = False
        self.runs: list[MethodRun] = []
        self._outlook: Outlook | None = None
        self._counted: Score = 0
        self._bound_if_moved: Score | None = None
        """The bound for solutions that give up a forced link, while those that keep them all are still of interest."""
        self._is_spread = False
        self._cannot_spread = False
        self._last_gain = 0.0
        self._is_started = False
        self._has_other_orders = False
        self._work = Work(0.0)
        self._round_seconds = _FIRST_ROUND_SECONDS
        self._finished_models: set[tuple[bool, bool]] = set()
        self._exact_had_its_turn = False
        self._improver: Improver | None = None

    @property
    def score(self) -> Score | None:
        return self.best.state.score if self.best is not None and self.best.state.is_feasible else None

    @property
    def is_proven(self) -> bool:
        score, last = self.score, self._options.last_criterion
        if score is not None and last is not None:
            score = self._objective.up_to(score, last)
        return self.is_impossible or (score is not None and (self._options.any_solution or score <= self.bound))

    @property
    def outlook(self) -> Outlook:
        assert self._outlook is not None
        return self._outlook

    def begin(self, work: Work, spread: Spread) -> None:
        """Finds the counting bound and a first greedy solution, which settle most components. Raises CutShort."""
        solution = Solution(self.component)
        self._outlook = Outlook(solution)
        counted = counting_bound(solution)
        if counted is None:
            self.is_impossible = True
            return
        self.bound = self._counted = counted
        has_previous = self._keep_previous_links(solution)
        if not has_previous and self._is_for_the_packer(solution):
            return
        if self.component.is_trivial or "greedy" in self._options.methods:
            with self._method("construction", work):
                order = (
                    list(solution.state.pending)
                    if self.component.is_trivial
                    else in_order(solution, self.outlook, False, False)
                )
                self._construct(solution, self._strategy(TargetOrder.LEAST_USED), work, order, spread)
                self._is_spread = not self.component.variable
                self._cannot_spread = self._is_spread and self.score is None
        if self.component.is_trivial:
            self.is_impossible = self.score is None
            self.bound = self.score or 0

    def run(self, work: Work) -> None:
        """Goes on until there is a proof, or no use in more work. Raises CutShort."""
        self._last_gain = 0.0
        self._work = work
        if not self._is_started:
            self._is_started = True
            for start in (self._construct_otherwise, self._repair, self._pack, self._construct_otherwise_if_lacking):
                if not self.is_proven:
                    start(work)
        while not self._is_done(work):
            seconds = min(self._round_seconds, work.left / 2) if work.left > _FIRST_ROUND_SECONDS else work.left
            self._round_seconds *= _ROUND_GROWTH
            spent = work.spent
            for is_pooled in (True, False):
                for keeps_forced in (True, False):
                    if not self._is_done(work):
                        self._solve_model(is_pooled, keeps_forced, work.share(seconds))
            self._exact_had_its_turn = True
            self._improve(work.share(max(2 * seconds, work.spent - spent)), work)
            if work.spent == spent and self._round_seconds > 3 * work.allowance:
                break

    def finish(self, work: Work, spreads: bool) -> None:
        """Removes what can be left out. Then spreads the links evenly, where that is as good. Raises CutShort."""
        best = self.best
        if best is None or self.score is None or self._options.any_solution:
            return
        prune(best, self.outlook, best.variable_instances(), work)
        if not spreads or self._is_spread or self._cannot_spread or self.outlook.size > _MOST_TO_SPREAD:
            return
        solution = Solution(self.component)
        for instance in best.variable_instances():
            if not solution.state.is_present(instance):
                solution.state.create(instance)
        self._make_starting_links(solution, only_forced=False)
        strategy = Strategy(may_create=False, reach=self._reach)
        self._construct(solution, strategy, work, in_order(solution, self.outlook, False, False), accepts_equal=True)

    def _is_done(self, work: Work) -> bool:
        has_stalled = self.score is not None and self._work.spent - self._last_gain > self._work.allowance / 3
        return self.is_proven or work.is_spent or (self._exact_had_its_turn and (has_stalled or self._is_within_gap()))

    def _is_within_gap(self) -> bool:
        score = self.score
        criterion = None if score is None else self._objective.first_difference(score, self.bound)
        if score is None or criterion not in (Criterion.COST, Criterion.INSTANCES):
            return False
        return self._objective.units(score, criterion) <= self._objective.units(self.bound, criterion) * (1 + _GAP)

    @contextmanager
    def _method(self, name: str, work: Work) -> Iterator[None]:
        """Records what a method uses and gains."""
        spent, score, bound = work.spent, self.score, self.bound
        try:
            yield
        finally:
            gain = 0 if self.score is None else None if score is None else score - self.score
            self.runs.append(MethodRun(name, work.spent - spent, gain, self.bound - bound))

    def _note_gain(self) -> None:
        self._is_spread = False
        if self._is_started:
            self._last_gain = self._work.spent
        self._on_gain()

    def _offer(self, solution: Solution, accepts_equal: bool = False) -> None:
        """Keeps a solution if it is the best so far."""
        solution.state.commit()
        new, old = _rank(solution), None if self.best is None else _rank(self.best)
        if old is None or new < old or (accepts_equal and new == old):
            self.best = solution
            self._note_gain()

    def _raise_bound(self, bound: Score | None, keeps_forced: bool) -> None:
        """Takes a bound, or None for a proof that there is no solution, from a search with or without the forced links."""
        if keeps_forced and self._bound_if_moved is not None and (bound is None or bound >= self._bound_if_moved):
            bound, self._bound_if_moved = self._bound_if_moved, None
        if bound is None:
            self.is_impossible = True
        elif bound > self.bound:
            self.bound = bound
            self._on_gain()

    def _keep_previous_links(self, solution: Solution) -> bool:
        """Makes the links of the previous solution as far as they fit, and returns whether there are any."""
        if not any(True for tracker in solution.trackers for _ in tracker.starting_links(False)):
            return False
        order = self._objective.order
        has_all_forced = self._make_starting_links(solution, only_forced=True)
        if all(
            criterion in (Criterion.LOST, Criterion.UNPLACED) for criterion in order[1 : order.index(Criterion.MOVES)]
        ):
            self._bound_if_moved = self._counted + self._objective.score(Criterion.MOVES, 1)
            self._raise_bound(counting_bound(solution) if has_all_forced else None, keeps_forced=True)
        self._make_starting_links(solution, only_forced=False)
        return True

    def _make_starting_links(self, solution: Solution, only_forced: bool) -> bool:
        """Returns whether all could be made."""
        made = [
            solution.try_link(link) for tracker in solution.trackers for link in tracker.starting_links(only_forced)
        ]
        return all(made)

    def _new_solution(self, keeps_forced: bool) -> Solution:
        solution = Solution(self.component)
        if keeps_forced:
            self._make_starting_links(solution, only_forced=True)
        return solution

    def _is_for_the_packer(self, solution: Solution) -> bool:
        """Whether many links share the capacity of targets that have a price, so that a greedy solution is wasted work."""
        state = solution.state
        if len(state.pending) <= _WORTH_PACKING_FIRST or "packing" not in self._options.methods:
            return False
        port_lists = {tier.port_list for demand in state.gauges for tier in demand.targets.tiers}
        return not self._options.any_solution and any(map(self.outlook.openings, port_lists))

    @property
    def _reach(self) -> int:
        return max(_TARGETS_LOOKED_AT // max(self.outlook.size, 1), 64)

    def _strategy(self, order: TargetOrder, amortises: bool = False) -> Strategy:
        return Strategy(order, amortises, width=24 if self.outlook.size < 5000 else 6, reach=self._reach)

    def _construct(
        self,
        solution: Solution,
        strategy: Strategy,
        work: Work,
        order: list[Decision],
        spread: Spread | None = None,
        accepts_equal: bool = False,
    ) -> None:
        constructor = Constructor(solution, self.outlook, strategy, work, spread)
        constructor.complete(order)
        if take_out_stuck(solution):
            constructor.complete(())
        prune(solution, self.outlook, solution.variable_instances(), work)
        self._offer(solution, accepts_equal)

    def _complete(self, solution: Solution, work: Work) -> None:
        """Decides greedily what another method has left pending."""
        order = in_order(solution, self.outlook, True, False)
        strategy = self._strategy(TargetOrder.FIRST_FIT, amortises=True)
        self._construct(solution, strategy, work.with_overtime(_OVERTIME_SECONDS), order)

    def _construct_otherwise(self, work: Work) -> None:
        if self.best is not None and not self._lacks_room():
            self._construct_in_other_orders(work)

    def _lacks_room(self) -> bool:
        """Whether the best solution has decisions that are stuck for lack of room, which the packer finds best."""
        state = None if self.best is None else self.best.state
        return state is not None and any(decision.need.demands[0] in state.gauges for decision in state.pending)

    def _construct_otherwise_if_lacking(self, work: Work) -> None:
        if not self._has_other_orders and not self._is_within_gap() and not self._is_packed_but_stuck():
            self._construct_in_other_orders(work)

    def _is_packed_but_stuck(self) -> bool:
        return self.best is not None and self.score is None and self.outlook.size > 1000 and not self._lacks_room()

    def _construct_in_other_orders(self, work: Work) -> None:
        self._has_other_orders = True
        if "greedy" not in self._options.methods:
            return
        is_layered = any(self.outlook.depth.values())
        attempts = [(TargetOrder.FIRST_FIT, False), (TargetOrder.LEAST_USED, False)]
        attempts += [(TargetOrder.LEAST_USED, True)] if is_layered else []
        start = work.spent
        for position, (order, sources_first) in enumerate(attempts):
            if self.is_proven or (position and (self.score is not None or work.spent - start > work.allowance / 8)):
                break
            with self._method("construction", work):
                solution = self._new_solution(keeps_forced=False)
                self._make_starting_links(solution, only_forced=False)
                strategy = self._strategy(order, amortises=True)
                self._construct(solution, strategy, work, in_order(solution, self.outlook, True, sources_first))

    def _pack(self, work: Work) -> None:
        """Packs the layers of hosting from the top. The first gives a bound."""
        keeps_forced = self._bound_if_moved is not None
        has_moves = (
            self.score is not None and self._objective.first_difference(self.score, self.bound) is Criterion.MOVES
        )
        if "packing" not in self._options.methods or has_moves:
            return
        from tosca_potentials.solver.packing_view import ViewOptions
        from tosca_potentials.solver.repacking import Repacker, top_layer

        for hardens in (True, False):
            solution = self._new_solution(keeps_forced)
            state, counted = solution.state, counting_bound(solution)
            decisions = top_layer(state, state.pending)
            if not decisions or counted is None:
                return
            with self._method("packing", work):
                growth, is_certain = self.outlook.growth(state, None, len(decisions))
                is_certain &= not self._link_from_above(solution, work)
                repacker = Repacker(solution, decisions, ViewOptions(growth, hardens))
                share = repacker.understood_share * repacker.size / len(decisions)
                seconds = work.left * (0.15 + 0.75 * share**4) * min(1.0, repacker.size / _WORTH_PACKING_FIRST)
                run = repacker.pack(work.share(seconds), _GAP)
                if is_certain:
                    self._raise_bound(None if run.is_infeasible else counted + run.price_bound, keeps_forced)
                if not run.is_packed and (run.is_infeasible or (repacker.view.is_hardened and not state.mark())):
                    if run.is_infeasible:
                        return
                    continue
                tried = set(decisions)
                while decisions := top_layer(state, [decision for decision in state.pending if decision not in tried]):
                    tried.update(decisions)
                    growth, _ = self.outlook.growth(state, None, len(decisions))
                    repacker = Repacker(
                        solution, decisions, ViewOptions(growth, kept_domains=repacker.promised or None)
                    )
                    repacker.pack(work.share(work.left / 10), _GAP)
                self._complete(solution, work)
            return

    def _link_from_above(self, solution: Solution, work: Work) -> bool:
        """Makes the links that take no room and lead a rule's members to items, so that the packer has that rule.

        Returns whether there are any.
        """
        state, mark = solution.state, solution.state.mark()
        onward = {demand for domains in solution.domains.values() for own in domains.onward.values() for demand in own}
        above = {demand for demand in onward if demand not in state.gauges and demand not in state.screens}
        decisions = [decision for decision in state.pending if decision.need.demands[0] in above]
        if decisions:
            strategy = Strategy(may_create=False, reach=self._reach)
            Constructor(solution, self.outlook, strategy, work).decide(decisions)
        return state.mark() > mark

    def _repair(self, work: Work) -> None:
        """Has the packer find the fewest moves for the top layer of hosting, over the lower ones as they were."""
        has_moves = self.score is None or self._objective.first_difference(self.score, self.bound) is Criterion.MOVES
        if "packing" not in self._options.methods or not has_moves or self.best is None:
            return
        from tosca_potentials.solver.packing_view import ViewOptions
        from tosca_potentials.solver.repacking import Repacker, top_layer

        solution = self._new_solution(keeps_forced=False)
        state = solution.state
        self._make_starting_links(solution, only_forced=False)
        if not state.mark():
            return
        with self._method("fewest moves", work):
            everything = state.all_decisions()
            for decision in everything:
                if decision.need.demands[0] in state.gauges and not state.incoming(decision.instance):
                    state.clear(decision)
            decisions = top_layer(state, state.pending)
            if not decisions:
                return
            is_whole = len(decisions) == len(everything)
            growth, is_certain = self.outlook.growth(state, None, len(decisions))
            repacker = Repacker(solution, decisions, ViewOptions(growth))
            result = repacker.repair(work.share(work.left * 0.5 * min(1.0, repacker.size / _WORTH_PACKING_FIRST)))
            if is_certain and repacker.counts_moves_exactly:
                moves = result.least_moves if is_whole else result.least_moves_for_capacity
                self._raise_bound(self._counted + self._objective.score(Criterion.MOVES, moves), keeps_forced=False)
            self._complete(solution, work)

    def _solve_model(self, is_pooled: bool, keeps_forced: bool, work: Work) -> None:
        """Solves the relaxation for a bound and a start, or the exact model."""
        name = "relaxation" if is_pooled else "cp-sat"
        score, moved = self.score, self._bound_if_moved
        is_of_use = moved is not None if keeps_forced else moved is None or score is None or score >= moved
        if name not in self._options.methods or not is_of_use or (is_pooled, keeps_forced) in self._finished_models:
            return
        from tosca_potentials.solver.modelling import Goal, model_whole

        with self._method(name, work):
            solution = self._new_solution(keeps_forced)
            counted = counting_bound(solution)
            if counted is None or (score is not None and counted >= score):
                self._raise_bound(counted, keeps_forced)
                return
            guess = _ENDLESS if is_pooled else 2 + round(4 * work.allowance) + self.outlook.size
            growth, is_certain = self.outlook.growth(solution.state, None if score is None else score - counted, guess)
            goal = Goal(score, self.bound, self._options.any_solution)
            run = model_whole(solution, growth, is_pooled, goal, work)
            solution.charge(work)
            if run is None:
                return
            if run.is_finished and (is_certain or is_pooled):
                self._finished_models.add((is_pooled, keeps_forced))
            if is_certain or is_pooled:
                self._raise_bound(run.bound, keeps_forced)
            if run.has_solution and is_pooled:
                self._complete(solution, work)
            elif run.has_solution:
                prune(solution, self.outlook, solution.variable_instances(), work)
                self._offer(solution)

    def _improve(self, work: Work, whole: Work) -> None:
        if self.best is None or self._is_done(whole):
            return
        from tosca_potentials.solver.improvement import Improver

        if self._improver is None or self._improver.solution is not self.best:
            self._improver = Improver(self.best, self.outlook, self._options.methods, Random(len(self.runs)))
        operators = self._improver.operators
        before = [(operator.seconds, operator.gain) for operator in operators]
        was_feasible = self.score is not None
        try:
            self._improver.run(work, lambda: self._is_done(whole), self._note_gain)
        finally:
            for operator, (seconds, gain) in zip(operators, before, strict=True):
                if operator.seconds > seconds:
                    self.runs.append(MethodRun(operator.name, operator.seconds - seconds, operator.gain - gain, 0))
            if not was_feasible and self.score is not None:
                self.runs.append(MethodRun("reducing the violations", 0.0, None, 0))


def _rank(solution: Solution) -> tuple[int, int, Score]:
    state = solution.state
    return state.violations, sum(map(state.stuck_weight, state.pending)), state.score
