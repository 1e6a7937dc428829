"""Tests one candidate at a time for an assignment, and ranks those that fail by how near they came."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import get_args

from attrs import evolve, frozen

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, Group, NodeTemplate, nodes_of
from tosca_potentials.model.types.definitions import CapabilityDefinition, Type
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import allocation_clauses
from tosca_potentials.potentials.matcher import Matcher, is_delegated
from tosca_potentials.potentials.satisfies import Miss, Test, TypeQuery, directive_miss, source_miss, type_misses
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.scalars import BadValue, Quantity

_DISTANCE = {test: distance for distance, test in enumerate(get_args(Test))}
_MOST_NOTES = 3
_MOST_REASONS_IN_NOTE = 2


@frozen
class CandidateResult:
    """The tests that one candidate fails. It is a potential exactly when there are none."""

    node: NodeTemplate
    capability: Capability | None
    misses: tuple[Miss, ...]
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, it is a conditional potential."""

    @property
    def distance(self) -> tuple[int, int]:
        return distance(self.misses)


def distance(misses: Sequence[Miss]) -> tuple[int, int]:
    """Returns a sort key that puts the nearest misses first: by the farthest test failed, then by their number."""
    return max([_DISTANCE[miss.test] for miss in misses], default=-1), len(misses)


def shortfall(misses: Sequence[Miss]) -> float:
    """Returns a sort key for misses of equal distance: 7 GB is nearer to 8 GB than 2 GB is."""
    return sum(map(_relative_gap, misses))


def _relative_gap(miss: Miss) -> float:
    """Returns how far the actual value is from the wanted one, from 0 to 1. Values that are not amounts give 1."""
    actual, wanted = miss.actual, miss.wanted
    try:
        if isinstance(actual, Quantity) and isinstance(wanted, str):
            wanted = actual.like(wanted)
        if isinstance(actual, Quantity) and isinstance(wanted, Quantity):
            first, second = float(actual.amount), float(wanted.amount)
        elif isinstance(actual, int | float) and isinstance(wanted, int | float):
            first, second = float(actual), float(wanted)
        else:
            return 1.0
    except (BadValue, OverflowError):
        return 1.0
    return min(1.0, abs(first - second) / (abs(first) + abs(second) or 1))


def nearest(results: Iterable[CandidateResult]) -> list[CandidateResult]:
    """Returns the candidates that fail, the nearest first."""
    failed = [result for result in results if result.misses]
    return sorted(failed, key=lambda result: (result.distance, shortfall(result.misses)))


def miss_notes(results: Sequence[CandidateResult]) -> list[str]:
    """Returns a line for each of the first few results. Candidates that fail alike share a line."""
    names_by_reason: dict[str, list[str]] = {}
    for result in results:
        reason = "; it also ".join(miss.message for miss in islice(result.misses, _MOST_REASONS_IN_NOTE))
        names_by_reason.setdefault(reason, []).append(result.node.name)
    notes = []
    for reason, (name, *others) in islice(names_by_reason.items(), _MOST_NOTES):
        notes.append(f"'{name}' (like {len(others)} more) {reason}" if others else f"'{name}' {reason}")
    return notes


