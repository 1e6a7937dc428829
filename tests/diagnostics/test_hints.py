"""A newcomer's usual mistakes get a message that says what to write instead."""

import zipfile
from pathlib import Path

import pytest

import tosca_potentials as tp

SERVICE = """\
tosca_definitions_version: tosca_2_0
capability_types:
  Host: {properties: {cpus: {type: integer, default: 4}}}
node_types:
  Server:
    properties: {zone: {type: string, default: edge, validation: {$valid_values: [$value, [edge, core]]}}}
    capabilities: {host: Host}
  App: {requirements: [host: Host]}
policy_types:
  Backup: {}
service_template:
  inputs:
    site: {type: string, default: edge}
  node_templates:
    server:
      type: Server
      properties: {zone: {$get_input: site}}
    app:
      type: App
      requirements:
        - host: server
  policies:
    - nightly: {type: Backup, targets: [server]}
"""


def said(text, **options):
    [error] = tp.validate(tp.Text(text), **options).errors
    return "\n".join([error.message, *error.notes])


def with_filter(path):
    return f"host: {{node_filter: {{$equal: [{{$get_property: {path}}}, 4]}}}}"


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("host: server", with_filter("[SELF, zone]"), "[SELF, TARGET, zone]"),
        ("host: server", with_filter("[SELF, TARGET, cpus]"), "write [SELF, CAPABILITY, cpus]"),
        ("host: server", "host: acme/small", "pick it with a 'node_filter'"),
        ("targets: [server]", "targets: [acme/small]", "go in the inventory's own file"),
        ("{$get_input: site}", "{$get_property: [SELF, cpus]}", "its capability 'host' has one"),
        ("{$get_input: site}", "{$get_input: region}", "the only input is 'site'"),
        ("type: Backup", "type: p:Separate", 'import {profile: "potentials:1.0", namespace: p}'),
        ("type: App", "type: WebServer", 'import {profile: "org.oasis-open.simple:2.0"}'),
    ],
)
def test_the_way_out_is_named(right, wrong, hint):
    assert hint in said(SERVICE.replace(right, wrong))


def test_a_hidden_input_says_how_to_see_it():
    assert "--show-inputs" in said(SERVICE, inputs={"site": "Edge"})
    assert "--show-inputs" not in said(SERVICE, inputs={"site": "Edge"}, show_inputs=True)


@pytest.mark.parametrize(("name", "is_in_profile"), [("size", True), ("bitrate", False)])
def test_a_scalar_type_of_1_x_says_how_2_0_gets_it(name, is_in_profile):
    text = SERVICE.replace("{cpus:", f"{{most: {{type: scalar-unit.{name}, required: false}}, cpus:")
    [warning] = tp.validate(tp.Text(text)).diagnostics
    assert "derived_from: scalar" in warning.message
    assert ("org.oasis-open.simple:2.0" in warning.message) == is_in_profile


@pytest.mark.parametrize(
    ("plain", "pasted", "line"),
    [
        ("      type: Server", "      type:\xa0Server", 16),
        ("      type: Server", "\xa0\xa0\xa0\xa0\xa0\xa0type: Server", 16),
        ("      type: Server", "     \xa0type: Server", 16),
        ("- host: server", "-\xa0host: server", 21),
        ("- host: server", "- host:\xa0server", 21),
    ],
)
def test_a_no_break_space_is_named_on_its_line(plain, pasted, line):
    found = tp.validate(tp.Text(SERVICE.replace(plain, pasted))).diagnostics
    assert line in [each.line for each in found if "no-break space" in " ".join([each.message, *each.notes])]


def test_a_mapped_url_names_the_file_that_was_tried(tmp_path):
    text = "tosca_definitions_version: tosca_2_0\nimports: [https://types.example/v1/base.yaml]\n"
    assert str(tmp_path / "v1/base.yaml") in said(text, map_url={"https://types.example/": tmp_path})


def test_a_csar_with_no_entry_names_the_folder_that_was_searched(tmp_path):
    with zipfile.ZipFile(tmp_path / "package.zip", "w") as archive:
        archive.writestr("Definitions/a.yaml", SERVICE)
        archive.writestr("Definitions/b.yaml", SERVICE)
    [error] = tp.validate(tmp_path / "package.zip").errors
    assert "its only folder, 'Definitions/', has 'a.yaml' and 'b.yaml'" in error.message


def test_a_picture_of_a_substituted_node_calls_it_that_and_gives_the_types_of_its_parts():
    folder = Path(__file__).parents[2] / "service_templates/substitution"
    graph = tp.load(folder / "service.yaml", catalog=folder / "catalog")
    plan = tp.plan(graph)
    dot = tp.to_dot(plan)
    [offer] = [each for each in graph.offers if each.name == plan.instances["db_0"].substitution]
    assert "a substituted node, and its parts" in dot
    assert f">{offer.analysis.service.nodes['primary'].type.name}<" in dot.partition("db_0/primary_0")[2][:200]


def test_a_misspelt_function_is_found_in_a_clause_that_no_value_meets():
    library = "tosca_definitions_version: tosca_2_0\ndata_types:\n  Port: {derived_from: integer, validation: {$less_then: [$value, 9]}}"
    [warning] = tp.validate(tp.Text(library)).warnings
    assert "did you mean '$less_than'" in warning.message
    assert not tp.validate(tp.Text(library + "\nfunctions: {less_then: {signatures: [result: boolean]}}")).diagnostics


def test_a_known_entry_decides_a_list_that_has_unknown_ones():
    wanted = (
        "host: {node_filter: {$valid_values: [{$get_property: [SELF, TARGET, zone]}, [{$get_input: other}, edge]]}}"
    )
    text = SERVICE.replace("host: server", wanted).replace("  inputs:\n", "  inputs:\n    other: {type: string}\n")
    [potential] = tp.load(tp.Text(text)).nodes["app"].requirements["host"].potentials
    assert not potential.conditional
