"""Reads constraints, validation clauses, node filters and conditions. Each becomes a Boolean expression of 2.0."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.dialects import ALL, TOSCA_2_0
from tosca_potentials.grammar.functions import function_name, read_value
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.grammar.shapes import named_nodes, quoted_scalar
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, items_of
from tosca_potentials.values.comparison import ORDERS
from tosca_potentials.values.data import INVALID
from tosca_potentials.values.expressions import Call, Constant, calls_in
from tosca_potentials.values.functions import FUNCTIONS

HAS_CAPABILITY = "potentials:has_capability"
"""The function that a capability filter with no properties becomes. TOSCA 2.0 has none for this."""

_LENGTH_OPERATORS = {"length": "equal", "min_length": "greater_or_equal", "max_length": "less_or_equal"}
CONSTRAINT_OPERATORS = ("equal", *ORDERS, "in_range", "valid_values", *_LENGTH_OPERATORS, "pattern", "schema")
_TESTS_OF_A_VALUE = {f"${name}" for name in ("equal", *ORDERS, "in_range", "valid_values", "matches")}
_CONDITION_KEYNAMES = ("and", "assert", "or", "not")

FilterPath = tuple[str | Scalar, ...]
"""The steps from SELF to what a filter tests."""


class CapabilityStep(Scalar):
    """The name or type of a capability in the paths of a 1.x capability filter. One filter's paths share one step."""

    __slots__ = ()


def all_of(clauses: Sequence[Node], at: Span) -> Node:
    """Returns the expression that holds if all the clauses do."""
    if not clauses:
        return Constant(True, at)
    return clauses[0] if len(clauses) == 1 else Call("and", clauses, at)


# Boolean expressions of 2.0


