"""`diff`: what is a change in meaning, what is only spelling, and how each is told."""

import copy
import json
import pickle
import random
import shutil
import zipfile
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

import tosca_potentials as tp

HERE = Path(__file__).parent
SCHEMA = json.loads((files("tosca_potentials.export") / "schemas/difference.schema.json").read_text())
BASE = yaml.safe_load((HERE / "base.yaml").read_text())
NODES = ("service_template", "node_templates")
GONE = object()


def edited(document, *edits):
    """Each edit is some keys, and then the value to put there."""
    document = copy.deepcopy(document)
    for *keys, last, value in edits:
        holder = document
        for key in keys:
            holder = holder[key]
        if value is GONE:
            del holder[last]
        else:
            holder[last] = value
    return document


def load(origin, **options):
    return tp.load(origin, allow_dangling=True, **options)


def changes(old, new):
    """By dotted path. Every result must fit the schema, and have a text."""
    difference = tp.diff(old, new)
    document = json.loads(tp.to_json(difference))
    jsonschema.validate(document, SCHEMA)
    assert (tp.to_text(difference) == "no change in meaning\n") == (not difference) == (not document["changes"])
    return [(".".join(map(str, change["path"])), change["before"], change["after"]) for change in document["changes"]]


def test_order_comments_units_and_a_default_written_out_are_no_change(case):
    result = case("diff").run("diff", "old.yaml", "respelt.yaml", "--exit-code", "--format", "json")
    assert (result.status, result.json["changes"]) == (0, [])


def test_diff_gives_changed_values_and_the_potentials_that_they_bring(case):
    here = case("diff")
    result = here.run("diff", "old.yaml", "new.yaml", "--format", "json")
    assert result.status == 0
    assert {tuple(change["path"]): (change["before"], change["after"]) for change in result.json["changes"]} == {
        ("nodes", "web", "properties", "label"): ("shop", "market"),
        ("nodes", "web", "interfaces", "Standard", "operations", "create", "inputs", "label"): ("shop", "market"),
        ("nodes", "small", "capabilities", "host", "properties", "mem_size"): ("1 GB", "4 GB"),
        ("nodes", "web", "requirements", "host", "potentials"): (None, {"node": "small", "capability": "host"}),
    }
    assert here.run("diff", "old.yaml", "new.yaml", "--exit-code").status == 1


FILTER = (*NODES, "web", "requirements", 0, "host", "node_filter")
CLAUSES = BASE["service_template"]["node_templates"]["web"]["requirements"][0]["host"]["node_filter"]["$and"]
POLICIES = ("service_template", "policies")
RESPELLINGS = {
    "a description and metadata": [
        (*NODES, "web", "description", "The shop."),
        (*NODES, "web", "metadata", {"a": "b"}),
    ],
    "a count of one": [(*NODES, "db", "count", 1)],
    "the order of clauses": [(*FILTER, "$and", CLAUSES[::-1])],
    "a unit in a filter": [(*FILTER, "$and", 0, "$greater_or_equal", 1, "2000 MB")],
    "the order of valid values": [(*FILTER, "$and", 1, "$valid_values", 1, ["us", "eu"])],
    "the order of members": [("service_template", "groups", "machines", "members", ["large", "small"])],
    "the order of policies": [(*POLICIES, BASE["service_template"]["policies"][::-1])],
    "the order of assignments": [
        (*NODES, "web", "requirements", BASE["service_template"]["node_templates"]["web"]["requirements"][::-1])
    ],
    "an implicit assignment written out": [(*NODES, "db", "requirements", [{"host": {"capability": "Hosting"}}])],
    "a property moved to the parent": [
        ("node_types", "Base", "properties", {"port": BASE["node_types"]["App"]["properties"]["port"]}),
        ("node_types", "App", "properties", "port", GONE),
    ],
    "a type that nothing uses": [("node_types", "Spare", {"derived_from": "App"})],
}


@pytest.mark.parametrize("name", RESPELLINGS)
def test_this_is_no_change(name):
    assert changes(load(BASE), load(edited(BASE, *RESPELLINGS[name]))) == []


def test_another_namespace_prefix_is_no_change():
    renamed = json.loads(json.dumps(BASE).replace('"p:', '"rules:').replace('"p"', '"rules"'))
    assert changes(load(BASE), load(renamed)) == []


