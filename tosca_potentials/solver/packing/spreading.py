"""Starts from the cheapest bins that the bounds allow, and adds more until the items fit."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tosca_potentials.solver.packing.arrays import Array
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.cover_program import solve_covers, supply_shares
from tosca_potentials.solver.packing.first_fit import first_fit
from tosca_potentials.solver.packing.overload_search import OverloadSearch
from tosca_potentials.solver.packing.partial import PartialPacking, packing_of
from tosca_potentials.solver.packing.turns import TurnReport
from tosca_potentials.solver.packing.worst_fit import worst_fit

_FIRST_MARGIN = 0.002
"""The share by which the bins first grow beyond the need. It doubles with each failure."""
_LAST_MARGIN = 2
"""With three times the need it is not room that is lacking, and other methods do better."""
_PATIENCE = 100
"""The steps without progress after which more bins are opened."""
_NEARLY_ALL = 0.02
"""Worst fit has nearly succeeded if it leaves less than this share of the items."""


def spread_and_grow(context: PackingContext) -> Iterator[TurnReport]:
    """Spreads the items by worst fit, and has the overload search place the rest.

    It ends when they fit, or when the bins cost as much as those of the best packing.
    """
    model, incumbent, work = context.model, context.incumbent, context.work
    packing = PartialPacking(model, work)
    paid_for = [min(bin_type.least, model.count) for bin_type in model.bins]
    wanted = np.add(paid_for, _more_bins(context, paid_for, 0)).tolist()
    if not incumbent.is_beaten_by(wanted):
        return
    worst_fit(context.arrays, packing, wanted)
    if not any(packing.left):
        incumbent.offer(packing)
        return
    is_nearly_all = sum(packing.left) < model.count * _NEARLY_ALL
    spare_positions = min(int(context.arrays.most.sum()) - len(packing.bins), sum(packing.left) + len(packing.bins))
    search = OverloadSearch(context.arrays, packing, spare_positions, context.random)
    if is_nearly_all:
        # That is worth a long first turn. If it fails, a few more bins make a good packing at once.
        is_settled = search.settle(_PATIENCE, work.spent + work.left / 3)
        if not is_settled:
            _offer_completed(context, packing)
    margin, patience = _FIRST_MARGIN, _PATIENCE
    while incumbent.is_beaten_by(packing.opened):
        if search.settle(patience, context.turns.end):
            incumbent.offer(packing)
            return
        if not search.is_stuck:
            yield TurnReport.UNDER_WAY
        elif margin < _LAST_MARGIN:
            while not (more := _more_bins(context, packing.opened, margin)).any() and margin < _LAST_MARGIN:
                margin *= 2
            for bin_type in np.repeat(np.arange(len(more)), more).tolist():
                search.open(bin_type)
            margin *= 2
        elif incumbent.score is None:
            _offer_completed(context, packing)
            for bin_type in filter(packing.has_spare, range(len(model.bins))):
                search.open(bin_type)
            patience *= 2
        else:
            return


def _more_bins(context: PackingContext, opened: list[int], margin: float) -> Array:
    """For each type, how many bins must join the open ones to exceed each cover by this share."""
    shares = supply_shares(context.incumbent.covers)
    solution = solve_covers(context.model, shares, 1 + margin - shares @ opened, opened, context.work)
    more = np.floor(solution.bins + 1e-6).astype(int)
    fractions = solution.bins - more
    for bin_type in np.argsort(-fractions, kind="stable")[: np.count_nonzero(fractions > 1e-6)]:
        if (shares @ (more + opened)).min() < 1 + margin - 1e-9:
            more[bin_type] += 1
    return more


def _offer_completed(context: PackingContext, packing: PartialPacking) -> None:
    """Offers a copy of the packing, with new bins for what is left or overloads it."""
    copy = packing_of(context.model, packing.contents(), context.work)
    first_fit(copy)
    context.incumbent.offer(copy)
