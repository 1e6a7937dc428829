"""Checks the types of a file and its imports, and decides which of their mistakes fail the service."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.grammar.types import DataTypeSyntax
from tosca_potentials.model.loader import check_repositories
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.model.types.interfaces import implementation_definition
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, flow_text
from tosca_potentials.values.clause_checks import check_clauses, check_schema_clauses
from tosca_potentials.values.expressions import NeedsContext, Scope, calls_in
from tosca_potentials.values.functions import FUNCTIONS, QUERIES, warn_if_misspelt
from tosca_potentials.values.schemas import Definition, Schema
from tosca_potentials.values.type_checking import check_value


def check_types(entry: Module) -> None:
    """Leaves the findings with each type. Files that were checked for an earlier entry are not checked again."""
    for module in reversed(list(entry.closure())):
        if not module.is_checked and not module.is_bundled:
            module.is_checked = True
            for each in module.own_types():
                _check_type(each, module)
            check_functions(Refiner(module, module.function_findings), module.document.syntax.functions.values())


def _check_type(checked: Type, module: Module) -> None:
    syntax = checked.syntax
    if checked.body is None or syntax is None:
        return
    for noun, definition in checked.own_definitions:
        check_definition(noun, definition, checked.findings, checked)
        _check_spelling(definition.schema.clauses, module, checked.findings)
    if isinstance(syntax, DataTypeSyntax):
        check_clauses(syntax.clauses, Schema(checked), checked.findings)
        if syntax.key_schema or syntax.entry_schema:
            check_schema_clauses(checked.shape.key, checked.findings)
            check_schema_clauses(checked.shape.entry, checked.findings)
        _check_spelling(syntax.clauses, module, checked.findings)
    if module.normative and module.normative.identities(checked.kind, checked.name):
        message = f"'{checked.name}' is a normative type; this definition takes its place"
        checked.findings.add("redefined-normative-type", syntax.at, message)
    else:
        for other in module.importing(checked.kind, checked.name):
            if flow_text(other.document.types[checked.kind][checked.name]) != flow_text(syntax.written):
                message = (
                    f"'{checked.name}' is also imported from '{other.location.name}'; this definition takes its place"
                )
                checked.findings.add("redefined-type", syntax.at, message)


def check_definition(noun: str, definition: Definition, findings: Findings, owner: Type | None = None) -> None:
    check_schema_clauses(definition.schema, findings)
    default = definition.default
    if default is None:
        return
    if default.is_null and definition.schema.base not in ("nil", "any"):
        findings.add(
            "null-value", default.key_at, f"the default of {noun} '{definition.name}' is empty, and is read as left out"
        )
        return
    found = Findings()
    with suppress(NeedsContext):
        check_value(default, definition.schema, Scope(found), f"{noun} '{definition.name}'")
    for finding in found:
        if owner is not None and finding.code == "unknown-type":
            owner.undefined.append(finding)
        else:
            findings.keep(finding)


def _check_spelling(clauses: Sequence[Node], module: Module, findings: Findings) -> None:
    for call in (call for clause in clauses for call in calls_in(clause)):
        is_own = call.at.source is module.document.syntax.at.source
        is_defined = call.name in FUNCTIONS or call.name in QUERIES or module.function(call.name)
        if is_own and not is_defined:
            warn_if_misspelt(call.name, call.at, findings)


def check_functions(refiner: Refiner, functions: Iterable[FunctionSyntax | None]) -> None:
    for signature in (signature for function in functions if function for signature in function.signatures):
        for schema in filter(None, (*signature.arguments, *signature.optional_arguments, signature.result)):
            refiner.schema(schema, None, "an argument or result")
        implementation_definition(refiner, signature.implementation)


def report_types(entry: Module, used: Iterable[Type], findings: Findings, strict: bool) -> None:
    """Mistakes in imported types that nothing uses are only counted, unless `strict`."""
    in_use = _with_their_uses([*used, *entry.own_types()])
    check_repositories(entry.closure(prefixed=False), findings)
    for module in entry.closure():
        if module.is_bundled:
            continue
        findings.extend(module.document.findings)
        findings.extend(module.findings)
        is_own = strict or module is entry
        excused: dict[str, list[Finding]] = {"functions": []}
        if is_own:
            findings.extend(module.function_findings)
        else:
            excused["functions"] = [finding for finding in module.function_findings if finding.is_mistake]
        for each in module.faulty_types:
            if is_own or each in in_use:
                findings.extend(each.findings)
            if is_own:
                findings.extend(each.undefined)
            else:
                excused[each.name] = [finding for finding in (*each.findings, *each.undefined) if finding.is_mistake]
        _report_excused(excused, findings)
        service = module.document.syntax.service_template
        if module is not entry and service and not module.document.offers_substitution:
            findings.add("imported-topology", service.key_at, "an imported file's own service template is ignored")


def _with_their_uses(roots: list[Type]) -> set[Type]:
    reached = set(roots)
    waiting = list(reached)
    while waiting:
        for used in waiting.pop().uses:
            if used not in reached:
                reached.add(used)
                waiting.append(used)
    return reached


def _report_excused(by_type: dict[str, list[Finding]], findings: Findings) -> None:
    left = {
        finding.identity: (name, finding)
        for name, found in by_type.items()
        for finding in found
        if finding not in findings
    }
    if left:
        first = next(iter(left.values()))[1]
        names = quoted_list(dict.fromkeys(name for name, _ in left.values()), 5)
        message = f"this file has {counted(len(left), 'mistake')} that the service does not depend on"
        findings.add(
            "unused-type-mistakes",
            first.at,
            message,
            f"the first: {first.message}",
            f"in {names}; validate the file itself to see all",
        )
