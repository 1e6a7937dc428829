"""Finds the potentials of each requirement assignment (TOSCA 2.0 §8.5, §8.6)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Literal

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, PossibleTargets, RelationshipAt, Wiring
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Assignment, Group, NodeTemplate, Service
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.filter_wiring import FilterWiring
from tosca_potentials.potentials.pools import EMPTY_POOL, NO_TARGETS, Pool, TargetSet
from tosca_potentials.potentials.satisfies import TypeQuery
from tosca_potentials.potentials.type_index import TypeIndex, fitting_names, offered_targets
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.scalars import Amount

if TYPE_CHECKING:
    from tosca_potentials.potentials.capability_filters import FilterSplitter
    from tosca_potentials.potentials.conditions import Column, Condition
    from tosca_potentials.potentials.existing_relationships import ExistingRelationships
    from tosca_potentials.potentials.filter_checks import FilterChecker
    from tosca_potentials.potentials.filter_index import FilterIndex, FilterResult

Side = Literal["service", "inventory"]
"""Where an assignment looks for targets."""

_SIDE_OF_DIRECTIVE: dict[str, Side] = {"internal": "service", "external": "inventory"}
_MOST_LISTED_RELATIONSHIPS = 1000
"""A path through a requirement with more relationships than this is left for the plan to answer."""
_MOST_LISTED_TARGETS = 16
"""A path through an assignment with more potentials than this is checked on one target of each type."""


@frozen
class Match:
    """The potentials of one assignment."""

    assignment: Assignment
    targets: TargetSet = NO_TARGETS
    conditional_targets: TargetSet = NO_TARGETS
    size: int = 0
    """How many potentials there are, without the source's own where those are excluded."""
    excludes_self: bool = False
    """The target sets hold capabilities of the source, which are not potentials."""
    dependencies: tuple[Dependency, ...] = ()
    """What the conditional targets wait for."""
    fallback: Side | None = None
    """The side whose targets are used only where those of the other side cannot do. None unless both have some."""
    may_lead_to_itself: bool = False
    """It names its own template and is not for hosting, so an instance with no other to go to may be its own target."""
    open: bool = False
    """Someone else is to fill it."""
    follows_mistake: bool = False
    """A mistake that is already reported makes the answer meaningless."""

    def is_fallback(self, target: NodeTemplate) -> bool:
        return self.fallback == side_of(target)

    def count_nodes(self, source: NodeTemplate) -> int:
        """Counts the nodes that the potentials are on. One node may have several capabilities that fit."""
        pool = (self.targets or self.conditional_targets).pool
        if len(pool.positions) == len(pool.targets):
            return self.size
        nodes = {target.node for target in chain(self.targets, self.conditional_targets)}
        return len(nodes - {source}) if self.excludes_self else len(nodes)


def side_of(node: NodeTemplate) -> Side:
    return "inventory" if node.existing else "service"


_Filtered = tuple[TargetSet, TargetSet, tuple[Dependency, ...]]
"""The targets that pass a filter, those that may, and what these wait for."""


