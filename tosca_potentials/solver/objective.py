"""The criteria by which solutions are compared, and scores that hold an amount for each of them."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from fractions import Fraction

Amount = int | Fraction

Score = int
"""One field of bits for each criterion, the first criterion in the highest. Less is better.

Scores therefore add, multiply and compare as integers, and comparing them is lexicographic.
"""

LARGEST_AMOUNT = 10**40
"""No price or penalty may be larger, or a sum of them could overflow its field."""


class Criterion(enum.Enum):
    """Something to be minimised."""

    SHORTFALL = "shortfall"
    """What a strict constraint still lacks. It is always first, and a solution has none."""
    LOST = "lost"
    """Instances of the previous solution that a partial one leaves out."""
    UNPLACED = "unplaced"
    """All instances that a partial solution leaves out."""
    MOVES = "moves"
    CONDITIONAL = "conditional"
    """Links whose filter cannot be judged before run time."""
    FALLBACK = "fallback"
    """Uses of a later directive where an earlier one is given."""
    PREFERENCE = "preference"
    BROKEN_RULES = "broken_rules"
    COST = "cost"
    OFFER_ORDER = "offer_order"
    INSTANCES = "instances"
    UNMADE = "unmade"
    """Optional links that are left out."""


_FRACTIONAL = (Criterion.PREFERENCE, Criterion.COST)
_UNITS_IN_ONE = 10**30
"""A fractional amount is counted in these units, which hold every decimal that a float can add to a price."""
_FRACTIONAL_BITS = 280
_WHOLE_BITS = 64


class CriteriaOrder:
    """An order of the criteria, which says where each lies in a score."""

    def __init__(self, order: Sequence[Criterion]) -> None:
        self.order = (Criterion.SHORTFALL, *order)
        self._shift: dict[Criterion, int] = {}
        self._mask: dict[Criterion, int] = {}
        shift = 0
        for criterion in reversed(self.order):
            bits = _FRACTIONAL_BITS if criterion in _FRACTIONAL else _WHOLE_BITS
            self._shift[criterion] = shift
            self._mask[criterion] = (1 << bits) - 1
            shift += bits
        self.shortfall = self.score(Criterion.SHORTFALL, 1)
        """The score of one thing that a strict constraint lacks."""
        price = min(Criterion.COST, Criterion.INSTANCES, key=self.order.index)
        self._above_price = self._shift[price] + self._mask[price].bit_length()

    def score(self, criterion: Criterion, amount: Amount) -> Score:
        """Returns the score that has this amount for one criterion, and nothing for the others."""
        units = round(amount * _UNITS_IN_ONE) if criterion in _FRACTIONAL else int(amount)
        return units << self._shift[criterion]

    def amount(self, score: Score, criterion: Criterion) -> Amount:
        """Returns what a score holds for one criterion."""
        units = self.units(score, criterion)
        return Fraction(units, _UNITS_IN_ONE) if criterion in _FRACTIONAL else units

    def units(self, score: Score, criterion: Criterion) -> int:
        """Returns a criterion's field as it is stored: a whole number, also for a fractional amount."""
        return (score >> self._shift[criterion]) & self._mask[criterion]

    def of_units(self, criterion: Criterion, units: int) -> Score:
        """Returns the score whose only field is this one."""
        return units << self._shift[criterion]

    def fields(self, score: Score) -> Iterator[tuple[Criterion, int]]:
        """Yields each criterion whose field is not 0, with its units."""
        for criterion in self.order:
            if units := self.units(score, criterion):
                yield criterion, units

    def precedes(self, first: Criterion, second: Criterion) -> bool:
        return self._shift[first] > self._shift[second]

    def before_price(self, score: Score) -> int:
        """Returns the part of a score that weighs more than both the cost and the number of instances."""
        return score >> self._above_price

    def first_difference(self, score: Score, other: Score) -> Criterion | None:
        """Returns the criterion that decides between two scores, or None if they are equal."""
        return next((name for name in self.order if self.units(score, name) != self.units(other, name)), None)

    def leading(self, difference: Score) -> tuple[Criterion, Amount]:
        """Returns the first criterion in which two scores differ, and by how much, given their positive difference."""
        halves = sum(self.of_units(criterion, self._mask[criterion] // 2) for criterion in self.order)
        criterion = self.first_difference(halves + difference, halves) or self.order[-1]
        return criterion, self.amount(halves + difference, criterion) - self.amount(halves, criterion)

    def up_to(self, score: Score, criterion: Criterion) -> Score:
        """Returns a score without the criteria that follow this one."""
        return score >> self._shift[criterion] << self._shift[criterion]
