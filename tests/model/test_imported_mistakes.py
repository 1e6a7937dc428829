"""Which mistakes of imported files count, and the order in which they are shown."""

import pytest

import tosca_potentials as tp

VERSION_2 = "tosca_definitions_version: tosca_2_0\n"
VERSION_1 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
TYPES = """
data_types:
  Account: {properties: {key: {type: Kye}}}
  Contact: {properties: {key: {type: Kye, required: false}}}
capability_types:
  Queue: {valid_source_node_types: [Shpo]}
relationship_types:
  Uses: {}
node_types:
  Broker: {capabilities: {queue: Queue}}
  Shop: {requirements: [{orders: {capability: Queue, relationship: Uses, count_range: [1, 1]}}]}
"""


@pytest.mark.parametrize(
    ("inputs", "nodes", "undefined"),
    [
        ("", "", []),
        ("contact: {type: Contact}", "", []),
        ("account: {type: Account}", "", ["Kye"]),
        ("accounts: {type: list, entry_schema: Account}", "", ["Kye"]),
        ("", "shop: {type: Shop}", ["Shpo"]),
    ],
)
def test_an_undefined_type_counts_if_an_input_or_a_requirement_fails_for_it(write, inputs, nodes, undefined):
    write("types.yaml", VERSION_2 + TYPES)
    body = f"{{inputs: {{{inputs}}}, node_templates: {{broker: {{type: Broker}}, {nodes}}}}}"
    service = write("service.yaml", f"{VERSION_2}imports: [types.yaml]\nservice_template: {body}\n")
    errors = tp.validate(service, allow_dangling=True).errors
    assert [error.message.split("'")[1] for error in errors] == undefined


@pytest.mark.parametrize(("namespace_of_part", "is_valid"), [("", False), ("urn:shop", False), ("urn:vendor", True)])
def test_a_1_x_file_with_a_namespace_stands_for_its_parts(write, namespace_of_part, is_valid):
    declaration = f"namespace: {namespace_of_part}\n" if namespace_of_part else ""
    write("part.yaml", f"{VERSION_1}{declaration}node_types: {{Till: {{derived_from: Missing}}}}\n")
    own = "namespace: urn:shop\nimports: [part.yaml]\nnode_types: {Shop: {derived_from: tosca.nodes.Root}}\n"
    assert tp.validate(write("profile.yaml", VERSION_1 + own)).valid is is_valid


def test_missing_scripts_are_reported_in_the_order_of_the_templates(write):
    names = [f"part{number}" for number in range(12)]
    for name in names:
        body = f"{{derived_from: tosca.nodes.Root, interfaces: {{Standard: {{operations: {{create: {name}.sh}}}}}}}}"
        write(f"{name}.yaml", f"{VERSION_1}node_types: {{{name}: {body}}}\n")
    imports = ", ".join(f"{name}.yaml" for name in names)
    nodes = ", ".join(f"{name}: {{type: {name}}}" for name in names)
    service = write(
        "service.yaml", f"{VERSION_1}imports: [{imports}]\ntopology_template: {{node_templates: {{{nodes}}}}}"
    )
    messages = [warning.message for warning in tp.validate(service).diagnostics]
    assert messages == [f"there is no file '{name}.sh'" for name in names]


def test_the_query_of_a_repository_follows_the_path_of_an_import(write, tmp_path):
    write("copy/types.yaml", VERSION_2)
    text = "repositories: {shop: 'https://example.org/?ref=main'}\nimports: [{url: types.yaml, repository: shop}]\n"
    report = tp.validate(write("service.yaml", VERSION_2 + text), map_url={"https://example.org": tmp_path / "copy"})
    assert report.diagnostics == ()


def test_a_type_name_of_1_3_is_answered_with_its_name_in_the_imported_profile(write):
    text = (
        "imports: [{profile: 'org.oasis-open.simple:2.0'}]\nnode_types: {Server: {derived_from: tosca.nodes.Compute}}"
    )
    [error] = tp.validate(write("types.yaml", VERSION_2 + text)).errors
    assert error.suggestion.text == "Compute"
