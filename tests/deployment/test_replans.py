"""The steps from one plan to the next, and on cycles."""

import json
import shutil

import pytest

import tosca_potentials as tp
from tests.deployment.orders import Steps, order_of

PAIR = """\
tosca_definitions_version: tosca_2_0
imports: [{profile: "org.oasis-open.simple:2.0"}, {profile: "potentials:1.0", namespace: p}, lib/types.yaml]
service_template:
  node_templates:
    server: {type: Compute, count: 3}
    db: {type: Db, requirements: [{host: server}]}
    web: {type: Web, requirements: [{host: server}, {store: db}]}
"""


def plan_of(*relationships, servers=3, **more):
    names = {name for source, _, target in relationships for name in (source, target)} | {
        f"server_{index}" for index in range(servers)
    }
    instances = {name: {"template": name[:-2]} for name in sorted(names - set(more.get("excluded", ())))}
    records = [dict(zip(("source", "requirement", "target"), ends, strict=True)) for ends in relationships]
    return tp.Text(json.dumps({"instances": instances, "relationships": records, **more}), "plan.json")


def pair_on(db_host, **more):
    return plan_of(("db_0", "host", db_host), ("web_0", "host", "server_2"), ("web_0", "store", "db_0"), **more)


@pytest.fixture
def load(case):
    folder = case("move").folder
    return lambda text: tp.load(tp.Text(text, str(folder / "generated.yaml")))


def test_the_sources_of_a_moved_instance_are_only_connected_anew_and_each_copy_has_its_own_state(load):
    graph = load(PAIR)
    old = tp.Topology(graph, pair_on("server_0"))
    old.instances["db_0"].attributes["address"] = "old"
    old.instances["web_0"].attributes["address"] = "kept"
    new = tp.Topology(graph, pair_on("server_1"), previous=old)
    found = order_of(new.steps())
    assert {name for name in found.named if name.startswith("web_0")} == {
        "web_0>db_0 pre_configure_target",
        "web_0>db_0 post_configure_target",
        "web_0>db_0 add_target",
        "web_0>db_0 add_source",
        "web_0>db_0 remove_target",
    }
    assert found.ordered("db_0 create", "web_0>db_0 pre_configure_target", "db_0 configure")
    assert found.ordered("db_0 start", "web_0>db_0 add_target", "web_0>db_0 remove_target", "db_0 stop")
    assert [found[name].get("previous") for name in ("db_0 start", "db_0 stop")] == [None, True]
    assert new.previous_instances["db_0"].attributes["address"] == "old"
    assert {name: record.attributes for name, record in new.to_plan().instances.items() if record.attributes} == {
        "web_0": {"address": "kept"}
    }


def test_a_replan_that_was_saved_part_of_the_way_is_resumed_with_its_state(load):
    graph = load(PAIR)
    old = tp.Topology(graph, pair_on("server_0"))
    old.instances["db_0"].attributes["address"] = "same"
    new = tp.Topology(graph, pair_on("server_1"), previous=old)
    new.steps().by_id["db_0:Standard.create"].finish({"address": "same"})
    resumed = tp.Topology(graph, new.to_plan(), previous=old, resume=True)
    assert list(resumed.steps().by_id) == list(new.steps().by_id)
    assert resumed.instances["db_0"].attributes["address"] == "same"
    assert "address" not in tp.Topology(graph, new.to_plan(), previous=old).instances["db_0"].attributes


def test_what_stood_on_an_excluded_host_is_made_anew_and_never_taken_down(load):
    steps = tp.Topology(load(PAIR), pair_on("server_1", excluded=["server_0"]), previous=pair_on("server_0")).steps()
    found = order_of(steps)
    assert (found.of("db_0"), found.of("server_0"), steps.downtime) == ({"create", "configure", "start"}, set(), ())
    assert found.ordered("web_0>db_0 remove_target", "web_0>db_0 add_target")


def test_a_new_source_does_not_configure_a_running_target_again_and_scaling_in_leaves_the_rest(load):
    graph = load(PAIR + '  policies: [{some: {type: "p:Scale", targets: [web], properties: {min: 0, max: 1}}}]\n')
    without = plan_of(("db_0", "host", "server_0"))
    out = order_of(tp.Topology(graph, pair_on("server_0"), previous=without).steps())
    assert {name.split()[1] for name in out.named if name.startswith("web_0>db_0")} == {
        "pre_configure_source",
        "post_configure_source",
        "add_target",
        "add_source",
    }
    assert {step.instance for step in tp.Topology(graph, without, previous=pair_on("server_0")).steps()} == {"web_0"}


