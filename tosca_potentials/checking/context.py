"""What several checks need to know of a plan, each worked out once."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.policies.properties import read_property
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundTemplate
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.values.data import Dependency, DependencyKind, Pending, Value, dependencies_of
from tosca_potentials.values.scalars import Amount


class CheckContext:
    """A bound plan, and the facts about it that the checks share."""

    def __init__(self, topology: BoundPlan) -> None:
        self.topology = topology
        self.plan = topology.plan
        self.findings = topology.findings
        self.excluded = frozenset(topology.plan.excluded)
        self.costs: dict[BoundInstance, Amount] = {}
        """What each instance with a price costs. The check of Cost fills it."""
        self.preferred: set[BoundRelationship] = set()
        """The relationships that lead their source to a chain that it prefers. The check of Prefer fills it."""
        self._counts: dict[Analysis, InstanceCounts] = {}
        self._template_values: dict[tuple[NodeTemplate, str], Value] = {}

    def instance_counts(self, analysis: Analysis) -> InstanceCounts:
        """Returns the counts of a service's templates, on demand if the plan or the design's options say so."""
        if analysis not in self._counts:
            self._counts[analysis] = analysis.instance_counts(self.plan.on_demand or analysis.context.on_demand)
        return self._counts[analysis]

    @cached_property
    def in_use(self) -> set[BoundInstance]:
        """The existing instances that the plan selects or leads to, those that they stand on, and what stock needs."""
        topology = self.topology
        if not topology.inventory.services:
            return set()
        waiting = [instance.real for instance in topology.planned_instances()]
        waiting += (relationship.target for relationship in topology.planned_relationships())
        in_use: set[BoundInstance] = set()
        while waiting:
            instance = waiting.pop()
            if instance.template.existing and instance not in in_use:
                in_use.add(instance)
                is_stock = not topology.inventory.is_certain(instance)
                waiting += (
                    relationship.target
                    for relationship in instance.relationships()
                    if is_stock or relationship.is_hosting
                )
        return in_use

    @cached_property
    def taken_out(self) -> dict[BoundInstance, BoundInstance]:
        """The existing instances that are certain and stand on an excluded one, each with that one."""
        inventory = self.topology.inventory
        cause_of = {instance: instance for instance in inventory.instances.values() if self.is_excluded(instance)}
        waiting = list(cause_of)
        while waiting:
            host = waiting.pop()
            for relationship in host.incoming:
                guest = relationship.source
                if relationship.is_hosting and inventory.is_certain(guest) and guest not in cause_of:
                    cause_of[guest] = cause_of[host]
                    waiting.append(guest)
        return {instance: cause for instance, cause in cause_of.items() if instance is not cause}

    def is_excluded(self, instance: BoundInstance) -> bool:
        """True if the plan excludes the instance by its name or by its template."""
        return instance.name in self.excluded or self.is_template_excluded(instance.bound_template)

    def is_template_excluded(self, bound_template: BoundTemplate) -> bool:
        return bool(self.excluded) and (bound_template.name in self.excluded or bound_template.stem in self.excluded)

    def used_instances(self, bound_template: BoundTemplate) -> list[BoundInstance]:
        """Returns the instances of a template. Of an existing one, only those that are in use."""
        if not bound_template.template.existing:
            return bound_template.instances
        return [instance for instance in bound_template.instances if instance in self.in_use]

    def running_instances(self, bound_template: BoundTemplate) -> list[BoundInstance]:
        """Returns `used_instances`, and the existing ones that are there whether or not the plan uses them."""
        if not bound_template.template.existing:
            return bound_template.instances
        certain = self.topology.inventory.certain_instances(bound_template)
        available = [
            instance for instance in certain if not self.is_excluded(instance) and instance not in self.taken_out
        ]
        return list(dict.fromkeys([*available, *self.used_instances(bound_template)]))

    @cached_property
    def excluded_indexes(self) -> dict[str, set[int]]:
        """The indexes of the excluded instances, by the stem of their names."""
        return _indexes_by_stem(list(self.excluded))

    @cached_property
    def unplaced_indexes(self) -> dict[str, set[int]]:
        """The indexes of the unplaced instances, by the stem of their names."""
        return _indexes_by_stem([entry.instance for entry in self.plan.unplaced])

    def value_of(self, instance: BoundInstance, path: str) -> Value:
        """Returns what a policy's `property` is for an instance, or for the node that it has selected."""
        instance = instance.real
        if instance.awaits_selection:
            return Pending(None, (Dependency(DependencyKind.SELECTION, instance.template.name),))
        if not has_stored_state(instance):
            key = instance.template, path
            if key not in self._template_values:
                design = self.topology.assignments.evaluator(instance)
                self._template_values[key] = read_property(design, NodeAt(instance.template), path)
            if not dependencies_of(self._template_values[key]):
                return self._template_values[key]
        return read_property(self.topology.evaluator(instance.service), instance.at, path)


def has_stored_state(instance: BoundInstance) -> bool:
    """True if the plan stores an attribute of the instance or of one of its capabilities."""
    record = instance.record
    return bool(record.attributes) or any(values.get("attributes") for values in record.capabilities.values())


def _indexes_by_stem(names: list[str]) -> dict[str, set[int]]:
    indexes = defaultdict(set)
    for name in names:
        if instance_id := InstanceId.parse(name):
            indexes[instance_id.stem].add(instance_id.index)
    return dict(indexes)
