"""In any order that `after` allows, the steps of a replan keep capacity and strict rules, and end in the new plan."""

import os
from dataclasses import replace
from random import Random

import pytest

import tosca_potentials as tp
from tests.deployment.orders import random_order
from tests.deployment.replans import copies_of, random_world

SEEDS = range(int(os.environ.get("REPLAN_SEEDS", "30")))


def simulate(world, steps, before, after, lost, random):
    """Runs the steps on a naive model, and returns the instances that were down for a while."""
    copies = {copy: host for copy, host in copies_of(before).items() if copy[0] not in lost}
    renewed = {step.instance[:-2] for step in steps if step.operation == "Standard.create"}
    started = {(name, "old") for name in (*world.racks, *before) if name not in lost}
    links = {pair for pair in world.needs if set(pair) <= set(before) and pair[0] not in lost}
    links = {((source, "old"), (target, "old")) for source, target in links}
    down = set()

    def newest(name):
        return name, "new" if name in renewed else "old"

    for step in random_order(steps, random):
        name, operation = (step.instance or "")[:-2], step.operation.rpartition(".")[2]
        assert name not in lost or not step.previous
        if operation == "create":
            assert newest(after[name]) in started
            copies[name, "new"] = newest(after[name])
        elif operation == "start":
            started.add((name, "new"))
        elif operation == "stop":
            assert (name, "old") not in copies.values()
            started.remove((name, "old"))
            if name in after and (name, "new") not in started:
                down.add(f"{name}_0")
        elif operation == "delete":
            del copies[name, "old"]
        elif step.relationship and step.relationship.requirement == "dependency":
            target = step.relationship.target[:-2]
            if operation == "add_target":
                assert {newest(name), newest(target)} <= started
                links.add((newest(name), newest(target)))
            elif operation == "remove_target":
                assert (target, "old") in started or target in lost
                links.remove(((name, "old"), (target, "old")))
        assert world.holds(copies), step.id
    assert copies == {newest(name): newest(host) for name, host in after.items()}
    assert links == {
        (newest(source), newest(target)) for source, target in world.needs if {source, target} <= set(after)
    }
    return down


def standing_on(machines, hosts):
    lost = set(machines)
    for name, host in hosts.items():
        if host in lost:
            lost.add(name)
    return lost


@pytest.mark.parametrize("seed", SEEDS)
def test_limits_hold_throughout_and_the_new_plan_is_reached(seed):
    random = Random(seed)
    before = after = None
    while after is None:
        world = random_world(random, is_flat=False)
        excluded = ["metal0"] if random.random() < 0.2 else []
        before = world.random_hosts(random)
        after = before and world.random_hosts(random, before, excluded)
    changed = replace(world, editions={name: 1 for name in world.sizes if random.random() < 0.15})
    old = tp.Topology(world.design(), world.plan(before))
    steps = tp.Topology(changed.design(), changed.plan(after, excluded), previous=old).steps()
    for _ in range(6):
        assert simulate(world, steps, before, after, standing_on(excluded, before), random) <= set(steps.downtime)


@pytest.mark.parametrize("seed", SEEDS)
def test_there_is_downtime_only_where_no_order_of_the_moves_avoids_it(seed):
    random = Random(seed)
    before = after = None
    while after is None:
        world = random_world(random, is_flat=True)
        before = world.random_hosts(random)
        after = before and world.random_hosts(random, before)
    graph = world.design()
    steps = tp.Topology(graph, world.plan(after), previous=world.plan(before)).steps()
    assert simulate(world, steps, before, after, set(), random) <= set(steps.downtime)
    assert (not steps.downtime) == world.can_move_without_downtime(before, after)
