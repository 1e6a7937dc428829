"""Turns a filter into a condition: an expression in which all that does not depend on the candidate is worked out.

Equal questions give equal conditions, so they can share one answer. Conditions are named tuples because each
assignment hashes its own, and tuples are hashed several times faster than attrs classes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Finding, Misspelling
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.clauses import HAS_CAPABILITY
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError, PathResult
from tosca_potentials.model.evaluation.paths import PathWalker
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.potentials.capability_filters import FilterPart, FilterSplitter, fitting_capabilities
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import (
    INVALID,
    UNSET,
    Dependency,
    DependencyKind,
    FrozenMap,
    Pending,
    SecretInt,
    Value,
    WrittenFloat,
    leaves,
)
from tosca_potentials.values.expressions import Call, Constant, apply, children, entry_at, evaluate, literal
from tosca_potentials.values.functions import FUNCTIONS, QUERIES
from tosca_potentials.values.narrowing import as_strings
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import ANY

_PATH_FUNCTIONS = ("get_property", "get_attribute", "available_allocation", HAS_CAPABILITY)

# Operations that are not TOSCA functions.
_MAKE_LIST = "[make list]"
_MAKE_MAP = "[make map]"
_LOOK_UP = "[look up]"
_FIRST_ARGUMENT = "[first argument]"


class Known(NamedTuple):
    """A value that is the same for every candidate."""

    value: Value
    spelling: object = None
    """Tells apart what Python holds equal: 1 and true, 1.1 and 1.10."""


class Column(NamedTuple):
    """A value that is read from each candidate, by a function and the steps of its path."""

    function: str
    steps: tuple[Value, ...]
    file: Source


class Apply(NamedTuple):
    """A function with an argument that depends on the candidate."""

    name: str
    arguments: tuple[Condition, ...]


Condition = Known | Column | Apply
Cell = PathResult | PathError
"""What a column gives for one candidate."""

_TRUE = Known(True, (bool,))


def known(value: Value) -> Known:
    """Wraps a value so that it equals only what is spelt the same."""
    kind = type(value)
    if kind is str or kind is int:
        return Known(value)
    spelling = [leaf.text if isinstance(leaf, WrittenFloat | SecretInt) else type(leaf) for leaf in leaves(value)]
    return Known(value, tuple(spelling))


def allocation_clauses(assignment: Assignment) -> list[Node]:
    """Returns clauses that say that the capability has room for one allocation of each property (TOSCA 2.0 §8.5.5)."""
    clauses: list[Node] = []
    for name, amount in assignment.allocation.items():
        at = amount.key_at
        capacity = Call("get_property", [Constant(step, at) for step in ("SELF", "CAPABILITY", name)], at)
        clauses.append(Call("greater_or_equal", (capacity, amount), at))
    return clauses


class ConditionBuilder:
    """Turns the clauses of one filter into a condition.

    In a requirement's filter, SELF is `relationship`. In that of a selection or substitution there is none, and SELF
    is the candidate node. `calls` gets, for each column, a call that reads it, as the place for messages.
    """

    def __init__(self, evaluator: Evaluator, relationship: RelationshipAt | None, calls: dict[Column, Call]) -> None:
        self._evaluator = evaluator
        self._scope = evaluator.scope(relationship)
        self._self_is_candidate = relationship is None
        self._calls = calls

    def all_of(self, clauses: Sequence[Node]) -> Condition:
        conditions = tuple([self._clause(clause) for clause in clauses])
        if not conditions:
            return _TRUE
        return conditions[0] if len(conditions) == 1 else Apply("and", conditions)

    def _clause(self, clause: Node) -> Condition:
        """Builds a clause, with the optional inputs that are left out as unset.

        If no candidate could then pass it, the input is needed after all, and the clause goes on waiting for it.
        """
        condition = self.build(clause)
        if not self._evaluator.service.lacks_optional_input:
            return condition
        if not self._evaluator.waits_for_optional_input(tuple(_known_values(condition))):
            return condition
        scope = self._scope
        self._scope = self._evaluator.scope_without_optional_inputs(scope.subject)
        without = self.build(clause)
        is_wrong = self._scope.findings.has_mistakes
        self._scope = scope
        return condition if is_wrong or _is_never_true(without) else without

    def build(self, expression: Node) -> Condition:
        if isinstance(expression, Scalar):
            return known(literal(expression))
        if isinstance(expression, Constant):
            return known(expression.value)
        if isinstance(expression, Call) and expression.name in _PATH_FUNCTIONS:
            return self._path(expression)
        arguments = tuple([self.build(child) for child in children(expression)])
        if set(map(type, arguments)) <= {Known}:
            return known(evaluate(expression, self._scope))
        if isinstance(expression, Seq):
            return Apply(_MAKE_LIST, arguments)
        if isinstance(expression, Map):
            return Apply(_MAKE_MAP, (Known(tuple(expression.entries)), *arguments))
        assert isinstance(expression, Call)
        if expression.name in FUNCTIONS:
            return Apply(expression.name, arguments)
        return self._query(expression, arguments)

    def _path(self, call: Call) -> Condition:
        """Returns a column if the path leads through the candidate, and otherwise the value at its end."""
        steps = tuple(
            [
                step.text if isinstance(step, Scalar) and not step.plain else evaluate(step, self._scope)
                for step in call.arguments
            ]
        )
        leads_to_target = len(steps) > 2 and steps[1] in ("TARGET", "CAPABILITY")
        if steps and steps[0] == "SELF" and (self._self_is_candidate or leads_to_target):
            column = Column(call.name, steps, call.at.source)
            self._calls.setdefault(column, call)
            return column
        return known(self._scope.query(call, steps))

    def _query(self, call: Call, arguments: tuple[Condition, ...]) -> Condition:
        """Handles a function that reads the service, or a custom one, whose arguments depend on the candidate."""
        name, *keys = arguments
        if call.name == "get_input" and type(name) is Known:
            return Apply(_LOOK_UP, (known(self._scope.query(call, (name.value,))), *keys))
        result = Pending(None, (Dependency(DependencyKind.FUNCTION, call.name),))
        if call.name not in QUERIES:
            given = tuple([argument.value if type(argument) is Known else result for argument in arguments])
            if self._scope.query(call, given) is INVALID:
                result = INVALID
        # The arguments stay in the condition, so that the names in their paths are checked.
        return Apply(_FIRST_ARGUMENT, (known(result), *arguments))


def _known_values(condition: Condition) -> Iterator[Value]:
    if type(condition) is Known:
        yield condition.value
    elif type(condition) is Apply:
        for argument in condition.arguments:
            yield from _known_values(argument)


def _is_never_true(condition: Condition) -> bool:
    """Whether a condition is false or unset whatever the candidate is, as a comparison with an unset value is."""
    if type(condition) is Known:
        return condition.value is False or condition.value is UNSET
    if type(condition) is not Apply or condition.name == "not":
        return False
    if condition.name == "and":
        return any(map(_is_never_true, condition.arguments))
    if condition.name in ("or", "xor"):
        return all(map(_is_never_true, condition.arguments))
    return any(leaf is UNSET for leaf in leaves(tuple(_known_values(condition))))


def columns_of(condition: Condition) -> Iterator[Column]:
    if type(condition) is Column:
        yield condition
    elif type(condition) is Apply:
        for argument in condition.arguments:
            yield from columns_of(argument)


def candidate_node(candidate: Subject) -> NodeTemplate | None:
    """Returns the node that is tested: the target of a relationship, or the candidate itself."""
    if isinstance(candidate, RelationshipAt):
        return candidate.target.node.template if candidate.target else None
    return candidate.template if isinstance(candidate, NodeAt) else None


def read_column(evaluator: Evaluator, column: Column, call: Call, candidate: Subject) -> Cell:
    """Reads a column for one candidate. A path that the candidate does not have is returned as an error, not raised."""
    if column.function == HAS_CAPABILITY:
        return _has_capability(evaluator, column, call, candidate)
    try:
        return PathWalker(evaluator, call).follow(candidate, column.steps)
    except PathError as error:
        return error


def _has_capability(evaluator: Evaluator, column: Column, call: Call, candidate: Subject) -> Cell:
    """Answers a path that ends in CAPABILITY, a capability's name or type, and perhaps the name that it must have."""
    node = candidate_node(candidate)
    if node is None or "CAPABILITY" not in column.steps[:-1]:
        return PathResult(UNSET, ANY, column.steps)
    wanted, *names = map(str, column.steps[column.steps.index("CAPABILITY") + 1 :])
    if fitting := fitting_capabilities(node.type, wanted, evaluator.module_of(call)):
        return PathResult(all(name in fitting for name in names), ANY, column.steps)
    message = f"'{node.name}' has no capability '{wanted}'"
    return PathError(Finding("unknown-capability", call.at, message, (), Misspelling(wanted, node.capabilities)))


