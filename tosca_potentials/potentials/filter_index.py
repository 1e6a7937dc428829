"""Applies a condition to a whole list of candidates at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.path_ends import PathError
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.potentials.bit_sets import StoredBits, restore_bits, store_bits, store_positions
from tosca_potentials.potentials.column_index import MOST_DEPENDENCIES, ColumnIndex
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
from tosca_potentials.values.call_checks import check_argument_types
from tosca_potentials.values.data import UNSET, Dependency, Pending, Value, dependencies_of, leaves
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.functions import ARITHMETIC, COMPARISONS
from tosca_potentials.values.scalars import BadValue, Quantity, Units
from tosca_potentials.values.wording import PHRASES

_LEAST_INDEXED = 8
"""Fewer candidates than this are tested one by one."""
_CONNECTIVES = ("and", "or", "not", "xor")


class FilterResult(NamedTuple):
    """Which candidates pass, as bit sets. A candidate that is in neither set has failed.

    It is a named tuple for speed: one is made for every clause of every distinct filter.
    """

    passed: int
    undecided: int = 0
    dependencies: tuple[Dependency, ...] = ()
    """What the undecided candidates wait for."""
    error: BadValue | None = None
    """Why a test could not be applied to the values of any candidate."""


_StoredResult = tuple[StoredBits, StoredBits, tuple[Dependency, ...], BadValue | None]
_Row = tuple[tuple[Value, ...], StoredBits]
"""Values of some columns, and the candidates that have them."""


class FilterIndex:
    """Filters a fixed list of candidates. Each column is read once, however many conditions use it."""

    def __init__(self, candidates: Sequence[Subject]) -> None:
        self._candidates = candidates
        self._size = len(candidates)
        self._everyone = (1 << self._size) - 1
        self._values: dict[Column, list[Value]] = {}
        self._indexes: dict[Column, ColumnIndex] = {}
        self._rows: dict[tuple[Column, ...], list[_Row]] = {}
        self._results: dict[Condition, _StoredResult] = {}
        self._samples: dict[Column, list[Value]] = {}
        self._units: dict[Column, Units | None] = {}
        self.absent: dict[Column, Finding] = {}
        """The columns that no candidate has, each with the reason for the first candidate."""

    def load(self, condition: Condition, evaluator: Evaluator, calls: Mapping[Column, Call]) -> None:
        """Reads the columns that a condition needs."""
        for column in columns_of(condition):
            if column in self._values:
                continue
            cells = [read_column(evaluator, column, calls[column], candidate) for candidate in self._candidates]
            self._values[column] = [cell_value(cell) for cell in cells]
            errors = [cell for cell in cells if isinstance(cell, PathError)]
            if errors and len(errors) == len(cells):
                self.absent[column] = errors[0].finding

    def select(self, condition: Condition) -> FilterResult:
        """Applies a condition whose columns are loaded. Raises OverLimit."""
        if type(condition) is Apply and condition.name in _CONNECTIVES:
            return self._combine(condition.name, [self.select(argument) for argument in condition.arguments])
        return self._select_by_index(condition) or self._select_by_evaluating(condition)

    def type_error(self, condition: Condition) -> BadValue | None:
        """Finds a test that compares a column with a value that is not known yet, but whose type suits no candidate."""
        if type(condition) is not Apply:
            return None
        if condition.name in _CONNECTIVES:
            return next(filter(None, map(self.type_error, condition.arguments)), None)
        columns = [argument for argument in condition.arguments if type(argument) is Column]
        constants = [argument.value for argument in condition.arguments if type(argument) is Known]
        if condition.name not in PHRASES or len(columns) != 1 or not dependencies_of(tuple(constants)):
            return None
        error = None
        for sample in self._one_value_of_each_type(columns[0]):
            arguments = [argument.value if type(argument) is Known else sample for argument in condition.arguments]
            try:
                check_argument_types(condition.name, tuple(arguments))
            except BadValue as mismatch:
                error = mismatch
            else:
                return None
        return error

    def operands_with_units(self, condition: Condition) -> Iterator[tuple[str, Units]]:
        """Yields each text that a condition compares with a column of scalars, or adds to one, with their units."""
        if type(condition) is not Apply:
            return
        columns = [argument for argument in condition.arguments if type(argument) is Column]
        for argument in condition.arguments:
            if type(argument) is Apply:
                yield from self.operands_with_units(argument)
            elif type(argument) is Known and columns and condition.name in (*COMPARISONS, *ARITHMETIC):
                units = self._units_of(columns[0])
                if units is not None:
                    yield from ((leaf, units) for leaf in leaves(argument.value) if type(leaf) is str)

    def _units_of(self, column: Column) -> Units | None:
        if column not in self._units:
            scalars = (value for value in self._values[column] if isinstance(value, Quantity))
            self._units[column] = next((scalar.units for scalar in scalars), None)
        return self._units[column]

    def _one_value_of_each_type(self, column: Column) -> list[Value]:
        """Returns a sample of each type in a column. There are none for text or lists, where one does not stand for all."""
        if column not in self._samples:
            by_type = {
                value.units if isinstance(value, Quantity) else type(value): value
                for value in self._values[column]
                if value is not UNSET
            }
            samples: list[Value] = list(by_type.values())
            are_typical = not any(isinstance(sample, str | tuple | Pending) for sample in samples)
            self._samples[column] = samples if are_typical else []
        return self._samples[column]

    def _combine(self, connective: str, results: list[FilterResult]) -> FilterResult:
        """Applies a connective in three-valued logic."""
        first, *others = results
        passed, possible = first.passed, first.passed | first.undecided
        if connective == "not":
            passed, possible = self._everyone ^ possible, self._everyone ^ passed
        for other in others:
            if connective == "and":
                passed, possible = passed & other.passed, possible & (other.passed | other.undecided)
            elif connective == "or":
                passed, possible = passed | other.passed, possible | other.passed | other.undecided
            else:
                either_undecided = first.undecided | other.undecided
                passed = (passed ^ other.passed) & ~either_undecided
                possible = passed | either_undecided
        undecided = possible ^ passed
        dependencies: dict[Dependency, None] = {}
        error = None
        for result in results:
            error = error or result.error
            if undecided:
                dependencies |= dict.fromkeys(result.dependencies)
        return FilterResult(passed, undecided, tuple(dependencies), error)

    def _select_by_index(self, test: Condition) -> FilterResult | None:
        """Answers a comparison of a column with a constant. Returns None for any other test."""
        if self._size < _LEAST_INDEXED or type(test) is not Apply or test.name not in PHRASES:
            return None
        column, constant = test.arguments
        mirrored = type(column) is Known
        if mirrored:
            column, constant = constant, column
        if type(column) is not Column or type(constant) is not Known:
            return None
        if constant.value is UNSET:
            return FilterResult(0)
        index = self._indexes.get(column)
        if index is None:
            index = self._indexes[column] = ColumnIndex(self._values[column])
        if dependencies := dependencies_of(constant.value):
            return FilterResult(0, index.present, dependencies + index.dependencies)
        passed = index.select(test.name, constant.value, mirrored)
        return None if passed is None else FilterResult(passed, index.pending, index.dependencies)

    def _select_by_evaluating(self, test: Condition) -> FilterResult:
        if test not in self._results:
            self._results[test] = self._evaluate(test)
        passed, undecided, dependencies, error = self._results[test]
        return FilterResult(restore_bits(passed, self._size), restore_bits(undecided, self._size), dependencies, error)

    def _evaluate(self, test: Condition) -> _StoredResult:
        """Evaluates a test once for each distinct combination of the values that it reads."""
        columns = tuple(dict.fromkeys(columns_of(test)))
        passed = undecided = 0
        dependencies: dict[Dependency, None] = {}
        first_error = None
        applies_to_some = False
        for values, candidates in self._distinct_rows(columns):
            errors: list[BadValue] = []
            result = value_of(test, dict(zip(columns, values, strict=True)).__getitem__, errors)
            if errors:
                first_error = first_error or errors[0]
            elif all(value is not UNSET for value in values):
                applies_to_some = True
            if result is True:
                passed |= restore_bits(candidates, self._size)
            elif type(result) is Pending:
                undecided |= restore_bits(candidates, self._size)
                dependencies |= dict.fromkeys(dependencies_of(result))
        named = tuple(islice(dependencies, MOST_DEPENDENCIES))
        return store_bits(passed), store_bits(undecided), named, None if applies_to_some else first_error

    def _distinct_rows(self, columns: tuple[Column, ...]) -> list[_Row]:
        if columns not in self._rows:
            positions_by_row: dict[tuple[Known, ...], list[int]] = {}
            for position in range(self._size):
                row = tuple([known(self._values[column][position]) for column in columns])
                positions_by_row.setdefault(row, []).append(position)
            self._rows[columns] = [
                (tuple(cell.value for cell in row), store_positions(positions, self._size))
                for row, positions in positions_by_row.items()
            ]
        return self._rows[columns]
