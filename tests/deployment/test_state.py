"""Reading and storing the state of a topology."""

import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

import tosca_potentials as tp
from tests.deployment.orders import order_of


def topology_of(file, **options):
    graph = tp.load(file, **options)
    return tp.Topology(graph, tp.plan(graph))


def reloaded(topology, **options):
    return tp.Topology(topology.graph, tp.Text(tp.to_json(topology.to_plan()), "saved.json"), **options)


@pytest.fixture
def part(case):
    return topology_of(case("state").folder / "service.yaml")


def test_outputs_go_to_capabilities_and_into_maps_and_all_survive_saving(part):
    part.steps()[0].finish({"ip": "192.0.2.1", "colour": "red", "shape": "round", "HANDLE": ["h", 1]})
    later = reloaded(part)
    instance = later.instances["part_0"]
    assert instance.capabilities["door"].attributes["ip_address"] == "192.0.2.1"
    assert dict(instance.attributes) == {
        "tosca_id": "part_0",
        "tosca_name": "part",
        "state": "created",
        "load": 0,
        "notes": {"colour": "red", "shape": "round"},
    }
    assert later.steps(undeploy=True)[-1].inputs() == {"handle": ("h", 1)}
    assert tp.check(part.graph, later.to_plan()).valid
    assert tp.plan(part.graph, previous=later.to_plan()).instances["part_0"].operation_outputs


def test_what_an_earlier_step_will_store_is_not_shown_as_known(part):
    part.instances["part_0"].attributes["load"] = 3
    assert order_of(part.steps())["part_0 start"]["inputs"] == {"load": {"$get_attribute": ["SELF", "load"]}}
    assert part.instances["part_0"].operations["Standard.start"].inputs() == {"load": 3}


def test_a_script_gets_its_inputs_as_text_and_an_artifact_as_its_file(case):
    topology = topology_of(case("state").folder / "service.yaml", inputs={"password": "sesame"})
    create = topology.steps()[0]
    assert create.environment() == {"password": "sesame", "parts": '{"sizes": ["1 GB"]}', "verbose": "true"}
    assert create.implementation == tp.Implementation(
        "lib/scripts/db.sh", (), "tosca.artifacts.Implementation.Bash", timeout=5
    )
    assert topology.instances["part_0"].artifacts["script"].deploy_path == "/opt/db.sh"
    create.finish({"colour": create.inputs()["password"]})
    assert reloaded(topology).instances["part_0"].attributes["notes"] == {"colour": "sesame"}


def test_an_optional_input_that_is_not_given_is_left_out(part):
    assert "password" not in part.steps()[0].inputs()


def test_a_notification_stores_its_outputs_and_a_value_can_be_forgotten(part):
    instance = part.instances["part_0"]
    instance.notifications["Health.beat"].finish({"load": 9})
    assert instance.attributes["load"] == 9
    del instance.attributes["load"]
    assert instance.attributes["load"] == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("lod", 1, "did you mean 'load'"),
        ("load", "1", "'load' of 'part_0'"),
        ("notes", {"a": object()}, "must be made of"),
    ],
)
def test_a_wrong_attribute_is_refused(part, name, value, message):
    with pytest.raises(tp.InvalidPlan, match=message):
        part.instances["part_0"].attributes[name] = value
    assert not part.to_plan().instances["part_0"].attributes


def test_a_custom_function_gives_a_property_once_and_that_is_saved(case):
    graph = tp.load(case("answers").folder / "custom.yaml")
    numbers = count()
    functions = {"shout": lambda text: f"{text}!{next(numbers)}"}
    topology = tp.Topology(graph, tp.plan(graph), functions=functions)
    assert "$" in tp.to_json(topology.steps())
    web = topology.instances["web_0"]
    assert web.properties["label"] == "web-0!0"
    web.attributes["pid"] = 1
    assert (
        web.properties["label"]
        == reloaded(topology, functions=functions).instances["web_0"].properties["label"]
        == "web-0!0"
    )
    replanned = tp.Topology(graph, tp.plan(graph), previous=topology)
    assert replanned.instances["web_0"].properties["label"] == "web-0!0"
    with pytest.raises(tp.InvalidPlan, match="needs the function 'shout'"):
        tp.Topology(graph, tp.plan(graph)).instances["web_0"].operations["Standard.create"].inputs()
    with pytest.raises(tp.InvalidPlan, match="the result of shout"):
        tp.Topology(graph, tp.plan(graph), functions={"shout": list}).instances["web_0"].properties["label"]


