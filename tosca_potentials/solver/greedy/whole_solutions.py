"""Builds whole solutions by construction, and finishes those that other methods have begun."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.solver.greedy.candidates import Spread, TargetOrder
from tosca_potentials.solver.greedy.construction import Constructor, Strategy, in_order
from tosca_potentials.solver.greedy.pruning import prune, take_out_stuck
from tosca_potentials.solver.incumbent import Incumbent
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision
from tosca_potentials.solver.work import OVERTIME_SECONDS, Work

_TARGETS_LOOKED_AT = 1_000_000
"""A construction shares this many looks at targets among its links."""
_LEAST_REACH = 64
_MANY_DECISIONS = 5000


def strategy_for(outlook: Outlook, order: TargetOrder, amortises: bool = False, may_create: bool = True) -> Strategy:
    """Returns a strategy that looks at fewer targets the more decisions there are."""
    reach = max(_TARGETS_LOOKED_AT // max(outlook.size, 1), _LEAST_REACH)
    return Strategy(order, amortises, may_create, width=24 if outlook.size < _MANY_DECISIONS else 6, reach=reach)


def construct_first(incumbent: Incumbent, solution: Solution, spread: Spread, work: Work) -> None:
    """Spreads the links evenly, in the order of the design. Raises CutShort, as all here do."""
    outlook = incumbent.outlook
    with incumbent.recording("construction", work):
        order = list(solution.state.pending) if incumbent.component.is_trivial else in_order(solution, outlook)
        _decide(solution, outlook, strategy_for(outlook, TargetOrder.LEAST_USED), order, work, spread)
        incumbent.offer(solution)


def construct_tightly(incumbent: Incumbent, work: Work) -> None:
    """Fills one target after the other, the bulkiest links first. While there is no solution, it tries other orders."""
    outlook = incumbent.outlook
    attempts = [(TargetOrder.FIRST_FIT, False), (TargetOrder.LEAST_USED, False)]
    if any(outlook.depth.values()):
        attempts.append((TargetOrder.LEAST_USED, True))
    start = work.spent
    for target_order, sources_first in attempts:
        with incumbent.recording("construction", work):
            solution = Solution(incumbent.component)
            solution.keep_previous_links(only_forced=True)
            solution.keep_previous_links()
            order = in_order(solution, outlook, bulkiest_first=True, sources_first=sources_first)
            _decide(solution, outlook, strategy_for(outlook, target_order, amortises=True), order, work)
            incumbent.offer(solution)
        if incumbent.score is not None or work.spent - start > work.allowance / 8:
            return


def complete(incumbent: Incumbent, solution: Solution, work: Work) -> None:
    """Decides what another method has left pending, even if the time has just run out."""
    outlook = incumbent.outlook
    order = in_order(solution, outlook, bulkiest_first=True)
    strategy = strategy_for(outlook, TargetOrder.FIRST_FIT, amortises=True)
    _decide(solution, outlook, strategy, order, work.with_overtime(OVERTIME_SECONDS))
    incumbent.offer(solution)


def spread_evenly(incumbent: Incumbent, best: Solution, work: Work) -> None:
    """Links the instances of the best solution anew and evenly, and keeps that if it is as good."""
    outlook, solution = incumbent.outlook, Solution(incumbent.component)
    for instance in best.variable_instances():
        if not solution.state.is_present(instance):
            solution.state.create(instance)
    solution.keep_previous_links()
    strategy = strategy_for(outlook, TargetOrder.LEAST_USED, may_create=False)
    _decide(solution, outlook, strategy, in_order(solution, outlook), work)
    incumbent.offer(solution, accepts_equal=True)


def _decide(
    solution: Solution,
    outlook: Outlook,
    strategy: Strategy,
    order: Sequence[Decision],
    work: Work,
    spread: Spread | None = None,
) -> None:
    constructor = Constructor(solution, outlook, strategy, work, spread)
    constructor.complete(order)
    if take_out_stuck(solution):
        constructor.complete(())
    prune(solution, outlook, solution.variable_instances(), work)
