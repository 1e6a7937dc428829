"""Collects which needs and variable templates must be decided together."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Protocol

from tosca_potentials.algorithms.union_find import UnionFind
from tosca_potentials.solver.elements import Demand, Need, PortList, Template
from tosca_potentials.solver.network import Network


class Way(Hashable, Protocol):
    """Says which links a constraint reads through."""

    def goes_along(self, demand: Demand) -> bool: ...


class Ties:
    """Sets of needs and variable templates. Anything else that is hashable can be joined too, to tie others together.

    Many needs that share a list of ports are joined to the list, so that the work never grows as needs times ports.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.sets: UnionFind[Hashable] = UnionFind()
        self.anchors: dict[Hashable, list[Hashable]] = {}
        """For each constraint, something from every set that it concerns."""
        self._leads_further: dict[tuple[PortList, Way], bool] = {}
        self._followed: set[tuple[Need, Way]] = set()

    def concern(self, constraint: Hashable, anchor: Hashable) -> None:
        """Has a constraint apply to the set that holds `anchor`."""
        self.anchors.setdefault(constraint, []).append(anchor)

    def join(self, anchor: Hashable, others: Iterable[Hashable]) -> None:
        self.sets.union(anchor, *others)

    def join_templates(self, anchor: Hashable, templates: Iterable[Template]) -> None:
        """Joins those of the templates that are variable. A fixed template ties nothing together."""
        variable = self.network.variable
        self.sets.union(anchor, *[template for template in templates if template in variable])

    def join_demands(self, anchor: Hashable, demands: Iterable[Demand]) -> None:
        need_of = self.network.need_of
        self.sets.union(anchor, *[need_of[demand] for demand in demands if demand in need_of])

    def join_onward(self, anchor: Hashable, starts: Iterable[Template | PortList], way: Way) -> None:
        """Joins every need that can be reached from these templates or ports along a way."""
        waiting: list[tuple[Hashable, Template | PortList]] = [(anchor, start) for start in starts]
        for origin, step in waiting:
            if isinstance(step, PortList):
                key = step, way
                if key not in self._leads_further:
                    onward = [template for template in step.positions if self._needs_along(template, way)]
                    self._leads_further[key] = bool(onward)
                    waiting += [(key, template) for template in onward]
                if self._leads_further[key]:
                    self.sets.union(origin, key)
                continue
            for need in self._needs_along(step, way):
                self.sets.union(origin, need)
                if (need, way) not in self._followed:
                    self._followed.add((need, way))
                    waiting += [(need, tier.port_list) for demand in need.demands for tier in demand.targets.tiers]

    def _needs_along(self, template: Template, way: Way) -> list[Need]:
        needs = self.network.needs_of.get(template, ())
        return [need for need in needs if any(way.goes_along(demand) for demand in need.demands)]
