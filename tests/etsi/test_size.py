"""Levels, scale levels, ports, volumes and totals."""

import json
import random

import pytest

import tosca_potentials as tp
from tests.etsi.packages import (
    GB,
    GIB,
    POOL,
    SOLO,
    TOP,
    counts,
    edit,
    figures,
    links,
    pack,
    plan,
    pool,
    validate,
    vms,
)


@pytest.mark.parametrize(
    ("options", "control_worker_store"),
    [
        pytest.param([], [2, 4, 1], id="the default level"),
        pytest.param(["--level", "nation"], [2, 8, 2], id="a named level"),
        pytest.param(["--scale", "calls=2"], [2, 6, 1], id="one delta serves every step"),
        pytest.param(
            ["--level", "nation", "--scale", "calls=0", "--scale", "records=2"],
            [2, 2, 4],
            id="each step has its own delta",
        ),
    ],
)
def test_levels_and_scale_levels_give_the_counts(relay, options, control_worker_store):
    assert vms(pool(relay, *options)) == control_worker_store


def test_a_flavour_level_or_scale_level_that_the_package_lacks_gives_no_plan(relay):
    assert relay.run("plan", "relay", "--flavour", "pool", "--level", "lab", "--scale", "calls=3").status == 0
    for options in (
        ["gold"],
        ["pool", "--level", "pair"],
        ["pool", "--scale", "calls=4"],
        ["pool", "--scale", "texts=1"],
    ):
        assert relay.run("plan", "relay", "--flavour", *options).status in (1, 2), options


def test_check_and_replans_follow_the_level_and_scale_of_the_plan(relay):
    first = pool(relay, "--level", "nation", "--scale", "calls=2")
    (relay.folder / "plan.json").write_text(json.dumps(first))
    assert relay.run("check", "relay", "plan.json", "-i", "shape=pool").status == 0
    assert vms(pool(relay, "--previous", "plan.json")) == vms(first) == [2, 6, 2]
    edit(relay, POOL, "even: {number_of_instances: 2}", "even: {number_of_instances: 1}")
    assert relay.run("check", "relay", "plan.json", "-i", "shape=pool").status == 1


def test_each_vm_has_its_own_port_and_volume(relay):
    result = pool(relay)
    assert counts(result, "VNF/worker", "VNF/worker_core", "VNF/spool", "VNF/core") == [4, 4, 4, 1]
    for pairs in (links(result, "VNF/worker", "virtual_storage"), links(result, "VNF/worker_core", "virtual_binding")):
        assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) == 4


def test_a_volume_that_is_not_per_instance_is_shared_and_counted_once(relay):
    edit(relay, POOL, "100 GB}", "100 GB}\n        per_vnfc_instance: false")
    result = pool(relay)
    assert counts(result, "VNF/worker", "VNF/spool") == [4, 1]
    assert len(links(result, "VNF/worker", "virtual_storage")) == 4
    assert result["totals"]["storage"] == (2 * 20 + 100) * GB


def test_totals_are_given_for_the_whole_and_for_each_vdu(relay):
    totals = pool(relay)["totals"]
    assert figures(totals) == [7, 42, 80 * GB + 4 * GIB, 440 * GB, 9]
    assert {name: figures(part) for name, part in totals["by_template"].items()} == {
        "VNF/control": [2, 8, 16 * GB, 40 * GB, 4],
        "VNF/worker": [4, 32, 64 * GB, 400 * GB, 4],
        "VNF/store": [1, 2, 4 * GIB, 0, 1],
    }
    assert "42" in relay.run("plan", "relay", "-i", "shape=pool").out.split()


def test_flavour_chooses_whatever_the_input_is_called(relay):
    assert relay.run("plan", pack(relay)).status == 1
    assert counts(plan(relay, "relay.csar", "--flavour", "pool"), "VNF/worker", "VNF/box") == [4, 0]
    assert counts(plan(relay, "relay.csar", "--flavour", "solo"), "VNF/worker", "VNF/box") == [0, 2]


def test_one_flavour_with_one_level_needs_no_choice(relay):
    edit(relay, TOP, "pool.yaml, ", "")
    (relay.folder / POOL).unlink()
    assert counts(plan(relay, "relay"), "VNF/box") == [2]


def test_several_levels_and_no_default_is_a_departure_and_the_profiles_give_the_counts(relay):
    edit(relay, POOL, "          default_level: city\n", "")
    entry = validate(relay, "relay")
    assert entry["valid"] and entry["warning"]
    assert not validate(relay, "relay", "--strict")["valid"]
    assert vms(pool(relay)) == [2, 2, 1]
    assert "flavour pool, no level" in tp.to_text(tp.plan(tp.load(relay.folder / "relay", flavour="pool")))
    assert vms(pool(relay, "--level", "nation")) == [2, 8, 2]


