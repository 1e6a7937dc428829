"""Judges one candidate for one assignment, and words each test that it fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import get_args

from attrs import evolve, frozen

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError, capability_with
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Assignment, Capability, Group, NodeTemplate
from tosca_potentials.potentials.conditions import (
    Apply,
    Binder,
    Column,
    Known,
    allocation_clauses,
    cell_value,
    columns_of,
    conjuncts,
    passes_filter,
    read_column,
)
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.satisfies import Miss, Test, TypeQuery, scope_miss, source_miss, type_misses
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import UNSET, Dependency, Pending, Value, describe
from tosca_potentials.values.expressions import Call, expression_data
from tosca_potentials.values.narrowing import (
    as_number,
)
from tosca_potentials.values.scalars import BadValue, Quantity, exact
from tosca_potentials.values.wording import PHRASES, operand_text

_DISTANCE = {test: distance for distance, test in enumerate(get_args(Test))}
_KEYWORDS = {"SELF", "TARGET", "CAPABILITY", "RELATIONSHIP"}


@frozen
class CandidateResult:
    """It is a potential exactly when there are no misses."""

    node: NodeTemplate
    capability: Capability | None
    misses: tuple[Miss, ...]
    dependencies: tuple[Dependency, ...] = ()

    @property
    def distance(self) -> tuple[int, int]:
        return distance(self.misses)


def distance(misses: Sequence[Miss]) -> tuple[int, int]:
    """The smaller, the nearer a candidate came."""
    return max([_DISTANCE[miss.test] for miss in misses], default=-1), len(misses)


def shortfall(misses: Sequence[Miss]) -> float:
    """Breaks ties of distance: 7 GB is nearer to 8 GB than 2 GB is. A miss that has no measure counts 1."""
    return sum(map(_gap, misses))


def _gap(miss: Miss) -> float:
    try:
        if isinstance(miss.actual, Quantity):
            quantity = miss.actual.like(miss.wanted) if type(miss.wanted) is str else miss.wanted
            if not isinstance(quantity, Quantity):
                return 1.0
            actual, wanted = miss.actual.amount, quantity.amount
        else:
            actual, wanted = exact(as_number(miss.actual)), exact(as_number(miss.wanted))
        return min(1.0, abs(float(actual - wanted)) / (abs(float(actual)) + abs(float(wanted)) or 1))
    except (BadValue, TypeError, OverflowError):
        return 1.0


class CandidateTester:
    def __init__(self, matcher: Matcher, source: NodeTemplate, assignment: Assignment) -> None:
        self._matcher = matcher
        self._source = source
        self._assignment = assignment
        self._demand = TypeQuery.of(assignment)
        target = assignment.target
        self._named = None if target is None else set(target.nodes) if isinstance(target, Group) else {target}
        self._type_misses: dict[tuple[object, str], tuple[Miss, ...]] = {}

    @cached_property
    def _evaluator(self) -> Evaluator:
        return self._matcher.new_evaluator()

    def node(self, node: NodeTemplate) -> list[CandidateResult]:
        """Each capability that is a potential, or else the one that came nearest."""
        judgements = [self.capability(node, capability) for capability in node.capabilities.values()]
        if not judgements:
            return [CandidateResult(node, None, (self._lacks_capabilities(),))]
        nearest = min(judgements, key=lambda each: (each.distance, -len(each.misses[-1].message) if each.misses else 0))
        return [each for each in judgements if not each.misses] or [nearest]

    def capability(self, node: NodeTemplate, capability: Capability) -> CandidateResult:
        assignment, source = self._assignment, self._source
        key = node.type, capability.name
        if key not in self._type_misses:
            by_source = source_miss(self._demand, source.type, capability.definition)
            self._type_misses[key] = (
                *map(self._placed, type_misses(self._demand, node.type, capability.definition)),
                *filter(None, [by_source]),
            )
        misses = [*self._type_misses[key]]
        if misses and misses[0].test == "capability":
            return CandidateResult(node, capability, (misses[0],))
        misses += filter(None, (scope_miss(node, capability, source.existing), self._place_miss(node)))
        waits = assignment.target_dependencies
        if (assignment.filters or assignment.allocation) and not any(miss.test == "node-type" for miss in misses):
            link = RelationshipAt(
                NodeAt(source), assignment.relationship, assignment, CapabilityAt(NodeAt(node), capability)
            )
            groups: list[tuple[Test, Sequence[Node]]] = [
                ("filter", assignment.filters),
                ("allocation", allocation_clauses(assignment)),
            ]
            for test, clauses in groups:
                failed, waiting = clause_misses(self._evaluator, test, clauses, link)
                misses += failed
                waits += waiting
        return CandidateResult(node, capability, tuple(misses), () if misses else tuple(dict.fromkeys(waits)))

    def _lacks_capabilities(self) -> Miss:
        """In the words that a node with only other capabilities gets, so that the two are folded together."""
        demand = self._demand
        name = demand.definition.capability_name or demand.capability_name
        of_type = demand.definition.capability_type or demand.capability_type
        wanted = name or (of_type.name if of_type else None)
        message = f"has no capability {'named' if name else 'of type'} {wanted}" if wanted else "has no capabilities"
        return self._placed(Miss("capability", message, None, wanted, None, demand.definition.at))

    def _placed(self, miss: Miss) -> Miss:
        """Points at the assignment where it is the assignment, and not its definition, that asks."""
        assignment = self._assignment
        types = filter(None, (assignment.node_type, assignment.capability_type))
        asked = assignment.capability_name, *(each.name for each in types)
        return evolve(miss, wanted_at=assignment.at) if miss.wanted and miss.wanted in asked else miss

    def _place_miss(self, node: NodeTemplate) -> Miss | None:
        """Whether the assignment looks where the node is."""
        assignment, matcher = self._assignment, self._matcher
        at, target = assignment.at, assignment.target
        if self._named is not None and target is not None and node not in self._named:
            words = "is not in the group" if isinstance(target, Group) else "is not the named target,"
            return Miss("not-named", f"{words} '{target.name}'", node.name, target.name, node.at, at)
        if node is self._source and target is not node and not matcher.service.may_have_several_instances(node):
            return Miss("self", "is the source itself, and has one instance", wanted_at=at)
        match = matcher.matches.get(assignment)
        if match and match.open and target is None and self._source.requirements[assignment.definition.name].delegated:
            return Miss(
                "directive", "is not considered: the requirement is left open, for someone else to fill", wanted_at=at
            )
        outside = node in matcher.inventory_nodes
        scopes = matcher.scopes(assignment)
        if not any(scope[outside] for scope in scopes) and not (target is node and "select" in node.directives):
            message = f"is {'in the inventory' if outside else 'inside the service'}, but the directives ask for {' or '.join(assignment.directives)}"
            return Miss("directive", message, wanted=assignment.directives, wanted_at=at)
        if (
            outside
            and len(scopes) > 1
            and match
            and match.size
            and not next(iter(match.targets or match.conditional_targets)).node.existing
        ):
            return Miss(
                "directive", "is in the inventory, which is used only if nothing in the service fits", wanted_at=at
            )
        return None


def clause_misses(
    evaluator: Evaluator, test: Test, clauses: Sequence[Node], candidate: Subject
) -> tuple[list[Miss], tuple[Dependency, ...]]:
    """The clauses that a candidate fails, and what the undecided ones wait for."""
    misses = []
    waits: tuple[Dependency, ...] = ()
    for clause in conjuncts(clauses):
        result = passes_filter(evaluator, [clause], candidate)
        if isinstance(result, Pending):
            waits += result.waits
        elif not result:
            misses.append(_clause_miss(evaluator, test, clause, candidate))
    return misses, waits


def _clause_miss(evaluator: Evaluator, test: Test, clause: Node, candidate: Subject) -> Miss:
    calls: dict[Column, Call] = {}
    condition = Binder(evaluator, candidate if isinstance(candidate, RelationshipAt) else None, calls).bind(clause)
    columns = list(dict.fromkeys(columns_of(condition)))
    cells = [read_column(evaluator, column, calls[column], candidate) for column in columns]
    facts = [_fact(column, cell, candidate) for column, cell in zip(columns, cells, strict=True)]
    wanted = expression_data(clause)
    asks = describe(wanted, 200)
    negated = type(condition) is Apply and condition.name == "not"
    inner = condition.arguments[0] if negated and type(condition) is Apply else condition
    if (
        type(inner) is Apply
        and inner.name in PHRASES
        and type(inner.arguments[0]) is Column
        and type(inner.arguments[1]) is Known
    ):
        wanted = inner.arguments[1].value
        phrase = f"{PHRASES[inner.name]} {operand_text(wanted)}"
        asks = (
            f"it not to {phrase}"
            if negated
            else phrase.removeprefix("be ")
            if phrase.startswith("be ")
            else f"it to {phrase}"
        )
    message = f"{' and '.join(facts) or 'is ruled out'}; the {test} asks for {asks} ({where(clause.at)})"
    actual = cell_value(cells[0]) if cells else UNSET
    written = _written_at(columns[0], candidate) if columns else None
    return Miss(test, message, None if actual is UNSET else actual, wanted, written, clause.at)


def _capability_of(
    column: Column, candidate: Subject
) -> tuple[NodeTemplate | None, Capability | None, tuple[Value, ...]]:
    """The node and capability that a simple path reads, and the steps that are left."""
    target = candidate.target if isinstance(candidate, RelationshipAt) else None
    node = target.node.template if target else candidate.template if isinstance(candidate, NodeAt) else None
    steps = column.steps[1:]
    if target and steps[0] == "CAPABILITY":
        return node, target.capability, steps[1:]
    steps = steps[1:] if target else steps
    if (
        node
        and len(steps) > 2
        and steps[0] == "CAPABILITY"
        and isinstance(steps[1], str)
        and steps[1] in node.capabilities
    ):
        return node, node.capabilities[steps[1]], steps[2:]
    return node, None, steps


def _fact(column: Column, cell: object, candidate: Subject) -> str:
    node, capability, steps = _capability_of(column, candidate)
    name = ".".join(
        [
            *([capability.name] if capability else []),
            *(describe(step).strip("'") for step in steps if step not in _KEYWORDS),
        ]
    )
    if isinstance(cell, PathError):
        if node and steps and not capability and (holder := capability_with(node, steps[0])):
            return f"has no {name} (but its capability '{holder.name}' has: {_how_to_read(column, candidate, holder, name)})"
        hint = cell.finding.misspelling.correction() if cell.finding.misspelling else None
        return f"has no {name}" + (f" (but has {hint})" if hint else "")
    value = cell_value(cell)  # type: ignore[arg-type]
    return f"has no value for {name}" if value is UNSET else f"has {name} {describe(value)}"


def _how_to_read(column: Column, candidate: Subject, capability: Capability, name: str) -> str:
    if column.file.yaml_literals:
        return "put the test under 'capabilities'"
    if isinstance(candidate, RelationshipAt) and candidate.target and candidate.target.capability is capability:
        return f"write [SELF, CAPABILITY, {name}]"
    return f"write [SELF, {'TARGET, ' * isinstance(candidate, RelationshipAt)}CAPABILITY, {capability.name}, {name}]"


def _written_at(column: Column, candidate: Subject) -> Span | None:
    node, capability, steps = _capability_of(column, candidate)
    holder = capability or node
    if holder is None or not steps or not isinstance(steps[0], str):
        return None
    written = (
        holder.attributes.expression(steps[0]) if node and node.existing else None
    ) or holder.properties.expression(steps[0])
    return written.at if written else node.at if node else None


def nearest(judgements: Iterable[CandidateResult]) -> list[CandidateResult]:
    return sorted(
        (each for each in judgements if each.misses), key=lambda each: (each.distance, shortfall(each.misses))
    )


def miss_notes(judgements: Sequence[CandidateResult], most: int = 3) -> Iterator[str]:
    """A line for each of the nearest misses. Those that fail alike share one."""
    alike: dict[str, list[str]] = {}
    for each in judgements:
        alike.setdefault("; it also ".join(miss.message for miss in each.misses[:2]), []).append(each.node.name)
    for message, names in list(alike.items())[:most]:
        yield f"'{names[0]}'{f' (like {len(names) - 1} more)' if len(names) > 1 else ''} {message}"
