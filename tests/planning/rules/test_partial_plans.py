"""What a partial plan keeps, and the reasons that it gives."""

import json
from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy
from tests.running import run_in_process


def reasons(plan):
    return {entry.instance: entry.reason for entry in plan.unplaced}


def hosts(plan):
    return {link.source: link.target for link in plan.relationships if link.requirement == "host"}


@pytest.mark.parametrize("failed", ["host_0", "host_1", "host_2"])
def test_only_what_stood_on_the_failed_host_is_left_out(failed):
    graph = tp.load(design({"host": machine(count=3), "web": app(4, 6)}))
    first = tp.plan(graph)
    plan = tp.plan(graph, previous=first, exclude=failed, partial=True)
    assert hosts(plan) == {web: host for web, host in hosts(first).items() if host != failed}
    assert (plan.status, plan.bounds) == ("partial", {})


def test_one_that_runs_is_kept_though_two_stranded_ones_would_fit_in_its_place():
    nodes = {"a": machine(), "b": machine(4), "big": app(8), "small": app(2, 2)}
    graph = tp.load(design(nodes))
    plan = tp.plan(graph, previous=tp.plan(graph), exclude="b_0", partial=True)
    assert list(reasons(plan)) == ["small_0", "small_1"]


def test_one_that_runs_is_given_up_where_what_it_needs_cannot_be_placed():
    nodes = {"a": machine(1), "b": machine(), "db": app(8), "web": app(1, uses="db")}
    graph = tp.load(design(nodes))
    plan = tp.plan(graph, previous=tp.plan(graph), exclude="b_0", partial=True)
    assert "none in the plan matches without the excluded 'b_0'" in reasons(plan)["db_0"]
    assert "instances of 'db' are left out too" in reasons(plan)["web_0"]
    assert reasons(plan)["web_0"].startswith("still running, but has to stop; ")
    assert "still running" not in reasons(plan)["db_0"]


def test_the_reason_counts_the_targets_by_what_is_in_the_way():
    nodes = {"kept": machine(), "tiny": machine(4), "open": machine(100), "web": app(5, 2)}
    rules = {"keep": policy("Reserve", ["kept"], **{"for": []}), "apart": policy("Separate", ["web"])}
    with pytest.raises(tp.InvalidTemplate) as refused:
        tp.load(design(nodes | {"huge": app(500)}, **rules))
    found = reasons(tp.plan(refused.value.graph, partial=True))
    assert "none in the plan matches" in found["huge_0"]
    assert found["web_1"] == "'host' needs a target; 2 in the plan match: 1 ruled out by 'keep', 1 ruled out by 'apart'"


def test_the_reason_names_the_budget_that_allows_no_further_host():
    rules = {"elastic": policy("Scale", ["host"], max=9), "quota": policy("Budget", ["host"], max=2, property="price")}
    plan = tp.plan(tp.load(design({"host": machine(), "web": app(5, 3)}, **rules)), partial=True)
    assert "'quota' allows a total 'price' of 2" in reasons(plan)["web_2"]


def test_a_large_plan_leaves_out_the_bulkiest():
    nodes = {"host": machine(count=100), "big": app(8, 100), "small": app(1, 400)}
    plan = tp.plan(tp.load(design(nodes)), partial=True)
    assert (plan.counts["small"], plan.counts["big"]) == (400, 50)


def test_a_substituted_instance_is_not_taken_down_whole_for_one_stranded_part():
    server = {"type": "Compute", "occurrences": [4, 4]}
    server["capabilities"] = {"host": {"properties": {"num_cpus": 32, "mem_size": "64 GB"}}}
    rack = {
        "tosca_definitions_version": "tosca_simple_yaml_1_3",
        "topology_template": {"node_templates": {"s": server}},
    }
    relay = Path(__file__).parents[3] / "service_templates/relay"
    graph = tp.load(relay, flavour="pool", inventory=tp.Text(json.dumps(rack), "rack.yaml"))
    first = tp.plan(graph)
    plan = tp.plan(graph, previous=first, exclude=hosts(first)["VNF_0/worker_3"], partial=True)
    assert plan.status == "partial"
    assert plan.counts["VNF/worker"] == 3
    assert "VNF_0" not in reasons(plan)
    assert "VNF_0/worker_core_3" in reasons(plan)
    assert not any("still running" in reason for name, reason in reasons(plan).items() if "worker" in name)


def test_the_table_of_runners_up_says_how_many_each_leaves_out(tmp_path):
    nodes = {"host": machine(4), "big": app(4), "small": app(2, 2)}
    (tmp_path / "service.yaml").write_text(json.dumps(design(nodes)))
    done = run_in_process(["plan", "service.yaml", "--partial", "--runners-up", "1", "--offline"], tmp_path)
    heading, best, second = done.stdout.partition("Runners-up\n")[2].splitlines()[:3]
    assert heading.split()[:3] == ["rank", "left", "out"]
    assert (best.split()[:2], second.split()[:2]) == (["1", "1"], ["2", "2"])
