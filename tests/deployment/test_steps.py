"""The command `steps`, and the `Topology` that it rests on."""

import json
import pickle

import pytest

import tosca_potentials as tp
from tests.deployment.orders import Steps

SECRET = "open-sesame"
SHOP = ("-i", f"password={SECRET}")


def steps(here, *options, given=()):
    assert here.run("plan", "service.yaml", *given, "-o", "plan.json").status == 0
    return Steps(here.json("steps", "service.yaml", "plan.json", *given, *options))


def test_a_node_is_created_once_its_targets_have_started_and_strangers_do_not_wait(case):
    found = steps(case("shop"), given=SHOP)
    assert (found.document["format"], found.document["version"]) == ("tosca-potentials/steps", 1)
    assert found.ordered("back_0 create", "back_0 start", "db_0 create", "db_0 configure", "db_0 start")
    for i in (0, 1):
        assert found.ordered("db_0 start", f"web_{i} create", f"web_{i} configure", f"web_{i} start")
        assert found.ordered(f"front_{i} start", f"web_{i} create")
    assert found.side_by_side("front_0 create", "back_0 start")
    assert found.side_by_side("front_1 start", "web_0 create")
    assert found.side_by_side("web_0 start", "web_1 create")
    assert found["web_0 configure"]["implementation"] is None


def test_the_operations_of_a_relationship_are_woven_into_those_of_its_two_ends(case):
    found = steps(case("shop"), given=SHOP)
    for web in ("web_0", "web_1"):
        link = f"{web}>db_0"
        assert found.ordered(
            "db_0 create",
            f"{link} pre_configure_target",
            "db_0 configure",
            f"{link} post_configure_target",
            "db_0 start",
        )
        assert found.ordered(
            f"{web} create",
            f"{link} pre_configure_source",
            f"{web} configure",
            f"{link} post_configure_source",
            f"{web} start",
        )
        assert found.ordered("db_0 start", f"{link} add_target")
        assert found.ordered(f"{web} create", f"{link} add_source")
        assert found[f"{link} add_target"]["relationship"]["requirement"] == "store"


def test_undeploy_takes_a_source_down_before_its_targets(case):
    found = steps(case("shop"), "--undeploy", given=SHOP)
    for i in (0, 1):
        assert found.ordered(
            f"web_{i} stop", f"web_{i} delete", "db_0 stop", "db_0 delete", "back_0 stop", "back_0 delete"
        )
        assert found.ordered(f"web_{i} delete", f"front_{i} stop")
        assert found.ordered(f"web_{i}>db_0 remove_target", "db_0 delete")
    assert found.side_by_side("web_0 stop", "web_1 delete")
    assert found.of("web_0") == {"stop", "delete"}


def test_inputs_are_merged_and_evaluated_for_the_instance_but_secrets_stay_hidden(case):
    here = case("shop")
    found = steps(here, given=SHOP)
    assert found["web_1 create"]["inputs"] == {"port": 8080, "label": "web-1"}
    assert found["db_0 create"]["inputs"]["port"] == 5432
    assert found["web_1>db_0 pre_configure_source"]["inputs"]["me"] == "web-1"
    assert list(found["web_1>db_0 pre_configure_source"]["inputs"]["peer"]) == ["$get_attribute"]
    text = here.run("steps", "service.yaml", "plan.json", *SHOP)
    assert text.status == 0
    assert SECRET not in json.dumps(found.document) + text.out + text.err
    assert steps(here, "--show-inputs", given=SHOP)["db_0 create"]["inputs"]["password"] == SECRET
    missing = here.run("steps", "service.yaml", "plan.json")
    assert missing.status == 1
    assert "password" in missing.err


def test_a_path_is_resolved_from_the_file_that_wrote_it(case):
    here = case("paths")
    found = steps(here)
    paths = [found[name]["implementation"]["primary"] for name in ("one_0 create", "two_0 create", "two_0 start")]
    assert paths == ["a/create.sh", "b/create.sh", "a/start.sh"]
    operations = here.json("graph", "service.yaml")["nodes"]["two"]["interfaces"]["Standard"]["operations"]
    assert [operations[name]["implementation"]["primary"] for name in ("create", "start")] == paths[1:]


def test_a_move_starts_the_new_before_it_stops_the_old_and_touches_nothing_else(case):
    found = Steps(case("move").json("steps", "service.yaml", "together.yaml", "--previous", "before.yaml"))
    assert found.ordered("left_0 create", "left_0 start", "left_0 stop", "left_0 delete")
    assert (found["left_0 create"]["host"], found["left_0 delete"]["host"]) == ("b_0", "a_0")
    assert {step["instance"] for step in found.document["steps"]} == {"left_0"}
    assert found.document["downtime"] == []


def test_of_two_that_swap_and_must_stay_apart_one_stops_first_and_has_downtime(case):
    found = Steps(case("move").json("steps", "swap.yaml", "swapped.yaml", "--previous", "before.yaml"))
    (down,) = found.document["downtime"]
    (up,) = {"left_0", "right_0"} - {down}
    assert found.ordered(
        f"{down} stop", f"{down} delete", f"{up} create", f"{up} start", f"{up} stop", f"{up} delete", f"{down} create"
    )


