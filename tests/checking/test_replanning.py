"""Exclusions, numbering, partial plans and the moves of a replan."""

import json

import pytest

import tosca_potentials as tp
from tests.checking.designs import load, objective, refusal, topology, warnings

NODES = "box: {type: Machine}\nweb: {type: App}"
BEFORE = "web_0>box_0 web_1>box_1"


def scaled(tmp_path, boxes, webs, nodes=NODES):
    policies = f"""
        boxes: {{type: 'p:Scale', targets: [box], properties: {{min: {boxes[0]}, max: {boxes[1]}}}}}
        webs: {{type: 'p:Scale', targets: [web], properties: {{min: {webs[0]}, max: {webs[1]}}}}}
    """
    return load(tmp_path, nodes, policies)


@pytest.mark.parametrize(
    ("boxes", "webs", "after", "excluded", "moves"),
    [
        ((2, 2), (2, 2), BEFORE, [], 0),
        ((2, 2), (2, 2), "web_0>box_1 web_1>box_0", [], 2),
        ((2, 2), (2, 2), "web_0>box_0 web_1>box_0", ["box_1"], 0),
        ((0, 2), (2, 2), "web_0>box_0 web_1>box_0", [], 1),
        ((1, 1), (2, 2), "web_0>box_1 web_1>box_1", [], 0),
        ((1, 1), (2, 2), "web_0>box_2 web_1>box_2", [], 2),
        ((2, 2), (1, 1), "box_0 web_1>box_1", [], 0),
        ((2, 2), (2, 2), "box_1 web_0>box_0 web_2>box_0", [], 1),
        ((2, 2), (2, 3), "box_1 web_0>box_0 web_2>box_0", ["web_1"], 0),
    ],
)
def test_a_move_is_a_relationship_that_could_have_been_kept(tmp_path, boxes, webs, after, excluded, moves):
    assert objective(scaled(tmp_path, boxes, webs), after, BEFORE, excluded=excluded).moves == moves


def test_the_command_checks_moves_and_changes_against_the_previous_plan(tmp_path, cli, write):
    scaled(tmp_path, (2, 2), (2, 2))
    write("before.json", tp.to_json(topology(BEFORE)))
    move = {"source": "web_1", "requirement": "host", "before": "box_1", "after": "box_0"}
    true = {"objective": {"moves": 1}, "changes": {"moved": [move]}}
    for false, words in (({}, "valid"), ({"objective": {"moves": 0}}, "comes to 1"), ({"changes": {}}, "changes lack")):
        write("after.json", tp.to_json(topology("box_1 web_0>box_0 web_1>box_0", **true | false)))
        done = cli("check", "service.yaml", "after.json", "--previous", "before.json", "--offline")
        assert (done.returncode, words in done.stdout) == (1 if false else 0, True)


def test_an_excluded_template_has_no_instances_whatever_its_count(tmp_path):
    graph = load(tmp_path, "a: {type: Machine, count: 2}\nb: {type: Machine}\nweb: {type: App}")
    assert "the plan excludes 'a'" in warnings(graph, "web_0>b_0", excluded=["a"])
    assert "'a_1' is excluded" in refusal(graph, "web_0>b_0 a_1", excluded=["a"])


@pytest.mark.parametrize(
    "nodes",
    [
        "box: {type: Machine, capabilities: {host: {properties: {cpus: $node_index}}}}\nweb: {type: App}",
        "box: {type: Machine}\nweb: {type: App, requirements: [{host: {node: [box, 0]}}]}",
    ],
)
def test_instances_whose_index_matters_have_no_gaps_but_exclusions(tmp_path, nodes):
    plan = "web_0>box_0 box_2"
    assert objective(scaled(tmp_path, (0, 5), (1, 1)), plan).instances == 3
    graph = scaled(tmp_path, (0, 5), (1, 1), nodes)
    assert "index 1 cannot be missing" in refusal(graph, plan)
    assert objective(graph, plan, excluded=["box_1"]).instances == 3


def test_a_partial_plan_lists_just_what_it_lacks(tmp_path):
    graph, plan = scaled(tmp_path, (1, 1), (2, 2)), "web_0>box_0"

    def partial(*names, status="partial"):
        return {"status": status, "unplaced": [{"instance": name, "reason": "no room"} for name in names]}

    assert "leaves out 'web_1' no room" in warnings(graph, plan, **partial("web_1"))
    result = objective(graph, plan, BEFORE, **partial("web_1"))
    assert (result.unplaced, result.unplaced_previous, result.moves) == (1, 1, 0)
    assert "has 3 instances" in refusal(graph, plan, **partial("web_1", "web_2"))
    assert "among the instances" in refusal(graph, plan, **partial("web_0"))
    assert "no template has" in refusal(graph, plan, **partial("wbe_1"))
    assert "status is 'optimal'" in refusal(graph, plan, **partial("web_1", status="optimal"))
    assert "holds no topology" in refusal(graph, f"{plan} web_1>box_0", status="unknown")


def test_only_a_partial_plan_is_checked_against_a_design_with_unsatisfied_requirements(tmp_path, cli, write):
    with pytest.raises(tp.InvalidTemplate):
        load(tmp_path, "web: {type: App}")
    for unplaced, status in (([{"instance": "web_0"}], 0), ([], 1)):
        write("plan.json", json.dumps({"instances": {}, "relationships": [], "unplaced": unplaced}))
        assert cli("check", "service.yaml", "plan.json", "--offline").returncode == status
