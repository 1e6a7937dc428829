"""The service's own workflows, and those of the offers that substitute its nodes."""

import json
from pathlib import Path

import jsonschema
import pytest

import tosca_potentials as tp
from tests.deployment.orders import Steps, order_of

HERE = Path(__file__).parent
SCHEMA = json.loads((Path(tp.__file__).parent / "export/schemas/steps.schema.json").read_text())


@pytest.fixture
def topology():
    graph = tp.load(HERE / "workflows/service.yaml")
    return tp.Topology(graph, tp.plan(graph))


def run(steps, outputs=None):
    done = []
    for step in steps:
        if step.applies():
            done.append((step.id, *step.inputs().values()))
            step.finish((outputs or {}).get(step.id))
    return done


def test_the_own_deploy_workflow_is_used_and_may_delegate(topology):
    found = order_of(topology.steps())
    assert found.ordered("server_0 create", "server_0 start", "main_0 create", "main_0 set_state")
    assert found.side_by_side("main_0 set_state", "spare_0 create")
    assert found.of("main_0") == {"create", "set_state"}
    assert order_of(topology.steps(undeploy=True)).of("main_0") == {"stop", "delete"}


@pytest.mark.parametrize(("is_dirty", "tidied"), [(True, [("main_0:Care.mend",)]), (False, [])])
def test_filters_are_decided_now_if_they_can_be_and_else_when_their_turn_comes(topology, is_dirty, tidied):
    run(topology.steps())
    steps = topology.steps(workflow="nightly")
    jsonschema.validate(json.loads(tp.to_json(steps)), SCHEMA)
    assert "spare_0:Care.save" not in steps.by_id
    done = run(steps, {"main_0:Care.save": {"dirty": is_dirty}})
    assert done == [("main_0:Standard.stop",), ("main_0:Care.save", "/night"), *tidied, ("main_0:set_state",)]
    with pytest.raises(tp.InvalidPlan, match="must be skipped"):
        steps.by_id["spare_0:Care.mend"].inputs()
    with pytest.raises(tp.InvalidPlan, match="a precondition of workflow 'nightly' does not hold for 'main_0'"):
        topology.steps(workflow="nightly")


def test_a_precondition_that_the_state_does_not_decide_goes_with_every_step(topology):
    steps = topology.steps(workflow="nightly")
    assert all(preview.conditions[0].subject == "main_0" for preview in steps.preview().values())
    assert run(steps) == []


def test_after_a_failure_a_workflow_goes_on_from_its_handlers(topology):
    save, *_ = topology.steps(workflow="save", inputs={"folder": "/day"})
    assert (save.id, save.on_failure) == ("main_0:Care.save", ("rescue",))
    again = topology.steps(workflow=save.workflow, inputs={"folder": "/day"}, start=save.on_failure)
    assert run(again) == [("spare_0:Care.mend",), ("main_0:Care.save", "/day")]


def test_a_workflow_in_another_language_is_one_step(topology):
    (step,) = topology.steps(workflow="foreign")
    assert (step.instance, step.operation, step.implementation.primary) == (None, "foreign", "run flow")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--workflow", "sav"], 1, "did you mean 'save'"),
        (["--workflow", "save"], 1, "needs the input 'folder'"),
        (["--workflow", "save", "--workflow-input", "foldr=x"], 1, "did you mean 'folder'"),
        (["--workflow", "foreign", "--start", "x"], 1, "no step 'x'"),
        (["--workflow", "save", "--undeploy"], 2, "exclude each other"),
        (["--undeploy", "--start", "x"], 2, "need --workflow"),
        (["--previous-file", "service.yaml"], 2, "needs --previous"),
        (["--focus", "mian"], 2, "did you mean 'main'"),
    ],
)
def test_what_cannot_be_done_is_said(case, options, status, message):
    here = case("workflows")
    here.run("plan", "service.yaml", "-o", "plan.json")
    result = here.run("steps", "service.yaml", "plan.json", *options)
    assert (result.status, message in result.err) == (status, True), result.err


def test_the_text_shows_waves_and_keeps_an_input_of_the_workflow_secret(case, golden):
    here = case("workflows")
    here.run("plan", "service.yaml", "-o", "plan.json")
    options = "steps", "service.yaml", "plan.json", "--workflow", "save", "--workflow-input", "folder=sesame"
    golden(HERE / "workflows/save.txt", here.run(*options, "--expand").out)
    assert "sesame" not in here.run(*options, "--format", "json").out


def test_many_that_wait_for_many_do_so_through_a_join():
    step = {"activities": [{"call_operation": "Standard.stop"}]}
    service = {
        "node_templates": {"web": {"type": "Root", "count": 30}, "db": {"type": "Root", "count": 30}},
        "workflows": {
            "halt": {"steps": {"a": step | {"target": "web", "on_success": ["b"]}, "b": step | {"target": "db"}}}
        },
    }
    imports = [{"profile": "org.oasis-open.simple:2.0"}]
    graph = tp.load({"tosca_definitions_version": "tosca_2_0", "imports": imports, "service_template": service})
    steps = tp.Topology(graph, tp.plan(graph)).steps(workflow="halt")
    assert order_of(steps).ordered("web_29 stop", "db_0 stop")
    assert sum(len(step.after) for step in steps) == 60
    assert "web_0 and 29 more" in tp.to_text(steps)
    assert tp.to_networkx(steps).number_of_edges() == tp.to_dot(steps).count(" -> ") == 60


def test_an_operation_that_is_mapped_to_a_workflow_replaces_the_inner_lifecycle(case):
    here = case("inner")
    offer = (here.folder / "offer.yaml").read_text()
    mapped = offer.replace(
        "    node_type: Store\n", "    node_type: Store\n    interfaces: {Standard: {create: restore}}\n"
    )
    workflow = "  workflows:\n    restore: {steps: {only: {target: db, activities: [{call_operation: Care.backup}]}}}\n"
    (here.folder / "offer.yaml").write_text(mapped + workflow)
    given = "--catalog", "offer.yaml"
    here.run("plan", "service.yaml", *given, "-o", "plan.json")
    found = Steps(here.json("steps", "service.yaml", "plan.json", *given))
    assert (found.of("data_0/db_0"), found.of("data_0/vm_0")) == ({"backup"}, set())
    assert found.ordered("data_0/db_0 backup", "data_0 start", "web_0 create")
    down = Steps(here.json("steps", "service.yaml", "plan.json", *given, "--undeploy"))
    assert down.ordered("web_0 delete", "data_0/db_0 stop", "data_0/vm_0 delete", "data_0 delete")


def test_the_operation_of_a_group_is_done_on_each_member_after_its_own():
    nodes = {"plain": {"type": "Root"}, "own": {"type": "Root", "interfaces": {"Standard": {"create": "make own"}}}}
    group = {"type": "tosca.groups.Root", "members": list(nodes), "interfaces": {"Standard": {"create": "make all"}}}
    service = {"node_templates": nodes, "groups": {"all": group}}
    graph = tp.load({"tosca_definitions_version": "tosca_simple_yaml_1_2", "topology_template": service})
    steps = [step for step in tp.Topology(graph, tp.plan(graph)).steps() if step.implementation]
    assert [(step.instance, step.implementation.primary, step.group, step.after) for step in steps] == [
        ("plain_0", "make all", "all", ()),
        ("own_0", "make own", None, ()),
        ("own_0", "make all", "all", ("own_0:Standard.create",)),
    ]
