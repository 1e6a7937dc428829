"""`check` accepts a valid topology, and catches each kind of damage done to it."""

import json
import random
from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/checking"


@pytest.fixture(scope="module")
def graph():
    return tp.load(FOLDER / "service.yaml", inventory=FOLDER / "inventory.yaml")


LOAD = {"instance": "east_0", "capability": "host", "property": "cpus", "used": 1, "total": 4}


class Draft(dict):
    """A topology, with short ways to change it."""

    def link(self, source, requirement, position=0):
        own = [each for each in self["relationships"] if (each["source"], each["requirement"]) == (source, requirement)]
        return own[position]

    def move(self, source, requirement, target, position=0):
        self.link(source, requirement, position)["target"] = target

    def cut(self, source, requirement):
        self["relationships"].remove(self.link(source, requirement))

    def join(self, source, requirement, target):
        self["relationships"].append({"source": source, "requirement": requirement, "target": target})

    def add(self, *names):
        self["instances"] |= {name: {"template": name.rpartition("_")[0]} for name in names}

    def drop(self, name):
        del self["instances"][name]
        self["relationships"] = [each for each in self["relationships"] if name not in (each["source"], each["target"])]

    def set(self, name, **fields):
        self["instances"][name] |= fields

    def check(self, graph):
        return tp.check(graph, tp.Text(json.dumps(self, indent=1), "plan.json"))


def whole():
    return Draft(json.loads((FOLDER / "plan.json").read_text()))


def bare():
    return Draft({key: whole()[key] for key in ("instances", "relationships")})


def test_a_valid_plan_passes_with_a_warning_for_its_soft_rule(graph):
    report = tp.check(graph, FOLDER / "plan.json")
    assert [(each.severity, each.code) for each in report.diagnostics] == [("warning", "soft-rule-broken")]


def test_order_and_capability_names_are_not_needed(graph):
    for seed in range(5):
        plan = whole()
        random.Random(seed).shuffle(plan["relationships"])
        for each in plan["relationships"]:
            del each["capability"]
        assert plan.check(graph).errors == ()


