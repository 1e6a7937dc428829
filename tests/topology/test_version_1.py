"""The plans in version-1/ were written by the release that had version 1 of the format. Never rewrite them."""

import json
from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parent / "version-1"


@pytest.fixture(scope="module")
def graph():
    return tp.load(FOLDER / "service.yaml", inventory=FOLDER / "site.yaml", catalog=FOLDER / "catalog")


@pytest.mark.parametrize(("name", "previous"), [("first.json", None), ("after-failures.json", FOLDER / "first.json")])
def test_a_plan_opens_whole_and_passes_check_before_and_after_it_is_written_again(graph, name, previous):
    stored, written = json.loads((FOLDER / name).read_text()), tp.to_json(tp.read_plan(FOLDER / name))
    assert stored["version"] == 1
    assert json.loads(written) == stored | {"version": 2, "scored_by_version": 1, "unmade": []}
    for plan in (FOLDER / name, tp.Text(written)):
        assert tp.check(graph, plan, previous=previous).errors == ()


def test_only_version_2_is_held_to_the_new_objective(graph):
    stored = json.loads((FOLDER / "first.json").read_text())
    del stored["version"]
    (error,) = tp.check(graph, tp.Text(json.dumps(stored))).errors
    assert "states 3 for the objective 'broken_rules', but it comes to 6" in error.message
