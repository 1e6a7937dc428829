"""The table of built-in functions (TOSCA 2.0 §10.2, 1.3 chapter 4), with the arguments that each takes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.values import arithmetic, strings_and_collections
from tosca_potentials.values.comparison import ORDERS, equal, in_range, ordered, wrong_family
from tosca_potentials.values.data import Value, to_plain
from tosca_potentials.values.patterns import fits_json_schema, matches
from tosca_potentials.values.strings_and_collections import string_argument

ARITHMETIC = ("sum", "difference", "product", "quotient", "remainder")
COMPARISONS = ("equal", "valid_values", "in_range", *ORDERS)


@frozen(eq=False, repr=False)
class Arity:
    """How many arguments a function takes."""

    fewest: int
    most: int | None = None
    """None if there is no limit."""

    def allows(self, count: int) -> bool:
        return self.fewest <= count and (self.most is None or count <= self.most)


@frozen(eq=False, repr=False)
class BuiltinFunction:
    """A built-in function that needs nothing but its arguments."""

    arity: Arity
    result: str
    """The built-in type of its result, or "any"."""
    apply: Callable[..., Value]
    """Takes known values, and raises BadValue."""


def _boolean(value: Value) -> bool:
    if not isinstance(value, bool):
        raise wrong_family(value, "boolean")
    return value


def _matches(text: Value, pattern: Value) -> bool:
    return matches(string_argument(text), string_argument(pattern))


def _fits_schema(value: Value, schema: Value) -> bool:
    return fits_json_schema(to_plain(value, reveal=True), to_plain(schema))


_ONE = Arity(1, 1)
_TWO = Arity(2, 2)
_ONE_OR_MORE = Arity(1)


def _test(apply: Callable[[Value, Value], bool]) -> BuiltinFunction:
    """Declares a Boolean function of two arguments."""
    return BuiltinFunction(_TWO, "boolean", apply)


FUNCTIONS: dict[str, BuiltinFunction] = {
    "not": BuiltinFunction(_ONE, "boolean", lambda value: not _boolean(value)),
    "and": BuiltinFunction(_ONE_OR_MORE, "boolean", lambda *values: all(map(_boolean, values))),
    "or": BuiltinFunction(_ONE_OR_MORE, "boolean", lambda *values: any(map(_boolean, values))),
    "xor": _test(lambda left, right: _boolean(left) != _boolean(right)),
    "equal": _test(equal),
    **{name: _test(partial(ordered, name)) for name in ORDERS},
    "in_range": _test(in_range),
    "valid_values": _test(strings_and_collections.valid_values),
    "matches": _test(_matches),
    "schema": _test(_fits_schema),
    "has_prefix": _test(strings_and_collections.has_prefix),
    "has_suffix": _test(strings_and_collections.has_suffix),
    "contains": _test(strings_and_collections.contains),
    "has_entry": _test(strings_and_collections.has_entry),
    "has_key": _test(strings_and_collections.has_key),
    "has_all_entries": _test(strings_and_collections.has_all_entries),
    "has_all_keys": _test(strings_and_collections.has_all_keys),
    "has_any_entry": _test(strings_and_collections.has_any_entry),
    "has_any_key": _test(strings_and_collections.has_any_key),
    "length": BuiltinFunction(_ONE, "integer", strings_and_collections.length),
    "concat": BuiltinFunction(_ONE_OR_MORE, "any", strings_and_collections.concat),
    "join": BuiltinFunction(Arity(1, 2), "string", strings_and_collections.join),
    "token": BuiltinFunction(Arity(3, 3), "string", strings_and_collections.token),
    "union": BuiltinFunction(_ONE_OR_MORE, "list", strings_and_collections.union),
    "intersection": BuiltinFunction(_ONE_OR_MORE, "list", strings_and_collections.intersection),
    "sum": BuiltinFunction(_ONE_OR_MORE, "any", arithmetic.add),
    "difference": BuiltinFunction(_TWO, "any", arithmetic.subtract),
    "product": BuiltinFunction(_ONE_OR_MORE, "any", arithmetic.multiply),
    "quotient": BuiltinFunction(_TWO, "any", arithmetic.divide),
    "remainder": BuiltinFunction(_TWO, "any", arithmetic.remainder),
    "round": BuiltinFunction(_ONE, "integer", arithmetic.round_half_down),
    "floor": BuiltinFunction(_ONE, "integer", arithmetic.floor),
    "ceil": BuiltinFunction(_ONE, "integer", arithmetic.ceil),
}

QUERIES: dict[str, Arity] = {
    "value": Arity(0),
    "get_input": _ONE_OR_MORE,
    "get_property": Arity(2),
    "get_attribute": Arity(2),
    "get_artifact": Arity(2),
    "get_operation_output": Arity(4, 5),
    "get_nodes_of_type": _ONE,
    "node_index": Arity(0, 0),
    "relationship_index": Arity(0, 0),
    "available_allocation": Arity(2),
}
"""The built-in functions that read the service (§10.2.1)."""

FUNCTIONS_OF_1_X = (*(name for name in QUERIES if name.startswith("get_")), "concat", "join", "token")


def warn_if_misspelt(name: str, at: Span, findings: Findings) -> None:
    """Warns of a function that has no definition and nearly the name of a built-in one.

    A custom function needs no definition (§10.4), so this is never an error. Short names are too often alike by chance.
    """
    if len(name) <= 5:
        return
    meant = closest(name, [*QUERIES, *FUNCTIONS], edits=1 if len(name) <= 9 else 2)
    if meant is not None:
        message = f"'${name}' is neither built in nor defined, and is left to the orchestrator"
        findings.misspelt("unknown-function", at, message, f"${name}", f"${meant}")