DAMAGE = {
    "instance missing": (lambda p: p.drop("net_b_0"), "instance-count", "'net_b' has 0 instances, but must have 1"),
    "instance too many": (lambda p: p.add("east_2"), "instance-count", "'east' has 3 instances, but must have 2"),
    "below the range": (lambda p: p.drop("web_1"), "instance-count", "must have at least 2"),
    "beyond the stock": (lambda p: p.add("inventory/arm_2"), "instance-count", "the inventory has 2 instances"),
    "excluded but there": (lambda p: p.update(excluded=["web_1"]), "instance-count", "'web_1' is excluded"),
    "excluded but selected": (lambda p: p.update(excluded=["inventory/arm_1"]), "instance-count", "is excluded"),
    "unknown template": (lambda p: p.add("wesst_0"), "unknown-node", "did you mean 'west'?"),
    "same index": (lambda p: p.set("vm_1", index=0), "invalid-plan", "same template and index as 'vm_0'"),
    "unknown target": (lambda p: p.move("web_0", "host", "east_7"), "unknown-instance", "no instance 'east_7'"),
    "unknown requirement": (lambda p: p.join("web_0", "hots", "west_0"), "unknown-requirement", "'host'?"),
    "unknown capability": (lambda p: p.link("web_0", "host").update(capability="x"), "unknown-capability", "'x'"),
    "relationship missing": (lambda p: p.cut("job_0", "host"), "relationship-count", "has 0 relationships"),
    "one of two missing": (lambda p: p.cut("web_0", "data"), "relationship-count", "but must have 2"),
    "one too many": (lambda p: p.join("job_0", "host", "found_1"), "relationship-count", "but must have 1"),
    "same target twice": (lambda p: p.move("web_0", "data", "db_1"), "relationship-count", "'db_1' twice"),
    "two assignments, one target": (lambda p: p.move("cache_0", "data", "db_1"), "relationship-count", "twice"),
    "both alternatives": (lambda p: p.join("cache_0", "host", "east_1"), "relationship-count", "are alternatives"),
    "no alternative": (lambda p: p.cut("cache_0", "host"), "relationship-count", "has 0 relationships"),
    "not the named template": (lambda p: p.move("job_0", "host", "west_0"), "not-a-potential", "not the named target"),
    "not assigned": (lambda p: p.join("job_0", "network", "net_a_0"), "not-a-potential", "does not assign"),
    "to itself": (lambda p: p.join("vm_0", "host", "vm_0"), "not-a-potential", "leads to itself"),
    "wrong index": (lambda p: p.move("db_1", "host", "east_0"), "not-a-potential", "with index 1"),
    "filter through a relationship": (lambda p: p.move("guest_0", "network", "net_b_0"), "not-a-potential", "segment"),
    "wrong type": (lambda p: p.link("web_0", "data").update(type="Writes"), "plan-mismatch", "the type 'Reads'"),
    "overfull": (lambda p: p.move("cache_0", "host", "east_1"), "capacity-exceeded", "4 GB of 'memory', but 5 GB"),
    "inventory's use and attribute": (
        lambda p: p.move("job_0", "host", "found_0"),
        "capacity-exceeded",
        "has 4.0 of 'cpus', but 5 is allocated",
    ),
    "capacity lost at run time": (
        lambda p: p.set("east_0", capabilities={"host": {"attributes": {"cpus": 0.25}}}),
        "capacity-exceeded",
        "but 0.3 is allocated",
    ),
    "wrong allocation": (lambda p: p.link("db_0", "host").update(allocation={"cpus": 0}), "plan-mismatch", "is 0.1"),
    "selects nothing": (lambda p: p.set("found_0", selected=None), "unsatisfied-selection", "selects none"),
    "selects twice": (lambda p: p.set("found_0", selected="inventory/arm_1"), "unsatisfied-selection", "both select"),
    "against a wish": (lambda p: p.set("found_0", selected="inventory/power_0"), "unsatisfied-selection", "ppc64"),
    "selects unasked": (lambda p: p.set("vm_0", selected="inventory/kept_0"), "unsatisfied-selection", "no directive"),
    "inventory's rule": (lambda p: p.set("found_1", selected="inventory/kept_0"), "rule-broken", "'private' keeps"),
    "not apart": (lambda p: p.move("web_1", "host", "east_1"), "rule-broken", "'east' holds 'web_0' and 'web_1'"),
    "no domain, no trait": (lambda p: p.move("web_1", "host", "gpu_0"), "rule-broken", "with the traits"),
    "not pinned": (lambda p: p.move("guest_0", "host", "east_1"), "rule-broken", "only on 'west' and 'gpu'"),
    "hosting cycle": (
        lambda p: (p.join("vm_0", "host", "vm_1"), p.join("vm_1", "host", "vm_0")),
        "hosting-cycle",
        "vm_0 -> vm_1 -> vm_0",
    ),
    "attribute type": (lambda p: p.set("west_0", attributes={"load": "high"}), "wrong-type", "'load' of 'west_0'"),
    "number for a string": (lambda p: p.set("west_0", attributes={"address": 7}), "wrong-type", "type 'string'"),
    "string for a number": (lambda p: p.set("west_0", attributes={"load": "7"}), "wrong-type", "type 'integer'"),
    "constraint": (lambda p: p.set("west_0", attributes={"load": 101}), "constraint-violated", "is 101"),
    "unknown attribute": (lambda p: p.set("west_0", attributes={"adress": "x"}), "unknown-attribute", "'address'?"),
    "relationship attribute": (
        lambda p: p.link("web_0", "data").update(attributes={"latency": []}),
        "wrong-type",
        "'latency'",
    ),
    "per-instance property": (lambda p: p.set("db_1", properties={"shard": 0}), "plan-mismatch", "is 1 by the design"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_caught(graph, kind):
    damage, code, words = DAMAGE[kind]
    plan = bare()
    damage(plan)
    errors = plan.check(graph).errors
    assert {each.code for each in errors} == {code}
    assert words in " ".join(text for each in errors for text in (each.message, *each.notes))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda p: p["stages"].reverse(), "cannot be in stage"),
        (lambda p: p["stages"][1].extend(p["stages"].pop()), "cannot be in stage"),
        (lambda p: p["stages"][2].pop(), "'cache_0' is in no stage"),
        (lambda p: p["stages"][2].append("cache_0"), "in the stages twice"),
        (lambda p: p.update(counts={"web": 2, "db": 3}), "3 instances of 'db', but it has 2"),
        (lambda p: p.update(loads=[LOAD | {"instance": "north_0"}]), "which it does not have"),
        (lambda p: p.update(loads=[LOAD | {"used": 77}]), "a load of 77 on 'host.cpus' of 'east_0'"),
        (lambda p: p.update(loads=[LOAD | {"property": "nothing"}]), "but it comes to 0"),
        *[
            (lambda p, name=name: p["objective"].update({name: 0}), f"objective '{name}'")
            for name in ("preference", "broken_rules", "cost", "instances")
        ],
    ],
)
def test_what_a_plan_says_of_itself_is_checked(graph, damage, words):
    plan = whole()
    damage(plan)
    errors = plan.check(graph).errors
    assert errors
    assert all(each.code == "plan-mismatch" and words in each.message for each in errors)


