"""The criteria by which plans compare."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import asdict, fields, frozen

from tosca_potentials.policies.amounts import as_plain_number
from tosca_potentials.values.scalars import Amount


@frozen(order=True, kw_only=True)
class Objective:
    """What a plan, or a part of it, comes to. Less is better, and the fields are in the default order of importance."""

    unplaced_previous: int = 0
    """The instances that a partial plan leaves out, although they still run, with all that run inside them."""
    unplaced: int = 0
    """All the instances that a partial plan leaves out."""
    moves: int = 0
    """The relationships, selections and offers of the previous plan that could have been kept, and are not."""
    conditional: int = 0
    """The relationships and selections whose filter needs run-time state."""
    fallbacks: int = 0
    """How often a later directive is used in place of the first."""
    preference: Amount = 0
    """The sum of rank - 1 over the members of Prefer policies, and the penalties of wishes."""
    broken_rules: int = 0
    """How far the rules that are not strict are broken."""
    cost: Amount = 0
    offers: int = 0
    """The sum, over the substituted instances, of their offer's position among those that fit."""
    instances: int = 0
    """How many instances are created."""
    unmade: int = 0
    """The optional relationships that are left out."""

    @staticmethod
    def total(parts: Sequence[Objective]) -> Objective:
        """Adds up the parts, criterion by criterion."""
        names = [criterion.name for criterion in fields(Objective)]
        counting = [part for part in parts if part is not NO_PENALTY]
        return Objective(**{name: sum(getattr(part, name) for part in counting) for name in names})

    def numbers(self) -> dict[str, float]:
        """Returns the criteria by name, as a plan states them."""
        return {name: as_plain_number(amount) for name, amount in asdict(self).items()}


NO_PENALTY = Objective()
