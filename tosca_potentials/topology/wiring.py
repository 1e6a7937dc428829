"""Answers TOSCA paths from a run-time topology."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    PossibleTargets,
    RelationshipAt,
    Subject,
    Wiring,
    holder_of,
    node_of,
)
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.templates.entities import Group, NodeTemplate, RelationshipTemplate
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.expansion import Destination, OuterPath, mapped_properties
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.attributes import Attributes, StatefulPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.inventory import BoundInventory
from tosca_potentials.topology.state import StateHolder, state_holder
from tosca_potentials.values.data import UNSET, Value, dependencies_of
from tosca_potentials.values.scalars import Amount


class WiredPlan(StatefulPlan, Protocol):
    """The parts of a `BoundPlan` that paths are answered from."""

    instances: dict[str, BoundInstance]
    inventory: BoundInventory
    functions: Mapping[str, Callable[..., object]]
    file_paths: FilePaths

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
        """Returns how much of a capacity is taken. Until the plan is deployed, only what the inventory takes counts."""
        if (capability, name) not in self._allocated:
            topology, relationships = self._topology, self._relationships_into(capability)
            if relationships is None:
                return None
            capacity = read_path(topology.evaluator(self._service), capability, "get_property", name)
            self._allocated[capability, name] = sum(
                amount_of(topology.allocation(relationship).get(name, 0), capacity) or 0
                for relationship in relationships
                if topology.is_deployed or topology.inventory.is_certain(relationship.source)
            )
        return self._allocated[capability, name]

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        subject = self._made(subject)
        instance = instance_of(self._topology, self._service, subject)
        if instance is None and isinstance(subject, RelationshipAt) and self._topology.is_deployed:
            return {}
        if instance is None or not isinstance(subject, NodeAt | CapabilityAt | RelationshipAt):
            return super().state(subject)
        if instance.awaits_selection and not self._topology.is_deployed:
            return None
        return Attributes(self._topology, instance, subject)

    def holder(self, subject: Subject) -> StateHolder | None:
        """Returns what holds the state of a subject, or None if the topology has no such thing."""
        subject = self._made(subject)
        instance = instance_of(self._topology, self._service, subject)
        if instance is None or not isinstance(subject, NodeAt | CapabilityAt | RelationshipAt):
            return None
        return state_holder(instance, subject)

    def _made(self, subject: Subject) -> Subject:
        """Replaces a relationship template by the first relationship that is made from it. Other subjects stay as they are."""
        if not isinstance(subject, RelationshipAt) or subject.source or not subject.relationship:
            return subject
        first = self._first_of_template.get(subject.relationship.template)
        return first.subject() if first is not None and self._topology.is_deployed else subject

    @cached_property
    def _first_of_template(self) -> dict[str | None, BoundRelationship]:
        return {
            relationship.assignment.relationship.template: relationship
            for relationship in reversed(self._service.relationships)
            if relationship.assignment is not None and relationship.assignment.relationship.template
        }

    def artifact_file(self, node: NodeAt, name: str) -> Value:
        if not self._topology.is_deployed:
            return None
        template = node.template
        artifact = template.artifacts[name]
        if "file" in artifact.fields.computed:
            return self._topology.evaluator(self._service).read(node, artifact.fields, "file")
        return self._topology.file_paths.of_artifact(artifact, template.service.module.location)

    def operation_output(self, subject: Subject, interface: str, operation: str, name: str) -> Value:
        topology, subject = self._topology, self._made(subject)
        holder, defining = self.holder(subject), holder_of(subject)
        if not topology.is_deployed or holder is None or isinstance(holder, tuple):
            return None
        assert isinstance(defining, NodeTemplate | RelationshipTemplate | Group)
        if mapping := defining.interfaces[interface].operations[operation].outputs.get(name):
            return topology.evaluator(self._service).evaluate(mapping, subject)
        full_name = f"{interface}.{operation}"
        value = topology.state.outputs_of(holder).get(full_name, {}).get(name, UNSET)
        if topology.awaited is not None and (value is UNSET or (holder, full_name) in topology.awaited):
            return None
        return value

    def custom_function(self, name: str) -> Callable[..., object] | None:
        """Returns the orchestrator's function of a name. Steps that are only shown get none, as it may have an effect."""
        if self._topology.awaited is not None:
            return None
        functions = self._topology.functions
        return functions.get(name) or functions.get(name.rpartition(":")[2])

    @cached_property
    def open_mappings(self) -> dict[Destination, OuterPath]:
        """The properties of the substituted instance that the design cannot tell, by where they go in this service."""
        owner, offer = self._service.owner, self._service.offer
        if owner is None or offer is None:
            return {}
        inputs, outer_properties = self._service.analysis.service.inputs, owner.template.properties
        return {
            destination: path
            for path, destination in mapped_properties(offer, owner.template)
            if dependencies_of(
                inputs.get(destination) if isinstance(destination, str) else outer_properties.get(str(path[0]))
            )
        }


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
