"""The instances and relationships of a plan, each bound to the part of the design that it comes from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.expansion import ExpandedOffer
from tosca_potentials.topology.instance_ids import inner_prefix
from tosca_potentials.topology.plans import Instance, Relationship


class BoundService:
    """One service of a plan: the outermost one, one that substitutes an instance, or a file of the inventory."""

    def __init__(
        self,
        analysis: Analysis,
        owner: BoundInstance | None = None,
        expansion: ExpandedOffer | None = None,
        offer: Offer | None = None,
    ) -> None:
        self.analysis = analysis
        self.owner = owner
        """The instance that it substitutes."""
        self.expansion = expansion
        self.offer = offer
        self.prefix = inner_prefix(owner.name if owner else None)
        """What the names of its instances start with, such as `db_0/`."""
        self.template_prefix = inner_prefix(owner.record.template if owner else None)
        """What the names of its templates start with in a plan, such as `db/`."""
        self.templates = {template: BoundTemplate(self, template) for template in analysis.service.nodes.values()}
        self.relationships: list[BoundRelationship] = []
        """Those that start from its instances."""

    @property
    def is_inventory(self) -> bool:
        return self.analysis.service.is_inventory

    def instances(self) -> Iterator[BoundInstance]:
        """Yields its own instances, without those inside them."""
        for bound_template in self.templates.values():
            yield from bound_template.instances

    def owners(self) -> Iterator[BoundInstance]:
        """Yields the substituted instances that it is inside, the nearest first."""
        owner = self.owner
        while owner is not None:
            yield owner
            owner = owner.service.owner


class BoundTemplate:
    """A node template in one service of a plan, with its instances there."""

    __slots__ = ("instances", "service", "template")

    def __init__(self, service: BoundService, template: NodeTemplate) -> None:
        self.service = service
        self.template = template
        self.instances: list[BoundInstance] = []
        """In the order of their indexes. For a node of the inventory, only those that were asked for, in that order."""

    @property
    def name(self) -> str:
        """Its name in a plan, such as `db/primary`."""
        return self.service.template_prefix + self.template.name

    @property
    def stem(self) -> str:
        """The name of its instances without the index, such as `db_0/primary`."""
        return self.service.prefix + self.template.name


class BoundInstance:
    """An instance, with its template and its relationships in both directions."""

    __slots__ = (
        "at",
        "bound_template",
        "incoming",
        "inner",
        "name",
        "outgoing",
        "real",
        "record",
        "service",
        "template",
    )

    def __init__(self, record: Instance, bound_template: BoundTemplate) -> None:
        self.name = record.name
        self.record = record
        self.bound_template = bound_template
        self.template = bound_template.template
        self.service = bound_template.service
        self.at = NodeAt(self.template, record.index, self)
        """As TOSCA paths see it."""
        self.real = self
        """The node that it has selected, or else itself."""
        self.outgoing: dict[str, list[BoundRelationship]] = {}
        """By the name of the requirement."""
        self.incoming: list[BoundRelationship] = []
        """The relationships that end on it, on an instance that has selected it, or on an instance inside it."""
        self.inner: BoundService | None = None
        """The service that substitutes it."""

    @property
    def has_selected(self) -> bool:
        return self.real is not self

    @property
    def awaits_selection(self) -> bool:
        """True if it stands for a node that someone else is to select."""
        return self.template.may_be_selected and not self.template.may_be_created and self.real is self

    def relationships(self) -> Iterator[BoundRelationship]:
        """Yields the relationships that start from it."""
        for relationships in self.outgoing.values():
            yield from relationships

    def __repr__(self) -> str:
        return f"<instance {self.name}>"


class BoundRelationship:
    """A relationship, with its ends and its assignment."""

    __slots__ = (
        "assignment",
        "capabilities",
        "capability",
        "inner_ends",
        "number",
        "origin",
        "position",
        "record",
        "source",
        "target",
    )

    def __init__(
        self,
        record: Relationship,
        position: int | None,
        source: BoundInstance,
        target: BoundInstance,
        capabilities: Sequence[Capability],
    ) -> None:
        self.record = record
        self.position = position
        """Among the plan's relationships. None for one that only the inventory states."""
        self.source = source
        self.target = target
        """As the source's service sees it: the substituted instance, even if the plan names one inside it."""
        self.capabilities = capabilities
        """Those of the target that it may end on, as far as the plan says."""
        self.capability = capabilities[0]
        self.assignment: Assignment | None = None
        """None if no assignment asks for it."""
        self.number = 0
        """Its position among the relationships of its requirement."""
        self.origin: BoundRelationship | None = None
        """The relationship of the substituted instance that handed its target down."""
        self.inner_ends: Sequence[tuple[BoundInstance, Capability]] = ()
        """Where the capability mappings lead it inside a substituted target, from the outside in."""

    @property
    def end(self) -> BoundInstance:
        """The innermost instance that it leads to."""
        return self.inner_ends[-1][0] if self.inner_ends else self.target

    def ends(self) -> list[tuple[BoundInstance, Capability]]:
        """Returns each instance and capability that it ends on, from the outside in."""
        return [(self.target, self.capability), *self.inner_ends]

    @property
    def name(self) -> str:
        """Its source, requirement and target, as in `web_0:database:db_0`."""
        return f"{self.source.name}:{self.record.requirement}:{self.record.target}"

    @property
    def is_hosting(self) -> bool:
        return self.assignment is not None and self.assignment.is_hosting

    @property
    def label(self) -> str:
        """What messages call it."""
        return f"requirement '{self.record.requirement}' of '{self.source.name}'"

    def subject(self, assignment: Assignment | None = None, capability: Capability | None = None) -> RelationshipAt:
        """Returns it as TOSCA paths see it, or as they would with that assignment and capability.

        A path ends on a substituted instance of the source's own service. A target that was handed down is entered.
        """
        assignment = assignment or self.assignment
        target, capability = self.target, capability or self.capability
        if self.inner_ends and target.service is not self.source.service:
            target, capability = self.inner_ends[-1]
        end = CapabilityAt(target.at, target.at.template.capabilities.get(capability.name, capability))
        template = assignment.relationship if assignment else None
        return RelationshipAt(self.source.at, template, assignment, end, self.number)
