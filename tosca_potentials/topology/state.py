"""The run-time state of a topology: what its plan stores, read by the declared types, and what has been set since."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Capability, Group, NodeTemplate, RelationshipTemplate
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.plan_findings import PlanFindings
from tosca_potentials.values.data import INVALID, Value
from tosca_potentials.values.data_files import DataSpan
from tosca_potentials.values.schemas import Schema
from tosca_potentials.values.type_checking import as_tree

# What is forgiven in a template is a wrong value when a program stored it.
_FORGIVEN_IN_TEMPLATES = ("number-as-string", "quoted-value", "loose-boolean")

StateSubject = NodeAt | CapabilityAt | RelationshipAt
StateHolder = BoundInstance | tuple[BoundInstance, str] | BoundRelationship
"""What a plan stores values for: an instance, an instance's capability of that name, or a relationship."""


class StoredState:
    """The run-time state of each instance, capability and relationship. Attributes are typed when first asked for.

    The dictionaries that it returns are the state itself: to set an attribute, assign to one, and then call
    `BoundPlan.forget_computed_values`. A value with a mistake is INVALID, and a null is not there.
    """

    def __init__(self, places: PlanFindings, evaluator_of: Callable[[BoundService], Evaluator]) -> None:
        self._places = places
        self._evaluator_of = evaluator_of
        self.attributes: dict[StateHolder, dict[str, Value]] = {}
        """Of the holders that have been asked for."""
        self.operation_outputs: dict[BoundInstance | BoundRelationship, Mapping[str, Mapping[str, Value]]] = {}
        """Where they differ from what the plan stores."""
        self.function_results: dict[StateHolder, dict[str, Value]] = {}
        """The properties that custom functions have given. They keep the value that they first had."""
        self.findings = Findings()
        """What is wrong with the stored values that have been read."""

    def of(self, holder: StateHolder) -> dict[str, Value]:
        """Returns the stored attributes of an instance, capability or relationship."""
        attributes = self.attributes.get(holder)
        if attributes is None:
            attributes = self.attributes[holder] = {}
            if stored := stated_values(holder, "attributes"):
                attributes.update(self.typed(stored, holder, self._place_of(holder), self.findings))
        return attributes

    def outputs_of(self, holder: BoundInstance | BoundRelationship) -> Mapping[str, Mapping[str, Value]]:
        """Returns, by operation, the outputs that are mapped to no attribute."""
        return self.operation_outputs.get(holder, holder.record.operation_outputs)

    def _place_of(self, holder: StateHolder) -> Span:
        if isinstance(holder, BoundInstance):
            return self._places.at_instance(holder, "attributes")
        if isinstance(holder, BoundRelationship):
            return self._places.at_relationship(holder, "attributes")
        instance, capability = holder
        return self._places.at_instance(instance, "capabilities", capability, "attributes")

    def typed(self, values: Mapping[str, Value], holder: StateHolder, at: Span, findings: Findings) -> dict[str, Value]:
        """Checks attribute values against their definitions."""
        instance, subject = instance_and_subject(holder)
        definitions, owner = attribute_definitions(instance, subject), label_of_holder(holder)
        typed = {}
        for name, value in values.items():
            value_at = at.inside(name) if isinstance(at, DataSpan) else at
            definition = next((section[name] for section in definitions if name in section), None)
            if definition is None:
                message = f"{owner} has no attribute '{name}'"
                findings.unknown("unknown-attribute", value_at, message, name, JoinedNames(*definitions))
            elif value is not None:
                label = f"attribute '{name}' of {owner}"
                typed[name] = self.typed_value(value, definition.schema, holder, label, value_at, findings)
        return typed

    def typed_value(
        self, value: Value, schema: Schema, holder: StateHolder, label: str, at: Span, findings: Findings
    ) -> Value:
        """Returns a value that a program gave in its declared type, or INVALID after reporting why it has none."""
        instance, subject = instance_and_subject(holder)
        shared = self._evaluator_of(instance.service)
        evaluator = Evaluator(shared.service, shared.wiring, Findings(), shared.modules)
        typed = evaluator.typed(as_tree(value, at), schema, subject, label)
        evaluator.run_late_checks()
        for finding in evaluator.findings:
            if finding.code in _FORGIVEN_IN_TEMPLATES:
                findings.add("wrong-type", finding.at, f"{label} does not fit type '{schema.type.name}'")
                typed = INVALID
            elif finding.is_mistake:
                findings.keep(finding)
                typed = INVALID
        return typed


def state_holder(instance: BoundInstance, subject: StateSubject) -> StateHolder | None:
    """Returns what holds the state of an instance, or of its capability or relationship, as a path has reached it.

    That is None for a relationship that is not made.
    """
    if isinstance(subject, NodeAt):
        return instance
    if isinstance(subject, CapabilityAt):
        return instance, subject.capability.name
    if subject.assignment is None or subject.number is None:
        return None
    relationships = instance.real.outgoing.get(subject.assignment.definition.name, [])
    return relationships[subject.number] if subject.number < len(relationships) else None


def instance_and_subject(holder: StateHolder) -> tuple[BoundInstance, StateSubject]:
    """Returns the instance that a holder belongs to, and the holder as paths see it."""
    if isinstance(holder, BoundInstance):
        return holder, holder.at
    if isinstance(holder, BoundRelationship):
        return holder.source, holder.subject()
    instance, capability = holder
    return instance, CapabilityAt(instance.at, instance.at.template.capabilities[capability])


def stated_values(holder: StateHolder, section: Literal["attributes", "properties"]) -> Mapping[str, Value]:
    """Returns what the plan itself states for a holder, without regard to types."""
    if isinstance(holder, tuple):
        instance, capability = holder
        return instance.record.capabilities.get(capability, {}).get(section, {})
    return holder.record.attributes if section == "attributes" else holder.record.properties


def label_of_holder(holder: StateHolder) -> str:
    """Returns what messages call a holder."""
    if isinstance(holder, BoundInstance):
        return f"'{holder.name}'"
    if isinstance(holder, BoundRelationship):
        return f"the relationship for {holder.label}"
    instance, capability = holder
    return f"capability '{capability}' of '{instance.name}'"


def value_holders(
    instance: BoundInstance, subject: StateSubject
) -> list[NodeTemplate | Group | Capability | RelationshipTemplate]:
    """Returns what defines the values of an instance, or of its capability or relationship. A node has its groups' too."""
    if isinstance(subject, NodeAt):
        return [subject.template, *instance.template.service.groups_of(instance.template)]
    if isinstance(subject, CapabilityAt):
        return [subject.capability]
    return [subject.relationship] if subject.relationship else []


def attribute_definitions(instance: BoundInstance, subject: StateSubject) -> list[Definitions]:
    """Returns the definitions in the order in which they count. TOSCA 2.0 §9.5: every property is an attribute too."""
    holders = value_holders(instance, subject)
    return [values.definitions for holder in holders for values in (holder.attributes, holder.properties)]
