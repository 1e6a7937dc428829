"""Brings a design to the ETSI flavour, level and scale levels that a plan is for."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.etsi.hook import uses_etsi
from tosca_potentials.potentials.errors import InvalidTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan


def sized(
    graph: Graph, earlier: Plan | None, level: str | None = None, scale: Mapping[str, int] | None = None
) -> tuple[Graph, Callable[[Plan], Plan]]:
    """Returns the design at a size, and a function that records that size and the totals in a plan of it.

    What is not asked for stays as in the `earlier` plan. Raises InvalidTemplate and ValueError.
    """
    for aspect, scale_level in (scale or {}).items():
        if not isinstance(scale_level, int):
            raise ValueError(f"the scale level of {aspect!r} must be an integer, not {scale_level!r}")
    findings = Findings()
    if uses_etsi(graph.analysis):
        from tosca_potentials.etsi.sol001.deployment import deployment_of

        deployment = deployment_of(graph, level, scale or {}, earlier, findings)
        if not findings.has_mistakes:
            return deployment.graph, deployment.recorded_in
    elif level is None and not scale:
        return graph, lambda plan: plan
    else:
        code = "unknown-aspect" if level is None else "unknown-level"
        message = "only an ETSI descriptor has instantiation levels and scaling aspects"
        findings.add(code, Span(graph.service.module.document.source), message)
    raise InvalidTemplate(diagnose(finding for finding in findings if finding.is_mistake))
