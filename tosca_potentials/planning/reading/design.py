# mypy: ignore-errors
"""Ties the families, ports and demands of a problem to the templates that they come from."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import NamedTuple

from attrs import evolve

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.planning.reading.counts import Counts
from tosca_potentials.planning.reading.existing import Existing, Taken
from tosca_potentials.planning.reading.history import History, Identity
from tosca_potentials.planning.reading.values import ValueReader
from tosca_potentials.planning.search.problem import Cause, Demand, Family, Kind, Limit, Objective, Port, Resource
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.values.data import UNSET, Value
from tosca_potentials.values.scalars import Amount


class Origin(NamedTuple):
    assignment: Assignment
    allocation: Mapping[str, Value]
    allocation_at: Mapping[Port, Mapping[str, Value]] | None = None
    """Where it depends on the target."""


class Design:
    def __init__(
        self, analysis: Analysis, objective: Objective, on_demand: bool, history: History, taken: Taken, room: int
    ) -> None:
        self.analysis = analysis
        self.objective = objective
        self.history = history
        self.values = ValueReader(analysis)
        self.counts = Counts(analysis, self.values, history, on_demand, room)
        self.values.stop_at_mistakes()
        self.existing = Existing(analysis, self.values, history, taken, room)
        self._templates = {family: template for template, family in self.counts.families.items()}
        self.allocated = {name: None for assignment in analysis.matcher.matches for name in assignment.allocation}
        rules = old_rules(analysis.rules)
        read = [rule.property for rule in rules.domains] + [rule.property for rule in rules.costs]
        self.counts.add_kinds({"traits", *self.allocated, *filter(None, read)})
        self.origins: dict[Demand, Origin] = {}
        self._capacities: dict[tuple[Port, str], Value] = {}
        self.open: dict[Kind, list[str]] = {}
        """The requirements that someone else is to fill."""
        self._causes: dict[tuple[NodeTemplate, str, Resource], Cause] = {}

    def template(self, family: Family) -> NodeTemplate:
        return self.existing.templates[family] if family.existing else self._templates[family]

    def at(self, kind: Kind) -> NodeAt:
        return NodeAt(self.template(kind.family), kind.index)

    def as_made(self, kind: Kind) -> NodeAt:
        """For reading values: an instance that could be selected, but is created, has its template's defaults."""
        template = self.template(kind.family)
        is_created = not kind.selects and (kind.family.has_variants or "create" in template.directives)
        return NodeAt(evolve(template, directives=()) if is_created else template, kind.index)

    def families(self, template: NodeTemplate) -> Collection[Family]:
        return self.existing.families(template) if template.existing else (self.counts.families[template],)

    def all_families(self) -> list[Family]:
        return [*self._templates, *self.existing.templates]

    def family_of(self, identity: Identity) -> Family | None:
        """None if there can be no such instance."""
        template = self.analysis.service.nodes.get(identity[0])
        if template is None:
            return self.existing.family_of(identity)
        family = self.counts.families[template]
        place = bisect_left(family.listed, identity[1])
        is_listed = place < len(family.listed) and family.listed[place] == identity[1]
        return family if is_listed and family.range().upper != 0 and family.kinds_at(identity[1]) else None

    def is_unselected(self, kind: Kind) -> bool:
        """It stands for an existing node, and there is no inventory to take one from."""
        directives = self.template(kind.family).directives
        return "select" in directives and "create" not in directives and not kind.selects

    def port(self, kind: Kind, name: str) -> Port:
        if name not in kind.ports:
            limits: dict[Resource, Limit] = {}
            kind.ports[name] = Port(kind, name, limits)
            if not kind.selects and name in self.template(kind.family).capabilities:
                self._limit(kind.ports[name], limits)
        return kind.ports[name]

    def capacity(self, port: Port, resource: Resource) -> Value:
        """As it is written, before anything is taken."""
        if resource is not None:
            return self._capacities.get((port, resource), UNSET)
        occurrences = self.template(port.kind.family).capabilities[port.name].occurrences
        return UNSET if occurrences is None or occurrences.upper is None else occurrences.upper

    def _limit(self, port: Port, limits: dict[Resource, Limit]) -> None:
        node = self.at(port.kind)
        template, capability = node.template, node.template.capabilities[port.name]
        made = CapabilityAt(self.as_made(port.kind), capability)
        amounts: dict[Resource, Amount] = {}
        if (most := self.capacity(port, None)) is not UNSET:
            amounts[None] = most
        for name in filter(capability.properties.definitions.__contains__, self.allocated):
            capacity = self._capacities[port, name] = self.values.property(made, name)
            if (amount := amount_of(capacity)) is not None or (capacity is UNSET and not self.is_unselected(port.kind)):
                amounts[name] = amount or 0
        used = self.existing.used_of(template.name, node.number, port.name)
        for resource, amount in amounts.items():
            key = template, port.name, resource
            if key not in self._causes:
                written = resource and (
                    capability.attributes.written.get(resource) or capability.properties.written.get(resource)
                )
                at = written.key_at if written else template.at if resource else capability.definition.at
                self._causes[key] = Cause("capacity", ".".join(filter(None, (template.name, port.name, resource))), at)
            limits[resource] = Limit(max(amount - used.get(resource, 0), 0), self._causes[key])