def test_the_same_constraints_in_another_version_of_tosca_are_no_change():
    def design(version, section, checks):
        types = {"App": {"properties": {"port": {"type": "integer", **checks}}}}
        nodes = {"node_templates": {"app": {"type": "App", "properties": {"port": 80}}}}
        return load({"tosca_definitions_version": version, "node_types": types, section: nodes})

    old = design(
        "tosca_simple_yaml_1_3", "topology_template", {"constraints": [{"less_than": 99}, {"greater_than": 0}]}
    )
    both = {"$and": [{"$greater_than": ["$value", 0]}, {"$less_than": ["$value", 99]}]}
    assert [
        path
        for path, _, _ in changes(old, design("tosca_2_0", "service_template", {"validation": both}))
        if "port" in path
    ] == []


WEB_HOST = "nodes.web.requirements.host"
EDITS = {
    "text that looks like a size": (
        [(*NODES, "web", "properties", "label", "1000 MB")],
        [("nodes.web.properties.label", "1 GB", "1000 MB")],
    ),
    "true for 1": (
        [(*NODES, "web", "interfaces", "Life", "inputs", "retry", True)],
        [("nodes.web.interfaces.Life.inputs.retry", 1, True)],
    ),
    "a part of a value": (
        [(*NODES, "web", "properties", "limits", "files", 2)],
        [("nodes.web.properties.limits.files", 1, 2)],
    ),
    "a default": (
        [("node_types", "App", "properties", "port", "default", 81)],
        [("nodes.web.properties.port", 80, 81), ("nodes.db.properties.port", 80, 81)],
    ),
    "a type": ([(*NODES, "db", "type", "Special")], [("nodes.db.type", "App", "Special")]),
    "a definition": (
        [("node_types", "App", "properties", "port", "validation", {"$less_than": ["$value", 99]})],
        [("types.node.App.properties.port.validation", None, [{"$less_than": [{"$value": []}, 99]}])],
    ),
    "a count": ([(*NODES, "web", "count", 3)], [("nodes.web.instances", {"min": 2, "max": 2}, {"min": 3, "max": 3})]),
    "an operation": (
        [("node_types", "App", "interfaces", "Life", "operations", "start", "run.sh")],
        [
            (f"nodes.{name}.interfaces.Life.operations.start.implementation.primary", "start.sh", "run.sh")
            for name in ("web", "db")
        ],
    ),
    "an artifact": (
        [(*NODES, "web", "artifacts", "image", "file", "web-2.img")],
        [("nodes.web.artifacts.image.file", "web-1.img", "web-2.img")],
    ),
    "a policy": (
        [(*POLICIES, 0, "apart", "properties", {"strict": False})],
        [("policies.apart.properties.strict", True, False)],
    ),
    "members": (
        [("service_template", "groups", "machines", "members", ["small"])],
        [("groups.machines.members", ["small", "large"], ["small"])],
    ),
    "an input": (
        [("service_template", "inputs", "motto", "required", False)],
        [("inputs.motto.required", True, False)],
    ),
    "an output": (
        [("service_template", "outputs", "port", "value", {"$get_property": ["db", "port"]})],
        [("outputs.port.value", {"$get_property": ["web", "port"]}, {"$get_property": ["db", "port"]})],
    ),
    "a function": (
        [("functions", "shout", "signatures", 0, "result", "bytes")],
        [
            (
                "functions.shout.signatures",
                *([{"arguments": ["string"], "result": result}] for result in ("string", "bytes")),
            )
        ],
    ),
    "a workflow": (
        [("service_template", "workflows", "restart", "steps", "go", "target", "db")],
        [("workflows.restart.steps.go.target", "web", "db")],
    ),
    "an allocation, and the potential that it loses": (
        [(*NODES, "web", "requirements", 0, "host", "allocation", "memory", "6 GB")],
        [
            (f"{WEB_HOST}.assignments.0.allocation.memory", "1 GB", "6 GB"),
            (f"{WEB_HOST}.potentials", {"node": "small", "capability": "host"}, None),
        ],
    ),
    "a potential that becomes conditional": (
        [(*NODES, "small", "properties", "region", {"$get_input": "motto"})],
        [
            ("nodes.small.properties.region", "eu", {"$get_input": "motto"}),
            (
                f"{WEB_HOST}.potentials",
                {"node": "small", "capability": "host"},
                {"node": "small", "capability": "host", "conditional": True},
            ),
        ],
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_this_is_a_change(name):
    edits, expected = EDITS[name]
    assert changes(load(BASE), load(edited(BASE, *edits))) == expected


def test_the_text_has_a_heading_for_each_thing_and_folds_what_is_shared(golden):
    machine = BASE["service_template"]["node_templates"]["large"]
    apps = [(*NODES, f"app{number}", {"type": "App"}) for number in range(30)]
    old = edited(BASE, *apps)
    names = ("a default", "a count", "a definition", "members", "an allocation, and the potential that it loses")
    new = edited(
        old, (*NODES, "huge", machine), (*POLICIES, 1, GONE), *(edit for name in names for edit in EDITS[name][0])
    )
    difference = tp.diff(load(old), load(new))
    golden(HERE / "folded.txt", tp.to_text(difference))
    assert "app29" in tp.to_text(difference, expand=True)
    assert pickle.loads(pickle.dumps(difference)) == difference


def test_a_changed_secret_is_a_change_that_does_not_show_it():
    design = edited(BASE, (*NODES, "web", "properties", "label", {"$get_input": "motto"}))
    difference = tp.diff(load(design, inputs={"motto": "hunter2"}), load(design, inputs={"motto": "hunter3"}))
    assert [change.path for change in difference.changes] == [
        ("nodes", "web", "properties", "label"),
        ("inputs", "motto", "value"),
    ]
    assert "hunter" not in tp.to_text(difference) + tp.to_json(difference)


def test_an_input_need_be_declared_by_only_one_of_the_two(cli, write):
    write("old.yaml", yaml.dump(BASE))
    new = edited(
        BASE,
        ("service_template", "inputs", "port", {"type": "integer"}),
        (*NODES, "db", "properties", {"port": {"$get_input": "port"}}),
    )
    write("new.yaml", yaml.dump(new))
    write("inputs.yaml", "port: 5432")
    for given in (["-i", "port=5432"], ["--inputs", "inputs.yaml"]):
        done = cli("diff", "old.yaml", "new.yaml", *given)
        assert (done.returncode, "properties.port: 80 -> 5432" in done.stdout) == (0, True)
    assert "unknown-input" in cli("diff", "old.yaml", "new.yaml", "-i", "prot=1").stderr


def test_files_of_types_are_compared_type_by_type():
    old = edited(BASE, ("service_template", GONE))
    new = edited(
        old, ("node_types", "Special", GONE), *EDITS["a default"][0], ("node_types", "Machine", "derived_from", "Base")
    )
    assert {path for path, _, _ in changes(load(old), load(new))} == {
        "types.node.Special",
        "types.node.App.properties.port.default",
        "types.node.Machine.derived_from",
    }


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_package_is_compared_inside_its_flavours_and_by_the_content_of_its_files(tmp_path, packing):
    """The flavours' files are renamed, which is no change."""
    old, new = (shutil.copytree(HERE / "package", tmp_path / name) for name in ("old", "new"))
    for before, after in (("small.yaml", "a.yaml"), ("big.yaml", "b.yaml")):
        (new / "flavours" / before).rename(new / "flavours" / after)
        (new / "top.yaml").write_text((new / "top.yaml").read_text().replace(before, after))
    (new / "flavours/a.yaml").write_text((new / "flavours/a.yaml").read_text().replace("512 MB", "2048 MB"))
    (new / "flavours/b.yaml").write_text((new / "flavours/b.yaml").read_text().replace("8 GB", "16 GB"))
    (new / "images/worker.img").write_text("a later image")
    if packing:
        old, new = (shutil.make_archive(folder, packing, folder) for folder in (old, new))
    found = {path: values for path, *values in changes(load(old), load(new))}
    memory = "nodes.worker.capabilities.host.properties.mem_size"
    assert found.pop(f"nodes.VNF.substitutions.a.yaml.{memory}") == ["512 MB", "2048 MB"]
    assert found.pop(f"substitutions.b.yaml.{memory}") == ["8 GB", "16 GB"]
    assert list(found) == ["nodes.VNF.substitutions.a.yaml.nodes.worker.artifacts.image.file.sha256"]
    assert "node VNF/worker  (in a.yaml)\n" in tp.to_text(tp.diff(load(old), load(new)))


def test_moving_a_type_to_another_file_is_no_change_but_editing_its_script_is(case):
    here = case("diff")
    moved = shutil.copytree(here.folder, here.folder.with_name("moved"))
    (moved / "types.yaml").write_text(
        (moved / "lib/types.yaml").read_text().replace("scripts/web.sh", "lib/scripts/web.sh")
    )
    (moved / "old.yaml").write_text((moved / "old.yaml").read_text().replace("lib/types.yaml", "types.yaml"))
    assert changes(load(here.folder / "old.yaml"), load(moved / "old.yaml")) == []
    (moved / "lib/scripts/web.sh").write_text("exit 1")
    assert "create.implementation.primary: new content" in here.run("diff", "old.yaml", moved / "old.yaml").out


def test_what_a_node_maps_into_its_substitute_can_change_the_offer_and_the_potentials_inside():
    folder = HERE.parents[1] / "tests/data/views/substitution"
    text = (folder / "service.yaml").read_text()
    old, new = (
        load(tp.Text(design, str(folder / "service.yaml")), catalog=folder / "offer.yaml")
        for design in (text, text.replace("100", "150"))
    )
    assert changes(old, new) == [
        ("nodes.db.properties.size", 100, 150),
        ("nodes.db.substitutions.offer.yaml.nodes.engine.properties.disk", 200, 300),
    ]
    assert ("nodes.db.substitutions", {"file": "offer.yaml"}, None) in changes(old, load(folder / "service.yaml"))


def random_design(choose):
    peers = {"capability": "Peer", "count_range": [0, "UNBOUNDED"]}
    kind = {
        "properties": {"size": {"type": "integer"}},
        "capabilities": {"a": "Peer", "b": "Peer"},
        "requirements": [{"peer": peers}],
    }
    names = choose.sample(range(7), 5)
    nodes = {}
    for number in names:
        assignments = [
            {"node": f"n{choose.choice(names)}"}
            if choose.random() < 0.3
            else {
                "node_filter": {
                    "$greater_or_equal": [{"$get_property": ["SELF", "TARGET", "size"]}, choose.randrange(3)]
                }
            }
            for _ in range(choose.randrange(3))
        ]
        size = choose.choice([0, 1, 2, {"$get_input": "size"}])
        nodes[f"n{number}"] = {
            "type": "N",
            "properties": {"size": size},
            "requirements": [{"peer": given} for given in assignments],
        }
    service = {"inputs": {"size": {"type": "integer"}}, "node_templates": nodes}
    return load(
        {
            "tosca_definitions_version": "tosca_2_0",
            "capability_types": {"Peer": {}},
            "node_types": {"N": kind},
            "service_template": service,
        }
    )


@pytest.mark.parametrize("seed", range(60))
def test_the_potentials_gained_and_lost_are_those_of_a_naive_comparison(seed):
    choose = random.Random(seed)
    old, new = random_design(choose), random_design(choose)

    def potentials(graph):
        return {
            (name, potential.node.name, potential.capability.name, potential.conditional)
            for name in old.nodes.keys() & new.nodes.keys()
            for potential in graph.nodes[name].requirements["peer"].potentials
        }

    def told(side):
        records = [
            (change.path[1], getattr(change, side))
            for change in tp.diff(old, new).changes
            if change.path[-1] == "potentials"
        ]
        return sorted(
            (name, target["node"], target["capability"], "conditional" in target) for name, target in records if target
        )

    assert told("before") == sorted(potentials(old) - potentials(new))
    assert told("after") == sorted(potentials(new) - potentials(old))


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_files_of_a_csar_inside_a_delivery_are_compared(tmp_path, compression):
    deliveries = []
    for image in ("old", "new"):
        folder = shutil.copytree(HERE / "package", tmp_path / image)
        (folder / "images/worker.img").write_text(image)
        deliveries.append(tmp_path / f"{image}-delivery.zip")
        with zipfile.ZipFile(deliveries[-1], "w", compression) as delivery:
            delivery.write(shutil.make_archive(folder, "zip", folder), "package.csar")
    paths = [path for path, *_ in changes(*map(load, deliveries))]
    assert paths
    assert all(path.endswith("sha256") for path in paths)