def test_a_changed_artifact_replaces_its_instance_and_no_other(case):
    here = case("upgrade")
    assert here.run("plan", "old.yaml", "-o", "old.json").status == 0
    assert here.run("plan", "new.yaml", "--previous", "old.json", "-o", "new.json").status == 0
    found = Steps(here.json("steps", "new.yaml", "new.json", "--previous", "old.json", "--previous-file", "old.yaml"))
    assert found.ordered("web_0 stop", "web_0 delete", "web_0 create", "web_0 start")
    assert {step["instance"] for step in found.document["steps"]} == {"web_0"}
    assert found.document["downtime"] == ["web_0"]


def test_the_instances_inside_a_substitution_are_deployed_before_those_that_use_them(case):
    found = steps(case("inner"), given=("--catalog", "offer.yaml"))
    assert found.ordered("data_0/vm_0 start", "data_0/db_0 create", "data_0/db_0 start", "web_0 create")
    assert found["data_0/db_0 create"]["implementation"]["primary"] == "lib/scripts/db.sh"
    assert found["data_0/db_0 create"]["implementation"]["dependencies"] == ["lib/scripts/common.sh"]


def test_a_node_from_stock_is_acquired_and_released_and_never_created(case):
    here, given = case("stock"), ("--inventory", "north.yaml")
    up, down = steps(here, given=given), steps(here, "--undeploy", given=given)
    assert up.ordered("north/small_0 acquire", "web_0 create")
    assert down.ordered("web_0 delete", "north/small_0 release")
    assert (up.of("north/small_0"), down.of("north/small_0")) == ({"acquire"}, {"release"})


def test_a_workflow_is_expanded_over_the_instances(case):
    found = steps(case("shop"), "--workflow", "nightly", given=SHOP)
    assert set(found.named) == {"web_0 flush", "web_1 flush", "db_0 backup"}
    assert found.ordered("web_0 flush", "db_0 backup")
    assert found.ordered("web_1 flush", "db_0 backup")
    assert found.side_by_side("web_0 flush", "web_1 flush")


def run(topology, results):
    """Finishes every step, with the results given for its instance and operation, and returns the inputs that each had."""
    inputs = {}
    for step in topology.steps():
        if step.implementation is None:
            step.finish({})
            continue
        key = (step.instance, step.operation)
        inputs[key] = dict(step.inputs())
        step.finish(results.get(key, {}))
    return inputs


def test_the_outputs_of_one_step_are_the_inputs_of_later_ones_and_are_saved_in_the_plan(case):
    graph = tp.load(case("shop").folder / "service.yaml", inputs={"password": SECRET})
    plan = tp.plan(graph)
    topology = tp.Topology(graph, plan)
    link = ("web_1", "Configure.pre_configure_source")
    inputs = run(topology, {("db_0", "Standard.create"): {"address": "192.0.2.7", "pid": 7}, link: {"dsn": "sql:one"}})
    assert inputs["db_0", "Standard.create"] == {"port": 5432, "password": SECRET}
    assert inputs[link] == {"peer": "192.0.2.7", "me": "web-1"}
    topology.instances["web_0"].attributes["address"] = "192.0.2.8"

    saved = tp.to_json(pickle.loads(pickle.dumps(topology.to_plan())))
    document = json.loads(saved)
    assert [document["instances"][name]["attributes"]["address"] for name in ("db_0", "web_0")] == [
        "192.0.2.7",
        "192.0.2.8",
    ]
    assert [r["source"] for r in document["relationships"] if r.get("attributes", {}).get("dsn") == "sql:one"] == [
        "web_1"
    ]
    assert tp.check(graph, tp.Text(saved, "saved.json")).valid
    assert "address" not in plan.instances["db_0"].attributes


def test_an_output_of_the_wrong_type_is_refused_and_nothing_is_stored(case):
    graph = tp.load(case("shop").folder / "service.yaml", inputs={"password": SECRET})
    topology = tp.Topology(graph, tp.plan(graph))
    with pytest.raises(tp.InvalidPlan):
        run(topology, {("db_0", "Standard.create"): {"address": "192.0.2.7", "pid": "seven"}})
    assert not {"address", "pid"} & set(topology.to_plan().instances["db_0"].attributes)


def test_operation_outputs_artifacts_names_relationship_templates_and_custom_functions_are_answered(case):
    folder = case("answers").folder
    graph = tp.load(folder / "service.yaml")
    inputs = run(tp.Topology(graph, tp.plan(graph)), {("base_0", "Standard.create"): {"KEY": "k1"}})
    assert inputs["app_0", "Standard.create"] == {"key": "k1", "bundle": "bundle.txt", "name": "app", "note": "written"}
    graph = tp.load(folder / "custom.yaml")
    inputs = run(tp.Topology(graph, tp.plan(graph), functions={"shout": str.upper}), {})
    assert inputs["web_0", "Standard.create"]["label"] == "WEB-0"


def test_a_mapping_can_be_loaded_and_its_graph_pickled_and_asked_for_any_type():
    base = {"properties": {"size": {"type": "integer", "default": 1}}}
    types = {"Base": base, "Used": {"derived_from": "Base"}, "Unused": {"derived_from": "Base"}}
    design = {
        "tosca_definitions_version": "tosca_2_0",
        "node_types": types,
        "service_template": {"node_templates": {"one": {"type": "Used"}}},
    }
    graph = pickle.loads(pickle.dumps(tp.load(design)))
    assert graph.nodes["one"].type.is_a("Base")
    assert not graph.nodes["one"].type.is_a("Unused")
    assert graph.types["Unused"].properties["size"].default == 1
