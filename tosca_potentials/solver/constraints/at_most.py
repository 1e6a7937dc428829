"""At most: a weighted sum over instances and links stays within a limit. It states budgets and shared counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, Linear, total
from tosca_potentials.solver.domains import Domain, DomainMaps
from tosca_potentials.solver.elements import Demand, DomainScheme, Instance, Template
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
    per_target: Mapping[Template, Amount] = field(default=Factory(dict), repr=False, kw_only=True)
    """Counts once for each instance that the chains of `sources` end on, however many do."""
    sources: Sequence[Template] = field(default=(), repr=False, kw_only=True)
    chains: DomainScheme | None = field(default=None, repr=False, kw_only=True)

    def for_targets(self, links: Iterable[Link]) -> Amount:
        """Returns what `per_target` adds to the sum of a solution."""
        onward = {link.source: link.target for link in links if self.chains and link.demand in self.chains.demands}
        sources, targets = frozenset(self.sources), set()
        for instance in [source for source in onward if source.template in sources]:
            while instance in onward:
                instance = onward[instance]
            targets.add(instance)
        return sum(self.per_target.get(target.template, 0) for target in targets)

    def tie(self, ties: Ties) -> None:
        ties.join_templates(self, [*self.per_instance, *filter(None, [self.whenever])])
        ties.join_demands(self, self.per_link)
        if self.chains is not None:
            ties.join_onward(self, self.sources, self.chains)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _AtMostTracker:
        return _AtMostTracker(self, state, domains)


class _AtMostTracker(Tracker):
    """Keeps the sum. Going over the limit is one violation."""

    def __init__(self, rule: AtMostConstraint, state: State, domains: DomainMaps) -> None:
        self.members = [*rule.per_instance, *rule.sources, *[demand.source for demand in rule.per_link]]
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
        self._sources_on: Counter[Instance] = Counter()
        self._chains = None if rule.chains is None else domains[rule.chains]
        if self._chains is not None:
            self._chains.observe(rule.sources, self._count_source)
            state.distinct.update(rule.per_target)
            state.individual.update(rule.per_target)
        self._add(0)

    def _count_source(self, source: Instance, target: Domain, sign: int) -> None:
        assert isinstance(target, Instance)
        self._sources_on[target] += sign
        if self._sources_on[target] == max(sign, 0):
            self._add(self._rule.per_target.get(target.template, 0) * sign)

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
        added += self._added_for_targets(model)
        program, whenever = model.program, self._rule.whenever
        beyond = total(added) + self._sum - self._rule.most
        applies = ONE if whenever is None else program.at_least_if_any(model.count(whenever))
        program.at_most(beyond, (ONE - applies) * max(program.upper(beyond), 0))

    def _added_for_targets(self, model: ChainModel) -> Iterator[Linear]:
        """Yields the amounts of the targets that get their first source. A pooled group counts as one target."""
        if self._chains is None:
            return
        arrivals = model.arrivals(self._chains)
        counted = {model.group_of(target) for target, number in self._sources_on.items() if number}
        for group, arriving in arrivals.of(self._rule.sources).items():
            assert isinstance(group, InstanceGroup)
            if group not in counted and (amount := self._rule.per_target.get(group.template)):
                yield model.program.at_least_if_any(arriving) * amount
