"""The arithmetic functions (TOSCA 2.0 §10.2.5). They are exact, and each raises BadValue."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

from tosca_potentials.values.comparison import Incomparable, read_like, wrong_family
from tosca_potentials.values.data import Value
from tosca_potentials.values.scalars import Amount, BadValue, Quantity, UntypedQuantity, exact, split_scalar

_LARGEST = 10**300
Number = int | float


def add(*terms: Value) -> Value:
    """§10.2.5.1, `$sum`."""
    return _signed_sum(terms, [1] * len(terms))


def subtract(first: Value, second: Value) -> Value:
    """§10.2.5.2, `$difference`."""
    return _signed_sum((first, second), (1, -1))


def multiply(first: Value, *others: Value) -> Value:
    """§10.2.5.3, `$product`. Only the first argument may be a scalar."""
    factors = [_number(factor) for factor in others]
    if isinstance(first, Quantity | str):
        return _scaled(first, math.prod(map(exact, factors)))
    factors.append(_number(first))
    if not _are_finite(factors):
        return math.prod(map(_as_float, factors))
    return _in_type_of(factors, math.prod(map(exact, factors)))


def divide(dividend: Value, divisor: Value) -> Value:
    """§10.2.5.4, `$quotient`. Integers give a float."""
    bottom = _divisor(divisor)
    if isinstance(dividend, Quantity | str):
        return _scaled(dividend, 1 / Fraction(exact(bottom)))
    top = _number(dividend)
    if not _are_finite((top, bottom)):
        return _as_float(top) / _as_float(bottom)
    return float(_within_limit(Fraction(exact(top)) / exact(bottom)))


def remainder(dividend: Value, divisor: Value) -> Value:
    """§10.2.5.5, `$remainder`. A scalar is divided as a number of its canonical unit."""
    bottom = _divisor(divisor)
    if isinstance(dividend, Quantity):
        return dividend.units.quantity(dividend.amount % exact(bottom), dividend)
    if isinstance(dividend, str) and _amounts_by_unit(dividend):
        raise BadValue("no single scalar type gives this unit a meaning; use a property or an input")
    top = _number(dividend)
    return _in_type_of((top, bottom), exact(top) % exact(bottom))


def round_half_down(number: Value) -> int:
    """§10.2.5.6, `$round`."""
    return math.ceil(exact(_number(number)) - Fraction(1, 2))


def floor(number: Value) -> int:
    """§10.2.5.7, `$floor`."""
    return math.floor(exact(_number(number)))


def ceil(number: Value) -> int:
    """§10.2.5.8, `$ceil`."""
    return math.ceil(exact(_number(number)))


def _signed_sum(terms: Sequence[Value], signs: Sequence[int]) -> Value:
    """Adds numbers, or scalars. A scalar of a declared type gives its units to the literals beside it."""
    typed = next((term for term in terms if isinstance(term, Quantity)), None)
    if typed is not None:
        total = sum(sign * _amount_like(typed, term) for term, sign in zip(terms, signs, strict=True))
        return typed.units.quantity(_within_limit(total), typed)
    if isinstance(terms[0], str):
        amounts: dict[str, Amount] = {}
        for term, sign in zip(terms, signs, strict=True):
            for unit, amount in _amounts_by_unit(term).items():
                amounts[unit] = _within_limit(amounts.get(unit, 0) + sign * amount)
        return UntypedQuantity.of(amounts)
    numbers = [sign * _number(term) for term, sign in zip(terms, signs, strict=True)]
    if not _are_finite(numbers):
        return sum(map(_as_float, numbers))
    return _in_type_of(numbers, sum(map(exact, numbers)))


def _scaled(scalar: Quantity | str, factor: Amount) -> Value:
    if isinstance(scalar, Quantity):
        return scalar.units.quantity(_within_limit(scalar.amount * factor), scalar)
    return UntypedQuantity.of(
        {unit: _within_limit(amount * factor) for unit, amount in _amounts_by_unit(scalar).items()}
    )


def _amount_like(typed: Quantity, term: Value) -> Amount:
    quantity = read_like(typed, term)
    assert isinstance(quantity, Quantity)
    return quantity.amount


def _amounts_by_unit(literal: Value) -> Mapping[str, Amount]:
    """Reads a scalar of no declared type as how much it has of each unit."""
    if isinstance(literal, UntypedQuantity):
        return literal.amounts
    if not isinstance(literal, str):
        raise Incomparable("a scalar can be added only to another scalar")
    parts = split_scalar(literal)
    if parts is None:
        raise wrong_family(literal, "number")
    number, unit = parts
    return {unit: exact(number)}


def _number(value: Value) -> Number:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise wrong_family(value, "number")
    return value


def _divisor(value: Value) -> Number:
    if _number(value) == 0:
        raise BadValue("it divides by zero")
    return _number(value)


def _are_finite(numbers: Sequence[Number]) -> bool:
    """Whether no number is infinity or NaN. Those have no exact value, and follow IEEE 754 (§9.1.1.3)."""
    return all(isinstance(number, int) or math.isfinite(number) for number in numbers)


def _as_float(number: Number) -> float:
    return float(number if isinstance(number, float) else _within_limit(number))


def _in_type_of(operands: Sequence[Number], result: Amount) -> Number:
    """Returns an exact result as an integer if all operands are integers, and else as a float."""
    if all(isinstance(operand, int) for operand in operands):
        return int(_within_limit(result))
    return float(_within_limit(result))


def _within_limit(amount: Amount) -> Amount:
    if not -_LARGEST < amount < _LARGEST:
        raise BadValue("the result is too large")
    if amount.denominator > _LARGEST**2:
        raise BadValue("the result has too many digits")
    return amount
