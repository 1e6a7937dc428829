"""Loads files with their imports as modules (TOSCA 2.0 §6.8), and keeps the modules that a later load can use again.

A load follows all imports afresh. A kept module then takes a new one's place only if it has the same content and
depends on the very same modules, so what was loaded before can save work, but cannot change a verdict.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from attrs import evolve

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.grammar.documents import ImportSyntax
from tosca_potentials.model.file_cache import FileCache, ParsedFile
from tosca_potentials.model.imports import ImportResolver, SearchPaths
from tosca_potentials.model.namespaces import Declaration, Module, NameIndex, TypeName, TypeSystem
from tosca_potentials.model.types.bodies import build_body
from tosca_potentials.model.types.definitions import Body, Type
from tosca_potentials.source.files import Unreadable, files_below
from tosca_potentials.source.locations import LocalFile, Location, Web
from tosca_potentials.source.packages import Origin, Text, file_location, name_of

MAX_IMPORTS = 10_000


class Loader:
    """Holds what lasts from one load to the next: the options, the parsed files and their modules."""

    def __init__(
        self,
        web: Web,
        profile_paths: Sequence[str] = (),
        import_paths: Sequence[str] = (),
        type_paths: Sequence[Origin] = (),
        adapt_body: Callable[[Type, Body], Body] | None = None,
    ) -> None:
        """`adapt_body` lets a convention add to the body of a type. Types are shared, so it may depend on nothing else."""
        self.files = FileCache()
        self._web = web
        self._profile_paths = profile_paths
        self._import_paths = import_paths
        self._type_paths = type_paths
        self._adapt_body = adapt_body
        self._type_system = TypeSystem(self._build_body)
        self._search_paths = SearchPaths(web, profile_paths, import_paths)

    def start(self) -> ModuleLoad:
        """Starts the load of one entry file, with its inventory and catalog."""
        self.files.start_load()
        return ModuleLoad(ImportResolver(self.files, self._search_paths), self._type_system, self._type_paths)

    def refresh(self) -> None:
        """Forgets the listings of folders and the fetched files. Other files are read for each load anyway."""
        self._search_paths = SearchPaths(self._web, self._profile_paths, self._import_paths)
        self.files.forget_fetched()

    def forget_types(self) -> None:
        """Drops all modules, since an exception may have left some of their types half built."""
        self.files.forget_modules()
        self._type_system = TypeSystem(self._build_body)

    def _build_body(self, module: Module, built: Type) -> Body:
        body = build_body(module, built)
        return self._adapt_body(built, body) if self._adapt_body else body


class ModuleLoad:
    """The modules of one entry file, and of the inventory and catalog that go with it. Each file gives one module."""

    def __init__(self, resolver: ImportResolver, type_system: TypeSystem, type_paths: Sequence[Origin]) -> None:
        self.resolver = resolver
        self.modules: dict[Source, Module] = {}
        self._by_key: dict[str, Module] = {}
        self._type_system = type_system
        self._type_paths = type_paths
        self._index = NameIndex()
        self._library: Mapping[str, Module] | None = None
        self._drafts: dict[Module, ParsedFile] = {}
        """The new modules of the file that is being loaded, until it is known which kept ones can replace them."""

    def load(self, location: Location) -> Module:
        """Loads a file as an entry, with all that it imports. Raises FindingError if the file itself is unreadable."""
        if location.key in self._by_key:
            return self._by_key[location.key]
        try:
            entry = self._draft(location, self.resolver.parse(location), importer=None, imported_at=None)
            self._follow_imports(entry, entry)
            entry.library = self._load_library(entry) if self._library is None else self._library
        except Unreadable as error:
            raise _unreadable(location, error) from None
        except FindingError:
            for draft in self._drafts:
                del self._by_key[draft.location.key]
            self._drafts = {}
            raise
        for draft, parsed in self._drafts.items():
            if draft is not entry and not draft.is_bundled:
                draft.borrowed = self._borrowed_types(draft, parsed, entry)
        self._finish_drafts()
        self._library = self._by_key[location.key].library
        return self._by_key[location.key]

    def _draft(
        self, location: Location, parsed: ParsedFile, importer: Module | None, imported_at: Span | None
    ) -> Module:
        parsed.source.imported_at = imported_at
        inherited_profile = importer.profile if importer else None
        draft = Module(parsed.document, location, self._type_system, self._index, inherited_profile)
        self._index.add(draft.document, location.key)
        self._by_key[location.key] = draft
        self._drafts[draft] = parsed
        return draft

    def _follow_imports(self, start: Module, entry: Module) -> None:
        """Drafts a module for each file that `start` leads to, nearest first."""
        waiting = deque([start])
        count = 0
        while waiting:
            importer = waiting.popleft()
            for syntax in importer.document.syntax.imports:
                count += 1
                if count > MAX_IMPORTS:
                    at = (syntax or importer.document.syntax).at
                    raise FindingError("limit-exceeded", at, f"there are more than {MAX_IMPORTS:,} imports")
                if syntax is None or not (syntax.url or syntax.profile):
                    # An import that cannot be read has failed like any other.
                    importer.findings.extend(finding for finding in importer.document.findings if finding.is_mistake)
                elif draft := self._import(importer, syntax, entry):
                    waiting.append(draft)

    def _import(self, importer: Module, syntax: ImportSyntax, entry: Module) -> Module | None:
        """Adds one import to a module, or the reason why it fails. Returns the imported module if it is new."""
        written = syntax.url or syntax.profile
        assert written is not None
        failure = f"cannot import '{without_credentials(written.text)}'"
        draft = None
        try:
            location = self.resolver.locate(importer, syntax, entry)
            if location.key not in self._by_key:
                draft = self._draft(location, self.resolver.parse(location, importer.dialect), importer, written.at)
        except Unreadable as error:
            importer.findings.add("import-failed", written.at, f"{failure}: {error}")
            return None
        except FindingError as error:
            if error.finding.code == "not-tosca":
                importer.findings.add("import-failed", written.at, f"{failure}: {error.finding.message}")
            else:
                importer.findings.keep(error.finding)
            return None
        prefix = syntax.namespace.text if syntax.namespace else None
        importer.imports.append((self._by_key[location.key], prefix))
        importer.import_names.append(written)
        if prefix:
            self._index.prefixes.add(prefix)
        return draft

    def _load_library(self, entry: Module) -> dict[str, Module]:
        """Loads the files of `--types`. One that cannot be read counts as a failed import of the entry."""
        library = {}
        for location, is_named in self._library_files():
            try:
                if location.key not in self._by_key:
                    parsed = self.resolver.parse(location, entry.dialect)
                    self._follow_imports(self._draft(location, parsed, importer=None, imported_at=None), entry)
                library[location.key] = self._by_key[location.key]
            except Unreadable as error:
                entry.findings.keep(_unreadable(location, error).finding)
            except FindingError as error:
                if is_named or error.finding.code != "not-tosca":
                    entry.findings.keep(error.finding)
        # A file that only lists the others is as good as their folder.
        return {
            imported.location.key: imported
            for module in library.values()
            for imported in module.closure(prefixed=False)
        }

    def _library_files(self) -> Iterator[tuple[Location, bool]]:
        """Yields each file of `--types`, and whether the user named it and not its folder."""
        for given in self._type_paths:
            name = name_of(given)
            if isinstance(given, Text) or not os.path.isdir(name):
                yield file_location(given), True
                continue
            for path in files_below(name):
                location = LocalFile(path, name)
                if self.resolver.may_mention(location, "_types"):
                    yield location, False

    def _borrowed_types(self, module: Module, parsed: ParsedFile, entry: Module) -> dict[TypeName, Declaration]:
        """Finds the types that a file may name and does not import, but which the entry file or `--types` has.

        Working this out beforehand makes it part of what the module is, so that look-ups need no entry file.
        """
        names = {word: tuple(self._index.definers[word]) for word in parsed.words if word in self._index.definers}
        if prefixes := tuple(prefix + separator for prefix in self._index.prefixes for separator in ":."):
            names.update({word: tuple(module.document.types) for word in parsed.words if word.startswith(prefixes)})
        borrowed = {}
        for name in sorted(names):
            for kind in sorted(names[name]):
                if module.declaration(kind, name) is None:
                    in_library = entry.library_declaration(kind, name)
                    if in_entry := entry.declaration(kind, name):
                        borrowed[kind, name] = evolve(in_entry, is_borrowed=in_library is None)
                    elif in_library:
                        borrowed[kind, name] = in_library
        return borrowed

    def _finish_drafts(self) -> None:
        """Replaces each draft with the kept module that equals it, and keeps the others for later loads."""
        drafts, self._drafts = self._drafts, {}
        final = _reusable({draft: parsed.module for draft, parsed in drafts.items() if parsed.module})
        if final:
            # The other drafts have looked names up in the replaced ones, so they are made again.
            changed = [draft for draft in drafts if draft not in final]
            for draft in changed:
                final[draft] = Module(draft.document, draft.location, self._type_system, self._index, draft.profile)
            for draft in changed:
                _copy_links(draft, final)
        for draft, parsed in drafts.items():
            module = parsed.module = final.get(draft, draft)
            # The file is the same, but an archive that held it has been closed since.
            module.location = draft.location
            self._by_key[module.location.key] = self.modules[module.document.source] = module


def _unreadable(location: Location, error: Unreadable) -> FindingError:
    return FindingError("unreadable-file", Span(Source(location.name)), f"cannot read the file: {error}")


def _reusable(kept: dict[Module, Module]) -> dict[Module, Module]:
    """Returns those pairs of a draft and a kept module that are alike, and whose dependencies all are too."""
    reusable = {draft: module for draft, module in kept.items() if _outline(draft) == _outline(module)}
    dependents: dict[Module, list[Module]] = {}
    unusable = []
    for draft, module in reusable.items():
        for needed, needed_then in zip(_dependencies(draft), _dependencies(module), strict=True):
            dependents.setdefault(needed, []).append(draft)
            if reusable.get(needed, needed) is not needed_then:
                unusable.append(draft)
    while unusable:
        draft = unusable.pop()
        if reusable.pop(draft, None):
            unusable += dependents.get(draft, [])
    return reusable


def _outline(module: Module) -> list[Hashable]:
    """Returns all that a module's meaning depends on, but for its content and its `_dependencies`."""
    return [
        module.location.key,
        module.profile,
        tuple(prefix for _, prefix in module.imports),
        tuple((name, found.name, found.is_borrowed, len(found.modules)) for name, found in module.borrowed.items()),
        tuple(module.library),
        tuple((finding.at.source, finding.identity) for finding in module.findings),
    ]


def _dependencies(module: Module) -> list[Module]:
    """Returns the modules that a module's names can lead to directly, in a fixed order."""
    return [
        *(imported for imported, _ in module.imports),
        *(lender for declaration in module.borrowed.values() for lender in declaration.modules),
        *module.library.values(),
    ]


def _copy_links(draft: Module, final: Mapping[Module, Module]) -> None:
    """Gives a draft's final module the same links as the draft, to the final modules of the others."""
    module = final[draft]
    module.findings = draft.findings
    module.import_names = draft.import_names
    module.imports = [(final.get(imported, imported), prefix) for imported, prefix in draft.imports]
    module.borrowed = {
        name: evolve(declaration, modules=tuple(final.get(lender, lender) for lender in declaration.modules))
        for name, declaration in draft.borrowed.items()
    }
    module.library = {key: final.get(member, member) for key, member in draft.library.items()}
