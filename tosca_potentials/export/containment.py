"""Works out which instance of a plan is shown inside which: a guest in its host, and a part in its substituted node."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from tosca_potentials.export.wording import short_type_name
from tosca_potentials.model.templates.entities import HOSTED_ON
from tosca_potentials.topology.instance_ids import outer_name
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


def containment_of(plan: Plan) -> Containment:
    """Returns the forest of any plan, even one from elsewhere with two hosts for an instance or a cycle of hosts."""
    instances, hosting_types = plan.instances, _hosting_type_names(plan)
    relationships = [link for link in plan.relationships if link.source in instances and link.target in instances]
    first_hosting: dict[str, Relationship] = {}
    for relationship in relationships:
        if relationship.requirement == "host" or relationship.type in hosting_types:
            first_hosting.setdefault(relationship.source, relationship)

    containers = {}
    for name, instance in instances.items():
        container = first_hosting[name].target if name in first_hosting else _selected_or_outer(plan, instance)
        if container is not None:
            containers[name] = container
    parent = _without_cycles_and_deep_chains(containers)

    children: dict[str, list[str]] = {}
    for name, container in parent.items():
        children.setdefault(container, []).append(name)
    hosted_by = {name: relationship for name, relationship in first_hosting.items() if name in parent}
    others = [relationship for relationship in relationships if hosted_by.get(relationship.source) is not relationship]
    return Containment([name for name in instances if name not in parent], parent, children, hosted_by, others)


def _selected_or_outer(plan: Plan, instance: Instance) -> str | None:
    """Returns the existing instance that an instance stands for, or the substituted one that it is a part of."""
    if instance.selected in plan.instances:
        return instance.selected
    outer = outer_name(instance.name)
    return outer if outer and outer in plan.instances and plan.instances[outer].substitution else None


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


def _hosting_type_names(plan: Plan) -> set[str]:
    """Returns the names of the relationship types that mean hosting. Without its design, a plan has only the names."""
    used = {relationship.type for relationship in plan.relationships}
    names = {name for name in used if name and short_type_name(name) == "HostedOn"}
    if graph := plan.graph:
        matchers = [graph.analysis.matcher, *(graph.analysis.matcher.inventory or ())]
        matchers += [offer.analysis.matcher for offer in graph.offers]
        types = {assignment.relationship.type for matcher in matchers for assignment in matcher.matches}
        for relationship_type in types:
            if relationship_type and relationship_type.is_standard(*HOSTED_ON):
                names.add(graph.type_name(relationship_type))
    return names
