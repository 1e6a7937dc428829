"""An instance's chain: itself, its host, that one's host, and so on to its machine."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.policies.rules import Via
from tosca_potentials.potentials.hosting_chains import follows
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship

Result = TypeVar("Result")


class ChainError(Exception):
    """A chain forks, or returns to an instance that it has passed."""

    def __init__(self, relationship: BoundRelationship, message: str) -> None:
        super().__init__(message)
        self.relationship = relationship


class Chains:
    """The chains that follow one set of requirements."""

    def __init__(self, via: Via) -> None:
        self._via = via
        self._is_followed: dict[Assignment, bool] = {}

    def follows(self, relationship: BoundRelationship) -> bool:
        assignment = relationship.assignment
        if assignment is None:
            return False
        if assignment not in self._is_followed:
            self._is_followed[assignment] = follows(assignment, self._via)
        return self._is_followed[assignment]

    def to_host(self, instance: BoundInstance) -> BoundRelationship | None:
        """Returns the relationship to the host of an instance, or of the node that it has selected. Raises ChainError."""
        first = None
        for relationships in instance.real.outgoing.values():
            for relationship in relationships:
                if not self.follows(relationship):
                    continue
                if first is None:
                    first = relationship
                elif relationship.end.real is not first.end.real:
                    hosts = f"'{first.end.name}' and '{relationship.end.name}'"
                    raise ChainError(relationship, f"'{instance.name}' has two hosts, {hosts}")
        return first


class ChainFold(Generic[Result]):
    """A result for each chain, worked out from the machine upwards, and only once for each instance."""

    def __init__(self, chains: Chains, step: Callable[[BoundInstance, Result | None], Result]) -> None:
        """`step` gets an instance and the result for its host, or None for a machine."""
        self._chains = chains
        self._step = step
        self._results: dict[BoundInstance, Result] = {}

    def of(self, member: BoundInstance) -> Result:
        """Returns the result for the chain that starts at this instance. Raises ChainError."""
        results = self._results
        above: dict[BoundInstance, None] = {}
        instance: BoundInstance | None = member
        while instance is not None and instance not in results:
            above[instance] = None
            relationship = self._chains.to_host(instance)
            instance = None if relationship is None else relationship.end
            if relationship is not None and relationship.end in above:
                raise ChainError(relationship, f"the chain of '{member.name}' returns to '{relationship.end.name}'")
        below = None if instance is None else results[instance]
        for guest in reversed(above):
            below = results[guest] = self._step(guest, below)
        return results[member]
