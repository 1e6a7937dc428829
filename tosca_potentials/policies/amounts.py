"""Turns the values of capacities, allocations, prices and budgets into exact amounts, and back."""

from __future__ import annotations

from tosca_potentials.values.comparison import Incomparable, read_like
from tosca_potentials.values.data import UNSET, Pending, Value
from tosca_potentials.values.scalars import Amount, BadValue, Quantity, exact


def amount_of(value: Value, like: Value = None) -> Amount | None:
    """Returns a number or quantity exactly, or None for anything else. Text is read in the units of `like`."""
    if type(value) is int and not isinstance(like, Quantity):
        return value
    try:
        if isinstance(like, Quantity) and value is not UNSET and not isinstance(value, Pending):
            value = read_like(like, value)
        if isinstance(value, Quantity):
            return value.amount
        return exact(value) if isinstance(value, int | float) else None
    except (BadValue, Incomparable):
        return None


def written_like(like: Value, amount: Amount) -> int | float | Quantity:
    """Returns an amount as a value: in the unit of `like` if that is a quantity, and else as a number."""
    if isinstance(like, Quantity):
        return like.units.quantity(amount, like)
    return as_plain_number(amount)


def as_plain_number(amount: Amount) -> int | float:
    """Returns an integer where the amount is whole, and else the nearest float."""
    return int(amount) if amount == int(amount) else float(amount)
