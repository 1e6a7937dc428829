"""The input values that the user passes in: read by their declared types, with free text marked as secret."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.templates.assigned_values import Assigner, Definitions, Values
from tosca_potentials.source.input_yaml import parse_input
from tosca_potentials.source.packages import Origin, file_location, read_source
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import Secret, Value, call_expression
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.schemas import ANY, Schema
from tosca_potentials.values.type_checking import as_tree

_READ_AS_YAML = ("list", "map", "complex", "range", "any", "nil")


class InputText(str):
    """An input as typed on a command line. Its declared type decides what `08`, `1.10` or `no` mean."""


def read_inputs_file(origin: Origin) -> dict[str, Node]:
    """Raises FindingError."""
    root = parse_input(read_source(file_location(origin)))
    if root is not None and not isinstance(root, Map):
        raise FindingError("wrong-shape", root.at, f"an inputs file must map names to values, but this is {root.noun}")
    return root.entries if root else {}


def assign_inputs(definitions: Definitions, given: Mapping[str, Any], show: bool, assigner: Assigner) -> Values:
    findings = Findings()
    written = {}
    for name, value in given.items():
        schema = definitions[name].schema if name in definitions else ANY
        node = value if isinstance(value, Node) else _as_node(name, value, schema, findings)
        if node is not None:
            node.at.source.quotable, node.at.source.is_input = show, True
            written[name] = node if show else _concealed(node, schema, (name,))
    quiet = Assigner(findings)
    values = quiet.assign(definitions, written, "the service template")
    # What is passed in is not a TOSCA file, so it has no standard to depart from.
    assigner.findings.extend(finding for finding in findings if finding.is_mistake)
    assigner.deferred += quiet.deferred
    return values


def _as_node(name: str, value: Any, schema: Schema, findings: Findings) -> Node | None:
    is_text = isinstance(value, InputText)
    source = Source(f"<input {name}>", value.encode(errors="backslashreplace") if is_text else b"")
    at = Span(source)
    if not is_text:
        try:
            return as_tree(_plain(value), at)
        except (TypeError, ValueError, RecursionError):
            findings.add("wrong-type", at, f"input '{name}' must be made of strings, numbers, booleans, lists and maps")
            return None
    if schema.base in _READ_AS_YAML:
        try:
            root = parse_input(source)
            if root is not None and (schema.base != "any" or value.lstrip()[:1] in "[{"):
                return root
        except FindingError as error:
            if schema.base != "any":
                findings.keep(error.finding)
                return None
    return Scalar(str(value), bool(value) and schema.base in ("integer", "float", "boolean", "any"), at, at)


def _plain(value: Any) -> Any:
    """Dates and paths are natural in Python, and are text in TOSCA."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value) if hasattr(value, "__fspath__") else value


def _concealed(node: Node, schema: Schema, path: tuple[Value, ...]) -> Node:
    if isinstance(node, Seq):
        return Seq(
            [_concealed(item, schema.entries, (*path, at)) for at, item in enumerate(node.items)], node.at, node.key_at
        )
    if isinstance(node, Map):
        fields = schema.type.shape.fields
        entries = {
            key: _concealed(item, fields[key].schema if key in fields else schema.entries, (*path, key))
            for key, item in node.entries.items()
        }
        return Map(entries, node.at, node.key_at, node.odd_keys)
    is_listed = any(isinstance(clause, Call) and clause.name == "valid_values" for clause in schema.all_clauses)
    if isinstance(node, Scalar) and schema.base in ("string", "bytes", "any") and not is_listed:
        expression = call_expression("get_input", path if len(path) > 1 else path[0])
        return Scalar(Secret(node.text, expression), node.plain, node.at, node.key_at)
    return node
