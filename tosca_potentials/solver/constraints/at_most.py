"""At most: a weighted sum over instances and links stays within a limit. It states budgets and shared counts."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.objective import Amount
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class AtMostConstraint(Constraint):
    """No amount is negative."""

    per_instance: Mapping[Template, Amount] = field(repr=False)
    most: Amount
    per_link: Mapping[Demand, Mapping[Template, Amount]] = field(default=Factory(dict), repr=False)
    """By the template of the link's target."""

    def tie(self, ties: Ties) -> None:
        ties.join_templates(self, self.per_instance)
        ties.join_demands(self, self.per_link)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _AtMostTracker:
        return _AtMostTracker(self, state)


class _AtMostTracker(Tracker):
    def __init__(self, rule: AtMostConstraint, state: State) -> None:
        self.members = [*rule.per_instance, *[demand.source for demand in rule.per_link]]
        self._rule = rule
        self._state = state
        self._sum: Amount = 0
        state.distinct.update(rule.per_instance)
        for template in rule.per_instance:
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
        for demand, amounts in rule.per_link.items():
            state.distinct.update(amounts)
            state.link_hooks.setdefault(demand, []).append(self._count_link)
        self._add(0)

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._add(self._rule.per_instance[instance.template] * sign)

    def _count_link(self, link: Link, sign: int) -> None:
        self._add(self._rule.per_link[link.demand].get(link.target.template, 0) * sign)

    def _add(self, amount: Amount) -> None:
        self._sum += amount
        is_exceeded = int(self._sum > self._rule.most)
        self._state.violations += is_exceeded - self.faults
        self.faults = is_exceeded

    def encode(self, model: ChainModel) -> None:
        added = [
            (model.count(template) - self._state.count(template)) * amount
            for template, amount in self._rule.per_instance.items()
        ]
        for demand, amounts in self._rule.per_link.items():
            added += [arc.flow * amounts.get(arc.target.template, 0) for arc in model.arcs_for.get(demand, ())]
        model.program.at_most(total(added) + self._sum, self._rule.most)
