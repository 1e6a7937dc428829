"""Puts clauses into words: "be at least 8 GB"."""

from __future__ import annotations

from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Value, describe
from tosca_potentials.values.expressions import Call, Scope, evaluate, expression_data

PHRASES = {
    "equal": "be",
    "greater_than": "be more than",
    "greater_or_equal": "be at least",
    "less_than": "be less than",
    "less_or_equal": "be at most",
    "in_range": "be within",
    "valid_values": "be one of",
    "matches": "match",
    "schema": "fit the schema",
    "has_prefix": "start with",
    "has_suffix": "end with",
    "contains": "contain",
    "has_entry": "include",
    "has_key": "have the key",
    "has_all_entries": "include all of",
    "has_all_keys": "have all the keys",
    "has_any_entry": "include one of",
    "has_any_key": "have one of the keys",
}


def failing_clause(clause: Node, scope: Scope, current: Value) -> Node:
    """The first part of a false conjunction that is itself false."""
    while isinstance(clause, Call) and clause.name == "and":
        part = next((part for part in clause.arguments if evaluate(part, scope, current) is False), None)
        if part is None:
            break
        clause = part
    return clause


def demand(clause: Node, scope: Scope, current: Value) -> str:
    """What a validation clause asks of its value, to follow "must"."""
    if isinstance(clause, Call) and clause.name in PHRASES:
        subject = clause.arguments[0]
        phrase = f"{PHRASES[clause.name]} {operand_text(evaluate(clause.arguments[1], scope, current))}"
        if _is_value(subject):
            return phrase
        if isinstance(subject, Call) and subject.name == "length" and _is_value(subject.arguments[0]):
            return f"have a length of {phrase.removeprefix('be ')}"
    return f"satisfy {describe(expression_data(clause), 160)}"


def operand_text(value: Value) -> str:
    """A literal such as 8 GB has no type yet, and reads better without quotes."""
    return value if type(value) is str and value[:1].isdigit() and len(value) < 40 else describe(value, 160)


def _is_value(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "value" and not node.arguments
