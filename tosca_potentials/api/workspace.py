"""Loads services under one set of options, with their inventory and catalog, sharing what they import."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack
from fnmatch import fnmatch
from typing import Any, NamedTuple

from attrs import evolve

from tosca_potentials.api.options import Options, check_names, listed
from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.builders.inputs import read_inputs_file
from tosca_potentials.model.loader import Loader
from tosca_potentials.model.namespaces import Module
from tosca_potentials.potentials.analysis import Analysis, AnalysisContext, analyse
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.source.files import YAML_SUFFIXES, files_below, recording_reads
from tosca_potentials.source.locations import Location, Web
from tosca_potentials.source.packages import (
    ARCHIVE_SUFFIXES,
    META_FILES,
    Origin,
    Package,
    Text,
    name_of,
    open_package,
    read_source,
    says,
)

UNSATISFIED = ("unsatisfied-requirement", "unsatisfied-selection")


class Outcome(NamedTuple):
    analysis: Analysis | None
    """None if the file could not be read at all."""
    offers: tuple[Offer, ...]
    findings: Findings


class _Inventory(NamedTuple):
    types: object
    """The index of types that it was read with."""
    analyses: tuple[Analysis, ...]
    findings: Findings
    is_whole: bool


class Workspace:
    def __init__(self, options: Options, open_files: ExitStack) -> None:
        check_names(options)
        self._options = options
        self._lists = {
            name: listed(options, name)
            for name in ("inputs_files", "leave_open", "ignore", "ignore_files", "inventory", "catalog")
        }
        self._open_files = open_files
        url_map = {prefix: os.fspath(folder) for prefix, folder in options.get("map_url", {}).items()}
        self._web = Web(url_map, options.get("network", False), listed(options, "allow_hosts"))
        self._profile_paths = [os.fspath(path) for path in listed(options, "profile_paths")]
        self._library = Loader(self._web, self._profile_paths)
        self._inventory: _Inventory | None = None

    def diagnose(self, findings: Findings) -> tuple[Diagnostic, ...]:
        kept = (each for each in findings if each.is_mistake or not self._is_ignored(each.at.source.name))
        return diagnose(kept, self._options.get("strict", False), self._lists["ignore"])

    def _is_ignored(self, file: str) -> bool:
        return any(fnmatch(file.removeprefix("./"), pattern) for pattern in self._lists["ignore_files"])

    def run(self, origin: Origin, check_rules: bool = False) -> Outcome:
        """Never raises for bad input, nor for a fault of our own."""
        findings = Findings()
        try:
            outcome = self._run(origin, findings)
            if check_rules and outcome.analysis and outcome.analysis.rules.enforced and not findings.has_mistakes:
                from tosca_potentials.potentials.contradictions import find_contradictions

                findings.extend(each.finding for each in find_contradictions(outcome.analysis))
            return outcome
        except FindingError as refusal:
            findings.keep(refusal.finding)
        except RecursionError:
            findings.add(
                "limit-exceeded", Span(Source(name_of(origin))), "values or paths are nested too deeply to follow"
            )
        except Exception as error:
            if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
                raise
            self._library = Loader(self._web, self._profile_paths)
            findings.add("internal-error", Span(Source(name_of(origin))), internal_error_message(error))
        return Outcome(None, (), findings)

    def _run(self, origin: Origin, findings: Findings) -> Outcome:
        options = self._options
        inputs: dict[str, Any] = {}
        for file in self._lists["inputs_files"]:
            inputs |= read_inputs_file(file)
        package = open_package(origin, self._open_files)
        module = self._library.load(package.entry)
        if package.lacks_meta:
            module.document.check_as_only_entry(findings)
        setting = AnalysisContext(
            self._library.module_of,
            None,
            options.get("show_inputs", False),
            options.get("strict", False),
            options.get("allow_dangling", False),
            frozenset(self._lists["leave_open"]),
            options.get("on_demand", False),
        )
        if self._lists["inventory"]:
            setting = evolve(setting, inventory=self._load_inventory(setting, module, findings))
        self._library.index.entry = module
        analysis = analyse(module, setting, findings, inputs | dict(options.get("inputs", {})))
        if setting.inventory:
            _check_names_differ(analysis.matcher, findings)
        offers = tuple(self._offers(package, analysis, findings))
        if self._inventory and not self._inventory.is_whole:
            # What nothing satisfies may well be in the file that cannot be read.
            kept = [each for each in findings if each.code not in UNSATISFIED]
            findings = Findings()
            findings.extend(kept)
        return Outcome(analysis, offers, findings)

    def _load_inventory(self, setting: AnalysisContext, entry: Module, findings: Findings) -> tuple[Analysis, ...]:
        """Kept for the next service, as long as the types are."""
        if self._inventory is None or self._inventory.types is not self._library.index:
            analyses, found, is_whole = [], Findings(), True
            for given in self._lists["inventory"]:
                for origin, prefix, is_named in _files_of(given):
                    try:
                        location = open_package(origin, self._open_files).entry
                        if is_named or (location.key != entry.location.key and _mentions(location, "node_templates")):
                            module = self._library.load(location, keep_types=True)
                            analyses.append(analyse(module, setting, found, {}, prefix))
                    except FindingError as refusal:
                        if is_named or refusal.finding.code != "not-tosca":
                            found.keep(refusal.finding)
                            is_whole = False
            self._inventory = _Inventory(self._library.index, tuple(analyses), found, is_whole)
        findings.extend(self._inventory.findings)
        return self._inventory.analyses

    def _offers(self, package: Package, analysis: Analysis, findings: Findings) -> Iterator[Offer]:
        """What the service imports or its CSAR holds comes first, then the catalog in the order given."""
        entry = analysis.service.module
        sources = [(module, True) for module in entry.closure() if module.document.offers_substitution]
        sources += [(module, True) for module in self._offering(package.others, findings)]
        for given in self._lists["catalog"]:
            for origin, _, is_named in _files_of(given):
                try:
                    other = open_package(origin, self._open_files)
                    modules = [self._library.load(other.entry, keep_types=True)] if is_named else []
                except FindingError as refusal:
                    findings.keep(refusal.finding)
                    continue
                modules += self._offering((other.entry, *other.others), findings)
                sources += [
                    (each, False)
                    for module in modules
                    for each in module.closure()
                    if each.document.offers_substitution
                ]
        seen = {entry}
        for module, is_packaged in sources:
            if module not in seen:
                seen.add(module)
                self._library.index.entry = entry if module in entry.qualifiers else module
                offered = analyse(module, analysis.context, findings, {})
                if offered.service.substitution is not None:
                    yield Offer(
                        offered, offered.service.substitution, is_packaged and entry.dialect.substitutes_unasked
                    )

    def _offering(self, locations: tuple[Location, ...], findings: Findings) -> Iterator[Module]:
        for location in locations:
            try:
                if not self._library.has_failed(location) and _mentions(location, "substitution_mappings"):
                    module = self._library.load(location, keep_types=True)
                    if module.document.offers_substitution:
                        yield module
            except FindingError as refusal:
                if refusal.finding.code != "not-tosca":
                    findings.keep(refusal.finding)


def internal_error_message(error: BaseException) -> str:
    """Names the place, and not the exception's text, which could hold an input."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"a fault in tosca-potentials stopped it ({type(error).__name__} at {place}); please report it"


