"""The part of a plan to show, and what text, pictures and the page all say of its instances."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.export.containment import Containment, containment_of
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.export.gauges import Gauge, gauges_of
from tosca_potentials.export.instance_nodes import InstanceNodes
from tosca_potentials.export.wording import base_name
from tosca_potentials.topology.plans import Load, Plan


@frozen(eq=False, slots=False)
class PlanView:
    """A plan, or what lies around the instances that the user focuses on."""

    plan: Plan
    """With only the instances and relationships that are shown."""
    whole_plan: Plan
    nodes: InstanceNodes
    containment: Containment
    focus: Sequence[str] = ()
    """The names of instances, templates and groups, as the user gave them."""

    def template_of(self, instance: str) -> str:
        return self.plan.instances[instance].template

    def type_of(self, instance: str) -> str:
        """Returns the name of an instance's type, or nothing where the design is not at hand."""
        graph, node = self.plan.graph, self.nodes.node_of(instance)
        return graph.type_name(node.type) if graph and node else ""

    def gauges(self, instances: Sequence[str]) -> list[Gauge]:
        """Returns the gauges of some instances that are shown as one."""
        return gauges_of(load for name in instances for load in self._loads.get(name, ()))

    def remarks(self, names: Sequence[str]) -> list[str]:
        """Returns what holds for every one of some instances."""
        instances = [self.plan.instances[name] for name in names]
        first = instances[0]
        remarks = []
        if all(instance.existing for instance in instances):
            remarks.append("existing")
        if all(instance.selected for instance in instances):
            remarks.append(f"selected: {first.selected}" if len(instances) == 1 else "selected")
        if first.substitution and all(instance.substitution == first.substitution for instance in instances):
            remarks.append(f"substituted by {base_name(first.substitution)}")
        if all(instance.abstract for instance in instances):
            remarks.append("abstract")
        hosted_by = self.containment.hosted_by
        hostings = [hosted_by[name] for name in names if name in hosted_by]
        if hostings and all(relationship.implicit for relationship in hostings):
            remarks.append(f"implicit {hostings[0].requirement}")
        if any(relationship.conditional for relationship in hostings):
            remarks.append(f"conditional {hostings[0].requirement}")
        return remarks

    def focus_in_design(self) -> list[str]:
        """Returns the same focus for the plan's graph, in which an instance stands for its template."""
        graph, instances = self.plan.graph, self.plan.instances
        known = JoinedNames(graph.nodes, graph.groups) if graph else JoinedNames()
        return [instances[name].template if name in instances and name not in known else name for name in self.focus]

    @cached_property
    def _loads(self) -> Mapping[str, list[Load]]:
        by_instance: dict[str, list[Load]] = {}
        for load in self.plan.loads:
            by_instance.setdefault(load.instance, []).append(load)
        return by_instance


def plan_view(plan: Plan, focus: Sequence[str]) -> PlanView:
    """Returns what lies around the focus; with no focus, the whole plan. Raises UnknownName."""
    nodes = InstanceNodes(plan)
    containment = containment_of(plan, nodes)
    if not focus:
        return PlanView(plan, plan, nodes, containment)
    part = _part_around(plan, _instances_named(plan, focus), containment)
    return PlanView(part, plan, nodes, containment_of(part, nodes), focus)


def _instances_named(plan: Plan, focus: Sequence[str]) -> set[str]:
    """Returns the instances that the names of instances, templates and groups stand for."""
    nodes = plan.graph.nodes if plan.graph else {}
    groups = plan.graph.groups if plan.graph else {}
    templates = {instance.template for instance in plan.instances.values()}
    known = JoinedNames(plan.instances, templates, nodes, groups)
    wanted = set()
    for name in focus:
        if name in groups:
            wanted.update([node.name for node in groups[name].nodes])
        elif name in known:
            wanted.add(name)
        else:
            raise UnknownName.among(f"there is no instance, node template or group '{name}'", name, sorted(set(known)))
    return {name for name, instance in plan.instances.items() if name in wanted or instance.template in wanted}


def _part_around(plan: Plan, focused: set[str], containment: Containment) -> Plan:
    """Keeps the focused instances, all that they hold, what those are related to, and the hosts of them all."""
    central = {name for name in plan.instances if not focused.isdisjoint(containment.outwards_from(name))}
    related = set(central)
    for relationship in plan.relationships:
        if relationship.source in central or relationship.target in central:
            related.update((relationship.source, relationship.target))
    kept = {container for name in related for container in containment.outwards_from(name)}
    relationships = [
        relationship
        for relationship in plan.relationships
        if relationship.source in central
        or relationship.target in central
        or (relationship.source in kept and containment.parent.get(relationship.source) == relationship.target)
    ]
    return evolve(
        plan,
        instances={name: instance for name, instance in plan.instances.items() if name in kept},
        relationships=tuple(relationships),
        open=tuple((instance, requirement) for instance, requirement in plan.open if instance in central),
        unmade=tuple(entry for entry in plan.unmade if entry.instance in central),
        stages=tuple(tuple(name for name in stage if name in kept) for stage in plan.stages),
    )