def test_counts_agree_with_adding_the_steps_one_by_one(relay):
    graph, chance = tp.load(relay.folder / "relay", flavour="pool"), random.Random(1)
    levels = {"lab": (2, 0, 1, 0), "city": (4, 1, 1, 0), "nation": (8, 3, 2, 1)}
    for _ in range(12):
        level, calls, records = chance.choice(list(levels)), chance.randrange(4), chance.randrange(3)
        workers, at_calls, stores, at_records = levels[level]
        workers += 2 * (calls - at_calls)
        stores += sum([1, 2][:records]) - sum([1, 2][:at_records])
        result = tp.plan(graph, level=level, scale={"calls": calls, "records": records})
        assert (result.counts["VNF/worker"], result.counts["VNF/store"]) == (workers, stores)
        assert (result.totals.vms, result.level) == (2 + workers + stores, level)


def test_a_plan_brings_its_flavour_to_check_eval_and_replans(relay):
    (relay.folder / "plan.json").write_text(json.dumps(plan(relay, "relay", "--flavour", "pool", "--scale", "calls=2")))
    assert relay.run("check", "relay", "plan.json").status == 0
    assert relay.json("eval", "relay", "{get_property: [VNF/store, name]}", "--plan", "plan.json") == "store"
    scaled = plan(relay, "relay", "--previous", "plan.json", "--scale", "records=1")
    assert (scaled["flavour"], scaled["level"], scaled["scale"]) == ("pool", "city", {"calls": 2, "records": 1})
    assert vms(scaled) == [2, 6, 2]
    assert vms(plan(relay, "relay", "--previous", "plan.json", "--level", "lab")) == [2, 2, 1]
    assert plan(relay, "relay", "--previous", "plan.json", "--flavour", "solo")["level"] == "pair"


def test_a_mistake_in_a_level_stops_only_the_plan_of_that_level(relay):
    edit(relay, POOL, "nation: {number_of_instances: 8}", "nation: {number_of_instances: 9}")
    result = relay.run("plan", "relay", "--flavour", "pool")
    assert result.status == 0 and "warning[invalid-level]" in result.err
    result = relay.run("plan", "relay", "--flavour", "pool", "--level", "nation")
    assert result.status == 1 and "error[invalid-level]" in result.err


def test_scaling_out_of_the_profile_gives_no_plan(relay):
    edit(relay, POOL, "max_scale_level: 3", "max_scale_level: 4")
    result = relay.run("plan", "relay", "--flavour", "pool", "--scale", "calls=4")
    assert result.status == 1 and "10 instances" in result.err


def test_a_flavour_and_an_input_that_disagree_are_an_error(relay):
    assert relay.run("plan", "relay", "--flavour", "pool", "-i", "shape=solo").status == 1


def test_a_flavour_by_itself_is_sized_too(relay):
    assert counts(plan(relay, POOL, "--level", "nation"), "worker", "spool", "worker_core") == [8, 8, 8]


def test_a_flavour_may_be_named_by_a_filter_or_by_its_own_vnf(relay):
    edit(relay, POOL, "    properties: {flavour_id: pool}\n", "")
    edit(relay, SOLO, "tosca_simple_yaml_1_2", "tosca_simple_yaml_1_3")
    edit(
        relay, SOLO, "properties: {flavour_id: solo}", "substitution_filter: {properties: [flavour_id: {equal: solo}]}"
    )
    assert counts(plan(relay, "relay", "--flavour", "pool"), "VNF/worker", "VNF/box") == [4, 0]
    assert counts(plan(relay, "relay", "--flavour", "solo"), "VNF/worker", "VNF/box") == [0, 2]


def test_two_vdus_that_name_one_volume_each_get_their_own(relay):
    edit(relay, POOL, "    spool:\n", "      requirements: [virtual_storage: spool]\n    spool:\n")
    result = pool(relay)
    attached = links(result, "VNF/worker", "virtual_storage") + links(result, "VNF/store", "virtual_storage")
    assert len({volume for _, volume in attached}) == counts(result, "VNF/spool")[0] == 5
    assert result["totals"]["storage"] == (2 * 20 + 5 * 100) * GB


def test_sizes_mean_nothing_to_a_file_without_etsi_types(case):
    templates = case("templates")
    for option in ("--flavour=pool", "--level=lab", "--scale=calls=1"):
        result = templates.run("plan", "plain.yaml", option)
        assert result.status == 1 and "only an ETSI descriptor" in result.err


def test_a_scale_level_must_be_an_integer(relay):
    with pytest.raises(ValueError, match="'calls' must be an integer"):
        tp.plan(tp.load(relay.folder / "relay", flavour="pool"), scale={"calls": "2"})


def test_a_plan_of_version_1_gives_its_flavour_and_keeps_its_instances_in_a_replan(case):
    relay = case("version_1")
    result = plan(relay, "relay", "--previous", "plan.json")
    assert (result["flavour"], vms(result), result["changes"]["removed"]) == ("pool", [2, 4, 1], [])
