"""What the choices of a plan were worth: the records that `explain --plan` adds to an explanation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from attrs import field, frozen

from tosca_potentials.potentials.explanations import Explanation, ExplanationAnswer
from tosca_potentials.topology.plans import ConflictEntry
from tosca_potentials.values.data import FrozenMap, frozen_map


@frozen
class Choice:
    """One potential: whether a plan uses it, and if not, what using it would come to."""

    node: str
    """In a substitution, the file of a service template."""
    capability: str | None
    verdict: Literal["chosen", "possible", "impossible", "unknown"]
    instances: tuple[str, ...] = ()
    """If it is chosen, the sources that use it."""
    objective: Mapping[str, float] = field(factory=FrozenMap, converter=frozen_map)
    """If it is possible, that of the best plan that was found to use it."""
    last_resorts: Mapping[str, int] = field(factory=FrozenMap, converter=frozen_map)
    """How many instances that plan leaves `unplaced`, and its `conditional` relationships and `fallbacks`, if any."""
    proven: bool = False
    """No plan that uses it is better than that one."""
    conflict: tuple[ConflictEntry, ...] = ()
    """If it is impossible, why no plan uses it."""


@frozen
class PlanAnswer(ExplanationAnswer):
    """An answer that also says what each potential is worth."""

    choices: tuple[Choice, ...] = ()
    """The chosen ones, then the possible ones from the best to the worst, then the others."""
    choices_omitted: int = 0
    """How many potentials the limit leaves out."""


@frozen
class PlanExplanation(Explanation):
    """An explanation whose answers are `PlanAnswer`s, with the figures of the plan that they are compared with."""

    objective: Mapping[str, float] = field(factory=FrozenMap, converter=frozen_map)
    last_resorts: Mapping[str, int] = field(factory=FrozenMap, converter=frozen_map)

    @property
    def choices(self) -> tuple[Choice, ...]:
        return tuple(choice for answer in self.answers if isinstance(answer, PlanAnswer) for choice in answer.choices)
