"""What is worked out once about a component, and then guides every method."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cached_property
from itertools import islice

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.solver.components import Component
from tosca_potentials.solver.count_bounds import most_useful
from tosca_potentials.solver.dominance import dominated_templates
from tosca_potentials.solver.elements import Need, PortList, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import State

MANY_ITEMS = 200
"""From so many links that take room, the packer is the best method."""
_SAMPLED_PORTS = 4
_LEAST_GUESS = 8


class Outlook:
    """It is read from a solution that has no links yet."""

    def __init__(self, empty: Solution) -> None:
        self.component: Component = empty.component
        state = empty.state
        self.size = len(state.pending) + len(state.variable)
        """About how many decisions the component has."""
        self.most_useful = most_useful(empty) if state.variable else {}
        self.dominated = dominated_templates(empty, self.most_useful) if len(state.variable) > 1 else set()
        self.bulk = {need: _bulk(need, state) for need in state.needs} if state.gauges else {}
        """The share of a typical target that a link for each need takes."""
        self.individual = state.individual
        self._takes_room = {demand.source for demand in state.gauges}
        self._heights: dict[Need, int] = {}
        self._openings: dict[PortList, list[int]] = {}

    @cached_property
    def depth(self) -> Mapping[Hashable, int]:
        """For each template with needs, the length of the longest way along them. Targets are less deep than sources."""
        leads_to: dict[Hashable, dict[Hashable, None]] = {need.source: {} for need in self.component.needs}
        for need in self.component.needs:
            for tier in (tier for demand in need.demands for tier in demand.targets.tiers):
                if tier.port_list not in leads_to:
                    leads_to[tier.port_list] = {other: None for other in tier.port_list.positions if other in leads_to}
                if leads_to[tier.port_list]:
                    leads_to[need.source][tier.port_list] = None
        return topological_order(leads_to).depth

    def height(self, need: Need) -> int:
        """Returns 1 for a need whose targets all take room on others themselves, and otherwise 0."""
        if need not in self._heights:
            ends = islice(need.demands[0].ends(), _SAMPLED_PORTS * 4)
            self._heights[need] = int(all(port.template in self._takes_room for _, port in ends))
        return self._heights[need]

    def openings(self, port_list: PortList) -> list[int]:
        """Returns the positions in a list whose templates are worth a new instance, the cheapest first."""
        if port_list not in self._openings:
            templates = self.component.network.variable_in(port_list)
            useful = [template for template in templates if template not in self.dominated]
            useful.sort(key=lambda template: template.price)
            self._openings[port_list] = [position for template in useful for position in port_list.positions[template]]
        return self._openings[port_list]

    def may_grow(self, template: Template, state: State) -> bool:
        """Whether a heuristic should create one more instance. Instances that call for each other end at a guess."""
        if template not in self.most_useful:
            return False
        most = self.most_useful[template]
        return state.count(template) < (4 * self.size + _LEAST_GUESS if most is None else most)

    def growth(self, state: State, slack: Score | None, guess: int) -> tuple[dict[Template, int], bool]:
        """Returns the most new instances of each template in a better solution, and whether that is certain.

        `slack` is how far the best known score lies above the state's counting bound. `guess` is used where nothing
        limits a template.
        """
        growth = {}
        is_certain = True
        for template, most in self.most_useful.items():
            count, least = state.count(template), state.network.least[template]
            limits = [] if most is None else [most - count]
            if slack is not None and template.price:
                limits.append(max(least - count, 0) + slack // template.price)
            if most is None and min(limits, default=guess + 1) > guess:
                limits, is_certain = [guess], False
            if template not in self.dominated and min(limits) > 0:
                growth[template] = min(limits)
        return growth, is_certain


def _bulk(need: Need, state: State) -> float:
    demand = need.demands[0]
    gauge = state.gauges.get(demand)
    ports = [port for _, port in islice(demand.ends(), _SAMPLED_PORTS)] if gauge else []
    if not gauge or not ports:
        return 0.0
    shares = [gauge(port.template.instance(0), port) for port in ports]
    return sum(1.0 if free is None else 1 - free for free in shares) / len(shares)
