"""Each input marks its own mistakes with `# ! code`, and the text of the report stands beside it."""

import re
from pathlib import Path

import pytest

import tosca_potentials as tp
from tosca_potentials.diagnostics.codes import KINDS

FOLDER = Path(__file__).parent
CASES = sorted(path.name for path in FOLDER.glob("*.yaml"))


def marked(name):
    lines = (FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [(name, number, code) for number, line in enumerate(lines, 1) for code in line.partition("# ! ")[2].split()]


@pytest.mark.parametrize("name", CASES)
def test_every_mistake_is_reported_once_on_its_line(name, monkeypatch):
    monkeypatch.chdir(FOLDER)
    found = [(each.file, each.line, each.code) for each in tp.validate(name).diagnostics]
    files = {name, *(file for file, _, _ in found)}
    assert sorted(found) == sorted(mark for file in files for mark in marked(file))


@pytest.mark.parametrize("name", CASES)
def test_text_of_the_report(name, cli, golden):
    done = cli("validate", name, "--offline", cwd=FOLDER)
    assert (done.returncode, done.stderr) == (1, "")
    golden((FOLDER / name).with_suffix(".txt"), re.sub(r"  # ! .*", "", done.stdout))


@pytest.mark.parametrize("name", CASES)
def test_strict_turns_every_departure_into_an_error(name):
    warnings = tp.validate(FOLDER / name, strict=True).warnings
    assert all(KINDS[each.code] == "advice" for each in warnings)


def test_ignore_drops_warnings_but_never_errors():
    codes = {
        each.code for each in tp.validate(FOLDER / "values-2.0.yaml", ignore=["quoted-value", "wrong-type"]).diagnostics
    }
    assert "quoted-value" not in codes
    assert "wrong-type" in codes


def test_extensions_pass_in_silence_unless_strict():
    example = Path(__file__).parents[2] / "service_templates/hosting-alternatives.yaml"
    assert tp.validate(example).diagnostics == ()
    assert [each.code for each in tp.validate(example, strict=True).errors] == ["extension"]


def test_unused_mistakes_are_errors_in_their_own_file_and_under_strict():
    for report in (tp.validate(FOLDER / "parts/library.yaml"), tp.validate(FOLDER / "imports-1.3.yaml", strict=True)):
        assert any("'size'" in each.message for each in report.errors)


def test_an_undefined_type_is_an_error_once_a_value_depends_on_it(write):
    write(
        "types.yaml",
        """
        tosca_definitions_version: tosca_2_0
        node_types:
          Holder: {properties: {things: {type: list, entry_schema: Undefined, required: false}}}
        """,
    )
    head = "tosca_definitions_version: tosca_2_0\nimports: [types.yaml]\nservice_template:\n  node_templates:\n"
    unset, is_set = (
        write("a.yaml", head + "    n: {type: Holder}"),
        write("b.yaml", head + "    n: {type: Holder, properties: {things: [1]}}"),
    )
    assert [[each.code for each in file.diagnostics] for file in tp.validate(unset, is_set, unset).files] == [
        ["unused-type-mistakes"],
        ["unknown-type"],
        ["unused-type-mistakes"],
    ]


def test_a_fault_of_ours_costs_only_that_file_its_verdict(monkeypatch):
    from tosca_potentials.api import entry_run

    analyse = entry_run.analyse

    def faulty(module, *arguments, **keywords):
        return 1 / 0 if module.location.name == "first" else analyse(module, *arguments, **keywords)

    monkeypatch.delenv("TOSCA_POTENTIALS_DEBUG")
    monkeypatch.setattr(entry_run, "analyse", faulty)
    text = "tosca_definitions_version: tosca_2_0"
    first, second = tp.validate(tp.Text(text, "first"), tp.Text(text, "second")).files
    assert [each.code for each in first.diagnostics] == ["internal-error"]
    assert second.valid


def test_the_manual_lists_exactly_the_codes():
    page = (Path(__file__).parents[2] / "docs/diagnostics.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == sorted(KINDS)
