"""Differs: the solution is none of some others, however its instances are numbered. It gives the next best ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from attrs import field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ONE, ZERO, Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Link, State
from tosca_potentials.solver.ties import Ties

Signature = Mapping[Hashable, int]
"""How many instances and links of each kind a solution has."""


@frozen(eq=False)
class Kinds:
    """Says which instances and links count as the same."""

    of_template: Mapping[Template, Hashable] = field(repr=False)
    as_end: Mapping[Template, Hashable] = field(repr=False)
    """The kind of a template as the source or the target of a link."""

    def of_link(self, demand: Demand, target: Template) -> Hashable:
        return self.as_end[demand.source], demand.name, self.as_end[target]

    def signature(self, instances: Iterable[Instance], links: Iterable[Link]) -> Signature:
        counts = Counter(self.of_template[instance.template] for instance in instances)
        counts.update(self.of_link(link.demand, link.target.template) for link in links)
        return counts


@frozen(eq=False)
class DiffersConstraint(Constraint):
    """The solution's signature is none of `others`."""

    kinds: Kinds
    others: Sequence[Signature] = field(repr=False)

    def tie(self, ties: Ties) -> None:
        ties.join(self, [*ties.network.needs, *ties.network.variable])
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _DiffersTracker:
        return _DiffersTracker(self, state)


class _DiffersTracker(Tracker):
    """Keeps the distance from the state's signature to each of the others."""

    def __init__(self, rule: DiffersConstraint, state: State) -> None:
        self._kinds = rule.kinds
        self._others = rule.others
        self._state = state
        self._counts: Counter[Hashable] = Counter()
        self._distances = [sum(other.values()) for other in rule.others]
        for template in state.network.least:
            state.distinct.add(template)
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
        for need in state.needs:
            for demand in need.demands:
                state.link_hooks.setdefault(demand, []).append(self._count_link)
        self._update()

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._count(self._kinds.of_template[instance.template], sign)

    def _count_link(self, link: Link, sign: int) -> None:
        self._count(self._kinds.of_link(link.demand, link.target.template), sign)

    def _count(self, kind: Hashable, sign: int) -> None:
        before = self._counts[kind]
        self._counts[kind] = before + sign
        for position, other in enumerate(self._others):
            wanted = other.get(kind, 0)
            self._distances[position] += abs(before + sign - wanted) - abs(before - wanted)
        self._state.effort += 1 + len(self._others) / 2
        self._update()

    def _update(self) -> None:
        is_same = int(0 in self._distances)
        self._state.score += self._state.objective.shortfall * (is_same - self.faults)
        self.faults = is_same

    def bound(self) -> Score:
        return -self._state.objective.shortfall * self.faults

    def encode(self, model: ChainModel) -> None:
        """Asks, against each other solution, for more of some kind, or else for less of all kinds together."""
        program = model.program
        parts: dict[Hashable, list[Linear]] = {kind: [Linear(count)] for kind, count in self._counts.items()}
        for template in model.extent.growth:
            parts.setdefault(self._kinds.of_template[template], []).extend(
                group.new for group in model.groups(template)
            )
        for arc in model.arcs:
            parts.setdefault(self._kinds.of_link(arc.demand, arc.target.template), []).append(arc.flow)
        counts = {kind: total(amounts) for kind, amounts in parts.items()}
        for other in self._others:
            gains = [counts.get(kind, ZERO) - count for kind, count in other.items()]
            gains.append(total(amount for kind, amount in counts.items() if kind not in other))
            gains.append(total(counts.values()) * -1 + sum(other.values()))
            reasons = []
            for gain in gains:
                if program.upper(gain) > 0:
                    reasons.append(program.variable(0, 1))
                    program.at_most(ONE - (ONE - reasons[-1]) * (1 - program.lower(gain)), gain)
            program.at_most(ONE, total(reasons))
