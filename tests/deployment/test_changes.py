"""What a replan tells both ends of a relationship, and which changes of a design it sees."""

import json
import os
import shutil
from collections import Counter
from random import Random

import pytest
import yaml

import tosca_potentials as tp
from tests.deployment.orders import Steps, order_of, random_order

LINK = "app_0>store_0/db_0"
OPTIONS = ("--catalog", "catalog", "--inventory", "inventory")


@pytest.fixture
def here(case):
    return case("access")


def load(folder, entry="service.yaml", **inputs):
    inputs = {"pw": "hunter2", **inputs}
    return tp.load(folder / entry, catalog=folder / "catalog", inventory=folder / "inventory", inputs=inputs)


def placed(folder, hosts, excluded=()):
    """Returns the first plan, with some instances on other hosts."""
    plan = yaml.safe_load((folder / "before.yaml").read_text())
    for relationship in plan["relationships"]:
        if relationship["requirement"] == "host":
            relationship["target"] = hosts.get(relationship["source"], relationship["target"])
    return tp.Text(json.dumps({**plan, "excluded": excluded}), str(folder / "after.json"))


def made_anew(steps):
    return {step.instance for step in steps if step.operation == "Standard.create"}


def edited_copy(folder, file, old, new):
    copy = shutil.copytree(folder, folder.parent / "edited")
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new))
    return copy


def steps_between(old, new, **new_inputs):
    running = tp.Topology(load(old), old / "before.yaml")
    return tp.Topology(load(new, **new_inputs), new / "before.yaml", previous=running).steps()


def test_the_new_copy_of_a_target_grants_access_before_the_old_one_is_given_up(here):
    plan = placed(here.folder, {"store_0/db_0": "dc/box_1"})
    found = order_of(tp.Topology(load(here.folder), plan, previous=here.folder / "before.yaml").steps())
    operations = [f"{LINK} {name}" for name in ("add_target", "add_source", "remove_target", "remove_source")]
    assert found.ordered("store_0/db_0 start", *operations, "store_0/db_0 stop")
    assert [found[name]["host"] for name in operations] == ["dc/box_1", "dc/box_1", "dc/box_1", "dc/box_0"]


def test_the_new_copy_of_a_source_is_connected_before_the_old_one_is_disconnected(here):
    plan = placed(here.folder, {"app_0": "dc/box_0"})
    found = order_of(tp.Topology(load(here.folder), plan, previous=here.folder / "before.yaml").steps())
    for addition in ("add_target", "add_source"):
        for removal in ("remove_target", "remove_source"):
            assert found.ordered(f"{LINK} {addition}", f"{LINK} {removal}")


def test_a_running_target_is_told_of_a_lost_source_before_its_new_copy_comes(here):
    graph, before = load(here.folder), here.folder / "before.yaml"
    steps = tp.Topology(graph, tp.plan(graph, previous=before, exclude=["dc/box_1"]), previous=before).steps()
    assert [(step.operation, step.host) for step in steps if step.previous] == [("Configure.remove_source", "dc/box_0")]
    assert order_of(steps).ordered(f"{LINK} remove_source", f"{LINK} add_source")


def test_nothing_is_run_on_a_lost_host(here):
    graph = load(here.folder, tag="two")
    running = tp.Topology(load(here.folder), here.folder / "before.yaml")
    steps = tp.Topology(
        graph, tp.plan(graph, previous=running.to_plan(), exclude=["dc/box_0"]), previous=running
    ).steps()
    assert made_anew(steps) == {"app_0", "app_1", "store_0/db_0"}
    assert {step.host for step in steps if step.implementation} == {"dc/box_1", "dc/box_2"}


@pytest.mark.parametrize(
    ("greetings", "replaced"), [(["a", "new", "c"], {"app_1"}), (["a", "b", "new"], set()), (["a", "b"], set())]
)
def test_a_value_that_depends_on_the_index_replaces_only_its_own_instance(here, greetings, replaced):
    assert made_anew(steps_between(here.folder, here.folder, greetings=greetings)) == replaced
    difference = tp.diff(load(here.folder), load(here.folder, greetings=greetings))
    assert [change.path for change in difference.changes] == [("inputs", "greetings", "value")]


def test_a_value_that_depends_on_the_target_is_compared_too(here):
    new = edited_copy(here.folder, "inventory/dc.yaml", "count: 3,", "count: 3, properties: {zone: c},")
    assert made_anew(steps_between(here.folder, new)) == {"app_0", "app_1"}


