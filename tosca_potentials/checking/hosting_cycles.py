"""No instances host each other."""

from __future__ import annotations

from tosca_potentials.algorithms.topological_order import cycle_through, topological_order
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.topology.bound_records import BoundInstance


def check_hosting_cycles(context: CheckContext) -> bool:
    """Reports each group of instances that host each other. True if there is none."""
    topology = context.topology
    instances = topology.all_instances()
    # Only what is a target can be on a cycle, and most instances are not.
    hosts_of: dict[BoundInstance, list[BoundInstance]] = {instance: [] for instance in instances if instance.incoming}
    for guest, hosts in hosts_of.items():
        for relationship in guest.relationships():
            if relationship.is_hosting and not topology.inventory.is_certain(guest):
                hosts += (end.real for end, _ in relationship.ends() if end.real is not guest)
    components = topological_order(hosts_of).cycles
    for component in components:
        cycle = cycle_through(component, hosts_of)
        message = f"these instances host each other: {cycle_text([instance.name for instance in cycle])}"
        context.findings.add("hosting-cycle", context.findings.at_instance(cycle[0]), message)
    return not components
