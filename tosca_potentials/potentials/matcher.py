"""Finds the potentials of each assignment. Since paths follow potentials, it is also the design-time wiring."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, PossibleTargets, RelationshipAt, Wiring
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Assignment, Group, NodeTemplate, Service
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.conditions import Binder, Column, Condition, allocation_clauses
from tosca_potentials.potentials.filter_checks import FilterChecker
from tosca_potentials.potentials.pools import NO_TARGETS, Pool, Target, TargetSet
from tosca_potentials.potentials.satisfies import TypeQuery
from tosca_potentials.potentials.type_index import TypeIndex, fitting_names, offered
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.expressions import Call

_MOST_LINKS = 1000


@frozen
class Match:
    """The potentials of one assignment."""

    assignment: Assignment
    targets: TargetSet = NO_TARGETS
    conditional_targets: TargetSet = NO_TARGETS
    size: int = 0
    """How many potentials there are, without the source itself where that is excluded."""
    excludes_self: bool = False
    dependencies: tuple[Dependency, ...] = ()
    """What the conditional targets wait for."""
    open: bool = False
    """Someone else is to fill it."""
    silent: bool = False
    """A mistake that is already reported makes the answer meaningless."""


class _Answer(NamedTuple):
    targets: TargetSet
    conditional: TargetSet = NO_TARGETS
    waits: tuple[Dependency, ...] = ()
    silent: bool = False


class Matcher(Wiring):
    def __init__(
        self,
        service: Service,
        findings: Findings,
        modules: Mapping[Source, Module],
        inventory: Sequence[Matcher] | None,
    ) -> None:
        self.service = service
        self.inventory = inventory
        self._findings = findings
        self._modules = modules
        self._exists = service.prefix is not None
        self._known_choices: dict[Assignment, PossibleTargets] = {}
        self._names: dict[tuple[TypeQuery, Type, Type], tuple[tuple[str, ...], bool]] = {}
        self.calls: dict[Column, Call] = {}
        self.checker = FilterChecker([service, *(each.service for each in inventory or ())], findings)
        self._start_over()

    def _start_over(self) -> None:
        self.evaluator = Evaluator(self.service, self, self._findings, self._modules)
        self.matches: dict[Assignment, Match] = {}
        self._markets: dict[Group | tuple[bool, bool], TypeIndex] = {}
        self._named_pools: dict[tuple[NodeTemplate, tuple[str, ...]], Pool] = {}
        self._answers: dict[tuple[Pool, Condition], _Answer] = {}
        self._samples: dict[TargetSet, list[Target]] = {}
        self._met_again: dict[Assignment, NodeTemplate] = {}

    def new_evaluator(self) -> Evaluator:
        """For questions asked after matching, from any thread."""
        return Evaluator(self.service, self, Findings(), self._modules)

    @cached_property
    def inventory_nodes(self) -> dict[NodeTemplate, Matcher]:
        """Each node of the inventory, with the matcher of its file."""
        return {node: matcher for matcher in self.inventory or () for node in matcher.service.nodes.values()}

    def match_all(self) -> None:
        """Filters may read each other's relationships. What one round settles is known from the start of the next."""
        while True:
            for node in self.service.nodes.values():
                for need in node.requirements.values():
                    for assignment in need.assignments:
                        self.match(node, assignment)
            choices = {each: self._choice(node, self.matches[each]) for each, node in self._met_again.items()}
            learnt = {
                each: choice for each, choice in choices.items() if choice.same_node and each not in self._known_choices
            }
            if not learnt:
                return
            self._known_choices |= learnt
            self._start_over()

    def match(self, source: NodeTemplate, assignment: Assignment) -> Match | None:
        """None while that very match is being worked out."""
        found = self.matches.get(assignment)
        if found is None:
            if assignment.filter or assignment.definition.filters or assignment.allocation:
                found = self.evaluator.memo.get(assignment, lambda: self._match(source, assignment), lambda _: None)
            else:
                found = self._match(source, assignment)
            if found is None:
                self._met_again[assignment] = source
            else:
                self.matches[assignment] = found
        return found

    def _match(self, source: NodeTemplate, assignment: Assignment) -> Match:
        if assignment.broken:
            return Match(assignment, silent=True)
        condition = None
        if assignment.filter or assignment.definition.filters or assignment.allocation:
            link = RelationshipAt(NodeAt(source), assignment.relationship, assignment)
            if not self.checker.allocation_is_sound(assignment, self.evaluator, link):
                return Match(assignment, silent=True)
            condition = Binder(self.evaluator, link, self.calls).bind_all(
                [*assignment.filters, *allocation_clauses(assignment)]
            )
        if (
            assignment.target is None
            and not assignment.target_dependencies
            and source.requirements[assignment.definition.name].delegated
        ):
            return Match(assignment, open=True)
        match = Match(assignment)
        for pool in self.pools(source, assignment):
            answer = _Answer(pool.whole) if condition is None else self._answer(pool, condition, assignment)
            match = self._without_source(source, assignment, answer)
            if match.size:
                return match
        return evolve(match, open=self.inventory is None and "external" in assignment.directives)

    def scopes(self, assignment: Assignment) -> list[tuple[bool, bool]]:
        """Where to look, as (in the service, in the inventory). A later scope counts only if the earlier ones have nothing."""
        internal, external = "internal" in assignment.directives, "external" in assignment.directives
        if internal or external:
            return [(internal, external and self.inventory is not None)]
        return [(True, False), (False, True)] if self.inventory else [(True, False)]

    def pools(self, source: NodeTemplate, assignment: Assignment) -> list[Pool]:
        """The candidates that pass the tests of type, in each scope."""
        demand, target = TypeQuery.of(assignment), assignment.target
        if target is None:
            return [self.market(scope).pool(demand, source.type) for scope in self.scopes(assignment)]
        if (
            assignment.directives
            and not self.scopes(assignment)[0][0]
            and "select" not in getattr(target, "directives", ())
        ):
            return []
        if isinstance(target, Group):
            return [self.market(target).pool(demand, source.type)]
        question = demand, source.type, target.type
        if question not in self._names:
            names = fitting_names(*question)
            self._names[question] = names, names == fitting_names(demand._replace(names_template=False), *question[1:])
        names, is_standard = self._names[question]
        if not is_standard:
            message = f"the normative type of '{target.name}' does not list '{source.type.name}' among its sources"
            self._findings.add("unlisted-source", assignment.at, message)
        pool = self._named_pools.get((target, names))
        if pool is None:
            pool = self._named_pools[target, names] = Pool(offered(target, names, self._exists))
        return [pool]

    def market(self, scope: Group | tuple[bool, bool]) -> TypeIndex:
        if scope not in self._markets:
            if isinstance(scope, Group):
                self._markets[scope] = TypeIndex(scope.nodes, self._exists)
            else:
                nodes = chain(self.service.nodes.values() if scope[0] else (), self.inventory_nodes if scope[1] else ())
                self._markets[scope] = TypeIndex(nodes, self._exists)
        return self._markets[scope]

    def _answer(self, pool: Pool, condition: Condition, assignment: Assignment) -> _Answer:
        answer = self._answers.get((pool, condition))
        if answer is None:
            sieve = pool.sieve
            outcome = self.checker.sift(
                sieve,
                condition,
                self.evaluator,
                self.calls,
                assignment.filters[-1].at if assignment.filters else assignment.at,
            )
            if outcome is None:
                answer = _Answer(NO_TARGETS, silent=True)
            else:
                answer = _Answer(
                    TargetSet.of(pool, outcome.passed, lambda: sieve.sift(condition).passed),
                    TargetSet.of(pool, outcome.unknown, lambda: sieve.sift(condition).unknown)
                    if outcome.unknown
                    else NO_TARGETS,
                    outcome.waits,
                )
            self._answers[pool, condition] = answer
        return answer

    def _without_source(self, source: NodeTemplate, assignment: Assignment, answer: _Answer) -> Match:
        targets, conditional, waits, silent = answer
        if assignment.target_dependencies:
            both = targets if not conditional else conditional if not targets else _union(targets, conditional)
            targets, conditional, waits = NO_TARGETS, both, assignment.target_dependencies + waits
        own = 0
        if not isinstance(assignment.target, NodeTemplate) and not self.service.may_have_several_instances(source):
            own = targets.count_on(source) + conditional.count_on(source)
        return Match(
            assignment, targets, conditional, len(targets) + len(conditional) - own, own > 0, waits, False, silent
        )

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        template = node.template
        need = template.requirements.get(requirement)
        if need is None:
            return None if "select" in template.directives else ()
        assignments = need.assignments
        if need.alternatives:
            matcher = self.inventory_nodes.get(template, self)
            matches = [matcher.match(template, each) for each in assignments]
            possible = [
                each
                for each, match in zip(assignments, matches, strict=True)
                if match is None or match.size or match.open
            ]
            if len(possible) != 1:
                return None
            assignments = tuple(possible)
        counts = [each.count for each in assignments if isinstance(each.count, int)]
        if len(counts) < len(assignments) or sum(counts) > _MOST_LINKS:
            return None
        each_made = (each for each, count in zip(assignments, counts, strict=True) for _ in range(count))
        return [RelationshipAt(node, each.relationship, each, None, number) for number, each in enumerate(each_made)]

    def choice(self, link: RelationshipAt) -> PossibleTargets:
        if link.source is None or link.assignment is None:
            return PossibleTargets(())
        source = link.source.template
        match = self.inventory_nodes.get(source, self).match(source, link.assignment)
        return (
            self._known_choices.get(link.assignment, PossibleTargets(()))
            if match is None
            else self._choice(source, match)
        )

    def _choice(self, source: NodeTemplate, match: Match) -> PossibleTargets:
        sets = match.targets, match.conditional_targets
        if len(sets[0]) + len(sets[1]) > 16:
            return PossibleTargets([target.at for each in sets for target in self._samples_of(each)])
        targets = [target for each in sets for target in each if not (match.excludes_self and target.node is source)]
        is_named = not match.assignment.target_dependencies
        same_node = is_named and len({target.node for target in targets}) == 1
        return PossibleTargets([target.at for target in targets], same_node and len(targets) == 1, same_node)

    def _samples_of(self, targets: TargetSet) -> list[Target]:
        """One target of each kind in its pool."""
        whole = targets.pool.whole
        if whole not in self._samples:
            self._samples[whole] = list({(each.node.type, each.capability.name): each for each in whole}.values())
        return self._samples[whole]


def _union(first: TargetSet, second: TargetSet) -> TargetSet:
    members = {*first, *second}
    return Pool([target for target in first.pool.targets if target in members]).whole
