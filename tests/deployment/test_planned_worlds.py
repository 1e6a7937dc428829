"""Between any two plans of the planner's random designs, with inventories and offers, the steps lead from one to the other."""

import os
from contextlib import suppress
from itertools import count, permutations
from random import Random

import pytest

import tosca_potentials as tp
from tests.planning.worlds import random_world


def own_instances(plan):
    """Those that have a lifecycle: a template that may select stands for another node unless it is created."""
    return {
        step.instance
        for step in tp.Topology(plan.graph, plan).steps()
        if step.operation in ("Standard.create", "acquire")
    }


def first_plan_from(seed, folder):
    """Returns the plan of the first design, from this seed on, that has instances."""
    numbers = count(seed)
    while True:
        graph = random_world(next(numbers)).load(folder)
        with suppress(tp.InvalidTemplate):
            if graph is not None and (plan := tp.plan(graph, runners_up=2, time_limit=2)).instances:
                return graph, plan


@pytest.mark.parametrize("seed", range(0, 10 * int(os.environ.get("REPLAN_SEEDS", "8")), 10))
def test_the_steps_end_in_the_new_plan(seed, tmp_path):
    graph, first = first_plan_from(seed, tmp_path)
    topology = tp.Topology(graph, first)
    assert not tp.Topology(graph, first, previous=first).steps()
    assert own_instances(first) == {
        step.instance for step in topology.steps(undeploy=True) if step.operation in ("Standard.delete", "release")
    }
    plans = [tp.Topology(graph, plan).to_plan() for plan in (first, *first.runners_up)]
    pairs = list(permutations(plans, 2))
    replan = tp.plan(graph, previous=first, exclude=[Random(seed).choice(list(first.instances))], time_limit=2)
    for old, new in [*pairs, (first, replan)] if replan.has_topology else pairs:
        steps = tp.Topology(graph, new, previous=old).steps()
        made = {step.instance for step in steps if step.operation in ("Standard.create", "acquire")}
        ended = {step.instance for step in steps if step.operation in ("Standard.delete", "release")}
        assert own_instances(new) - own_instances(old) <= made <= own_instances(new)
        assert ended <= own_instances(old) - set(new.excluded)
        if not new.excluded:
            assert (own_instances(old) - ended) | made == own_instances(new)
            assert ended >= made & own_instances(old)
        assert set(steps.downtime) <= made & ended
