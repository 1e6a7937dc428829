"""Instances and relationships, each with what it is an instance of."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.expansion import ExpandedOffer
from tosca_potentials.topology.plans import Instance, Relationship
from tosca_potentials.values.schemas import EMPTY_MAP


class Level:
    """The instances of one service: the outermost, one that substitutes an instance, or a file of the inventory."""

    def __init__(
        self, analysis: Analysis, owner: LiveNode | None = None, expansion: ExpandedOffer | None = None
    ) -> None:
        self.analysis = analysis
        self.service = analysis.service
        self.owner = owner
        self.expansion = expansion
        self.prefix = f"{owner.name}/" if owner else ""
        self.template_prefix = f"{owner.record.template}/" if owner else ""
        self.nodes: dict[NodeTemplate, list[LiveNode]] = {}
        """In the order of their indexes."""
        self.links: list[LiveLink] = []

    @cached_property
    def by_subject(self) -> dict[NodeAt, LiveNode]:
        return {node.at: node for node in self.all_nodes()}

    def all_nodes(self) -> Iterator[LiveNode]:
        return (node for nodes in self.nodes.values() for node in nodes)

    def outwards(self) -> Iterator[Level]:
        """This level, then those around it."""
        level: Level | None = self
        while level is not None:
            yield level
            level = level.owner.level if level.owner else None


class LiveNode:
    __slots__ = ("at", "incoming", "inner", "level", "links", "name", "real", "record", "template")

    def __init__(self, record: Instance, template: NodeTemplate, level: Level) -> None:
        self.name = record.name
        self.record = record
        self.template = template
        self.level = level
        self.at = NodeAt(template, record.index)
        self.real = self
        """The node that it is: for a selected instance, the one that it stands for."""
        self.links: Mapping[str, list[LiveLink]] = {} if template.requirements else EMPTY_MAP
        self.incoming: list[LiveLink] = []
        """Also those that lead to instances that stand for it."""
        self.inner: Level | None = None

    @property
    def is_unselected(self) -> bool:
        """It stands for a node that someone else is to select."""
        directives = self.template.directives
        return self.real is self and "select" in directives and "create" not in directives

    def links_of(self, requirement: str) -> Sequence[LiveLink]:
        return self.links.get(requirement) or self.real.links.get(requirement, ())


class End(NamedTuple):
    node: LiveNode
    capability: str


class LiveLink:
    __slots__ = ("assignment", "capability", "choices", "number", "origin", "position", "record", "source", "target")

    def __init__(
        self,
        record: Relationship,
        position: int | None,
        source: LiveNode,
        target: LiveNode,
        choices: Sequence[Capability],
    ) -> None:
        self.record = record
        self.position = position
        """In the plan. None for one that only the inventory states."""
        self.source = source
        self.target = target
        self.choices = choices
        """The capabilities that it may end on, as far as the plan says."""
        self.capability = choices[0]
        self.assignment: Assignment | None = None
        """None if no assignment asks for it."""
        self.number = 0
        self.origin: LiveLink | None = None
        """The relationship of the substituted node whose target it was given."""

    @property
    def label(self) -> str:
        return f"requirement '{self.record.requirement}' of '{self.source.name}'"

    def subject(self, assignment: Assignment | None = None, capability: Capability | None = None) -> RelationshipAt:
        """As paths see it, or as they would if it were made for that assignment."""
        assignment, target = assignment or self.assignment, self.target
        capability = capability or self.capability
        end = CapabilityAt(target.at, target.at.template.capabilities.get(capability.name, capability))
        return RelationshipAt(
            self.source.at, assignment.relationship if assignment else None, assignment, end, self.number
        )
