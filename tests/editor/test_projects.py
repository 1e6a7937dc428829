"""Several files that depend on each other, through imports and through settings."""

import random

import pytest
from lsprotocol import types as lsp

V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
V20 = "tosca_definitions_version: tosca_2_0\n"
NODES = "topology_template:\n  node_templates:\n"
PROJECT = {
    "service.yaml": V13
    + "imports: [lib/base.yaml, lib/more.yaml]\n"
    + NODES
    + "    app: {type: App}\n  inputs:\n    replicas: {type: integer}\n",
    "lib/base.yaml": V13 + "node_types:\n  Base: {derived_from: tosca.nodes.SoftwareComponent}\n",
    "lib/more.yaml": V13 + "node_types:\n  App: {derived_from: Base}\n",
    "sites/east.yaml": V13 + NODES + "    vm: {type: Compute}\n    agent: {type: SoftwareComponent}\n",
    "inputs.yaml": "replicas: 3\n",
    "policies.yaml": V13
    + "topology_template:\n  policies:\n    - near: {type: tosca.policies.Placement, targets: [app]}\n",
    "profile.yaml": V20 + "profile: acme:1\nnode_types:\n  Thing: {}\n",
    "user.yaml": V20 + "imports: [profile: 'acme:1']\nnode_types:\n  Mine: {derived_from: Thing}\n",
}
SETTINGS = {"inventory": "sites", "inputs_files": "inputs.yaml", "policies": "policies.yaml"}
NOT_IMPORTED = "'Base' is not imported here, but by the importing file"


@pytest.fixture
def project(editor):
    for name, text in PROJECT.items():
        (editor.folder / name).parent.mkdir(exist_ok=True)
        (editor.folder / name).write_text(text)
    editor.configure(SETTINGS)
    return editor


def test_the_settings_of_the_service_make_no_errors_in_its_other_files(project):
    for name, text in PROJECT.items():
        project.type(name, text)
    assert project.settled_diagnostics() == {**{name: [] for name in PROJECT}, "lib/more.yaml": [NOT_IMPORTED]}
    assert [hint.label for hint in project.hints("sites/east.yaml")] == ["host -> vm"]
    project.type("policies.yaml", PROJECT["policies.yaml"].replace("[app]", "[apq]"))
    project.diagnostics("policies.yaml", ["unknown-node"])


def test_a_mistake_in_the_inventory_is_shown_once(project):
    project.type("service.yaml", PROJECT["service.yaml"])
    project.type("sites/east.yaml", PROJECT["sites/east.yaml"].replace("vm: {type: Compute}", "vm: {type: Root}"))
    assert len(project.settled_diagnostics()["sites/east.yaml"]) == 1


@pytest.mark.parametrize("name", [name for name in PROJECT if name not in ("service.yaml", "user.yaml")])
def test_a_used_file_is_emptied_or_broken_and_then_mended(project, name):
    for user in ("service.yaml", "user.yaml", name):
        project.type(user, PROJECT[user])
    clean = project.settled_diagnostics()
    for text in (PROJECT[name] + "[", "", "kind: Pod\n"):
        project.type(name, text)
        assert text == "" or project.settled_diagnostics() != clean
        project.settled_diagnostics()
        project.type(name, PROJECT[name])
        assert project.settled_diagnostics() == clean


def test_after_any_edits_the_diagnostics_are_those_of_a_fresh_start(project):
    rng = random.Random(1)
    for _ in range(40):
        name = rng.choice(list(PROJECT))
        text = PROJECT[name]
        if name in project.texts and rng.random() < 0.2:
            project.close(name)
        else:
            project.type(name, rng.choice([text, text, "", text + "]\n", text[: rng.randrange(len(text))]]))
        kept = project.settled_diagnostics()
        project.configure(SETTINGS)
        assert kept == project.settled_diagnostics(), project.texts


def test_a_half_typed_importer_goes_on_lending_and_following_its_imports(project):
    project.type("lib/more.yaml", PROJECT["lib/more.yaml"])
    project.type("service.yaml", PROJECT["service.yaml"] + "    size: {\n")
    assert project.settled_diagnostics()["lib/more.yaml"] == [NOT_IMPORTED]
    assert [hint.label for hint in project.hints("service.yaml")] == ["host -> east/vm"]
    project.type("lib/base.yaml", PROJECT["lib/base.yaml"].replace("SoftwareComponent", "Root"))
    assert not project.hints("service.yaml")


@pytest.mark.parametrize("keyword", ["inputs_files", "policies", "inventory"])
def test_a_missing_file_of_a_setting_is_reported(project, keyword):
    project.configure({**SETTINGS, keyword: "gone.yaml"})
    project.type("service.yaml", PROJECT["service.yaml"])
    assert "gone.yaml" in project.diagnostics("service.yaml", ["unreadable-file"])[0].message


def test_a_renamed_folder_is_noticed(project):
    project.type("service.yaml", PROJECT["service.yaml"])
    project.diagnostics("service.yaml", [])
    (project.folder / "lib").rename(project.folder / "old")
    project.change_disk("lib", lsp.FileChangeType.Deleted)
    project.diagnostics("service.yaml", ["import-failed", "import-failed"])


def test_references_include_refinements_and_files_in_any_form(editor):
    start = V20 + "imports: [../base.yaml]\n"
    (editor.folder / "users").mkdir()
    (editor.folder / "users/refined.yaml").write_text(
        start + "node_types:\n  Big: {derived_from: Box, properties: {size: {default: 2}}}\n"
        "  Other: {properties: {size: {type: string}}}\n"
        "service_template:\n  node_templates:\n    big: {type: Big, properties: {size: 3}}\n",
        encoding="utf-16",
    )
    (editor.folder / "users/plain.json").write_text(
        '{"tosca_definitions_version": "tosca_2_0", "imports": ["../base.yaml"],\n'
        '"service_template": {"node_templates": {"box": {"type": "Box", "properties": {"size": 1}}}}}'
    )
    position = editor.type("base.yaml", V20 + "node_types:\n  Box: {properties: {si‸ze: {type: integer}}}\n")
    found = [
        (place.uri.rpartition("/")[2], place.range.start.line) for place in editor.references("base.yaml", position)
    ]
    assert sorted(found) == [("base.yaml", 2), ("plain.json", 1), ("refined.yaml", 3), ("refined.yaml", 7)]


def test_the_chosen_flavour_is_not_asked_of_a_substituting_file(editor):
    editor.configure({"flavour": "large"})
    service = V13 + NODES + "    vm: {type: Compute}\n"
    editor.type("service.yaml", service)
    editor.diagnostics("service.yaml", ["unknown-flavour"])
    editor.type("small.yaml", service + "  substitution_mappings: {node_type: tosca.nodes.Root}\n")
    assert editor.diagnostics("small.yaml") == []
