"""Answers TOSCA paths from a run-time topology."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    PossibleTargets,
    RelationshipAt,
    Subject,
    Wiring,
    node_of,
)
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.lookup import read_value
from tosca_potentials.potentials.wishes import wishes_of
from tosca_potentials.topology.attributes import Attributes, StatefulPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.inventory import BoundInventory
from tosca_potentials.values.data import UNSET, Value
from tosca_potentials.values.scalars import Amount


class WiredPlan(StatefulPlan, Protocol):
    """The parts of a `BoundPlan` that paths are answered from."""

    instances: dict[str, BoundInstance]
    inventory: BoundInventory

    def allocation(self, relationship: BoundRelationship) -> Mapping[str, Value]: ...


def instance_of(topology: WiredPlan, service: BoundService, subject: Subject) -> BoundInstance | None:
    """Returns the instance that a subject is, has as a capability, or starts from. None for a template or a group."""
    node = node_of(subject)
    if not isinstance(node, NodeAt):
        return None
    if isinstance(node.instance, BoundInstance):
        return node.instance
    if node.number is None:
        return None
    if node.template.existing:
        return topology.inventory.instance_at(node)
    instance = topology.instances.get(service.prefix + instance_name(node.template.name, node.number))
    return instance if instance is not None and instance.template is node.template else None


class TopologyWiring(Wiring):
    """How the instances of a plan are connected, for the paths that are written in one of its services."""

    def __init__(self, topology: WiredPlan, service: BoundService) -> None:
        self._topology = topology
        self._service = service
        self._design = service.analysis.matcher
        self._outgoing: dict[tuple[BoundInstance, str], list[RelationshipAt]] = {}
        self._allocated: dict[tuple[CapabilityAt, str], Amount] = {}

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt]:
        bound_template = self._service.templates.get(template)
        return () if bound_template is None else _Subjects(bound_template.instances)

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        instance = instance_of(self._topology, self._service, node)
        if instance is None or instance.awaits_selection:
            return self._design.outgoing(node, requirement)
        real = instance.real
        relationships = real.outgoing.get(requirement, ())
        if not relationships and requirement in real.template.requirements:
            matches = real.service.analysis.matcher.matches
            if any(matches[assignment].open for assignment in real.template.requirements[requirement].assignments):
                return None
        key = real, requirement
        if key not in self._outgoing:
            self._outgoing[key] = [relationship.subject() for relationship in relationships]
        return self._outgoing[key]

    def incoming(self, capability: CapabilityAt) -> Sequence[RelationshipAt] | None:
        relationships = self._relationships_into(capability)
        return None if relationships is None else [relationship.subject() for relationship in relationships]

    def _relationships_into(self, capability: CapabilityAt) -> list[BoundRelationship] | None:
        instance = instance_of(self._topology, self._service, capability)
        if instance is None:
            return None
        wanted = instance.real, capability.capability.name
        return [
            relationship
            for relationship in dict.fromkeys(instance.real.incoming)
            if any((end.real, end_capability.name) == wanted for end, end_capability in relationship.ends())
        ]

    def choice(self, relationship: RelationshipAt) -> PossibleTargets:
        source = relationship.source.template if relationship.source else None
        is_known = relationship.assignment in self._design.matches or source in self._design.inventory_nodes
        return self._design.choice(relationship) if is_known else PossibleTargets(())

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """Until the plan is deployed, only what the inventory itself takes counts as allocated."""
        if (capability, name) not in self._allocated:
            topology, relationships = self._topology, self._relationships_into(capability)
            if relationships is None:
                return None
            capacity = read_value(topology.evaluator(self._service), capability, "get_property", name)
            self._allocated[capability, name] = sum(
                amount_of(topology.allocation(relationship).get(name, 0), capacity) or 0
                for relationship in relationships
                if topology.is_deployed or topology.inventory.is_certain(relationship.source)
            )
        return self._allocated[capability, name]

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        instance = instance_of(self._topology, self._service, subject)
        if instance is None or not isinstance(subject, NodeAt | CapabilityAt | RelationshipAt):
            return super().state(subject)
        if instance.awaits_selection and not self._topology.is_deployed:
            return None
        return Attributes(self._topology, instance, subject)


class _Subjects(Sequence[NodeAt]):
    """Instances as paths see them, without a copy of their list."""

    def __init__(self, instances: Sequence[BoundInstance]) -> None:
        self._instances = instances

    def __len__(self) -> int:
        return len(self._instances)

    def __getitem__(self, position: int | slice) -> Any:
        if isinstance(position, slice):
            return [instance.at for instance in self._instances[position]]
        return self._instances[position].at


class TopologyEvaluator(Evaluator):
    """Evaluates the expressions of one service over a topology. Each value is worked out in the service that states it."""

    def __init__(self, topology: WiredPlan, service: BoundService) -> None:
        analysis = service.analysis
        super().__init__(analysis.service, TopologyWiring(topology, service), Findings(), analysis.context.modules)
        self._topology = topology
        self._bound_service = service

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        if not values.computed and name in values.resolved:
            return values.resolved[name]
        instance = instance_of(self._topology, self._bound_service, subject)
        if instance is not None and instance.has_selected and isinstance(subject, NodeAt):
            value = self._topology.evaluator(instance.real.service).read(instance.real.at, values, name)
            if value is UNSET and values is instance.real.template.properties:
                # A wish is a value of the template that selects, and not of the node.
                return next((wish.wanted for wish in wishes_of(instance.template) if wish.name == name), UNSET)
            return value
        if instance is None or instance.service is self._bound_service:
            return super().read(subject, values, name)
        return self._topology.evaluator(instance.service).read(subject, values, name)
