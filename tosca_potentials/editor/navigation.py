"""Answers requests for the definition of a name, and for its references."""

from __future__ import annotations

import os
import re
import time

from attrs import frozen
from lsprotocol import types as lsp

from tosca_potentials.api.workspace import FileAnalysis
from tosca_potentials.editor.file_uris import FileUris
from tosca_potentials.editor.open_files import FileModel, OpenFiles
from tosca_potentials.grammar.versions import declares_tosca
from tosca_potentials.model.references.definition_sites import definition_site
from tosca_potentials.model.references.record import Reference
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.source.files import YAML_SUFFIXES, Unreadable
from tosca_potentials.source.locations import LocalFile

SEARCH_SECONDS = 3.0
"""How long the search through files that are not open may take."""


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
                if name.endswith(YAML_SUFFIXES) and search.is_worth_analysing(LocalFile(path)):
                    search.add(files.workspace.analyse(path))
    return FoundReferences(search.locations, True)


def _is_visible_in_other_files(reference: Reference) -> bool:
    """False for the names that a service template defines, such as those of its inputs and templates."""
    if isinstance(reference.entity, Type) or reference.kind in ("function", "repository", "import"):
        return True
    return reference.definition is not None and definition_site(reference.definition).type_name is not None


class _ReferenceSearch:
    """Collects the references to one definition. Each file is searched once."""

    def __init__(self, wanted: Reference, uris: FileUris, with_definition: bool) -> None:
        self.locations: list[lsp.Location] = []
        self._wanted = wanted
        self._uris = uris
        self._with_definition = with_definition
        self._searched: set[str] = set()
        # Every spelling of a name ends alike: `Compute`, `tosca.nodes.Compute` and `simple:Compute`.
        self._word = re.split("[/]" if wanted.kind == "import" else "[:.]", wanted.name)[-1]

    def is_worth_analysing(self, location: LocalFile) -> bool:
        if location.key in self._searched or not location.exists():
            return False
        try:
            text = location.peek().decode(errors="replace")
        except Unreadable:
            return False
        return self._word in text and declares_tosca(text)

    def add(self, result: FileAnalysis) -> None:
        for source, module in result.modules.items():
            if module.is_bundled or module.location.key in self._searched:
                continue
            self._searched.add(module.location.key)
            if not any(self._word in line for line in source.lines):
                continue
            spans = [
                reference.at
                for reference in result.references(module)
                if reference.has_same_definition(self._wanted)
                and (self._with_definition or not reference.is_definition)
            ]
            if spans:
                self.locations += self._uris.locations(source, spans)
