"""How many instances of a template will enter each domain, as expressions over a model's flows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

from tosca_potentials.solver.cpsat.model import InstanceGroup, Model
from tosca_potentials.solver.cpsat.program import ONE, Linear, total
from tosca_potentials.solver.domains import Domain, DomainMap
from tosca_potentials.solver.elements import ITSELF, Instance, Template
from tosca_potentials.solver.state import Decision

Place = Hashable
"""A domain as a model knows it: a label, a group whose instances are each a domain, or None for no domain."""

_Step = tuple[bool, Place]
"""Whether a chain goes on from there, and the group that it has reached, or else its place."""


class Arrivals:
    """Follows the chains that a model has yet to decide, for one domain scheme."""

    def __init__(self, model: Model, domains: DomainMap) -> None:
        self._model = model
        self._domains = domains
        self._steps: dict[InstanceGroup, dict[_Step, Linear]] = {}
        self._by_template: dict[Template, dict[Place, Linear]] = {}
        self._guests: dict[Template, Counter[InstanceGroup]] = {}
        """The present instances whose chains end at the open decision of another."""
        for instance in dict.fromkeys(decision.instance for decision in model.state.pending):
            domain = domains.of(instance)
            if type(domain) is Decision and domain.instance is instance:
                for guest in domains.guests(instance):
                    if guest is not instance:
                        self._guests.setdefault(guest.template, Counter())[model.group_of(instance)] += 1

    def of(self, templates: Iterable[Template]) -> dict[Place, Linear]:
        """Returns how many instances of these templates enter each place, beyond those that are there now."""
        parts: dict[Place, list[Linear]] = {}
        for template in templates:
            if template not in self._by_template:
                self._by_template[template] = self._follow(template)
            for place, amount in self._by_template[template].items():
                parts.setdefault(place, []).append(amount)
        self._model.program.grow(len(parts))
        return {place: total(amounts) for place, amounts in parts.items()}

    def of_single(self, group: InstanceGroup) -> dict[Place, Linear]:
        """Returns, for a group of one instance that is present or new, whether it will be in each place."""
        self._model.program.grow(1)
        if group.present and group.template not in self._domains.onward:
            return {self.place(self._domains.of(group.present[0])): ONE}
        entering: dict[InstanceGroup, list[Linear]] = {}
        arrived: dict[Place, list[Linear]] = {}
        self._send(self._step_to(group), group.count, entering, arrived)
        return self._send_onward(entering, arrived, 1)

    def now(self, counts: Mapping[Domain, int]) -> Counter[Place]:
        """Returns a constraint's counts by place, without the provisional domains."""
        by_place: Counter[Place] = Counter()
        for domain, number in counts.items():
            if type(domain) is not Decision:
                by_place[self.place(domain)] += number
        return by_place

    def place(self, domain: Domain) -> Place:
        return self._model.group_of(domain) if isinstance(domain, Instance) else domain

    @staticmethod
    def size(place: Place) -> Linear:
        """Returns how many domains a place stands for."""
        return place.count if isinstance(place, InstanceGroup) else ONE

    @staticmethod
    def is_one_domain(place: Place) -> bool:
        return not isinstance(place, InstanceGroup) or place.most == 1

    def _follow(self, template: Template) -> dict[Place, Linear]:
        """Sends the instances of a template along the arcs, as a flow that is conserved at each group."""
        arrived: dict[Place, list[Linear]] = {}
        entering = {group: [Linear(number)] for group, number in self._guests.get(template, {}).items()}
        for group in self._model.groups(template):
            goes_on, reached = self._step_to(group)
            if goes_on and reached is group:
                for step, flow in self._steps_from(group).items():
                    self._send(step, flow, entering, arrived)
            elif not goes_on and group.new.terms:
                arrived.setdefault(reached, []).append(group.new)
        return self._send_onward(entering, arrived, self._model.program.upper(self._model.count(template)))

    def _send_onward(
        self, entering: dict[InstanceGroup, list[Linear]], arrived: dict[Place, list[Linear]], most: int
    ) -> dict[Place, Linear]:
        """Sends what enters some groups, which is `most` in all or less, to the ends of its chains."""
        leaving: dict[InstanceGroup, Linear] = {}
        while len(leaving) < len(entering):
            for group in [group for group in entering if group not in leaving]:
                parts = []
                for step, flow in self._steps_from(group).items():
                    parts.append(self._model.program.variable(0, most))
                    self._model.program.at_most(parts[-1], flow * most)
                    self._send(step, parts[-1], entering, arrived)
                leaving[group] = total(parts)
        for group, amounts in entering.items():
            self._model.program.equal(total(amounts), leaving[group])
        return {place: total(amounts) for place, amounts in arrived.items()}

    @staticmethod
    def _send(
        step: _Step, amount: Linear, entering: dict[InstanceGroup, list[Linear]], arrived: dict[Place, list[Linear]]
    ) -> None:
        goes_on, reached = step
        if goes_on:
            assert isinstance(reached, InstanceGroup)
            entering.setdefault(reached, []).append(amount)
        else:
            arrived.setdefault(reached, []).append(amount)

    def _step_to(self, group: InstanceGroup) -> _Step:
        """Returns where a chain is once it has reached a group."""
        domains = self._domains
        if group.template not in domains.onward:
            label = domains.scheme.label_of(group.template)
            return False, group if label is ITSELF or (label is None and domains.scheme.is_by_machine) else label
        if not group.present:
            return True, group
        domain = domains.of(group.present[0])
        if type(domain) is Decision:
            return True, self._model.group_of(domain.instance)
        return False, self.place(domain)

    def _steps_from(self, group: InstanceGroup) -> dict[_Step, Linear]:
        """Returns how many instances of a group take each next step. Those with no link end their chains."""
        if group not in self._steps:
            flows: dict[_Step, list[Linear]] = {}
            demands = self._domains.onward[group.template]
            arcs = self._model.open_arcs(group, demands) or []
            for arc in arcs:
                flows.setdefault(self._step_to(arc.target), []).append(arc.flow)
            if self._domains.may_end_at(group.template):
                unlinked = group.count - total(arc.flow for arc in arcs)
                end = group if self._domains.scheme.is_by_machine else None
                flows.setdefault((False, end), []).append(unlinked)
            self._steps[group] = {step: total(parts) for step, parts in flows.items()}
        return self._steps[group]


class ChainModel(Model):
    """A model that can also say in which domains its instances will be."""

    @cached_property
    def _arrivals(self) -> dict[DomainMap, Arrivals]:
        return {}

    def arrivals(self, domains: DomainMap) -> Arrivals:
        if domains not in self._arrivals:
            self._arrivals[domains] = Arrivals(self, domains)
        return self._arrivals[domains]
