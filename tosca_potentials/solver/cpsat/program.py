"""An integer linear program with exact coefficients of any size. Building one loads no solver."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, gcd, lcm

from tosca_potentials.solver.objective import Amount

_LARGEST_ROW = 2**58
"""CP-SAT needs every sum to fit in 64 bits."""
_LARGEST_OBJECTIVE = 2**48
"""It reports its bounds as floats."""
_DIGIT = 2**20


class TooLarge(Exception):
    """The program would be larger than its size limit."""


class Linear:
    """A constant plus a weighted sum of variables, which are known by their positions."""

    __slots__ = ("constant", "terms")

    def __init__(self, constant: Amount = 0, terms: dict[int, Amount] | None = None) -> None:
        self.constant = constant
        self.terms = terms or {}

    def __add__(self, other: Linear | Amount) -> Linear:
        return total((self, other)) if isinstance(other, Linear) else Linear(self.constant + other, self.terms)

    def __sub__(self, other: Linear | Amount) -> Linear:
        return self + other * -1

    def __mul__(self, factor: Amount) -> Linear:
        if factor == 1:
            return self
        terms = {variable: weight * factor for variable, weight in self.terms.items()} if factor else None
        return Linear(self.constant * factor, terms)

    def value(self, values: Sequence[int]) -> int:
        return int(self.constant + sum(weight * values[variable] for variable, weight in self.terms.items()))


ZERO, ONE = Linear(0), Linear(1)


def total(summands: Iterable[Linear]) -> Linear:
    constant: Amount = 0
    terms: dict[int, Amount] = {}
    for summand in summands:
        constant += summand.constant
        for variable, weight in summand.terms.items():
            terms[variable] = terms.get(variable, 0) + weight
    return Linear(constant, terms)


class Program:
    """Bounded integer variables, and rows that say that a sum is at most 0 or exactly 0."""

    def __init__(self, size_limit: int) -> None:
        self.bounds: list[tuple[int, int]] = []
        self.at_most_zero: list[Linear] = []
        self.zero: list[Linear] = []
        self.products: list[tuple[Linear, Linear, Linear]] = []
        """Each is a result and its two factors."""
        self.is_contradictory = False
        self.size = 0
        """The number of variables and of terms in rows."""
        self.size_limit = size_limit

    def grow(self, size: int) -> None:
        """Counts towards the size limit. Raises TooLarge beyond it."""
        self.size += size
        if self.size > self.size_limit:
            raise TooLarge

    def variable(self, lower: int, upper: int) -> Linear:
        if lower >= upper:
            self.is_contradictory |= lower > upper
            return Linear(lower)
        if upper > _LARGEST_OBJECTIVE:
            raise TooLarge
        self.grow(1)
        self.bounds.append((lower, upper))
        return Linear(0, {len(self.bounds) - 1: 1})

    def upper(self, expression: Linear) -> int:
        """Returns the most that an expression can be, by the bounds of its variables alone."""
        bounds = self.bounds
        terms = (weight * bounds[variable][weight > 0] for variable, weight in expression.terms.items())
        return ceil(expression.constant + sum(terms))

    def lower(self, expression: Linear) -> int:
        return -self.upper(expression * -1)

    def at_most(self, left: Linear, right: Linear | Amount) -> None:
        difference = left - right
        if self.upper(difference) <= 0:
            return
        row = self.row(difference)
        if row.terms:
            self.grow(len(row.terms))
            self.at_most_zero.append(row)
        elif row.constant > 0:
            self.is_contradictory = True

    def row(self, expression: Linear) -> Linear:
        """Returns an expression with small whole coefficients that is at most 0 exactly when this one is."""
        row = _in_whole_numbers(expression)
        divisor = _common_divisor(row)
        if divisor > 1:
            terms: dict[int, Amount] = {variable: weight // divisor for variable, weight in row.terms.items()}
            row = Linear(-(-row.constant // divisor), terms)
        while row.terms and self._magnitude(row) > _LARGEST_ROW:
            row, _ = self._divide(row + (_DIGIT - 1))
        return row

    def equal(self, left: Linear, right: Linear | Amount) -> None:
        """Both sides must have small whole coefficients."""
        row = left - right
        if row.terms:
            self.grow(len(row.terms))
            self.zero.append(row)
        elif row.constant:
            self.is_contradictory = True

    def excess(self, *expressions: Linear) -> Linear:
        """Returns a variable that is at least 0 and at least each expression. Minimising makes it their maximum."""
        result = self.variable(0, max([0, *map(self.upper, expressions)]))
        for expression in expressions:
            self.at_most(expression, result)
        return result

    def at_least_if_any(self, amount: Linear) -> Linear:
        """Returns a 0-1 variable that must be 1 if the amount is above 0."""
        most = self.upper(amount)
        if most <= 1:
            return amount
        if self.lower(amount) > 0:
            return ONE
        indicator = self.variable(0, 1)
        self.at_most(amount, indicator * most)
        return indicator

    def unit_of(self, expression: Linear) -> Fraction:
        """Returns the largest amount of which an expression is always a whole multiple."""
        amounts = [Fraction(amount) for amount in (expression.constant, *expression.terms.values())]
        numerator = gcd(*[amount.numerator for amount in amounts]) or 1
        return Fraction(numerator, lcm(*[amount.denominator for amount in amounts]))

    def product(self, first: Linear, second: Linear) -> Linear:
        """Returns the product of two expressions that are never negative."""
        if not first.terms or not second.terms:
            return first * second.constant if first.terms else second * first.constant
        factors = [self.variable(0, self.upper(factor)) for factor in (first, second)]
        self.equal(factors[0], first)
        self.equal(factors[1], second)
        result = self.variable(0, self.upper(first) * self.upper(second))
        self.products.append((result, factors[0], factors[1]))
        return result

    def digits(self, expression: Linear) -> list[tuple[Linear, int]]:
        """Writes an objective as parts that CP-SAT can minimise one after the other.

        Each part comes with its weight. It is never negative, and the weighted parts sum to the objective less its
        lower bound.
        """
        divisor = _common_divisor(expression)
        rest = Linear(0, {variable: weight // divisor for variable, weight in expression.terms.items()})
        rest -= self.lower(rest)
        parts = []
        while self._magnitude(rest) > _LARGEST_OBJECTIVE:
            rest, remainder = self._divide(rest)
            parts.append((remainder, divisor))
            divisor *= _DIGIT
        return [(rest, divisor), *reversed(parts)]

    def _magnitude(self, row: Linear) -> Amount:
        absolute = {variable: max(weight, -weight) for variable, weight in row.terms.items()}
        return self.upper(Linear(max(row.constant, -row.constant), absolute))

    def _divide(self, row: Linear) -> tuple[Linear, Linear]:
        """Returns the quotient and the remainder of an expression by `_DIGIT`."""
        low = Linear(row.constant % _DIGIT, {variable: weight % _DIGIT for variable, weight in row.terms.items()})
        high = Linear(row.constant // _DIGIT, {variable: weight // _DIGIT for variable, weight in row.terms.items()})
        carry, remainder = self.variable(0, self.upper(low) // _DIGIT), self.variable(0, _DIGIT - 1)
        self.equal(low, carry * _DIGIT + remainder)
        return high + carry, remainder


def _in_whole_numbers(row: Linear) -> Linear:
    scale = lcm(row.constant.denominator, *[weight.denominator for weight in row.terms.values()])
    terms: dict[int, Amount] = {variable: int(weight * scale) for variable, weight in row.terms.items() if weight}
    return Linear(int(row.constant * scale), terms)


def _common_divisor(row: Linear) -> int:
    return gcd(*map(int, row.terms.values())) or 1
