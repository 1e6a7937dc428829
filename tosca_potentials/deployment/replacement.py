"""Says which instances and relationships of the previous plan stay, and which are made anew or are lost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import TypeVar

from attrs import evolve, frozen

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.comparison.templates import TemplateComparer
from tosca_potentials.deployment.instance_values import InstanceValueComparer
from tosca_potentials.deployment.lifecycle import has_lifecycle
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.evaluator import needs_custom_function
from tosca_potentials.topology.plans import Instance, Plan, Relationship
from tosca_potentials.values.data import FrozenMap, Value, to_plain

Record = TypeVar("Record", Instance, Relationship)
RelationshipKey = tuple[str, str, str, int]
"""The source, the requirement, the innermost target, and how many such relationships come before it."""


@frozen
class Replacement:
    """What becomes of the previous plan. An instance that both plans have is *kept* unless it is *renewed*."""

    renewed: frozenset[str]
    """Each gets a new copy, because it moves, has changed, is lost, or stands on one that gets a new copy."""
    in_place: frozenset[str]
    """Those of them whose new copy takes the very place of the old one, which so must go first."""
    lost: frozenset[str]
    """The excluded instances of the previous plan, and those that stood on them."""
    kept_relationships: frozenset[RelationshipKey]


def deployed_instances(context: CheckContext) -> dict[str, BoundInstance]:
    """Returns, by name, the existing instances that a plan uses, and then its own that have a lifecycle."""
    bound = context.topology
    existing = [instance for instance in bound.inventory.instances.values() if instance in context.in_use]
    return {instance.name: instance for instance in (*existing, *filter(has_lifecycle, bound.planned_instances()))}


def relationships_by_key(instances: Iterable[BoundInstance]) -> dict[RelationshipKey, BoundRelationship]:
    """Returns the relationships that start from some instances."""
    by_key = {}
    for instance in instances:
        seen: Counter[tuple[str, str]] = Counter()
        for relationship in instance.relationships():
            ends = relationship.record.requirement, relationship.end.real.name
            by_key[(instance.name, *ends, seen[ends])] = relationship
            seen[ends] += 1
    return by_key


def find_replacement(old: BoundPlan, new: BoundPlan) -> Replacement:
    """Compares two plans, each bound to its own design."""
    before, after = deployed_instances(CheckContext(old)), deployed_instances(CheckContext(new))
    handed_down = {relationship.origin for bound in (old, new) for relationship in bound.planned_relationships()}
    lost = _lost(old, frozenset(new.plan.excluded), handed_down)
    changed, moved = set(), set()
    with ExitStack() as open_files:
        comparer = TemplateComparer(old.graph, new.graph, open_files)
        values = InstanceValueComparer(old.plan, old.graph, new.graph, comparer)
        for name in before.keys() & after.keys():
            if _has_changed(before[name], after[name], comparer, values):
                changed.add(after[name])
            elif _hosts(before[name]) != _hosts(after[name]) and not new.inventory.is_certain(after[name]):
                moved.add(after[name])
        fresh = {instance for name, instance in after.items() if name in lost}

        def renews_its_inside(instance: BoundInstance) -> bool:
            return instance in changed or _is_hosted_as_a_whole(instance, handed_down)

        renewed_instances = _with_guests(changed | moved | fresh, renews_its_inside)
        renewed = frozenset(instance.name for instance in renewed_instances if instance.name in before)
        old_relationships = relationships_by_key(before.values())
        kept = frozenset(
            key
            for key, relationship in relationships_by_key(after.values()).items()
            if key in old_relationships
            and not {relationship.source.name, relationship.end.real.name} & renewed
            and not _relationship_has_changed(old_relationships[key], relationship, comparer)
            and not values.values_differ(old_relationships[key])
        )
    in_place = frozenset(
        name
        for name in renewed - lost
        if name in after and _takes_its_place(before[name], after[name], after[name] in changed, renewed)
    )
    return Replacement(renewed, in_place, lost, kept)


def _lost(old: BoundPlan, excluded: frozenset[str], handed_down: set[BoundRelationship | None]) -> frozenset[str]:
    instances = (*old.planned_instances(), *old.inventory.instances.values())
    named = {
        instance
        for instance in instances
        if not excluded.isdisjoint([instance.name, instance.bound_template.name, instance.bound_template.stem])
        and not instance.has_selected
    }
    lost = _with_guests(named, lambda instance: instance in named or _is_hosted_as_a_whole(instance, handed_down))
    return frozenset(instance.name for instance in lost)


def _with_guests(
    instances: set[BoundInstance], includes_its_inside: Callable[[BoundInstance], bool]
) -> set[BoundInstance]:
    """Returns some instances and all that stand on them. What is inside a substituted one comes along where that is asked."""
    found, waiting = set(instances), [(instance, includes_its_inside(instance)) for instance in instances]
    while waiting:
        instance, with_inside = waiting.pop()
        for relationship in instance.incoming:
            guest = relationship.source
            if relationship.is_hosting and relationship.end.real is instance and guest not in found:
                found.add(guest)
                waiting.append((guest, includes_its_inside(guest)))
        if with_inside and instance.inner is not None:
            inside = list(filter(has_lifecycle, instance.inner.instances()))
            found.update(inside)
            waiting += [(inner, True) for inner in inside]
    return found


def _is_hosted_as_a_whole(instance: BoundInstance, handed_down: set[BoundRelationship | None]) -> bool:
    """True if no instance inside a substituted one has been given its host, so that they all stand on it."""
    return not any(relationship.is_hosting and relationship in handed_down for relationship in instance.relationships())


def _hosts(instance: BoundInstance) -> set[str]:
    return {relationship.end.real.name for relationship in instance.relationships() if relationship.is_hosting}


def _has_changed(
    old: BoundInstance, new: BoundInstance, comparer: TemplateComparer, values: InstanceValueComparer
) -> bool:
    """A substituted instance changes only with its type or its offer. Its values show in the instances inside it."""
    if old.record.template != new.record.template or (old.inner is None) != (new.inner is None):
        return True
    if old.inner is not None and new.inner is not None:
        return _offer_file(old) != _offer_file(new) or old.template.type.name != new.template.type.name
    if new.template.existing:
        return False
    return comparer.nodes_differ(old.template, new.template) or values.values_differ(old)


def _offer_file(instance: BoundInstance) -> str:
    """The two versions of a design may lie in different folders, so an offer is known by the name of its file."""
    return (instance.record.substitution or "").replace("\\", "/").replace("!", "/").rpartition("/")[2]


def _relationship_has_changed(old: BoundRelationship, new: BoundRelationship, comparer: TemplateComparer) -> bool:
    if old.capability.name != new.capability.name:
        return True
    if old.assignment is None or new.assignment is None:
        return False
    return comparer.relationships_differ(old.assignment.relationship, new.assignment.relationship)


def _takes_its_place(old: BoundInstance, new: BoundInstance, has_changed: bool, renewed: frozenset[str]) -> bool:
    """One node of the stock cannot be held twice, and a changed instance is not run beside its old copy on one host."""
    if new.template.existing:
        return True
    is_inside_a_new_copy = any(owner.name in renewed for owner in new.service.owners())
    stays_on_its_host = _hosts(old) == _hosts(new) and not _hosts(new) & renewed
    return has_changed and stays_on_its_host and not is_inside_a_new_copy


def with_carried_state(new: BoundPlan, old: BoundPlan, replacement: Replacement) -> Plan:
    """Returns the new plan, in which what is kept has its previous state, and a new copy has none of the old one's."""
    instances, relationships = dict(new.plan.instances), list(new.plan.relationships)
    for name, before in old.plan.instances.items():
        instance = new.instance(name)
        if instance is None or instance.record.selected != before.selected:
            continue
        record = _carried_instance(instance, before, name not in replacement.renewed)
        if record != instance.record:
            instances[name] = record
    old_relationships = relationships_by_key(old.planned_instances())
    for key, relationship in relationships_by_key(new.planned_instances()).items():
        if key in old_relationships and relationship.position is not None:
            is_kept = key in replacement.kept_relationships
            values = relationship.assignment.relationship.properties if relationship.assignment else None
            computed = [name for name in values or () if values and needs_custom_function(values, name)]
            relationships[relationship.position] = _carried(
                relationship.record, old_relationships[key].record, is_kept, computed
            )
    if instances == new.plan.instances and tuple(relationships) == new.plan.relationships:
        return new.plan
    return evolve(new.plan, instances=instances, relationships=tuple(relationships))


