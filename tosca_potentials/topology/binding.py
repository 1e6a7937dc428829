"""Binds each instance of a plan to its template, and each relationship to its ends and its assignment."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from attrs import evolve

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.catalog import substitutes_of
from tosca_potentials.potentials.expansion import ExpandedOffer, expand_offer, mapped_relationships
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.assignment_matching import match_assignments
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.instance_ids import instance_name
from tosca_potentials.topology.plans import Instance, Plan


def bind_plan(graph: Graph, plan: Plan, is_deployed: bool = False) -> BoundPlan:
    """Returns the plan bound to its design. What names nothing there is reported in its `findings`, and left out."""
    topology = BoundPlan(graph, plan)
    if plan.has_topology:
        # While it is bound, an attribute that is not stored stays open, so that offers can read it later.
        _Binder(topology).bind()
        topology.is_deployed = is_deployed
        topology.forget_connections()
    else:
        message = f"the plan holds no topology: its status is '{plan.status}'"
        topology.findings.add("invalid-plan", topology.findings.at("status"), message)
    return topology


class _Binder:
    """Binds the services from the outside in, as the values that go into an offer may read the service around it."""

    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self._findings = topology.findings
        self._nesting = topology.nesting
        self._records = topology.nesting.instances_by_owner()
        self._positions = topology.nesting.positions_by_owner()
        self._selecting_templates: dict[tuple[NodeTemplate, NodeTemplate], NodeTemplate] = {}

    def bind(self) -> None:
        topology = self._topology
        for service in topology.services:
            self._bind_service(service)
            if len(self._records) > 1 or self._states_substitutions(service):
                topology.services.extend(self._inner_services(service))
        if len(topology.services) > 1:
            for relationship in topology.planned_relationships():
                if relationship.target.inner is not None:
                    self._enter_target(relationship)

    def _bind_service(self, service: BoundService) -> None:
        owner = service.owner.name if service.owner else None
        for record in self._records.get(owner, ()):
            self._add_instance(service, record)
        if service.owner is None:
            self._topology.inventory.connect_certain_instances()
        for bound_template in service.templates.values():
            if len(bound_template.instances) > 1:
                self._sort_by_index(bound_template.instances)
        for instance in service.instances():
            if instance.record.selected is not None:
                self._select(instance, instance.record.selected)
        sources: dict[BoundInstance, None] = {}
        for position in self._positions.get(owner, ()):
            if relationship := self._add_relationship(position):
                sources[relationship.source] = None
        self._trace_origins(service)
        reader = self._topology.assignments
        for source in sources:
            for name, relationships in source.outgoing.items():
                if name in source.template.requirements:
                    match_assignments(reader, source.template.requirements[name], relationships, reader.is_potential)
        self._topology.inventory.connect_stock()

    def _add_instance(self, service: BoundService, record: Instance) -> None:
        name = record.template.removeprefix(service.template_prefix)
        design, inventory = service.analysis.service, self._topology.inventory
        template = design.nodes.get(name)
        if template is not None:
            bound_template = service.templates[template]
            instance = self._topology.instances[record.name] = BoundInstance(record, bound_template)
            bound_template.instances.append(instance)
        elif service.owner is None and name in inventory.templates:
            self._add_existing_instance(record)
        else:
            message = f"'{record.name}' is of the template '{name}', which '{design.module.location.name}' lacks"
            if record.existing or ("/" in name and service.owner is None):
                message += " (its inventory is given with --inventory)"
            at = self._findings.at("instances", record.name, "template")
            self._findings.unknown("unknown-node", at, message, name, JoinedNames(design.nodes, inventory.templates))

    def _add_existing_instance(self, record: Instance) -> None:
        inventory, at = self._topology.inventory, self._findings.at("instances", record.name, "template")
        stock = inventory.count_of(inventory.templates[record.template]).upper
        if stock is not None and record.index >= stock:
            available = f"{counted(stock, 'instance')} of '{record.template}'"
            self._findings.add("instance-count", at, f"'{record.name}' does not exist: the inventory has {available}")
        elif twin := inventory.instances.get(instance_name(record.template, record.index)):
            self._findings.add("invalid-plan", at, f"'{record.name}' has the same template and index as '{twin.name}'")
        else:
            self._topology.instances[record.name] = inventory.add(record)

    def _sort_by_index(self, instances: list[BoundInstance]) -> None:
        instances.sort(key=lambda instance: instance.record.index)
        for before, instance in pairwise(instances):
            if before.record.index == instance.record.index:
                message = f"'{instance.name}' has the same template and index as '{before.name}'"
                self._findings.add("invalid-plan", self._findings.at_instance(instance, "index"), message)

    def _look_up(self, name: str, at: Span) -> BoundInstance | None:
        """Returns the instance that a relationship or a selection names. If there is none, that is reported once."""
        instance, listed = self._topology.instance(name), self._topology.plan.instances
        if instance is None and name not in listed:
            self._findings.unknown("unknown-instance", at, f"there is no instance '{name}'", name, listed)
        elif instance is None and name in self._nesting.owners and not self._findings.has_mistakes:
            message = f"'{name}' is inside '{self._nesting.owners[name]}', and no mapping leads there from outside"
            self._findings.add("not-a-potential", at, message)
        return instance

    def _select(self, instance: BoundInstance, name: str) -> None:
        selected = self._look_up(name, self._findings.at_instance(instance, "selected"))
        if selected is None or selected.real is instance:
            return
        instance.real = selected.real
        pair = instance.template, instance.real.template
        if pair not in self._selecting_templates:
            # Paths see the type and values of the selected node, under the name and index of the selecting one.
            self._selecting_templates[pair] = evolve(instance.real.template, name=instance.template.name)
        instance.at = NodeAt(self._selecting_templates[pair], instance.record.index, instance)

    def _add_relationship(self, position: int) -> BoundRelationship | None:
        """Binds the relationship at a position in the plan. Returns None if it names nothing, or only repeats the inventory."""
        record, bound, findings = self._topology.plan.relationships[position], self._topology.instances, self._findings
        target_name, capability_names = record.target, [record.capability]
        if target_name in self._nesting.owners:
            target_name, capability_names = self._nesting.outer_target(record)
        source = bound.get(record.source) or self._look_up(
            record.source, findings.at("relationships", position, "source")
        )
        target = bound.get(target_name) or self._look_up(target_name, findings.at("relationships", position, "target"))
        if source is None or target is None:
            return None
        definitions = source.template.type.body.requirements
        if record.requirement not in definitions:
            message = f"'{source.name}' has no requirement '{record.requirement}'"
            at = findings.at("relationships", position, "requirement")
            findings.unknown("unknown-requirement", at, message, record.requirement, definitions)
            return None
        capabilities = _capabilities_named(target.template, capability_names)
        if not capabilities:
            message = f"'{target.name}' has no capability '{record.capability}'"
            at = findings.at("relationships", position, "capability")
            findings.unknown("unknown-capability", at, message, record.capability, target.template.capabilities)
            return None
        if self._topology.inventory.is_certain(source):
            self._restate(source, target, position)
            return None
        relationship = BoundRelationship(record, position, source, target, capabilities)
        source.outgoing.setdefault(record.requirement, []).append(relationship)
        source.service.relationships.append(relationship)
        target.real.incoming.append(relationship)
        return relationship

    def _restate(self, source: BoundInstance, target: BoundInstance, position: int) -> None:
        """Attaches a plan's record to the inventory's own relationship that it repeats, or reports that there is none."""
        record = self._topology.plan.relationships[position]
        given = source.outgoing.get(record.requirement, [])
        for relationship in given:
            if relationship.target is target and relationship.position is None:
                relationship.record, relationship.position = record, position
                return
        targets = quoted_list(relationship.target.name for relationship in given) or "nothing"
        message = f"requirement '{record.requirement}' of '{source.name}' leads to {targets} in the inventory"
        at = self._findings.at("relationships", position, "target")
        self._findings.add("plan-mismatch", at, f"{message}, and a plan cannot change that")

    def _trace_origins(self, service: BoundService) -> None:
        """Gives each relationship whose target was handed down the relationship that it came from."""
        if service.owner is None or service.expansion is None:
            return
        for name in service.owner.outgoing:
            outer_relationships = self._topology.assignments.with_gaps(service.owner, name)
            for outer, template, inner_name in mapped_relationships(
                service.expansion.mappings, name, outer_relationships
            ):
                if inner_name is None:
                    continue
                for instance in service.templates[template].instances:
                    for relationship in instance.outgoing.get(inner_name, ()):
                        if relationship.target is outer.target and relationship.origin is None:
                            relationship.origin = outer
                            break

    @staticmethod
    def _states_substitutions(service: BoundService) -> bool:
        return any(instance.record.substitution is not None for instance in service.instances())

    def _inner_services(self, service: BoundService) -> list[BoundService]:
        inner_services = []
        for instance in service.instances():
            is_expanded = instance.record.substitution is not None or instance.name in self._records
            if is_expanded and (expansion := self._expansion_of(instance)):
                offer = self._nesting.offer_of(instance.name)
                instance.inner = BoundService(expansion.graph.analysis, instance, expansion, offer)
                inner_services.append(instance.inner)
        return inner_services

    def _expansion_of(self, instance: BoundInstance) -> ExpandedOffer | None:
        graph, offer = self._topology.graph, self._nesting.offer_of(instance.name)
        if offer is None:
            self._report_missing_offer(instance)
            return None
        expansion = expand_offer(graph, offer, self._topology.evaluator(instance.service), instance.at)
        for mistake in expansion.mistakes:
            self._findings.keep(mistake)
        return None if expansion.mistakes else expansion

    def _report_missing_offer(self, instance: BoundInstance) -> None:
        file = instance.record.substitution
        if file is None:
            message = f"'{instance.name}' has instances inside it, but no 'substitution' that names their file"
        else:
            message = f"'{instance.name}' is expanded with '{file}', which is not in the catalog"
        substitutes = substitutes_of(instance.service.analysis, instance.template, self._topology.graph.offers)
        fitting = quoted_list(substitute.offer.name for substitute in substitutes)
        note = f"{fitting} may substitute it" if fitting else "a catalog is given with --catalog"
        self._findings.add("plan-mismatch", self._findings.at_instance(instance, "substitution"), message, note)

    def _enter_target(self, relationship: BoundRelationship) -> None:
        """Follows the capability mappings to the inner instance that the plan names, or to the only one that there is."""
        named = self._topology.instances.get(relationship.record.target)
        on_the_way = {inside.service: inside for inside in (named, *named.service.owners())} if named else {}
        instance, capability = relationship.target, relationship.capability
        inner_ends = []
        while instance.inner is not None and instance.inner.expansion is not None:
            mapping = instance.inner.expansion.mappings.capabilities.get(capability.name)
            if mapping is None:
                break
            template, capability = mapping
            candidates = instance.inner.templates[template].instances
            inside = on_the_way.get(instance.inner) or (candidates[0] if len(candidates) == 1 else None)
            if inside is None or inside.template is not template:
                break
            instance = inside
            inner_ends.append((instance, capability))
            instance.real.incoming.append(relationship)
        relationship.inner_ends = inner_ends


def _capabilities_named(template: NodeTemplate, names: list[str]) -> Sequence[Capability]:
    """Returns those capabilities that the template has. An empty name stands for all."""
    if names == [""]:
        return tuple(template.capabilities.values())
    return [template.capabilities[name] for name in names if name in template.capabilities]
