"""What a problem is made of: templates, their ports, and the links that each instance needs. None of it can change."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

from attrs import field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.solver.objective import Score

_FEW_TIERS = 4


@frozen(eq=False)
class Assumption:
    """A statement of the user's that can be part of a conflict. The search for one leaves assumptions out."""

    kind: Literal["policy", "requirement", "count", "capacity"]
    name: str
    at: Span = field(repr=False)
    likeness: Hashable = None
    """Many assumptions with the same likeness are told as one."""
    is_obvious: bool = False
    """It goes without saying, unless little else is to blame."""


@frozen(eq=False)
class Template:
    """Instances that differ in nothing but their numbers, which count from 0."""

    name: str
    price: Score = field(default=0, repr=False)
    """What each instance adds to the score."""
    known: int = 0
    """How many of the first numbers belong to instances of a previous solution, which are not interchangeable."""
    _instances: dict[int, Instance] = field(factory=dict, init=False, repr=False)

    def instance(self, number: int) -> Instance:
        return self._instances.get(number) or self._instances.setdefault(number, Instance(self, number))


class Instance:
    """One possible instance of a template, which has one object for each, so that they compare by identity."""

    __slots__ = ("number", "template")

    def __init__(self, template: Template, number: int) -> None:
        self.template = template
        self.number = number

    def __repr__(self) -> str:
        return f"{self.template.name}#{self.number}"


@frozen(eq=False)
class InstanceRange:
    """One statement of how many instances a template has. All that are made of a template hold."""

    template: Template
    least: int
    most: int | None
    assumption: Assumption | None = None


@frozen(eq=False)
class Port:
    """A place on each instance of a template where links can end."""

    template: Template
    name: str


@frozen(eq=False, slots=False, repr=False)
class PortList:
    """Ports in the order in which they are used when nothing else decides. Many demands share one list."""

    ports: tuple[Port, ...]

    @cached_property
    def positions(self) -> Mapping[Template, Sequence[int]]:
        """Where the ports of each template are in the list."""
        positions: dict[Template, list[int]] = {}
        for position, port in enumerate(self.ports):
            positions.setdefault(port.template, []).append(position)
        return positions


@frozen(eq=False, repr=False)
class Tier:
    """Ports of one list that are equally good as targets."""

    port_list: PortList
    penalty: Score = 0
    """What each link to one of them adds to the score."""
    mask: int | None = None
    """A bit for each position of the list that belongs to the tier, or None for all. It saves listing large subsets."""

    def has(self, position: int) -> bool:
        return self.mask is None or bool(self.mask >> position & 1)

    def __iter__(self) -> Iterator[Port]:
        if self.mask is None:
            return iter(self.port_list.ports)
        digits = reversed(format(self.mask, "b"))
        return (port for port, digit in zip(self.port_list.ports, digits, strict=False) if digit == "1")


@frozen(eq=False, slots=False, repr=False)
class Targets:
    """Where the links of a demand may end. Demands with the same choice share one."""

    tiers: tuple[Tier, ...]
    """The least penalty first."""

    @cached_property
    def _tiers_by_template(self) -> Mapping[Template, Sequence[Tier]]:
        tiers: dict[Template, list[Tier]] = {}
        for tier in self.tiers:
            for template in tier.port_list.positions:
                tiers.setdefault(template, []).append(tier)
        return tiers

    def without_penalties(self) -> Targets:
        return Targets(tuple(Tier(tier.port_list, 0, tier.mask) for tier in self.tiers))

    def ends_on(self, template: Template) -> Iterator[tuple[Tier, Port]]:
        """Yields the ports of one template, each with its tier."""
        tiers = self.tiers if len(self.tiers) <= _FEW_TIERS else self._tiers_by_template.get(template, ())
        for tier in tiers:
            for position in tier.port_list.positions.get(template, ()):
                if tier.has(position):
                    yield tier, tier.port_list.ports[position]


@frozen(eq=False)
class Demand:
    """So many links from each instance of a template, each to another instance."""

    source: Template
    name: str
    """Demands that are made for one requirement have the same name."""
    targets: Targets = field(repr=False)
    count: int = 1
    is_optional: bool = False
    excluded: frozenset[Template] = field(default=frozenset(), repr=False)
    """Templates that are among the targets only because those are shared."""
    may_loop: bool = False
    """A link may end on its own source."""
    is_unlimited: bool = False
    """It is optional, with a count of 0, and yet has as many links as a constraint asks for."""
    assumption: Assumption | None = field(default=None, repr=False)
    """Without it, the demand is optional."""
    counts_as_unmade: bool = field(default=True, repr=False)
    """Each optional link that is left out adds to the score."""

    def ends(self) -> Iterator[tuple[Tier, Port]]:
        """Yields every port where a link may end, with its tier."""
        for tier in self.targets.tiers:
            for port in tier:
                if port.template not in self.excluded:
                    yield tier, port

    def ends_among(self, templates: Iterable[Template] | None) -> list[tuple[Tier, Port]]:
        """Returns the ends on some templates, or with None on all."""
        if templates is None:
            return list(self.ends())
        return [end for template in templates for end in self.ends_on(template)]

    def ends_on(self, template: Template) -> Iterator[tuple[Tier, Port]]:
        """Yields the ports of one template where a link may end, with their tiers."""
        return iter(()) if template in self.excluded else self.targets.ends_on(template)


@frozen(eq=False)
class Need:
    """Demands of one template, of which each instance meets exactly one. Most needs have a single demand."""

    demands: tuple[Demand, ...]

    @property
    def source(self) -> Template:
        return self.demands[0].source

    @property
    def name(self) -> str:
        return self.demands[0].name


ITSELF: Hashable = "the instance itself", object()
"""The label of a template whose instances are each a domain of their own."""


@frozen
class SoleInstance:
    """The label of a template that is known to be in the domain which is the only instance of another template."""

    template: Template


@frozen(eq=False)
class DomainScheme:
    """What a rule means by a domain, such as a machine or a zone. Rules that mean the same share one.

    An instance's chain is itself, the target of its link for one of `demands`, that one's target, and so on. Its domain
    is the first label on the chain.
    """

    noun: str
    demands: frozenset[Demand] = field(repr=False)
    label_of: Callable[[Template], Hashable] = field(repr=False)
    """Gives a template's value, ITSELF, a SoleInstance, or None where the chain goes on."""
    is_by_machine: bool = False
    """A chain with no label has its last instance as its domain. Otherwise it has none."""

    def goes_along(self, demand: Demand) -> bool:
        """Whether finding a domain follows the links of this demand."""
        return demand in self.demands and self.label_of(demand.source) is None
