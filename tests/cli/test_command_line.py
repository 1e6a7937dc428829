"""Options that every command shares."""

import json

import pytest

SERVICE = """
    tosca_definitions_version: tosca_simple_yaml_1_3
    imports: [vendor/types.yaml]
    topology_template:
      node_templates:
        server:
          type: Server
          capabilities:
            host: {properties: {num_cpus: "2"}}
"""
TYPES = """
    tosca_definitions_version: tosca_simple_yaml_1_3
    node_types:
      Server:
        derived_from: Compute
        properties:
          zone: {type: string, required: no}
"""


@pytest.fixture(autouse=True)
def service(write):
    write("vendor/types.yaml", TYPES)
    return write("service.yaml", SERVICE)


def found(cli, *options):
    report = json.loads(cli("validate", "service.yaml", "--format", "json", *options).stdout)
    return sorted((each["file"], each["severity"], each["code"]) for each in report["files"][0]["diagnostics"])


def test_ignored_files_lose_their_departures_and_keep_their_mistakes(cli, write):
    assert ("vendor/types.yaml", "warning", "loose-boolean") in found(cli)
    assert found(cli, "--ignore-files", "vendor/*") == [("service.yaml", "warning", "quoted-value")]
    assert found(cli, "--ignore-files", "vendor/*", "--strict") == [("service.yaml", "error", "quoted-value")]
    write("vendor/types.yaml", TYPES.replace("required: no", "default: []"))
    assert found(cli, "--ignore-files", "*") == [("vendor/types.yaml", "error", "wrong-type")]


@pytest.mark.parametrize("command", ["validate", "graph", "plan", "eval"])
def test_the_output_never_replaces_an_input(command, cli, service):
    before = service.read_bytes()
    done = cli(command, "service.yaml", "-o", "./service.yaml")
    assert (done.returncode, "would overwrite" in done.stderr, service.read_bytes()) == (2, True, before)


@pytest.mark.parametrize("name", ["plan.yaml", "plan.state"])
def test_a_stored_plan_stays_readable_under_any_name(name, cli):
    assert cli("plan", "service.yaml", "-o", name, *["--format", "json"] * name.endswith("state")).returncode == 0
    assert cli("plan", "service.yaml", "--previous", name, "-o", name).returncode == 0
    assert cli("plan", "service.yaml", "--previous", name, "-o", name, "--format", "text").returncode == 2
    assert cli("check", "service.yaml", name).returncode == 0


def test_an_unreadable_inventory_is_the_only_error(cli, write):
    write(
        "service.yaml",
        SERVICE.replace('"2"', "2")
        + "        app: {type: SoftwareComponent, requirements: [host: {directives: [external]}]}\n",
    )
    write("machines.yaml", "tosca_definitions_version: tosca_2_0\nservice_template: {node_templates: [\n")
    assert found(cli, "--inventory", "machines.yaml", "--ignore-files", "*") == [
        ("machines.yaml", "error", "yaml-syntax")
    ]
