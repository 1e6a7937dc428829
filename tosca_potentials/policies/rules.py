"""The rules that a plan must keep, as plain data: one class for each policy type of potentials:1.0, and two for ETSI's services.

A rule's *members* are the instances of the templates that it targets. An instance's *chain* is itself, its host, that
one's host, and so on. The end of the chain is its *machine*. `Scale` policies are in `Service.counts`.
"""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.model.templates.entities import Policy
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.values.scalars import Amount, Quantity

Via = tuple[str, ...] | None
"""The names of the requirements that a chain follows. None stands for the hosting ones."""


@frozen
class DomainKind:
    """What counts as a member's domain. With neither `property` nor `node_type`, that is its machine."""

    via: Via = None
    property: str | None = None
    """A domain is one value of this property, on the nearest instance of the chain that has one."""
    node_type: Type | None = None
    """A domain is the nearest instance of this type on the chain."""

    def noun(self) -> str:
        """Returns what messages call such a domain."""
        return self.property or (self.node_type.name if self.node_type else "machine")


@frozen(eq=False)
class Rule:
    """What every rule has."""

    policy: Policy
    members: Selector


@frozen(eq=False, kw_only=True)
class DomainRule(Rule):
    """A rule about which instances share a domain."""

    domain: DomainKind = DomainKind()
    strict: bool = True
    scope: str | None = None
    """If set, a member with no host or no domain does not break the rule: the plan lists that it will need this."""


@frozen(eq=False, kw_only=True)
class Separate(DomainRule):
    """No domain holds more than `max_per_domain` members."""

    max_per_domain: int = 1

    @property
    def separates_parts(self) -> bool:
        """True if a substituted member with no host is in every domain that holds a part of it. Else its place is unknown."""
        return self.strict and self.max_per_domain == 1 and self.scope is None


class Colocate(DomainRule):
    """All members are in one domain."""


class SeparateParts(DomainRule):
    """No domain holds parts of two members. A member's *parts* are the instances inside it that have a host."""


class ColocateParts(DomainRule):
    """The parts of all members are in one domain."""


@frozen(eq=False, kw_only=True)
class Avoid(DomainRule):
    """A domain that holds a member holds at most `max_per_domain` of the others. No member counts among the others."""

    others: Selector
    max_per_domain: int = 0


@frozen(eq=False, kw_only=True)
class Beside(DomainRule):
    """Each member's domain holds at least one of the others that is not the member itself."""

    others: Selector


@frozen(eq=False, kw_only=True)
class Prefer(Rule):
    """Each member's chain should hold a listed node. The best rank on the chain counts."""

    ranks: tuple[tuple[Selector, int], ...]
    """What is listed, with its rank. 1 is best."""
    strict: bool = False
    """A chain with no listed node is forbidden."""
    via: Via = None

    @property
    def unlisted_rank(self) -> int:
        """The rank of a chain with no listed node."""
        return max((rank for _, rank in self.ranks), default=0) + 1


@frozen(eq=False, kw_only=True)
class Reserve(Rule):
    """The members directly host only instances that are admitted, and that have all the traits."""

    admitted: Selector | None
    """None admits all. What is inside an admitted instance is admitted too."""
    traits: tuple[str, ...] = ()
    via: Via = None


@frozen(eq=False, kw_only=True)
class Cost(Rule):
    """Each member costs `per_instance`, or else the value of its `property`. The costs of several rules add up."""

    per_instance: Amount | None
    property: str | None


@frozen(eq=False, kw_only=True)
class Budget(Rule):
    """The sum of the members' `property`, or else of their cost, is at most `max`. A member costs all that is inside it too."""

    max: int | float | str | Quantity
    """As it is written. Text, such as "12 GB", is read in the units of the property."""
    property: str | None
