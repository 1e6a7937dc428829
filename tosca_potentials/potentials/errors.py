"""The exceptions with which the Python API refuses a design or a plan."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tosca_potentials.diagnostics.reports import Diagnostic

if TYPE_CHECKING:
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes
    from tosca_potentials.potentials.graph import Graph

_MOST_SHOWN_ERRORS = 20


class InvalidTemplate(Exception):
    """The input has errors.

    If they are only requirements or selections that nothing satisfies, `graph` is set too. `types` is set whenever
    the file could be read.
    """

    def __init__(
        self, diagnostics: tuple[Diagnostic, ...], graph: Graph | None = None, types: VisibleTypes | None = None
    ) -> None:
        super().__init__(diagnostics)
        self.diagnostics = diagnostics
        self.graph = graph
        self.types = types

    def __str__(self) -> str:
        errors = [str(diagnostic) for diagnostic in self.diagnostics if diagnostic.severity == "error"]
        lines = errors[:_MOST_SHOWN_ERRORS]
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines)} more")
        return "\n".join(lines)


class InvalidPlan(InvalidTemplate):
    """A plan cannot be read or deployed, a value does not fit it, or an expression has no value over it."""
