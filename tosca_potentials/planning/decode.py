"""Writes a solution down as a plan, in the names of the design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import SELECTION, DemandOrigin
from tosca_potentials.planning.compile.variants import Form, PlannedService, PlannedTemplate, Variant
from tosca_potentials.policies.rules import Colocate, ColocateParts
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.solver import elements
from tosca_potentials.solver.constraints.filters import INSTANCES, FilterVerdict, Question, as_answer
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.solver.problem import Result
from tosca_potentials.solver.state import Link
from tosca_potentials.topology.instance_values import with_instance_values
from tosca_potentials.topology.plans import Instance, Plan, Relationship
from tosca_potentials.topology.stages import stages
from tosca_potentials.values.schemas import EMPTY_MAP


def _followed_template(planned: PlannedTemplate) -> PlannedTemplate | None:
    assignment = planned.count.follows
    if assignment is None or not isinstance(assignment.target, NodeTemplate):
        return None
    return planned.service.templates.get(assignment.target)


class Decoder:
    """Names the instances of one solution, and turns its links into relationships."""

    def __init__(self, design: CompiledDesign, result: Result) -> None:
        self._design = design
        self._compilation = compilation = design.compilation
        self._links: dict[elements.Instance, list[Link]] = {}
        for link in result.links:
            self._links.setdefault(link.source, []).append(link)
        self.present: dict[Variant, list[elements.Instance]] = {}
        for instance in result.instances:
            if variant := compilation.variants.get(instance.template):
                self.present.setdefault(variant, []).append(instance)
        self._indexes: dict[elements.Instance, int] = {}
        self._followed_indexes: dict[PlannedTemplate, dict[elements.Instance, int]] = {}
        self.names: dict[elements.Instance, str] = {}
        """Of the instances that the plan lists, in its order."""
        self.services: list[PlannedService] = []
        """Those that the plan has."""
        self._name_planned_instances()
        self._name_existing_instances()

    def plan(self, findings: Findings) -> Plan:
        """Returns the plan's topology. What the previous plan stored for the parts that stay is kept."""
        compilation, graph = self._compilation, self._compilation.graph
        instances = {name: self._instance(instance, name) for instance, name in self.names.items()}
        relationships = tuple(self._with_stored_values(self._relationships()))
        staging = stages(instances, relationships)
        for cycle in staging.cycles:
            at = next(self._variant(instance) for instance, name in self.names.items() if name == cycle[0]).template.at
            findings.add("relationship-cycle", at, f"{quoted_list(cycle)} depend on each other, so they share a stage")
        counts: Counter[str] = Counter()
        for service in self.services:
            for planned in service.templates.values():
                counts[planned.name] += sum(len(self.present.get(variant, ())) for variant in planned.variants)
        previous = compilation.request.previous
        plan = Plan(
            instances,
            relationships,
            counts=dict(counts),
            stages=staging.stages,
            open=tuple(
                (name, opened)
                for instance, name in self.names.items()
                for opened in self._variant(instance).open_requirements
            ),
            needs=tuple(self._needs()),
            not_enforced=tuple(
                dict.fromkeys(
                    policy.name for service in self.services for policy in service.analysis.rules.not_enforced
                )
            ),
            other_keys=previous.other_keys if previous else EMPTY_MAP,
            graph=graph,
        )
        return with_instance_values(graph, plan, findings)

    def indexes(self, planned: PlannedTemplate) -> list[tuple[int, elements.Instance]]:
        """Returns the present instances of a template in the order of their indexes. New ones take the lowest free."""
        self._number_followed_templates(planned)
        return self._numbered(planned)

    def _number_followed_templates(self, planned: PlannedTemplate) -> None:
        """Works out the indexes of the template that this one follows, after those of the one that it follows itself."""
        unknown = []
        followed = _followed_template(planned)
        while followed is not None and followed not in self._followed_indexes:
            unknown.append(followed)
            followed = _followed_template(followed)
        for followed in reversed(unknown):
            self._followed_indexes[followed] = {instance: index for index, instance in self._numbered(followed)}

    def _numbered(self, planned: PlannedTemplate) -> list[tuple[int, elements.Instance]]:
        """The new instances of a variant are alike, so they may take the order of the instances that they follow."""
        followed = _followed_template(planned)
        found: list[tuple[int, elements.Instance]] = []
        for variant in planned.variants:
            instances = self.present.get(variant, ())
            known = variant.solver_template.known
            if len(instances) == 1 and variant.index is not None:
                found.append((variant.index, instances[0]))
            elif instances:
                fresh = [instance for instance in instances if instance.number >= known]
                fresh.sort(key=lambda instance: instance.number)
                if followed is not None:
                    ranks = self._followed_indexes[followed]
                    fresh.sort(key=lambda instance: ranks.get(self._target(instance, planned.count.follows), 0))
                indexes = variant.indexes(known + len(fresh))
                found += [(indexes[instance.number], instance) for instance in instances if instance.number < known]
                found += zip(indexes[known:], fresh, strict=True)
        return sorted(found, key=lambda pair: pair[0]) if len(found) > 1 else found

    def _target(self, instance: elements.Instance, assignment: Assignment | None) -> elements.Instance:
        """Returns the instance that an assignment with one target leads to, or the source if it has made no link."""
        links = self._links.get(instance, ())
        return next(
            (link.target for link in links if self._compilation.demands[link.demand].assignment is assignment), instance
        )

    def _end_of(self, link: Link, origin: DemandOrigin) -> elements.Instance:
        """Returns a link's target. One that is shared with the followed instance is settled by that, and not by the search."""
        template = origin.variant.template
        if template.service.shares_target.get(template) is not origin.assignment:
            return link.target
        followed = self._target(link.source, origin.variant.planned.count.follows)
        return next((same.target for same in self._read((followed, link.demand.name))), link.target)

    def wanted(self, planned: PlannedTemplate) -> int:
        """Returns the fewest instances that a template must have beside the others of this plan."""
        hosts = sum(len(self.present.get(variant, ())) for variant in planned.hosts_that_set_the_count())
        return max(planned.count.lower, hosts)

    def _variant(self, instance: elements.Instance) -> Variant:
        return self._compilation.variants[instance.template]

    def _name_planned_instances(self) -> None:
        """Lists the instances in file order, each followed by those inside it."""
        history = self._compilation.history
        waiting = [self._instances_of(self._compilation.outermost)]
        while waiting:
            entry = next(waiting[-1], None)
            if entry is None:
                waiting.pop()
                continue
            stem, index, instance = entry
            self._indexes[instance], self.names[instance] = index, history.name(stem, index)
            if inner := self._variant(instance).inner:
                waiting.append(self._instances_of(inner))

    def _instances_of(self, service: PlannedService) -> Iterator[tuple[str, int, elements.Instance]]:
        self.services.append(service)
        for planned in service.templates.values():
            stem = planned.stem
            for index, instance in self.indexes(planned):
                yield stem, index, instance

    def _name_existing_instances(self) -> None:
        """Lists the existing nodes that a relationship of the plan leads to, or that are selected."""
        compilation = self._compilation
        if not compilation.inventory:
            return
        used: set[elements.Instance] = set()
        sources = list(self.names)
        for source in sources:
            for link in self._links.get(source, ()):
                is_new = link.target not in used and link.target not in self.names
                if is_new and not compilation.demands[link.demand].is_standing:
                    used.add(link.target)
                    sources.append(link.target)
        for variant in {self._variant(instance) for instance in used}:
            self.present[variant] = [instance for instance in self.present[variant] if instance in used]
        templates = {self._variant(instance).planned for instance in used}
        for file in compilation.inventory:
            for planned in sorted(
                templates.intersection(file.templates.values()), key=lambda planned: planned.template.position
            ):
                for index, instance in self.indexes(planned):
                    if instance in used:
                        self._indexes[instance], self.names[instance] = (
                            index,
                            compilation.history.name(planned.name, index),
                        )

    def _instance(self, instance: elements.Instance, name: str) -> Instance:
        variant, index = self._variant(instance), self._indexes[instance]
        if variant.form is Form.CREATED:
            record = Instance(name, variant.planned.name, index)
        else:
            selection = [link.target for link in self._links.get(instance, ()) if link.demand.name == SELECTION]
            record = Instance(
                name,
                variant.planned.name,
                index,
                existing=variant.form is Form.EXISTING,
                selected=self.names[selection[0]] if selection else None,
                substitution=variant.offer.name if variant.offer else None,
                abstract=variant.form is Form.ABSTRACT,
            )
        previous = self._compilation.request.previous
        before = previous.instances.get(name) if previous else None
        if before is None or not (
            before.attributes or before.capabilities or before.operation_outputs or before.other_keys
        ):
            return record
        if before.selected != record.selected:
            return evolve(record, other_keys=before.other_keys)
        capabilities = {
            capability: {section: values for section, values in sections.items() if section != "properties"}
            for capability, sections in before.capabilities.items()
        }
        stored = {capability: sections for capability, sections in capabilities.items() if sections}
        return evolve(
            record,
            attributes=before.attributes,
            capabilities=stored,
            operation_outputs=before.operation_outputs,
            other_keys=before.other_keys,
        )

    def _relationships(self) -> Iterator[Relationship]:
        compilation, names = self._compilation, self.names
        conditional = cache(lambda penalty: bool(compilation.objective.units(penalty, Criterion.CONDITIONAL)))
        type_name = cache(self._type_name)
        for instance, source in names.items():
            for link in self._in_order(instance):
                origin = compilation.demands[link.demand]
                assignment = origin.assignment
                if assignment is None or origin.is_standing:
                    continue
                link_filter = compilation.filters.get(link.demand)
                is_conditional = (
                    link_filter is not None and link_filter.judge(link, self._read) is FilterVerdict.CONDITIONAL
                )
                yield Relationship(
                    source,
                    link.demand.name,
                    names[self._end_of(link, origin)],
                    link.port.name,
                    type_name(assignment.relationship.type, origin.variant.service.analysis),
                    origin.position,
                    assignment.implicit,
                    is_conditional or conditional(link.penalty),
                    origin.allocation_by_port[link.port] if origin.allocation_by_port else origin.allocation,
                )

    def _in_order(self, instance: elements.Instance) -> Sequence[Link]:
        """Returns an instance's links in the order of its needs."""
        links = self._links.get(instance, ())
        if len(links) < 2:
            return links
        needs = self._variant(instance).needs
        requirements = {name: position for position, name in enumerate(self._variant(instance).template.requirements)}
        places = {
            demand: (requirements.get(name, -1), position)
            for name, own in needs.items()
            for position, need in enumerate(own)
            for demand in need.demands
        }
        return sorted(links, key=lambda link: places.get(link.demand, (0, 0)))

    def _read(self, question: Question) -> list[Link]:
        instance, name = question
        if name == INSTANCES:
            return as_answer(self.present.get(self._variant(instance), ()))
        return [link for link in self._in_order(instance) if link.demand.name == name]

    def _type_name(self, relationship_type: Type | None, analysis: Analysis) -> str | None:
        return None if relationship_type is None else analysis.service.module.name_of(relationship_type)

    def _with_stored_values(self, relationships: Iterator[Relationship]) -> Iterator[Relationship]:
        previous = self._compilation.request.previous
        stored: dict[tuple[str, str, str], list[Relationship]] = {}
        previous_relationships = previous.relationships if previous else ()
        for before in previous_relationships:
            if before.attributes or before.operation_outputs or before.other_keys:
                stored.setdefault((before.source, before.requirement, before.target), []).append(before)
        for relationship in relationships:
            if stored and (earlier := stored.get((relationship.source, relationship.requirement, relationship.target))):
                before = next(
                    (record for record in earlier if record.assignment == relationship.assignment), earlier[0]
                )
                earlier.remove(before)
                relationship = evolve(
                    relationship,
                    attributes=before.attributes,
                    operation_outputs=before.operation_outputs,
                    other_keys=before.other_keys,
                )
            yield relationship

    def _needs(self) -> Iterator[tuple[str, str]]:
        """Yields what each rule asks of whoever places the members whose hosts the design does not have."""
        for rule, members in self._design.rules.unhosted:
            if number := sum(len(self.present.get(variant, ())) for variant in members):
                if isinstance(rule, Colocate | ColocateParts):
                    yield rule.policy.name, f"one {rule.scope} for {counted(number, 'instance')}"
                else:
                    yield rule.policy.name, f"{number} different {rule.scope}"
