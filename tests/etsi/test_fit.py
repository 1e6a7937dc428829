"""Placing VMs on the servers of an inventory."""

import json

import pytest

from tests.etsi.packages import (
    APART,
    POOL,
    TOGETHER,
    edit,
    hosts,
    plan,
    pool,
    rack,
)


def is_infeasible(case, *options):
    result = case.run("plan", "relay", "-i", "shape=pool", *options, "--format", "json")
    return (result.status, result.json["status"]) == (1, "infeasible")


def test_vms_are_placed_on_plain_servers_within_their_capacity(relay):
    result = pool(relay, *rack(relay, 12, 24, "----"))
    control, worker, store = (hosts(result, f"VNF/{name}") for name in ("control", "worker", "store"))
    assert len(worker) == len(set(worker)) == 4
    assert len(control + store) == len(set(control + store)) == 3  # beside a worker there is room for one more VM


@pytest.mark.parametrize(
    "servers",
    [
        pytest.param((11, 99, "----"), id="no CPUs for control"),
        pytest.param((99, 23, "----"), id="no memory for control"),
        pytest.param((99, 999, "---"), id="four workers cannot be apart"),
    ],
)
def test_a_package_that_does_not_fit_the_servers_is_infeasible(relay, servers):
    assert is_infeasible(relay, *rack(relay, *servers))


def test_an_affinity_rule_puts_its_vms_on_one_server(relay):
    edit(relay, POOL, APART, TOGETHER % "control, store")
    result = pool(relay, *rack(relay, 12, 24, "-----"))
    together = hosts(result, "VNF/control") + hosts(result, "VNF/store")
    assert (len(together), len(set(together))) == (3, 1)
    assert is_infeasible(relay, *rack(relay, 12, 24, "----"))


def test_the_scope_zone_is_a_property_of_the_server(relay):
    edit(relay, POOL, "scope: nfvi_node", "scope: zone")
    result = pool(relay, *rack(relay, 99, 999, "aaaabcd"))
    assert sorted(host.removeprefix("rack/")[0] for host in hosts(result, "VNF/worker")) == ["a", "b", "c", "d"]
    assert is_infeasible(relay, *rack(relay, 99, 999, "aaaabc"))


def test_a_flavour_that_is_too_large_hinders_no_other(relay):
    servers = rack(relay, 2, 4, "--")
    assert len(set(hosts(plan(relay, "relay", "--flavour", "solo", *servers), "VNF/box"))) == 2
    result = relay.run("plan", "relay", "--flavour", "pool", *servers)
    assert result.status == 1 and result.out.startswith("infeasible") and "num_cpus" in result.out + result.err


def test_servers_with_no_zone_are_no_way_around_a_rule_about_zones(relay):
    edit(relay, POOL, "scope: nfvi_node", "scope: zone")
    assert is_infeasible(relay, *rack(relay, 99, 999, "ab--"))
    assert "4 different zone" in json.dumps(pool(relay, *rack(relay, 99, 999, "--"))["needs"])


def test_a_replan_after_a_failed_server_moves_only_its_vms(relay):
    servers = rack(relay, 12, 24, "-----")
    first = pool(relay, *servers)
    (relay.folder / "plan.json").write_text(json.dumps(first))
    failed, *others = hosts(first, "VNF/worker")
    second = plan(relay, "relay", *servers, "--previous", "plan.json", "--exclude", failed)
    assert failed not in hosts(second, "VNF/worker") and set(others) < set(hosts(second, "VNF/worker"))
