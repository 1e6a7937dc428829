"""Gives an inner plan its full names, and the targets that the substituted instance hands down to it."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.potentials.expansion import ExpandedOffer, mapped_relationships
from tosca_potentials.topology.bound_records import Level, LiveLink, LiveNode
from tosca_potentials.topology.plans import Instance, Plan, Relationship


def _full_name(plan: Plan, level: Level, name: str) -> str:
    """Existing instances have one name on every level."""
    return level.prefix + name if name in plan.instances and not plan.instances[name].existing else name


def stitched(
    plan: Plan, level: Level, owner: LiveNode, expansion: ExpandedOffer
) -> tuple[list[Instance], list[Relationship]]:
    given: dict[str, dict[str | None, list[LiveLink]]] = {}
    for requirement, links in owner.links.items():
        for link, template, name in mapped_relationships(expansion.mappings, requirement, links):
            given.setdefault(template.name, {}).setdefault(name, []).append(link)
    instances: list[Instance] = []
    relationships = [
        evolve(each, source=level.prefix + each.source, target=_full_name(plan, level, each.target))
        for each in plan.relationships
        if not plan.instances[each.source].existing
    ]
    for each in plan.instances.values():
        if each.existing:
            continue
        instance = evolve(each, name=level.prefix + each.name, template=level.template_prefix + each.template)
        for name, links in given.get(each.template, {}).items():
            if name is not None:
                relationships += _copies(level, instance, level.service.nodes[each.template], name, links)
            elif each.index < len(links):
                instance = evolve(instance, selected=links[each.index].target.real.name)
        instances.append(instance)
    return instances, relationships


def _copies(
    level: Level, source: Instance, template: NodeTemplate, requirement: str, links: list[LiveLink]
) -> Iterator[Relationship]:
    """The open assignments take the targets in order, and the last takes what is left."""
    need, matches = template.requirements.get(requirement), level.analysis.matcher.matches
    slots = [
        (position, each)
        for position, each in enumerate(need.assignments if need else ())
        if matches[each].open
        for _ in range(min(each.count, len(links)) if isinstance(each.count, int) and each.count else 1)
    ]
    for number, link in enumerate(links if slots else ()):
        position, assignment = slots[min(number, len(slots) - 1)]
        of_type = assignment.relationship.type
        yield Relationship(
            source.name,
            requirement,
            link.target.name,
            _capability(assignment, link),
            level.service.module.name_of(of_type) if of_type else None,
            position,
            assignment.implicit,
        )


def _capability(assignment: Assignment, link: LiveLink) -> str:
    """§15.5: it is the node that is handed down, so another capability of it may be the one that fits."""
    definition = assignment.definition
    types = [each for each in (definition.capability_type, assignment.capability_type) if each]
    name = assignment.capability_name or definition.capability_name
    fitting = (
        each.name
        for each in (link.capability, *link.target.template.capabilities.values())
        if name in (None, each.name) and all(map(each.type.is_a, types))
    )
    return next(fitting, link.capability.name)
