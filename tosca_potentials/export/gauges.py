"""Turns the loads of a plan into gauges: how much of each capacity is used, in words and as a share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import frozen

from tosca_potentials.topology.plans import Load
from tosca_potentials.values.data import Value, describe
from tosca_potentials.values.scalars import Quantity


@frozen
class Gauge:
    """The use of one capacity, by one instance or by several that are shown as one."""

    name: str
    text: str
    """Such as "4 of 8", or "2 to 4 of 8" for several instances."""
    share: float
    """From 0 to 1. For several instances, that of the fullest."""


def gauges_of(loads: Iterable[Load]) -> list[Gauge]:
    """Returns a gauge for each capacity that the loads are about."""
    by_name: dict[str, list[Load]] = {}
    for load in loads:
        name = f"{load.capability}.{load.property}" if load.property else f"{load.capability} relationships"
        by_name.setdefault(name, []).append(load)
    return [_gauge(name, same_capacity) for name, same_capacity in by_name.items()]


def _gauge(name: str, loads: Sequence[Load]) -> Gauge:
    used, total = _range_text([load.used for load in loads]), _range_text([load.total for load in loads])
    share = max(_magnitude(load.used) / (_magnitude(load.total) or 1) for load in loads)
    return Gauge(name, f"{used} of {total}", min(1, share))


def _range_text(amounts: Sequence[Value]) -> str:
    least, most = min(amounts, key=_magnitude), max(amounts, key=_magnitude)
    return describe(most) if _magnitude(least) == _magnitude(most) else f"{describe(least)} to {describe(most)}"


def _magnitude(amount: Value) -> float:
    """Returns an amount as a number. In a plan that was read from a file it may be any value, and then counts as 0."""
    number = amount.amount if isinstance(amount, Quantity) else amount
    try:
        return float(number)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return 0.0
