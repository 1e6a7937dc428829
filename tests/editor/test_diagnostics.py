"""Diagnostics and quick fixes, as files are typed, opened, saved and closed."""

import json

import pytest
from lsprotocol import types as lsp

V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
TYPES = V13 + "node_types:\n  Shop:\n    derived_from: tosca.nodes.Root\n"
SERVICE = V13 + "imports:\n  - my types.yaml\ntopology_template:\n  node_templates:\n    shop: {type: Shop}\n"


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff", "# a\u2028# b\x85\n"])
def test_ranges_are_exact_and_each_suggestion_is_a_fix(editor, line_break, start):
    lines = [
        start + V13.strip(),
        "topology_template:",
        "  node_templates:",
        "    é😀: {description: 日本😀, type: tosca.nodes.Compte}",
        "    app: {description: 😀, type: SoftwareComponent, requirements: [hots: é😀]}",
    ]
    editor.type("a b.yaml", line_break.join(lines))
    found = editor.diagnostics("a b.yaml")
    assert [(one.code, editor.text_in("a b.yaml", one.range)) for one in found] == [
        ("unknown-type", "tosca.nodes.Compte"),
        ("unknown-requirement", "hots"),
    ]
    assert "did you mean 'host'" in found[1].message
    for _ in found:
        [fix] = editor.fixes("a b.yaml", editor.diagnostics("a b.yaml")[0].range)
        [edit] = fix.edit.changes[editor.uri("a b.yaml")]
        editor.type("a b.yaml", editor.edited("a b.yaml", edit))
    assert editor.diagnostics("a b.yaml") == []


def test_an_import_that_is_not_saved_counts_and_refreshes_its_users(editor):
    editor.type("service.yaml", SERVICE)
    editor.diagnostics("service.yaml", ["import-failed"])
    editor.type("my types.yaml", TYPES)
    editor.diagnostics("service.yaml", [])
    refreshes = editor.hint_refreshes
    editor.type("my types.yaml", TYPES + "    properties:\n      title: {type: string}\n")
    editor.diagnostics("service.yaml", ["missing-property"])
    editor.wait_until(lambda: editor.hint_refreshes > refreshes)
    (editor.folder / "my types.yaml").write_text(TYPES)
    editor.close("my types.yaml")
    editor.diagnostics("service.yaml", [])


def test_a_change_on_disk_is_noticed(editor):
    editor.type("service.yaml", SERVICE)
    editor.diagnostics("service.yaml", ["import-failed"])
    (editor.folder / "my types.yaml").write_text(TYPES)
    editor.change_disk("my types.yaml", lsp.FileChangeType.Created)
    editor.diagnostics("service.yaml", [])


@pytest.mark.parametrize(
    ("broken", "code"), [(TYPES.replace("Root", "Rot"), "unknown-type"), (TYPES + "  ]\n", "yaml-syntax")]
)
def test_an_error_in_another_file_is_shown_at_the_import(editor, broken, code):
    (editor.folder / "my types.yaml").write_text(broken)
    editor.type("service.yaml", SERVICE)
    [found] = editor.diagnostics("service.yaml")
    assert (found.code, editor.text_in("service.yaml", found.range)) == (code, "my types.yaml")
    assert found.related_information[0].location.uri == editor.uri("my types.yaml")
    editor.type("my types.yaml", broken)
    assert [found.code for found in editor.diagnostics("my types.yaml")] == [code]


def test_a_missing_artifact_is_reported_until_it_is_made(editor):
    node = "    vm: {type: Compute, interfaces: {Standard: {operations: {create: make.sh}}}}\n"
    editor.type("service.yaml", V13 + "topology_template:\n  node_templates:\n" + node)
    editor.diagnostics("service.yaml", ["missing-artifact"])
    (editor.folder / "make.sh").touch()
    editor.change_disk("make.sh", lsp.FileChangeType.Created)
    editor.diagnostics("service.yaml", [])


