"""A filter with all that does not depend on the candidate worked out, so that equal questions look equal."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError, PathResult
from tosca_potentials.model.evaluation.paths import PathWalker
from tosca_potentials.model.evaluation.subjects import RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Assignment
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
from tosca_potentials.values.expressions import Call, Constant, Scope, apply, children, entry_at, evaluate, literal
from tosca_potentials.values.functions import FUNCTIONS, QUERIES
from tosca_potentials.values.narrowing import (
    as_strings,
)
from tosca_potentials.values.patterns import OverLimit
from tosca_potentials.values.scalars import BadValue

_READERS = ("get_property", "get_attribute", "available_allocation")
_LIST, _MAP, _ENTRY, _FIRST = "[]", "{}", "[key]", "[0]"


class Known(NamedTuple):
    value: Value
    spelling: object = None
    """Tells apart what Python holds equal: 1 and true, 1.1 and 1.10."""


class Column(NamedTuple):
    """A value that is read from each candidate."""

    function: str
    steps: tuple[Value, ...]
    file: Source


class Apply(NamedTuple):
    name: str
    arguments: tuple[Condition, ...]


Condition = Known | Column | Apply
TRUE = Known(True, (bool,))


def known(value: Value) -> Known:
    kind = type(value)
    if kind is str or kind is int:
        return Known(value)
    return Known(
        value, tuple(leaf.text if isinstance(leaf, WrittenFloat | SecretInt) else type(leaf) for leaf in leaves(value))
    )


def conjuncts(clauses: Sequence[Node]) -> Iterator[Node]:
    for clause in clauses:
        if isinstance(clause, Call) and clause.name == "and":
            yield from conjuncts(clause.arguments)
        else:
            yield clause


def allocation_clauses(assignment: Assignment) -> list[Node]:
    """§8.5.5: the capability has a value for each allocated property, and one allocation fits into it."""
    clauses: list[Node] = []
    for name, amount in assignment.allocation.items():
        at = amount.key_at
        capacity = Call("get_property", [Constant(step, at) for step in ("SELF", "CAPABILITY", name)], at)
        clauses.append(Call("greater_or_equal", (capacity, amount), at))
    return clauses


class Binder:
    """`subject` is SELF: a relationship with no target yet or, for a selection or substitution, None for the node itself."""

    def __init__(self, evaluator: Evaluator, subject: RelationshipAt | None, calls: dict[Column, Call]) -> None:
        self._scope: Scope = evaluator.scope(subject)
        self._is_link = subject is not None
        self._calls = calls

    def bind_all(self, clauses: Sequence[Node]) -> Condition:
        bound = tuple([self.bind(clause) for clause in conjuncts(clauses)])
        return bound[0] if len(bound) == 1 else Apply("and", bound) if bound else TRUE

    def bind(self, node: Node) -> Condition:
        if isinstance(node, Scalar):
            return known(literal(node))
        if isinstance(node, Constant):
            return known(node.value)
        if isinstance(node, Call) and node.name in _READERS:
            steps = tuple(
                [
                    step.text if type(step) is Scalar and not step.plain else evaluate(step, self._scope)
                    for step in node.arguments
                ]
            )
            if steps[0] == "SELF" and (not self._is_link or (steps[1] in ("TARGET", "CAPABILITY") and len(steps) > 2)):
                column = Column(node.name, steps, node.at.source)
                self._calls.setdefault(column, node)
                return column
            return known(self._scope.query(node, steps))
        arguments = tuple([self.bind(part) for part in children(node)])
        if all(type(argument) is Known for argument in arguments):
            return known(evaluate(node, self._scope))
        if isinstance(node, Seq):
            return Apply(_LIST, arguments)
        if isinstance(node, Map):
            return Apply(_MAP, (Known(tuple(node.entries)), *arguments))
        assert isinstance(node, Call)
        return Apply(node.name, arguments) if node.name in FUNCTIONS else self._query(node, arguments)

    def _query(self, call: Call, arguments: tuple[Condition, ...]) -> Condition:
        """A function that reads the service, or a custom one, with an argument that depends on the candidate."""
        if call.name == "get_input" and type(name := arguments[0]) is Known:
            return Apply(_ENTRY, (known(self._scope.query(call, (name.value,))), *arguments[1:]))
        result = Pending(None, (Dependency(DependencyKind.FUNCTION, call.name),))
        if call.name not in QUERIES:
            given = tuple([each.value if type(each) is Known else result for each in arguments])
            if self._scope.query(call, given) is INVALID:
                result = INVALID
        # The arguments stay, so that the names in their paths are checked.
        return Apply(_FIRST, (known(result), *arguments))


def columns_of(condition: Condition) -> Iterator[Column]:
    if type(condition) is Column:
        yield condition
    elif type(condition) is Apply:
        for argument in condition.arguments:
            yield from columns_of(argument)


def read_column(evaluator: Evaluator, column: Column, call: Call, candidate: Subject) -> PathResult | PathError:
    try:
        return PathWalker(evaluator, call).follow(candidate, column.steps)
    except PathError as failure:
        return failure


def cell_value(cell: PathResult | PathError) -> Value:
    """A name that a candidate lacks is simply unset."""
    return UNSET if isinstance(cell, PathError) else cell.value


def value_of(condition: Condition, read: Callable[[Column], Value], errors: list[BadValue]) -> Value:
    """For one candidate. A test that cannot be applied to its values is false, and is noted in `errors`."""
    if type(condition) is Known:
        return condition.value
    if type(condition) is Column:
        return read(condition)
    assert type(condition) is Apply
    name = condition.name
    arguments = tuple([value_of(argument, read, errors) for argument in condition.arguments])
    if name == _LIST:
        return arguments
    if name == _MAP:
        return FrozenMap(zip(as_strings(arguments[0]), arguments[1:], strict=True))
    if name == _ENTRY:
        return reduce(entry_at, arguments)
    if name == _FIRST:
        return arguments[0]
    try:
        return apply(name, arguments)
    except OverLimit:
        raise
    except BadValue as error:
        errors.append(error)
        return False if FUNCTIONS[name].result == "boolean" else UNSET


def passes_filter(evaluator: Evaluator, clauses: Sequence[Node], candidate: Subject) -> bool | Pending:
    """Whether one candidate passes: a Link with its target, or the node of a selection or substitution."""
    calls: dict[Column, Call] = {}
    condition = Binder(evaluator, candidate if isinstance(candidate, RelationshipAt) else None, calls).bind_all(clauses)
    try:
        value = value_of(
            condition, lambda column: cell_value(read_column(evaluator, column, calls[column], candidate)), []
        )
    except OverLimit:
        return False
    return value if type(value) is Pending else value is True
