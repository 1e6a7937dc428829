"""Lets a family of types mean more than TOSCA says, while a service is built."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tosca_potentials.grammar.templates import ServiceSyntax
    from tosca_potentials.model.builders.build_context import BuildContext
    from tosca_potentials.model.templates.entities import NodeTemplate
    from tosca_potentials.model.types.definitions import RequirementDefinition, Type


class BuildConventions:
    """The questions that the builders ask. This class has plain TOSCA's answers."""

    def prepare(self, context: BuildContext, syntax: ServiceSyntax) -> None:
        """May add to the syntax of the templates. The inputs are built, and nothing else is."""

    def leaves_open(self, node: NodeTemplate, definition: RequirementDefinition) -> bool:
        """Says whether someone else is to fill a mandatory requirement that the template does not assign."""
        return False

    def may_omit(self, node_type: Type, capability: str) -> bool:
        """Says whether a template may, as a departure, leave out a capability that has required properties."""
        return False

    def complete(self, context: BuildContext) -> None:
        """May add counts, followers and assignments to the service. Its structure is built, and nothing is matched."""
