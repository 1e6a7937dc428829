"""Loops: an instance may link to itself only while its template has too few instances to do otherwise."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ONE, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class LoopConstraint(Constraint):
    """A link of the demand ends on its source only if the templates have at most `most` instances together."""

    demand: Demand
    templates: Sequence[Template]
    most: int

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, [self.demand])
        ties.join_templates(self, self.templates)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _LoopTracker:
        return _LoopTracker(self, state)


class _LoopTracker(Tracker):
    """Counts the instances, and the links that end on their own source."""

    def __init__(self, rule: LoopConstraint, state: State) -> None:
        self.members = rule.templates
        self._rule = rule
        self._state = state
        self._instances = self._loops = 0
        state.individual.add(rule.demand.source)
        state.link_hooks.setdefault(rule.demand, []).append(self._count_link)
        for template in rule.templates:
            state.instance_hooks.setdefault(template, []).append(self._count_instance)

    def _count_link(self, link: Link, sign: int) -> None:
        if link.source is link.target:
            self._loops += sign
            self._update()

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._instances += sign
        self._update()

    def _update(self) -> None:
        is_broken = int(self._loops > 0 and self._instances > self._rule.most)
        self._state.violations += is_broken - self.faults
        self.faults = is_broken

    def encode(self, model: ChainModel) -> None:
        program = model.program
        arcs = model.arcs_for.get(self._rule.demand, ())
        loops = total(arc.flow for arc in arcs if arc.source is arc.target and arc.source.most == 1) + self._loops
        beyond = total(map(model.count, self._rule.templates)) - self._rule.most
        program.at_most(beyond, (ONE - program.at_least_if_any(loops)) * max(program.upper(beyond), 0))
