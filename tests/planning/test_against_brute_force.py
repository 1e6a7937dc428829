"""The planner's answers on small random problems equal those of trying everything. PLAN_SEEDS=0:5000 runs more."""

import os
import random
from collections import Counter
from contextlib import suppress

import pytest

import tosca_potentials as tp
from tests.planning.brute_force import BruteForce, TooMany
from tests.planning.worlds import load, random_world

SEEDS = range(*map(int, os.environ.get("PLAN_SEEDS", "0:70").split(":")))


def assert_same_answer(plan, best):
    assert plan.status == ("infeasible" if best is None else "optimal")
    assert best is None or dict(plan.objective) == pytest.approx({name: float(value) for name, value in best.items()})


def assert_minimal(world, conflict):
    """Requirements that the conflict does not list are part of the background, and always hold."""
    listed = {(each.kind, each.name) for each in conflict}

    def is_solvable(statements, background):
        return BruteForce(
            world, lambda *each: each in statements or (each[0] == "requirement" and each not in listed and background)
        ).is_solvable()

    assert listed
    with suppress(TooMany):
        assert not is_solvable(listed, background=True)
    for dropped in listed:
        with suppress(TooMany):
            assert is_solvable(listed - {dropped}, background=False), dropped


def links_of(plan):
    def instance(name):
        return plan.instances[name].template, plan.instances[name].index

    links = [(instance(each.source), each.requirement, instance(each.target)) for each in plan.relationships]
    return links + [
        (instance(each.name), "", instance(each.selected)) for each in plan.instances.values() if each.selected
    ]


def check_first_plan(seed, folder, inventory):
    world = random_world(seed, inventory)
    graph = load(world, folder)
    if graph is None:
        return None
    plan = tp.plan(graph, objective=world.objective)
    assert_same_answer(plan, BruteForce(world).best())
    if plan.status == "infeasible" and not inventory:
        assert_minimal(world, plan.conflict)
    return plan.status


def check_replan(seed, folder, inventory):
    """The previous plan was made for the same templates under other rules, and one of its instances has failed."""
    world, chance = random_world(seed, inventory), random.Random(seed)
    policies, world.policies = world.policies, []
    graph = load(world, folder)
    if graph is None or (before := tp.plan(graph)).status != "optimal":
        return None
    assert tp.plan(graph, previous=before).changes == ((), (), ())
    world.policies, world.objective = policies, chance.choice([[], [], world.objective])
    graph = load(world, folder)
    failed = chance.sample(list(before.instances.values()), min(len(before.instances), chance.randint(0, 1)))
    plan = tp.plan(graph, previous=before, exclude=[each.name for each in failed], objective=world.objective)
    assert_same_answer(
        plan, BruteForce(world, previous=links_of(before), excluded=[each[1:3] for each in failed]).best()
    )
    if plan.status == "optimal":
        again = tp.plan(graph, previous=plan)
        assert (again.changes, again.excluded) == (((), (), ()), plan.excluded)
        assert tp.check(graph, again).valid
    return plan.status


@pytest.mark.parametrize("inventory", [False, True], ids=["created", "selected"])
@pytest.mark.parametrize("check", [check_first_plan, check_replan])
def test_answers_equal_brute_force(check, inventory, tmp_path):
    statuses = Counter()
    for seed in SEEDS:
        try:
            statuses[check(seed, tmp_path, inventory)] += 1
        except TooMany:
            statuses["too large to try"] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert min(statuses["optimal"], statuses["infeasible"]) >= 3, statuses
