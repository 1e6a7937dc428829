"""No capability gives more than it has, counted exactly."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate, chain
from typing import NamedTuple

from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import End, LiveLink, LiveNode
from tosca_potentials.topology.plans import Load
from tosca_potentials.topology.wiring import amount_of
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe
from tosca_potentials.values.scalars import Amount, Quantity


class Usage(NamedTuple):
    instance: str
    capability: str
    property: str | None
    amount: Amount
    total: Value

    def as_load(self) -> Load:
        """With the amount written as the capacity is."""
        return Load(self.instance, self.capability, self.property, written_like(self.total, self.amount), self.total)


def written_like(capacity: Value, amount: Amount) -> Value:
    if isinstance(capacity, Quantity):
        return capacity.units.quantity(amount, capacity)
    return int(amount) if amount == int(amount) else float(amount)


def check_capacity(topology: BoundPlan) -> list[Usage]:
    checker = Capacities(topology)
    guests: dict[LiveNode, dict[str, list[LiveLink]]] = {}
    for link in (link for level in topology.levels for link in level.links if link.target.inner):
        for node, name in topology.inner_ends(link):
            guests.setdefault(node.real, {}).setdefault(name, []).append(link)
            checker.entered[link, node.real] = node
    for node in dict.fromkeys(chain(topology.nodes.values(), topology.inventory.nodes.values())):
        if node.incoming or node in guests:
            by_capability = guests.get(node, {})
            for link in node.incoming:
                by_capability.setdefault(link.capability.name, []).append(link)
            for name, links in by_capability.items():
                if name in node.template.capabilities:
                    checker.check(node, node.template.capabilities[name], links)
    return checker.usages


class Capacities:
    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self.usages: list[Usage] = []
        self.entered: dict[tuple[LiveLink, LiveNode], LiveNode] = {}
        """For a relationship that a mapping leads to a node, the inner instance that is, or selects, that node."""
        self._common: dict[tuple[NodeTemplate, str, str], Value] = {}
        self._amounts: dict[tuple[Assignment | None, str], tuple[Mapping[str, Value], Amount | None]] = {}
        # A relationship that is handed down to inner nodes is made by them, and is not counted twice.
        self._handed_down: dict[LiveLink, set[str]] = {}
        for link in (link for level in topology.levels[1:] for link in level.links):
            origin = link.origin
            while origin is not None:
                self._handed_down.setdefault(origin, set()).update(topology.allocation(link))
                origin = origin.origin

    def limit(self, end: End, name: str | None) -> Amount | None:
        """Of a property, or with None of the relationships. None if there is no known limit."""
        capability = end.node.template.capabilities.get(end.capability)
        if capability is None:
            return None
        if name is None:
            return capability.occurrences.upper if capability.occurrences else None
        return amount_of(self._capacity(end.node, capability, name))

    def taken(self, link: LiveLink, end: End, name: str | None) -> Amount:
        """What a relationship would take of that limit."""
        if name is None:
            return int(link not in self._handed_down)
        allocation, capability = self._topology.allocation(link), end.node.template.capabilities.get(end.capability)
        if capability is None or name not in allocation or name in self._handed_down.get(link, ()):
            return 0
        return amount_of(allocation[name], self._capacity(end.node, capability, name)) or 0

    def check(self, node: LiveNode, capability: Capability, links: list[LiveLink]) -> None:
        upper = capability.occurrences.upper if capability.occurrences else None
        if upper is not None:
            made = [link for link in links if link not in self._handed_down]
            self.usages.append(Usage(node.name, capability.name, None, len(made), upper))
            if len(made) > upper:
                message = f"has {counted(len(made), 'relationship')}, but its occurrences allow {upper}"
                self._report(node, capability, message, made, made[upper:])
        takers: dict[str, list[tuple[LiveLink, Mapping[str, Value]]]] = {}
        for link in links:
            allocation = self._topology.allocation(link)
            for name in allocation:
                if name not in self._handed_down.get(link, ()):
                    takers.setdefault(name, []).append((link, allocation))
        for name, taking in takers.items():
            self._check_sum(node, capability, name, taking)

    def _check_sum(
        self, node: LiveNode, capability: Capability, name: str, taking: list[tuple[LiveLink, Mapping[str, Value]]]
    ) -> None:
        capacity = self._capacity(node, capability, name)
        if capacity is UNSET:
            # An inner capability need not repeat a limit that the substituted one states.
            taking = [each for each in taking if (each[0], node) not in self.entered]
        amounts = [self._amount(link, allocation, name, capacity) for link, allocation in taking]
        total, used = amount_of(capacity), sum(filter(None, amounts))
        if total is not None:
            self.usages.append(Usage(node.name, capability.name, name, used, capacity))
        links = [link for link, _ in taking]
        if capacity is UNSET:
            message = f"has no value for '{name}', so none of it can be allocated"
            self._report(node, capability, message, links, links)
        elif total is not None and used > total:
            message = (
                f"has {describe(capacity)} of '{name}', but {describe(self.usages[-1].as_load().used)} is allocated"
            )
            sums = accumulate(each or 0 for each in amounts)
            excess = [link for link, so_far in zip(links, sums, strict=True) if so_far > total]
            self._report(node, capability, message, links, excess)
        elif total is None or None in amounts:
            message = f"what is allocated of '{capability.name}.{name}' of '{node.template.name}' is not checked: an amount is not known"
            self._topology.faults.add("unverified", node.template.at, message)

    def _amount(self, link: LiveLink, allocation: Mapping[str, Value], name: str, capacity: Value) -> Amount | None:
        last = self._amounts.get((link.assignment, name))
        if last is None or last[0] is not allocation:
            last = self._amounts[link.assignment, name] = allocation, amount_of(allocation[name], capacity)
        return last[1]

    def _capacity(self, node: LiveNode, capability: Capability, name: str) -> Value:
        """An attribute overrides the property of its name."""
        wiring, subject = self._topology.wiring(node.level), CapabilityAt(node.at, capability)
        if name in node.record.capabilities.get(capability.name, {}).get("attributes", ()):
            return wiring.read(subject, "get_attribute", name)
        key = node.template, capability.name, name
        if key not in self._common:
            self._common[key] = wiring.read(CapabilityAt(NodeAt(node.template), capability), "get_property", name)
        return wiring.read(subject, "get_property", name) if dependencies_of(self._common[key]) else self._common[key]

    def _report(
        self, node: LiveNode, capability: Capability, message: str, links: list[LiveLink], excess: list[LiveLink]
    ) -> None:
        """An inventory that is overfull by itself is not the plan's fault."""
        planned = [link for link in links if not link.source.template.existing]
        if planned:
            hosts = (self.entered[link, node].name for link in planned if (link, node) in self.entered)
            self._topology.faults.add(
                "capacity-exceeded",
                self._topology.link_at(planned[-1], "target"),
                f"capability '{capability.name}' of '{node.name}' {message}",
                f"it is used by {quoted_list(dict.fromkeys(link.source.name for link in links))}",
                about=[*(link.source.name for link in planned[-len(excess) :]), *hosts],
            )
