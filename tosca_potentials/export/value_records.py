"""Converts values and expressions to JSON data, with no secret in it."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.export.json_text import Record
from tosca_potentials.source import tree
from tosca_potentials.values.data import Value, to_plain
from tosca_potentials.values.expressions import expression_data


def plain_values(values: Mapping[str, Value]) -> Record:
    return {name: to_plain(value) for name, value in values.items()} if values else {}


def plain_expression(expression: tree.Node | None) -> object:
    """Returns an expression in TOSCA 2.0 spelling, whatever the version of its file."""
    return None if expression is None else to_plain(expression_data(expression))
