"""Every target: each source has a link to every instance that a demand may lead to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Decision, Link, Remedy, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False, slots=False)
class EveryTargetConstraint(Constraint):
    """The demand is unlimited. Another constraint must keep its targets, and those of `stand_ins`, different."""

    demand: Demand
    stand_ins: Sequence[Demand] = ()
    """Other demands of the same source. A node that one of them leads to needs no further link."""
    counted: Sequence[Demand] = ()
    """The demands whose links, for each source, must number from `least` to `most`."""
    least: int = 0
    most: int | None = None
    wholes: Mapping[Template, Template] = field(default=Factory(dict), repr=False)
    """Templates whose instances are parts of the one instance of another. One link is made to each such whole."""

    @cached_property
    def nodes(self) -> Collection[Template]:
        """The templates that have an instance for each link of a source."""
        return dict.fromkeys(self.node_of(port.template) for _, port in self.demand.ends())

    def node_of(self, target: Template) -> Template:
        return self.wholes.get(target, target)

    def holds(self, network: Network) -> bool:
        return network.holds(self.assumption) and self.demand in network.need_of

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, [self.demand, *self.stand_ins, *self.counted])
        ties.join_templates(self, self.nodes)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _EveryTargetTracker:
        return _EveryTargetTracker(self, state)


class _EveryTargetTracker(Tracker):
    """Counts the pairs of a source and a node that have no link yet, and proposes those links."""

    def __init__(self, rule: EveryTargetConstraint, state: State) -> None:
        self._rule = rule
        self._state = state
        self._source = rule.demand.source
        self._reaching = [rule.demand, *rule.stand_ins]
        self.members = [self._source, *rule.nodes]
        self._leaves_out_itself = int(self._source in rule.nodes)
        self._sources = self._nodes = self._reached = 0
        self._made: Counter[Instance] = Counter()
        """How many counted links each source has."""
        self._below_least = 0
        state.individual.add(self._source)
        state.distinct.update(self.members)
        state.instance_hooks.setdefault(self._source, []).append(self._count_source)
        for demand in self._reaching:
            state.link_hooks.setdefault(demand, []).append(self._count_reached)
        for demand in rule.counted:
            state.link_hooks.setdefault(demand, []).append(self._count_made)
        for template in rule.nodes:
            state.instance_hooks.setdefault(template, []).append(self._count_node)

    def _count_source(self, instance: Instance, sign: int) -> None:
        self._sources += sign
        self._below_least += sign * self._rule.least
        self._update()

    def _count_node(self, instance: Instance, sign: int) -> None:
        self._nodes += sign
        self._update()

    def _count_reached(self, link: Link, sign: int) -> None:
        if self._rule.node_of(link.target.template) in self._rule.nodes:
            self._reached += sign
            self._update()

    def _count_made(self, link: Link, sign: int) -> None:
        rule = self._rule
        with_this_link = self._made[link.source] + max(sign, 0)
        self._made[link.source] += sign
        if with_this_link <= rule.least:
            self._below_least -= sign
        if rule.most is not None and with_this_link > rule.most:
            self._state.violations += sign
        self._update()

    def _update(self) -> None:
        state = self._state
        unreached = self._sources * max(self._nodes - self._leaves_out_itself, 0) - self._reached
        # While a part is present before its whole, there may be more links than nodes.
        lacking = max(unreached, 0) + self._below_least
        state.score += state.objective.shortfall * (lacking - self.faults)
        self.faults = lacking
        if lacking:
            state.unmet[self._remedies] = None
        else:
            state.unmet.pop(self._remedies, None)

    def _remedies(self) -> Iterator[Remedy]:
        rule, state = self._rule, self._state
        for source in list(state.instances(self._source)):
            for links in self._missing_links(source).values():
                yield Remedy(links=links)
            for _ in range(rule.least - self._made[source]):
                new_targets = [
                    Link(source, rule.demand, state.next_instance(port.template), port, tier.penalty)
                    for tier, port in rule.demand.ends()
                    if state.has_stock(port.template)
                ]
                yield Remedy(links=new_targets)

    def _missing_links(self, source: Instance) -> dict[Hashable, list[Link]]:
        """Returns, for each node that a source does not reach, the links by which it could."""
        reached = {self._node(link.target) for link in _links(self._state.decisions(source), self._reaching)}
        missing: dict[Hashable, list[Link]] = {}
        for demand in self._reaching:
            if not demand.is_unlimited:
                continue
            for tier, port in demand.ends():
                for target in self._possible_targets(port.template):
                    if target is not source and self._node(target) not in reached:
                        link = Link(source, demand, target, port, tier.penalty)
                        missing.setdefault(self._node(target), []).append(link)
        return missing

    def _possible_targets(self, template: Template) -> Iterable[Instance]:
        """Returns the present instances, or else a new one if it would be a part of a whole that is present."""
        state, whole = self._state, self._rule.wholes.get(template)
        if whole is not None and state.count(whole) and not state.count(template) and state.has_stock(template):
            return [state.next_instance(template)]
        return state.instances(template)

    def _node(self, target: Instance) -> Hashable:
        return self._rule.wholes.get(target.template, target)

    def calls_for_instances(self) -> list[CallForInstances]:
        rule = self._rule
        targets = list(dict.fromkeys(port.template for _, port in rule.demand.ends()))
        # Where a filter is met by other nodes for each source, or a part serves few sources, each may call for its own.
        return [
            CallForInstances(list(rule.nodes), self._leaves_out_itself, [self._source] * rule.least),
            CallForInstances([target for target in targets if target in rule.wholes], callers=[self._source]),
        ]

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        rule, program = self._rule, model.program
        nodes = total(map(model.count, rule.nodes)) - self._leaves_out_itself
        for group in model.groups(self._source):
            if model.open_arcs(group, [rule.demand]) is not None:
                reached = self._number_of_links(model, group, self._reaching, rule.nodes)
                program.equal(reached + group.count, program.product(group.count, nodes + 1))
                made = self._number_of_links(model, group, rule.counted, None)
                program.at_most(group.count * rule.least, made)
                if rule.most is not None:
                    program.at_most(made, group.count * rule.most)

    def _number_of_links(
        self, model: ChainModel, group: InstanceGroup, demands: Sequence[Demand], nodes: Collection[Template] | None
    ) -> Linear:
        """Returns how many links of some demands a group will have to some nodes, or with None to any."""

        def counts(target: Template) -> bool:
            return nodes is None or self._rule.node_of(target) in nodes

        made = _links(self._state.decisions(group.present[0]), demands) if group.present else []
        new = total(arc.flow for arc in model.open_arcs(group, demands) or () if counts(arc.target.template))
        return new + sum(counts(link.target.template) for link in made)


def _links(decisions: Sequence[Decision], demands: Collection[Demand]) -> list[Link]:
    return [link for decision in decisions for link in decision.links if link.demand in demands]
