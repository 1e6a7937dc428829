"""Small services with the right answers, through the command line. cases/README.md describes expect.json."""

import json
from collections import Counter
from pathlib import Path

import pytest

from tests.running import Case

CASES = Path(__file__).parent / "cases"
EXPECTED = {
    path.parent.relative_to(CASES).as_posix(): json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(CASES.rglob("expect.json"))
}


def cases_with(*keys):
    return pytest.mark.parametrize("name", [name for name, expected in EXPECTED.items() if expected.keys() & keys])


def run(name, command, *arguments):
    return Case(CASES / name).run(command, "service.yaml", *arguments, *EXPECTED[name].get("args", []), "--format=json")


def assert_same(found, expected):
    """Unlike Python's own comparison, it tells true from 1, and allows for rounding."""
    assert isinstance(found, bool) == isinstance(expected, bool)
    assert found == (pytest.approx(expected) if isinstance(expected, float) else expected)


@cases_with("valid")
def test_validate(name):
    expected, done = EXPECTED[name], run(name, "validate")
    diagnostics = done.json["files"][0]["diagnostics"]
    errors = [diagnostic for diagnostic in diagnostics if diagnostic["severity"] == "error"]
    assert done.status == (0 if expected["valid"] else 1), errors
    if "warnings" in expected:
        assert len(diagnostics) - len(errors) == expected["warnings"], diagnostics
    if "error_code" in expected:
        assert expected["error_code"] in [error["code"] for error in errors]
    if "error_line" in expected:
        assert expected["error_line"] in [error["line"] for error in errors]
    said = " ".join(text for error in errors for text in (error["message"], *error["notes"]))
    for word in expected.get("error_mentions", []):
        assert word in said


@cases_with("potentials", "conditional", "properties")
def test_graph(name):
    expected, nodes = EXPECTED[name], run(name, "graph", "--expand").json["nodes"]
    for kind in ("potentials", "conditional"):
        for path, targets in expected.get(kind, {}).items():
            node, requirement = path.rsplit(".", 1)
            potentials = nodes[node]["requirements"].get(requirement, {}).get("potentials", [])
            if kind == "conditional":
                potentials = [potential for potential in potentials if potential["conditional"]]
            assert {f"{potential['node']}.{potential['capability']}" for potential in potentials} == set(targets), path
    for path, value in expected.get("properties", {}).items():
        node, property_name = path.rsplit(".", 1)
        assert_same(nodes[node]["properties"].get(property_name), value)


@cases_with("plan")
def test_plan(name):
    expected = EXPECTED[name]["plan"]
    done = run(name, "plan", *expected.get("args", []))
    plan = done.json
    assert (plan["status"], done.status) == (expected["status"], int(expected["status"] == "infeasible"))
    for word in expected.get("conflict_mentions", []):
        assert word in json.dumps(plan["conflict"])
    if plan["status"] == "infeasible":
        return
    templates = {instance_name: instance["template"] for instance_name, instance in plan["instances"].items()}
    links = plan["relationships"]
    for criterion, value in expected.get("objective", {}).items():
        assert_same(plan["objective"][criterion], value)
    for template, count in expected.get("counts", {}).items():
        assert Counter(templates.values())[template] == count, template
    for path, targets in expected.get("targets", {}).items():
        chosen = [link for link in links if f"{templates[link['source']]}.{link['requirement']}" == path]
        assert sorted({templates[link["target"]] for link in chosen}) == targets, path
    for path, target in expected.get("links", {}).items():
        assert [link["target"] for link in links if f"{link['source']}.{link['requirement']}" == path] == [target]
    if "relationships" in expected:
        assert len(links) == expected["relationships"]
    if "selected" in expected:
        selected = [instance["selected"] for instance in plan["instances"].values() if instance.get("selected")]
        assert sorted(selected) == expected["selected"]


@cases_with("eval")
def test_eval(name):
    for query in EXPECTED[name]["eval"]:
        assert_same(run(name, "eval", query["expression"], *query.get("args", [])).json, query["value"])
