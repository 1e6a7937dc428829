"""The OASIS suites, the example cases and the corpus of real templates. Each verdict is held to a table."""

import csv
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

import tosca_potentials as tp

TABLES = Path(__file__).parent


def run_tool(shared, name, *arguments):
    command = Path(sys.executable).with_name("tosca-potentials")
    environment = os.environ | {"TOSCA_POTENTIALS": str(command)}
    done = subprocess.run(
        [sys.executable, shared / "tools" / name, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("folder", ["potentials", "reported", "planning"])
def test_cases(shared, folder):
    assert run_tool(shared, "run_cases.py", shared / "cases" / folder).endswith(" 0 failed\n")


@pytest.mark.parametrize("suite", ["oasis-2.0", "oasis-1.0"])
def test_oasis_suites(shared, suite, golden):
    golden(TABLES / f"{suite}.txt", run_tool(shared, "run_corpus.py", suite))


@cache
def field_rows(corpus):
    table = (corpus / "field.tsv").read_text(encoding="utf-8")
    mapped = {prefix: corpus / folder for prefix, folder in re.findall(r"map (http\S+)=([^\s;]+)", table)}
    rows = csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    reachable = (row for row in rows if "network" not in row["note"].split("; ") or "map http" in row["note"])
    return mapped, {row["path"]: row["expect"] for row in reachable}


def load_options(corpus, path):
    return {"map_url": field_rows(corpus)[0], "profile_paths": corpus / "field" / path.split("/")[0]}


def test_real_templates_are_refused_only_for_the_listed_reasons(shared, golden, monkeypatch):
    corpus = shared / "corpus"
    monkeypatch.chdir(corpus / "field")
    expected = field_rows(corpus)[1]
    lines = []
    for project in dict.fromkeys(path.split("/")[0] for path in expected):
        paths = [path for path in expected if path.startswith(f"{project}/")]
        for file in tp.validate(*paths, allow_dangling=True, **load_options(corpus, project)).files:
            errors = [each for each in file.diagnostics if each.severity == "error"]
            assert errors or expected[file.path] != "reject", file.path
            if errors and expected[file.path] == "accept":
                first = errors[0]
                lines.append(f"{file.path}\t{Path(first.file).name}:{first.line}\t{first.code}\t{first.message}\n")
    golden(TABLES / "field-refusals.tsv", "".join(["file\tplace\tcode\treason\n", *lines]))
    assert len(lines) <= 0.25 * sum(each == "accept" for each in expected.values())
