"""Hints, hover, definitions, references and the outline, on the service in shop/."""

import shutil
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from tests.editor.client import CURSOR, lines_of, position_after

SHOP = Path(__file__).parent / "shop"
SERVICE = (SHOP / "service.yaml").read_text(encoding="utf-8").replace("\n", "\r\n")
HOVERED = [
    "[‸types.yaml]",
    "type: Sh‸op",
    "east: {type: ‸Compute",
    "  p‸ort: {get_input",
    "{get_input: po‸rt}",
    "{get_input: pass‸word}",
    "port: {get_in‸put",
    "password: {get_in‸put",
    "url: {con‸cat",
    "{get_pro‸perty: [SELF",
    "{get_attr‸ibute",
    "{value: {con‸cat",
    "{properties: {num‸_cpus: 8",
    "{capabilities: [ho‸st",
    "- ho‸st:  #",
    "- ho‸st: {node_filter",
    "    ca‸che:",
    "port: {type: inte‸ger",
    "node_temp‸lates",
]


@pytest.fixture
def shop(editor):
    shutil.copy(SHOP / "types.yaml", editor.folder)
    editor.type("service.yaml", SERVICE)
    return editor


def at(marked, text=SERVICE):
    before, _, after = marked.partition(CURSOR)
    return position_after(text[: text.index(before + after)] + before)


def line_at(location):
    return Path(to_fs_path(location.uri)).read_text(encoding="utf-8").split("\n")[location.range.start.line].strip()


def test_each_requirement_has_a_hint_at_the_end_of_its_line(shop, golden):
    lines, shown = lines_of(SERVICE), []
    for hint in shop.hints("service.yaml"):
        line = lines[hint.position.line]
        assert hint.position.character == position_after(line).character
        shown.append(f"{line.strip()}   «{hint.label}»\n\n{shop.tooltip(hint)}\n\n")
    golden(SHOP / "hints.txt", "".join(shown))


def test_hints_follow_the_text_and_outlast_a_line_that_is_not_yaml(shop):
    shop.type(
        "service.yaml", SERVICE.replace("num_cpus: 8", "num_cpus: 2").replace("  outputs:", "    half\r\n  outputs:")
    )
    assert [found.code for found in shop.diagnostics("service.yaml")] == ["yaml-syntax"]
    assert shop.hints("service.yaml")[0].label == "-> west"


def test_hints_are_given_for_the_lines_that_are_asked_for(shop):
    start = at("‸- dependency: cache")
    asked = lsp.InlayHintParams(shop.document("service.yaml"), lsp.Range(start, start))
    assert [hint.label for hint in shop.request(lsp.TEXT_DOCUMENT_INLAY_HINT, asked)] == ["-> cache"]


def test_hover(shop, golden):
    shop.configure({"inputs": {"password": "hunter2"}})
    shown = "".join(f"=== {marked}\n{shop.hover('service.yaml', at(marked))}\n\n" for marked in HOVERED)
    assert "hunter2" not in shown
    golden(SHOP / "hovers.txt", shown)


def test_given_inputs_are_shown_on_request(shop):
    shop.configure({"inputs": {"password": "hunter2"}, "show_inputs": True})
    assert "me:hunter2" in shop.hover("service.yaml", at("{value: {con‸cat"))


@pytest.mark.parametrize(
    ("marked", "file", "line"),
    [
        ("[‸types.yaml]", "types.yaml", "tosca_definitions_version: tosca_simple_yaml_1_3"),
        ("type: Sh‸op", "types.yaml", "Shop:"),
        ("[SELF, po‸rt]", "types.yaml", "port:"),
        ("east: {type: ‸Compute", ".yaml", "tosca.nodes.Compute:"),
    ],
)
def test_definitions_in_other_files(shop, marked, file, line):
    location = shop.definition("service.yaml", at(marked))
    assert location.uri.endswith(file)
    assert line_at(location) == line


def test_a_bundled_profile_can_be_read_on_and_gets_no_diagnostics(shop):
    location = shop.definition("service.yaml", at("{properties: {num‸_cpus: 8"))
    text = Path(to_fs_path(location.uri)).read_text(encoding="utf-8")
    shop.type(location.uri, text)
    assert line_at(shop.definition(location.uri, at("derived_from: tosca.nodes.R‸oot", text))) == "tosca.nodes.Root:"
    assert location.uri not in shop.published


def test_references_to_a_template(shop):
    found = shop.references("service.yaml", at("[sh‸op, password]"))
    assert [(location.range.start.line, shop.text_in("service.yaml", location.range)) for location in found] == [
        (11, "shop"),
        (26, "shop"),
        (34, "shop"),
    ]
    assert len(shop.references("service.yaml", at("[sh‸op, password]"), with_definition=False)) == 2


def test_references_to_a_type_are_found_in_files_that_are_not_open(shop):
    (shop.folder / "other").mkdir()
    (shop.folder / "other" / "user.yaml").write_text(SERVICE.replace("types.yaml", "../types.yaml"), encoding="utf-8")
    # The same name in a copy of the file is another definition.
    shutil.copytree(SHOP, shop.folder / "copy")
    types = (SHOP / "types.yaml").read_text()
    shop.type("types.yaml", types)
    found = shop.references("types.yaml", at("  Sh‸op:", types))
    assert [location.uri for location in found] == list(
        map(shop.uri, ["types.yaml", "service.yaml", "other/user.yaml"])
    )


def test_outline(shop, golden):
    def lines(symbols, parent, depth):
        for symbol in symbols or ():
            assert parent is None or parent.range.start <= symbol.range.start <= symbol.range.end <= parent.range.end
            assert shop.text_in(name, symbol.selection_range) == symbol.name
            yield f"{'  ' * depth}{symbol.name} ({symbol.kind.name}) {symbol.detail or ''}".rstrip() + "\n"
            yield from lines(symbol.children, symbol, depth + 1)

    shop.type("types.yaml", (SHOP / "types.yaml").read_text())
    shown = []
    for name in ("service.yaml", "types.yaml"):
        shown += lines(shop.outline(name), None, 0)
    golden(SHOP / "outline.txt", "".join(shown))
