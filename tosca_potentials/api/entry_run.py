"""Takes one entry file through every stage of the front end, with its inventory, its policies and its offers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from attrs import evolve

from tosca_potentials.api.given_files import given_files
from tosca_potentials.api.options import Options
from tosca_potentials.diagnostics.findings import Finding, FindingError, Findings
from tosca_potentials.diagnostics.reports import SignatureVerdict
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.etsi.hook import conventions_for, uses_etsi
from tosca_potentials.model.builders.inputs import read_inputs_file
from tosca_potentials.model.loader import Loader, ModuleLoad
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.reporting import conclude
from tosca_potentials.potentials.analysis import Analysis, AnalysisContext, analyse, read_policy_files
from tosca_potentials.potentials.conventions import PLAIN_TOSCA
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.source.locations import LocalFile, Location
from tosca_potentials.source.packages import Origin, Package, Text, name_of, open_package

if TYPE_CHECKING:
    from tosca_potentials.api.file_checks import PresenceChecks
    from tosca_potentials.potentials.catalog import Offer

UNSATISFIED = ("unsatisfied-requirement", "unsatisfied-selection")

InventoryCache = dict[tuple[Module, str], tuple[Analysis, tuple[Finding, ...]]]
"""The analysis and the findings of each file of the inventory, by its module and the prefix of its nodes."""


class EntryRun:
    """The analysis of one entry file, with its inventory and the templates that may substitute its nodes."""

    def __init__(self, options: Options, lists: Mapping[str, list[Any]], loader: Loader, open_files: ExitStack) -> None:
        self._options = options
        self._lists = lists
        self._open_files = open_files
        self._files = loader.files
        self.load: ModuleLoad = loader.start()
        self.findings = Findings()
        self._entries: list[Module] = []
        """The files whose findings count."""
        self._inventory_is_whole = True
        self._package: Package | None = None
        self._own_analyses: list[Analysis] = []
        """Of the entry, and then of the substituting templates that it imports or its CSAR lists."""

    @property
    def root(self) -> str | None:
        return self._package.top.name if self._package and self._package.top else None

    def check_files(self, name: str, checks: PresenceChecks | None) -> SignatureVerdict:
        if checks is None or self._package is None:
            return "none"
        return checks.run(name, self._package, self._own_analyses, self.findings)

    def analyse(
        self, origin: Origin, inventory_cache: InventoryCache, check_rules: bool
    ) -> tuple[Analysis, tuple[Offer, ...]]:
        """Returns the analysis of the entry, and the offers. Raises FindingError if it or an inputs file cannot be read."""
        options, findings = self._options, self.findings
        inputs: dict[str, object] = {}
        for file in self._lists["inputs_files"]:
            unsaved = self._unsaved_content(file)
            inputs.update(read_inputs_file(file if unsaved is None else Text(unsaved, name_of(file))))
        inputs.update(options.get("inputs", {}))
        package = self._package = self._open(origin)
        entry = self.load.load(package.entry)
        self._entries.append(entry)
        findings.extend(package.departures)
        if package.lacks_meta:
            entry.document.check_as_only_entry(findings)
        context = AnalysisContext(
            self.load.modules,
            show_inputs=options.get("show_inputs", False),
            strict=options.get("strict", False),
            allow_dangling=options.get("allow_dangling", False),
            leave_open=frozenset(self._lists["leave_open"]),
            on_demand=options.get("on_demand", False),
        )
        if self._lists["policies"]:
            modules = [self.load.load(self._open(file).entry) for file in self._lists["policies"]]
            self._entries += modules
            context = evolve(context, policy_files=read_policy_files(entry, modules, context, findings, inputs))
            # They may change the inventory's stock, so what was analysed before does not count.
            inventory_cache = {}
        if self._lists["inventory"]:
            context = evolve(context, inventory=self._analyse_inventory(context, entry, inventory_cache))
        analysis = analyse(entry, context, findings, inputs, conventions=conventions_for(entry, context))
        if context.inventory:
            _check_names_differ(analysis.matcher, findings)
        analysis, offers = self._with_offers(package, analysis, check_rules)
        if offers:
            from tosca_potentials.potentials.catalog import Catalog

            offers = Catalog(offers)
        if offers or self._lists["catalog"] or (context.inventory and uses_etsi(analysis)):
            from tosca_potentials.potentials.catalog import warn_of_abstract_nodes

            warn_of_abstract_nodes(analysis, offers, findings)
        has_names_to_confirm = bool(analysis.rules.inner_names or analysis.rules.node_types)
        if analysis.has_rules or has_names_to_confirm or any(offer.analysis.rules.enforced for offer in offers):
            from tosca_potentials.potentials.rule_checks import check_rules_in_design

            check_rules_in_design(analysis, offers, findings)
        if check_rules and analysis.has_rules and not findings.has_mistakes:
            from tosca_potentials.potentials.contradictions import find_contradictions

            findings.extend(contradiction.finding for contradiction in find_contradictions(analysis, offers))
        self._conclude()
        return analysis, offers

    def _conclude(self) -> None:
        """Adds the findings of the files that count, and drops those that an unreadable inventory may have caused."""
        concluded = conclude(self._entries, self.findings)
        self.findings = Findings()
        # What nothing satisfies may well be in the file of the inventory that cannot be read.
        self.findings.extend(
            finding for finding in concluded if self._inventory_is_whole or finding.code not in UNSATISFIED
        )

    def _unsaved_content(self, origin: Origin) -> bytes | None:
        return None if isinstance(origin, Text) else self._files.unsaved_content(LocalFile(name_of(origin)))

    def _open(self, origin: Origin) -> Package:
        if self._unsaved_content(origin) is not None:
            return Package(LocalFile(name_of(origin)))
        return open_package(origin, self._open_files)

    def _analyse_inventory(
        self, context: AnalysisContext, entry: Module, cache: InventoryCache
    ) -> tuple[Analysis, ...]:
        """Analyses each file of the inventory that is not in the cache, and leaves only the present ones there."""
        earlier = dict(cache)
        cache.clear()
        analyses = []
        for given in self._lists["inventory"]:
            has_nodes = False
            for module, prefix in self._inventory_modules(given, entry):
                if (module, prefix) not in earlier:
                    findings = Findings()
                    earlier[module, prefix] = analyse(module, context, findings, {}, prefix), tuple(findings)
                analysis, found = cache[module, prefix] = earlier[module, prefix]
                analyses.append(analysis)
                has_nodes = has_nodes or bool(analysis.service.nodes or analysis.service.broken)
                self.findings.extend(found)
                self._entries.append(module)
            if self._inventory_is_whole and not has_nodes:
                message = "this inventory has no node templates, so nothing can be taken from it"
                self.findings.add("empty-inventory", Span(Source(name_of(given))), message)
        return tuple(analyses)

    def _inventory_modules(self, given: Origin, entry: Module) -> Iterator[tuple[Module, str]]:
        """Yields each file of one inventory path, with the prefix of its nodes. A folder may hold other files too."""
        for file in given_files([given]):
            try:
                location = self._open(file.origin).entry
                is_entry = location.key == entry.location.key
                if file.is_named or (not is_entry and self.load.resolver.may_mention(location, "node_templates")):
                    yield self.load.load(location), file.stem
            except FindingError as error:
                if file.is_named or error.finding.code != "not-tosca":
                    self.findings.keep(error.finding)
                    self._inventory_is_whole = False

    def _with_offers(self, package: Package, analysis: Analysis, is_strict: bool) -> tuple[Analysis, tuple[Offer, ...]]:
        """Analyses the substituting templates: those that the service imports or its CSAR holds, then the catalog.

        An ETSI descriptor is analysed again if that settles its flavour.
        """
        entry, context, flavour = analysis.service.module, analysis.context, self._options.get("flavour")
        seen = {entry}
        belonging, stray = self._package_offers(package, entry, context, seen, entry.dialect.substitutes_unasked)
        from_catalog = self._catalog_offers(context, seen)
        self._own_analyses = [analysis, *(offer.analysis for offer in belonging)]
        if not uses_etsi(analysis):
            if flavour is not None:
                self.findings.add(
                    "unknown-flavour", Span(entry.document.source), "only an ETSI descriptor has flavours"
                )
            return analysis, (*belonging, *stray, *from_catalog)
        from tosca_potentials.etsi.packages import check_descriptors, with_own_flavours
        from tosca_potentials.etsi.sol001.choice import with_flavour

        offers = with_own_flavours(analysis, belonging, stray, from_catalog)
        self._own_analyses[0] = analysis = with_flavour(analysis, offers, flavour, self.findings)
        self.findings.extend(check_descriptors(self._own_analyses, offers, is_strict))
        return analysis, offers

    def _catalog_offers(self, context: AnalysisContext, seen: set[Module]) -> list[Offer]:
        """Analyses the substituting templates of the catalog that are not among those `seen`."""
        offers = []
        for file in given_files(self._lists["catalog"]):
            try:
                package = self._open(file.origin)
                is_wanted = file.is_named or package.top or self._may_offer(package.entry)
                entry = self.load.load(package.entry) if is_wanted else None
            except FindingError as error:
                if file.is_named or error.finding.code != "not-tosca":
                    self.findings.keep(error.finding)
                continue
            if entry is None:
                continue
            is_new = entry not in seen
            belonging, stray = self._package_offers(package, entry, context, seen, unasked=False)
            if is_new and conventions_for(entry, context) is not PLAIN_TOSCA:
                from tosca_potentials.etsi.packages import catalog_flavours

                seen.add(entry)
                offers += catalog_flavours(entry, [*belonging, *stray], context, self.findings)
            else:
                offers += [*belonging, *stray]
        return offers

    def _package_offers(
        self, package: Package, entry: Module, context: AnalysisContext, seen: set[Module], unasked: bool
    ) -> tuple[list[Offer], list[Offer]]:
        """Analyses the substituting templates of one file or CSAR that are not among those `seen`.

        A file that merely lies in the CSAR, neither imported nor listed, cannot fail it. It is offered if it is sound.
        The offers of such files are the second list.
        """
        belonging = [module for module in entry.closure() if module.document.offers_substitution]
        stray: list[Module] = []
        if package.lists_others:
            belonging += self._offering_modules(package.others, self.findings)
        else:
            contents = {module.document.source.data for module in belonging}
            others = self._offering_modules(package.others, Findings())
            stray = [module for module in others if module.document.source.data not in contents]
        offers: list[Offer] = []
        stray_offers: list[Offer] = []
        for module in (*belonging, *stray):
            if module in seen:
                continue
            seen.add(module)
            findings = Findings() if module in stray else self.findings
            conventions = conventions_for(entry, context)
            if conventions is PLAIN_TOSCA:
                conventions = conventions_for(module, context)
            analysis = analyse(module, context, findings, {}, conventions=conventions)
            if module not in stray:
                self._entries.append(module)
            elif mistake := findings.first_mistake:
                note = "the CSAR neither imports nor lists this file, so it stays valid, but the file is not offered"
                self.findings.keep(evolve(mistake, notes=(*mistake.notes, note), excused=True))
                continue
            if analysis.service.substitution is not None:
                from tosca_potentials.potentials.catalog import Offer

                (stray_offers if module in stray else offers).append(
                    Offer(analysis, analysis.service.substitution, unasked)
                )
        return offers, stray_offers

    def _may_offer(self, location: Location) -> bool:
        """False for a file with no substitution mappings, or one that an import has already reported as unreadable."""
        resolver = self.load.resolver
        return not resolver.has_failed(location) and resolver.may_mention(location, "substitution_mappings")

    def _offering_modules(self, locations: tuple[Location, ...], findings: Findings) -> Iterator[Module]:
        for location in filter(self._may_offer, locations):
            try:
                module = self.load.load(location)
            except FindingError as error:
                if error.finding.code != "not-tosca":
                    findings.keep(error.finding)
                continue
            if module.document.offers_substitution:
                yield module


def _check_names_differ(matcher: Matcher, findings: Findings) -> None:
    """Reports a node of the inventory whose full name another node has."""
    first_by_name = {node.name: node for node in matcher.service.nodes.values()}
    for node in matcher.inventory_nodes:
        first = first_by_name.setdefault(node.name, node)
        if first is not node:
            message = f"the name '{node.name}' is already taken, in '{first.at.source.name}'; rename a node or a file"
            findings.add("duplicate-name", node.at, message)
