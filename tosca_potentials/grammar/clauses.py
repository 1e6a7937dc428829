"""Lowers the constraints, node filters and conditions of 1.x to the Boolean expressions of 2.0."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.dialects import ALL, DIALECTS
from tosca_potentials.grammar.functions import function_name, value, word
from tosca_potentials.grammar.reader import Reader, named_list_of
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.comparison import ORDERS
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.expressions import Call, Constant, calls_in
from tosca_potentials.values.functions import FUNCTIONS

_LENGTHS = {"length": "equal", "min_length": "greater_or_equal", "max_length": "less_or_equal"}
_OPERATORS = ("equal", *ORDERS, "in_range", "valid_values", *_LENGTHS, "pattern", "schema")
_TAKE_THE_VALUE = ("equal", *ORDERS, "in_range", "valid_values", "matches")
_named_nodes = named_list_of(lambda reader, node, label: node, map_in=ALL)


HAS_CAPABILITY = "potentials:has_capability"
"""The function that a capability filter with no properties becomes. TOSCA 2.0 has none for this."""


class CapabilityStep(Scalar):
    """The name or type of a capability in the paths of a 1.x capability filter. One filter's paths share one step."""

    __slots__ = ()


def clause(reader: Reader, node: Node, label: str) -> Node | None:
    """A Boolean expression of 2.0, whatever the file's version."""
    if reader.legacy:
        reader = Reader(DIALECTS["tosca_2_0"], reader.findings)
    if isinstance(node, Seq):
        reader.findings.add("vendor-form", node.at, f"'{label}' must be one expression; its entries are all required")
        return all_of([part for item in node.items if (part := clause(reader, item, label))], node.at)
    expression = value(reader, node)
    if isinstance(expression, Call) and expression.name in FUNCTIONS:
        if FUNCTIONS[expression.name].result == "boolean":
            return expression
    elif isinstance(expression, Call | Constant) or (isinstance(node, Scalar) and node.kind == "boolean"):
        return expression
    name = next(iter(node.entries), "") if isinstance(node, Map) else ""
    known = [f"${name}" for name, function in FUNCTIONS.items() if function.result == "boolean"]
    reader.findings.unknown("wrong-shape", node.at, f"'{label}' must be a Boolean function", name, known)
    return None


def validation(reader: Reader, node: Node, label: str) -> Node | None:
    return clause(reader, _with_its_subject(reader, node), label)


def _with_its_subject(reader: Reader, node: Node) -> Node:
    """Files ported from 1.x leave out `$value`, as in `$greater_than: 0`."""
    if not isinstance(node, Map) or len(node.entries) != 1:
        return node
    [(key, given)] = node.entries.items()
    listed = given.items if isinstance(given, Seq) else [given]
    if key in ("$and", "$or", "$not"):
        arguments = [_with_its_subject(reader, item) for item in listed]
    elif (
        key[:1] == "$"
        and key[1:] in _TAKE_THE_VALUE
        and listed
        and all(isinstance(item, Scalar) and item.text[:1] != "$" for item in listed)
    ):
        takes_list = key in ("$valid_values", "$in_range")
        if len(listed) > 1 and not takes_list:
            return node
        reader.findings.add("loose-argument", given.key_at, f"{key} lacks its first argument, which is read as $value")
        arguments = [word("$value", given.at), given if takes_list else listed[0]]
    else:
        return node
    return Map({key: Seq(arguments, given.at, given.key_at)}, node.at, node.key_at)


def all_of(clauses: Sequence[Node], at: Span) -> Node:
    return clauses[0] if len(clauses) == 1 else Call("and", clauses, at)


def constraints(reader: Reader, node: Node, label: str) -> tuple[Node, ...] | None:
    if isinstance(node, Map):
        reader.findings.add("map-for-list", node.at, f"'{label}' must be a list, not a map")
    elif not isinstance(node, Seq):
        reader.wrong_shape(node, label, "a list")
        return None
    return tuple(_constraints_on(reader, Call("value", (), node.at), node))


def _constraints_on(reader: Reader, subject: Node, node: Node) -> list[Node]:
    clauses = []
    for item in node.items if isinstance(node, Seq) else (node,):
        if not isinstance(item, Map):
            reader.findings.add("wrong-shape", item.at, f"a constraint must be 'operator: value', not {item.noun}")
            continue
        for operator, operand in item.entries.items():
            if lowered := _constraint(reader, subject, operator, operand):
                clauses.append(lowered)
    return clauses


def _constraint(reader: Reader, subject: Node, operator: str, given: Node) -> Node | None:
    at = given.key_at
    if operator not in _OPERATORS:
        reader.findings.unknown("misspelt-keyname", at, f"there is no constraint '{operator}'", operator, _OPERATORS)
        return None
    operand = given if operator in ("pattern", "schema") else value(reader, given)
    if operator in _LENGTHS:
        return Call(_LENGTHS[operator], (Call("length", (subject,), at), operand), at)
    if operator == "pattern" and isinstance(operand, Scalar):
        # 1.x matches the whole value, and 2.0 anywhere in it.
        return Call("matches", (subject, word(f"^(?:{operand.text})\\Z", operand.at)), at)
    if operator == "valid_values" and isinstance(operand, Scalar):
        reader.findings.add("single-for-list", at, "'valid_values' must be a list, and is read as a list of one")
        operand = Seq([operand], operand.at, at)
    is_pair = isinstance(operand, Call) or (isinstance(operand, Seq) and len(operand.items) == 2)
    if operator == "pattern" or (operator == "in_range" and not is_pair):
        reader.wrong_shape(given, operator, "a string" if operator == "pattern" else "a lower and an upper bound")
        return None
    return Call(operator, (subject, operand), at)


