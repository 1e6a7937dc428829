"""Finds the clauses of a filter that one candidate fails, and puts each failure into words."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.grammar.clauses import HAS_CAPABILITY
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError, capability_with
from tosca_potentials.model.evaluation.subjects import RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Capability
from tosca_potentials.potentials.conditions import (
    Apply,
    Cell,
    Column,
    Condition,
    Known,
    candidate_node,
    cell_value,
    filter_parts,
    passes_tests,
    read_columns,
)
from tosca_potentials.potentials.satisfies import Miss, Test
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import UNSET, Dependency, Pending, Value, dependencies_of, describe
from tosca_potentials.values.expressions import expression_data
from tosca_potentials.values.wording import PHRASES, operand_text

_PATH_KEYWORDS = ("SELF", "TARGET", "CAPABILITY", "RELATIONSHIP")


def clause_misses(
    evaluator: Evaluator, test: Test, clauses: Sequence[Node], candidate: Subject
) -> tuple[list[Miss], tuple[Dependency, ...]]:
    """Returns a miss for each clause that a candidate fails, and what the undecided clauses wait for."""
    misses = []
    dependencies: tuple[Dependency, ...] = ()
    for part in filter_parts(evaluator, clauses, candidate):
        result = passes_tests(evaluator, [part.test], candidate)
        if isinstance(result, Pending):
            dependencies += dependencies_of(result)
        elif not result:
            for clause in part.clauses:
                if clause is part.test or passes_tests(evaluator, [clause], candidate) is False:
                    misses.append(_miss(evaluator, test, clause, candidate))
    return misses, dependencies


def _miss(evaluator: Evaluator, test: Test, clause: Node, candidate: Subject) -> Miss:
    condition, cells = read_columns(evaluator, [clause], candidate)
    if type(condition) is Column and condition.function == HAS_CAPABILITY:
        name = condition.steps[-1]
        message = f"has no capability {name}; the {test} asks for one ({where(clause.at)})"
        return Miss(test, message, None, name, None, clause.at)
    facts = " and ".join(_fact(column, cell, candidate) for column, cell in cells.items())
    wanted, request = _request(clause, condition)
    message = f"{facts or 'is ruled out'}; the {test} asks for {request} ({where(clause.at)})"
    if not cells:
        return Miss(test, message, None, wanted, None, clause.at)
    first_column = next(iter(cells))
    actual = cell_value(cells[first_column])
    actual_at = _written_at(first_column, candidate)
    return Miss(test, message, None if actual is UNSET else actual, wanted, actual_at, clause.at)


def _request(clause: Node, condition: Condition) -> tuple[Value, str]:
    """Returns what a clause asks for, as a value and as words that can follow "asks for"."""
    is_negated = False
    if type(condition) is Apply and condition.name == "not":
        is_negated, condition = True, condition.arguments[0]
    if type(condition) is Apply and condition.name in PHRASES:
        tested, operand = condition.arguments
        if type(tested) is Column and type(operand) is Known:
            phrase = f"{PHRASES[condition.name]} {operand_text(operand.value)}"
            if is_negated:
                return operand.value, f"it not to {phrase}"
            return operand.value, phrase.removeprefix("be ") if phrase.startswith("be ") else f"it to {phrase}"
    expression = expression_data(clause)
    return expression, describe(expression, 200)


def _capability_read(column: Column, candidate: Subject) -> tuple[Capability | None, list[Value]]:
    """Returns the capability of the candidate that a simple path reads, if any, and the steps that follow."""
    node = candidate_node(candidate)
    _, *steps = column.steps
    if isinstance(candidate, RelationshipAt) and candidate.target:
        end, *steps = steps
        if end == "CAPABILITY":
            return candidate.target.capability, steps
    match steps:
        case ["CAPABILITY", str(name), *rest] if rest and node and name in node.capabilities:
            return node.capabilities[name], rest
    return None, steps


def _fact(column: Column, cell: Cell, candidate: Subject) -> str:
    """Says what a candidate has in a column, such as "has host.memory 4 GB"."""
    capability, steps = _capability_read(column, candidate)
    words = [describe(step).strip("'") for step in steps if step not in _PATH_KEYWORDS]
    name = ".".join([capability.name, *words] if capability else words)
    if not isinstance(cell, PathError):
        return f"has no value for {name}" if cell.value is UNSET else f"has {name} {describe(cell.value)}"
    node = candidate_node(candidate)
    if node and steps and not capability and (holder := capability_with(node, steps[0])):
        advice = _how_to_read(column, candidate, holder, name)
        return f"has no {name} (but its capability '{holder.name}' has: {advice})"
    similar = cell.finding.misspelling.correction() if cell.finding.misspelling else None
    return f"has no {name} (but has {similar})" if similar else f"has no {name}"


def _how_to_read(column: Column, candidate: Subject, capability: Capability, name: str) -> str:
    """Tells the author how to test a capability's property, in the version of the filter's file."""
    if column.file.is_legacy:
        return "put the test under 'capabilities'"
    if not isinstance(candidate, RelationshipAt):
        return f"write [SELF, CAPABILITY, {capability.name}, {name}]"
    if candidate.target and candidate.target.capability is capability:
        return f"write [SELF, CAPABILITY, {name}]"
    return f"write [SELF, TARGET, CAPABILITY, {capability.name}, {name}]"


def _written_at(column: Column, candidate: Subject) -> Span | None:
    """Returns where the candidate's value for a column is written."""
    node = candidate_node(candidate)
    capability, steps = _capability_read(column, candidate)
    if node is None or not steps or not isinstance(steps[0], str):
        return None
    holder, name = capability or node, steps[0]
    written = None
    if node.existing or column.function == "get_attribute":
        written = holder.attributes.expression(name)
    written = written or holder.properties.expression(name)
    return written.at if written else node.at
