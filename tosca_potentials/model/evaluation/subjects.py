"""What a TOSCA Path can stand on, and the wiring that leads from one such place to the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tosca_potentials.model.templates.entities import (
    Assignment,
    Capability,
    Group,
    NodeTemplate,
    Policy,
    RelationshipTemplate,
)
from tosca_potentials.values.data import Value
from tosca_potentials.values.scalars import Amount


class NodeAt(NamedTuple):
    """A template, or with an index one of its instances."""

    template: NodeTemplate
    number: int | None = None
    instance: object = None
    """In a run-time topology, the instance itself: inside substitutions, many have the same template and index."""


class CapabilityAt(NamedTuple):
    node: NodeAt
    capability: Capability


class RelationshipAt(NamedTuple):
    """A relationship. Its ends may be undecided."""

    source: NodeAt | None
    relationship: RelationshipTemplate | None
    assignment: Assignment | None = None
    target: CapabilityAt | None = None
    number: int | None = None


Subject = NodeAt | CapabilityAt | RelationshipAt | Group | Policy | None


class PossibleTargets(NamedTuple):
    """Where a relationship may lead. If it is not certain, one candidate of each type is enough to check names on."""

    candidates: Sequence[CapabilityAt]
    certain: bool = False
    same_node: bool = False
    """The candidates are capabilities of one node."""


class Wiring:
    """How nodes are connected. This one knows nothing; the matcher and a run-time topology know more."""

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt] | None:
        """In the order of their numbers. None while they are not known."""
        return None

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        """One link for each relationship, in order. None while their number is not known."""
        return None

    def incoming(self, capability: CapabilityAt) -> Sequence[RelationshipAt] | None:
        return None

    def choice(self, link: RelationshipAt) -> PossibleTargets:
        """For a link with no target."""
        return PossibleTargets(())

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        """The attribute values stored for a node, capability or relationship. None while it does not exist."""
        node = node_of(subject)
        return {} if isinstance(node, NodeAt) and node.template.existing else None

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """How much of a property is taken."""
        return None


def node_of(subject: Subject) -> Subject:
    """The node that has a capability, or that a relationship starts from. Any other subject stands for itself."""
    if isinstance(subject, CapabilityAt):
        return subject.node
    return subject.source if isinstance(subject, RelationshipAt) else subject


def holder_of(subject: Subject) -> NodeTemplate | Capability | RelationshipTemplate | Group | Policy | None:
    if isinstance(subject, NodeAt):
        return subject.template
    if isinstance(subject, CapabilityAt):
        return subject.capability
    return subject.relationship if isinstance(subject, RelationshipAt) else subject


def name_of(subject: Subject) -> str:
    if isinstance(subject, NodeAt):
        return subject.template.name
    if isinstance(subject, CapabilityAt):
        return f"{subject.node.template.name}.{subject.capability.name}"
    if isinstance(subject, RelationshipAt):
        if subject.source and subject.assignment:
            return f"{subject.source.template.name}.{subject.assignment.definition.name}"
        return (subject.relationship and subject.relationship.template) or "relationship"
    return subject.name if subject else "service"


def label_of(subject: Subject) -> str:
    kind = (
        "capability "
        if isinstance(subject, CapabilityAt)
        else "the relationship "
        if isinstance(subject, RelationshipAt)
        else ""
    )
    return f"{kind}'{name_of(subject)}'"
