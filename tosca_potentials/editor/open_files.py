"""Keeps the files that are open in the editor, with the latest analysis of each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from attrs import frozen
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from tosca_potentials.api.options import Options
from tosca_potentials.api.workspace import FileAnalysis, Workspace
from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.grammar.versions import declares_tosca
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.record import References
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.locations import LocalFile


@frozen(eq=False, slots=False)
class FileModel:
    """One file, as a part of its own analysis or of that of a file that imports it."""

    result: FileAnalysis
    module: Module

    @property
    def analysis(self) -> Analysis | None:
        """That of the file's own service template."""
        analysis = self.result.analysis
        return analysis if analysis and analysis.service.module is self.module else None

    @property
    def references(self) -> References:
        return self.result.references(self.module)

    @cached_property
    def graph(self) -> Graph | None:
        return Graph(self.analysis, self.result.offers) if self.analysis else None


class OpenFile:
    """A file whose text the editor holds."""

    def __init__(self, uri: str, codec: PositionCodec) -> None:
        self.uri = uri
        self.name = file_name(uri)
        self.key = LocalFile(self.name).key
        self.text = ""
        self.version = 0
        self.is_stale = True
        """It, or a file that it uses, has changed since `result`."""
        self.result: FileAnalysis | None = None
        """The analysis of its text. None if it does not say that it is TOSCA."""
        self.used_files: set[str] = set()
        """The keys of the files that `result` depends on."""
        self.last_model: FileModel | None = None
        """The latest that there was. It outlasts text that cannot be read."""
        self.model_is_current = False
        self._codec = codec
        self._positions: PositionMap | None = None

    def set_text(self, text: str, version: int) -> None:
        self.text = text
        self.version = version
        self.is_stale = True
        self._positions = None

    @property
    def positions(self) -> PositionMap:
        if self._positions is None:
            self._positions = PositionMap(self.text, self._codec)
        return self._positions


def file_name(uri: str) -> str:
    """Returns the name under which a document is analysed: its path from the current folder, as on the command line.

    One that is not a file, such as a new buffer or an old revision, gets a name that hides no file.
    """
    path = to_fs_path(uri)
    if path is None:
        return quote(re.sub(r"\?.*", "", uri), safe="")
    # On Windows, another drive has no relative path.
    with suppress(ValueError):
        if os.path.realpath(relative := os.path.relpath(path)) == os.path.realpath(path):
            return relative
    return path


class OpenFiles:
    """The open files of one editor. Each that says it is TOSCA is analysed as `validate` would do it alone."""

    def __init__(self, options: Options, codec: PositionCodec) -> None:
        self.by_uri: dict[str, OpenFile] = {}
        self.workspace = Workspace(options, fold=False)
        self.codec = codec

    def __iter__(self) -> Iterator[OpenFile]:
        return iter(self.by_uri.values())

    def with_key(self, key: str) -> OpenFile | None:
        return next((file for file in self if file.key == key), None)

    def set_options(self, options: Options) -> None:
        self.workspace = Workspace(options, fold=False)
        for file in self:
            self.workspace.set_text(file.name, file.text)
            file.is_stale = True

    def set_text(self, uri: str, text: str, version: int) -> None:
        """Opens a file, or changes its text."""
        is_new = uri not in self.by_uri
        if is_new:
            self.by_uri[uri] = OpenFile(uri, self.codec)
        file = self.by_uri[uri]
        file.set_text(text, version)
        self.workspace.set_text(file.name, text)
        self._mark_users(file, may_be_missed=is_new)

    def close(self, uri: str) -> None:
        if file := self.by_uri.pop(uri, None):
            twin = self.with_key(file.key)
            self.workspace.set_text(file.name, twin.text if twin else None)
            self._mark_users(file, may_be_missed=False)

    def refresh(self) -> None:
        """Takes note that files on disk have changed."""
        self.workspace.refresh()
        for file in self:
            file.is_stale = True

    def _mark_users(self, changed: OpenFile, may_be_missed: bool) -> None:
        """Marks the files that use one as stale. With `may_be_missed`, also those that have failed to import something."""
        for file in self:
            diagnostics = file.result.diagnostics if file.result else ()
            has_failed_import = may_be_missed and any(found.code == "import-failed" for found in diagnostics)
            if changed.key in file.used_files or has_failed_import:
                file.is_stale = True

    def analyse(self, file: OpenFile) -> None:
        """Brings a file's result up to date."""
        if not file.is_stale:
            return
        file.is_stale = file.model_is_current = False
        file.result, file.used_files = None, set()
        if not declares_tosca(file.text):
            file.last_model = None
            return
        result = self.workspace.analyse(file.name, check_rules=True)
        names = {diagnostic.file for diagnostic in result.diagnostics}
        if any(found.code == "not-tosca" and found.file == file.name for found in result.diagnostics):
            file.last_model = None
            return
        file.result = result
        file.used_files = {module.location.key for module in result.modules.values()}
        file.used_files |= {LocalFile(name).key for name in names}
        self._keep_model(file, result)

    def model(self, file: OpenFile) -> FileModel | None:
        """Returns a model of the present text, in which the lines that are not valid YAML count as closed or empty."""
        self.analyse(file)
        if file.result is None:
            return self._model_from_importer(file)
        if self.borrowed_names(file) and (model := self._model_from_importer(file)):
            return model
        if not file.model_is_current:
            self._keep_model(file, self.workspace.analyse_repaired(file.name))
        return file.last_model if file.model_is_current else None

    def borrowed_names(self, file: OpenFile) -> set[str]:
        """Returns the types that a file does not import, but gets from an open file that imports it."""
        names: set[str] = set()
        for importer in self._importers(file):
            module = importer.result.module_at(file.name) if importer.result else None
            if module is not None:
                names.update(name for _, name in module.borrowed)
        return names

    def _importers(self, file: OpenFile) -> list[OpenFile]:
        return [other for other in self if other is not file and file.key in other.used_files]

    def _keep_model(self, file: OpenFile, result: FileAnalysis) -> None:
        if result.analysis is not None:
            file.last_model = FileModel(result, result.analysis.service.module)
            file.model_is_current = True

    def _model_from_importer(self, file: OpenFile) -> FileModel | None:
        """Returns the model of a file that needs an importer, for its version or for some of its types."""
        for importer in self._importers(file):
            self.analyse(importer)
            result = importer.result
            if result and result.module_at(file.name) is None:
                result = self.workspace.analyse_repaired(file.name, entry=importer.name)
            if result and (module := result.module_at(file.name)):
                return FileModel(result, module)
        return None
