"""Loads files with their imports (TOSCA 2.0 §6.8), each once."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from tosca_potentials.diagnostics.findings import Finding, FindingError, Findings, Misspelling
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.grammar.dialects import Dialect
from tosca_potentials.grammar.documents import Document, ImportSyntax, read_document
from tosca_potentials.model.namespaces import Module, ModuleIndex
from tosca_potentials.model.normative import Normative
from tosca_potentials.model.types.bodies import build_body
from tosca_potentials.source.files import Unreadable
from tosca_potentials.source.locations import (
    Location,
    Web,
    bundled,
    locate,
    scheme_of,
)
from tosca_potentials.source.packages import read_source, says
from tosca_potentials.source.profiles import BUNDLED_PROFILES, ProfileFinder
from tosca_potentials.source.tree import Scalar, flow_text

MAX_IMPORTS = 10_000


class Loader:
    """Keeps what it has read and checked, so that templates which share imports share the work."""

    def __init__(self, web: Web, profile_paths: Sequence[str]) -> None:
        self._web = web
        self._profiles = ProfileFinder(profile_paths)
        self._sources: dict[str, Source | Unreadable] = {}
        self._documents: dict[tuple[str, Dialect | None], Document | FindingError] = {}
        self._forget_types()

    def _forget_types(self) -> None:
        self.index = ModuleIndex(build_body)
        self._modules: dict[str, Module] = {}
        self._normative: dict[str, Normative] = {}
        self._depends_on_entry = False
        self.module_of: dict[Source, Module] = {}

    def load(self, location: Location, keep_types: bool = False) -> Module:
        """An entry file. Raises FindingError. With `keep_types`, its types are those of the files loaded before."""
        if self._depends_on_entry and not keep_types:
            self._forget_types()
        module = self._load(location)
        self.index.entry = module
        if self.index.borrowed and not keep_types:
            # An imported file that used names of its last importer means something else for this one.
            reached = set(module.closure())
            if any(
                user in reached and (user is module or user.borrow(*name) is not found)
                for user, *name, found in self.index.borrowed
            ):
                self._forget_types()
                self.index.entry = module = self._load(location)
        return module

    def has_failed(self, location: Location) -> bool:
        """Whether an import has already found the file unreadable, and said so."""
        return isinstance(self._sources.get(location.key), Unreadable)

    def _load(self, location: Location) -> Module:
        if location.key not in self._sources:
            self._sources[location.key] = read_source(location)
        try:
            document = self._document(location, None)
        except Unreadable:
            document = read_document(read_source(location))
        if location.key in self._modules:
            return self._modules[location.key]
        entry = self._module(location, document)
        waiting = deque([entry])
        count = 0
        while waiting:
            module = waiting.popleft()
            for syntax in module.document.syntax.imports:
                count += 1
                if count > MAX_IMPORTS:
                    self._forget_types()
                    raise FindingError(
                        "limit-exceeded",
                        (syntax or module.document.syntax).at,
                        f"there are more than {MAX_IMPORTS:,} imports",
                    )
                if syntax is None or not (syntax.url or syntax.profile):
                    module.findings.extend(finding for finding in module.document.findings if finding.is_mistake)
                elif new := self._import(module, syntax, entry):
                    waiting.append(new)
        return entry

    def _import(self, importer: Module, syntax: ImportSyntax, entry: Module) -> Module | None:
        """The imported file, if it is new."""
        named = syntax.url or syntax.profile
        assert named is not None
        try:
            location = self._profile(importer, named) if syntax.profile else self._file(importer, syntax, named, entry)
            module = known = self._modules.get(location.key)
            if module is None:
                module = self._module(location, self._document(location, importer.dialect))
                module.profile = module.profile or importer.profile
                module.is_bundled = location.name.startswith("<profiles>")
        except Unreadable as error:
            importer.findings.add(
                "import-failed", named.at, f"cannot import '{without_credentials(named.text)}': {error}"
            )
            return None
        except FindingError as refusal:
            finding = refusal.finding
            if finding.code == "not-tosca":
                finding = Finding(
                    "import-failed", named.at, f"cannot import '{without_credentials(named.text)}': {finding.message}"
                )
            importer.findings.keep(finding)
            return None
        if not known:
            module.document.source.imported_at = named.at
        prefix = syntax.namespace.text if syntax.namespace else None
        importer.imports.append((module, prefix))
        if prefix:
            self.index.prefixes.add(prefix)
        return None if known else module

    def _file(self, importer: Module, syntax: ImportSyntax, path: Scalar, entry: Module) -> Location:
        if syntax.repository is not None:
            return self._in_repository(importer, syntax.repository, path)
        location = locate(path.text, importer.location, self._web)
        if not location.exists() and importer is not entry and type(importer.location) is type(entry.location):
            self._depends_on_entry = True
            beside_entry = locate(path.text, entry.location, self._web)
            if beside_entry.exists():
                message = f"'{path.text}' is not beside this file; the one beside the entry file is used"
                importer.findings.add("import-from-entry", path.at, message)
                return beside_entry
        return location

    def _in_repository(self, importer: Module, name: Scalar, path: Scalar) -> Location:
        if scheme_of(path.text):
            raise Unreadable("an import has a full URL or a repository, not both")
        found = importer.repository(name.text)
        if found is None or found[1] is None or found[1].url is None:
            misspelling = Misspelling(name.text, importer.document.syntax.repositories)
            raise FindingError(
                "unknown-repository", name.at, f"there is no repository '{name.text}'", misspelling=misspelling
            )
        return locate(f"{found[1].url.rstrip('/')}/{path.text.lstrip('/')}", found[0].location, self._web)

    def _profile(self, importer: Module, name: Scalar) -> Location:
        for candidates in self._profiles.declaring(name.text, importer.location):
            documents = {}
            for location in candidates:
                with suppress(FindingError, Unreadable):
                    if (document := self._document(location, None)).syntax.profile == name.text:
                        documents[location] = document
            # Several files may carry a profile's name; the one that the others do not import is the whole of it.
            parts = {key for location, document in documents.items() for key in self._imported_keys(location, document)}
            if documents:
                return next((location for location in documents if location.key not in parts), next(iter(documents)))
        if name.text in BUNDLED_PROFILES:
            return bundled(BUNDLED_PROFILES[name.text])
        raise Unreadable(
            "no file beside this one or below a --profile-path declares that profile, and it is not bundled"
        )

    def _imported_keys(self, location: Location, document: Document) -> Iterator[str]:
        for each in document.syntax.imports:
            with suppress(Unreadable):
                if each and each.url and not each.repository:
                    yield locate(each.url.text, location, self._web).key

    def _source(self, location: Location) -> Source | Unreadable:
        if location.key not in self._sources:
            try:
                self._sources[location.key] = Source(location.name, location.read())
            except Unreadable as error:
                self._sources[location.key] = error
        return self._sources[location.key]

    def _document(self, location: Location, assumed: Dialect | None) -> Document:
        source = self._source(location)
        if isinstance(source, Unreadable):
            raise source
        if assumed is not None and says(source, "tosca_definitions_version"):
            try:
                return self._document(location, None)
            except FindingError as refusal:
                if refusal.finding.code != "missing-keyname":
                    raise
        if assumed is not None:
            # What such a file means depends on who imports it.
            self._depends_on_entry = True
        if (location.key, assumed) not in self._documents:
            try:
                self._documents[location.key, assumed] = read_document(source, assumed)
            except FindingError as refusal:
                self._documents[location.key, assumed] = refusal
        document = self._documents[location.key, assumed]
        if isinstance(document, FindingError):
            raise document
        return document

    def _module(self, location: Location, document: Document) -> Module:
        profile = document.dialect.profile
        module = Module(document, location, self.index, self._normative_types(profile) if profile else None)
        module.announce()
        self._modules[location.key] = self.module_of[document.source] = module
        return module

    def _normative_types(self, profile: str) -> Normative:
        if profile not in self._normative:
            self._normative[profile] = Normative(profile, self.index, self._normative_types)
        return self._normative[profile]


def check_repositories(modules: Iterable[Module], findings: Findings) -> None:
    """§6.8.4: names are unique within a namespace. Repeating the very same definition does no harm."""
    first: dict[str, tuple[str, Module]] = {}
    for module in reversed(list(modules)):
        for name, repository in module.document.syntax.repositories.items():
            if repository is not None:
                text, owner = first.setdefault(name, (flow_text(repository.written), module))
                if text != flow_text(repository.written):
                    message = f"repository '{name}' is also defined in '{owner.location.name}'"
                    findings.add("redefined-repository", repository.at, message)
