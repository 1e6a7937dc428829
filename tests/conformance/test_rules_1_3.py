"""Holds the reader against chapters 3, 4 and 6 of TOSCA 1.3, with one small probe for each rule.

A line of probes-1.3.txt has a section of the standard, the outcome under --strict, one of the frames below, and the
YAML that goes into that frame's slots, which `;;` separates. A line break is written `\\n`.
The outcome is `ok`, the code of the only kind of error,
or `=` where the last slot is not YAML but the expected result, in JSON.
"""

import json
import zipfile
from pathlib import Path

import pytest

import tosca_potentials as tp

VERSION = "tosca_definitions_version: tosca_simple_yaml_1_3"
TYPES = """
data_types:
  Pair: {properties: {left: {type: integer}, right: {type: string, default: r}}}
  Port: {derived_from: integer, constraints: [less_than: 65536]}
capability_types:
  Socket:
    derived_from: tosca.capabilities.Root
    properties: {volts: {type: integer, default: 230}}
    attributes: {load: {type: integer}}
  SafeSocket: {derived_from: Socket}
relationship_types:
  PlugsInto:
    derived_from: tosca.relationships.Root
    properties: {cable: {type: integer, default: 1}}
    attributes: {since: {type: string}}
interface_types:
  Upkeep: {derived_from: tosca.interfaces.Root, operations: {clean: {}}, notifications: {dirty: {}}}
group_types:
  Room: {members: [Wall], properties: {floor: {type: integer, default: 0}}, attributes: {heat: {type: integer}}}
policy_types:
  Saving: {targets: [Lamp, Room], properties: {watts: {type: integer, default: 5}}}
node_types:
  Wall:
    derived_from: tosca.nodes.Root
    properties: {height: {type: scalar-unit.size, default: 2 GB}, colour: {type: string, default: white}}
    capabilities: {socket: {type: Socket, occurrences: [0, 4]}}
  SafeWall: {derived_from: Wall, capabilities: {safe: SafeSocket}}
  Lamp:
    derived_from: tosca.nodes.Root
    properties:
      bulbs: {type: integer, default: 1}
      pair: {type: Pair, default: {left: 7}}
      tags: {type: list, entry_schema: string, default: [a, b]}
    attributes: {lit: {type: boolean}, hours: {type: map, entry_schema: integer}}
    requirements: [power: {capability: Socket, relationship: PlugsInto, occurrences: [0, 2]}]
    capabilities: {spare: Socket}
    interfaces: {Upkeep: {type: Upkeep}}
"""
NODES = """
    wall: {type: Wall}
    safe: {type: SafeWall, properties: {colour: red, height: 4 GB}, capabilities: {safe: {properties: {volts: 12}}}}
    lamp: {type: Lamp, requirements: [power: wall], artifacts: {manual: manual.pdf}}
    server: {type: Compute, capabilities: {host: {properties: {num_cpus: 4}}}}
    web: {type: WebServer, properties: {component_version: 2.4.1}, requirements: [host: server]}
"""
INPUTS = "{count: {type: integer, default: 3}, pair: {type: Pair, default: {left: 1}}, later: {type: string}}"
SERVICE = f"{VERSION}{TYPES}topology_template:\n  inputs: {INPUTS}\n  node_templates:{NODES}"
TYPED_NODE = f"{VERSION}{TYPES}  T: {{derived_from: tosca.nodes.Root, <1>}}\ntopology_template:\n  node_templates:\n"
WORKFLOWS = "  workflows: {other: {steps: {s: {target: lamp, activities: [delegate: install]}}}, "

FRAMES = {
    "text": "<1>",
    "file": f"{{{VERSION}, <1>}}",
    "type": f"{VERSION}{TYPES}  T: {{derived_from: tosca.nodes.Root, <1>}}",
    "derive": f"{VERSION}{TYPES}  T: {{derived_from: tosca.nodes.Root, <1>}}\n  U: {{derived_from: T, <2>}}",
    "define": f"{VERSION}{TYPES}  T: {{properties: {{p: {{<1>}}}}}}",
    "refine": f"{VERSION}{TYPES}  T: {{properties: {{p: {{<1>}}}}}}\n  U: {{derived_from: T, properties: {{p: <2>}}}}",
    "value": TYPED_NODE.replace("<1>", "properties: {p: {<1>}}") + "    n: {type: T, properties: {p: <2>}}",
    "use": TYPED_NODE + "    n: {type: T, <2>}" + NODES,
    "node": SERVICE + "    n: {<1>}",
    "need": SERVICE + "    n: {type: Lamp, requirements: [power: <1>]}",
    "topology": SERVICE + "  <1>",
    "inputs": f"{VERSION}{TYPES}topology_template: {{inputs: {{<1>}}}}",
    "output": SERVICE + "  outputs: {result: {value: <1>}}",
    "self": SERVICE + "    n: {type: <1>, interfaces: {Standard: {inputs: {x: <2>}}}}",
    "workflow": SERVICE + WORKFLOWS + "w: {<1>}}",
    "step": SERVICE + WORKFLOWS + "w: {steps: {s: {<1>}}}}",
    "activity": SERVICE + WORKFLOWS + "w: {steps: {s: {target: lamp, activities: [<1>]}}}}",
    "condition": SERVICE + "  workflows: {w: {preconditions: [{target: lamp, condition: <1>}]}}",
    "trigger": SERVICE + "  policies: [p: {type: Saving, targets: [lamp], triggers: {t: {<1>}}}]",
    "mapping": SERVICE
    + WORKFLOWS
    + "}\n  outputs: {out: {value: true}}\n  substitution_mappings: {node_type: Lamp, <1>}",
}


