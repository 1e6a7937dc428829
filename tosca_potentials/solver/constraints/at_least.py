"""At least: some templates have so many instances together, always or whenever certain others have any."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attrs import field, frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Impossible, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.program import ONE, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Remedy, State
from tosca_potentials.solver.ties import Ties


@frozen(eq=False)
class AtLeastConstraint(Constraint):
    """It states the choice among the forms of one instance, what a substituted instance holds, and what is wanted."""

    templates: Sequence[Template]
    least: int
    whenever: Sequence[Template] | None = None
    weight: Score | None = field(default=None, repr=False)
    """What each missing instance adds to the score, or None if none may be missing."""
    as_many_as: Sequence[Template] = ()
    """Where these other templates have more than `least` instances together, that many are wanted."""

    @property
    def is_soft(self) -> bool:
        return self.weight is not None

    def tie(self, ties: Ties) -> None:
        ties.join_templates(self, [*self.templates, *(self.whenever or ()), *self.as_many_as])
        ties.concern(self, self)

    def track(self, state: State, domains: DomainMaps) -> _AtLeastTracker:
        return _AtLeastTracker(self, state)


class _AtLeastTracker(Tracker):
    """Counts the instances that are missing."""

    def __init__(self, rule: AtLeastConstraint, state: State) -> None:
        self.members = [*rule.templates, *(rule.whenever or ()), *rule.as_many_as]
        self._rule = rule
        self._state = state
        self._weight = state.objective.shortfall if rule.weight is None else rule.weight
        self._count = self._others = 0
        self._reasons = int(rule.whenever is None)
        state.distinct.update(self.members)
        for template in rule.templates:
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
        for template in rule.whenever or ():
            state.instance_hooks.setdefault(template, []).append(self._count_reason)
        for template in rule.as_many_as:
            state.instance_hooks.setdefault(template, []).append(self._count_other)
        self._update()

    def _count_instance(self, instance: Instance, sign: int) -> None:
        self._count += sign
        self._update()

    def _count_reason(self, instance: Instance, sign: int) -> None:
        self._reasons += sign
        self._update()

    def _count_other(self, instance: Instance, sign: int) -> None:
        self._others += sign
        self._update()

    def _update(self) -> None:
        missing = max(max(self._rule.least, self._others) - self._count, 0) if self._reasons else 0
        self._state.score += self._weight * (missing - self.faults)
        self.faults = missing
        if missing:
            self._state.unmet[self._remedies] = None
        else:
            self._state.unmet.pop(self._remedies, None)

    def _remedies(self) -> Iterator[Remedy]:
        """Proposes an instance for each that is missing, until one cannot be had."""
        before = None
        while self.faults and self.faults != before:
            before = self.faults
            yield Remedy(self._rule.templates)

    def calls_for_instances(self) -> list[CallForInstances]:
        return [CallForInstances(self._rule.templates, self._rule.least, self._rule.as_many_as)]

    def tied_instances(self, instance: Instance) -> list[Instance]:
        rule = self._rule
        if rule.weight is not None or self._count > rule.least or instance.template not in rule.templates:
            return []
        return [other for template in rule.whenever or () for other in self._state.instances(template)]

    def bound(self) -> Score:
        limits = [self._state.network.most[template] for template in self._rule.templates]
        unavoidable = 0 if None in limits or not self.faults else max(self._rule.least - sum(filter(None, limits)), 0)
        if unavoidable and self._rule.weight is None:
            raise Impossible
        return self._weight * (unavoidable - self.faults)

    def encode(self, model: ChainModel) -> None:
        rule, program = self._rule, model.program
        applies = ONE if rule.whenever is None else program.at_least_if_any(total(map(model.count, rule.whenever)))
        count = total(map(model.count, rule.templates))
        missing = applies * rule.least - count
        if rule.weight is not None or rule.as_many_as:
            missing = program.excess(missing, total(map(model.count, rule.as_many_as)) - count)
        model.replace_cost(self._weight, self.faults, missing)
