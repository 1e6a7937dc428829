"""The language server: which requests it answers, and when it analyses and publishes."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import evolve
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from tosca_potentials.api.options import Options
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.workspace import FileAnalysis, internal_error_message
from tosca_potentials.editor import completion, hints, navigation, settings
from tosca_potentials.editor.diagnostics import quick_fixes, shown_diagnostics
from tosca_potentials.editor.file_uris import FileUris
from tosca_potentials.editor.hover import hover
from tosca_potentials.editor.idle_collector import IdleCollector
from tosca_potentials.editor.markdown import markup
from tosca_potentials.editor.open_files import FileModel, OpenFile, OpenFiles, file_name
from tosca_potentials.editor.outline import flat_outline, outline
from tosca_potentials.model.references.record import Reference
from tosca_potentials.release import VERSION

_PAUSE_SECONDS = 0.005
"""The wait before each analysis, in which further edits and requests that are already on their way are taken first."""
_MOST_CANDIDATES_EXPLAINED_UNASKED = 2000
"""Hints times nodes. Beyond that, an editor that cannot ask for a hint's tooltip later has the hover of its name."""
_WATCHED_FILES = "**/*"
"""A folder that is renamed or removed is reported alone, without the files in it."""


def serve(options: Options, is_offline: bool) -> int:
    """Serves one editor on standard input and output, and returns the exit status. No setting overrides `is_offline`."""
    # pygls would log whole messages, and settings may hold passwords.
    logging.getLogger("pygls").addHandler(logging.NullHandler())
    server = ToscaServer(options, is_offline)
    server.register_handlers()
    # pygls closes the stream that it is given, and the command line still has to flush its own.
    server.start_io(stdout=os.fdopen(os.dup(sys.stdout.fileno()), "wb"))
    server.uris.remove_copies()
    return 0 if server.is_shut_down else 1