def test_new_content_in_a_folder_is_a_change_but_what_tools_leave_there_is_not(here):
    new = shutil.copytree(here.folder, here.folder.parent / "edited")
    (new / "files/site/.DS_Store").write_text("icons")
    assert not steps_between(here.folder, new)
    (new / "files/site/index.html").write_text("new")
    assert made_anew(steps_between(here.folder, new)) == {"app_0", "app_1"}


def test_the_command_line_takes_the_previous_inputs_and_says_when_it_has_none(here):
    command = ("steps", "service.yaml", "before.yaml", "--previous", "before.yaml", *OPTIONS, "-i", "pw=hunter3")
    unaware = here.run(*command)
    assert (unaware.status, "--previous-input" in unaware.err) == (0, True)
    (here.folder / "old.yaml").write_text("pw: hunter2")
    for option in (("--previous-input", "pw=hunter2"), ("--previous-inputs", "old.yaml")):
        result = here.run(*command, *option, "--format", "json")
        assert Steps(result.json).document["downtime"] == ["store_0/db_0"]
        assert "hunter" not in result.out + result.err
        assert "--previous-input" not in result.err


def test_diff_says_that_a_secret_changed_without_showing_it(here):
    result = here.run(
        "diff", "service.yaml", "service.yaml", *OPTIONS, "-i", "pw=hunter3", "--previous-input", "pw=hunter2"
    )
    assert "properties.password: {$get_input: pw}, with another hidden value" in result.out
    assert "hunter" not in result.out + result.err


def test_the_previous_design_may_have_its_own_catalog_and_inventory(here):
    edited_copy(here.folder, "catalog/store.yaml", "{$get_input: pw}", "fixed")
    (here.folder / "old.yaml").write_text(
        (here.folder / "before.yaml").read_text().replace("catalog/", "../edited/catalog/")
    )
    previous = ["--previous", "old.yaml", "--previous-file", "../edited/service.yaml"]
    previous += ["--previous-catalog", "../edited/catalog", "--previous-inventory", "../edited/inventory"]
    document = here.json("steps", "service.yaml", "before.yaml", *previous, *OPTIONS, "-i", "pw=hunter2")
    assert document["downtime"] == ["store_0/db_0"]


def random_hosts(random, boxes):
    """Each box has two slots."""
    slots = random.sample([f"dc/box_{index}" for index in boxes] * 2, 4)
    return dict(zip(("app_0", "app_1", "extra_0", "store_0/db_0"), slots, strict=True))


@pytest.mark.parametrize("seed", range(int(os.environ.get("REPLAN_SEEDS", "12"))))
def test_in_any_order_inner_instances_keep_the_capacity_of_an_inventory_and_every_source_ends_with_access(here, seed):
    random, lost = Random(seed), ["dc/box_0"] if seed % 3 == 0 else []
    before, after = random_hosts(random, range(3)), random_hosts(random, range(len(lost), 3))
    running = tp.Topology(load(here.folder), placed(here.folder, before))
    graph = load(here.folder, tag=random.choice(["one", "two"]))
    steps = tp.Topology(graph, placed(here.folder, after, lost), previous=running).steps()
    renewed = made_anew(steps)

    def copy_of(name, step=None):
        return name, "new" if name in renewed and not (step and step.previous) else "old"

    for _ in range(5):
        hosts = {(name, "old"): host for name, host in before.items() if host not in lost}
        grants = {((app, "old"), ("store_0/db_0", "old")) for app in ("app_0", "app_1")}
        for step in random_order(steps, random):
            if step.implementation is None:
                continue
            assert step.host not in lost
            grant = copy_of(step.instance, step), copy_of("store_0/db_0", step)
            if step.operation == "Standard.create":
                hosts[copy_of(step.instance)] = step.host
            elif step.operation == "Standard.delete":
                del hosts[copy_of(step.instance, step)]
            elif step.operation == "Configure.add_source":
                assert set(grant) <= hosts.keys()
                grants.add(grant)
            elif step.operation == "Configure.remove_source":
                assert grant[1] in hosts
                grants.remove(grant)
            assert max(Counter(hosts.values()).values(), default=0) <= 2
        assert hosts == {copy_of(name): host for name, host in after.items()}
        assert {grant for grant in grants if grant[1] in hosts} == {
            (copy_of(app), copy_of("store_0/db_0")) for app in ("app_0", "app_1")
        }


def test_a_replan_with_no_room_points_to_a_partial_plan(here):
    graph = load(here.folder)
    with pytest.raises(tp.InvalidPlan) as raised:
        tp.Topology(graph, tp.plan(graph, exclude=["dc/box_0", "dc/box_1"]))
    assert "--partial" in raised.value.diagnostics[0].notes[0]
