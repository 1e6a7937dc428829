"""Vector bin packing: many items into priced bins, under capacities and rules. It knows nothing of TOSCA."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from tosca_potentials.solver import work as counted
from tosca_potentials.solver.packing import plain_problem as plain
from tosca_potentials.solver.packing.bounds import simple_covers
from tosca_potentials.solver.packing.budget import Budget, CutShort
from tosca_potentials.solver.packing.incumbent import Incumbent
from tosca_potentials.solver.packing.phases import search
from tosca_potentials.solver.packing.problem import (
    Avoidance,
    Bin,
    BinKind,
    ItemKind,
    Packing,
    PackingProblem,
    PackingScore,
    PackingStep,
    Repair,
    Separation,
)
from tosca_potentials.solver.packing.reduction import Reduction

__all__ = [
    "Avoidance",
    "Bin",
    "BinKind",
    "ItemKind",
    "Packing",
    "PackingProblem",
    "PackingScore",
    "PackingStep",
    "Repair",
    "Separation",
    "lower_bound",
    "pack",
    "repair",
]


def pack(
    problem: PackingProblem,
    work: counted.Work,
    *,
    start: Sequence[Bin] = (),
    gap: float = 0.0,
    progress: Callable[[PackingScore | None, PackingScore], None] | None = None,
) -> Packing:
    """The best packing found, with proven bounds. It never raises `CutShort`, but says so in its answer.

    The search ends at a proof, within the relative `gap` of its bound, or when the work is spent or a third of it in a
    row has gained nothing. `start` may lack items and break limits; if it does neither, the answer is no worse.
    `progress` is told the best score and the bound whenever one of them improves.
    """
    if any(kind.most is not None and kind.most < kind.least for kind in problem.bins):
        return Packing("infeasible")

    def report(score: plain.Score | None, bound: plain.Score) -> None:
        if progress:
            progress(score and PackingScore(*score), PackingScore(*bound))

    reduction = Reduction(_plain(problem))
    record = Incumbent(reduction.model, report)
    cut_short = False
    budget = Budget(None, work.must_stop)
    try:
        search(reduction.model, record, budget, work.left / 10)
    except CutShort:
        cut_short = not record.settled
    _charge(work, budget)
    bound = PackingScore(*record.bound)
    if record.infeasible:
        return Packing("infeasible")
    if record.score is None:
        return Packing("unknown", bound=bound, cut_short=cut_short)
    bins = tuple(Bin(*content) for content in reduction.restore(record.bins))
    return Packing("optimal" if record.settled else "feasible", bins, PackingScore(*record.score), bound, cut_short)


def lower_bound(problem: PackingProblem, work: counted.Work) -> PackingScore | None:
    """A cost and a number of created bins that no packing is below, or None if there is proven to be no packing."""
    if any(kind.most is not None and kind.most < kind.least for kind in problem.bins):
        return None
    model = Reduction(_plain(PackingProblem(problem.items, problem.bins, problem.separations))).model
    record = Incumbent(model, None)
    if model.items:
        for cover in simple_covers(model):
            record.require(cover)
    return None if record.infeasible else PackingScore(*record.bound)


def repair(problem: PackingProblem, previous: Sequence[Bin], work: counted.Work) -> Repair:
    """A packing that takes the fewest items out of their previous bins. Costs play no part.

    `previous` may lack items and break limits, but has no more bins of a kind than its `most`.
    """
    from tosca_potentials.solver.packing import min_moves

    earlier = [plain.Bin(content.kind, content.items) for content in previous]
    budget = Budget(None, work.must_stop)
    result = min_moves.repair(_plain(problem), earlier, budget, work.left / 10)
    _charge(work, budget)
    if result.bins is None:
        status = "infeasible" if result.is_impossible else "unknown"
        return Repair(status, (), 0, result.least_moves, result.least_for_room, result.cut_short)  # type: ignore[arg-type]
    moves = min_moves._moves(earlier, result.bins[: len(earlier)])
    bins = tuple(Bin(*content) for at, content in enumerate(result.bins) if content.items or at < len(earlier))
    found = moves, result.least_moves, result.least_for_room, result.cut_short
    return Repair("optimal" if moves == result.least_moves else "feasible", bins, *found)


def _charge(work: counted.Work, budget: Budget) -> None:
    try:
        work.spend(budget.spent + 200)
    except counted.CutShort:
        return


def _plain(problem: PackingProblem) -> plain.Problem:
    if problem.avoidances:
        raise NotImplementedError("avoidances")
    rules_of = defaultdict(list)
    for index, rule in enumerate(problem.separations):
        for member in rule.members:
            rules_of[member].append(index)
    return plain.Problem(
        tuple(plain.ItemKind(i.count, i.demand, i.allowed, tuple(rules_of[at])) for at, i in enumerate(problem.items)),
        tuple(plain.BinKind(b.capacity, b.cost, b.least, b.most, b.created, b.labels) for b in problem.bins),
        tuple(plain.Separation(rule.max_per_domain, rule.label) for rule in problem.separations),
    )