def cell_value(cell: Cell) -> Value:
    """Returns the value in a cell. A name that the candidate lacks counts as unset."""
    return UNSET if isinstance(cell, PathError) else cell.value


def value_of(condition: Condition, read: Callable[[Column], Value], errors: list[BadValue]) -> Value:
    """Evaluates a condition for one candidate, whose columns `read` gives.

    A test that cannot be applied to its values is false, and the reason is added to `errors`. Raises OverLimit.
    """
    if type(condition) is Known:
        return condition.value
    if type(condition) is Column:
        return read(condition)
    assert type(condition) is Apply
    name = condition.name
    arguments = tuple([value_of(argument, read, errors) for argument in condition.arguments])
    if name == _MAKE_LIST:
        return arguments
    if name == _MAKE_MAP:
        keys, *values = arguments
        return FrozenMap(zip(as_strings(keys), values, strict=True))
    if name == _LOOK_UP:
        return reduce(entry_at, arguments)
    if name == _FIRST_ARGUMENT:
        return arguments[0]
    try:
        return apply(name, arguments)
    except OverLimit:
        raise
    except BadValue as error:
        errors.append(error)
        return False if FUNCTIONS[name].result == "boolean" else UNSET


def filter_parts(evaluator: Evaluator, clauses: Sequence[Node], candidate: Subject) -> list[FilterPart]:
    """Splits a filter into the parts that one candidate passes or fails separately."""
    node = candidate_node(candidate)
    return FilterSplitter([node.type] if node else []).parts(clauses, evaluator)


