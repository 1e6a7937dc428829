"""Options and settings, editors that can do little, and what must not end the server."""

import asyncio
import json
import random
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcMethodNotFound

from tests.editor.client import Editor, lines_of, position_after
from tosca_potentials.api.options import flags_of

ROOT = Path(__file__).resolve().parents[2]
V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
APP = V13 + "topology_template:\n  node_templates:\n    app: {type: SoftwareComponent}\n"
SERVER = V13 + "topology_template:\n  node_templates:\n    server: {type: Compute}\n"


def test_settings_apply_at_once_and_paths_start_at_the_folder(editor):
    (editor.folder / "site.yaml").write_text(SERVER)
    editor.type("app.yaml", APP)
    assert [found.severity for found in editor.diagnostics("app.yaml")] == [lsp.DiagnosticSeverity.Error]
    assert [hint.label for hint in editor.hints("app.yaml")] == ["host -> nothing"]
    editor.configure({"inventory": "site.yaml"})
    editor.diagnostics("app.yaml", [])
    assert [hint.label for hint in editor.hints("app.yaml")] == ["host -> site/server"]
    editor.configure({"leave_open": ["host"]})
    assert [hint.label for hint in editor.hints("app.yaml")] == ["host -> open"]


def test_a_wrong_setting_is_named_and_the_others_apply(editor):
    editor.configure({"strikt": True, "inputs": "password=hunter2", "ignore": ["unit-cas"], "leave_open": "host"})
    editor.type("app.yaml", APP)
    assert editor.diagnostics("app.yaml") == []
    assert editor.messages == [
        "tosca-potentials: there is no setting 'strikt'; did you mean 'strict'?",
        "tosca-potentials: the setting 'inputs' is left out: it must be a map",
        "tosca-potentials: the setting 'ignore' is left out: there is no code 'unit-cas'; did you mean 'unit-case'?",
    ]


def test_offline_wins_over_the_settings(editor):
    editor.configure({"network": True})
    editor.type("app.yaml", V13 + "imports: [http://127.0.0.1:1/types.yaml]\n")
    assert "the network is off" in editor.diagnostics("app.yaml")[0].message


@pytest.mark.parametrize(("arguments", "network"), [([], False), (["--stdio"], False), (["--network"], True)])
def test_the_network_is_off_unless_asked_for(cli, monkeypatch, arguments, network):
    served = []
    monkeypatch.setattr("tosca_potentials.editor.server.serve", lambda options, is_offline: served.append(options) or 0)
    assert cli("lsp", *arguments).returncode == 0
    assert served[0]["network"] is network


def test_inputs_cannot_come_from_the_stream_of_the_protocol(cli):
    done = cli("lsp", "--inputs", "-")
    assert (done.returncode, "standard input" in done.stderr) == (2, True)


def test_the_extension_for_vs_code_has_a_setting_for_each_option():
    manifest = json.loads((ROOT / "editors" / "vscode" / "package.json").read_text())
    declared = manifest["contributes"]["configuration"]["properties"]
    assert set(declared) == {f"tosca-potentials.{name}" for name in (*flags_of("lsp"), "command")}


def test_an_editor_with_no_capabilities_and_options_on_the_command_line(tmp_path):
    (tmp_path / "site.yaml").write_text(SERVER)
    editor = Editor(
        tmp_path, "--inventory", "site.yaml", settings={"strict": True}, capabilities=lsp.ClientCapabilities()
    )
    position = editor.type("app.yaml", APP + "    vm: {type: Compute, count: ‸}\n")
    assert "{ get_input:  }" in [item.text_edit.new_text for item in editor.completions("app.yaml", position)]
    assert [found.severity for found in editor.diagnostics("app.yaml")] == [lsp.DiagnosticSeverity.Error]
    [hint] = editor.hints("app.yaml")
    assert (hint.label, "`site/server.host`, a fallback" in hint.tooltip.value) == ("host -> vm, site/server", True)
    assert [(symbol.name, symbol.container_name) for symbol in editor.outline("app.yaml")][-1] == (
        "vm",
        "node_templates",
    )
    assert (editor.faults, editor.stop()) == ([], 0)


