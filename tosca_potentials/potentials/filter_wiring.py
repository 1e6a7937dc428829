"""What a filter knows at design time that other expressions do not: stated attributes, and free capacity."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    PossibleTargets,
    RelationshipAt,
    Subject,
    Wiring,
    name_of,
)
from tosca_potentials.model.templates.entities import Capability, Group, NodeTemplate
from tosca_potentials.values.data import Dependency, DependencyKind, Pending, Value
from tosca_potentials.values.scalars import Amount


class FilterWiring(Wiring):
    """The wiring of a design, as its filters see it.

    An attribute is *stated* if the template assigns it, or if it reflects a property that has a value. A filter goes
    by stated values. A type's default for an attribute is not stated, as it says only how an instance starts out.
    """

    def __init__(self, design: Wiring, allocated_in_inventory: Callable[[CapabilityAt, str], Amount | None]) -> None:
        self._design = design
        self._allocated_in_inventory = allocated_in_inventory

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        return self._design.outgoing(node, requirement)

    def choice(self, relationship: RelationshipAt) -> PossibleTargets:
        return self._design.choice(relationship)

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        """Returns the attributes that are not stated, as pending values. The template itself gives the others."""
        if isinstance(subject, NodeAt):
            template = subject.template
            holders: list[NodeTemplate | Capability | Group] = [*template.service.groups_of(template), template]
        elif isinstance(subject, CapabilityAt):
            template = subject.node.template
            holders = [subject.capability]
        else:
            return self._design.state(subject)
        if template.existing or template.may_be_selected:
            return self._design.state(subject)
        # A node's own definitions come last, as they hide those of its groups.
        is_stated: dict[str, bool] = {}
        for holder in holders:
            for name in chain(holder.properties.definitions, holder.attributes.definitions):
                is_reflected = name in holder.properties.resolved and name not in holder.attributes.resolved
                is_stated[name] = is_reflected or name in holder.attributes.written
        return {
            name: Pending(None, (Dependency(DependencyKind.ATTRIBUTE, f"{name_of(subject)}.{name}"),))
            for name, stated in is_stated.items()
            if not stated
        }

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """Returns how much of a capacity the inventory's own relationships take. A node that is created starts empty."""
        template = capability.node.template
        if template.existing:
            return self._allocated_in_inventory(capability, name)
        return None if template.may_be_selected else 0
