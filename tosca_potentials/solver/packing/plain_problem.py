"""A packing problem and its answer. Kinds and rules are referred to by their position in the problem."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple


class Separation(NamedTuple):
    """No domain holds more than `max_per_domain` of the items that belong to this rule."""

    max_per_domain: int = 1
    label: int | None = None
    """The position in `BinKind.labels` that names a bin's domain. None makes each bin a domain of its own."""


class ItemKind(NamedTuple):
    count: int  # type: ignore[assignment]
    demand: tuple[int, ...]
    """What one item takes of each resource, none negative. All demands and capacities have one length."""
    allowed: frozenset[int] | None = None
    """The bin kinds that may hold it, or None for all. Kinds with the same choice should share one set."""
    rules: tuple[int, ...] = ()


class BinKind(NamedTuple):
    capacity: tuple[int | None, ...]
    """Never negative. None is unlimited."""
    cost: int = 0
    """What each open bin costs, never negative."""
    least: int = 0
    """This many are open, and paid for, even if they stay empty."""
    most: int | None = None
    created: bool = True
    """Whether an open bin counts towards the second objective."""
    labels: tuple[Hashable | None, ...] = ()
    """Its zone, rack and so on. Where a label is None or missing, it holds no member of a rule over that label."""


class Problem(NamedTuple):
    """Put every item into a bin, at the least cost and then with the fewest created bins."""

    items: tuple[ItemKind, ...]
    bins: tuple[BinKind, ...]
    rules: tuple[Separation, ...] = ()


class Bin(NamedTuple):
    kind: int
    items: tuple[tuple[int, int], ...]
    """Item kinds in rising order, each with how many of it are here."""


class Score(NamedTuple):
    cost: int
    created: int


class Packing(NamedTuple):
    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    """`optimal` and `infeasible` are proofs. `unknown` is neither a packing nor a proof that there is none."""
    bins: tuple[Bin, ...] = ()
    """Every open bin, ordered by kind; also the empty ones that `least` asks for."""
    score: Score = Score(0, 0)
    bound: Score = Score(0, 0)
    """No packing costs less than `bound.cost`, and none that costs at most `score.cost` creates fewer bins."""
    cut_short: bool = False
    """The deadline or the stop flag ended the search, so another run may give another answer."""
