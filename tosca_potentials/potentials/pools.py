"""The candidates that pass the tests of type, and which of them pass a filter."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.bit_sets import bits_of, compact, expand, positions_of
from tosca_potentials.potentials.column_index import MOST_WAITS, ColumnIndex
from tosca_potentials.potentials.conditions import (
    Apply,
    Column,
    Condition,
    Known,
    cell_value,
    columns_of,
    known,
    read_column,
    value_of,
)
from tosca_potentials.values.data import UNSET, Dependency, Pending, Value, dependencies_of
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.wording import PHRASES

_WORTH_AN_INDEX = 8
_LOGIC = ("and", "or", "not", "xor")


class Target(NamedTuple):
    """Where a potential ends."""

    node: NodeTemplate
    capability: Capability

    @property
    def at(self) -> CapabilityAt:
        return CapabilityAt(NodeAt(self.node), self.capability)


class FilterResult(NamedTuple):
    """Bit sets over a pool. A candidate that is in neither has failed."""

    passed: int
    unknown: int = 0
    waits: tuple[Dependency, ...] = ()
    error: BadValue | None = None
    """Why a test could not be applied to any of the values."""


class FilterIndex:
    """Filters a fixed list of candidates. Once a condition's columns are loaded, it needs no evaluator."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        self._size = len(subjects)
        self._everyone = (1 << self._size) - 1
        self._columns: dict[Column, list[Value]] = {}
        self._indexes: dict[Column, ColumnIndex] = {}
        self._groups: dict[tuple[Column, ...], list[tuple[tuple[Value, ...], int | tuple[int, ...]]]] = {}
        self._tests: dict[Condition, tuple[int | tuple[int, ...], int | tuple[int, ...], FilterResult]] = {}
        self.absent: dict[Column, Finding] = {}
        """The columns that no candidate has."""

    def load(self, condition: Condition, evaluator: Evaluator, calls: dict[Column, Call]) -> None:
        for column in columns_of(condition):
            if column not in self._columns:
                cells = [read_column(evaluator, column, calls[column], subject) for subject in self._subjects]
                self._columns[column] = [cell_value(cell) for cell in cells]
                if cells and isinstance(cells[0], PathError) and all(isinstance(cell, PathError) for cell in cells):
                    self.absent[column] = cells[0].finding

    def sift(self, condition: Condition) -> FilterResult:
        if type(condition) is not Apply or condition.name not in _LOGIC:
            return self._from_index(condition) or self._evaluated(condition)
        outcomes = [self.sift(argument) for argument in condition.arguments]
        passed, possible = outcomes[0].passed, outcomes[0].passed | outcomes[0].unknown
        if condition.name == "not":
            passed, possible = self._everyone ^ possible, self._everyone ^ passed
        for other in outcomes[1:]:
            if condition.name == "and":
                passed, possible = passed & other.passed, possible & (other.passed | other.unknown)
            elif condition.name == "or":
                passed, possible = passed | other.passed, possible | other.passed | other.unknown
            else:
                unknown = outcomes[0].unknown | other.unknown
                passed = (passed ^ other.passed) & ~unknown
                possible = passed | unknown
        unknown = possible ^ passed
        waits = tuple(dict.fromkeys(wait for each in outcomes for wait in each.waits)) if unknown else ()
        return FilterResult(passed, unknown, waits, next((each.error for each in outcomes if each.error), None))

    def _from_index(self, test: Condition) -> FilterResult | None:
        if self._size < _WORTH_AN_INDEX or type(test) is not Apply or test.name not in PHRASES:
            return None
        mirrored = type(test.arguments[0]) is Known
        column, constant = test.arguments[::-1] if mirrored else test.arguments
        if type(column) is not Column or type(constant) is not Known:
            return None
        if constant.value is UNSET:
            return FilterResult(0)
        index = self._indexes.get(column) or self._indexes.setdefault(column, ColumnIndex(self._columns[column]))
        if waits := dependencies_of(constant.value):
            return FilterResult(0, index.present, waits + index.waits)
        passed = index.select(test.name, constant.value, mirrored)
        return None if passed is None else FilterResult(passed, index.pending, index.waits)

    def _evaluated(self, test: Condition) -> FilterResult:
        """Once for each distinct test and combination of values."""
        if test not in self._tests:
            columns = tuple(dict.fromkeys(columns_of(test)))
            passed = unknown = 0
            waits: dict[Dependency, None] = {}
            errors: list[BadValue] = []
            applies = False
            for row, members in self._rows(columns):
                before = len(errors)
                value = value_of(test, dict(zip(columns, row, strict=True)).__getitem__, errors)
                applies |= len(errors) == before and not any(cell is UNSET for cell in row)
                if value is True:
                    passed |= expand(members, self._size)
                elif type(value) is Pending:
                    unknown |= expand(members, self._size)
                    waits |= dict.fromkeys(value.waits)
            rest = FilterResult(0, 0, tuple(waits)[:MOST_WAITS], errors[0] if errors and not applies else None)
            self._tests[test] = compact(passed), compact(unknown), rest
        kept_passed, kept_unknown, rest = self._tests[test]
        return FilterResult(expand(kept_passed, self._size), expand(kept_unknown, self._size), rest.waits, rest.error)

    def _rows(self, columns: tuple[Column, ...]) -> list[tuple[tuple[Value, ...], int | tuple[int, ...]]]:
        if columns not in self._groups:
            groups: dict[tuple[Known, ...], list[int]] = {}
            for position in range(self._size):
                groups.setdefault(tuple([known(self._columns[column][position]) for column in columns]), []).append(
                    position
                )
            self._groups[columns] = [
                (
                    tuple(cell.value for cell in row),
                    tuple(members) if len(members) * 256 < self._size else bits_of(members, self._size),
                )
                for row, members in groups.items()
            ]
        return self._groups[columns]


