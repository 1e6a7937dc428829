"""The places that a TOSCA Path passes through (TOSCA 2.0 §10.3), and how one leads to the next.

A place is a subject: what SELF stands for there. Subjects are made and hashed for every candidate of every filter,
so they are named tuples, which do both in C.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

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
    """A node template or, with a number, its instance of that index."""

    template: NodeTemplate
    number: int | None = None
    instance: object = None
    """In a run-time topology, the instance itself: inside substitutions, many have the same template and index."""


class CapabilityAt(NamedTuple):
    """A capability of a node template or of an instance."""

    node: NodeAt
    capability: Capability


class RelationshipAt(NamedTuple):
    """A relationship. Its ends are None while they are undecided."""

    source: NodeAt | None
    relationship: RelationshipTemplate | None
    assignment: Assignment | None = None
    target: CapabilityAt | None = None
    number: int | None = None
    """Its index among the relationships of its requirement."""


Subject = NodeAt | CapabilityAt | RelationshipAt | Group | Policy | None
"""None is the service itself, as for its inputs and outputs."""

Holder = NodeTemplate | Capability | RelationshipTemplate | Group | Policy
"""The part of the design that has the properties of a subject."""


@frozen(eq=False, repr=False)
class PossibleTargets:
    """Where a relationship with no target yet may lead."""

    candidates: Sequence[CapabilityAt]
    """Unless the target is certain, one of each type is enough, as they serve only to check names."""
    certain: bool = False
    """There is only one target that it can have."""
    same_node: bool = False
    """All candidates are capabilities of one node."""


class Wiring:
    """Says how nodes are connected. This one knows nothing; the matcher and a run-time topology know more."""

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt] | None:
        """Returns the instances of a template in the order of their indexes, or None while they are not known."""
        return None

    def most_instances(self, template: NodeTemplate) -> int | None:
        """Returns how many instances a template can have at most, or None if no limit is known."""
        rules = template.service.counts.get(template, ())
        return min((rule.upper for rule in rules if rule.upper is not None), default=None)

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        """Returns the relationships of a requirement in order, or None while their number is not known."""
        return None

    def incoming(self, capability: CapabilityAt) -> Sequence[RelationshipAt] | None:
        """Returns the relationships that end at a capability, or None while they are not known."""
        return None

    def choice(self, relationship: RelationshipAt) -> PossibleTargets:
        """Returns where a relationship with no target may lead."""
        return PossibleTargets(())

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        """Returns the stored attribute values of a node, capability or relationship, or None while it does not exist."""
        node = node_of(subject)
        return {} if isinstance(node, NodeAt) and node.template.existing else None

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """Returns how much of a capability's property is allocated, or None while that is not known."""
        return None

    def artifact_file(self, node: NodeAt, name: str) -> Value:
        """Returns the path of a node's artifact, or None while that is not known."""
        return None

    def operation_output(self, subject: Subject, interface: str, operation: str, name: str) -> Value:
        """Returns an output of an operation: UNSET if the operation has given none, and None while that is not known."""
        return None

    def custom_function(self, name: str) -> Callable[..., object] | None:
        """Returns the orchestrator's implementation of a function that is not built in, if there is one."""
        return None


def node_of(subject: Subject) -> Subject:
    """Returns the node that has a capability, or that a relationship starts from. Any other subject is its own."""
    if isinstance(subject, CapabilityAt):
        return subject.node
    return subject.source if isinstance(subject, RelationshipAt) else subject


def holder_of(subject: Subject) -> Holder | None:
    """Returns the part of the design that has the properties of a subject."""
    if isinstance(subject, NodeAt):
        return subject.template
    if isinstance(subject, CapabilityAt):
        return subject.capability
    return subject.relationship if isinstance(subject, RelationshipAt) else subject


def name_of(subject: Subject) -> str:
    """Names a subject, as in `server`, `server.host` or `app.database`."""
    if isinstance(subject, NodeAt):
        return subject.template.name
    if isinstance(subject, CapabilityAt):
        return f"{subject.node.template.name}.{subject.capability.name}"
    if not isinstance(subject, RelationshipAt):
        return subject.name if subject else "service"
    if subject.source and subject.assignment:
        return f"{subject.source.template.name}.{subject.assignment.definition.name}"
    if subject.relationship and subject.relationship.template:
        return subject.relationship.template
    return "relationship"


def label_of(subject: Subject) -> str:
    """Names a subject in a message, with its kind unless it is a node, group or policy."""
    if isinstance(subject, CapabilityAt):
        return f"capability '{name_of(subject)}'"
    if isinstance(subject, RelationshipAt):
        return f"the relationship '{name_of(subject)}'"
    return f"'{name_of(subject)}'"
