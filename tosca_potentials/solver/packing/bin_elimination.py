"""Gives up some bins, or trades them for cheaper ones, and has the overload search make do with the rest.

Fixing one bin fewer and then removing the overload follows Alvim, Ribeiro, Glover and Aloise, "A hybrid improvement
heuristic for the one-dimensional bin packing problem" (2004).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Iterator

import numpy as np
from attrs import frozen

from tosca_potentials.solver.packing.arrays import NOTHING, Array
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.cover_program import supply_shares
from tosca_potentials.solver.packing.overload_search import OverloadSearch
from tosca_potentials.solver.packing.partial import packing_of
from tosca_potentials.solver.packing.turns import TurnReport

_MOST_TRADED = 3
"""A trade closes up to so many bins, and opens up to so many."""
_SPARE_POSITIONS = 50
"""How many more bins than at first the trades can lead to. Each takes a little time in every step."""
_TRADES_DRAWN = 2000
"""Judging so many takes about as long as trying one."""
_DRAWS_IN_VAIN = 20
"""After so many draws in a row with no possible trade, there is probably none."""
_PATIENCE = 60
"""The steps without progress that a trade gets at first. They double each time that it fails."""


@frozen
class _Trade:
    """Bin types to close and to open, a bin for each."""

    closing: tuple[int, ...]
    opening: tuple[int, ...]


def eliminate_bins(context: PackingContext) -> Iterator[TurnReport]:
    """Lowers the score of the best packing, one trade at a time."""
    while True:
        if context.incumbent.score is None:
            yield TurnReport.WAITING
        else:
            yield from _trade_from_best(context)


def _trade_from_best(context: PackingContext) -> Iterator[TurnReport]:
    """Starts from the best packing, and ends when another method has found a better one."""
    model, incumbent = context.model, context.incumbent
    packing = packing_of(model, incumbent.bins, context.work)
    for bin_type, opened in enumerate(packing.opened):
        for _ in range(min(model.bins[bin_type].least, model.count) - opened):
            packing.open(bin_type)
    search = OverloadSearch(context.arrays, packing, _SPARE_POSITIONS, context.random)
    failures: Counter[_Trade] = Counter()
    score, draws_in_vain = incumbent.score, 0
    while incumbent.score == score:
        trade = _choose(context, packing.opened, failures)
        if trade is None:
            draws_in_vain += 1
        else:
            draws_in_vain = 0
            has_worked = yield from _try_trade(context, search, trade, failures[trade])
            if incumbent.score != score:
                return
            if has_worked:
                search.keep()
                incumbent.offer(packing)
                score = incumbent.score
            else:
                search.undo()
                failures[trade] += 1
        if draws_in_vain >= _DRAWS_IN_VAIN:
            yield TurnReport.WAITING
        elif context.turns.is_over or incumbent.is_proven:
            yield TurnReport.SEARCHING


def _try_trade(
    context: PackingContext, search: OverloadSearch, trade: _Trade, failures: int
) -> Generator[TurnReport, None, bool]:
    """Closes and opens the bins, and says whether the items then fit. Each failure before picks other bins to close."""
    score = context.incumbent.score
    for bin_type in trade.closing:
        positions = search.roomiest(bin_type)
        search.close(positions[failures % len(positions)])
    for bin_type in trade.opening:
        if not search.open(bin_type):
            return False
    while not search.settle(_PATIENCE << failures, context.turns.end):
        if search.is_stuck or context.incumbent.score != score:
            return False
        yield TurnReport.SEARCHING
    return True


def _choose(context: PackingContext, opened: list[int], failures: Counter[_Trade]) -> _Trade | None:
    """Of many random trades that the covers allow, the one that saves most for the slack that it takes away."""
    model = context.model
    closable = [bin_type for bin_type, count in enumerate(opened) if count > model.bins[bin_type].least]
    openable = [bin_type for bin_type, count in enumerate(opened) if count < model.bins[bin_type].most]
    shares = supply_shares(context.incumbent.covers)
    context.work.spend(20 + shares.size / 8)
    if not closable:
        return None
    draws = min(_TRADES_DRAWN, 4 * (len(closable) + len(openable)) ** 3)
    context.work.spend(200 + 3 * len(opened) + draws * (8 + len(shares)) / 30)
    noise = np.random.default_rng(context.random.getrandbits(32))
    closing, opening = _draw(noise, closable, draws), _draw(noise, openable, draws)
    refunds = [model.weight_of_next(bin_type, count - 1) / model.heaviest for bin_type, count in enumerate(opened)]
    prices = [model.weight_of_next(bin_type, count) / model.heaviest for bin_type, count in enumerate(opened)]
    saved = np.array([*refunds, 0])[closing].sum(0) - np.array([*prices, 0])[opening].sum(0)
    saving = np.flatnonzero(saved > 1e-12)
    closing, opening, saved = closing[:, saving], opening[:, saving], saved[saving]
    supplies = np.vstack([shares.T, np.zeros(len(shares))])
    slack = shares @ opened - 1
    slack_after = slack - supplies[closing].sum(0) + supplies[opening].sum(0)
    # Slack is worth more the less there is of it, down to a part of one bin.
    cushion = supplies[closable].mean(0) / 4 + 1e-12
    strain = (cushion / (np.maximum(slack_after, 0) + cushion) - cushion / (slack + cushion)).sum(1)
    possible = np.flatnonzero(slack_after.min(1) > -1e-12)
    best = None
    for draw in possible[np.argsort(strain[possible] / saved[possible], kind="stable")].tolist():
        context.work.spend(4)
        trade = _Trade(_drawn_types(closing[:, draw]), _drawn_types(opening[:, draw]))
        if (best is None or failures[trade] < failures[best]) and _is_saving(context, opened, trade):
            best = trade
            if not failures[trade]:
                break
    return best


def _draw(noise: np.random.Generator, bin_types: list[int], draws: int) -> Array:
    """Columns of random bin types, in which half the entries are `NOTHING`."""
    return noise.choice([*bin_types, *[NOTHING] * max(1, len(bin_types))], (_MOST_TRADED, draws))


def _drawn_types(column: Array) -> tuple[int, ...]:
    return tuple(sorted(bin_type for bin_type in column.tolist() if bin_type != NOTHING))


def _is_saving(context: PackingContext, opened: list[int], trade: _Trade) -> bool:
    """Whether the bins are there, and the score falls by the trade to no less than the bound."""
    if set(trade.closing) & set(trade.opening):
        return False
    model = context.model
    context.work.spend(10 + len(opened) / 2)
    after = list(opened)
    for bin_type in trade.closing:
        after[bin_type] -= 1
    for bin_type in trade.opening:
        after[bin_type] += 1
    if not all(0 <= after[bin_type] <= model.bins[bin_type].most for bin_type in trade.closing + trade.opening):
        return False
    return context.incumbent.bound <= model.score(after) < model.score(opened)
