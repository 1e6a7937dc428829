"""The orders in which a draft can take the families."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from fractions import Fraction

from tosca_potentials.planning.search.parts import Part, Split
from tosca_potentials.planning.search.problem import Demand, Family, Preference, Resource
from tosca_potentials.values.scalars import Amount


class Style(enum.Enum):
    IN_FILE_ORDER = enum.auto()
    HARDEST_FIRST = enum.auto()
    TIGHT = enum.auto()
    """Hardest first, each to the first target with room and not to the least used."""
    SMALLEST_FIRST = enum.auto()
    """Tight too. It gets the most members onto the hosts that they prefer."""

    @property
    def spreads(self) -> bool:
        return self in (Style.IN_FILE_ORDER, Style.HARDEST_FIRST)


def in_order(split: Split, parts: Sequence[Part], style: Style, urgent: Mapping[Family, int]) -> list[Family]:
    """Targets come before their sources, so that chains are known when they are chosen."""
    demands: dict[Family, list[Demand]] = {family: [] for part in parts for family in part.families}
    largest: dict[Resource, Amount] = {}
    for demand in (demand for part in parts for demand in part.demands):
        demands.setdefault(demand.source.family, []).append(demand)
        for resource, amount in demand.takes.items():
            largest[resource] = max(largest.get(resource, 0), amount)
    families = [family for family in split.problem.families if family in demands]
    ranked = {each for part in parts for rule in part.rules if isinstance(rule, Preference) for each in rule.members}

    def hardness(family: Family) -> tuple[int, bool, Amount, int]:
        takes = (pair for each in demands[family] for pair in each.takes.items())
        size = sum(Fraction(amount) / largest[name] for name, amount in takes if name and amount)
        choice = min((len(each.targets.penalties) for each in demands[family]), default=0)
        return -urgent.get(family, 0), family not in ranked, size if style is Style.SMALLEST_FIRST else -size, choice

    if style is not Style.IN_FILE_ORDER:
        families.sort(key=hardness)
    return sorted(families, key=split.spans.depth.__getitem__)
