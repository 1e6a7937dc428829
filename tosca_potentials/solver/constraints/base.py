"""What the search asks of every constraint."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Assumption, Instance, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import Decision, Link, State
from tosca_potentials.solver.ties import Ties

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView


class Impossible(Exception):
    """Counting shows that a constraint cannot be met."""


@frozen
class CallForInstances:
    """A reason for instances that nothing links to: up to `number` of each template, and one for each caller."""

    templates: Sequence[Template]
    number: int = 0
    callers: Sequence[Template] = ()


class Tracker(ABC):
    """Follows one constraint in one state, through the hooks that it sets there, and keeps its part of the score."""

    members: Sequence[Template] = ()
    """The templates that it is about. With none, it is about any."""
    faults = 0
    """How far it is from being met."""

    @abstractmethod
    def encode(self, model: ChainModel) -> None:
        """Adds its rows to a model of the state's pending decisions. They may be too weak only for pooled groups."""

    def bound(self) -> Score:
        """Returns the least that it can still add to the score, which is negative where it can gain. Raises Impossible."""
        return 0

    def add_to_packing(self, view: PackingView) -> None:
        """Adds its form for the packer, if it has one."""
        view.unmodelled.update(self.members)

    def calls_for_instances(self) -> Iterable[CallForInstances]:
        return ()

    def tied_decisions(self, decision: Decision) -> Iterable[Decision]:
        """Returns the decisions that are likely to have to change if this one does."""
        return ()

    def tied_instances(self, instance: Instance) -> Iterable[Instance]:
        """Returns the instances that cannot stay if this one is removed."""
        return ()

    def rivals(self, instance: Instance) -> Iterable[Instance]:
        """Returns the instances that a member may be in conflict with, where it is now."""
        return ()

    def blamed(self) -> Sequence[Instance]:
        """Returns the instances that its faults are about, where it knows more than that they are members."""
        return ()

    def starting_links(self, only_forced: bool) -> Iterable[Link]:
        """Returns links that the constraint rewards. A forced one is in every solution that loses no such reward."""
        return ()

    def starting_links_of(self, source: Instance) -> Iterable[Link]:
        """Returns the links that the constraint rewards for one instance, which has just been created."""
        return ()


@frozen(eq=False)
class Constraint(ABC):
    """A rule or a part of the objective. It never changes: its counts in a state are kept by its tracker."""

    assumption: Assumption | None = field(default=None, kw_only=True)
    """Without it, the constraint is no part of the problem."""

    @abstractmethod
    def tie(self, ties: Ties) -> None:
        """Joins the needs and templates whose decisions it links, and says which of those sets it concerns."""

    @abstractmethod
    def track(self, state: State, domains: DomainMaps) -> Tracker: ...

    @property
    def is_soft(self) -> bool:
        """Whether it only adds to the score, and so can be in no conflict."""
        return False

    def holds(self, network: Network) -> bool:
        return network.holds(self.assumption)

    def assumptions(self, templates: Collection[Template]) -> Iterable[Assumption]:
        """Returns what a conflict among these templates may blame it for."""
        return [self.assumption] if self.assumption else []

    def sentence(self, network: Network) -> str:
        """Says what it asks for, with its numbers, as a conflict tells it after the name of its assumption."""
        return "cannot be kept"