class CandidateTester:
    """Runs every test of one assignment on single candidates. It agrees with the matcher, which tests all at once."""

    def __init__(self, matcher: Matcher, source: NodeTemplate, assignment: Assignment) -> None:
        self._matcher = matcher
        self._source = source
        self._assignment = assignment
        self._query = TypeQuery.of(assignment)
        self._named = set(nodes_of(assignment.target)) if assignment.target else set()
        self._type_misses: dict[tuple[Type, str], list[Miss]] = {}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return self._matcher.filter_evaluator()

    def node(self, node: NodeTemplate) -> list[CandidateResult]:
        """Returns each capability of a node that is a potential, or else the one that came nearest."""
        results = [self.capability(node, capability) for capability in node.capabilities.values()]
        if not results:
            return [CandidateResult(node, None, (self._no_capabilities_miss(),))]
        if passed := [result for result in results if not result.misses]:
            return passed
        return [min(results, key=lambda result: (result.distance, not result.misses[0].has_similar_capability))]

    def capability(self, node: NodeTemplate, capability: Capability) -> CandidateResult:
        assignment, source = self._assignment, self._source
        misses = self._misses_of_type(node.type, capability.definition).copy()
        if misses and misses[0].test == "capability":
            return CandidateResult(node, capability, (misses[0],))
        misses += filter(None, (directive_miss(node, capability, source.existing), self._location_miss(node)))
        dependencies = assignment.target_dependencies
        if assignment.tests_values and not any(miss.test == "node-type" for miss in misses):
            target = CapabilityAt(NodeAt(node), capability)
            relationship = RelationshipAt(NodeAt(source), assignment.relationship, assignment, target)
            clauses: dict[Test, Sequence[Node]] = {
                "filter": assignment.filters,
                "allocation": allocation_clauses(assignment),
            }
            for test in clauses:
                failed, awaited = clause_misses(self._evaluator, test, clauses[test], relationship)
                misses += failed
                dependencies += awaited
        if misses:
            return CandidateResult(node, capability, tuple(misses))
        return CandidateResult(node, capability, (), tuple(dict.fromkeys(dependencies)))

    def _misses_of_type(self, node_type: Type, capability: CapabilityDefinition) -> list[Miss]:
        key = node_type, capability.name
        if key not in self._type_misses:
            misses = [self._located(miss) for miss in type_misses(self._query, node_type, capability)]
            if miss := source_miss(self._query, self._source.type, capability):
                misses.append(miss)
            self._type_misses[key] = misses
        return self._type_misses[key]

    def _no_capabilities_miss(self) -> Miss:
        """Returns the miss of a node with no capabilities, in the words used for one that has only other ones."""
        query = self._query
        name = query.definition.capability_name or query.capability_name
        capability_type = query.definition.capability_type or query.capability_type
        if name:
            wanted, message = name, f"has no capability named {name}"
        elif capability_type:
            wanted, message = capability_type.name, f"has no capability of type {capability_type.name}"
        else:
            wanted, message = None, "has no capabilities"
        return self._located(Miss("capability", message, None, wanted, None, query.definition.at))

    def _located(self, miss: Miss) -> Miss:
        """Points a miss at the assignment, if that and not its definition asks for what is missing."""
        assignment = self._assignment
        types = filter(None, (assignment.node_type, assignment.capability_type))
        asked_for = assignment.capability_name, *(wanted.name for wanted in types)
        return evolve(miss, wanted_at=assignment.at) if miss.wanted and miss.wanted in asked_for else miss

    def _location_miss(self, node: NodeTemplate) -> Miss | None:
        """Tests whether the assignment looks where the node is."""
        assignment, matcher = self._assignment, self._matcher
        at, target = assignment.at, assignment.target
        if target is not None and node not in self._named:
            words = "is not in the group" if isinstance(target, Group) else "is not the named target,"
            return Miss("not-named", f"{words} '{target.name}'", node.name, target.name, node.at, at)
        if node is self._source and target is not node and not matcher.may_be_own_target(node):
            return Miss("self", "is the source itself, and has one instance", wanted_at=at)
        if is_delegated(self._source, assignment):
            message = "is not considered: the requirement is left open, for someone else to fill"
            return Miss("directive", message, wanted_at=at)
        side = "inventory" if node in matcher.inventory_nodes else "service"
        if side not in matcher.sides(assignment) and not (target is node and "select" in node.directives):
            location = "in the inventory" if side == "inventory" else "inside the service"
            message = f"is {location}, but the directives ask for {' or '.join(assignment.directives)}"
            return Miss("directive", message, wanted=assignment.directives, wanted_at=at)
        return None
