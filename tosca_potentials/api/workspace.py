"""Analyses files under one set of options, and from one analysis to the next redoes only what has changed."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, cast

from attrs import field, frozen

from tosca_potentials.api.entry_run import EntryRun, InventoryCache
from tosca_potentials.api.options import Options, check_names, is_ignored_file, option_items
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.reports import Diagnostic, SignatureVerdict
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.etsi.hook import with_host_requirement
from tosca_potentials.model.loader import Loader
from tosca_potentials.model.namespaces import Module
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import LocalFile, Web
from tosca_potentials.source.packages import Origin, name_of

if TYPE_CHECKING:
    from tosca_potentials.api.file_checks import PresenceChecks
    from tosca_potentials.model.references.record import References
    from tosca_potentials.potentials.catalog import Offer

_LIST_OPTIONS = (
    "inputs_files",
    "leave_open",
    "ignore",
    "ignore_files",
    "inventory",
    "catalog",
    "policies",
    "types",
    "profile_paths",
    "import_paths",
    "allow_hosts",
)


@frozen(eq=False, repr=False)
class FileAnalysis:
    """All that is known of one entry file. Mistakes leave out only the parts that they are in."""

    diagnostics: tuple[Diagnostic, ...]
    analysis: Analysis | None = None
    """None only if the file, or an inputs file, could not be read at all."""
    offers: tuple[Offer, ...] = ()
    """The templates that may substitute its nodes."""
    modules: Mapping[Source, Module] = field(factory=dict)
    """Each file that was loaded: the entry, its imports, and those of `types`, the inventory and the catalog."""
    signature: SignatureVerdict = "none"
    root: str | None = None
    """For a CSAR, what the names of its files start with."""
    _references: dict[Module, References] = field(factory=dict, init=False)

    def module_at(self, path: str | os.PathLike[str]) -> Module | None:
        """Returns the module of a file, by its path or by the name that diagnostics give it, if it was loaded."""
        name = os.fspath(path)
        key = LocalFile(name).key
        for module in self.modules.values():
            if module.location.key == key or module.location.name == name:
                return module
        return None

    def references(self, module: Module) -> References:
        """Returns what each name in a file refers to. It is worked out on the first call, for that file alone."""
        from tosca_potentials.model.references.in_service import find_references

        if module not in self._references:
            analyses = [offer.analysis for offer in self.offers]
            if self.analysis is not None:
                analyses += self.analysis.with_inventory
            service = next((analysis.service for analysis in analyses if analysis.service.module is module), None)
            with large_input_settings():
                self._references[module] = find_references(module, service)
        return self._references[module]


class Workspace:
    """Analyses entry files, one at a time. What it has done before saves work, and never changes a result.

    Files are read again for each analysis. Only those that have changed are parsed again, and only they and the files
    that depend on them have their types built and checked again. It is for one thread at a time.
    """

    def __init__(self, options: Options, fold: bool = True) -> None:
        """Without `fold`, each name that follows from one missing import has its own diagnostic, as an editor wants."""
        check_names(options)
        self._options = options
        self._fold = fold
        # An option may be a generator, which can be read only once.
        self._lists = {keyword: option_items(options, keyword) for keyword in _LIST_OPTIONS}
        url_map = {prefix: os.fspath(folder) for prefix, folder in options.get("map_url", {}).items()}
        self._loader = Loader(
            Web(url_map, options.get("network", False), self._lists["allow_hosts"]),
            profile_paths=[os.fspath(path) for path in self._lists["profile_paths"]],
            import_paths=[os.fspath(path) for path in self._lists["import_paths"]],
            type_paths=self._lists["types"],
            adapt_body=with_host_requirement if self._lists["inventory"] else None,
        )
        self._inventory_cache: InventoryCache = {}

    def set_text(self, path: str | os.PathLike[str], text: str | None) -> None:
        """Makes unsaved text take the place of a file, which need not exist. None goes back to the disk."""
        key = LocalFile(os.fspath(path)).key
        if text is None:
            self._loader.files.unsaved.pop(key, None)
        else:
            self._loader.files.unsaved[key] = text.encode(errors="surrogatepass")

    @property
    def consulted_files(self) -> frozenset[str]:
        """The keys of the files that the last analysis read or looked for. Unsaved text in no other can change it."""
        return frozenset(self._loader.files.consulted)

    def refresh(self) -> None:
        """Searches for profiles and fetches URLs anew. Call it when files are saved, added or removed."""
        self._loader.refresh()

    def analyse(
        self,
        origin: Origin,
        check_rules: bool = False,
        file_checks: PresenceChecks | None = None,
        without: Collection[str] = (),
    ) -> FileAnalysis:
        """Analyses a file or CSAR. It never raises for bad input, nor for a fault of our own.

        With `check_rules`, it also looks for policies that contradict each other, which planning would find anyway.
        With `file_checks`, it also checks the files of artifacts.
        `without` names options that do not apply to this file. They may not be among those that find imports.
        """
        options = cast(Options, {keyword: value for keyword, value in self._options.items() if keyword not in without})
        lists = {keyword: [] if keyword in without else items for keyword, items in self._lists.items()}
        with large_input_settings(), ExitStack() as open_files:
            run = EntryRun(options, lists, self._loader, open_files)
            whole_file = Span(Source(name_of(origin)))
            try:
                analysis, offers = run.analyse(origin, self._inventory_cache, check_rules)
                signature = run.check_files(name_of(origin), file_checks)
                diagnostics = self._diagnose(run.findings)
                return FileAnalysis(diagnostics, analysis, offers, run.load.modules, signature, run.root)
            except FindingError as error:
                run.findings.keep(error.finding)
                signature = run.check_files(name_of(origin), file_checks)
                return FileAnalysis(self._diagnose(run.findings), signature=signature, root=run.root)
            except RecursionError:
                self._loader.forget_types()
                run.findings.add("limit-exceeded", whole_file, "values or paths are nested too deeply to follow")
            except Exception as error:
                if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
                    raise
                self._loader.forget_types()
                run.findings.add("internal-error", whole_file, internal_error_message(error))
            return FileAnalysis(self._diagnose(run.findings))

    def analyse_repaired(
        self, path: str | os.PathLike[str], entry: Origin | None = None, without: Collection[str] = ()
    ) -> FileAnalysis:
        """Analyses a file that is not valid YAML as if the lines that break it were closed or empty.

        This gives an editor a model of half-typed text. Its diagnostics are not those of the real text. With `entry`,
        that file is analysed, with the repaired one among its imports.
        """
        from tosca_potentials.source.repair import repaired

        location, unsaved = LocalFile(os.fspath(path)), self._loader.files.unsaved
        try:
            lines = repaired(Source(location.name, self._loader.files.read(location)).lines)
        except Unreadable:
            lines = None
        if lines is None:
            return self.analyse(entry or path, without=without)
        real_texts = dict(unsaved)
        self.set_text(path, "\n".join(lines))
        try:
            return self.analyse(entry or path, without=without)
        finally:
            self._loader.files.unsaved = real_texts

    def _diagnose(self, findings: Findings) -> tuple[Diagnostic, ...]:
        shown = (
            finding
            for finding in findings
            if finding.is_mistake or not is_ignored_file(finding.at.source.name, self._lists["ignore_files"])
        )
        return diagnose(shown, self._options.get("strict", False), self._lists["ignore"], self._fold)


def internal_error_message(error: BaseException) -> str:
    """Says where our own code failed. The exception's text is left out, since it could hold an input."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"a fault in tosca-potentials stopped it ({type(error).__name__} at {place}); please report it"
