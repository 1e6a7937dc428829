"""Needed: a template has no instance beyond its least count that nothing requires.

The objective sees to that by itself, except where a worse solution is asked for, or a rule would gain by such an instance.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class NeededConstraint(Constraint):
    """Each instance of these templates, beyond their least counts, is the target of a required link."""

    templates: Sequence[Template]
    accepts_optional: bool = False
    """An optional link will do as well."""

    def accepts(self, demand: Demand) -> bool:
        return self.accepts_optional or not demand.is_optional

    def tie(self, ties: Ties) -> None:
        ties.join_templates(self, self.templates)
        if not self.accepts_optional:
            # A worse solution is looked for in the problem as a whole.
            ties.join(self, [*ties.network.needs, *ties.network.variable])
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _NeededTracker:
        return _NeededTracker(self, state)


class _NeededTracker(Tracker):
    """Counts the instances that nothing requires."""

    def __init__(self, rule: NeededConstraint, state: State) -> None:
        self._rule = rule
        self._state = state
        self._required_by: Counter[Instance] = Counter()
        self._required = dict.fromkeys([template for template in rule.templates if template in state.variable], 0)
        """How many instances of each template are the target of a required link."""
        self._idle = dict.fromkeys(self._required, 0)
        for template in self._required:
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
        for need in state.needs:
            for demand in need.demands:
                if rule.accepts(demand):
                    state.link_hooks.setdefault(demand, []).append(self._count_link)

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._update(instance.template)

    def _count_link(self, link: Link, sign: int) -> None:
        target = link.target
        if target.template in self._required and target is not link.source:
            self._required_by[target] += sign
            if self._required_by[target] == (1 if sign > 0 else 0):
                self._required[target.template] += sign
                self._update(target.template)

    def _update(self, template: Template) -> None:
        state = self._state
        idle = max(state.count(template) - max(self._required[template], state.network.least[template]), 0)
        state.score += state.objective.shortfall * (idle - self._idle[template])
        self.faults += idle - self._idle[template]
        self._idle[template] = idle

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        program = model.program
        incoming: dict[InstanceGroup, list[Linear]] = {}
        for arc in model.arcs:
            is_loop = arc.source is arc.target and arc.source.most == 1
            if self._rule.accepts(arc.demand) and not is_loop:
                incoming.setdefault(arc.target, []).append(arc.flow)
        for template in model.extent.growth:
            if template in self._required:
                has_surplus = program.at_least_if_any(
                    program.excess(model.count(template) - self._state.network.least[template])
                )
                for group in model.groups(template):
                    links = total(incoming.get(group, ())) + (self._required_by[group.single] if group.single else 0)
                    program.at_most(group.count, links + (ONE - has_surplus) * group.most)
