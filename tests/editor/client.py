"""An editor for the tests and the benchmark: pygls's client, talking to the server in a process of its own."""

import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

CURSOR = "‸"
_SECONDS = 30

FULL_CAPABILITIES = lsp.ClientCapabilities(
    workspace=lsp.WorkspaceClientCapabilities(inlay_hint=lsp.InlayHintWorkspaceClientCapabilities(True)),
    text_document=lsp.TextDocumentClientCapabilities(
        completion=lsp.CompletionClientCapabilities(completion_item=lsp.ClientCompletionItemOptions(True)),
        document_symbol=lsp.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True),
        inlay_hint=lsp.InlayHintClientCapabilities(resolve_support=lsp.ClientInlayHintResolveOptions(["tooltip"])),
    ),
)


def lines_of(text):
    return re.split("\r\n|[\r\n]", text)


def position_after(text):
    """Returns the position at the end of a text, in the units of UTF-16."""
    lines = lines_of(text)
    return lsp.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2)


def offset_of(text, position):
    line_start = [0, *(found.end() for found in re.finditer("\r\n|[\r\n]", text))][position.line]
    before = text[line_start:].encode("utf-16-le")[: 2 * position.character]
    return line_start + len(before.decode("utf-16-le"))


class Editor:
    """Each method sends a message and waits for its answer. Files are named by their path below `folder`."""

    def __init__(self, folder, *arguments, settings=None, capabilities=FULL_CAPABILITIES):
        self.folder = Path(folder)
        self.texts = {}
        self.published = {}
        self.messages = []
        self.faults = []
        self.hint_refreshes = 0
        self.client = LanguageClient("tests", "1")
        self._loop = asyncio.new_event_loop()
        self._heard = asyncio.Event()
        self._version = 0
        self._versions = {}
        self._listen()
        self.wait(self.client.start_io(sys.executable, "-m", "tosca_potentials", "lsp", "--offline", *arguments))
        start = lsp.InitializeParams(capabilities, root_uri=self.folder.as_uri(), initialization_options=settings)
        self.server_capabilities = self.request(lsp.INITIALIZE, start).capabilities
        self.notify(lsp.INITIALIZED, lsp.InitializedParams())

    def _listen(self):
        @self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def publish(params):
            if params.version in (None, self._versions.get(params.uri)):
                self.published[params.uri] = params
            self._heard.set()

        @self.client.feature(lsp.WINDOW_SHOW_MESSAGE)
        def show(params):
            self.messages.append(params.message)

        @self.client.feature(lsp.WINDOW_LOG_MESSAGE)
        def log(params):
            self.faults.append(params.message)

        @self.client.feature(lsp.WORKSPACE_INLAY_HINT_REFRESH)
        def refresh(params):
            self.hint_refreshes += 1
            self._heard.set()

    @property
    def process(self):
        return self.client._server

    def wait(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, _SECONDS))

    def wait_until(self, holds):
        async def until():
            while not holds():
                self._heard.clear()
                await self._heard.wait()

        self.wait(until())

    def request(self, method, params):
        async def send():
            return await self.client.protocol.send_request_async(method, params)

        return self.wait(send())

    def notify(self, method, params):
        async def send():
            self.client.protocol.notify(method, params)

        self.wait(send())

    def stop(self):
        """Ends the server as an editor does, and returns its exit status."""
        self.request(lsp.SHUTDOWN, None)
        self.notify(lsp.EXIT, None)
        status = self.wait(self.process.wait())
        self.wait(self.client.stop())
        self._loop.close()
        return status

    # Files

    def uri(self, name):
        return name if ":" in name else (self.folder / name).as_uri()

    def document(self, name):
        return lsp.TextDocumentIdentifier(self.uri(name))

    def type(self, name, text):
        """Gives a file this text, and opens it if need be. Returns the position of CURSOR, which is taken out."""
        before, _, after = text.partition(CURSOR)
        text, uri, position = before + after, self.uri(name), position_after(before)
        self._version += 1
        self._versions[uri] = self._version
        self.published.pop(uri, None)
        if name in self.texts:
            changed = lsp.VersionedTextDocumentIdentifier(self._version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.notify(lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.DidChangeTextDocumentParams(changed, [change]))
        else:
            opened = lsp.TextDocumentItem(uri, "yaml", self._version, text)
            self.notify(lsp.TEXT_DOCUMENT_DID_OPEN, lsp.DidOpenTextDocumentParams(opened))
        self.texts[name] = text
        return position

    def close(self, name):
        del self.texts[name]
        self.notify(lsp.TEXT_DOCUMENT_DID_CLOSE, lsp.DidCloseTextDocumentParams(self.document(name)))

    def configure(self, settings):
        change = lsp.DidChangeConfigurationParams({"tosca-potentials": settings})
        self.notify(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION, change)

    def diagnostics(self, name, codes=None):
        """Waits for those of a file's present text or, with `codes`, until they have exactly these."""
        uri = self.uri(name)

        def have_come():
            if uri not in self.published:
                return False
            return codes is None or [found.code for found in self.published[uri].diagnostics] == codes

        self.wait_until(have_come)
        return list(self.published[uri].diagnostics)

    def settled_diagnostics(self):
        """Waits until all open files are analysed, and returns the messages of each. A new file's come after that."""
        self.type("untitled:last", "tosca_definitions_version: tosca_2_0\n")
        self.diagnostics("untitled:last")
        self.hover("untitled:last", lsp.Position(0, 0))
        self.close("untitled:last")
        messages = {}
        for name in self.texts:
            published = self.published.get(self.uri(name))
            messages[name] = [found.message for found in published.diagnostics] if published else []
        return messages

    def change_disk(self, name, change):
        event = lsp.FileEvent(self.uri(name), change)
        self.notify(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, lsp.DidChangeWatchedFilesParams([event]))

    def text_in(self, name, covered):
        text = self.texts[name]
        return text[offset_of(text, covered.start) : offset_of(text, covered.end)]

    def edited(self, name, edit):
        text = self.texts[name]
        return text[: offset_of(text, edit.range.start)] + edit.new_text + text[offset_of(text, edit.range.end) :]

    # Requests

    def completions(self, name, position):
        answer = self.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(self.document(name), position))
        return sorted(answer.items, key=lambda item: item.sort_text) if answer else []

    def hover(self, name, position):
        answer = self.request(lsp.TEXT_DOCUMENT_HOVER, lsp.HoverParams(self.document(name), position))
        return answer.contents.value if answer else None

    def definition(self, name, position):
        return self.request(lsp.TEXT_DOCUMENT_DEFINITION, lsp.DefinitionParams(self.document(name), position))

    def references(self, name, position, with_definition=True):
        params = lsp.ReferenceParams(lsp.ReferenceContext(with_definition), self.document(name), position)
        return self.request(lsp.TEXT_DOCUMENT_REFERENCES, params)

    def outline(self, name):
        return self.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lsp.DocumentSymbolParams(self.document(name)))

    def hints(self, name, last_lines=None):
        end = position_after(self.texts[name])
        shown = lsp.Range(lsp.Position(0 if last_lines is None else max(end.line - last_lines, 0), 0), end)
        return self.request(lsp.TEXT_DOCUMENT_INLAY_HINT, lsp.InlayHintParams(self.document(name), shown))

    def tooltip(self, hint):
        return self.request(lsp.INLAY_HINT_RESOLVE, hint).tooltip.value

    def fixes(self, name, selected):
        params = lsp.CodeActionParams(self.document(name), selected, lsp.CodeActionContext([]))
        return self.request(lsp.TEXT_DOCUMENT_CODE_ACTION, params)
