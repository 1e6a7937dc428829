"""Finds the function calls in a value, in the spelling of either generation, and lowers them to one."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.dialects import DIALECTS
from tosca_potentials.grammar.reader import Reader, entries_of
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.expressions import Call, Constant, MapOrCall
from tosca_potentials.values.functions import FUNCTIONS, QUERIES, Arity

_PATH_FUNCTIONS = ("get_property", "get_attribute", "get_artifact", "get_operation_output")
_LEGACY_QUERIES = {*_PATH_FUNCTIONS, "get_input", "get_nodes_of_type"}
# These are also likely names of properties, as in a credential, so only a list makes them calls.
_LEGACY_WITH_LIST = {"concat", "join", "token"}
_NOT_IN_2_0 = {"in_range", "schema", "get_operation_output", "get_nodes_of_type"}


def value(reader: Reader, node: Node, label: str = "") -> Node:
    """The node itself if it holds no function."""
    if isinstance(node, Scalar):
        return node if reader.legacy or node.text[:1] != "$" else _dollar_string(reader, node)
    if isinstance(node, Seq):
        items = [value(reader, item) for item in node.items]
        return node if items == node.items else Seq(items, node.at, node.key_at)
    assert isinstance(node, Map)
    if name := function_name(reader, node):
        return _call(reader, name, next(iter(node.entries.values())), node)
    entries = {key: value(reader, item) for key, item in node.entries.items()}
    if call := _in_other_spelling(reader, node):
        return MapOrCall(entries, node.at, node.key_at, call)
    if node.odd_keys and any(isinstance(key, Map) for key in node.odd_keys.values()):
        keys = {text: value(reader, key) if isinstance(key, Map) else key for text, key in node.odd_keys.items()}
        node = Map(node.entries, node.at, node.key_at, keys)
    if not reader.legacy and any(key[:1] == "$" for key in entries):
        return _dollar_keys(reader, node, entries)
    return node if entries == node.entries else Map(entries, node.at, node.key_at, node.odd_keys)


def values(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """Property, attribute or parameter assignments."""
    entries = entries_of(reader, node, label)
    if entries is None:
        return None
    if reader.legacy and all(type(item) is Scalar for item in entries.values()):
        return entries
    return {name: value(reader, item) for name, item in entries.items()}


def function_name(reader: Reader, node: Map) -> str | None:
    if len(node.entries) != 1:
        return None
    key = next(iter(node.entries))
    if reader.legacy:
        is_call = key in _LEGACY_QUERIES or (key in _LEGACY_WITH_LIST and isinstance(node.entries[key], Seq))
        return key if is_call else None
    return key[1:].partition("$")[0] if key[:1] == "$" and key[1:2] not in ("$", "") else None


def _in_other_spelling(reader: Reader, node: Map) -> Call | None:
    """`get_input` in a 2.0 file, or `$get_input` in a 1.x one."""
    key = next(iter(node.entries), "")
    if len(node.entries) != 1 or key.removeprefix("$") not in _LEGACY_QUERIES | _LEGACY_WITH_LIST:
        return None
    other = Reader(DIALECTS["tosca_2_0" if reader.legacy else "tosca_simple_yaml_1_3"], Findings())
    name = function_name(other, node)
    call = _call(other, name, node.entries[key], node) if name else None
    return call if isinstance(call, Call) else None


def word(text: str, at: Span) -> Scalar:
    return Scalar(text, False, at, at)


def _dollar_string(reader: Reader, node: Scalar) -> Node:
    """TOSCA 2.0 §10.1: `$$` escapes a dollar; `$name` calls a function with no arguments."""
    if node.text.startswith("$$"):
        return Scalar(node.text[1:], False, node.at, node.key_at)
    if not node.text[1:].replace(":", "").replace(".", "").replace("-", "").isidentifier():
        reader.findings.add("loose-argument", node.at, "a string that starts with '$' must be written with '$$'")
        return node
    return _call(reader, node.text[1:], Seq([], node.at, node.at), node)


def _dollar_keys(reader: Reader, node: Map, entries: dict[str, Node]) -> Node:
    for key, item in entries.items():
        if key[:1] == "$" and key[1:].isidentifier():
            message = f"'{key}' calls a function, so it must be the only key of its map; write '${key}' for a plain key"
            reader.findings.add("invalid-function", item.key_at, message)
            return Constant(INVALID, node.at, node.key_at)
        if key[:1] == "$" and key[1:2] != "$":
            reader.findings.add("loose-argument", item.key_at, "a key that starts with '$' must be written with '$$'")
    unescaped = {key[1:] if key.startswith("$$") else key: item for key, item in entries.items()}
    return Map(unescaped, node.at, node.key_at, node.odd_keys)


def _call(reader: Reader, name: str, given: Node, node: Node) -> Node:
    listed = given.items if isinstance(given, Seq) else [] if given.is_null else [given]
    arguments = [value(reader, argument) for argument in listed]
    if name in _NOT_IN_2_0 and not reader.legacy:
        reader.other_version(node.at, f"the function '${name}'", "function-of-other-version")
        if name == "in_range" and len(arguments) == 3:
            arguments[1:] = [Seq(arguments[1:], node.at, node.at)]
    if name in _PATH_FUNCTIONS and arguments:
        arguments = _path(reader, name, arguments)
    elif name == "get_input" and reader.legacy:
        arguments[1:] = [_index(argument) for argument in arguments[1:]]
    arity = FUNCTIONS[name].arity if name in FUNCTIONS else QUERIES.get(name, Arity(0))
    fewest, most = arity.fewest, arity.most
    if not arity.allows(len(arguments)):
        wanted = counted(fewest, "argument")
        wanted = wanted if fewest == most else f"at least {wanted}" if most is None else f"{fewest} to {most} arguments"
        reader.findings.add("invalid-function", node.at, f"{name} takes {wanted}, not {len(arguments)}")
        return Constant(INVALID, node.at, node.key_at)
    return Call(name, arguments, node.at, node.key_at)


def _index(argument: Node) -> Node:
    """TOSCA 1.3 has the keyword INDEX where 2.0 has a function."""
    return (
        Call("node_index", (), argument.at) if isinstance(argument, Scalar) and argument.text == "INDEX" else argument
    )


def _path(reader: Reader, name: str, steps: list[Node]) -> list[Node]:
    first = steps[0]
    if isinstance(first, Scalar) and first.text in ("SOURCE", "TARGET", "HOST"):
        if not reader.legacy:
            reader.other_version(first.at, f"a path that starts with {first.text}", "function-of-other-version")
        steps = [word("SELF", first.at), *steps]
    return steps
