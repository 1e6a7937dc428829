"""Hands the targets of a substituted instance down to the instances inside it (TOSCA 2.0 §15.5)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from attrs import evolve

from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Substitution
from tosca_potentials.planning.compile.allocations import add_allocation
from tosca_potentials.planning.compile.context import SELECTION, Compilation, DemandOrigin, PortOrigin
from tosca_potentials.planning.compile.filters import FilterCompiler
from tosca_potentials.planning.compile.link_rules import LinkRules, same_target_constraint
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.variants import Form, PlannedService, PlannedTemplate, Variant
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.expansion import mapped_relationships
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.elements import Demand, InstanceRange, Need, Port, Targets, Template
from tosca_potentials.solver.objective import Score

_MANY = 100
"""So many targets stand for any number, in asking where the mappings send them."""

HandedDown = list[tuple[Need, str | None]]
"""Needs of the substituted instance, each for one link, with the inner requirement that gets its target. With None,
an instance of the inner template stands for the target."""


class MappingCompiler:
    """An inner link is a need of its own, with its own allocation, which must end where the outer one does."""

    def __init__(
        self, compilation: Compilation, targets: TargetCompiler, link_rules: LinkRules, filters: FilterCompiler
    ) -> None:
        self._compilation = compilation
        self._targets = targets
        self._filters = filters
        self._link_rules = link_rules

    @staticmethod
    def is_mapped(variant: Variant, requirement: str) -> bool:
        expansion = variant.inner.expansion if variant.inner else None
        return expansion is not None and any(mapping.name == requirement for mapping in expansion.mappings.requirements)

    def handed_down(self, service: PlannedService) -> dict[NodeTemplate, HandedDown]:
        """Returns what each template of an inner service gets. The needs of its owner must be compiled."""
        if service.owner is None or service.expansion is None:
            return {}
        mappings = service.expansion.mappings
        given: dict[NodeTemplate, HandedDown] = {template: [] for template in mappings.selected_templates}
        for name, needs in service.owner.needs.items():
            if any(need.demands[0].is_unlimited for need in needs):
                self._check_all_go_alike(service.owner, mappings, name)
            for need, template, inner_name in mapped_relationships(mappings, name, needs):
                given.setdefault(template, []).append((need, inner_name))
        return given

    def _check_all_go_alike(self, owner: Variant, mappings: Substitution, name: str) -> None:
        """Reports mappings that treat the targets of a `count: UNBOUNDED` by their places, as those have no order."""
        most = owner.template.requirements[name].definition.count.upper
        places = range(_MANY if most is None else min(most, _MANY))
        receivers = Counter((template, inner) for _, template, inner in mapped_relationships(mappings, name, places))
        if any(inner is None or number != len(places) for (_, inner), number in receivers.items()):
            message = (
                f"cannot plan: requirement '{name}' of '{owner.planned.name}' has 'count: UNBOUNDED', "
                "but this offer does not hand all its targets down alike"
            )
            self._compilation.values.findings.add("cannot-plan", mappings.at, message, "give the assignment a number")

    def add_needs(self, planned: PlannedTemplate, handed_down: HandedDown) -> None:
        """Gives each variant of an inner template a need for each target that the template gets."""
        self._add_selections(planned, [need for need, name in handed_down if name is None])
        for variant in planned.variants:
            for need, name in handed_down:
                if name is not None and name in variant.template.requirements and variant.form is not Form.SELECTED:
                    self._add_link(variant, name, need)

    def _add_selections(self, planned: PlannedTemplate, leaders: Sequence[Need]) -> None:
        """Has each instance select the target of its leader. One whose leader has no link stays unselected."""
        compilation = self._compilation
        selecting = [variant for variant in planned.variants if variant.form is Form.SELECTED]
        unselected = {variant.index: variant for variant in planned.variants if variant.form is Form.UNSELECTED}
        for variant, leader in zip(selecting, leaders, strict=False):
            self._add_selection(variant, leader)
            if variant.index in unselected:
                links = {demand: {port.template: 1 for _, port in demand.ends()} for demand in leader.demands}
                whenever = unselected[variant.index].solver_template
                compilation.constraints.append(AtMostConstraint({}, 0, links, whenever))
        for variant in selecting[len(leaders) :]:
            variant.form = Form.UNSELECTED
            if variant.index in unselected:
                compilation.ranges.append(InstanceRange(variant.solver_template, 0, 0))

    def _add_link(self, variant: Variant, name: str, leader: Need) -> None:
        compilation = self._compilation
        number = len(variant.needs.get(name, ()))
        found = self._open_assignment(variant, name)
        if found is None:
            return
        position, assignment = found
        if name in variant.open_requirements:
            variant.open_requirements.remove(name)

        def penalty_of(port: Port, penalty: Score) -> Score | None:
            return 0 if _suits(compilation.ports[port], assignment, compilation) else None

        demand = self._follow(variant, name, leader, self._leader_targets(leader, assignment, penalty_of))
        compilation.demands[demand] = DemandOrigin(variant, assignment, position, leader=leader)
        self._tie(variant, demand, leader)
        if assignment.filters:
            self._filters.add(demand, variant, assignment, number)
        if assignment.allocation:
            node = compilation.values.node(variant)
            add_allocation(compilation, demand, RelationshipAt(node, assignment.relationship, assignment, None, number))

    def _open_assignment(self, variant: Variant, name: str) -> tuple[int, Assignment] | None:
        """Returns the assignment that the next target is for: the first open one with room, or else the last."""
        matches, demands = variant.service.analysis.matcher.matches, self._compilation.demands
        assignments = list(enumerate(variant.template.requirements[name].assignments))
        candidates = [(position, assignment) for position, assignment in assignments if matches[assignment].open]
        made = [demands[need.demands[0]].assignment for need in variant.needs.get(name, ())]
        for position, assignment in candidates:
            if not isinstance(assignment.count, int) or made.count(assignment) < assignment.count:
                return position, assignment
        return candidates[-1] if candidates else None

    def _leader_targets(
        self, leader: Need, key: Hashable, penalty_of: Callable[[Port, Score], Score | None]
    ) -> Targets:
        choices = [self._targets.changed(demand.targets, key, penalty_of) for demand in leader.demands]
        if len(choices) == 1:
            return choices[0]
        return self._targets.of_ports(
            {port: 0 for targets in choices for tier in targets.tiers for port in tier}.items()
        )

    def _add_selection(self, variant: Variant, leader: Need) -> None:
        compilation, template = self._compilation, variant.template
        evaluator = variant.service.analysis.matcher.filter_evaluator()
        ports: dict[Port, Score] = {}
        for node in self._leader_nodes(leader):
            is_of_its_type = node.template.type.is_a(template.type)
            if (
                is_of_its_type
                and not clause_misses(evaluator, "filter", template.filters, compilation.values.node(node))[0]
            ):
                ports[compilation.port(node, SELECTION)] = 0
        demand = self._follow(variant, SELECTION, leader, self._targets.of_ports(ports.items()))
        demand = evolve(demand, is_optional=False)
        compilation.demands[demand] = DemandOrigin(variant, None, leader=leader)
        self._tie(variant, demand, leader)

    def _leader_nodes(self, leader: Need) -> Iterator[Variant]:
        """Yields what a need may lead to, as its source sees it."""
        compilation = self._compilation
        for demand in leader.demands:
            service = compilation.demands[demand].variant.service
            for _, port in demand.ends():
                yield compilation.ports[port].variant.seen_from(service)

    @staticmethod
    def _follow(variant: Variant, name: str, leader: Need, targets: Targets) -> Demand:
        first = leader.demands[0]
        is_optional = any(demand.is_optional for demand in leader.demands)
        return Demand(
            variant.solver_template,
            name,
            targets,
            first.count,
            is_optional,
            first.excluded,
            is_unlimited=first.is_unlimited,
            assumption=first.assumption,
            counts_as_unmade=False,
        )

    def _tie(self, variant: Variant, demand: Demand, leader: Need) -> None:
        """Adds the need for an inner demand, and has it lead to the same node as the outer one."""
        compilation = self._compilation
        compilation.add_need(variant, [demand])
        self._link_rules.keep_targets_apart([[demand]])
        wholes: dict[Template, Template] = {}
        for outer in leader.demands:
            wholes |= self._link_rules.wholes(outer)
        compilation.constraints.append(same_target_constraint(leader.demands, demand, wholes))


def _suits(end: PortOrigin, assignment: Assignment, compilation: Compilation) -> bool:
    """Whether a capability that an outer relationship leads to is of the type that an inner assignment needs."""
    while end.entered_through is not None:
        end = compilation.ports[end.entered_through]
    capability = end.capability
    wanted = filter(None, (assignment.definition.capability_type, assignment.capability_type))
    if capability is None or not all(capability.type.is_a(capability_type) for capability_type in wanted):
        return False
    return all(name in capability.properties.definitions for name in assignment.allocation)
