"""How a conflict names and counts instances."""

from __future__ import annotations

from collections.abc import Iterable

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.planning.search.problem import Family, Kind


def names_of(families: Iterable[Family]) -> str:
    return quoted_list(dict.fromkeys(family.name for family in families))


def least_of(kind: Kind) -> int:
    family = kind.family
    while family.follows:
        family = family.follows
    if kind.index is None:
        return family.range().lower
    return int(kind.index < family.range().lower + len(kind.family.barred))
