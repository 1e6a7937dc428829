"""The planning examples in service_templates/ do what their comments say."""

from pathlib import Path

import pytest

import tosca_potentials as tp

EXAMPLES = Path(__file__).resolve().parents[2] / "service_templates"


def load(name, **options):
    return tp.load(EXAMPLES / "planning" / f"{name}.yaml", **options)


def load_folder(name, **options):
    folder = EXAMPLES / name
    beside = {option: folder / option for option in ("inventory", "catalog") if (folder / option).is_dir()}
    return tp.load(folder / "service.yaml", **beside, **options)


def targets(plan, requirement="host"):
    return {each.source: each.target for each in plan.relationships if each.requirement == requirement}


@pytest.mark.parametrize("name", ["high-availability", "cloud", "cheapest-flavours", "switch", "replanning"])
def test_a_plan_survives_its_file_and_passes_check(name):
    graph = load(name)
    plan = tp.plan(graph, on_demand=name == "switch")
    text = tp.to_json(plan)
    assert plan.status == "optimal"
    assert tp.to_json(tp.read_plan(tp.Text(text))) == text
    assert tp.check(graph, tp.Text(text)).diagnostics == graph.diagnostics == ()


def test_high_availability():
    hosts = targets(tp.plan(load("high-availability")))
    assert (hosts["database_0"], hosts["address_0"], hosts["standby_0"]) == ("big_0", "big_0", "small_0")
    assert hosts["web_0"] != hosts["web_1"]


def test_cloud():
    plan = tp.plan(load("cloud"))
    hosts = {"shop_0": "general_0", "ledger_0": "dedicated_0", "training_0": "gpu_0", "archive_0": "legacy_0"}
    assert targets(plan) == hosts
    assert targets(plan, "network")["archive_0"] == "back_0"


def test_cheapest_flavours():
    plan = tp.plan(load("cheapest-flavours"))
    assert (plan.objective["cost"], plan.counts["small"], plan.counts["large"], plan.counts["roomy"]) == (74, 1, 1, 1)


def test_switch():
    assert tp.plan(load("switch")).status == "infeasible"
    assert tp.plan(load("switch"), on_demand=True).counts["switch"] == 2


def test_replanning():
    graph = load("replanning")
    after = tp.plan(graph, previous=tp.plan(graph), exclude=["host_a_0"])
    assert [(move.before, move.after) for move in after.changes.moved] == [("host_a_0", "host_d_0")]


def test_offers():
    plan = tp.plan(load_folder("offers"))
    assert plan.objective["cost"] == 45
    assert sorted(targets(plan).values()) == ["north/large_0"] * 2 + ["west/shared_0"] * 2


def test_wishes():
    plan = tp.plan(load_folder("wishes"))
    assert plan.objective["preference"] == 1.5
    assert {plan.instances[name].selected for name in ("router_0", "router_1")} == {"lab/fast_0", "lab/efficient_0"}


@pytest.mark.parametrize(("replicas", "inside"), [(2, ["primary_0", "replica_0", "replica_1"]), (0, ["server_0"])])
def test_substitution(replicas, inside):
    plan = tp.plan(load_folder("substitution", inputs={"replicas": replicas}))
    assert [name.removeprefix("db_0/") for name in plan.instances if "/" in name] == inside
    assert targets(plan, "database") == {"shop_0": f"db_0/{inside[0]}"}
    assert targets(plan, "backup")[f"db_0/{inside[-1]}"] == "bucket_0"


def test_run_time_values():
    outputs = tp.evaluate(load_folder("run-time-values"), plan=EXAMPLES / "run-time-values/state.json")
    assert outputs == {"url": "https://192.0.2.1", "addresses": ("192.0.2.1", "192.0.2.2"), "spare_port": 443}
