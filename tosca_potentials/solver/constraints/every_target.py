"""Every target: each source has a link to every instance that a demand may lead to."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, Remedy, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class EveryTargetConstraint(Constraint):
    """The demand is unlimited. Where it has sources, the number of nodes that it leads to must be in a range."""

    demand: Demand
    least: int = 0
    most: int | None = None
    wholes: Mapping[Template, Template] = field(default=Factory(dict), repr=False)
    """Templates whose instances are parts of the one instance of another. One link is made to each such whole."""

    @property
    def nodes(self) -> list[Template]:
        """The templates that have an instance for each link of a source."""
        return list(dict.fromkeys(self.wholes.get(port.template, port.template) for _, port in self.demand.ends()))

    def holds(self, network: Network) -> bool:
        return network.holds(self.assumption) and self.demand in network.need_of

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, [self.demand])
        ties.join_templates(self, self.nodes)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _EveryTargetTracker:
        return _EveryTargetTracker(self, state)


class _EveryTargetTracker(Tracker):
    def __init__(self, rule: EveryTargetConstraint, state: State) -> None:
        self._rule = rule
        self._state = state
        self._source = rule.demand.source
        self._node_templates = rule.nodes
        self.members = [self._source, *self._node_templates]
        self._leaves_out_itself = int(self._source in self._node_templates)
        self._sources = self._nodes = self._links = self._beyond = 0
        state.individual.add(self._source)
        state.distinct.update(self.members)
        state.link_hooks.setdefault(rule.demand, []).append(self._count_link)
        state.instance_hooks.setdefault(self._source, []).append(self._count_source)
        for template in self._node_templates:
            state.instance_hooks.setdefault(template, []).append(self._count_node)

    def _count_source(self, instance: Instance, sign: int) -> None:
        self._sources += sign
        self._update()

    def _count_node(self, instance: Instance, sign: int) -> None:
        self._nodes += sign
        self._update()

    def _count_link(self, link: Link, sign: int) -> None:
        self._links += sign
        self._update()

    def _update(self) -> None:
        rule, state = self._rule, self._state
        per_source = max(self._nodes - self._leaves_out_itself, 0)
        lacking = max(self._sources * max(per_source, rule.least) - self._links, 0)
        state.score += state.objective.shortfall * (lacking - self.faults)
        beyond = int(self._sources > 0 and rule.most is not None and per_source > rule.most)
        state.violations += beyond - self._beyond
        self.faults, self._beyond = lacking, beyond
        if lacking:
            state.unmet[self._remedies] = None
        else:
            state.unmet.pop(self._remedies, None)

    def _remedies(self) -> Iterator[Remedy]:
        rule, state = self._rule, self._state
        for _ in range(rule.least + self._leaves_out_itself - self._nodes):
            yield Remedy(self._node_templates)
        for source in list(state.instances(self._source)):
            linked = {self._node(link.target) for link in state.decision(source, rule.demand).links}
            options: dict[Hashable, list[Link]] = {}
            for tier, port in rule.demand.ends():
                for target in state.instances(port.template):
                    if target is not source and self._node(target) not in linked:
                        link = Link(source, rule.demand, target, port, tier.penalty)
                        options.setdefault(self._node(target), []).append(link)
            for links in options.values():
                yield Remedy(links=links)

    def _node(self, target: Instance) -> Hashable:
        return self._rule.wholes.get(target.template, target)

    def calls_for_instances(self) -> list[CallForInstances]:
        return [CallForInstances(self._node_templates, self._rule.least + self._leaves_out_itself)]

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        rule, program = self._rule, model.program
        nodes = total(map(model.count, self._node_templates))
        for group in model.groups(self._source):
            arcs = model.open_arcs(group, [rule.demand])
            if arcs is not None:
                decision = model.decision(group, self._state.network.need_of[rule.demand])
                links = total(arc.flow for arc in arcs) + (len(decision.links) if decision else 0)
                program.equal(links, program.product(group.count, nodes) - group.count * self._leaves_out_itself)
                program.at_most(group.count * rule.least, links)
                if rule.most is not None:
                    program.at_most(links, group.count * rule.most)
