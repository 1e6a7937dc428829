"""SARIF, GitHub annotations and the pre-commit hook."""

import json
import re
import shlex
import zipfile
from pathlib import Path, PureWindowsPath

import pytest
import yaml

import tosca_potentials as tp
from tosca_potentials.export import report_ci

ROOT = Path(__file__).parents[2]
WRONG = """
    tosca_definitions_version: tosca_simple_yaml_1_3
    topology_template:
      node_templates:
        "100%\\n::error::{a}[b](c)":
          type: SoftwareComponent
        web: {type: Root, colour: red}
"""


def test_sarif(cli, write, tmp_path):
    write("my dir/a,b.yaml", WRONG)
    done = cli("validate", tmp_path / "my dir/a,b.yaml", "-o", "found.sarif")
    log = json.loads((tmp_path / "found.sarif").read_text())
    assert (done.returncode, log["version"]) == (1, "2.1.0")
    (run,) = log["runs"]
    found = {each["ruleId"]: each for each in run["results"]}
    assert {code: each["level"] for code, each in found.items()} == {
        "unsatisfied-requirement": "error",
        "vendor-keyname": "warning",
    }
    assert all(run["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] == code for code, each in found.items())
    error = found["unsatisfied-requirement"]
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20dir/a%2Cb.yaml"},
        "region": {"startLine": 4, "startColumn": 5, "endLine": 4, "endColumn": 31},
    }
    assert "{{a}}\\[b\\](c)" in error["message"]["text"]
    assert "\nno template of type" in error["message"]["text"]
    assert all(rule["help"]["text"] for rule in run["tool"]["driver"]["rules"])


def test_what_has_no_file_of_its_own_is_placed_on_the_entry_or_the_archive(cli, write, tmp_path):
    write("a.yaml", "tosca_definitions_version: tosca_2_0\nservice_template: {node_templates: {}}")
    with zipfile.ZipFile(tmp_path / "B.CSAR", "w") as archive:
        archive.write(write("b.yaml", WRONG), "b.yaml")
    lines = cli("validate", "a.yaml", "-i", "port=1", "--format", "github").stdout
    assert lines.startswith("::error file=a.yaml,line=1,col=1,title=unknown-input::<input port>:1:1: ")
    lines = cli("validate", "B.CSAR", "--format", "github").stdout
    assert "::error file=B.CSAR,line=1,col=1,title=unsatisfied-requirement::b.yaml:4:5: " in lines


@pytest.mark.parametrize(
    ("file", "shown", "uri"),
    [
        (r"c:\Repo\my types\a.yaml", "my types/a.yaml", "my%20types/a.yaml"),
        (r".\types\a.yaml", "types/a.yaml", "types/a.yaml"),
        (r"D:\other\a.yaml", "D%3A/other/a.yaml", "file:///D:/other/a.yaml"),
    ],
)
def test_windows_paths_are_spelt_as_in_the_repository(monkeypatch, file, shown, uri):
    report = tp.Report((tp.FileReport(file, (tp.Diagnostic("error", "cycle", "a cycle", file, 1, 1),)),))
    with monkeypatch.context() as windows:
        windows.setattr(report_ci, "PurePath", PureWindowsPath)
        windows.setattr("os.getcwd", lambda: r"C:\repo")
        commands, sarif = report_ci.github_commands(report), json.loads(tp.to_sarif(report))
    assert commands.startswith(f"::error file={shown},")
    assert sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri


def test_sarif_of_a_valid_file_has_no_results():
    log = json.loads(tp.to_sarif(tp.validate(ROOT / "service_templates/multi-tier-2.0.yaml")))
    assert log["runs"][0]["results"] == []


def test_github_gets_one_command_for_each_diagnostic_whatever_names_hold(cli, write):
    write("a,b.yaml", WRONG)
    done = cli("validate", "a,b.yaml", "./a,b.yaml", "--format", "github")
    error, warning = done.stdout.splitlines()
    assert done.returncode == 1
    assert error.startswith("::error file=a%2Cb.yaml,line=4,col=5,title=unsatisfied-requirement::nothing satisfies")
    assert "'100%25\\n::error::{a}[b](c)'%0Ano template" in error
    assert warning.startswith("::warning file=a%2Cb.yaml,line=6,")


def test_the_pre_commit_hook_validates_the_files_that_it_matches(cli, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["a.yaml", "b/c.yml", "d.csar", "e.py", ".github/workflows/ci.yml", ".pre-commit-config.yaml"]
    assert [each for each in names if re.search(hook["files"], each) and not re.search(hook["exclude"], each)] == names[
        :3
    ]
    program, *arguments = shlex.split(hook["entry"])
    assert program == "tosca-potentials"
    assert cli(*arguments, write("a.yaml", WRONG)).returncode == 1
    assert cli(*arguments, ROOT / "service_templates/multi-tier-2.0.yaml").returncode == 0


def test_the_pre_commit_hook_passes_over_yaml_that_is_not_tosca(cli, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"])
    other = write("pods.yaml", "kind: Pod\n---\nkind: {{ kind }}\n")
    assert cli(*arguments, other).returncode == 0
    assert cli("validate", other).returncode == 1
    for mistaken in write("no-version.yaml", "topology_template: {}"), "absent.yaml":
        result = cli(*arguments, other, mistaken)
        assert result.returncode == 1
        assert "pods.yaml" not in result.stdout
