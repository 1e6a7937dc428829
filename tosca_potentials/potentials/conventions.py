"""The one hook through which a family of types states its meaning in the ordinary concepts of the model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tosca_potentials.model.builders.conventions import BuildConventions

if TYPE_CHECKING:
    from tosca_potentials.model.evaluation.evaluator import Evaluator
    from tosca_potentials.model.evaluation.subjects import NodeAt
    from tosca_potentials.policies.rule_sets import Rules
    from tosca_potentials.potentials.matcher import Matcher


class Conventions(BuildConventions):
    """This class adds nothing to TOSCA. Those of a subclass must be hashable, and equal if they have the same effect."""

    def rules(self, matcher: Matcher, rules: Rules) -> Rules:
        """Returns the rules of a service, given those of its `potentials:1.0` policies."""
        return rules

    def inside(self, node: NodeAt, evaluator: Evaluator) -> Conventions | None:
        """Returns the conventions for what substitutes an instance. None keeps those that the offer was analysed with."""
        return None


PLAIN_TOSCA = Conventions()
