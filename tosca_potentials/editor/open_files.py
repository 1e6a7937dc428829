"""Keeps the files that are open in the editor, with the latest analysis of each."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from attrs import frozen
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from tosca_potentials.api.file_checks import PresenceChecks
from tosca_potentials.api.options import Options
from tosca_potentials.api.workspace import FileAnalysis, Workspace
from tosca_potentials.editor.file_roles import NOT_FOR_A_LIBRARY, holds_policies, options_not_for
from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.grammar.versions import declares_tosca
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.record import References
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.files import YAML_SUFFIXES
from tosca_potentials.source.locations import LocalFile
from tosca_potentials.source.packages import ARCHIVE_SUFFIXES

_SEARCHED_SUFFIXES = (*YAML_SUFFIXES, *ARCHIVE_SUFFIXES, ".json", ".meta")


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
        """The analysis of its text. None if it does not say that it is TOSCA, or needs a service to mean anything."""
        self.repaired_result: FileAnalysis | None = None
        """If its text is not valid YAML, that of the repaired text, once it is needed."""
        self.used_files: set[str] = set()
        """The keys of the files that these results depend on, also those that were missing or not TOSCA."""
        self.last_model: FileModel | None = None
        """The latest that there was. It outlasts text that cannot be read."""
        self.needs_no_users = False
        """When all were last analysed, the files that use it made no difference to its diagnostics."""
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


def borrowed_names(file: OpenFile, users: Sequence[FileAnalysis]) -> set[str]:
    """Returns the types that a file does not import, but gets from the files that import it."""
    names: set[str] = set()
    for result in users:
        if module := result.module_at(file.name):
            names.update(name for _, name in module.borrowed)
    return names


class OpenFiles:
    """The open files of one editor. Each that says it is TOSCA is analysed as `validate` would do it alone."""

    def __init__(self, options: Options, codec: PositionCodec) -> None:
        self.by_uri: dict[str, OpenFile] = {}
        self._options = options
        self._workspace = Workspace(options, fold=False)
        self.codec = codec

    def __iter__(self) -> Iterator[OpenFile]:
        return iter(self.by_uri.values())

    def with_key(self, key: str) -> OpenFile | None:
        return next((file for file in self if file.key == key), None)

    def set_options(self, options: Options) -> None:
        self._options = options
        self._workspace = Workspace(options, fold=False)
        for file in self:
            self._workspace.set_text(file.name, file.text)
            file.is_stale = True

    def set_text(self, uri: str, text: str, version: int) -> None:
        """Opens a file, or changes its text."""
        if uri not in self.by_uri:
            self.by_uri[uri] = OpenFile(uri, self.codec)
        file = self.by_uri[uri]
        file.set_text(text, version)
        self._workspace.set_text(file.name, text)
        self._mark_users(file)

    def close(self, uri: str) -> None:
        if file := self.by_uri.pop(uri, None):
            twin = self.with_key(file.key)
            self._workspace.set_text(file.name, twin.text if twin else None)
            self._mark_users(file)

    def refresh(self) -> None:
        """Takes note that files on disk have changed."""
        self._workspace.refresh()
        for file in self:
            file.is_stale = True

    def may_depend_on(self, path: str, is_new_or_gone: bool) -> bool:
        """Whether it can matter that a file or folder on disk was made, removed or changed."""
        key = LocalFile(path).key
        if any(Path(used).is_relative_to(key) for file in self for used in file.used_files):
            return True
        # Any file may be an artifact. One that was not used may now declare a profile.
        is_hidden = any(part.startswith(".") and part != ".." for part in Path(path).parts)
        return not is_hidden and (is_new_or_gone or path.endswith(_SEARCHED_SUFFIXES))

    def _mark_users(self, changed: OpenFile) -> None:
        for file in self:
            if changed.key in file.used_files:
                file.is_stale = True

    def analyse(self, file: OpenFile) -> None:
        """Brings a file's result up to date."""
        if not file.is_stale:
            return
        file.is_stale = False
        file.result, file.repaired_result, file.used_files = None, None, set()
        if not declares_tosca(file.text) or holds_policies(file.key, self._options):
            file.last_model = None
            return
        result = self._workspace.analyse(
            file.name, check_rules=True, file_checks=PresenceChecks(), without=self._options_not_for(file)
        )
        if any(found.code == "not-tosca" and found.file == file.name for found in result.diagnostics):
            file.last_model = None
            return
        file.result = result
        self._take_note(file, result)

    def analyse_closed(self, path: str) -> FileAnalysis:
        """Analyses a file on disk, for the names in it."""
        return self._workspace.analyse(path, without=NOT_FOR_A_LIBRARY)

    def readable_result(self, file: OpenFile) -> FileAnalysis | None:
        """Returns the analysis of the present text, in which the lines that are not valid YAML count as closed or empty."""
        self.analyse(file)
        if file.result is None or file.result.analysis is not None:
            return file.result
        if file.repaired_result is None:
            file.repaired_result = self._workspace.analyse_repaired(file.name, without=self._options_not_for(file))
            self._take_note(file, file.repaired_result)
        return file.repaired_result

    def results_of_users(self, file: OpenFile) -> list[FileAnalysis]:
        """Returns the readable results of the other open files that use this one."""
        return [result for _, result in self._users(file)]

    def _users(self, file: OpenFile) -> Iterator[tuple[OpenFile, FileAnalysis]]:
        for other in self:
            # What a file imports that is not valid YAML is known only once it is repaired.
            is_unreadable = other.result is not None and other.result.analysis is None
            if other is not file and (is_unreadable or file.key in other.used_files):
                result = self.readable_result(other)
                if result is not None and file.key in other.used_files:
                    yield other, result

    def model(self, file: OpenFile) -> FileModel | None:
        """Returns a model of the present text, also if that is not valid YAML."""
        result = self.readable_result(file)
        if result is None:
            return self._model_from_importer(file)
        own_model = file.last_model if result.analysis else None
        if borrowed_names(file, self.results_of_users(file)):
            return self._model_from_importer(file) or own_model
        return own_model

    def _options_not_for(self, file: OpenFile) -> tuple[str, ...]:
        return options_not_for(file.key, file.text, self._options)

    def _take_note(self, file: OpenFile, result: FileAnalysis) -> None:
        """Keeps what the latest analysis has used, and its model."""
        file.used_files |= {file.key, *self._workspace.consulted_files}
        if result.analysis is not None:
            file.last_model = FileModel(result, result.analysis.service.module)

    def _model_from_importer(self, file: OpenFile) -> FileModel | None:
        """Returns the model of a file that needs an importer, for its version or for some of its types."""
        for importer, result in self._users(file):
            if any(
                found.code == "yaml-syntax" and LocalFile(found.file).key == file.key for found in result.diagnostics
            ):
                result = self._workspace.analyse_repaired(file.name, importer.name, self._options_not_for(importer))
            if module := result.module_at(file.name):
                return FileModel(result, module)
        return None