def read_columns(
    evaluator: Evaluator, clauses: Sequence[Node], candidate: Subject
) -> tuple[Condition, dict[Column, Cell]]:
    """Returns the condition of some clauses, and what one candidate has in each of its columns."""
    calls: dict[Column, Call] = {}
    relationship = candidate if isinstance(candidate, RelationshipAt) else None
    condition = ConditionBuilder(evaluator, relationship, calls).all_of(clauses)
    cells = {column: read_column(evaluator, column, calls[column], candidate) for column in columns_of(condition)}
    return condition, cells


def passes_tests(evaluator: Evaluator, tests: Sequence[Node], candidate: Subject) -> bool | Pending:
    """Says whether one candidate passes expressions that are taken as they are."""
    condition, cells = read_columns(evaluator, tests, candidate)
    try:
        value = value_of(condition, lambda column: cell_value(cells[column]), [])
    except OverLimit:
        return False
    return value if type(value) is Pending else value is True


def passes_filter(evaluator: Evaluator, clauses: Sequence[Node], candidate: Subject) -> bool | Pending:
    """Says whether one candidate passes a filter, or else what the answer waits for.

    The candidate is a relationship with its target, or the node of a selection or substitution.
    """
    node = candidate_node(candidate)
    return passes_tests(evaluator, FilterSplitter([node.type] if node else []).tests(clauses, evaluator), candidate)