def test_no_message_ends_the_server(editor):
    for body in (b"{", b"[]", b"\xff", b'{"jsonrpc": "2.0", "method": "textDocument/didChange", "params": 1}'):
        editor.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    with pytest.raises(JsonRpcMethodNotFound):
        editor.request("no/such/method", None)
    assert editor.hover("never opened.yaml", lsp.Position(0, 0)) is None
    for text in ("", "\0", "\ud800", "[" * 5000, "a: &a [*a]", "---\n---\n", "? [a]\n: b", '"": {"": 1}'):
        editor.type("odd.yaml", f"{V13}node_types:\n  {text}")
        ask_everything(editor, "odd.yaml", lsp.Position(2, 3))
        ask_everything(editor, "odd.yaml", lsp.Position(999, 999))
    editor.type("app.yaml", APP)
    assert [found.code for found in editor.diagnostics("app.yaml")] == ["unsatisfied-requirement"]


def ask_everything(editor, name, position):
    """Makes each kind of request, and checks that the ranges in the answers are inside the text."""
    editor.hover(name, position)
    editor.definition(name, position)
    editor.outline(name)
    editor.fixes(name, lsp.Range(position, position))
    items = editor.completions(name, position)
    hints = editor.hints(name) or []
    if hints:
        assert editor.tooltip(hints[-1])
    lines = lines_of(editor.texts[name])
    for place in (*(item.text_edit.range.end for item in items[:1]), *(hint.position for hint in hints)):
        assert place.character <= len(lines[place.line].encode("utf-16-le", "surrogatepass")) // 2
    return len(items)


def type_in_pieces(editor, path, rng, pieces):
    """Types a file from its start, or into its middle, with requests at the cursor and elsewhere. Counts completions."""
    text, name = path.read_text(encoding="utf-8", errors="replace"), path.as_uri()
    offered = 0
    for cut in sorted(rng.sample(range(len(text) + 1), min(pieces, len(text)))):
        next_line = text.find("\n", cut)
        rest = text[next_line:] if next_line >= 0 and rng.random() < 0.5 else ""
        editor.type(name, text[:cut] + rest)
        offered += ask_everything(editor, name, position_after(text[:cut]))
        elsewhere = position_after(text[: rng.randrange(cut + 1)])
        offered += len(editor.completions(name, elsewhere))
        editor.hover(name, elsewhere)
        published = editor.published.get(name)
        assert not published or all(found.code != "internal-error" for found in published.diagnostics), (path, cut)
        assert editor.faults == [], (path, cut)
    editor.references(name, position_after(text[: rng.randrange(len(text) + 1)]))
    editor.close(name)
    return offered


def test_the_examples_are_typed_in_pieces(editor):
    rng = random.Random(1)
    paths = rng.sample(sorted((ROOT / "service_templates").rglob("*.yaml")), 6)
    assert sum(type_in_pieces(editor, path, rng, 4) for path in paths) > 50


def test_real_files_are_typed_in_pieces(editor, shared):
    rng = random.Random(2)
    paths = [path for path in sorted((shared / "corpus").rglob("*.y*ml")) if path.stat().st_size < 20_000]
    assert sum(type_in_pieces(editor, path, rng, 4) for path in rng.sample(paths, 12)) > 50


def test_hints_for_a_text_that_has_changed_since_are_not_worked_out(editor):
    editor.type("app.yaml", APP)
    editor.diagnostics("app.yaml")
    whole = lsp.InlayHintParams(editor.document("app.yaml"), lsp.Range(lsp.Position(0, 0), lsp.Position(9, 0)))

    async def type_quickly():
        asked = []
        for version in range(100, 130):
            changed = lsp.VersionedTextDocumentIdentifier(version, editor.uri("app.yaml"))
            change = lsp.TextDocumentContentChangeWholeDocument(f"{APP}# {version}\n")
            editor.client.text_document_did_change(lsp.DidChangeTextDocumentParams(changed, [change]))
            asked.append(editor.client.protocol.send_request_async(lsp.TEXT_DOCUMENT_INLAY_HINT, whole))
        return await asyncio.gather(*asked, return_exceptions=True)

    *earlier, last = editor.wait(type_quickly())
    assert [hint.label for hint in last] == ["host -> nothing"]
    assert {answer.code for answer in earlier if isinstance(answer, Exception)} == {lsp.LSPErrorCodes.ContentModified}