class ToscaServer(LanguageServer):
    """Answers one editor. All its work is done on one thread, one message at a time."""

    def __init__(self, options: Options, is_offline: bool) -> None:
        # With whole texts, nothing depends on the editor and pygls agreeing about where lines end.
        super().__init__("tosca-potentials", VERSION, lsp.TextDocumentSyncKind.Full)
        self.is_shut_down = False
        self._start_options = options
        self._is_offline = is_offline
        self._files = OpenFiles(options, PositionCodec())
        self.uris = FileUris(self._files)
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._edited: set[str] = set()
        """The URIs whose diagnostics the editor is waiting for, even if they stay the same."""
        self._hints_are_outdated = False
        self._timer: asyncio.TimerHandle | None = None
        self._collector = IdleCollector()

    def register_handlers(self) -> None:
        handle = self._handle
        handle(lsp.INITIALIZE, self._initialize)
        handle(lsp.INITIALIZED, self._watch_files)
        handle(lsp.SHUTDOWN, self._shut_down)
        handle(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, self._change_settings)
        handle(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._change_disk)
        handle(lsp.TEXT_DOCUMENT_DID_SAVE, self._refresh)
        handle(lsp.TEXT_DOCUMENT_DID_OPEN, self._change_text)
        handle(lsp.TEXT_DOCUMENT_DID_CHANGE, self._change_text)
        handle(lsp.TEXT_DOCUMENT_DID_CLOSE, self._close)
        handle(lsp.TEXT_DOCUMENT_COMPLETION, self._complete, lsp.CompletionOptions(completion.TRIGGER_CHARACTERS))
        handle(lsp.TEXT_DOCUMENT_HOVER, self._hover)
        handle(lsp.TEXT_DOCUMENT_DEFINITION, self._definition)
        handle(lsp.TEXT_DOCUMENT_REFERENCES, self._references)
        handle(lsp.INLAY_HINT_RESOLVE, self._explain_hint)
        handle = self._handle_after_edits
        handle(lsp.TEXT_DOCUMENT_CODE_ACTION, self._fixes, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
        handle(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, self._outline)
        handle(lsp.TEXT_DOCUMENT_INLAY_HINT, self._hints)

    def _handle(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        self.feature(method, options)(lambda params: self._guarded(handler, params))

    def _handle_after_edits(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        """Registers a request that editors make by themselves after each edit.

        It lets further edits and cancellations go first, so that quick typing in a long file piles up no analyses.
        """

        async def answer(params: Any) -> object:
            file = self._files.by_uri.get(params.text_document.uri)
            if file is not None and file.is_stale:
                version = file.version
                await asyncio.sleep(_PAUSE_SECONDS)
                if file.version != version:
                    raise JsonRpcException("the text has changed", lsp.LSPErrorCodes.ContentModified)
            return self._guarded(handler, params)

        self.feature(method, options)(answer)

    def _guarded(self, work: Callable[..., object], *arguments: object) -> object:
        """Does some work. A fault of our own goes to the editor's log, and the answer is then empty."""
        try:
            with large_input_settings():
                return work(*arguments)
        except Exception as error:
            if os.environ.get("TOSCA_POTENTIALS_DEBUG"):
                traceback.print_exc(file=sys.stderr)
            message = f"internal-error: {internal_error_message(error)}"
            self.window_log_message(lsp.LogMessageParams(lsp.MessageType.Error, message))
            return None
        finally:
            self._collector.note_activity()

    def _supports(self, *path: str) -> Any:
        """Returns one of the editor's capabilities, or None."""
        capability: object = self.client_capabilities
        for name in path:
            capability = getattr(capability, name, None)
        return capability

    def _warn(self, message: str) -> None:
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, f"tosca-potentials: {message}"))

    # Start, end and settings

    def _initialize(self, params: lsp.InitializeParams) -> None:
        self._collector.start()
        self._files.codec = self.workspace.position_codec
        root_uri = params.workspace_folders[0].uri if params.workspace_folders else self.workspace.root_uri
        if root := to_fs_path(root_uri or ""):
            with suppress(OSError):
                os.chdir(root)
        self._apply(params.initialization_options)

    def _watch_files(self, params: lsp.InitializedParams) -> None:
        if self._supports("workspace", "did_change_watched_files", "dynamic_registration"):
            watched = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher(_WATCHED_FILES)])
            registration = lsp.Registration("files", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, watched)
            self.client_register_capability(lsp.RegistrationParams([registration]))

    def _shut_down(self, params: None) -> None:
        self.is_shut_down = True
        if self._timer is not None:
            self._timer.cancel()

    def _change_settings(self, params: lsp.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, Mapping) and settings.SECTION in params.settings:
            self._apply(params.settings[settings.SECTION])
            self._hints_are_outdated = True
            self._schedule()

    def _apply(self, given: object) -> None:
        """Lays the editor's settings over the options of the command line."""
        from_settings, problems = settings.read_settings(given)
        for problem in problems:
            self._warn(problem)
        options: Options = {**self._start_options, **from_settings}
        if self._is_offline:
            options["network"] = False
        self._files.set_options(options)

    # Text and diagnostics

    def _change_text(self, params: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._files.set_text(uri, self.workspace.get_text_document(uri).source, params.text_document.version)
        self._edited.add(uri)
        self._schedule()

    def _close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._files.close(uri)
        if self._published.pop(uri, None):
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
        self._schedule()

    def _change_disk(self, params: lsp.DidChangeWatchedFilesParams) -> None:
        for change in params.changes:
            if self._files.may_depend_on(file_name(change.uri), change.type != lsp.FileChangeType.Changed):
                self._refresh(params)
                return

    def _refresh(self, params: object) -> None:
        self._files.refresh()
        self._schedule()

    def _schedule(self) -> None:
        if any(file.is_stale and file.uri not in self._edited for file in self._files):
            self._hints_are_outdated = True
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._guarded, self._analyse_next)

    def _analyse_next(self) -> None:
        """Analyses one stale file, so that requests get their turn between files, and publishes after the last.

        An edited file goes first. It does not wait for the files that use it, unless they have had a say in it.
        """
        files = sorted(self._files, key=lambda file: file.uri not in self._edited)
        stale = [file for file in files if file.is_stale]
        if stale:
            self._files.analyse(stale[0])
        for file in files:
            if file.uri in self._edited and file.needs_no_users and file.result and not file.is_stale:
                self._publish(file, self._diagnostics(file, []))
        if len(stale) > 1:
            self._schedule()
            return
        for file in files:
            users = self._files.results_of_users(file)
            if file.result or users or self._published.get(file.uri):
                diagnostics = self._diagnostics(file, users)
                self._publish(file, diagnostics)
                file.needs_no_users = not users or diagnostics == self._diagnostics(file, [])
        self._edited.clear()
        if self._hints_are_outdated and self._supports("workspace", "inlay_hint", "refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        self._hints_are_outdated = False

    def _diagnostics(self, file: OpenFile, users: Sequence[FileAnalysis]) -> list[lsp.Diagnostic]:
        return [shown.diagnostic for shown in shown_diagnostics(file, users, self.uris)]

    def _publish(self, file: OpenFile, diagnostics: list[lsp.Diagnostic]) -> None:
        """Sends diagnostics that have changed, or that the editor is waiting for. A read-only copy gets none."""
        is_wanted = file.uri in self._edited or diagnostics != self._published.get(file.uri)
        if is_wanted and not self.uris.is_copy(file):
            self._edited.discard(file.uri)
            self._published[file.uri] = diagnostics
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(file.uri, diagnostics, file.version))

    # Requests

    def _modelled(self, uri: str) -> tuple[OpenFile, FileModel] | None:
        file = self._files.by_uri.get(uri)
        model = self._files.model(file) if file else None
        return (file, model) if file and model else None

    def _reference(self, uri: str, position: lsp.Position) -> tuple[Reference, FileModel] | None:
        if (found := self._modelled(uri)) is None:
            return None
        file, model = found
        reference = model.references.at(*file.positions.line_and_column(position))
        return (reference, model) if reference else None

    def _fixes(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
        file = self._files.by_uri.get(params.text_document.uri)
        if file is None or self.uris.is_copy(file):
            return None
        for other in self._files:
            self._files.analyse(other)
        shown = shown_diagnostics(file, self._files.results_of_users(file), self.uris)
        return quick_fixes(shown, file.uri, params.range)

    def _complete(self, params: lsp.CompletionParams) -> lsp.CompletionList | None:
        file = self._files.by_uri.get(params.text_document.uri)
        takes_snippets = bool(self._supports("text_document", "completion", "completion_item", "snippet_support"))
        return completion.completion_list(self._files, file, params, takes_snippets) if file else None

    def _hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        if (found := self._modelled(params.text_document.uri)) is None:
            return None
        file, model = found
        return hover(model, file.positions, params.position)

    def _definition(self, params: lsp.DefinitionParams) -> lsp.Location | None:
        if (found := self._reference(params.text_document.uri, params.position)) is None:
            return None
        reference, _ = found
        return navigation.definition_of(reference, self.uris)

    def _references(self, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
        if (found := self._reference(params.text_document.uri, params.position)) is None:
            return None
        reference, model = found
        folder_uris = list(self.workspace.folders) or filter(None, [self.workspace.root_uri])
        folders = [file_name(uri) for uri in folder_uris]
        result = navigation.references_to(
            reference, model, self._files, self.uris, params.context.include_declaration, folders
        )
        if not result.is_complete:
            self._warn(f"the search of files that are not open stopped after {navigation.SEARCH_SECONDS:g} s")
        return result.locations

    def _outline(
        self, params: lsp.DocumentSymbolParams
    ) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation] | None:
        if (found := self._modelled(params.text_document.uri)) is None:
            return None
        file, model = found
        symbols = outline(model.module, file.positions)
        if self._supports("text_document", "document_symbol", "hierarchical_document_symbol_support"):
            return symbols
        return list(flat_outline(symbols, file.uri))

    def _hints(self, params: lsp.InlayHintParams) -> list[lsp.InlayHint] | None:
        if (found := self._modelled(params.text_document.uri)) is None:
            return None
        file, model = found
        if model.graph is None:
            return None
        first_line, _ = file.positions.line_and_column(params.range.start)
        last_line, _ = file.positions.line_and_column(params.range.end)
        hinted = hints.hinted_assignments(model.graph, first_line, last_line)
        asks_later = "tooltip" in (self._supports("text_document", "inlay_hint", "resolve_support", "properties") or ())
        is_costly = len(hinted) * len(model.graph.nodes) > _MOST_CANDIDATES_EXPLAINED_UNASKED
        inlay_hints = hints.inlay_hints(hinted, file.positions)
        for hint, assignment in zip(inlay_hints, hinted, strict=True):
            if asks_later or is_costly:
                hint.data = {"uri": file.uri, "line": assignment.line, "assignment": assignment.identity}
            else:
                hint.tooltip = markup(hints.explanation(assignment))
        return inlay_hints

    def _explain_hint(self, hint: lsp.InlayHint) -> lsp.InlayHint:
        data = hint.data if isinstance(hint.data, Mapping) else {}
        _, model = self._modelled(data.get("uri", "")) or (None, None)
        if model and model.graph:
            for assignment in hints.hinted_assignments(model.graph, data["line"], data["line"]):
                if assignment.identity == data["assignment"]:
                    return evolve(hint, tooltip=markup(hints.explanation(assignment)))
        return hint