def requirement_filter(reader: Reader, node: Node, label: str) -> Node | None:
    """SELF is the relationship that would be made."""
    return _node_filter(reader, node, label, ("SELF", "TARGET"))


def node_filter(reader: Reader, node: Node, label: str) -> Node | None:
    """SELF is the candidate node."""
    return _node_filter(reader, node, label, ("SELF",))


def _is_expression(node: Node) -> bool:
    return isinstance(node, Map) and any(key[:1] == "$" for key in node.entries)


def _node_filter(reader: Reader, node: Node, label: str, candidate: tuple[str, ...]) -> Node | None:
    is_expression = _is_expression(node)
    has_sections = isinstance(node, Map) and not {"properties", "capabilities"}.isdisjoint(node.entries)
    if is_expression if reader.legacy else has_sections:
        reader.other_version(node.key_at, f"this form of '{label}'")
    if is_expression or not (reader.legacy or has_sections):
        return clause(reader, node, label)
    if not isinstance(node, Map):
        reader.wrong_shape(node, label, "a map with 'properties' or 'capabilities'")
        return None
    return all_of(_filter_sections(reader, node, candidate, ("properties", "capabilities")) or [_true(node)], node.at)


def _true(node: Node) -> Node:
    return Constant(True, node.at)


def _filter_sections(
    reader: Reader, node: Map, path: tuple[str | Scalar, ...], sections: tuple[str, ...]
) -> list[Node]:
    clauses: list[Node] = []
    for section, content in node.entries.items():
        if section not in sections:
            reader.findings.unknown(
                "misspelt-keyname", content.key_at, f"a node filter has no keyname '{section}' here", section, sections
            )
            clauses.append(Constant(INVALID, content.at))
        elif content.is_null:
            continue
        elif section == "capabilities":
            clauses += _capability_filters(reader, content, path)
        else:
            for name, test in _named_nodes(reader, content, section) or ():
                assert test is not None
                clauses += _property_filter(reader, "get_property", (*path, name), test)
    return clauses


def _capability_filters(reader: Reader, node: Node, path: tuple[str | Scalar, ...]) -> list[Node]:
    """Lowers the entries of `capabilities`. One that tests no property asks that the capability exists (1.3 §3.6.5)."""
    if isinstance(node, Seq):
        entries = [
            Map({item.text: Map({}, item.at, item.at)}, item.at, item.at) if isinstance(item, Scalar) else item
            for item in node.items
        ]
        node = Seq(entries, node.at, node.key_at)
    clauses: list[Node] = []
    for name, test in _named_nodes(reader, node, "capabilities") or ():
        assert test is not None
        if not isinstance(test, Map) and not test.is_null:
            reader.wrong_shape(test, name, "a map with 'properties'")
            continue
        steps = (*path, "CAPABILITY", CapabilityStep(name, False, test.key_at, test.key_at))
        tests = _filter_sections(reader, test, steps, ("properties",)) if isinstance(test, Map) else []
        clauses += tests or [_path_call(HAS_CAPABILITY, steps, test.key_at)]
    return clauses


def _path_call(function: str, path: tuple[str | Scalar, ...], at: Span) -> Call:
    return Call(function, [Scalar(step, False, at, at) if isinstance(step, str) else step for step in path], at)


def _property_filter(reader: Reader, function: str, path: tuple[str | Scalar, ...], test: Node) -> list[Node]:
    at = test.key_at
    subject = _path_call(function, path, at)
    listed = test.items if isinstance(test, Seq) else [test]
    if listed and all(isinstance(item, Map) and not function_name(reader, item) for item in listed):
        clauses = _constraints_on(reader, subject, test)
    else:
        clauses = [Call("equal", (subject, value(reader, test)), at)]
    if path[1] == "TARGET" and reader.legacy:
        for lowered in clauses:
            assert isinstance(lowered, Call)
            _make_self_the_source(lowered.arguments[1])
    return clauses


def _make_self_the_source(operand: Node) -> None:
    """In the operands of a 1.x filter, SELF is the node that has the requirement."""
    for call in calls_in(operand):
        steps = [step.text if isinstance(step, Scalar) else "" for step in call.arguments[:2]]
        if call.name.startswith("get_") and steps[:1] == ["SELF"] and steps[1:] not in (["SOURCE"], ["TARGET"]):
            call.arguments = [call.arguments[0], word("SOURCE", call.at), *call.arguments[1:]]


def condition(reader: Reader, node: Node, label: str) -> Node | None:
    """A condition of a workflow or trigger. Those of 1.x test the attributes of its target."""
    listed = node.items if isinstance(node, Seq) else [node]
    if not reader.legacy or any(map(_is_expression, listed)):
        parts = [part for item in listed if (part := clause(reader, item, label))]
    else:
        parts = _conditions(reader, node)
    return all_of(parts or [_true(node)], node.at)


def _conditions(reader: Reader, node: Node) -> list[Node]:
    clauses: list[Node] = []
    for item in node.items if isinstance(node, Seq) else (node,):
        if not isinstance(item, Map):
            reader.findings.add(
                "vendor-form", item.at, "this is not a condition clause; it is kept as it is, unchecked"
            )
            clauses.append(item)
            continue
        for name, test in item.entries.items():
            if name in ("and", "assert", "or", "not"):
                parts = _conditions(reader, test) or [_true(test)]
                joined = Call("or" if name in ("or", "not") else "and", parts, test.key_at)
                clauses.append(Call("not", (joined,), test.key_at) if name == "not" else joined)
            else:
                clauses += _property_filter(reader, "get_attribute", ("SELF", name), test)
    return clauses
