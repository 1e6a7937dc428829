"""Which file an import leads to."""

import json
import tracemalloc

import pytest

import tosca_potentials as tp

V2 = "tosca_definitions_version: tosca_2_0\n"
TYPES = V2 + "node_types: {Thing: {}}\n"


def importing(definition):
    return (
        f"{V2}imports: [{json.dumps(definition)}]\nservice_template: {{node_templates: {{thing: {{type: Thing}}}}}}\n"
    )


@pytest.mark.parametrize("saved_as", ["shop types.yaml", "shop%20types.yaml"])
def test_a_relative_url_is_percent_decoded_unless_only_its_very_name_exists(write, saved_as):
    write(saved_as, TYPES)
    assert tp.validate(write("service.yaml", importing("shop%20types.yaml"))).diagnostics == ()


@pytest.mark.parametrize("url", ["file:///C:/my%20types/a.yaml", "file://localhost/C:/my%20types/a.yaml"])
def test_a_file_url_with_a_drive_loses_the_slash_before_it(write, url):
    """Where there are no drives, `C:` is a folder beside the importer."""
    write("C:/my types/a.yaml", TYPES)
    assert tp.validate(write("service.yaml", importing(url))).errors == ()


def test_a_mapped_url_needs_no_file_for_its_query(write, tmp_path):
    write("copy/types.yaml", TYPES)
    service = write("service.yaml", importing("https://example.org/types.yaml?token=a"))
    assert tp.validate(service, map_url={"https://example.org": tmp_path / "copy"}).diagnostics == ()


@pytest.mark.parametrize(
    "text",
    [
        V2 + "profile: shop\nnode_types: {Thing: {}}",
        "# {\r\n---\r\n  tosca_definitions_version: tosca_2_0\r\n  'profile': shop\r\n  node_types: {Thing: {}}",
        '{"tosca_definitions_version": "tosca_2_0", "description": "{ \\" {", "node_types": {"Thing": {}}, "profile": "shop"}',
        "--- {tosca_definitions_version: tosca_2_0, description: it's, profile: shop, node_types: {Thing: {}}}",
    ],
    ids=["block", "indented", "JSON", "flow"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_profile_is_found_beside_its_importer_in_any_style(write, text, encoding):
    write("profile.yaml", text.encode(encoding))
    assert tp.validate(write("service.yaml", importing({"profile": "shop"}))).errors == ()


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_json_file_that_only_imports_a_profile_is_not_parsed_for_its_neighbours(write, indent):
    imports = {"profile": "potentials:1.0"}
    service = write("service.yaml", importing(imports).replace("Thing}}}", "Thing}}}\nnode_types: {Thing: {}}"))
    neighbour = {
        "tosca_definitions_version": "tosca_2_0",
        "service_template": {"node_templates": {f"server{number}": {"type": "Compute"} for number in range(20_000)}},
        "imports": [imports],
    }
    assert tp.validate(service).valid
    size = write("neighbour.yaml", json.dumps(neighbour, indent=indent)).stat().st_size
    tracemalloc.start()
    try:
        assert tp.validate(service).valid
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 12 * size
