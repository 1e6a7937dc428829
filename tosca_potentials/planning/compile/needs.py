"""Turns requirement assignments, selections and the inventory's own relationships into the solver's needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.model.evaluation.subjects import RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, TemplateRequirement
from tosca_potentials.planning.compile.allocations import add_allocation
from tosca_potentials.planning.compile.context import SELECTION, Compilation, DemandOrigin
from tosca_potentials.planning.compile.decisive import reads_the_plan
from tosca_potentials.planning.compile.fallbacks import FallbackWaiver
from tosca_potentials.planning.compile.filters import FilterCompiler
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.link_rules import LinkRules
from tosca_potentials.planning.compile.mappings import MappingCompiler
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.values import report_unknown, waits_for
from tosca_potentials.planning.compile.variants import Form, PlannedTemplate, Variant
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.solver.constraints.exclusive import ExclusiveConstraint
from tosca_potentials.solver.constraints.in_order import InOrderConstraint
from tosca_potentials.solver.elements import Assumption, Demand
from tosca_potentials.source.tree import Scalar
from tosca_potentials.values.data import RELATIONSHIP_INDEX, DependencyKind, dependencies_of
from tosca_potentials.values.expressions import calls_in
from tosca_potentials.values.schemas import SCHEMAS

MOST_RELATIONSHIPS = 5_000_000


class NeedCompiler:
    """Gives each variant a need for each of its assignments, and one for the node that it selects."""

    def __init__(
        self, compilation: Compilation, inventory: InventoryCompiler, targets: TargetCompiler, filters: FilterCompiler
    ) -> None:
        self._compilation = compilation
        self._values = compilation.values
        self._inventory = inventory
        self._targets = targets
        self._filters = filters
        self._link_rules = LinkRules(compilation, inventory, targets)
        self._mappings = MappingCompiler(compilation, targets, self._link_rules, filters)
        self._fallbacks = FallbackWaiver(compilation, inventory, targets)
        self._assumptions: dict[tuple[str, str], Assumption] = {}
        self._size = 0

    def compile(self) -> None:
        """Adds the needs of all services from the outside in, and then those of the existing nodes that they reach."""
        for service in self._compilation.services:
            handed_down = self._mappings.handed_down(service)
            for planned in service.templates.values():
                for variant in planned.variants:
                    if variant.form is not Form.SELECTED and planned.count.upper != 0:
                        self._add_requirements(variant)
                self._add_selections(planned)
                if planned.template in handed_down:
                    self._mappings.add_needs(planned, handed_down[planned.template])
            for planned in service.templates.values():
                if planned.count.follows is not None:
                    self._link_rules.follow_host(planned)
        self.compile_existing()

    def compile_existing(self) -> None:
        while self._inventory.without_needs:
            variant = self._inventory.without_needs.pop()
            if self._inventory.is_certain(variant):
                self._add_standing_relationships(variant)
            else:
                self._add_requirements(variant)

    def _assumption(self, planned: PlannedTemplate, name: str, assignment: Assignment | None) -> Assumption:
        key = planned.name, name
        if key not in self._assumptions:
            label = f"{planned.name}.{name}" if assignment else planned.name
            at = assignment.at if assignment else planned.template.at
            self._assumptions[key] = Assumption("requirement", label, at, is_obvious=_is_obvious(planned, assignment))
        return self._assumptions[key]

    def _add_selections(self, planned: PlannedTemplate) -> None:
        if planned.template not in planned.service.analysis.selections:
            return
        demands = []
        for variant in planned.variants:
            if variant.form is Form.SELECTED:
                assumption = self._assumption(planned, SELECTION, None)
                demand = Demand(
                    variant.solver_template, SELECTION, self._targets.to_select(variant), assumption=assumption
                )
                self._compilation.demands[demand] = DemandOrigin(variant, None)
                self._compilation.add_need(variant, [demand])
                demands.append(demand)
        if demands and planned.count.may_be_several:
            self._compilation.constraints.append(ExclusiveConstraint(demands))

    def _add_standing_relationships(self, variant: Variant) -> None:
        """Adds those relationships of an existing node that make it stand on others, or that a rule or filter may follow."""
        compilation, decisive = self._compilation, self._compilation.decisive
        for relationship in self._inventory.relationships_from.get((variant.template, variant.index or 0), ()):
            assignment, end = relationship.assignment, relationship.target
            assert assignment is not None and end is not None
            name = assignment.definition.name
            is_followed = assignment.is_hosting or name in decisive.followed or name in decisive.filter_words
            is_used = assignment.is_hosting and variant is not compilation.unused.get((variant.planned, variant.index))
            variant_of = self._inventory.single if is_used else self._inventory.unused
            if is_followed and (target := variant_of(end.node)):
                targets = self._targets.of_ports([(compilation.port(target, end.capability.name), 0)])
                demand = Demand(variant.solver_template, name, targets)
                compilation.demands[demand] = DemandOrigin(variant, assignment, is_standing=True)
                compilation.add_need(variant, [demand])

    def _add_requirements(self, variant: Variant) -> None:
        if variant.form is not Form.UNSELECTED:
            for name, requirement in variant.template.requirements.items():
                self._add_requirement(variant, name, requirement)

    def _add_requirement(self, variant: Variant, name: str, requirement: TemplateRequirement) -> None:
        compilation = self._compilation
        matches = [variant.service.analysis.matcher.matches[assignment] for assignment in requirement.assignments]
        has_alternative = requirement.alternatives and any(match.size for match in matches)
        if not has_alternative and any(match.open for match in matches):
            variant.open_requirements.append(name)
            if requirement.alternatives:
                return
        is_mapped = self._mappings.is_mapped(variant, name)
        by_assignment: list[list[Demand]] = []
        number = 0
        for position, match in enumerate(matches):
            if not match.open and (match.size or not has_alternative):
                demands = list(
                    self._demands(variant, position, match, 0 if requirement.alternatives else number, is_mapped)
                )
                number += sum(demand.count for demand in demands)
                if demands:
                    by_assignment.append(demands)
        all_demands = [demand for demands in by_assignment for demand in demands]
        if requirement.alternatives and len(by_assignment) > 1:
            if len(all_demands) > len(by_assignment) or any(demand.is_unlimited for demand in all_demands):
                message = f"cannot plan: an alternative for '{name}' of '{variant.planned.name}' has relationships that differ"
                self._values.findings.add(
                    "cannot-plan", matches[0].assignment.at, message, "give it a count of 1, or drop the others"
                )
            compilation.add_need(variant, all_demands)
            self._link_rules.keep_targets_apart([[demand] for demand in all_demands])
            return
        for demand in all_demands:
            compilation.add_need(variant, [demand])
        self._link_rules.add_for_requirement(all_demands)
        if is_mapped:
            # Targets are handed down by their place, and those of one assignment fill its places from the first.
            for demands in by_assignment:
                optional = [demand for demand in demands if demand.is_optional]
                compilation.constraints += [InOrderConstraint(*pair) for pair in pairwise(optional)]
        self._check_count_range(variant, requirement, all_demands)

    def _check_count_range(self, variant: Variant, requirement: TemplateRequirement, demands: Sequence[Demand]) -> None:
        """Checks the counts that are computed for each instance. The others were checked when the file was loaded."""
        computed = [assignment for assignment in requirement.assignments if not isinstance(assignment.count, int)]
        if (
            not computed
            or any(assignment.to_every_target for assignment in computed)
            or requirement.definition.name in variant.open_requirements
        ):
            return
        allowed, number = requirement.definition.count, sum(demand.count for demand in demands)
        if number < allowed.lower or (allowed.upper is not None and number > allowed.upper):
            upper = "UNBOUNDED" if allowed.upper is None else allowed.upper
            name = self._compilation.history.name(variant.planned.stem, variant.indexes(1)[0])
            message = (
                f"requirement '{requirement.definition.name}' of '{name}' has a count of {number}, "
                f"but its count_range is [{allowed.lower}, {upper}]"
            )
            self._values.findings.add("requirement-count", computed[0].at, message)

    def _demands(self, variant: Variant, position: int, match: Match, first: int, one_each: bool) -> Iterator[Demand]:
        """Yields one demand for all the relationships of an assignment, or one for each if they differ."""
        assignment = match.assignment
        label = f"requirement '{assignment.definition.name}' of '{variant.planned.name}'"
        if match.dependencies and waits_for(match.dependencies, DependencyKind.INPUT):
            report_unknown(self._values.findings, label, assignment.at, match.dependencies)
            return
        if assignment.to_every_target:
            yield self._demand(variant, position, match, first, 0)
            return
        count = self._count(variant, assignment, label)
        if assignment.is_required:
            sources = variant.planned.count.lower if variant.index is None else 1
            self._size += count * sources
        if self._size > MOST_RELATIONSHIPS or count > MOST_RELATIONSHIPS:
            message = f"the plan would have over {MOST_RELATIONSHIPS:,} relationships, which is the limit"
            raise FindingError(
                "limit-exceeded", variant.template.at, message, f"{label} asks for {count:,} for each instance"
            )
        if count > 1 and (one_each or self._differs_by_number(variant, match)):
            for number in range(first, first + count):
                yield self._demand(variant, position, match, number, 1, count)
        elif count:
            yield self._demand(variant, position, match, first, count)

    def _relationship(self, variant: Variant, assignment: Assignment, number: int | None) -> RelationshipAt:
        return RelationshipAt(self._values.node(variant), assignment.relationship, assignment, None, number)

    def _count(self, variant: Variant, assignment: Assignment, label: str) -> int:
        if isinstance(assignment.count, int):
            return assignment.count
        written = assignment.count_expression
        assert written is not None
        evaluator = self._values.evaluator(variant.service.analysis)
        count = evaluator.typed(written, SCHEMAS["integer"], self._relationship(variant, assignment, None), "'count'")
        if type(count) is int and count >= 0:
            return count
        if self._values.is_known(count, f"the count of {label}", assignment.at):
            self._values.findings.add("invalid-value", written.at, "'count' must be 0 or more")
        return 0

    def _differs_by_number(self, variant: Variant, match: Match) -> bool:
        assignment = match.assignment
        if any(call.name == "relationship_index" for clause in assignment.filters for call in calls_in(clause)):
            return True
        evaluator, relationship = (
            self._values.evaluator(variant.service.analysis),
            self._relationship(variant, assignment, None),
        )
        written = [
            value
            for value in (assignment.index, *assignment.allocation.values())
            if value and type(value) is not Scalar
        ]
        waited = [
            dependency for value in written for dependency in dependencies_of(evaluator.evaluate(value, relationship))
        ]
        return RELATIONSHIP_INDEX in (*match.dependencies, *waited)

    def _demand(
        self, variant: Variant, position: int, match: Match, number: int, count: int, whole_count: int = 0
    ) -> Demand:
        """`whole_count` is the count of the assignment, where the demand is only a part of it."""
        compilation, planned, assignment = self._compilation, variant.planned, match.assignment
        name = assignment.definition.name
        is_judged = compilation.decisive.judged_filters.include(match)
        is_conditional = (
            bool(match.dependencies) and not is_judged and bool(assignment.filters or assignment.target_dependencies)
        )
        targets = self._targets.of_match(variant.service, match, is_conditional)
        if match.fallback is not None:
            targets = self._fallbacks.without_preferred(targets, variant, assignment)
        if assignment.index is not None:
            evaluator, label = self._values.evaluator(variant.service.analysis), "the index of the target"
            index = evaluator.typed(
                assignment.index, SCHEMAS["integer"], self._relationship(variant, assignment, number), label
            )
            if self._values.is_known(index, label, assignment.index.at) and isinstance(index, int):
                targets = self._targets.at_index(targets, index, variant.service)
        is_followed = planned.count.follows is assignment
        demand = Demand(
            variant.solver_template,
            name,
            targets,
            count,
            is_optional=not assignment.is_required or assignment.to_every_target,
            excluded=self._link_rules.own_templates(variant, match),
            may_loop=self._link_rules.may_loop(variant, match, whole_count or count),
            is_unlimited=assignment.to_every_target,
            counts_as_unmade=variant.form is not Form.EXISTING,
            assumption=None if is_followed else self._assumption(planned, name, assignment),
        )
        compilation.demands[demand] = DemandOrigin(variant, assignment, position)
        if demand.may_loop:
            self._link_rules.limit_loops(demand, whole_count or count)
        if is_judged:
            self._filters.add(demand, variant, assignment, number)
        if assignment.allocation:
            add_allocation(compilation, demand, self._relationship(variant, assignment, number))
        return demand


def _is_obvious(planned: PlannedTemplate, assignment: Assignment | None) -> bool:
    """Whether a requirement asks for just one target, with no condition that a plan could fail to meet."""
    if assignment is None or assignment.count != 1 or assignment.index is not None:
        return False
    requirement = planned.template.requirements[assignment.definition.name]
    is_one = requirement.alternatives or len(requirement.assignments) == 1
    return is_one and not reads_the_plan(planned.service.analysis.matcher.matches[assignment])
