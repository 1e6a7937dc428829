"""Hosting has no cycle, and the stages put targets before their sources."""

from __future__ import annotations

from collections import Counter

from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import LiveLink, LiveNode


def check_hosting(topology: BoundPlan) -> bool:
    """Whether there is no cycle."""
    is_hosting: dict[Assignment | None, bool] = {None: False}
    hosts: dict[LiveNode, list[LiveLink]] = {}
    guests: Counter[LiveNode] = Counter()
    for link in (link for level in topology.levels for link in level.links):
        if link.assignment not in is_hosting and link.assignment is not None:
            is_hosting[link.assignment] = link.assignment.is_hosting
        if is_hosting[link.assignment] and link.source is not link.target:
            hosts.setdefault(link.source, []).append(link)
            guests[link.target] += 1
    free = [node for node in hosts if node not in guests]
    while free:
        for link in hosts.pop(free.pop(), ()):
            guests[link.target] -= 1
            if not guests[link.target]:
                free.append(link.target)
    if not hosts:
        return True
    import networkx

    graph = networkx.DiGraph([(link.source, link.target) for links in hosts.values() for link in links])
    nodes = [source for source, *_ in networkx.find_cycle(graph)]
    names, at = [each.name for each in nodes], topology.link_at(hosts[nodes[0]][0], "target")
    topology.faults.add("hosting-cycle", at, f"these instances host each other: {cycle_text(names)}", about=names)
    return False


def check_stages(topology: BoundPlan) -> None:
    """A topology from elsewhere need not have any."""
    plan, faults, design = topology.plan, topology.faults, topology.graph.service.module.document.syntax.at
    if not plan.stages:
        return
    stage_of: dict[str, int] = {}
    for stage, names in enumerate(plan.stages):
        for position, name in enumerate(names):
            if name not in plan.instances:
                at = faults.at(design, None, "stages", stage, position)
                faults.unknown("unknown-instance", at, f"there is no instance '{name}'", name, plan.instances)
            elif name in stage_of:
                at = faults.at(design, None, "stages", stage, position)
                faults.add("plan-mismatch", at, f"'{name}' is in the stages twice")
            stage_of[name] = stage
    for name, node in topology.nodes.items():
        if name not in stage_of and not node.template.existing and "select" not in node.template.directives:
            faults.add("plan-mismatch", topology.node_at(node), f"'{name}' is in no stage")
    late = [
        link
        for level in topology.levels
        for link in level.links
        if stage_of.get(link.record.target, -1) >= stage_of.get(link.record.source, len(plan.stages))
    ]
    cycle_of = _cycles(topology, late) if late else {}
    for link in late:
        source, target = link.record.source, link.record.target
        if stage_of[source] != stage_of[target] or cycle_of[source] != cycle_of[target]:
            message = f"'{source}' is in stage {stage_of[source] + 1}, so its target '{target}' cannot be in stage {stage_of[target] + 1}"
            faults.add("plan-mismatch", topology.link_at(link), message)


def _cycles(topology: BoundPlan, links: list[LiveLink]) -> dict[str, int]:
    """Instances that depend on each other get the same number. A substituted one depends on those inside it."""
    import networkx

    graph = networkx.DiGraph([(link.record.source, link.record.target) for link in links])
    graph.add_edges_from((owner, name) for name, owner in topology.nesting.owners.items())
    return {
        name: number for number, names in enumerate(networkx.strongly_connected_components(graph)) for name in names
    }