def share_state(new: BoundPlan, old: BoundPlan, replacement: Replacement) -> None:
    """Gives each kept instance one set of attributes, which the steps on the previous topology read and store too."""
    for name, before in old.instances.items():
        if name in new.instances and name not in replacement.renewed and not before.has_selected:
            old.state.attributes[before] = new.state.of(new.instances[name])


def _carried_instance(instance: BoundInstance, before: Instance, is_kept: bool) -> Instance:
    template = instance.template
    computed = [name for name in template.properties.computed if needs_custom_function(template.properties, name)]
    record = _carried(instance.record, before, is_kept, computed)
    capabilities = dict(record.capabilities)
    for name in before.capabilities.keys() & template.capabilities.keys():
        old, new, values = before.capabilities[name], capabilities.pop(name, {}), template.capabilities[name].properties
        computed = [name for name in values.computed if needs_custom_function(values, name)]
        sections = {
            "attributes": _carried_values(new.get("attributes", {}), old.get("attributes", {}), is_kept),
            "properties": _carried_results(new.get("properties", {}), old.get("properties", {}), is_kept, computed),
        }
        if any(sections.values()):
            capabilities[name] = {section: values for section, values in sections.items() if values}
    return evolve(record, capabilities=capabilities) if before.capabilities else record


def _carried(record: Record, before: Record, is_kept: bool, computed: list[str]) -> Record:
    """`computed` names the properties that custom functions give."""
    if not (before.attributes or before.operation_outputs or computed):
        return record
    return evolve(
        record,
        attributes=_carried_values(record.attributes, before.attributes, is_kept),
        properties=_carried_results(record.properties, before.properties, is_kept, computed),
        operation_outputs=(record.operation_outputs or before.operation_outputs) if is_kept else {},
    )


def _carried_values(new: Mapping[str, Value], old: Mapping[str, Value], is_kept: bool) -> FrozenMap:
    if is_kept:
        return FrozenMap({**old, **new})
    return FrozenMap(
        {name: value for name, value in new.items() if name not in old or to_plain(old[name]) != to_plain(value)}
    )


def _carried_results(
    new: Mapping[str, Value], old: Mapping[str, Value], is_kept: bool, computed: list[str]
) -> FrozenMap:
    return _carried_values(new, {name: old[name] for name in computed if name in old}, is_kept)
