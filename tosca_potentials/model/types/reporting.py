"""Decides which findings in the types of imported files count against the entry file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.checks import check_module
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.locations import Remote
from tosca_potentials.source.tree import flow_text

_MOST_NAMED_TYPES = 5


def report_types(entry: Module, used: Iterable[Type], findings: Findings, strict: bool) -> None:
    """Reports the findings of the entry's own files in full, and of other files those in the types that are used.

    With `strict`, every imported file counts as the entry's own.
    """
    imported = list(entry.closure())
    own_files = set(imported) if strict else _own_files(entry)
    in_use = _with_all_they_use([*used, *(own for module in _own_files(entry) for own in module.own_types())])
    flawed = {used_type for used_type in in_use if used_type.findings}
    _report_repositories(entry, findings)
    for module in imported:
        if module.is_bundled:
            continue
        findings.extend(module.document.findings)
        findings.extend(module.findings)
        if module in own_files:
            for _, finding in _findings_by_name(module):
                findings.keep(finding)
        else:
            _report_used_types(module, flawed, findings)
        service = module.document.syntax.service_template
        if module is not entry and service and not module.document.offers_substitution:
            findings.add("imported-topology", service.key_at, "an imported file's own service template is ignored")
    # The files of `--types` have no other part in the verdict.
    used_modules = {used_type.module for used_type in in_use}
    for module in entry.qualifiers:
        if module in used_modules and module.location.key in entry.library and not module.is_bundled:
            findings.extend(module.document.findings)
            _report_used_types(module, flawed, findings)


def _own_files(entry: Module) -> set[Module]:
    """Returns the files whose types are what is being validated.

    A file that declares a profile (§6.7) or, in 1.x, a namespace, or that only gathers other files, stands for its
    local parts too.
    """
    document = entry.document
    namespace = document.syntax.namespace
    is_whole_of_parts = document.syntax.profile or namespace or not any(document.types.values())
    if document.syntax.service_template or not is_whole_of_parts:
        return {entry}
    parts, waiting = {entry}, [entry]
    while waiting:
        for module, _ in waiting.pop().imports:
            is_part = module.profile == entry.profile and not isinstance(module.location, Remote)
            if namespace and module.document.syntax.namespace not in (None, namespace):
                continue
            if is_part and not module.is_bundled and module not in parts:
                parts.add(module)
                waiting.append(module)
    return parts


def _with_all_they_use(types: list[Type]) -> set[Type]:
    reached = set(types)
    waiting = list(reached)
    while waiting:
        user = waiting.pop()
        if isinstance(user.module, Module):
            # A file of `--types` is checked only once it is used.
            check_module(user.module)
        for used in user.uses:
            if used not in reached:
                reached.add(used)
                waiting.append(used)
    return reached


def _report_used_types(module: Module, flawed: set[Type], findings: Findings) -> None:
    """Reports the findings of those of a file's types that are in use and have any, in the file's order."""
    if not flawed:
        return
    for own_type in module.own_types():
        if own_type in flawed:
            findings.extend(own_type.findings)


def _findings_by_name(module: Module) -> Iterator[tuple[str, Finding]]:
    """Yields all findings of a checked file's functions and types, each with the name of what it is in."""
    for name, function_findings in module.function_findings.items():
        for finding in function_findings:
            yield name, finding
    for own_type in module.own_types():
        for finding in (*own_type.findings, *own_type.undefined):
            yield own_type.name, finding


def _report_repositories(entry: Module, findings: Findings) -> None:
    """Reports a repository that is defined twice in one namespace (§6.8.4). The very same definition does no harm."""
    first: dict[str, tuple[str, Module]] = {}
    for module in reversed(list(entry.closure(prefixed=False))):
        for name, repository in module.document.syntax.repositories.items():
            if repository is None:
                continue
            text = flow_text(repository.written)
            first_text, first_module = first.setdefault(name, (text, module))
            if text != first_text:
                message = f"repository '{name}' is also defined in '{first_module.location.name}'"
                findings.add("redefined-repository", repository.at, message)


def conclude(entries: Iterable[Module], findings: Findings) -> Findings:
    """Returns the findings of a whole run, with one warning for each imported file that has further mistakes.

    This comes last, since any stage, and any inventory or substituting template, can turn out to depend on one.
    Where an import of an entry has failed, a type that its other imports lack may be in that file, and is let pass.
    """
    entries = list(entries)
    excused_sources = {module.document.source for entry in entries if entry.failed_import for module in entry.closure()}

    def follows_from_failed_import(finding: Finding) -> bool:
        return finding.code == "unknown-type" and finding.at.source in excused_sources

    concluded = Findings()
    concluded.extend(finding for finding in findings if not follows_from_failed_import(finding))
    for module in dict.fromkeys(module for entry in entries for module in entry.closure()):
        if module.is_bundled:
            continue
        unreported = {
            finding.identity: (name, finding)
            for name, finding in _findings_by_name(module)
            if finding.is_mistake and finding not in findings and not follows_from_failed_import(finding)
        }
        if unreported:
            concluded.keep(_unused_mistakes(list(unreported.values())))
    return concluded


def _unused_mistakes(mistakes: list[tuple[str, Finding]]) -> Finding:
    _, first = mistakes[0]
    names = quoted_list(dict.fromkeys(name for name, _ in mistakes), _MOST_NAMED_TYPES)
    message = f"this file has {counted(len(mistakes), 'mistake')} that the service does not depend on"
    notes = f"the first: {first.message}", f"in {names}; validate the file itself to see all"
    return Finding("unused-type-mistakes", first.at, message, notes)
