"""All the rules of one file. This is apart from the rules' classes, which a design with no policies never imports."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.templates.entities import Policy
from tosca_potentials.model.types.definitions import Type

if TYPE_CHECKING:
    from tosca_potentials.policies.rules import Rule

RuleType = TypeVar("RuleType", bound="Rule")


@frozen(eq=False, repr=False)
class Rules:
    """The policies of one service or inventory file. The outermost service also has those of the files of policies."""

    enforced: tuple[Rule, ...] = ()
    """In file order."""
    waiting: tuple[Policy, ...] = ()
    """The policies with a property that is not known yet, such as an input with no value."""
    not_enforced: tuple[Policy, ...] = ()
    """The policies of other types."""
    inner_names: tuple[tuple[str, Span], ...] = ()
    """The names such as `VNF/worker` that the policies use, each with its place."""
    node_types: tuple[tuple[Type, Span], ...] = ()
    """The node types that the policies use in the place of names, each with its place."""

    def of_type(self, rule_type: type[RuleType]) -> list[RuleType]:
        """Returns the enforced rules of one class."""
        return [rule for rule in self.enforced if isinstance(rule, rule_type)]
