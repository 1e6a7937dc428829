"""`explain`: who satisfies a requirement, and why each other candidate does not."""

import json
import random
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

import tosca_potentials as tp

VIEWS = Path(__file__).parents[1] / "data/views"
EXAMPLES = Path(__file__).parents[2] / "service_templates"
SCHEMA = json.loads((files("tosca_potentials.export") / "schemas/explanation.schema.json").read_text())


@pytest.fixture
def graph(monkeypatch):
    monkeypatch.chdir(VIEWS)
    return tp.load("service.yaml", allow_dangling=True)


@pytest.mark.parametrize("node", ["shop", "db", "cron"])
def test_text(graph, golden, node):
    golden(VIEWS / f"explain-{node}.txt", tp.to_text(tp.explain(graph, node)))


def test_the_nearest_miss_comes_first_with_both_values_and_places(graph):
    document = json.loads(tp.to_json(tp.explain(graph, "shop", "host")))
    jsonschema.validate(document, SCHEMA)
    (answer,) = document["answers"]
    assert [each["node"] for each in answer["misses"]][:4] == ["small", "small_too", "tiny", "appliance"]
    (reason,) = answer["misses"][0]["reasons"]
    assert (reason["test"], reason["actual"], reason["wanted"]) == ("filter", 3, 4)
    lines = (VIEWS / "service.yaml").read_text().splitlines()
    assert "cpus: 3" in lines[reason["actual_position"]["line"] - 1]
    assert "$greater_or_equal" in lines[reason["wanted_position"]["line"] - 1]
    assert answer["potentials"][1]["waits_for"] == [{"kind": "input", "name": "spare_cpus"}]


def test_the_limit_counts_ways_to_fail_and_says_what_is_left_out(graph):
    (answer,) = tp.explain(graph, "shop.host", limit=1).answers
    assert ([each.node for each in answer.misses], answer.omitted) == (["small", "small_too"], 4)


def test_one_target(cli):
    done = cli("explain", "service.yaml", "shop.host", "--target", "tiny", "--allow-dangling", cwd=VIEWS)
    assert done.returncode == 0
    assert "no, tiny is not a potential" in done.stdout
    assert "has host.cpus 1; the filter asks for at least 4" in done.stdout
    assert "small" not in done.stdout


def test_an_unsatisfied_requirement_is_explained_and_exits_1(cli):
    done = cli("explain", "service.yaml", "cron.mail", cwd=VIEWS)
    assert done.returncode == 1
    assert "unsatisfied; no potentials" in done.stdout
    assert "error[unsatisfied-requirement]" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shap.host"], "no node template 'shap'; did you mean 'shop'?"),
        (["shop.hots"], "'shop' has no requirement 'hots'; did you mean 'host'?"),
        (["shop", "--target", "larg"], "did you mean 'large'?"),
        (["data"], "'data' is a group"),
        (["shop", "--limit", "-1"], "0 or more"),
    ],
)
def test_wrong_usage(cli, arguments, message):
    done = cli("explain", "service.yaml", *arguments, cwd=VIEWS)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_names_may_hold_dots():
    text = """
    tosca_definitions_version: tosca_simple_yaml_1_3
    topology_template:
      node_templates: {a: {type: Compute}, a.b: {type: SoftwareComponent}}
    """
    assert [each.node for each in tp.explain(tp.load(tp.Text(text)), "a.b.host").potentials] == ["a"]


def test_a_selection_lists_the_best_first_and_the_wish_that_rules_out():
    graph = tp.load(EXAMPLES / "wishes/service.yaml", inventory=EXAMPLES / "wishes/inventory")
    explanation = tp.explain(graph, "router")
    jsonschema.validate(json.loads(tp.to_json(explanation)), SCHEMA)
    best_first = sorted(graph.nodes["router"].candidates, key=lambda each: each.penalty)
    assert [each.node for each in explanation.potentials] == [each.node.name for each in best_first]
    assert [(each.node, each.reasons[0].test) for each in explanation.misses] == [("lab/old", "wish")]
    assert "--inventory" in tp.to_text(tp.explain(tp.load(EXAMPLES / "wishes/service.yaml"), "router"))


def test_a_substitution_says_why_a_template_of_the_catalog_does_not_fit():
    graph = tp.load(EXAMPLES / "substitution/service.yaml", catalog=EXAMPLES / "substitution/catalog")
    answer = tp.explain(graph, "db").answers[-1]
    assert [Path(each.node).name for each in answer.potentials] == ["replicated.yaml"]
    assert [(Path(each.node).name, each.reasons[0].test) for each in answer.misses] == [("single.yaml", "filter")]


def random_types(chance):
    def limit(keyname, choices):
        return {keyname: [chance.choice(choices)]} if chance.random() < 0.15 else {}

    capabilities, nodes = ["C0", "C1", "C2"], ["N0", "N1", "N2", "N3"]
    size = {"size": {"type": "integer", "required": False}}
    need = {"capability": chance.choice(capabilities[:2]), "relationship": "R"}
    need |= chance.choice([{}, {"required": True}, {"node": chance.choice(nodes)}])
    node_types = {"N0": {"properties": size, "attributes": {"up": {"type": "boolean"}}, "requirements": [{"r": need}]}}
    for number, name in enumerate(nodes[1:], 1):
        offered = {
            f"c{number}{each}": {"type": chance.choice(capabilities)} | limit("valid_source_node_types", nodes)
            for each in "ab"[: chance.randint(1, 2)]
        }
        node_types[name] = {"derived_from": chance.choice(nodes[:number]), "capabilities": offered}
    return {
        "tosca_definitions_version": "tosca_2_0",
        "capability_types": {"C0": {"properties": size}, "C1": {"derived_from": "C0"}, "C2": {"derived_from": "C0"}},
        "relationship_types": {"R": limit("valid_target_node_types", nodes)},
        "group_types": {"G": {}},
        "node_types": node_types,
    }