def read_expression(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads a Boolean expression in the spelling of 2.0, whatever the file's version."""
    if reader.legacy:
        reader = Reader(TOSCA_2_0, reader.findings)
    if isinstance(node, Seq):
        reader.findings.add("vendor-form", node.at, f"'{label}' must be one expression; its entries are all required")
        return _all_expressions(reader, node, label)
    expression = read_value(reader, node)
    if _may_be_boolean(expression):
        return expression
    written = next(iter(node.entries), "") if isinstance(node, Map) else ""
    known = [f"${name}" for name, function in FUNCTIONS.items() if function.result == "boolean"]
    reader.findings.unknown("wrong-shape", node.at, f"'{label}' must be a Boolean function", written, known)
    return None


def _all_expressions(reader: Reader, node: Node, label: str) -> Node:
    expressions = [read_expression(reader, item, label) for item in items_of(node)]
    return all_of([expression for expression in expressions if expression is not None], node.at)


def _may_be_boolean(expression: Node) -> bool:
    if isinstance(expression, Call):
        return expression.name not in FUNCTIONS or FUNCTIONS[expression.name].result == "boolean"
    return isinstance(expression, Constant) or (isinstance(expression, Scalar) and expression.kind == "boolean")


def _looks_like_expression(node: Node) -> bool:
    return isinstance(node, Map) and any(key.startswith("$") for key in node.entries)


def read_validation(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads a validation clause (TOSCA 2.0 §9.10)."""
    return read_expression(reader, _with_value_argument(reader, node), label)


def _with_value_argument(reader: Reader, node: Node) -> Node:
    """Adds the `$value` that files ported from 1.x leave out, as in `$greater_than: 0`."""
    if not isinstance(node, Map) or len(node.entries) != 1:
        return node
    [(key, given)] = node.entries.items()
    if key in ("$and", "$or", "$not"):
        arguments = [_with_value_argument(reader, item) for item in items_of(given)]
    elif _lacks_value_argument(reader, key, items_of(given)):
        reader.findings.add("loose-argument", given.key_at, f"{key} lacks its first argument, which is read as $value")
        operand = given if key in ("$valid_values", "$in_range") else items_of(given)[0]
        arguments = [quoted_scalar("$value", given.at), operand]
    else:
        return node
    return Map({key: Seq(arguments, given.at, given.key_at)}, node.at, node.key_at)


def _lacks_value_argument(reader: Reader, key: str, arguments: list[Node]) -> bool:
    """Whether a comparison has only the literals that the constraint of its name has in 1.x."""
    if key not in _TESTS_OF_A_VALUE or not arguments:
        return False
    if not all(isinstance(argument, Scalar) and not argument.text.startswith("$") for argument in arguments):
        return False
    if key == "$in_range":
        return not reader.defines_function("in_range")
    return key == "$valid_values" or len(arguments) == 1


# Constraints of 1.x


def read_constraints(reader: Reader, node: Node, label: str) -> tuple[Node, ...] | None:
    """Reads a list of constraint clauses (TOSCA 1.3 §3.6.3)."""
    if isinstance(node, Map):
        reader.findings.add("map-for-list", node.at, f"'{label}' must be a list, not a map")
    elif not isinstance(node, Seq):
        reader.wrong_shape(node, label, "a list")
        return None
    return tuple(_constraints_on(reader, Call("value", (), node.at), node))


def _constraints_on(reader: Reader, subject: Node, node: Node) -> list[Call]:
    clauses = []
    for item in items_of(node):
        if isinstance(item, Scalar) and not item.is_null:
            # §3.6.3.3: a value with no operator means `equal`.
            clauses.append(Call("equal", (subject, read_value(reader, item)), item.at))
        elif isinstance(item, Map):
            for operator, operand in item.entries.items():
                if clause := _constraint(reader, subject, operator, operand):
                    clauses.append(clause)
        else:
            reader.findings.add("wrong-shape", item.at, f"a constraint must be 'operator: value', not {item.noun}")
    return clauses


def _constraint(reader: Reader, subject: Node, operator: str, written: Node) -> Call | None:
    at = written.key_at
    if operator not in CONSTRAINT_OPERATORS:
        reader.findings.unknown(
            "misspelt-keyname", at, f"there is no constraint '{operator}'", operator, CONSTRAINT_OPERATORS
        )
        return None
    if operator == "schema":
        return Call(operator, (subject, written), at)
    if operator == "pattern":
        if not isinstance(written, Scalar):
            reader.wrong_shape(written, operator, "a string")
            return None
        # 1.x matches the whole value, and 2.0 anywhere in it.
        return Call("matches", (subject, quoted_scalar(f"^(?:{written.text})\\Z", written.at)), at)
    operand = read_value(reader, written)
    if operator in _LENGTH_OPERATORS:
        return Call(_LENGTH_OPERATORS[operator], (Call("length", (subject,), at), operand), at)
    if operator == "valid_values" and isinstance(operand, Scalar):
        reader.findings.add("single-for-list", at, "'valid_values' must be a list, and is read as a list of one")
        operand = Seq([operand], operand.at, at)
    may_be_pair = isinstance(operand, Call) or (isinstance(operand, Seq) and len(operand.items) == 2)
    if operator == "in_range" and not may_be_pair:
        reader.wrong_shape(written, operator, "a lower and an upper bound")
        return None
    return Call(operator, (subject, operand), at)


# Node filters


def read_requirement_filter(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads the node filter of a requirement, where SELF is the relationship that would be made (TOSCA 2.0 §8.6)."""
    return _node_filter(reader, node, label, ("SELF", "TARGET"))


def read_node_filter(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads the filter of a selection or substitution, where SELF is the candidate node."""
    return _node_filter(reader, node, label, ("SELF",))


def _node_filter(reader: Reader, node: Node, label: str, candidate: FilterPath) -> Node | None:
    """Reads an expression of 2.0, or the `properties` and `capabilities` of 1.x (1.3 §3.6.5)."""
    sections = ("properties", "capabilities")
    is_expression = _looks_like_expression(node)
    has_sections = isinstance(node, Map) and any(section in node.entries for section in sections)
    if reader.legacy and is_expression:
        reader.other_version(node.key_at, f"this form of '{label}'", "'properties' and 'capabilities'")
    elif not reader.legacy and has_sections:
        reader.other_version(node.key_at, f"this form of '{label}'", "a Boolean function, such as $equal,")
    if is_expression or not (reader.legacy or has_sections):
        return read_expression(reader, node, label)
    if not isinstance(node, Map):
        reader.wrong_shape(node, label, "a map with 'properties' or 'capabilities'")
        return None
    return all_of(_filter_sections(reader, node, candidate, sections), node.at)


def _filter_sections(reader: Reader, node: Map, path: FilterPath, sections: tuple[str, ...]) -> list[Node]:
    clauses: list[Node] = []
    for section, content in node.entries.items():
        if section not in sections:
            message = f"a node filter has no keyname '{section}' here"
            reader.findings.unknown("misspelt-keyname", content.key_at, message, section, sections)
            clauses.append(Constant(INVALID, content.at))
        elif content.is_null:
            continue
        elif section == "capabilities":
            clauses += _capability_filters(reader, content, path)
        else:
            for name, test in named_nodes(reader, content, section, map_in=ALL) or ():
                clauses += _property_filter(reader, "get_property", (*path, name), test)
    return clauses


def _capability_filters(reader: Reader, node: Node, path: FilterPath) -> list[Node]:
    """Reads the entries of `capabilities`. One that tests no property asks that the capability exists (1.3 §3.6.5.1)."""
    if isinstance(node, Seq):
        node = Seq([_as_capability_entry(item) for item in node.items], node.at, node.key_at)
    clauses: list[Node] = []
    for name, test in named_nodes(reader, node, "capabilities", map_in=ALL) or ():
        if not isinstance(test, Map) and not test.is_null:
            reader.wrong_shape(test, name, "a map with 'properties'")
            continue
        steps = (*path, "CAPABILITY", CapabilityStep(name, False, test.key_at, test.key_at))
        tests = _filter_sections(reader, test, steps, ("properties",)) if isinstance(test, Map) else []
        clauses += tests or [_path_call(HAS_CAPABILITY, steps, test.key_at)]
    return clauses


def _as_capability_entry(item: Node) -> Node:
    """Turns the bare name of a capability into `name: {}`."""
    if isinstance(item, Scalar):
        return Map({item.text: Map({}, item.at, item.at)}, item.at, item.at)
    return item


def _path_call(function: str, path: FilterPath, at: Span) -> Call:
    return Call(function, [quoted_scalar(step, at) if isinstance(step, str) else step for step in path], at)


def _property_filter(reader: Reader, function: str, path: FilterPath, test: Node) -> list[Call]:
    """Reads the constraints on one property or attribute, or the value that it must equal (1.3 §3.6.4, §3.6.24)."""
    subject = _path_call(function, path, test.key_at)
    if any(isinstance(item, Map) and not function_name(reader, item) for item in items_of(test)):
        clauses = _constraints_on(reader, subject, test)
    else:
        clauses = [Call("equal", (subject, read_value(reader, test)), test.key_at)]
    if reader.legacy and path[1] == "TARGET":
        for clause in clauses:
            _, operand = clause.arguments
            _make_self_the_source(operand)
    return clauses


def _make_self_the_source(operand: Node) -> None:
    """Rewrites the paths in an operand of a 1.x requirement's filter, where SELF is the node that has the requirement."""
    for call in calls_in(operand):
        if not call.name.startswith("get_") or len(call.arguments) < 2:
            continue
        first, second, *rest = call.arguments
        if _is_word(first, "SELF") and not _is_word(second, "SOURCE", "TARGET"):
            call.arguments = [first, quoted_scalar("SOURCE", call.at), second, *rest]


def _is_word(node: Node, *words: str) -> bool:
    return isinstance(node, Scalar) and node.text in words


# Conditions of workflows and triggers


def read_condition(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads a condition. In 1.x it tests the attributes of its target (1.3 §3.6.25)."""
    if not reader.legacy or any(map(_looks_like_expression, items_of(node))):
        return _all_expressions(reader, node, label)
    return all_of([clause for item in items_of(node) for clause in _condition_clauses(reader, item)], node.at)


def _condition_clauses(reader: Reader, node: Node) -> list[Node]:
    """Reads one condition clause of 1.x, and returns the tests in it, which must all hold."""
    if not isinstance(node, Map):
        reader.findings.add("vendor-form", node.at, "this is not a condition clause; it is kept as it is, unchecked")
        return [node]
    if sum(name in _CONDITION_KEYNAMES for name in node.entries) > 1:
        message = "a condition clause may have only one of 'and', 'or' and 'not'; all of them are required"
        reader.findings.add("vendor-form", node.at, message)
    clauses: list[Node] = []
    for name, test in node.entries.items():
        if name in _CONDITION_KEYNAMES:
            clauses.append(_logical_clause(reader, name, test))
        else:
            clauses += _property_filter(reader, "get_attribute", ("SELF", name), test)
    return clauses


def _logical_clause(reader: Reader, keyname: str, node: Node) -> Call:
    """Reads `and`, `assert`, `or` or `not`. A `not` holds if any of its clauses fails (1.3 §3.6.25.2.3)."""
    at = node.key_at
    if isinstance(node, Seq):
        operands = [all_of(_condition_clauses(reader, item), item.at) for item in node.items]
    else:
        operands = _condition_clauses(reader, node)
    joined = Call("or" if keyname == "or" else "and", operands or [Constant(True, node.at)], at)
    return Call("not", (joined,), at) if keyname == "not" else joined
