"""The plans in version-1/ were written, for the examples, by the release that had version 1 of the format. Never rewrite them."""

from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.planning.test_planning_examples import EXAMPLES, load, load_folder
from tosca_potentials.topology.plans import Changes

STORED = sorted((Path(__file__).parent / "version-1").glob("*.json"))


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_stored_plan_passes_check_and_a_replan_changes_nothing(stored):
    graph = load_folder(stored.stem) if (EXAMPLES / stored.stem).is_dir() else load(stored.stem)
    assert tp.check(graph, stored).errors == ()
    again = tp.plan(graph, previous=stored)
    assert (again.status, again.objective["moves"], again.changes) == ("optimal", 0, Changes())