@pytest.mark.parametrize(
    "change",
    [
        lambda p: (p.drop("net_b_0"), p.update(excluded=["net_b_0"])),
        lambda p: (p.drop("net_b_0"), p.add("west_1"), p.update(on_demand=True)),
        lambda p: p.join("vm_0", "host", "vm_1"),
        lambda p: p.link("cache_0", "host").update(assignment=1),
        lambda p: p.add("inventory/power_0"),
    ],
)
def test_other_valid_topologies_pass(graph, change):
    plan = bare()
    change(plan)
    assert plan.check(graph).errors == ()


def test_1_x_counts_and_occurrences():
    graph = tp.load(
        tp.Text("""
        tosca_definitions_version: tosca_simple_yaml_1_3
        node_types:
          Socket:
            derived_from: tosca.nodes.Root
            capabilities: {plug: {type: tosca.capabilities.Node, occurrences: [0, 2]}}
        topology_template:
          node_templates:
            socket: {type: Socket}
            server:
              type: Compute
              capabilities: {scalable: {properties: {min_instances: 2, max_instances: 3}}}
            agent:
              type: SoftwareComponent
              requirements: [host: server, dependency: {node: socket, capability: plug}]
        """)
    )

    def messages(hosts, servers):
        plan = Draft(instances={}, relationships=[])
        plan.add("socket_0", *(f"server_{index}" for index in range(servers)))
        for index, host in enumerate(hosts):
            plan.add(f"agent_{index}")
            plan.join(f"agent_{index}", "host", f"server_{host}")
            plan.join(f"agent_{index}", "dependency", "socket_0")
        return [each.message for each in plan.check(graph).errors]

    assert messages([0, 1], 2) == []
    assert messages([0], 2) == ["'agent' must have one instance on each instance of 'server', but has 1 for 2"]
    assert "has 2 on 'server_0'" in messages([0, 0], 2)[0]
    assert messages([0, 1, 2], 3) == [
        "capability 'plug' of 'socket_0' has 3 relationships, but its occurrences allow 2"
    ]


def test_the_command_names_the_place(cli, write):
    plan = (FOLDER / "plan.json").read_text()
    line = '"source": "job_0", "requirement": "host", "target": "'
    write("plan.json", plan.replace(f"{line}found_1", f"{line}west_0"))
    arguments = "check", FOLDER / "service.yaml", "--inventory", FOLDER / "inventory.yaml"
    assert cli(*arguments, "-", stdin=plan).returncode == 0
    done = cli(*arguments, "plan.json")
    number = plan[: plan.index(line)].count("\n") + 1
    assert done.returncode == 1
    assert f"plan.json:{number}:46: error[not-a-potential]" in done.stdout
