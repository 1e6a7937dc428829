"""Which instances stay out of a plan."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.planning.reading.history import identity_of
from tosca_potentials.planning.reading.old_existing import stated_range
from tosca_potentials.planning.reading.values import CannotPlan
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Plan


def exclusions(graph: Graph, previous: Plan | None, exclude: Sequence[str], restore: Sequence[str]) -> tuple[str, ...]:
    """Those of the previous plan and the new ones, without the restored. Raises CannotPlan for a wrong name."""
    findings, at = Findings(), Span(Source("<options>", b""))
    before = previous.excluded if previous else ()
    for name in restore:
        if name not in before:
            findings.unknown(
                "unknown-instance", at, f"cannot restore '{name}': the previous plan does not exclude it", name, before
            )
        elif name in exclude:
            findings.add("cannot-plan", at, f"'{name}' cannot be both excluded and restored")
    for name in exclude:
        if name in before or (previous and name in previous.instances) or _may_be_inner(graph, name):
            continue
        template, index = identity_of(name, None) or ("", 0)
        node = graph.nodes.get(template)
        if node is None and name in graph.nodes:
            message = f"cannot exclude '{name}': it is a template; name one of its instances, such as '{name}_0'"
            findings.add("unknown-instance", graph.nodes[name].template.at, message)
        elif node is None:
            known = previous.instances if previous else [f"{each}_0" for each in graph.nodes]
            findings.unknown("unknown-instance", at, f"cannot exclude '{name}': there is no such instance", name, known)
        elif (
            (stated := stated_range(node.matcher.service, node.template))
            and stated[0] == stated[1]
            and index >= stated[0]
        ):
            message = f"cannot exclude '{name}': '{template}' has {counted(stated[0], 'instance')}, counted from 0"
            findings.add("unknown-instance", node.template.at, message)
    if findings:
        raise CannotPlan(findings)
    return tuple(sorted({*before, *exclude}.difference(restore)))


def _may_be_inner(graph: Graph, name: str) -> bool:
    """Which offer an instance gets is not known yet, so a template of any of them will do."""
    outer, *inner = ((identity_of(part, None) or ("", 0))[0] for part in name.split("/"))
    offered = {template for offer in graph.offers for template in offer.analysis.service.nodes}
    return outer in graph.nodes and bool(inner) and offered.issuperset(inner)
