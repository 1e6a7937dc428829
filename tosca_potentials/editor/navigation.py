"""Answers requests for the definition of a name, and for its references."""

from __future__ import annotations

import os
import re
import time

from attrs import frozen
from lsprotocol import types as lsp

from tosca_potentials.api.workspace import FileAnalysis
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.editor.file_uris import FileUris
from tosca_potentials.editor.open_files import FileModel, OpenFiles
from tosca_potentials.grammar.versions import declares_tosca
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.definition_sites import definition_site
from tosca_potentials.model.references.record import Reference
from tosca_potentials.model.references.refinements import definition_chains
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.files import YAML_SUFFIXES, Unreadable
from tosca_potentials.source.locations import LocalFile

SEARCH_SECONDS = 3.0
"""How long the search through files that are not open may take."""

_Place = tuple[str, tuple[int, int]]
"""The key of a file and a position in it, which are the same in the analyses of all entry files."""


@frozen
class FoundReferences:
    """The places that refer to one definition."""

    locations: list[lsp.Location]
    is_complete: bool
    """False if the time ran out before all files of the folder were searched."""


def definition_of(reference: Reference, uris: FileUris) -> lsp.Location | None:
    definition = reference.definition
    return None if definition is None else uris.locations(definition.source, [definition])[0]


def references_to(
    wanted: Reference, model: FileModel, files: OpenFiles, uris: FileUris, with_definition: bool, folders: list[str]
) -> FoundReferences:
    """Finds the uses of a name in the open files, in the TOSCA files below some folders, and in what these import."""
    search = _ReferenceSearch(wanted, uris, with_definition)
    search.add(model.result)
    if not _is_visible_in_other_files(wanted):
        return FoundReferences(search.locations, True)
    for file in files:
        if other := files.model(file):
            search.add(other.result)
    deadline = time.monotonic() + SEARCH_SECONDS
    for folder in (os.path.dirname(model.module.location.name) or ".", *folders):
        for parent, inner_folders, names in os.walk(folder):
            inner_folders[:] = sorted(name for name in inner_folders if not name.startswith("."))
            for name in sorted(names):
                if time.monotonic() > deadline:
                    return FoundReferences(search.locations, False)
                path = os.path.normpath(os.path.join(parent, name))
                if name.endswith((*YAML_SUFFIXES, ".json")) and search.is_worth_analysing(LocalFile(path)):
                    search.add(files.analyse_closed(path))
    return FoundReferences(search.locations, True)


def _is_visible_in_other_files(reference: Reference) -> bool:
    """False for the names that a service template defines, such as those of its inputs and templates."""
    if isinstance(reference.entity, Type) or reference.kind in ("function", "repository", "import"):
        return True
    return reference.definition is not None and definition_site(reference.definition).type_name is not None


class _ReferenceSearch:
    """Collects the references to one definition, and to the refinements of the same member. Each file is searched once."""

    def __init__(self, wanted: Reference, uris: FileUris, with_definition: bool) -> None:
        self.locations: list[lsp.Location] = []
        self._wanted = wanted
        self._uris = uris
        self._with_definition = with_definition
        self._searched: set[str] = set()
        self._first_definitions: dict[_Place, _Place] = {}
        """For each refinement that was met, where its member is first defined."""
        # Every spelling of a name ends alike: `Compute`, `tosca.nodes.Compute` and `simple:Compute`.
        self._word = re.split("[/]" if wanted.kind == "import" else "[:.]", wanted.name)[-1]

    def is_worth_analysing(self, location: LocalFile) -> bool:
        if location.key in self._searched or not location.exists():
            return False
        try:
            text = "\n".join(Source(location.name, location.peek()).lines)
        except Unreadable:
            return False
        return self._word in text and declares_tosca(text)

    def add(self, result: FileAnalysis) -> None:
        new_modules = []
        for source, module in result.modules.items():
            if module.location.key not in self._searched and any(self._word in line for line in source.lines):
                new_modules.append(module)
                self._note_refinements(module)
            self._searched.add(module.location.key)
        for module in new_modules:
            references = () if module.is_bundled else result.references(module)
            spans = [reference.at for reference in references if self._is_wanted(reference)]
            if spans:
                self.locations += self._uris.locations(module.document.source, spans)

    def _note_refinements(self, module: Module) -> None:
        for chain in definition_chains(module, self._wanted.name):
            for definition in chain:
                self._first_definitions[_place_of(definition)] = _place_of(chain[-1])

    def _is_wanted(self, reference: Reference) -> bool:
        wanted = self._wanted
        if reference.is_definition and not self._with_definition:
            return False
        if reference.name == wanted.name and reference.definition and wanted.definition:
            return self._first_definition(reference.definition) == self._first_definition(wanted.definition)
        return reference.has_same_definition(wanted)

    def _first_definition(self, definition: Span) -> _Place:
        place = _place_of(definition)
        return self._first_definitions.get(place, place)


def _place_of(span: Span) -> _Place:
    return LocalFile(span.source.name).key, span.start
