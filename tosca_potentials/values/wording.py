"""Puts a clause into words for a message, as in "must be at least 8 GB"."""

from __future__ import annotations

from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Value, describe
from tosca_potentials.values.expressions import Call, Scope, evaluate, expression_data, is_current_value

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
"""What each Boolean function asks of its first argument, to follow "must"."""

_LENGTH_PHRASES = {
    "equal": "have a length of",
    "greater_than": "have a length of more than",
    "greater_or_equal": "have a length of at least",
    "less_than": "have a length of less than",
    "less_or_equal": "have a length of at most",
    "in_range": "have a length within",
    "valid_values": "have one of the lengths",
}


def failing_clause(clause: Node, scope: Scope, current: Value) -> Node:
    """Returns the first part of a false `$and` that is itself false, or else the clause."""
    if isinstance(clause, Call) and clause.name == "and":
        for part in clause.arguments:
            if evaluate(part, scope, current) is False:
                return failing_clause(part, scope, current)
    return clause


def clause_in_words(clause: Node, scope: Scope, current: Value) -> str:
    """Says what a validation clause asks of its value, to follow "must"."""
    if isinstance(clause, Call) and clause.name in PHRASES:
        subject, operand = clause.arguments
        wanted = operand_text(evaluate(operand, scope, current))
        if is_current_value(subject):
            return f"{PHRASES[clause.name]} {wanted}"
        is_length = isinstance(subject, Call) and subject.name == "length" and is_current_value(subject.arguments[0])
        if is_length and clause.name in _LENGTH_PHRASES:
            return f"{_LENGTH_PHRASES[clause.name]} {wanted}"
    return f"satisfy {describe(expression_data(clause), 160)}"


def operand_text(value: Value) -> str:
    """Shows an operand. A literal such as 8 GB is still a string, but reads better without quotes."""
    if type(value) is str and value[:1].isdigit() and len(value) < 40:
        return value
    return describe(value, 160)
