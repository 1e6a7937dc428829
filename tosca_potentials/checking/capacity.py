"""No capability gives more than it has, counted exactly."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from attrs import frozen

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import Assignment, Capability
from tosca_potentials.policies.amounts import amount_of, written_like
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.plans import Load
from tosca_potentials.values.data import UNSET, Value, describe
from tosca_potentials.values.scalars import Amount


@frozen
class Usage:
    """What is taken of one capacity, as an exact amount. `property` is None for the capability's `occurrences`."""

    instance: str
    capability: str
    property: str | None
    amount: Amount
    total: Value
    takers: Sequence[BoundRelationship] = ()
    shares: Sequence[Amount | None] = ()
    """What each of the takers takes, where that is known."""

    def as_load(self) -> Load:
        """Returns it as a plan states it, with the amount in the unit of the capacity."""
        return Load(self.instance, self.capability, self.property, written_like(self.total, self.amount), self.total)


def check_capacity(context: CheckContext) -> list[Usage]:
    """Checks each capability that a relationship ends on, and returns what is taken of them."""
    topology = context.topology
    checker = _CapacityChecker(context)
    for instance in topology.all_instances():
        if instance.incoming:
            for name, relationships in _incoming_by_capability(instance).items():
                if name in instance.template.capabilities:
                    checker.check(instance, instance.template.capabilities[name], relationships)
    return checker.usages


def capacity_of(topology: BoundPlan, instance: BoundInstance, capability: Capability, name: str) -> Value:
    """Returns a property of a capability. A stored attribute overrides it, as does that of an existing node."""
    value = topology.state.of((instance, capability.name)).get(name, UNSET)
    evaluator = topology.evaluator(instance.service)
    if value is UNSET and instance.template.existing:
        value = evaluator.read(instance.at, capability.attributes, name)
    return evaluator.read(instance.at, capability.properties, name) if value is UNSET else value


def _incoming_by_capability(instance: BoundInstance) -> dict[str, list[BoundRelationship]]:
    by_capability = defaultdict(list)
    for relationship in dict.fromkeys(instance.incoming):
        if not relationship.inner_ends:
            by_capability[relationship.capability.name].append(relationship)
            continue
        for name in {capability.name for end, capability in relationship.ends() if end.real is instance}:
            by_capability[name].append(relationship)
    return by_capability


class _CapacityChecker:
    """Adds up the relationships into one capability of one instance at a time."""

    def __init__(self, context: CheckContext) -> None:
        self._topology = context.topology
        self._findings = context.findings
        self.usages: list[Usage] = []
        self._last_amount: dict[tuple[Assignment | None, str], tuple[Mapping[str, Value], Amount | None]] = {}
        self._replaced = _replaced_by_inner_relationships(context.topology)

    def check(self, instance: BoundInstance, capability: Capability, relationships: list[BoundRelationship]) -> None:
        if capability.occurrences is not None and capability.occurrences.upper is not None:
            made = [relationship for relationship in relationships if relationship not in self._replaced]
            self._check_occurrences(instance, capability, capability.occurrences.upper, made)
        takers: dict[str, dict[BoundRelationship, Mapping[str, Value]]] = defaultdict(dict)
        for relationship in relationships:
            allocation = self._topology.allocation(relationship)
            replaced = self._replaced.get(relationship, ())
            for name in allocation:
                if name not in replaced:
                    takers[name][relationship] = allocation
        for name, allocations in takers.items():
            self._check_allocations(instance, capability, name, allocations)

    def _check_occurrences(
        self, instance: BoundInstance, capability: Capability, most: int, relationships: list[BoundRelationship]
    ) -> None:
        shares = [1] * len(relationships)
        self.usages.append(Usage(instance.name, capability.name, None, len(relationships), most, relationships, shares))
        if len(relationships) > most:
            problem = f"has {counted(len(relationships), 'relationship')}, but its occurrences allow {most}"
            self._report(instance, capability, problem, relationships)

    def _check_allocations(
        self,
        instance: BoundInstance,
        capability: Capability,
        name: str,
        allocations: dict[BoundRelationship, Mapping[str, Value]],
    ) -> None:
        capacity = capacity_of(self._topology, instance, capability, name)
        if capacity is UNSET and not instance.awaits_selection:
            unbounded = [relationship for relationship in allocations if not self._has_any_capacity(relationship, name)]
            self._report(instance, capability, f"has no value for '{name}', so none of it can be allocated", unbounded)
            return
        amounts = [self._amount(taker, allocation, name, capacity) for taker, allocation in allocations.items()]
        total, used = amount_of(capacity), sum(filter(None, amounts))
        if total is not None:
            self.usages.append(Usage(instance.name, capability.name, name, used, capacity, list(allocations), amounts))
        if total is not None and used > total:
            problem = f"has {describe(capacity)} of '{name}', but {describe(written_like(capacity, used))} is allocated"
            self._report(instance, capability, problem, list(allocations))
        elif total is None or None in amounts:
            label = f"'{capability.name}.{name}' of '{instance.template.name}'"
            message = f"what is allocated of {label} is not checked: an amount is not known"
            self._findings.add("unverified", instance.template.at, message)

    def _has_any_capacity(self, relationship: BoundRelationship, name: str) -> bool:
        """Whether any end of a relationship states a capacity: the substituted instance, or one inside it."""
        ends = [
            (end.real, end.real.template.capabilities.get(capability.name)) for end, capability in relationship.ends()
        ]
        return any(
            capability and capacity_of(self._topology, end, capability, name) is not UNSET for end, capability in ends
        )

    def _amount(
        self, relationship: BoundRelationship, allocation: Mapping[str, Value], name: str, capacity: Value
    ) -> Amount | None:
        """Returns one amount of an allocation. Most relationships of an assignment share one, which is read once."""
        key = relationship.assignment, name
        last = self._last_amount.get(key)
        if last is None or last[0] is not allocation:
            last = self._last_amount[key] = allocation, amount_of(allocation[name], capacity)
        return last[1]

    def _report(
        self, instance: BoundInstance, capability: Capability, problem: str, relationships: list[BoundRelationship]
    ) -> None:
        """Reports a capacity that is exceeded, unless the inventory is overfull by itself."""
        is_certain = self._topology.inventory.is_certain
        planned = [relationship for relationship in relationships if not is_certain(relationship.source)]
        if planned:
            self._findings.add(
                "capacity-exceeded",
                self._findings.at_relationship(planned[-1], "target"),
                f"capability '{capability.name}' of '{instance.name}' {problem}",
                f"it is used by {quoted_list(dict.fromkeys(relationship.source.name for relationship in relationships))}",
            )


def _replaced_by_inner_relationships(topology: BoundPlan) -> dict[BoundRelationship, set[str]]:
    """Returns the relationships that are handed down, each with the properties that the inner ones allocate in its place."""
    replaced: dict[BoundRelationship, set[str]] = {}
    for service in reversed(topology.services):
        if service.owner is None:
            continue
        for relationship in service.relationships:
            if relationship.origin is not None:
                names = replaced.setdefault(relationship.origin, set())
                names.update(topology.allocation(relationship), replaced.get(relationship, ()))
    return replaced
