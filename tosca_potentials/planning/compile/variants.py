"""How the templates of a design, of its offers and of its inventory become the solver's templates."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice

from attrs import Factory, define, field

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.templates.instance_counts import InstanceCount
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.expansion import ExpandedOffer
from tosca_potentials.solver.elements import Need, Port, Template
from tosca_potentials.solver.objective import Amount
from tosca_potentials.topology.instance_ids import inner_prefix
from tosca_potentials.values.data import Value

StoredValues = Mapping[str | None, Mapping[str, Value]]
"""The attributes that a previous plan stores for an instance: its own under None, and the others by capability."""


class Form(enum.Enum):
    """The ways in which an instance can come about."""

    CREATED = enum.auto()
    SUBSTITUTED = enum.auto()
    ABSTRACT = enum.auto()
    """It is to be substituted, and no offer fits."""
    SELECTED = enum.auto()
    UNSELECTED = enum.auto()
    """It stands for a node that someone else is to select."""
    EXISTING = enum.auto()


@define(eq=False, repr=False)
class PlannedService:
    """The outermost service, a file of the inventory, or an offer as it would be inside one instance."""

    analysis: Analysis
    owner: Variant | None = None
    expansion: ExpandedOffer | None = None
    owner_name: str | None = None
    """The name of the instance that it is inside."""
    is_certain: bool = True
    """Every plan has that instance, with this offer."""
    templates: dict[NodeTemplate, PlannedTemplate] = Factory(dict)

    @property
    def path(self) -> str:
        """What the names of its templates start with in a plan, such as `db/`."""
        return inner_prefix(self.owner.planned.name if self.owner else None)

    def owners(self) -> Iterator[Variant]:
        """Yields the substituted instances that it is inside, the nearest first."""
        owner = self.owner
        while owner is not None:
            yield owner
            owner = owner.service.owner


@define(eq=False, repr=False)
class PlannedTemplate:
    """A node template in one service, with all the variants that its instances can be."""

    service: PlannedService
    template: NodeTemplate
    name: str
    """As a plan names it, such as `db/primary`."""
    count: InstanceCount
    """Less the excluded instances."""
    variants: list[Variant] = Factory(list)
    is_scaled_in: bool = False
    """It may have fewer instances than it had in the previous plan."""
    is_numbered: bool = False
    """Its indexes have no gaps."""
    differs_by_index: bool = False
    """Its instances differ in something that the search can see."""

    @property
    def stem(self) -> str:
        """The name of its instances without the index, such as `db_0/primary`."""
        return inner_prefix(self.service.owner_name) + self.template.name

    def hosts_that_set_the_count(self) -> Sequence[Variant]:
        """Returns, for a follower whose count is a range, the variants of the last template in the chain that it follows."""
        leader = self
        while leader.count.follows is not None and isinstance(leader.count.follows.target, NodeTemplate):
            leader = self.service.templates[leader.count.follows.target]
        return () if leader is self or self.count.lower == self.count.upper else leader.variants


@define(eq=False, repr=False)
class Variant:
    """Instances of a template that differ in nothing that the search can see: one template of the solver."""

    planned: PlannedTemplate
    form: Form
    first_indexes: Sequence[int]
    """The indexes of its first instances. All those from a previous plan are among them."""
    skipped_indexes: frozenset[int] | None
    """The indexes that further instances may not have, or None if it has only one instance."""
    stored: StoredValues | None = None
    offer: Offer | None = None
    inner: PlannedService | None = None
    cost: Amount = 0
    solver_template: Template = field(init=False)
    needs: dict[str, list[Need]] = Factory(dict)
    """By the name of the requirement."""
    ports: dict[str, Port] = Factory(dict)
    open_requirements: list[str] = Factory(list)
    """Those that someone else is to fill."""

    @property
    def service(self) -> PlannedService:
        return self.planned.service

    @property
    def template(self) -> NodeTemplate:
        return self.planned.template

    @property
    def index(self) -> int | None:
        """The index of its instance, if it has only one."""
        return self.first_indexes[0] if self.skipped_indexes is None else None

    def indexes(self, number: int) -> list[int]:
        """Returns the indexes of its first so many instances."""
        if number <= len(self.first_indexes):
            return list(self.first_indexes[:number])
        return list(islice(index_sequence(self.first_indexes, self.skipped_indexes or frozenset()), number))

    def seen_from(self, service: PlannedService) -> Variant:
        """Returns what a service knows it as: itself, or the substituted instance that it is hidden inside."""
        if self.service.owner is None or self.service is service:
            return self
        visible = {service, *(owner.service for owner in service.owners())}
        return next((outer for outer in (self, *self.service.owners()) if outer.service in visible), self)


def index_sequence(first: Sequence[int], skipped: frozenset[int]) -> Iterator[int]:
    """Yields some indexes, and then all others that are not skipped, from 0 upwards."""
    yield from first
    taken = skipped.union(first)
    yield from (index for index in count() if index not in taken)