def test_a_required_input_with_no_value_is_named(case):
    topology = topology_of(case("shop").folder / "service.yaml", inputs={"password": "sesame"})
    with pytest.raises(tp.InvalidPlan, match="input 'peer' of 'web_0:store:db_0:Configure"):
        topology.steps().by_id["web_0:store:db_0:Configure.pre_configure_source"].inputs()


def test_relationships_go_both_ways_and_can_be_self(case):
    here = case("shop")
    topology = topology_of(here.folder / "service.yaml", inputs={"password": "sesame"})
    db = topology.instances["db_0"]
    db.attributes["address"] = "192.0.2.7"
    first, second = db.incoming
    assert (first.source.name, second.source.host.name, first.target, first.type.name) == (
        "web_0",
        "front_1",
        db,
        "Uses",
    )
    assert first in topology.instances["web_0"].outgoing
    pending = topology.steps().preview()["web_0:store:db_0:Configure.pre_configure_source"].inputs["peer"]
    assert first.evaluate(pending) == "192.0.2.7"
    assert tp.evaluate(topology.graph, pending, plan=topology.to_plan(), instance=first.name) == "192.0.2.7"


def test_a_pending_value_of_the_graph_can_be_evaluated(case):
    graph = tp.load(case("shop").folder / "service.yaml")
    label = graph.nodes["web"].properties["label"]
    assert tp.evaluate(graph, [label], plan=tp.plan(graph), instance="web_1") == ("web-1",)
    with pytest.raises(tp.InvalidPlan, match="needs the input 'password'"):
        tp.evaluate(graph, graph.nodes["db"].properties["password"])


def test_an_attribute_reaches_the_inside_of_a_substitution_through_a_property(case):
    folder = case("nested").folder
    topology = topology_of(folder / "service.yaml", catalog=folder / "offer.yaml")
    topology.instances["db_0"].attributes["address"] = "192.0.2.7"
    front = topology.instances["suite_0/front_0"]
    assert front.operations["Standard.create"].inputs()["label"] == "192.0.2.7"
    assert (front.type_name, front.outer.name) == ("Web", "suite_0")
    assert front in front.outer.inner


def test_threads_may_share_a_topology(case):
    topology = topology_of(case("shop").folder / "service.yaml", inputs={"password": "sesame"})
    create = topology.instances["db_0"].operations["Standard.create"]

    def use(number):
        create.finish({"pid": number})
        return create.inputs()["port"]

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(use, range(200))) == {5432}


def test_results_from_a_csar_open_in_another_process_once_the_file_is_gone(case, tmp_path):
    folder = case("paths").folder
    with zipfile.ZipFile(tmp_path / "service.csar", "w") as archive:
        archive.writestr(
            "TOSCA-Metadata/TOSCA.meta", "CSAR-Version: 1.1\nEntry-Definitions: Definitions/service.yaml\n"
        )
        for path in folder.rglob("*.*"):
            archive.write(path, f"Definitions/{path.relative_to(folder).as_posix()}")
    graph = tp.load(tmp_path / "service.csar")
    plan = tp.read_plan(tp.Text(tp.to_json(tp.plan(graph)), "plan.json"))
    steps = tp.Topology(graph, plan).steps()
    assert steps[0].implementation.primary == "Definitions/a/create.sh"
    results = [graph, plan, steps, tp.explain(graph, "one"), tp.describe(graph, "First"), graph.types]
    pickled, expected = pickle.dumps(results), "".join(map(tp.to_json, results)) + tp.to_json(steps)
    (tmp_path / "service.csar").unlink()
    program = (
        "import pickle, sys, tosca_potentials as tp; results = pickle.load(sys.stdin.buffer);"
        "print(*map(tp.to_json, [*results, tp.Topology(results[0], tp.plan(results[0])).steps()]), sep='', end='')"
    )
    assert (
        subprocess.run(
            [sys.executable, "-c", program], input=pickled, stdout=subprocess.PIPE, check=True
        ).stdout.decode()
        == expected
    )


def test_a_long_chain_of_templates_can_be_pickled():
    nodes = {
        f"n{number}": {"type": "Root", "requirements": [{"dependency": f"n{number + 1}"}]} for number in range(600)
    }
    design = {"tosca_definitions_version": "tosca_simple_yaml_1_3", "topology_template": {"node_templates": nodes}}
    nodes["n600"] = {"type": "Root"}
    node = pickle.loads(pickle.dumps(tp.load(design).nodes["n0"]))
    assert [potential.node.name for potential in node.requirements["dependency"].potentials] == ["n1"]


def test_a_plan_cannot_be_changed(part):
    plan = tp.plan(part.graph)
    for mapping in (plan.instances, plan.objective, plan.counts, plan.instances["part_0"].attributes):
        with pytest.raises(TypeError):
            mapping["other"] = 1
