"""Options that every command shares."""

import json
import re

import pytest

from tests.conftest import ROOT
from tosca_potentials.api.options import flags
from tosca_potentials.cli.main import COMMANDS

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
    return sorted((record["file"], record["severity"], record["code"]) for record in report["files"][0]["diagnostics"])


def test_ignored_files_lose_their_departures_and_keep_their_mistakes(cli, write):
    assert ("vendor/types.yaml", "warning", "loose-boolean") in found(cli)
    assert found(cli, "--ignore-files", "vendor/*") == [("service.yaml", "warning", "quoted-value")]
    assert found(cli, "--ignore-files", "vendor/*", "--strict") == [("service.yaml", "error", "quoted-value")]
    write("vendor/types.yaml", TYPES.replace("required: no", "default: []"))
    assert found(cli, "--ignore-files", "*") == [("vendor/types.yaml", "error", "wrong-type")]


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


@pytest.mark.parametrize("command", [["plan", "-i", "copies=1"], ["check", "state.json"], ["eval"]], ids=" ".join)
def test_ignored_files_also_lose_the_warnings_that_arise_after_loading(command, cli, write):
    write(
        "service.yaml",
        """
        tosca_definitions_version: tosca_simple_yaml_1_3
        topology_template:
          inputs:
            copies: {type: integer}
          node_templates:
            c: {type: Root, count: {get_input: copies}}
            a: {type: Root, requirements: [dependency: b]}
            b: {type: Root, requirements: [dependency: a]}
          outputs:
            id: {value: {get_attribute: [a, tosca_id]}}
        """,
    )
    write("state.json", cli("plan", "service.yaml", "-i", "copies=1", "--format", "json").stdout)
    name, *rest = command
    loud, quiet = (cli(name, "service.yaml", *rest, "--ignore-files", pattern) for pattern in ("other/*", "*"))
    assert "warning[" in loud.stdout + loud.stderr
    assert (quiet.returncode, "warning[" in quiet.stdout + quiet.stderr) == (0, False)


def test_every_shared_keyword_of_the_library_is_a_documented_option(cli):
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    help_text = cli("plan", "--help").stdout + cli("validate", "--help").stdout
    for keyword, flag in flags().items():
        long_name = re.search(r"--[\w-]+", flag.spelling)[0]
        assert long_name in help_text and long_name in manual
        assert f"`{keyword}`" in manual


def test_an_option_is_never_taken_as_the_value_of_another(cli, tmp_path):
    done = cli("validate", "service.yaml", "-o", "--strict")
    assert (done.returncode, "'-o' requires an argument" in done.stderr) == (2, True)
    assert cli("validate", "service.yaml", "-o=report.json").returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.json", "service.yaml", "vendor"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_a_summary_and_examples(cli, command):
    assert re.search(rf"\n  {command} +\w", cli("--help").stdout)
    assert f"\n  tosca-potentials {command}" in cli(command, "-h").stdout.partition("examples:")[2]


def test_a_small_validate_loads_no_library_that_it_does_not_need(cli):
    done = cli("validate", "service.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pydantic", "rich", "urllib3", "numpy", "networkx", "jsonschema", "zipfile", "tarfile"}
