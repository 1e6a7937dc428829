"""The existing instances that a plan has to do with, and the relationships that the inventory gives them."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.instance_counts import InstanceCount, InstanceCounts
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService, BoundTemplate
from tosca_potentials.topology.instance_ids import InstanceId, instance_name
from tosca_potentials.topology.plans import Instance, Relationship


class BoundInventory:
    """Makes each existing instance when it is first named, as a plan need not list those that it uses.

    An instance is *certain* if its index is below its template's lower count. The others are *stock*: they exist only once
    a plan takes them, and then make their own relationships.
    """

    def __init__(self, files: Sequence[Analysis]) -> None:
        self.services = [BoundService(file) for file in files]
        self.templates = {
            template.name: bound_template
            for service in self.services
            for template, bound_template in service.templates.items()
        }
        self.instances: dict[str, BoundInstance] = {}
        """Those that have been made, by their template and index."""
        self._counts = InstanceCounts()
        self._stock_to_connect: list[BoundInstance] = []

    def count_of(self, bound_template: BoundTemplate) -> InstanceCount:
        return self._counts.of(bound_template.template)

    def is_certain(self, instance: BoundInstance) -> bool:
        """True for an existing instance that is there whatever the plan does."""
        return instance.template.existing and instance.record.index < self._counts.of(instance.template).lower

    def add(self, record: Instance) -> BoundInstance:
        """Makes an instance that has not been made yet."""
        bound_template = self.templates[record.template]
        instance = self.instances[instance_name(record.template, record.index)] = BoundInstance(record, bound_template)
        bound_template.instances.append(instance)
        if instance.template.requirements and not self.is_certain(instance):
            self._stock_to_connect.append(instance)
        return instance

    def instance(self, name: str) -> BoundInstance | None:
        """Returns the instance of that name, or None if the inventory has none."""
        if name in self.instances:
            return self.instances[name]
        instance_id = InstanceId.parse(name)
        if instance_id is None or instance_id.stem not in self.templates:
            return None
        upper = self.count_of(self.templates[instance_id.stem]).upper
        if upper is not None and instance_id.index >= upper:
            return None
        return self.add(Instance(name, instance_id.stem, instance_id.index, existing=True))

    def instance_at(self, node: NodeAt) -> BoundInstance | None:
        """Returns the instance with that template and index."""
        return None if node.number is None else self.instance(instance_name(node.template.name, node.number))

    def certain_instances(self, bound_template: BoundTemplate) -> list[BoundInstance]:
        nodes = (NodeAt(bound_template.template, index) for index in range(self.count_of(bound_template).lower))
        return list(filter(None, map(self.instance_at, nodes)))

    def connect_certain_instances(self) -> None:
        """Makes the inventory's own relationships, which take capacity whether or not the plan uses their sources."""
        for service in self.services:
            for relationship in service.analysis.matcher.existing.relationships:
                self._connect(relationship)

    def connect_stock(self) -> None:
        """Gives the stock that has been taken those relationships that the plan does not state, spread evenly."""
        while self._stock_to_connect:
            taken, self._stock_to_connect = self._stock_to_connect, []
            taken.sort(key=lambda instance: (instance.template.position, instance.record.index))
            for service in self.services:
                unstated = [
                    (NodeAt(instance.template, instance.record.index), requirement)
                    for instance in taken
                    if instance.service is service
                    for name, requirement in instance.template.requirements.items()
                    if name not in instance.outgoing
                ]
                for relationship in service.analysis.matcher.existing.spread(unstated):
                    self._connect(relationship)

    def _connect(self, given: RelationshipAt) -> None:
        assert given.source is not None and given.assignment is not None and given.target is not None
        source, target = self.instance_at(given.source), self.instance_at(given.target.node)
        if source is None or target is None:
            return
        requirement, capability = given.assignment.definition.name, given.target.capability
        record = Relationship(source.name, requirement, target.name, capability.name)
        relationship = BoundRelationship(record, None, source, target, [capability])
        siblings = source.outgoing.setdefault(requirement, [])
        relationship.assignment, relationship.number = given.assignment, len(siblings)
        siblings.append(relationship)
        source.service.relationships.append(relationship)
        target.incoming.append(relationship)
