"""The attributes of an instance, a capability or a relationship, as TOSCA paths read them in a topology."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, RelationshipAt
from tosca_potentials.model.templates.entities import NodeTemplate, Service, Substitution, ValueMapping
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.state import (
    StateHolder,
    StateSubject,
    StoredState,
    attribute_definitions,
    state_holder,
    value_holders,
)
from tosca_potentials.values.data import UNSET, Dependency, DependencyKind, Pending, Value


class StatefulPlan(Protocol):
    """The parts of a `BoundPlan` that attributes are read from."""

    state: StoredState
    is_deployed: bool
    awaited: Collection[tuple[StateHolder, str]] | None

    def evaluator(self, service: BoundService) -> Evaluator: ...


class Attributes(Mapping[str, Value]):
    """The attributes of one holder, each looked up when asked for. A name is absent where the template's value counts.

    The order is: what the plan stores, the state of the selected node, and the output that a substitution maps to it.
    """

    def __init__(self, topology: StatefulPlan, instance: BoundInstance, subject: StateSubject) -> None:
        self._topology = topology
        self._instance = instance
        self._subject = subject

    def __getitem__(self, name: str) -> Value:
        topology, instance = self._topology, self._instance
        holder = state_holder(instance, self._subject)
        if topology.awaited is not None and (holder, name) in topology.awaited:
            return self._pending(name)
        if holder is not None and name in (stored := topology.state.of(holder)):
            return stored[name]
        if instance.has_selected and not isinstance(self._subject, RelationshipAt):
            return self._of_selected_node()[name]
        if instance.inner is not None and (mapped := self._mapped_value(instance.inner, name)) is not UNSET:
            return mapped
        if self._is_stated(name):
            raise KeyError(name)
        if topology.is_deployed and holder is not None and (identity := _identity(holder, name)):
            return identity
        is_final = topology.awaited is None and (topology.is_deployed or instance.template.existing)
        if is_final:
            raise KeyError(name)
        return self._pending(name)

    def _pending(self, name: str) -> Pending:
        return Pending(None, (Dependency(DependencyKind.ATTRIBUTE, f"{self._instance.name}.{name}"),))

    def __iter__(self) -> Iterator[str]:
        definitions = attribute_definitions(self._instance, self._subject)
        return (name for name in dict.fromkeys(name for section in definitions for name in section) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _of_selected_node(self) -> Attributes:
        real, subject = self._instance.real, self._subject
        of_real = CapabilityAt(real.at, subject.capability) if isinstance(subject, CapabilityAt) else real.at
        return Attributes(self._topology, real, of_real)

    def _is_stated(self, name: str) -> bool:
        """True if the template assigns the attribute, or has a property that it reflects."""
        holders = value_holders(self._instance, self._subject)
        return any(
            name in holder.attributes.written or (name in holder.properties and name not in holder.attributes)
            for holder in holders
        )

    def _mapped_value(self, inner: BoundService, name: str) -> Value:
        """TOSCA 2.0 §15.3: returns the output of the substituting service that gives the attribute, or UNSET."""
        mappings = None if inner.expansion is None else inner.expansion.mappings
        for mapping in reversed(attribute_mappings(inner.analysis.service, mappings, self._instance.template)):
            *holder_path, mapped_name = mapping.path
            if mapped_name != name or holder_path not in self._holder_paths():
                continue
            value = self._inner_value(inner, mapping)
            if isinstance(self._subject, RelationshipAt) and "ALL" in holder_path and isinstance(value, tuple):
                number = self._subject.number or 0
                value = value[number] if number < len(value) else UNSET
            if value is not UNSET and value is not None:
                return value
        return UNSET

    def _holder_paths(self) -> list[list[str | int | None]]:
        """Returns the ways in which a mapping may name the subject."""
        subject = self._subject
        if isinstance(subject, CapabilityAt):
            return [["CAPABILITY", subject.capability.name]]
        if isinstance(subject, RelationshipAt) and subject.assignment is not None:
            return [["RELATIONSHIP", subject.assignment.definition.name, index] for index in (subject.number, "ALL")]
        return [[]]

    def _inner_value(self, inner: BoundService, mapping: ValueMapping) -> Value:
        evaluator, service = self._topology.evaluator(inner), inner.analysis.service
        if mapping.parameter is not None:
            return evaluator.read(None, service.outputs, mapping.parameter)
        if not mapping.inner:
            return UNSET
        template_name, *steps = mapping.inner
        instances = inner.templates[service.nodes[template_name]].instances
        return read_path(evaluator, instances[0].at, "get_attribute", *steps) if instances else UNSET


def attribute_mappings(
    inner: Service, mappings: Substitution | None, outer: NodeTemplate | None = None
) -> list[ValueMapping]:
    """Returns the attribute mappings of an inner service.

    Before 1.3 an output gives the attribute of its name. With `outer`, only the attributes of that template count.
    """
    if mappings is not None and mappings.attributes:
        return list(mappings.attributes)
    if not inner.module.dialect.substitutes_unasked:
        return []
    names = (name for name in inner.outputs.definitions if outer is None or name in outer.attributes.definitions)
    return [ValueMapping((name,), name) for name in names]


def _identity(holder: StateHolder, name: str) -> str | None:
    """Returns `tosca_id` or `tosca_name`, which the orchestrator is to provide (TOSCA 1.3 §5.7.1, §5.9.1)."""
    if isinstance(holder, tuple) or name not in ("tosca_id", "tosca_name"):
        return None
    if name == "tosca_id":
        return holder.name
    if isinstance(holder, BoundRelationship):
        template_name = holder.assignment.relationship.template if holder.assignment else None
        return template_name or holder.record.requirement
    return holder.template.name
