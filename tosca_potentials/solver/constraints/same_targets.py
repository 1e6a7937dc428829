"""Same targets: each source of an unlimited demand links to just the nodes that one other instance links to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ZERO, Linear
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, Remedy, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class SameTargetsConstraint(Constraint):
    """The leader's source has at most one instance. Another constraint must keep the targets of each source different."""

    leader: Demand
    follower: Demand
    wholes: Mapping[Template, Template] = field(default=Factory(dict), repr=False)
    """Templates whose instances are parts of one node, which counts as one target."""

    def holds(self, network: Network) -> bool:
        return self.leader in network.need_of and self.follower in network.need_of

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, [self.leader, self.follower])
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _SameTargetsTracker:
        return _SameTargetsTracker(self, state)


class _SameTargetsTracker(Tracker):
    """Each node that only one of the leader and a follower links to is a fault."""

    def __init__(self, rule: SameTargetsConstraint, state: State) -> None:
        self.members = [rule.leader.source, rule.follower.source]
        self._rule = rule
        self._state = state
        self._sources = 0
        self._leading: Counter[Hashable] = Counter()
        self._following: Counter[Hashable] = Counter()
        """For each node, how many links of that side lead to it."""
        state.individual.update(self.members)
        state.instance_hooks.setdefault(rule.follower.source, []).append(self._count_source)
        for demand in (rule.leader, rule.follower):
            state.link_hooks.setdefault(demand, []).append(self._count_link)

    def _node(self, target: Instance) -> Hashable:
        return self._rule.wholes.get(target.template, target)

    def _faults_at(self, node: Hashable) -> int:
        return abs(self._leading[node] * self._sources - self._following[node])

    def _count_source(self, instance: Instance, sign: int) -> None:
        before = sum(map(self._faults_at, self._leading))
        self._sources += sign
        self._add_faults(sum(map(self._faults_at, self._leading)) - before)

    def _count_link(self, link: Link, sign: int) -> None:
        node = self._node(link.target)
        before = self._faults_at(node)
        (self._leading if link.demand is self._rule.leader else self._following)[node] += sign
        self._add_faults(self._faults_at(node) - before)

    def _add_faults(self, number: int) -> None:
        self.faults += number
        self._state.score += self._state.objective.shortfall * number
        if self.faults:
            self._state.unmet[self._remedies] = None
        else:
            self._state.unmet.pop(self._remedies, None)

    def _remedies(self) -> Iterator[Remedy]:
        state, follower = self._state, self._rule.follower
        for source in list(state.instances(follower.source)):
            reached = {self._node(link.target) for link in state.decision(source, follower).links}
            missing: dict[Hashable, list[Link]] = {}
            for tier, port in follower.ends():
                for target in state.instances(port.template):
                    node = self._node(target)
                    if self._leading[node] and node not in reached:
                        missing.setdefault(node, []).append(Link(source, follower, target, port, tier.penalty))
            for links in missing.values():
                yield Remedy(links=links)

    def calls_for_instances(self) -> list[CallForInstances]:
        return [CallForInstances(list(self._rule.wholes), callers=[self._rule.follower.source])]

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        leading = self._links_by_node(model, self._rule.leader, self._leading)
        following = self._links_by_node(model, self._rule.follower, self._following)
        sources = model.count(self._rule.follower.source)
        for node in leading | following:
            model.program.equal(following.get(node, ZERO), model.program.product(leading.get(node, ZERO), sources))

    def _links_by_node(self, model: ChainModel, demand: Demand, made: Counter[Hashable]) -> dict[Hashable, Linear]:
        """Returns how many links of a demand will lead to each whole, and to each group of the other targets."""
        links: dict[Hashable, Linear] = {}
        for node, number in made.items():
            if number:
                key: Hashable | InstanceGroup = model.group_of(node) if isinstance(node, Instance) else node
                links[key] = links.get(key, ZERO) + number
        for arc in model.arcs_for.get(demand, ()):
            key = self._rule.wholes.get(arc.target.template, arc.target)
            links[key] = links.get(key, ZERO) + arc.flow
        return links
