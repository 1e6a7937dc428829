"""`eval` gives properties with no plan, and attributes over a run-time topology."""

import json
from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/checking"
PLAN = FOLDER / "plan.json"


@pytest.fixture(scope="module")
def graph():
    return tp.load(FOLDER / "service.yaml", inventory=FOLDER / "inventory.yaml")


def refusal(*arguments, **options):
    with pytest.raises(tp.InvalidPlan) as raised:
        tp.evaluate(*arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    "expression",
    [
        "{$get_property: [west, zone]}",
        "{get_property: [west, zone]}",
        "{concat: [{$get_property: [west, zone]}, '']}",
        {"$get_property": ["west", "zone"]},
    ],
)
def test_properties_need_no_plan(graph, expression):
    assert tp.evaluate(graph, expression) == "west"


@pytest.mark.parametrize(
    ("expression", "instance", "value"),
    [
        ("{$get_attribute: [east, address]}", None, ("192.0.2.1", "192.0.2.2")),
        ("{$get_attribute: [east, load]}", None, (20, None)),
        ("{$get_attribute: [east, 1, address]}", None, "192.0.2.2"),
        ("{$get_attribute: [db, shard]}", None, (0, 1)),
        ("{$get_attribute: [found, arch]}", None, ("x86", "arm")),
        ("{$get_attribute: [SELF, address]}", "east_1", "192.0.2.2"),
        ("{$get_attribute: [SELF, address]}", "inventory/rented_0", "192.0.2.9"),
        ("{get_attribute: [HOST, address]}", "db_1", "192.0.2.2"),
        ("{$get_attribute: [SELF, RELATIONSHIP, host, TARGET, arch]}", "job_0", "arm"),
        ("{$get_attribute: [SELF, RELATIONSHIP, data, ALL, latency]}", "web_0", (3, None)),
        ("{$get_property: [SELF, CAPABILITY, host, RELATIONSHIP, ALL, SOURCE, shard]}", "east_0", (0, None)),
        ("{$get_property: [SELF, archs, arm]}", "found_0", 2),
        ("{$available_allocation: [SELF, CAPABILITY, host, cpus]}", "east_1", 0.2),
        ("{$available_allocation: [SELF, CAPABILITY, host, cpus]}", "found_0", 2),
        ("$node_index", "web_1", 1),
    ],
)
def test_values_over_a_topology(graph, expression, instance, value):
    assert tp.evaluate(graph, expression, plan=PLAN, instance=instance) == value


def test_outputs_keep_their_standard_meaning(graph):
    both = ("192.0.2.1", "192.0.2.2")
    assert tp.evaluate(graph, plan=PLAN) == {"first": both[0], "every": both, "zone": "west"}
    assert tp.evaluate(graph, plan=PLAN, all_instances=True)["first"] == both
    empty = tp.Text("{instances: {}, relationships: []}")
    assert tp.evaluate(graph, plan=empty) == {"first": None, "every": (), "zone": "west"}


def test_outputs_that_need_a_plan_stay_stubs(graph):
    warnings = []
    outputs = tp.evaluate(graph, on_warning=warnings.append)
    assert isinstance(outputs["first"], tp.Pending)
    assert [each.message.split()[1] for each in warnings] == ["'first'", "'every'"]


@pytest.mark.parametrize(
    ("expression", "options", "words"),
    [
        ("{$get_attribute: [east, address]}", {}, "needs a plan"),
        ("{$get_input: password}", {}, "the input 'password', which has no value"),
        ("{$get_attribute: [east, adress]}", {"plan": PLAN}, "did you mean 'address'?"),
        ("{$get_attribute: [SELF, address]}", {"plan": PLAN}, "SELF has no meaning"),
        ("$node_index", {"plan": PLAN, "instance": "eats_0"}, "did you mean 'east_0'?"),
        ("{get_atribute: [east, address]}", {}, "needs the function 'get_atribute'"),
        ("{$get_attribute: [east, 5, address]}", {"plan": PLAN}, "has no instance with the index 5"),
        ("{$get_property: [west", {}, "<expression>:"),
    ],
)
def test_what_has_no_value_is_an_error(graph, expression, options, words):
    assert words in refusal(graph, expression, **options)


def test_a_stored_value_that_breaks_its_constraint_is_never_a_result(graph):
    plan = tp.Text(PLAN.read_text().replace('"load": 20', '"load": 200'), "state.json")
    for expression in ("{$get_attribute: [east, load]}", "{$greater_than: [{$get_attribute: [east, 0, load]}, 5]}"):
        assert refusal(graph, expression, plan=plan).startswith("state.json:11:")
    assert tp.evaluate(graph, "{$get_attribute: [east, 0, address]}", plan=plan) == "192.0.2.1"


def test_the_command_gives_json_with_real_inputs(cli):
    arguments = "eval", FOLDER / "service.yaml", "--inventory", FOLDER / "inventory.yaml"
    assert cli(*arguments, "{$get_input: password}", "-i", "password=s3cret").stdout == '"s3cret"\n'
    assert json.loads(cli(*arguments, "--plan", PLAN).stdout)["first"] == "192.0.2.1"
    assert cli(*arguments, "--self", "east_0").returncode == 2
    failed = cli(*arguments, "{$get_attribute: [east, address]}")
    assert (failed.returncode, failed.stdout) == (1, "")
