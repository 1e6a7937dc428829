"""Moves: each link of the previous solution that is not kept adds to the score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.solver.constraints.base import Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, ZERO, Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Instance, Need, Template
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.state import Decision, Link, State
from tosca_potentials.solver.ties import Ties

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView


@frozen(eq=False)
class PreviousLink:
    """Links of the previous solution from one instance to one node. They are no move if the source is absent."""

    source: Instance
    targets: tuple[Instance, ...]
    """The instances that the target may now be, of which at most one is present."""
    count: int = 1
    excused_without: tuple[Instance, ...] | None = None
    """If given, the links are no move either while none of these instances is present."""


@frozen(eq=False)
class MovesConstraint(Constraint):
    """The previous links of all templates, by the name of their needs."""

    previous: Mapping[tuple[Template, str], Sequence[PreviousLink]] = field(repr=False)

    @property
    def is_soft(self) -> bool:
        return True

    def tie(self, ties: Ties) -> None:
        for key, links in self.previous.items():
            source, name = key
            ties.join(key, [need for need in ties.network.needs_of.get(source, ()) if need.name == name])
            excusing = [instance.template for link in links for instance in link.excused_without or ()]
            ties.join_templates(key, [source, *excusing])
            ties.concern(self, key)

    def track(self, state: State, domains: DomainMaps) -> _MovesTracker:
        return _MovesTracker(self, state)


class _Record:
    """One previous link in one state."""

    __slots__ = ("count", "excusing", "kept", "moves", "needs", "source", "targets")

    def __init__(self, needs: Sequence[Need], link: PreviousLink) -> None:
        self.source = link.source
        self.needs = needs
        self.targets = link.targets
        self.excusing = link.excused_without
        self.count = link.count
        self.kept = 0
        self.moves = 0


class _MovesTracker(Tracker):
    """A previous link counts as a move from the moment that its source is present, until it is made again."""

    def __init__(self, rule: MovesConstraint, state: State) -> None:
        self._state = state
        self._weight = state.objective.score(Criterion.MOVES, 1)
        self._records: dict[tuple[Instance, str], list[_Record]] = {}
        self._by_target: dict[tuple[Instance, str, Instance], _Record] = {}
        self._depending: dict[Instance, list[_Record]] = {}
        """The records that count only while an instance is present."""
        self._present: set[Instance] = set()
        self._renamed: dict[Template, int] = {}
        for anchor in state.anchors[rule]:
            assert isinstance(anchor, tuple)
            template, name = anchor
            self._add_records(template, name, rule.previous[template, name])
        for template in dict.fromkeys(instance.template for instance in self._depending):
            state.instance_hooks.setdefault(template, []).append(self._count_instance)
            state.individual.add(template)

    def _add_records(self, template: Template, name: str, links: Sequence[PreviousLink]) -> None:
        state = self._state
        needs = [need for need in state.needs_of.get(template, ()) if need.name == name]
        for need in needs:
            for demand in need.demands:
                state.link_hooks.setdefault(demand, []).append(self._count_link)
        if self._previous_targets not in state.suggesters.setdefault(template, []):
            state.suggesters[template].insert(0, self._previous_targets)
        for link in links:
            record = _Record(needs, link)
            self._records.setdefault((record.source, name), []).append(record)
            for target in record.targets:
                self._by_target[record.source, name, target] = record
            for instance in (record.source, *(record.excusing or ())):
                self._depending.setdefault(instance, []).append(record)

    def _count_instance(self, instance: Instance, sign: int) -> None:
        if sign > 0:
            self._present.add(instance)
        else:
            self._present.remove(instance)
        for record in self._depending.get(instance, ()):
            self._update(record)
        if self._state.is_removable(instance) and instance.template.known:
            self._forbid_renaming(instance.template)

    def _forbid_renaming(self, template: Template) -> None:
        """Counts it as a shortfall that a template has a new instance while a previous one is absent."""
        present = self._state.instances(template)
        first_absent = self._state.next_instance(template).number
        is_renamed = first_absent < template.known and any(other.number >= template.known for other in present)
        self._state.score += self._state.objective.shortfall * (is_renamed - self._renamed.get(template, 0))
        self._renamed[template] = int(is_renamed)

    def _count_link(self, link: Link, sign: int) -> None:
        record = self._by_target.get((link.source, link.demand.name, link.target))
        if record is not None:
            record.kept += sign
            self._update(record)

    def _update(self, record: _Record) -> None:
        applies = record.source in self._present and (
            record.excusing is None or not self._present.isdisjoint(record.excusing)
        )
        moves = max(record.count - record.kept, 0) if applies else 0
        self._state.score += self._weight * (moves - record.moves)
        self._state.effort += 2
        self.faults += moves - record.moves
        record.moves = moves

    def _previous_targets(self, decision: Decision) -> list[Instance]:
        records = self._records.get((decision.instance, decision.need.name), ())
        return [target for record in records if record.kept < record.count for target in record.targets]

    def _ways_to_keep(self, record: _Record) -> list[Link]:
        """Returns the links that could still be made for a record whose source is present, to present targets first."""
        state = self._state
        decisions = [state.decision(record.source, need.demands[0]) for need in record.needs]
        targets = sorted(record.targets, key=state.is_present, reverse=True)
        return [
            Link(record.source, demand, target, port, tier.penalty)
            for decision in decisions
            if decision.is_pending
            for demand in decision.demands
            for target in targets
            for tier, port in demand.ends_on(target.template)
            if state.network.most[target.template] != 0 and (demand.may_loop or target is not record.source)
        ]

    def starting_links(self, only_forced: bool) -> Iterator[Link]:
        """Yields the links of the instances that are present. Making one may add an instance, whose links follow."""
        waiting = dict.fromkeys(record for records in self._records.values() for record in records)
        while ready := [record for record in waiting if record.source in self._present]:
            for record in ready:
                del waiting[record]
                ways = self._ways_to_keep(record)
                is_forced = len(ways) == 1 and record.excusing is None
                if ways and (is_forced or not only_forced):
                    yield ways[0]

    def starting_links_of(self, source: Instance) -> Iterator[Link]:
        for record in self._depending.get(source, ()):
            if record.source is source:
                yield from self._ways_to_keep(record)[:1]

    def blamed(self) -> list[Instance]:
        return [record.source for records in self._records.values() for record in records if record.moves]

    def bound(self) -> Score:
        """Takes back the moves that can still be avoided."""
        records = [record for records in self._records.values() for record in records if record.moves]
        avoidable = sum(record.moves for record in records if self._ways_to_keep(record))
        return -self._weight * avoidable

    def add_to_packing(self, view: PackingView) -> None:
        view.previous_targets = self._previous_targets

    def encode(self, model: ChainModel) -> None:
        flows: dict[tuple[InstanceGroup, str, InstanceGroup], list[Linear]] = {}
        for arc in model.arcs:
            flows.setdefault((arc.source, arc.demand.name, arc.target), []).append(arc.flow)
        groups = [group for groups in list(model.groups_by_template.values()) for group in groups]
        instances = [instance for group in groups for instance in ([group.single] if group.single else group.present)]
        records = dict.fromkeys(record for instance in instances for record in self._depending.get(instance, ()))
        shared: dict[tuple[InstanceGroup, ...], dict[str, list[_Record]]] = {}
        for record in records:
            source = model.group_holding(record.source)
            if source is not None and record.needs:
                targets = tuple(filter(None, map(model.group_holding, record.targets)))
                shared.setdefault((source, *targets), {}).setdefault(record.needs[0].name, []).append(record)
            elif source is not None:
                model.replace_cost(self._weight, record.moves, self._due(model, record))
        for (source, *ends), by_name in shared.items():
            for name, alike in by_name.items():
                kept = total(flow for target in ends for flow in flows.get((source, name, target), ()))
                due = total(self._due(model, record) for record in alike)
                model.replace_cost(
                    self._weight, sum(record.moves for record in alike), model.program.excess(due - kept)
                )

    def _due(self, model: ChainModel, record: _Record) -> Linear:
        """Returns how many moves a record is if none of its links is made. That is never overstated for pooled groups."""
        applies = self._presence(model, record.source)
        if record.excusing is not None:
            has_target = total(self._presence(model, instance) for instance in record.excusing)
            applies = model.program.excess(applies + has_target - 1)
        return applies * max(record.count - record.kept, 0)

    def _presence(self, model: ChainModel, instance: Instance) -> Linear:
        if self._state.is_present(instance):
            return ONE
        group = model.group_holding(instance)
        return group.count if group is not None and group.single is instance else ZERO