def _mentions(location: Location, keyname: str) -> bool:
    with recording_reads():  # A file that is only searched is not an input, so `--output` may replace it.
        return says(read_source(location), keyname)


def _files_of(given: Origin) -> Iterator[tuple[Origin, str, bool]]:
    """Each file, with its name without the suffix, and whether the user named it and not its folder."""
    name = name_of(given)
    if (
        isinstance(given, Text)
        or not os.path.isdir(name)
        or any(os.path.isfile(os.path.join(name, meta)) for meta in META_FILES)
    ):
        yield given, _stem(os.path.basename(os.path.abspath(name))), True
    else:
        for path in files_below(name, (*YAML_SUFFIXES, ".json", *ARCHIVE_SUFFIXES)):
            yield path, _stem(os.path.relpath(path, name)).replace(os.sep, "/"), False


def _stem(name: str) -> str:
    return os.path.splitext(name)[0].removesuffix(".tar")


def _check_names_differ(matcher: Matcher, findings: Findings) -> None:
    first = {node.name: node for node in matcher.service.nodes.values()}
    for node in matcher.inventory_nodes:
        if (other := first.setdefault(node.name, node)) is not node:
            findings.add(
                "duplicate-name",
                node.at,
                f"the name '{node.name}' is already taken, in '{other.at.source.name}'; rename a node or a file",
            )
