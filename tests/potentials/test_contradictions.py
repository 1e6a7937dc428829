"""`validate` reports rules that contradict each other, and never rules that some topology keeps."""

import itertools
import json
import random
from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/checking"


def machine(zone=None, **fields):
    return {"type": "Machine", "properties": {"zone": zone} if zone else {}, **fields}


def on(*hosts, type="App", **fields):
    return {"type": type, "requirements": [{"host": host} for host in hosts or [{}]], **fields}


def rule(kind, targets, **properties):
    return {"type": f"p:{kind}", "targets": targets.split(), "properties": properties}


def pin(targets, nodes):
    return rule("Prefer", targets, nodes=dict.fromkeys(nodes.split(), 1), strict=True)


def service(nodes, policies):
    document = {
        "tosca_definitions_version": "tosca_2_0",
        "imports": ["types.yaml", {"profile": "potentials:1.0", "namespace": "p"}],
        "service_template": {"node_templates": nodes, "policies": [{name: each} for name, each in policies.items()]},
    }
    return tp.Text(json.dumps(document, indent=1), str(FOLDER / "generated.yaml"))


def contradictions(nodes, policies, **options):
    errors = tp.validate(service(nodes, policies), **options).errors
    assert all(each.code == "contradictory-rules" for each in errors)
    return [each.message for each in errors]


MACHINES = {"a": machine("east"), "b": machine("east"), "c": machine("west")}
APPS = {name: on() for name in "xyz"}


@pytest.mark.parametrize(
    ("nodes", "policies", "message"),
    [
        (
            APPS,
            {"p": pin("x", "a"), "q": pin("y", "b c"), "other": pin("z", "a"), "near": rule("Colocate", "x y")},
            "the policies 'p', 'q' and 'near' contradict each other: 'x' and 'y' have no machine in common",
        ),
        (
            APPS,
            {"p": pin("x y z", "a b"), "apart": rule("Separate", "x y z")},
            "the policies 'p' and 'apart' contradict each other: 'x', 'y' and 'z' need 3 machines, but can have only 2",
        ),
        (
            APPS,
            {
                "p": rule("Colocate", "x y"),
                "q": rule("Colocate", "y z"),
                "apart": rule("Separate", "x z", property="zone"),
            },
            "the policies 'p', 'q' and 'apart' contradict each other: 2 instances of 'x' and 'z' must share a zone",
        ),
        (
            {"x": on(count=5)},
            {"apart": rule("Separate", "x", property="zone", max_per_domain=2)},
            "policy 'apart' cannot hold: 'x' needs 3 zones, but can have only 2",
        ),
        (
            {"vm": on(type="Machine", count=9), "x": on("vm", count=2)},
            {"p": pin("vm", "c"), "apart": rule("Separate", "x")},
            "the policies 'p' and 'apart' contradict each other: 'x' needs 2 machines, but can have only 1",
        ),
        (
            {"vm": on(type="Machine"), "x": on("vm"), "y": on("vm")},
            {"apart": rule("Separate", "x y")},
            "policy 'apart' cannot hold: 2 instances of 'x' and 'y' must share a machine",
        ),
        (
            APPS,
            {"kept": rule("Reserve", "a b", traits=["gpu"]), "apart": rule("Separate", "x y")},
            "the policies 'kept' and 'apart' contradict each other: 'x' and 'y' need 2 machines",
        ),
        (
            APPS,
            {"near": rule("Colocate", "x y"), "away": rule("Avoid", "x", others=["y"])},
            "the policies 'near' and 'away' contradict each other: 'x' must share a machine with 1 instance of 'y'",
        ),
    ],
)
def test_every_rule_involved_is_named(nodes, policies, message):
    (found,) = contradictions(MACHINES | nodes, policies)
    assert found.startswith(message)


def test_on_demand_lifts_what_only_the_counts_rule_out():
    nodes, policies = {"a": machine(), "x": on(count=2)}, {"apart": rule("Separate", "x")}
    assert contradictions(nodes, policies)
    assert not contradictions(nodes, policies, on_demand=True)


def test_a_contradiction_leaves_the_graph():
    assert tp.load(service({"a": machine(), "x": on(count=2)}, {"apart": rule("Separate", "x")})).nodes


def test_a_long_chain_is_followed():
    nodes = {"m0": machine(count=2)} | {f"m{n + 1}": on(f"m{n}", type="Machine", count=2) for n in range(3000)}
    assert contradictions(nodes | {"x": on("m3000", count=3)}, {"apart": rule("Separate", "x")})


def random_problem(chance):
    nodes = {name: machine(chance.choice(["east", "west", None])) for name in "ab"}
    nodes["vm"] = on(chance.choice(["a", {}, {"optional": True}]), type="Machine")
    nodes["vm"]["properties"] = chance.choice([{}, {}, {"zone": "north"}])
    nodes |= {name: on(*chance.choice([(), (), ("vm",), ("a", "vm")])) for name in "xy"}
    nodes["x"]["count"] = chance.choice([0, 1, 2])

    def some(names):
        return " ".join(chance.sample(names, chance.randint(1, 2)))

    policies = {"p": pin(some(["x", "y", "vm"]), some(["a", "b", "vm"]))} if chance.random() < 0.6 else {}
    if chance.random() < 0.3:
        policies["r"] = rule("Reserve", some(["a", "b", "vm"]), **{"for": some(["x", "y", "vm"]).split()})
    for name in "qs":
        domain = chance.choice([{}, {}, {"property": "zone"}, {"node_type": "Machine"}])
        kind = chance.choice(["Colocate", "Colocate", "Separate", "Separate", "Avoid", "Beside"])
        others = {"others": some(["x", "y", "vm"]).split()} if kind in ("Avoid", "Beside") else {}
        policies[name] = rule(kind, some(["x", "y", "vm", "a"]), **domain, **others)
    return nodes, policies


def valid_topologies(nodes, policies):
    """Yields the relationships of each topology that `check` accepts."""
    graph = tp.load(service(nodes, policies))
    instances = {
        f"{name}_{index}": tp.Instance(f"{name}_{index}", name, index)
        for name, template in nodes.items()
        for index in range(template.get("count", 1))
    }
    guests = [name for name, instance in instances.items() if instance.template not in "ab"]
    for hosts in itertools.product(["a_0", "b_0", None], *[["a_0", "b_0", "vm_0"]] * (len(guests) - 1)):
        links = tuple(
            tp.Relationship(guest, "host", host, "host") for guest, host in zip(guests, hosts, strict=True) if host
        )
        if tp.check(graph, tp.Plan(instances, links)).valid:
            yield links


def test_there_is_no_false_alarm():
    problems = [random_problem(random.Random(seed)) for seed in range(200)]
    alarms = [problem for problem in problems if contradictions(*problem)]
    assert 20 < len(alarms) < 180
    assert not [problem for problem in alarms if any(valid_topologies(*problem))]


def test_no_valid_topology_uses_a_potential_that_is_ruled_out():
    marks = 0
    for seed in range(60):
        nodes, policies = random_problem(random.Random(seed))
        policies = {name: policies[name] for name in "pr" if name in policies}
        graph = tp.load(service(nodes, policies))
        ruled_out = {
            (name, potential.node.name)
            for name in ("vm", "x", "y")
            for potential in graph.nodes[name].requirements["host"].potentials
            if potential.ruled_out_by
        }
        marks += len(ruled_out)
        if ruled_out:
            links = itertools.chain.from_iterable(valid_topologies(nodes, policies))
            used = {(link.source.rpartition("_")[0], link.target.rpartition("_")[0]) for link in links}
            assert not used & ruled_out, seed
    assert marks > 20
