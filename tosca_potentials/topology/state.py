"""The attribute values that a plan stores, read by their declared types."""

from __future__ import annotations

from collections.abc import Callable, Mapping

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


class StoredState:
    """The stored attributes of each instance, capability and relationship, typed when they are first asked for.

    The dictionaries that it returns are the state itself: to set an attribute, assign to one, and then call
    `BoundPlan.forget_computed_values`. A value with a mistake is INVALID, and a null is not there.
    """

    def __init__(self, places: PlanFindings, evaluator_of: Callable[[BoundService], Evaluator]) -> None:
        self._places = places
        self._evaluator_of = evaluator_of
        self._values: dict[object, dict[str, Value]] = {}
        self.findings = Findings()
        """What is wrong with the stored values that have been read."""

    def of_instance(self, instance: BoundInstance) -> dict[str, Value]:
        if instance not in self._values:
            self._values[instance] = {}
            if stored := instance.record.attributes:
                at = self._places.at_instance(instance, "attributes")
                self._values[instance].update(self.typed(stored, instance, instance.at, f"'{instance.name}'", at))
        return self._values[instance]

    def of_capability(self, instance: BoundInstance, capability: Capability) -> dict[str, Value]:
        key = instance, capability.name
        if key not in self._values:
            self._values[key] = {}
            if stored := instance.record.capabilities.get(capability.name, {}).get("attributes"):
                at = self._places.at_instance(instance, "capabilities", capability.name, "attributes")
                owner = f"capability '{capability.name}' of '{instance.name}'"
                self._values[key].update(self.typed(stored, instance, CapabilityAt(instance.at, capability), owner, at))
        return self._values[key]

    def of_relationship(self, relationship: BoundRelationship) -> dict[str, Value]:
        if relationship not in self._values:
            self._values[relationship] = {}
            if stored := relationship.record.attributes:
                at = self._places.at_relationship(relationship, "attributes")
                owner = f"the relationship for {relationship.label}"
                typed = self.typed(stored, relationship.source, relationship.subject(), owner, at)
                self._values[relationship].update(typed)
        return self._values[relationship]

    def typed(
        self, values: Mapping[str, Value], instance: BoundInstance, subject: StateSubject, owner: str, at: Span
    ) -> dict[str, Value]:
        """Checks attribute values against the definitions of their subject, which messages call `owner`."""
        definitions = attribute_definitions(instance, subject)
        typed = {}
        for name, value in values.items():
            value_at = at.inside(name) if isinstance(at, DataSpan) else at
            definition = next((section[name] for section in definitions if name in section), None)
            if definition is None:
                message = f"{owner} has no attribute '{name}'"
                self.findings.unknown("unknown-attribute", value_at, message, name, JoinedNames(*definitions))
            elif value is not None:
                label = f"attribute '{name}' of {owner}"
                typed[name] = self._typed_value(value, definition.schema, instance, subject, label, value_at)
        return typed

    def _typed_value(
        self, value: Value, schema: Schema, instance: BoundInstance, subject: StateSubject, label: str, at: Span
    ) -> Value:
        shared = self._evaluator_of(instance.service)
        evaluator = Evaluator(shared.service, shared.wiring, Findings(), shared.modules)
        typed = evaluator.typed(as_tree(value, at), schema, subject, label)
        evaluator.run_late_checks()
        for finding in evaluator.findings:
            if finding.code in _FORGIVEN_IN_TEMPLATES:
                self.findings.add("wrong-type", finding.at, f"{label} does not fit type '{schema.type.name}'")
                typed = INVALID
            elif finding.is_mistake:
                self.findings.keep(finding)
                typed = INVALID
        return typed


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