def result_of(frame, graph):
    """What a probe with the outcome `=` compares: the value, the targets or the condition that its frame is about."""
    if frame in ("need", "use"):
        potentials = graph.nodes["n"].requirements["power"].potentials
        return [f"{potential.node.name}.{potential.capability.name}" for potential in potentials]
    data = json.loads(tp.to_json(graph))
    if frame == "output":
        return data["outputs"]["result"]["value"]
    if frame == "self":
        return data["nodes"]["n"]["interfaces"]["Standard"]["inputs"]["x"]
    if frame == "condition":
        return functions_in(data["workflows"]["w"]["preconditions"][0]["condition"])
    return data["nodes"]["n"]["properties"]


def functions_in(condition):
    """A condition with only its logic left, as in `not(and(equal, equal))`."""
    [(name, arguments)] = condition.items()
    if name not in ("$and", "$or", "$not"):
        return name.removeprefix("$")
    return f"{name.removeprefix('$')}({', '.join(map(functions_in, arguments))})"


def probes():
    lines = Path(__file__).with_name("probes-1.3.txt").read_text(encoding="utf-8").splitlines()
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#"):
            section, outcome, frame, slots = line.split(None, 3)
            yield pytest.param(outcome, frame, slots.split(" ;; "), id=f"{section}-line-{number}")


def text_of(frame, slots):
    text = FRAMES[frame]
    for number, slot in enumerate(slots, 1):
        text = text.replace(f"<{number}>", slot.replace("\\n", "\n"))
    return text


@pytest.mark.parametrize(("outcome", "frame", "slots"), list(probes()))
def test_a_rule_of_the_grammar_or_of_a_function(outcome, frame, slots, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp()
    (folder / "library.yaml").write_text(f"{VERSION}\nnamespace: http://example.com/ns\nnode_types: {{Shelf: {{}}}}")
    file = tp.Text(text_of(frame, slots), str(folder / "probe.yaml"))
    if outcome == "=":
        assert result_of(frame, tp.load(file, strict=True)) == json.loads(slots[-1])
    else:
        errors = tp.validate(file, strict=True).errors
        assert {error.code for error in errors} == {outcome} - {"ok"}, [error.message for error in errors]


META = "TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: test\nEntry-Definitions: any/main.yaml\n"
META_FILE = "TOSCA-Metadata/TOSCA.meta"
MAIN = f"{VERSION}\ntopology_template: {{node_templates: {{server: {{type: Compute}}}}}}"
NAMED = f"{MAIN}\nmetadata: {{template_name: shop, template_version: 1.0.0}}"
BROKEN = f"{VERSION}\ntopology_template: {{substitution_mappings: {{node_type: Nothing}}}}"
WITH_META = {META_FILE: META, "any/main.yaml": MAIN}


def with_others(listed):
    return WITH_META | {META_FILE: f"{META}Other-Definitions: {listed}\n"}


@pytest.mark.parametrize(
    ("section", "outcome", "files"),
    [
        ("6.1", "ok", WITH_META),
        ("6.1", "ok", WITH_META | {"scripts/run.sh": "true", "unused.yaml": "["}),
        ("6.1", "ok", {"main.yaml": NAMED}),
        ("6.1", "ok", {"main.yml": NAMED}),
        ("6.1", "invalid-csar", {"any/other.txt": "text"}),
        ("6.2", "invalid-csar", {META_FILE: META}),
        ("6.2", "invalid-csar", WITH_META | {META_FILE: META.replace("Entry-Definitions: any/main.yaml\n", "")}),
        ("6.2", "ok", WITH_META | {META_FILE: f"{META}\nName: any/main.yaml\nContent-Type: text/yaml\n"}),
        ("6.2", "ok", WITH_META | {"any/main.yaml": f"{MAIN}\nimports: [../types.yaml]", "types.yaml": VERSION}),
        ("6.2", "csar-form", WITH_META | {META_FILE: META.replace("CSAR-Version: 1.1\n", "")}),
        ("6.2", "csar-form", WITH_META | {META_FILE: META.replace("TOSCA-Meta-File-Version: 1.1\n", "")}),
        ("6.2", "unknown-type", with_others("a.yaml b.yaml") | {"a.yaml": MAIN, "b.yaml": BROKEN}),
        ("6.2", "unknown-type", with_others('"a b.yaml"') | {"a b.yaml": BROKEN}),
        ("6.2", "unknown-type", with_others("a.yaml\n b.yaml") | {"a.yaml": MAIN, "b.yaml": BROKEN}),
        ("6.2", "ok", with_others("a.yaml") | {"a.yaml": MAIN}),
        ("6.2", "invalid-csar", with_others("a.yaml")),
        ("6.2.1", "ok", WITH_META | {META_FILE: f"{META}\nExample-Owner: shop\n"}),
        ("6.3", "ok", {"main.yaml": NAMED, "more/other.yaml": MAIN}),
        ("6.3", "invalid-csar", {"main.yaml": NAMED, "other.yaml": NAMED}),
        ("6.3", "csar-form", {"main.yaml": MAIN}),
        ("6.3", "csar-form", {"main.yaml": f"{MAIN}\nmetadata: {{template_name: shop}}"}),
    ],
)
def test_a_rule_of_the_archive(section, outcome, files, tmp_path):
    with zipfile.ZipFile(tmp_path / "probe.csar", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    errors = tp.validate(tmp_path / "probe.csar", strict=True).errors
    assert {error.code for error in errors} == {outcome} - {"ok"}, [error.message for error in errors]
