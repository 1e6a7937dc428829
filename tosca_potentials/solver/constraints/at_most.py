"""At most: a weighted sum over instances and links stays within a limit. It states budgets and shared counts."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ONE, total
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
    whenever: Template | None = None
    """If given, the limit holds only while this template has an instance."""

    def tie(self, ties: Ties) -> None:
        ties.join_templates(self, [*self.per_instance, *filter(None, [self.whenever])])
        ties.join_demands(self, self.per_link)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _AtMostTracker:
        return _AtMostTracker(self, state)


class _AtMostTracker(Tracker):
    """Keeps the sum. Going over the limit is one violation."""

    def __init__(self, rule: AtMostConstraint, state: State) -> None:
        self.members = [*rule.per_instance, *[demand.source for demand in rule.per_link]]
        self._rule = rule
        self._state = state
        self._sum: Amount = 0
        self._reasons = int(rule.whenever is None)
        if rule.whenever is not None:
            self.members = [*self.members, rule.whenever]
            state.distinct.add(rule.whenever)
            state.instance_hooks.setdefault(rule.whenever, []).append(self._count_reason)
        state.distinct.update(rule.per_instance)
        for template in rule.per_instance:
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
        for demand, amounts in rule.per_link.items():
            state.distinct.update(amounts)
            state.link_hooks.setdefault(demand, []).append(self._count_link)
        self._add(0)

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._add(self._rule.per_instance[instance.template] * sign)

    def _count_reason(self, instance: Instance, sign: int) -> None:
        self._reasons += sign
        self._add(0)

    def _count_link(self, link: Link, sign: int) -> None:
        self._add(self._rule.per_link[link.demand].get(link.target.template, 0) * sign)

    def _add(self, amount: Amount) -> None:
        self._sum += amount
        is_exceeded = int(self._reasons > 0 and self._sum > self._rule.most)
        self._state.violations += is_exceeded - self.faults
        self.faults = is_exceeded

    def encode(self, model: ChainModel) -> None:
        added = [
            (model.count(template) - self._state.count(template)) * amount
            for template, amount in self._rule.per_instance.items()
        ]
        for demand, amounts in self._rule.per_link.items():
            added += [arc.flow * amounts.get(arc.target.template, 0) for arc in model.arcs_for.get(demand, ())]
        program, whenever = model.program, self._rule.whenever
        beyond = total(added) + self._sum - self._rule.most
        applies = ONE if whenever is None else program.at_least_if_any(model.count(whenever))
        program.at_most(beyond, (ONE - applies) * max(program.upper(beyond), 0))
