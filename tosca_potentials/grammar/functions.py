"""Finds the function calls in a value (TOSCA 2.0 §10.1, 1.3 chapter 4), and gives those of all versions one form."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.dialects import TOSCA_1_3, TOSCA_2_0, Dialect
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.grammar.shapes import quoted_scalar, read_entries
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, items_of
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.expressions import Call, Constant, MapOrCall
from tosca_potentials.values.functions import FUNCTIONS, FUNCTIONS_OF_1_X, QUERIES, Arity

_PATH_FUNCTIONS = ("get_property", "get_attribute", "get_artifact", "get_operation_output")
_QUERIES_OF_1_X = {*_PATH_FUNCTIONS, "get_input", "get_nodes_of_type"}
# These are also likely names of properties, as in a credential, so only a list of arguments makes them calls.
_STRING_FUNCTIONS_OF_1_X = {"concat", "join", "token"}
_ONLY_IN_1_X = {
    "in_range": "$greater_or_equal and $less_or_equal",
    "get_operation_output": "outputs that are mapped to attributes",
    "get_nodes_of_type": None,
    "schema": None,
}
"""The functions and constraints that 2.0 dropped, with what it has instead."""
_ANY_ARITY = Arity(0)
_ONLY_SCALARS: frozenset[type[Node]] = frozenset([Scalar])


def function_spellings(dialect: Dialect) -> list[str]:
    """Returns the built-in functions of a version, as its files write them. Those that read the service come first."""
    names = sorted((*QUERIES, *FUNCTIONS), key=lambda name: not name.startswith("get_"))
    if dialect.is_legacy:
        return [name for name in names if name in FUNCTIONS_OF_1_X]
    return [f"${name}" for name in names if name not in _ONLY_IN_1_X]


def read_value(reader: Reader, node: Node, label: str = "") -> Node:
    """Returns a value with each function in it as a Call. A value with none is returned as it is."""
    if isinstance(node, Scalar):
        return node if reader.legacy or not node.text.startswith("$") else _dollar_string(reader, node)
    if isinstance(node, Seq):
        items = [read_value(reader, item) for item in node.items]
        return node if items == node.items else Seq(items, node.at, node.key_at)
    assert isinstance(node, Map)
    if name := function_name(reader, node):
        [arguments] = node.entries.values()
        return _call(reader, name, arguments, node)
    entries = {key: read_value(reader, entry) for key, entry in node.entries.items()}
    if call := _call_in_other_spelling(reader, node):
        return MapOrCall(entries, node.at, node.key_at, call)
    if node.odd_keys and any(isinstance(key, Map) for key in node.odd_keys.values()):
        keys = {text: read_value(reader, key) if isinstance(key, Map) else key for text, key in node.odd_keys.items()}
        node = Map(node.entries, node.at, node.key_at, keys)
    if not reader.legacy and any(key.startswith("$") for key in entries):
        return _map_with_dollar_keys(reader, node, entries)
    return node if entries == node.entries else Map(entries, node.at, node.key_at, node.odd_keys)


def read_values(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """Reads a map of property, attribute or parameter assignments (TOSCA 2.0 §9.4, 1.3 §3.6.11)."""
    entries = read_entries(reader, node, label)
    if entries is None:
        return None
    if reader.legacy and _ONLY_SCALARS.issuperset(map(type, entries.values())):
        return entries
    return {name: read_value(reader, entry) for name, entry in entries.items()}


def function_name(reader: Reader, node: Map) -> str | None:
    """Returns the name of the function that a map calls, or None if it is only a map."""
    if len(node.entries) != 1:
        return None
    [key] = node.entries
    if reader.legacy:
        is_call = key in _QUERIES_OF_1_X or (key in _STRING_FUNCTIONS_OF_1_X and isinstance(node.entries[key], Seq))
        return key if is_call else None
    if not key.startswith("$"):
        return None
    # `$$` is an escaped dollar. A later dollar starts a suffix, which lets one function give several keys of a map.
    name, _, _ = key.removeprefix("$").partition("$")
    return name or None


def _call_in_other_spelling(reader: Reader, node: Map) -> Call | None:
    """Reads `get_input` in a 2.0 file, or `$get_input` in a 1.x one."""
    if len(node.entries) != 1:
        return None
    [(key, arguments)] = node.entries.items()
    if key.removeprefix("$") not in FUNCTIONS_OF_1_X:
        return None
    other_reader = Reader(TOSCA_2_0 if reader.legacy else TOSCA_1_3, Findings())
    name = function_name(other_reader, node)
    call = _call(other_reader, name, arguments, node) if name else None
    return call if isinstance(call, Call) else None


def _dollar_string(reader: Reader, node: Scalar) -> Node:
    """Reads a 2.0 string that starts with a dollar: `$$` is an escaped dollar, and `$name` a call with no arguments."""
    rest = node.text.removeprefix("$")
    if rest.startswith("$"):
        return Scalar(rest, False, node.at, node.key_at)
    if not rest.replace(":", "").replace(".", "").replace("-", "").isidentifier():
        reader.findings.add("loose-argument", node.at, "a string that starts with '$' must be written with '$$'")
        return node
    return _call(reader, rest, Seq([], node.at, node.at), node)


def _map_with_dollar_keys(reader: Reader, node: Map, entries: dict[str, Node]) -> Node:
    """Reads a 2.0 map that is no call, but has keys that start with a dollar. They should all be escaped."""
    unescaped = {}
    for key, entry in entries.items():
        if key.startswith("$$"):
            key = key.removeprefix("$")
        elif key.startswith("$") and key.removeprefix("$").isidentifier():
            message = f"'{key}' calls a function, so it must be the only key of its map; write '${key}' for a plain key"
            reader.findings.add("invalid-function", entry.key_at, message)
            return Constant(INVALID, node.at, node.key_at)
        elif key.startswith("$"):
            reader.findings.add("loose-argument", entry.key_at, "a key that starts with '$' must be written with '$$'")
        unescaped[key] = entry
    return Map(unescaped, node.at, node.key_at, node.odd_keys)


def _call(reader: Reader, name: str, written_arguments: Node, node: Node) -> Node:
    """Makes the Call that `node` stands for, or reports that it has the wrong number of arguments."""
    items = [] if written_arguments.is_null else items_of(written_arguments)
    arguments = [read_value(reader, item) for item in items]
    if name in _ONLY_IN_1_X and not reader.legacy:
        if reader.defines_function(name):
            # The suffix, which the standard allows on any name, keeps it apart from the built-in function of 1.x.
            return Call(f"{name}$custom", arguments, node.at, node.key_at)
        reader.other_version(node.at, f"the function '${name}'", _ONLY_IN_1_X[name], "function-of-other-version")
        if name == "in_range" and len(arguments) == 3:
            subject, lower, upper = arguments
            arguments = [subject, Seq([lower, upper], node.at, node.at)]
    if name in _PATH_FUNCTIONS and arguments:
        arguments = _path_from_self(reader, arguments)
    elif name == "get_input" and reader.legacy and arguments:
        input_name, *steps = arguments
        arguments = [input_name, *map(_index_keyword_as_call, steps)]
    arity = FUNCTIONS[name].arity if name in FUNCTIONS else QUERIES.get(name, _ANY_ARITY)
    if not arity.allows(len(arguments)):
        reader.findings.add("invalid-function", node.at, f"{name} takes {_arity_text(arity)}, not {len(arguments)}")
        return Constant(INVALID, node.at, node.key_at)
    return Call(name, arguments, node.at, node.key_at)


def _arity_text(arity: Arity) -> str:
    if arity.most is None:
        return f"at least {counted(arity.fewest, 'argument')}"
    if arity.most == arity.fewest:
        return counted(arity.fewest, "argument")
    return f"{arity.fewest} to {arity.most} arguments"


def _index_keyword_as_call(step: Node) -> Node:
    """Turns the keyword INDEX of TOSCA 1.3 into a call of `$node_index`, as 2.0 has it."""
    if isinstance(step, Scalar) and step.text == "INDEX":
        return Call("node_index", (), step.at)
    return step


def _path_from_self(reader: Reader, steps: list[Node]) -> list[Node]:
    """Puts SELF before a path that starts with a keyword of 1.x (1.3 §4.1)."""
    first = steps[0]
    if not isinstance(first, Scalar) or first.text not in ("SOURCE", "TARGET", "HOST"):
        return steps
    if not reader.legacy:
        instead = "[SELF, RELATIONSHIP, host, TARGET, ...]" if first.text == "HOST" else f"[SELF, {first.text}, ...]"
        reader.other_version(first.at, f"a path that starts with {first.text}", instead, "function-of-other-version")
    return [quoted_scalar("SELF", first.at), *steps]