def random_filter(chance, depth=0):
    if depth < 2 and chance.random() < 0.4:
        operator = chance.choice(["$and", "$or", "$not"])
        return {operator: [random_filter(chance, depth + 1) for _ in range(1 if operator == "$not" else 2)]}
    if chance.random() < 0.1:
        return {"$equal": [{"$get_attribute": ["SELF", "TARGET", "up"]}, True]}
    actual = {"$get_property": ["SELF", chance.choice(["TARGET", "CAPABILITY"]), "size"]}
    wanted = chance.choice([0, 1, 2, 3, {"$get_property": ["SELF", "SOURCE", "size"]}, {"$get_input": "later"}])
    return {chance.choice(["$equal", "$less_than", "$greater_or_equal"]): [actual, wanted]}


def random_node(chance, types, sizes):
    name = chance.choice(list(types))
    node = {"type": name, "properties": {"size": chance.choice(sizes)} if chance.random() < 0.8 else {}}
    node["capabilities"] = {
        each: {"properties": {"size": chance.choice(sizes)}}
        | ({"directives": [chance.choice(["internal", "external"])]} if chance.random() < 0.15 else {})
        for each in types[name].get("capabilities", ())
    }
    return node | ({"count": 2} if chance.random() < 0.2 else {})


def random_assignment(chance, names):
    options = {
        "node": chance.choice([*names[:3], "group", "N1", "N2", {"$get_input": "name"}]),
        "capability": chance.choice(["C0", "C1"]),
        "node_filter": random_filter(chance),
        "allocation": {"size": chance.randint(1, 3)},
        "directives": chance.choice([["internal"], ["external"], ["internal", "external"], ["external", "internal"]]),
    }
    odds = {"node": 0.4, "capability": 0.15, "node_filter": 0.5, "allocation": 0.15, "directives": 0.2}
    return {"optional": True} | {key: value for key, value in options.items() if chance.random() < odds[key]}


def random_graph(seed, folder):
    """None if the random choices make a mistake that leaves no graph."""
    chance = random.Random(seed)
    library = random_types(chance)
    types, names = library["node_types"], [f"n{number}" for number in range(chance.randint(3, 12))]
    nodes = {name: random_node(chance, types, [0, 1, 2, 3, {"$get_input": "later"}]) for name in names}
    for node in nodes.values():
        node["requirements"] = [{"r": random_assignment(chance, names)} for _ in range(chance.choice([0, 1, 1, 2]))]
    service = {
        "inputs": {"later": {"type": "integer"}, "name": {"type": "string"}},
        "node_templates": nodes,
        "groups": {"group": {"type": "G", "members": chance.sample(names, 3)}},
    }
    existing = {"node_templates": {f"e{number}": random_node(chance, types, [1, 2, 3]) for number in range(4)}}
    (folder / "types.yaml").write_text(json.dumps(library))
    for name, template in (("service", service), ("site", existing)):
        document = {"tosca_definitions_version": "tosca_2_0", "imports": ["types.yaml"], "service_template": template}
        (folder / f"{name}.yaml").write_text(json.dumps(document))
    try:
        return tp.load(
            folder / "service.yaml", inventory=[folder / "site.yaml"] * (seed % 2), leave_open=["r"] * (seed % 7 == 0)
        )
    except tp.InvalidTemplate as invalid:
        return invalid.graph


def test_a_candidate_is_a_match_exactly_when_the_graph_has_that_potential(tmp_path):
    seen = {"sure": 0, "conditional": 0}
    for seed in range(300):
        graph = random_graph(seed, tmp_path)
        for node in graph.nodes.values() if graph else ():
            requirement = node.requirements["r"]
            expected = [(each.node.name, each.capability.name, each.conditional) for each in requirement.potentials]
            explanation = tp.explain(graph, node.name, "r", limit=None)
            assert [(each.node, each.capability, each.conditional) for each in explanation.potentials] == expected, seed
            matched, missed = {each[0] for each in expected}, {each.node for each in explanation.misses}
            assert not matched & missed, seed
            assert not requirement.assignments or matched | missed | {node.name} == set(graph.nodes), seed
            target = random.Random(seed).choice(list(graph.nodes))
            assert bool(tp.explain(graph, node.name, "r", target=target).potentials) == (target in matched), seed
            kinds = [("sure", "conditional")[each[2]] for each in expected]
            for kind in kinds + [reason.test for each in explanation.misses for reason in each.reasons]:
                seen[kind] = seen.get(kind, 0) + 1
    tests = set(SCHEMA["$defs"]["reason"]["properties"]["test"]["enum"]) - {"wish"}
    assert all(seen.get(kind, 0) >= 20 for kind in ("sure", "conditional", *tests)), seen