def test_a_file_with_no_version_is_served_through_the_file_that_imports_it(editor):
    types = TYPES.removeprefix(V13)
    editor.type("service.yaml", SERVICE)
    editor.type("my types.yaml", types)
    editor.diagnostics("my types.yaml", ["missing-version"])
    position = editor.type("my types.yaml", types + "    prop‸\n    version: 1.0\n")
    assert "properties" in [item.label for item in editor.completions("my types.yaml", position)]


def test_closing_a_file_clears_its_diagnostics(editor):
    editor.type("service.yaml", SERVICE)
    editor.diagnostics("service.yaml", ["import-failed"])
    editor.close("service.yaml")
    editor.diagnostics("service.yaml", [])


def test_a_document_that_is_no_file_hides_none(editor):
    (editor.folder / "my types.yaml").write_text(TYPES)
    old_revision = editor.uri("my types.yaml").replace("file:", "git:")
    editor.type(old_revision, V13 + "node_typs: {}\n")
    editor.type("service.yaml", SERVICE)
    assert editor.diagnostics("service.yaml") == []
    assert [found.code for found in editor.diagnostics(old_revision)] == ["misspelt-keyname"]


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: v1\nkind: Pod\nspec:\n  ‸\n",
        "imports:\n  - ‸other.yaml\n",
        "a: [‸\n{{ .Values }}\n",
        "kind: ConfigMap\ndata:\n  service: |\n    tosca_definitions_version: ‸tosca_2_0\n",
    ],
)
def test_other_yaml_is_left_alone(editor, text):
    position = editor.type("other.yaml", text)
    editor.type("service.yaml", V13)
    editor.diagnostics("service.yaml")
    assert editor.uri("other.yaml") not in editor.published
    assert editor.completions("other.yaml", position) == []
    assert not (editor.hover("other.yaml", position) or editor.outline("other.yaml") or editor.hints("other.yaml"))


def test_a_file_that_stops_being_tosca_loses_its_diagnostics(editor):
    editor.type("service.yaml", SERVICE)
    editor.diagnostics("service.yaml", ["import-failed"])
    editor.type("service.yaml", "kind: Pod\n")
    assert editor.diagnostics("service.yaml") == []


def test_a_library_may_use_the_types_of_the_open_file_that_imports_it(editor):
    position = editor.type(
        "my types.yaml", TYPES.replace("tosca.nodes.Root", "Ba‸se") + "  Unused: {derived_from: Nope}\n"
    )
    editor.diagnostics("my types.yaml", ["unknown-type", "unknown-type"])
    editor.type("service.yaml", SERVICE + "node_types:\n  Base: {derived_from: tosca.nodes.Root}\n")
    editor.diagnostics("my types.yaml", ["unknown-type", "type-not-imported"])
    assert editor.definition("my types.yaml", position).uri == editor.uri("service.yaml")


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("a, b", "a b"),
        ("x: y", "x y"),
        ("it's", "'its'"),
        ('say "a', '"say a"'),
        ("web #1", "web 1"),
        ("*store", "store"),
    ],
)
def test_a_fix_or_completion_writes_a_name_as_yaml_needs_it(editor, name, typed):
    text = V13 + f"topology_template:\n  node_templates:\n    {json.dumps(name)}: {{type: Compute}}\n"
    text += "    app: {type: SoftwareComponent, requirements: [host: TARGET]}\n"
    editor.type("a.yaml", text.replace("TARGET", typed))
    [fix] = editor.fixes("a.yaml", editor.diagnostics("a.yaml")[0].range)
    editor.type("a.yaml", editor.edited("a.yaml", fix.edit.changes[editor.uri("a.yaml")][0]))
    assert editor.diagnostics("a.yaml") == []
    for begun in ("‸", "'‸'", '"‸"'):
        first, *_ = editor.completions("a.yaml", editor.type("a.yaml", text.replace("TARGET", begun)))
        editor.type("a.yaml", editor.edited("a.yaml", first.text_edit))
        assert (first.label, editor.diagnostics("a.yaml")) == (name, [])
