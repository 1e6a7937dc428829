"""Reads the input values that the user passes in by their declared types, and marks free text as secret."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import cast

from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.assigned_values import Assigner, Definitions, Values
from tosca_potentials.source.input_yaml import parse_input
from tosca_potentials.source.packages import Origin, file_location, read_source
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import Secret, Value, call_expression
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.schemas import ANY, Schema
from tosca_potentials.values.type_checking import as_tree

_READ_AS_YAML = ("list", "map", "complex", "range", "any", "nil")
_READ_AS_PLAIN_SCALAR = ("integer", "float", "boolean", "any")
_MAY_BE_SECRET = ("string", "bytes", "any")


class InputText(str):
    """An input as it is typed on a command line. Its declared type decides what `08`, `1.10` or `no` mean."""


def read_inputs_file(origin: Origin) -> dict[str, Node]:
    """Reads a file that maps input names to values. Raises FindingError."""
    root = parse_input(read_source(file_location(origin)))
    if root is None:
        return {}
    if not isinstance(root, Map):
        raise FindingError("wrong-shape", root.at, f"an inputs file must map names to values, but this is {root.noun}")
    return root.entries


def assign_inputs(definitions: Definitions, given: Mapping[str, object], show: bool, assigner: Assigner) -> Values:
    """Checks the given inputs against their definitions. Unless `show` is set, their free text is kept secret."""
    findings = Findings()
    written = {}
    for name, value in given.items():
        if isinstance(value, InputText) and name not in definitions:
            # In `-i password:c2VjcmV0==`, the secret is part of what is taken for the name.
            name = re.sub(r"(?s)([:\s]).+", r"\1...", name)
        schema = definitions[name].schema if name in definitions else ANY
        tree = _tree_of(name, value, schema, findings)
        if tree is not None:
            tree.at.source.quotable = show
            tree.at.source.is_input = True
            written[name] = tree if show else _with_secrets(tree, schema, (name,))
    own_assigner = Assigner(findings)
    values = own_assigner.assign(definitions, written, "the service template")
    # What is passed in is not a TOSCA file, so it has no standard to depart from.
    assigner.findings.extend(finding for finding in findings if finding.is_mistake)
    assigner.deferred += own_assigner.deferred
    return values


def _tree_of(name: str, value: object, schema: Schema, findings: Findings) -> Node | None:
    """Turns an input of any form into a YAML tree. If that is not possible, reports why and returns None."""
    if isinstance(value, Node):
        return value
    if isinstance(value, InputText):
        return _tree_of_text(
            value, Source(f"<input {name}>", value.encode(errors="backslashreplace")), schema, findings
        )
    at = Span(Source(f"<input {name}>", b""))
    # Dates and paths are natural in Python, and are text in TOSCA.
    if hasattr(value, "isoformat"):
        value = value.isoformat()
    elif isinstance(value, os.PathLike):
        value = str(value)
    try:
        return as_tree(cast(Value, value), at)
    except (TypeError, ValueError, RecursionError):
        findings.add("wrong-type", at, f"input '{name}' must be made of strings, numbers, booleans, lists and maps")
        return None


def _tree_of_text(text: InputText, source: Source, schema: Schema, findings: Findings) -> Node | None:
    """Reads text as YAML where its type needs that. With no declared type, only a list or map in brackets is YAML."""
    is_untyped = schema.base == "any"
    if schema.base in _READ_AS_YAML and (not is_untyped or text.lstrip().startswith(("[", "{"))):
        try:
            root = parse_input(source)
        except FindingError as error:
            if not is_untyped:
                findings.keep(error.finding)
                return None
        else:
            if root is not None:
                return root
    at = Span(source)
    return Scalar(str(text), bool(text) and schema.base in _READ_AS_PLAIN_SCALAR, at, at)


def _with_secrets(tree: Node, schema: Schema, path: tuple[Value, ...]) -> Node:
    """Returns a copy in which each text that is not from a list of valid values is a secret. `path` leads to the tree."""
    if isinstance(tree, Seq):
        items = [_with_secrets(item, schema.entries, (*path, index)) for index, item in enumerate(tree.items)]
        return Seq(items, tree.at, tree.key_at)
    if isinstance(tree, Map):
        fields = schema.type.shape.fields
        entries = {
            key: _with_secrets(entry, fields[key].schema if key in fields else schema.entries, (*path, key))
            for key, entry in tree.entries.items()
        }
        return Map(entries, tree.at, tree.key_at, tree.odd_keys)
    is_listed = any(isinstance(clause, Call) and clause.name == "valid_values" for clause in schema.all_clauses)
    if isinstance(tree, Scalar) and schema.base in _MAY_BE_SECRET and not is_listed:
        expression = call_expression("get_input", path if len(path) > 1 else path[0])
        return Scalar(Secret(tree.text, expression), tree.plain, tree.at, tree.key_at)
    return tree