def test_on_a_cycle_the_optional_need_gives_way_and_add_target_still_waits(load):
    graph = load(PAIR.replace("[{host: server}]}", "[{host: server}, {dependency: {node: web, optional: true}}]}"))
    topology = tp.Topology(graph, tp.plan(graph))
    up, down = order_of(topology.steps()), order_of(topology.steps(undeploy=True))
    assert up.ordered("db_0 start", "web_0 create", "web_0 start", "db_0>web_0 add_target")
    assert down.ordered("db_0>web_0 remove_target", "web_0 stop", "web_0 delete", "db_0 stop")


def test_two_that_need_each_other_are_both_created_before_either_is_configured(load):
    graph = load(PAIR.replace("[{host: server}]}", "[{host: server}, {dependency: web}]}"))
    up = order_of(tp.Topology(graph, tp.plan(graph)).steps())
    assert up.side_by_side("db_0 create", "web_0 create")
    assert up.ordered("db_0 create", "web_0 configure", "web_0 start", "db_0>web_0 add_target")


def test_a_plan_that_breaks_the_design_is_not_deployed_but_can_be_taken_down(load):
    topology = tp.Topology(load(PAIR), plan_of(("db_0", "host", "server_0")))
    with pytest.raises(tp.InvalidPlan, match="instance-count"):
        topology.steps()
    assert "db_0:Standard.delete" in topology.steps(undeploy=True).by_id


def test_a_removed_template_is_taken_down_with_the_scripts_of_its_own_design(case):
    here = case("upgrade")
    shutil.copytree(here.folder, here.folder.parent / "before")
    new = here.folder / "new.yaml"
    new.write_text(new.read_text().partition("    web:\n")[0])
    here.run("plan", "../before/old.yaml", "-o", "old.json")
    here.run("plan", "new.yaml", "-o", "new.json")
    options = "steps", "new.yaml", "new.json", "--previous", "old.json"
    refused = here.run(*options)
    assert (refused.status, "--previous-file" in refused.err) == (1, True)
    found = Steps(here.json(*options, "--previous-file", "../before/old.yaml"))
    assert {step["instance"] for step in found.document["steps"]} == {"web_0"}
    assert found["web_0 stop"]["implementation"]["primary"] == "../before/lib/scripts/stop.sh"


def test_a_changed_host_is_replaced_with_what_it_hosts(load):
    changed = load(PAIR.replace("count: 3", "count: 3, capabilities: {os: {properties: {type: linux}}}"))
    steps = tp.Topology(changed, pair_on("server_0"), previous=tp.Topology(load(PAIR), pair_on("server_0"))).steps()
    assert order_of(steps).ordered(
        "web_0 delete", "db_0 delete", "server_0 delete", "server_0 create", "db_0 start", "web_0 create"
    )
    assert steps.downtime == ("server_0", "server_1", "server_2", "db_0", "web_0")


def test_when_a_substituted_instance_loses_its_host_only_what_stood_on_that_is_made_anew(case):
    folder = case("nested").folder
    (folder / "service.yaml").write_text(
        (folder / "service.yaml").read_text().replace("{host: servers}", "{host: spare}")
        + "    spare: {type: Compute, count: 2}\n"
    )
    graph = tp.load(folder / "service.yaml", catalog=folder / "offer.yaml")
    plan = tp.plan(graph)
    host = tp.Topology(graph, plan).instances["suite_0"].host.name
    steps = tp.Topology(graph, tp.plan(graph, previous=plan, exclude=[host]), previous=plan).steps()
    assert {step.instance for step in steps} == {"suite_0", "suite_0/front_0"}
    assert order_of(steps).ordered("suite_0 create", "suite_0/front_0 start", "suite_0 start")


def test_stock_is_acquired_before_a_move_and_released_after_it(case):
    folder = case("stock").folder
    graph = tp.load(folder / "service.yaml", inventory=folder / "north.yaml")

    def on(host):
        relationship = {"source": "web_0", "requirement": "host", "target": host}
        return tp.Text(
            json.dumps({"instances": {"web_0": {"template": "web"}}, "relationships": [relationship]}), "plan.json"
        )

    topology = tp.Topology(graph, on("north/small_1"), previous=on("north/small_0"))
    assert order_of(topology.steps()).ordered(
        "north/small_1 acquire", "web_0 start", "web_0 delete", "north/small_0 release"
    )
    topology.instances["north/small_1"].attributes["public_address"] = "192.0.2.1"
    assert topology.to_plan().instances["north/small_1"].attributes == {"public_address": "192.0.2.1"}
    assert tp.check(graph, topology.to_plan()).valid
