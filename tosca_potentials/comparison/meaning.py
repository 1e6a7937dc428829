"""Reduces an outline to a key that is equal for all the ways to spell the same thing."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from tosca_potentials.comparison.outline_nodes import Clauses, Expression, Outline, Unordered, Whole
from tosca_potentials.model.namespaces import Module
from tosca_potentials.values.data import FrozenMap, Pending, Value, text_of
from tosca_potentials.values.scalars import SCALAR_UNITS, BadValue, Units

_MAY_BE_A_QUANTITY = re.compile(r"\s*[-+.\d]")
_UNORDERED_ARGUMENTS = ("$or", "$equal", "$sum", "$product")
_UNORDERED_SECOND_ARGUMENT = ("$valid_values", "$has_all_entries", "$has_any_entry", "$has_all_keys", "$has_any_key")


class Meanings:
    """Makes keys for the outlines of some files, whose scalar types say what units an expression may use."""

    def __init__(self, entries: Sequence[Module]) -> None:
        self._entries = entries

    def of(self, outline: Outline) -> Hashable:
        if isinstance(outline, Expression):
            return self._of_expression(outline.data)
        if isinstance(outline, Pending):
            return b"pending", self._of_expression(outline.expression)
        if isinstance(outline, Clauses):
            return self._of_conjunction(outline.data)
        if isinstance(outline, Whole):
            return self.of(outline.data)
        if isinstance(outline, Unordered):
            return _multiset(map(self.of, outline.items))
        if isinstance(outline, dict):
            return frozenset([(name, self.of(part)) for name, part in outline.items()])
        if isinstance(outline, tuple):
            return tuple(map(self.of, outline))
        # In Python, true is 1, and NaN is not itself. No TOSCA value is bytes, so these keys equal no other.
        if isinstance(outline, bool) or (isinstance(outline, float) and math.isnan(outline)):
            return text_of(outline).encode()
        return outline

    def _of_expression(self, data: Value) -> Hashable:
        if isinstance(data, str):
            return self._quantity_or_text(data)
        if isinstance(data, tuple):
            return tuple(map(self._of_expression, data))
        if isinstance(data, FrozenMap):
            if len(data) == 1 and isinstance(arguments := next(iter(data.values())), tuple):
                return self._of_call(str(next(iter(data))), arguments)
            return frozenset([(name, self._of_expression(part)) for name, part in data.items()])
        return self.of(data)

    def _of_call(self, function: str, arguments: tuple[Value, ...]) -> Hashable:
        if function == "$and":
            return self._of_conjunction(arguments)
        if function in _UNORDERED_ARGUMENTS:
            return function, _multiset(map(self._of_expression, arguments))
        if function in _UNORDERED_SECOND_ARGUMENT and len(arguments) == 2 and isinstance(arguments[1], tuple):
            return function, self._of_expression(arguments[0]), frozenset(map(self._of_expression, arguments[1]))
        return function, self._of_expression(arguments)

    def _of_conjunction(self, clauses: Iterable[Value]) -> Hashable:
        conjuncts = set()
        waiting = list(clauses)
        while waiting:
            clause = waiting.pop()
            if isinstance(clause, FrozenMap) and isinstance(inner := clause.get("$and"), tuple):
                waiting += inner
            else:
                conjuncts.add(self._of_expression(clause))
        return conjuncts.pop() if len(conjuncts) == 1 else ("$and", frozenset(conjuncts))

    def _quantity_or_text(self, text: str) -> Hashable:
        if _MAY_BE_A_QUANTITY.match(text):
            for units in self._known_units:
                with suppress(BadValue):
                    return units.parse(text)
        return text

    @cached_property
    def _known_units(self) -> list[Units]:
        """Those of the files' own scalar types come first, since `m` may be their metre and not the built-in minute."""
        data_types = [data_type for entry in self._entries for data_type in entry.visible_types("data")]
        data_types.sort(key=lambda data_type: data_type.module is not None and data_type.module.is_bundled)
        own = [data_type.shape.units for data_type in data_types if data_type.shape.units]
        return list(dict.fromkeys([*own, *SCALAR_UNITS.values()]))


def _multiset(keys: Iterable[Hashable]) -> Hashable:
    return frozenset(Counter(keys).items())
