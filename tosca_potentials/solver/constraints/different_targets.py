"""Different targets: the links of one instance for some demands all lead to different nodes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from attrs import Factory, field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class DifferentTargetsConstraint(Constraint):
    """The demands have one source. The links of a single demand lead to different instances without this."""

    demands: Sequence[Demand]
    wholes: Mapping[Template, Hashable] = field(default=Factory(dict), repr=False)
    """Templates whose instances are parts of one node, which counts as one target."""

    def tie(self, ties: Ties) -> None:
        ties.join_demands(self, self.demands)
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _DifferentTargetsTracker:
        return _DifferentTargetsTracker(self, state)


class _DifferentTargetsTracker(Tracker):
    """Counts the links between each source and each node."""

    def __init__(self, rule: DifferentTargetsConstraint, state: State) -> None:
        self.members = [rule.demands[0].source]
        self._rule = rule
        self._state = state
        self._links: Counter[tuple[Instance, Hashable]] = Counter()
        state.individual.update(self.members)
        state.distinct.update(rule.wholes)
        for demand in rule.demands:
            state.link_hooks.setdefault(demand, []).append(self._count)

    def _count(self, link: Link, sign: int) -> None:
        key = link.source, self._rule.wholes.get(link.target.template, link.target)
        self._links[key] += sign
        if self._links[key] > (1 if sign > 0 else 0):
            self._state.violations += sign

    def encode(self, model: ChainModel) -> None:
        flows: dict[tuple[InstanceGroup, Hashable], list[Linear]] = {}
        for demand in self._rule.demands:
            for arc in model.arcs_for.get(demand, ()):
                flows.setdefault((arc.source, self._rule.wholes.get(arc.target.template, arc.target)), []).append(
                    arc.flow
                )
        for (source, target), amounts in flows.items():
            nodes, node = (target.count, target.single) if isinstance(target, InstanceGroup) else (ONE, target)
            made = self._links[source.single, node] if source.single else 0
            model.program.at_most(total(amounts) + made, nodes * source.most)
