"""Runners-up of large plans and of substitutions, and what `check` says of stated figures."""

from pathlib import Path

from attrs import evolve

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy

RELAY = Path(__file__).resolve().parents[3] / "service_templates/relay"


def test_the_runners_up_of_a_large_plan_are_as_good_where_they_can_be():
    nodes = {"a": machine(count=100), "b": machine(count=100), "web": app(2, 500)}
    graph = tp.load(design(nodes, prices=policy("Cost", ["a", "b"], property="price")))
    plan = tp.plan(graph, runners_up=3)
    plans = [plan, *plan.runners_up]
    assert {ranked.status for ranked in plans} == {"optimal"}
    assert len({sum(link.target.startswith("a_") for link in ranked.relationships) for ranked in plans}) == 4


def test_a_further_vm_with_its_ports_is_no_runner_up():
    assert tp.plan(tp.load(RELAY, flavour="pool"), runners_up=2).runners_up == ()


def test_check_looks_inside_the_runners_up():
    graph = tp.load(design({"a": machine(), "b": machine(), "web": app()}))
    plan = tp.plan(graph, runners_up=1)
    assert not tp.check(graph, plan).errors
    spoilt = evolve(plan, runners_up=(evolve(plan.runners_up[0], relationships=()),))
    assert tp.check(graph, spoilt).errors[0].message.startswith("in runner-up 1: requirement 'host' of 'web_0'")


def test_check_adds_up_the_totals():
    graph = tp.load(RELAY, flavour="pool")
    plan = tp.plan(graph)
    assert not tp.check(graph, plan).errors
    (error,) = tp.check(graph, evolve(plan, totals=evolve(plan.totals, vms=99))).errors
    assert (error.code, "99" in error.message) == ("plan-mismatch", True)


def test_a_host_that_could_be_used_has_a_load_of_0():
    plan = tp.plan(tp.load(design({"a": machine(), "b": machine(), "tiny": machine(1), "web": app(2)})))
    assert [(load.instance, load.used) for load in plan.loads] == [("a_0", 2), ("b_0", 0)]
