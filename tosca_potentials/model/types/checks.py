"""Checks the types and functions that files define, and leaves the findings with each of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.grammar.types import DataTypeSyntax, TypeSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import RefinedDataType, Type
from tosca_potentials.model.types.interfaces import implementation_definition
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, flow_text
from tosca_potentials.values.clause_checks import check_clauses, check_schema_clauses
from tosca_potentials.values.expressions import NeedsContext, Scope, calls_in
from tosca_potentials.values.functions import FUNCTIONS, QUERIES, warn_if_misspelt
from tosca_potentials.values.schemas import Definition, Schema
from tosca_potentials.values.type_checking import check_value


def check_types(entry: Module) -> None:
    """Checks the entry file and all that it imports. A module that was checked for an earlier entry is skipped."""
    for module in reversed(list(entry.closure())):
        check_module(module)


def check_module(module: Module) -> None:
    """Checks the types and functions of one file, once."""
    if module.is_checked or module.is_bundled:
        return
    module.is_checked = True
    for own_type in module.own_types():
        _check_type(own_type, module)
    for name, function in module.document.syntax.functions.items():
        findings = module.function_findings[name] = Findings()
        check_functions(Refiner(module, findings), [function])


def _check_type(checked: Type, module: Module) -> None:
    syntax = checked.syntax
    # Building the body is the first check.
    if checked.body is None or syntax is None:
        return
    # The list grows while it is read, as the fields that a definition refines are built.
    for noun, definition in checked.own_definitions:
        check_definition(noun, definition, checked.findings, checked)
        _check_function_names(definition.schema.clauses, module, checked.findings)
    if isinstance(syntax, DataTypeSyntax):
        check_clauses(syntax.clauses, Schema(checked), checked.findings)
        if syntax.key_schema or syntax.entry_schema:
            check_schema_clauses(checked.shape.key, checked.findings)
            check_schema_clauses(checked.shape.entry, checked.findings)
        _check_function_names(syntax.clauses, module, checked.findings)
    _check_redefinition(checked, syntax, module)


def _check_redefinition(checked: Type, syntax: TypeSyntax, module: Module) -> None:
    """Reports a type that takes the place of a normative one, or of a different one that is imported (§6.8.4)."""
    kind, name = checked.kind, checked.name
    if module.normative and module.normative.names_in_all_versions(kind, name):
        message = f"'{name}' is a normative type; this definition takes its place"
        checked.findings.add("redefined-normative-type", syntax.at, message)
        return
    for other in module.imported_definers(kind, name):
        if flow_text(other.document.types[kind][name]) != flow_text(syntax.written):
            message = f"'{name}' is also imported from '{other.location.name}'; this definition takes its place"
            checked.findings.add("redefined-type", syntax.at, message)


def check_definition(noun: str, definition: Definition, findings: Findings, owner: Type | None = None) -> None:
    """Checks the validation clauses and the default of a property, attribute or parameter definition."""
    schema, default, label = definition.schema, definition.default, f"{noun} '{definition.name}'"
    for refined in _refined_types_in(schema):
        _ = refined.body  # Building it reports the mistakes in its fields.
    check_schema_clauses(schema, findings)
    if default is None:
        return
    if default.is_null and schema.base not in ("nil", "any"):
        findings.add("null-value", default.key_at, f"the default of {label} is empty, and is read as left out")
        return
    in_default = Findings()
    with suppress(NeedsContext):
        check_value(default, schema, Scope(in_default), label)
    for finding in in_default:
        if owner is not None and finding.code == "unknown-type":
            owner.undefined.append(finding)
        else:
            findings.keep(finding)


def report_undefined_parts(schema: Schema, findings: Findings) -> None:
    """Reports each undefined type without which no value of a schema can be given: of entries, or of required fields."""
    waiting, seen = [schema], {id(schema)}
    while waiting:
        current = waiting.pop()
        shape = current.type.shape
        if shape.mistake:
            findings.keep(shape.mistake)
        for part in (current.entries, *(field.schema for field in shape.fields.values() if field.required)):
            if id(part) not in seen:
                seen.add(id(part))
                waiting.append(part)


def _refined_types_in(schema: Schema) -> Iterator[RefinedDataType]:
    current: Schema | None = schema
    while current is not None:
        if isinstance(current.type, RefinedDataType):
            yield current.type
        current = current.entry


def _check_function_names(clauses: Sequence[Node], module: Module, findings: Findings) -> None:
    """Reports an undefined function in the module's own clauses whose name is near that of a built-in one."""
    for clause in clauses:
        for call in calls_in(clause):
            is_built_in = call.name in FUNCTIONS or call.name in QUERIES
            if call.at.source is module.document.source and not is_built_in and not module.function(call.name):
                warn_if_misspelt(call.name, call.at, findings)


def check_functions(refiner: Refiner, functions: Iterable[FunctionSyntax | None]) -> None:
    """Checks the schemas and implementations in the signatures of function definitions (§6.6)."""
    for function in filter(None, functions):
        for signature in function.signatures:
            for schema in filter(None, (*signature.arguments, *signature.optional_arguments, signature.result)):
                refiner.schema(schema, None, "an argument or result")
            implementation_definition(refiner, signature.implementation)
