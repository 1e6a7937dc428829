"""The OASIS suites and the corpus of real templates. Each verdict is held to a table."""

import csv
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pytest

import tosca_potentials as tp

TABLES = Path(__file__).parent


def read_table(corpus, name):
    """The rows of a suite's table, and the local copies of URLs that their notes name."""
    table = (corpus / f"{name}.tsv").read_text(encoding="utf-8")
    mapped = {prefix: corpus / folder for prefix, folder in re.findall(r"map (http\S+)=([^\s;]+)", table)}
    return list(csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE, restval="")), mapped


def needs_network(row):
    return "network" in row["note"].split("; ") and "map http" not in row["note"]


def suite_reports(corpus, suite):
    """Each row with its report. Grammar is judged apart from satisfiability, and strictly but for disputed files."""
    rows, mapped = read_table(corpus, suite)
    batches = defaultdict(list)
    for row in rows:
        first_folder, slash, _ = row["path"].partition("/")
        strict = not (row["expect"] == "accept" and "disputed" in row["note"])
        batches[Path(suite, first_folder if slash else ""), strict].append(row)
    for (folder, strict), batch in batches.items():
        paths = [f"{suite}/{row['path']}" for row in batch]
        report = tp.validate(*paths, strict=strict, allow_dangling=True, profile_paths=folder, map_url=mapped)
        yield from zip(batch, report.files, strict=True)


@pytest.mark.parametrize("suite", ["oasis-2.0", "oasis-1.0"])
def test_oasis_suites(shared, suite, golden, monkeypatch):
    monkeypatch.chdir(shared / "corpus")
    agreed, total, lines = Counter(), Counter(), []
    for row, report in suite_reports(shared / "corpus", suite):
        if needs_network(row) and "disputed" not in row["note"]:
            continue
        kind = "disputed" if "disputed" in row["note"] else row["expect"]
        verdict = "accept" if report.valid else "reject"
        total[kind] += 1
        if verdict == row["expect"]:
            agreed[kind] += 1
        else:
            reason = next((found.message for found in report.diagnostics if found.severity == "error"), "")
            lines.append(f"{verdict} ({kind}) {row['path']}: {reason}\n")
    counts = [f"{kind} {agreed[kind]}/{total[kind]}" for kind in ("accept", "reject", "disputed") if total[kind]]
    # An internal error would have been raised, as the tests set TOSCA_POTENTIALS_DEBUG.
    golden(TABLES / f"{suite}.txt", f"{''.join(lines)}{suite}: {', '.join(counts)}, 0 crashes\n")
    assert (agreed["accept"], agreed["reject"]) == (total["accept"], total["reject"])


@cache
def field_rows(corpus):
    rows, mapped = read_table(corpus, "field")
    return mapped, {row["path"]: row["expect"] for row in rows if not needs_network(row)}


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
            errors = [found for found in file.diagnostics if found.severity == "error"]
            assert errors or expected[file.path] != "reject", file.path
            if errors and expected[file.path] == "accept":
                first = errors[0]
                lines.append(f"{file.path}\t{Path(first.file).name}:{first.line}\t{first.code}\t{first.message}\n")
    golden(TABLES / "field-refusals.tsv", "".join(["file\tplace\tcode\treason\n", *lines]))
    assert len(lines) <= 0.25 * sum(verdict == "accept" for verdict in expected.values())