class Matcher(Wiring):
    """Matches the assignments of one service or inventory file.

    A path in an expression can follow a requirement to its potentials, so this is also the wiring at design time.
    `inventory` has the matcher of each inventory file, and is None if no inventory is given.
    """

    def __init__(
        self,
        service: Service,
        findings: Findings,
        modules: Mapping[Source, Module],
        inventory: Sequence[Matcher] | None,
    ) -> None:
        self.service = service
        self.inventory = inventory
        self.matches: dict[Assignment, Match] = {}
        self._findings = findings
        self._modules = modules
        self._is_inventory = service.is_inventory
        self._counts = InstanceCounts()
        self._filter_wiring = FilterWiring(self, self._allocated_in_inventory)
        self._calls: dict[Column, Call] = {}
        self._fitting_names: dict[tuple[TypeQuery, Type, Type], tuple[tuple[str, ...], bool]] = {}
        self._settled_targets: dict[Assignment, PossibleTargets] = {}
        self._start_round()

    def _start_round(self) -> None:
        """Forgets everything that depends on which targets are settled."""
        self.matches.clear()
        self._evaluator = Evaluator(self.service, self._filter_wiring, self._findings, self._modules)
        self._type_indexes: dict[Group | tuple[Side, ...], TypeIndex] = {}
        self._named_pools: dict[tuple[NodeTemplate, tuple[str, ...]], Pool] = {}
        self._filtered: dict[tuple[Pool, Condition], _Filtered | None] = {}
        self._circular: dict[Assignment, NodeTemplate] = {}
        """The assignments that a filter asked about while they were being matched, with their sources."""

    def new_evaluator(self, findings: Findings | None = None) -> Evaluator:
        """Returns an evaluator of the design's values, for one thread."""
        return Evaluator(self.service, self, Findings() if findings is None else findings, self._modules)

    def filter_evaluator(self) -> Evaluator:
        """Returns an evaluator for filters and wishes, which also knows stated attributes and free capacity."""
        return Evaluator(self.service, self._filter_wiring, Findings(), self._modules)

    @cached_property
    def inventory_nodes(self) -> dict[NodeTemplate, Matcher]:
        """Each node of the inventory, with the matcher of its file."""
        return {node: matcher for matcher in self.inventory or () for node in matcher.service.nodes.values()}

    def matcher_of(self, node: NodeTemplate) -> Matcher:
        """Returns the matcher that has the matches of a template of the service or of its inventory."""
        return self.inventory_nodes.get(node, self)

    @cached_property
    def existing(self) -> ExistingRelationships:
        """For an inventory file, the relationships that its nodes already have."""
        from tosca_potentials.potentials.existing_relationships import ExistingRelationships

        def targets_of(assignment: Assignment) -> TargetSet:
            match = self.matches[assignment]
            return (match.targets or match.conditional_targets) if match.size else NO_TARGETS

        return ExistingRelationships(self.service, targets_of, self.new_evaluator())

    def _allocated_in_inventory(self, capability: CapabilityAt, name: str) -> Amount | None:
        # While an inventory is itself being matched, its relationships are not known.
        matcher = self.inventory_nodes.get(capability.node.template)
        return None if matcher is None else matcher.existing.allocated(capability, name)

    # Matching

    def match_all(self) -> None:
        """Fills `matches`.

        Filters may read each other's relationships in a circle. If a round finds that such a relationship has only
        one possible node, another round starts with that knowledge.
        """
        while True:
            for node in self.service.nodes.values():
                for requirement in node.requirements.values():
                    for assignment in requirement.assignments:
                        self._match(node, assignment)
            newly_settled = {}
            for assignment, source in self._circular.items():
                possible = self._possible_targets(source, self.matches[assignment])
                if possible.same_node and assignment not in self._settled_targets:
                    newly_settled[assignment] = possible
            if not newly_settled:
                return
            self._settled_targets |= newly_settled
            self._start_round()

    def _match(self, source: NodeTemplate, assignment: Assignment) -> Match | None:
        """Returns the match of an assignment, or None while that very match is being worked out."""
        match = self.matches.get(assignment)
        if match is not None:
            return match
        if assignment.tests_values:
            match = self._evaluator.memo.get(assignment, lambda: self._find(source, assignment), lambda _: None)
        else:
            match = self._find(source, assignment)
        if match is None:
            self._circular[assignment] = source
        else:
            self.matches[assignment] = match
        return match

    def _find(self, source: NodeTemplate, assignment: Assignment) -> Match:
        if assignment.broken:
            return Match(assignment, follows_mistake=True)
        condition = None
        if assignment.tests_values:
            from tosca_potentials.potentials.conditions import allocation_clauses

            relationship = RelationshipAt(NodeAt(source), assignment.relationship, assignment)
            if not self._checker.check_allocation(assignment, self._evaluator, relationship):
                return Match(assignment, follows_mistake=True)
            condition = self.condition([*assignment.filters, *allocation_clauses(assignment)], relationship)
        if is_delegated(source, assignment):
            return Match(assignment, open=True)
        pool = self.pool(source, assignment)
        if condition is None:
            return self._match_of(source, assignment, (pool.all_targets, NO_TARGETS, ()))
        if (pool, condition) not in self._filtered:
            self._filtered[pool, condition] = self._filter(pool, condition, assignment)
        filtered = self._filtered[pool, condition]
        if filtered is None:
            return Match(assignment, follows_mistake=True)
        return self._match_of(source, assignment, filtered)

    def _match_of(self, source: NodeTemplate, assignment: Assignment, filtered: _Filtered) -> Match:
        """Makes a match from shared target sets, by adding what is particular to the source."""
        targets, conditional, dependencies = filtered
        if assignment.target_dependencies:
            targets, conditional = NO_TARGETS, targets.union(conditional)
            dependencies = assignment.target_dependencies + dependencies
        excluded = 0
        if not isinstance(assignment.target, NodeTemplate) and not self.may_be_own_target(source):
            excluded = targets.count_on(source) + conditional.count_on(source)
        size = len(targets) + len(conditional) - excluded
        if size == 0:
            is_open = self.inventory is None and "external" in assignment.directives
            return Match(assignment, targets, conditional, 0, excluded > 0, dependencies, open=is_open)
        fallback = None
        if self.inventory and assignment.target is None and not assignment.to_every_target:
            existing = targets.count_existing() + conditional.count_existing()
            if 0 < existing < size:
                _, fallback = self.sides(assignment)
        to_itself = assignment.target is source and not assignment.is_hosting
        return Match(assignment, targets, conditional, size, excluded > 0, dependencies, fallback, to_itself)

    def may_be_own_target(self, source: NodeTemplate) -> bool:
        """Says whether a template is a candidate for its own assignments, because it can have several instances."""
        return self._counts.of(source).may_be_several

    # The tests of type

    def sides(self, assignment: Assignment) -> tuple[Side, ...]:
        """Returns where an assignment looks, the preferred side first. The default is `[internal, external]`."""
        if not assignment.directives:
            return ("service", "inventory")
        sides = (_SIDE_OF_DIRECTIVE[word] for word in assignment.directives if word in _SIDE_OF_DIRECTIVE)
        return tuple(dict.fromkeys(sides)) or ("service", "inventory")

    def pool(self, source: NodeTemplate, assignment: Assignment) -> Pool:
        """Returns the candidates that pass every test but the filter and the allocation."""
        query, target = TypeQuery.of(assignment), assignment.target
        if target is None:
            return self.type_index(self.sides(assignment)).pool(query, source.type)
        if assignment.directives and "service" not in self.sides(assignment):
            stands_for_existing_node = isinstance(target, NodeTemplate) and "select" in target.directives
            if not stands_for_existing_node:
                return EMPTY_POOL
        if isinstance(target, Group):
            return self.type_index(target).pool(query, source.type)
        return self._pool_on(target, query, source, assignment.at)

    def _pool_on(self, target: NodeTemplate, query: TypeQuery, source: NodeTemplate, at: Span) -> Pool:
        """Returns the pool of an assignment that names a template."""
        key = query, source.type, target.type
        if key not in self._fitting_names:
            names = fitting_names(query, source.type, target.type)
            without_naming = fitting_names(query._replace(names_template=False), source.type, target.type)
            self._fitting_names[key] = names, names == without_naming
        names, source_is_listed = self._fitting_names[key]
        if not source_is_listed:
            message = f"the normative type of '{target.name}' does not list '{source.type.name}' among its sources"
            self._findings.add("unlisted-source", at, message)
        pool = self._named_pools.get((target, names))
        if pool is None:
            pool = self._named_pools[target, names] = Pool(offered_targets(target, names, self._is_inventory))
        return pool

    def type_index(self, among: Group | tuple[Side, ...]) -> TypeIndex:
        """Returns the index of the templates of a group, or of those on some sides."""
        if among not in self._type_indexes:
            nodes: list[NodeTemplate] = []
            if isinstance(among, Group):
                nodes += among.nodes
            else:
                if "service" in among:
                    nodes += self.service.nodes.values()
                if "inventory" in among:
                    nodes += self.inventory_nodes
            self._type_indexes[among] = TypeIndex(nodes, self._is_inventory)
        return self._type_indexes[among]

    # Filters. Most services have none, so their modules are imported on first use.

    def condition(self, clauses: Sequence[Node], relationship: RelationshipAt | None) -> Condition:
        """Turns the filter of a relationship into a condition. With no relationship, it is a selection's filter."""
        from tosca_potentials.potentials.conditions import ConditionBuilder

        tests = self._splitter.tests(clauses, self._evaluator)
        return ConditionBuilder(self._evaluator, relationship, self._calls).all_of(tests)

    def apply_filter(self, index: FilterIndex, condition: Condition, at: Span) -> FilterResult | None:
        """Applies a condition to some candidates. If the filter is wrong, reports that and returns None."""
        return self._checker.apply(index, condition, self._evaluator, self._calls, at)

    @cached_property
    def _checker(self) -> FilterChecker:
        from tosca_potentials.potentials.filter_checks import FilterChecker

        return FilterChecker([self.service, *(matcher.service for matcher in self.inventory or ())], self._findings)

    @cached_property
    def _splitter(self) -> FilterSplitter:
        from tosca_potentials.potentials.capability_filters import FilterSplitter

        nodes = chain(self.service.nodes.values(), self.inventory_nodes)
        return FilterSplitter(dict.fromkeys(node.type for node in nodes))

    def _filter(self, pool: Pool, condition: Condition, assignment: Assignment) -> _Filtered | None:
        index = pool.filter_index
        result = self.apply_filter(index, condition, assignment.filters[-1].at if assignment.filters else assignment.at)
        if result is None:
            return None
        passed = TargetSet.of(pool, result.passed, lambda: index.select(condition).passed)
        if not result.undecided:
            return passed, NO_TARGETS, result.dependencies
        undecided = TargetSet.of(pool, result.undecided, lambda: index.select(condition).undecided)
        return passed, undecided, result.dependencies

    # The wiring at design time

    def most_instances(self, template: NodeTemplate) -> int | None:
        return self._counts.of(template).upper

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        template = node.template
        if template.may_be_selected:
            return None
        if requirement not in template.requirements:
            return ()
        assignments = template.requirements[requirement].assignments
        if template.requirements[requirement].alternatives:
            assignments = tuple(assignment for assignment in assignments if self._may_be_made(template, assignment))
            if len(assignments) != 1:
                return None
        relationships: list[RelationshipAt] = []
        for assignment in assignments:
            count = assignment.count
            if not isinstance(count, int) or len(relationships) + count > _MOST_LISTED_RELATIONSHIPS:
                return None
            for number in range(len(relationships), len(relationships) + count):
                relationships.append(RelationshipAt(node, assignment.relationship, assignment, None, number))
        return relationships

    def _may_be_made(self, source: NodeTemplate, assignment: Assignment) -> bool:
        match = self.matcher_of(source)._match(source, assignment)
        return match is None or match.size > 0 or match.open

    def choice(self, relationship: RelationshipAt) -> PossibleTargets:
        if relationship.source is None or relationship.assignment is None:
            return PossibleTargets(())
        source = relationship.source.template
        match = self.matcher_of(source)._match(source, relationship.assignment)
        if match is None:
            return self._settled_targets.get(relationship.assignment, PossibleTargets(()))
        return self._possible_targets(source, match)

    def _possible_targets(self, source: NodeTemplate, match: Match) -> PossibleTargets:
        if len(match.targets) + len(match.conditional_targets) > _MOST_LISTED_TARGETS:
            pool = (match.targets or match.conditional_targets).pool
            return PossibleTargets([target.at for target in pool.samples])
        targets = [*match.targets, *match.conditional_targets]
        if match.excludes_self:
            targets = [target for target in targets if target.node is not source]
        same_node = not match.assignment.target_dependencies and len({target.node for target in targets}) == 1
        return PossibleTargets([target.at for target in targets], same_node and len(targets) == 1, same_node)


def is_delegated(source: NodeTemplate, assignment: Assignment) -> bool:
    """Says whether an assignment is left for someone else to fill, whatever the service itself could offer."""
    if assignment.target is not None or assignment.target_dependencies:
        return False
    return source.requirements[assignment.definition.name].delegated
