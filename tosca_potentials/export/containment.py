"""Works out which instance of a plan is shown inside which: a guest in its host, and a part in its substituted node."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from attrs import frozen

from tosca_potentials.export.instance_nodes import InstanceNodes
from tosca_potentials.export.wording import short_type_name
from tosca_potentials.potentials.graph import Node
from tosca_potentials.topology.plans import Instance, Plan, Relationship

# A longer chain of hosts starts again at the top level, or its indentation and frames would crowd out all else.
_MAX_DEPTH = 8


@frozen(eq=False)
class Containment:
    """The instances of a plan as a forest."""

    roots: Sequence[str]
    """The instances that are inside no other."""
    parent: Mapping[str, str]
    children: Mapping[str, Sequence[str]]
    hosted_by: Mapping[str, Relationship]
    """For an instance inside its host, the relationship that this shows."""
    other_relationships: Sequence[Relationship]
    """Those that the forest does not show."""

    def outwards_from(self, name: str) -> Iterator[str]:
        """Yields an instance, and then each one that it is inside."""
        yield name
        while name in self.parent:
            name = self.parent[name]
            yield name


def containment_of(plan: Plan, nodes: InstanceNodes) -> Containment:
    """Returns the forest of any plan, even one from elsewhere with two hosts for an instance or a cycle of hosts."""
    instances = plan.instances
    relationships = [
        relationship
        for relationship in plan.relationships
        if relationship.source in instances and relationship.target in instances
    ]
    first_hosting: dict[str, Relationship] = {}
    for relationship in _hosting_relationships(plan, relationships, nodes):
        first_hosting.setdefault(relationship.source, relationship)

    containers = {}
    for name, instance in instances.items():
        container = first_hosting[name].target if name in first_hosting else _selected_or_outer(plan, instance, nodes)
        if container is not None:
            containers[name] = container
    parent = _without_cycles_and_deep_chains(containers)

    children: dict[str, list[str]] = {}
    for name, container in parent.items():
        children.setdefault(container, []).append(name)
    hosted_by = {name: relationship for name, relationship in first_hosting.items() if name in parent}
    others = [relationship for relationship in relationships if hosted_by.get(relationship.source) is not relationship]
    return Containment([name for name in instances if name not in parent], parent, children, hosted_by, others)


def _selected_or_outer(plan: Plan, instance: Instance, nodes: InstanceNodes) -> str | None:
    """Returns the existing instance that an instance stands for, or the substituted one that it is a part of."""
    if instance.selected in plan.instances:
        return instance.selected
    outer = nodes.outer_instance(instance.name)
    return outer.name if outer else None


def _without_cycles_and_deep_chains(containers: Mapping[str, str]) -> dict[str, str]:
    """Cuts each cycle at one place, and each long chain at every `_MAX_DEPTH` steps."""
    depths: dict[str, int] = {}
    for start in containers:
        unmeasured: dict[str, None] = {}
        name: str | None = start
        while name is not None and name not in depths and name not in unmeasured:
            unmeasured[name] = None
            name = containers.get(name)
        for name in reversed(unmeasured):
            container = containers.get(name)
            depths[name] = (depths[container] + 1) % _MAX_DEPTH if container in depths else 0
    return {name: container for name, container in containers.items() if depths[name]}


def _hosting_relationships(
    plan: Plan, relationships: Iterable[Relationship], nodes: InstanceNodes
) -> Iterator[Relationship]:
    """Yields those that put their source on a host. The design is asked once for all that are alike."""
    known: dict[Hashable, bool] = {}
    for relationship in relationships:
        key = (
            plan.instances[relationship.source].template,
            relationship.requirement,
            relationship.assignment,
            relationship.type,
        )
        if key not in known:
            known[key] = _is_hosting(relationship, nodes.node_of(relationship.source))
        if known[key]:
            yield relationship


def _is_hosting(relationship: Relationship, source: Node | None) -> bool:
    """Asks the relationship's assignment. A plan whose design is not at hand has only the names to go by."""
    requirement = source.template.requirements.get(relationship.requirement) if source else None
    if requirement is None:
        return relationship.requirement == "host" or short_type_name(relationship.type or "") == "HostedOn"
    return any(
        assignment.is_hosting
        for number, assignment in enumerate(requirement.assignments)
        if relationship.assignment in (None, number)
    )
