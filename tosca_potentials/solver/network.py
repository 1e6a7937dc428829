"""The templates and needs of a problem under its assumptions, indexed for the search."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from tosca_potentials.solver.elements import Assumption, Demand, Instance, InstanceRange, Need, Port, PortList, Template
from tosca_potentials.solver.objective import CriteriaOrder, Score

Seat = tuple[Instance, Port, int]
"""A port of one instance, and the position of that port in its list."""


class Network:
    """Says how many instances each template has, and what they need.

    A template is *fixed* if it is known which instances it has. The others are *variable*: the search decides.
    """

    def __init__(
        self,
        objective: CriteriaOrder,
        ranges: Iterable[InstanceRange],
        needs: Sequence[Need],
        relaxed: Collection[Assumption],
    ) -> None:
        self.objective = objective
        self.relaxed = relaxed
        self.least: dict[Template, int] = {}
        self.most: dict[Template, int | None] = {}
        for stated in ranges:
            self._narrow(stated)
        self.needs = [need for need in needs if self.most[need.source] != 0]
        self.needs_of: dict[Template, list[Need]] = {}
        self.need_of: dict[Demand, Need] = {}
        for need in self.needs:
            self.needs_of.setdefault(need.source, []).append(need)
            for demand in need.demands:
                self.need_of[demand] = need
        self.variable = self._variable_templates()
        if self.variable:
            self._require_sole_targets()
            self.variable = self._variable_templates()
        self._instances: dict[Template, list[Instance]] = {}
        self._fixed_seats: dict[PortList, list[Seat]] = {}
        self._variable_in: dict[PortList, list[Template]] = {}

    def holds(self, assumption: Assumption | None) -> bool:
        return assumption is None or assumption not in self.relaxed

    def is_optional(self, demand: Demand) -> bool:
        return demand.is_optional or demand.assumption in self.relaxed

    def certain(self, template: Template) -> int:
        """Returns how many of a template's first numbers every solution has."""
        least = self.least[template]
        return least if template.known <= least else 0

    def settled_score(self) -> Score:
        """Returns the price of the instances of the fixed templates."""
        return sum(template.price * least for template, least in self.least.items() if template not in self.variable)

    def fixed_instances(self, template: Template) -> Sequence[Instance]:
        """Returns all instances of a fixed template."""
        instances = self._instances.get(template)
        if instances is None:
            instances = self._instances[template] = [
                template.instance(number) for number in range(self.least[template])
            ]
        return instances

    def fixed_seats(self, port_list: PortList) -> list[Seat]:
        """Returns the seats of a list that are on instances of fixed templates."""
        seats = self._fixed_seats.get(port_list)
        if seats is None:
            seats = self._fixed_seats[port_list] = [
                (instance, port, position)
                for position, port in enumerate(port_list.ports)
                if port.template not in self.variable
                for instance in self.fixed_instances(port.template)
            ]
        return seats

    def variable_in(self, port_list: PortList) -> Sequence[Template]:
        """Returns the variable templates that have a port in a list."""
        if not self.variable:
            return ()
        if port_list not in self._variable_in:
            self._variable_in[port_list] = [template for template in port_list.positions if template in self.variable]
        return self._variable_in[port_list]

    def _narrow(self, stated: InstanceRange) -> None:
        template = stated.template
        least, most = self.least.get(template, 0), self.most.get(template)
        if self.holds(stated.assumption):
            least = max(least, stated.least)
            if stated.most is not None and (most is None or stated.most < most):
                most = stated.most
        self.least[template], self.most[template] = least, most

    def _variable_templates(self) -> dict[Template, None]:
        return {
            template: None
            for template, least in self.least.items()
            if least != self.most[template] or template.known > least > 0
        }

    def _require_sole_targets(self) -> None:
        """Raises the least count of each template that is the only choice of an instance that must exist."""
        sources = [template for template in self.needs_of if self.least[template]]
        for source in sources:
            for need in self.needs_of.get(source, ()):
                target = self._sole_target(need)
                if target is not None and target in self.variable:
                    if not self.least[target]:
                        sources.append(target)
                    self.least[target] = max(self.least[target], need.demands[0].count)

    def _sole_target(self, need: Need) -> Template | None:
        demand = need.demands[0]
        if len(need.demands) > 1 or self.is_optional(demand) or len(demand.targets.tiers) != 1:
            return None
        templates = demand.targets.tiers[0].port_list.positions
        return next(iter(templates)) if len(templates) == 1 else None