class Pool:
    """Targets in file order. Bit sets are numbered within it, which keeps them short."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.targets = targets
        self.whole = TargetSet(self, len(targets), None)

    @cached_property
    def sieve(self) -> FilterIndex:
        return FilterIndex([RelationshipAt(None, None, None, target.at) for target in self.targets])

    @cached_property
    def positions(self) -> dict[NodeTemplate, list[int]]:
        positions: dict[NodeTemplate, list[int]] = {}
        for position, target in enumerate(self.targets):
            positions.setdefault(target.node, []).append(position)
        return positions


class TargetSet(Collection[Target]):
    """The answer to one question, shared by every assignment that asks it. Only small ones store their members."""

    __slots__ = ("_members", "_size", "pool")

    def __init__(self, pool: Pool, size: int, members: tuple[int, ...] | Callable[[], int] | None) -> None:
        self.pool = pool
        self._size = size
        self._members = members

    @classmethod
    def of(cls, pool: Pool, bits: int, again: Callable[[], int]) -> TargetSet:
        size = bits.bit_count()
        if size in (0, len(pool.targets)):
            return pool.whole if size else NO_TARGETS
        return cls(pool, size, tuple(positions_of(bits)) if size <= _WORTH_AN_INDEX else again)

    def bits(self) -> int:
        """Its members, as a bit set over the pool."""
        members, size = self._members, len(self.pool.targets)
        return members() if callable(members) else (1 << size) - 1 if members is None else bits_of(members, size)

    def count_on(self, node: NodeTemplate) -> int:
        """How many of its members are capabilities of one node."""
        return self._count_among(self.pool.positions.get(node, ()))

    def _count_among(self, positions: Collection[int]) -> int:
        members = self._members
        if members is None or not positions:
            return len(positions)
        if isinstance(members, tuple):
            return sum(position in members for position in positions)
        bits = members()
        return sum(bits >> position & 1 for position in positions)

    def fingerprint(self) -> object:
        """Equal for sets with the same members in one pool, and cheaper than listing them."""
        members = self._members
        return self.pool, members().to_bytes(len(self.pool.targets) // 8 + 1) if callable(members) else members

    def __iter__(self) -> Iterator[Target]:
        members, targets = self._members, self.pool.targets
        if members is None:
            return iter(targets)
        return map(targets.__getitem__, members if isinstance(members, tuple) else positions_of(members()))

    def __len__(self) -> int:
        return self._size

    def __contains__(self, target: object) -> bool:
        if not isinstance(target, Target):
            return False
        positions = self.pool.positions.get(target.node, ())
        return self._count_among([each for each in positions if self.pool.targets[each] == target]) > 0

    def __repr__(self) -> str:
        return f"<{self._size} targets>"


NO_TARGETS = Pool(()).whole
