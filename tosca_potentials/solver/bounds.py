"""A lower bound by counting alone: each link has its best target, and each constraint adds the least that it can."""

from __future__ import annotations

from tosca_potentials.solver.constraints.base import Impossible
from tosca_potentials.solver.elements import Demand, Need, PortList
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.solution import Solution


def counting_bound(solution: Solution) -> Score | None:
    """Returns a score that no completion of the solution is below, or None if there is no completion."""
    state, network = solution.state, solution.state.network
    if state.violations:
        return None
    bound = state.score
    for template in state.variable:
        least, most = network.least[template], network.most[template]
        if most is not None and max(least, state.count(template)) > most:
            return None
        bound += template.price * max(least - state.count(template), 0)
    least_for = _LeastPenalties(network)
    try:
        for decision in state.pending:
            if decision.links:
                bound += least_for.demand(decision.links[0].demand, len(decision.links))
            else:
                bound += least_for.need(decision.need)
        bound += sum(tracker.bound() for tracker in solution.trackers)
    except Impossible:
        return None
    state.effort += len(state.pending) + 4 * len(solution.trackers)
    return bound if bound < state.objective.shortfall else None


class _LeastPenalties:
    """Says what the links of one instance add to the score at the least."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._unmade = network.objective.score(Criterion.UNMADE, 1)
        self._by_need: dict[Need, Score] = {}
        self._sizes: dict[PortList, int | None] = {}

    def need(self, need: Need) -> Score:
        if need not in self._by_need:
            scores = []
            for demand in need.demands:
                try:
                    scores.append(self.demand(demand, 0))
                except Impossible:
                    continue
            if not scores:
                raise Impossible
            self._by_need[need] = min(scores)
        return self._by_need[need]

    def demand(self, demand: Demand, made: int) -> Score:
        """Raises Impossible if there are too few targets. The links that are made may have used any of them."""
        wanted, score = demand.count - made, 0
        is_optional = self._network.is_optional(demand)
        for tier in demand.targets.tiers:
            if wanted <= 0 or (is_optional and tier.penalty):
                break
            size = self._size(tier.port_list)
            if size is not None and demand.source in tier.port_list.positions:
                size -= self._own_seats(demand, tier.port_list)
            used = wanted if size is None else min(wanted, size)
            score += tier.penalty * used
            wanted -= used
        if wanted > 0 and not is_optional:
            raise Impossible
        return score + self._unmade * max(wanted, 0) if demand.counts_as_unmade else score

    def _own_seats(self, demand: Demand, port_list: PortList) -> int:
        """Returns how many instances of the source's own template it cannot link to."""
        if demand.source in demand.excluded:
            return self._network.most[demand.source] or 0
        return 0 if demand.may_loop else 1

    def _size(self, port_list: PortList) -> int | None:
        """Returns how many instances the templates of a list can have, or None if there is no limit."""
        if port_list not in self._sizes:
            limits = [self._network.most[template] for template in port_list.positions]
            self._sizes[port_list] = None if None in limits else sum(filter(None, limits))
        return self._sizes[port_list]
