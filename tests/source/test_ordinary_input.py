"""Files as people really save them give the same result as clean ones."""

import json
import textwrap

import pytest
import yaml

import tosca_potentials as tp

TYPES = """\
tosca_definitions_version: tosca_2_0
capability_types:
  Slot: {}
node_types:
  Host:
    properties:
      town: {type: string}
    capabilities:
      slot: Slot
  App:
    properties:
      town: {type: string}
    requirements:
      - host: {capability: Slot, count_range: [1, 1]}
"""
SERVICE = """\
tosca_definitions_version: tosca_2_0
imports: [types.yaml]
service_template:
  inputs:
    town: {type: string}
  node_templates:
    café:
      type: App
      properties: {town: {$get_input: town}}
      requirements:
        - host:
            node_filter:
              $equal: [$get_property: [SELF, TARGET, town], $get_input: town]
"""
INVENTORY = """\
tosca_definitions_version: tosca_2_0
imports: [types.yaml]
service_template:
  node_templates:
    here: {type: Host, properties: {town: "Århus 🌍"}}
    there: {type: Host, properties: {town: Graz}}
"""
FORMS = {
    "plain": str.encode,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "document markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "an empty document after": lambda text: f"# comment\n---\n{text}---\n".encode(),
    "indented, with trailing blanks": lambda text: textwrap.indent(text, "  ").replace("\n", " \t\n").encode(),
    "JSON": lambda text: json.dumps(yaml.safe_load(text)).encode(),
    "JSON with tabs": lambda text: json.dumps(yaml.safe_load(text), indent="\t", ensure_ascii=False).encode(),
}


def save_all(write, folder, form):
    files = {"types.yaml": TYPES, "stock.yaml": INVENTORY, "inputs.yaml": "town: Århus 🌍\n", "service.yaml": SERVICE}
    return [write(f"{folder}/{name}", FORMS[form](text)) for name, text in files.items()][1:]


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving(form, write):
    inventory, inputs, service = save_all(write, "mes modèles", form)
    graph = tp.load(service, inventory=inventory, inputs_files=inputs, strict=True)
    assert graph.nodes["café"].properties["town"] == "Århus 🌍"
    assert [each.node.name for each in graph.nodes["café"].requirements["host"].potentials] == ["stock/here"]


def test_output_is_the_same_in_any_locale_folder_and_hash_seed(write, cli, tmp_path):
    inventory, inputs, service = save_all(write, "mes modèles", "plain")
    settings = [
        {"PYTHONHASHSEED": "1"},
        {"PYTHONHASHSEED": "2", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ]
    for form in ("json", "text"):
        arguments = (
            "graph",
            service,
            "--inventory",
            inventory,
            "--inputs",
            inputs,
            "-i",
            "town=Århus 🌍",
            "--format",
            form,
        )
        first, second = (cli(*arguments, env=env, cwd=cwd) for env, cwd in zip(settings, (tmp_path, "/"), strict=True))
        assert (first.returncode, first.stdout) == (second.returncode, second.stdout)
        assert "café" in first.stdout


@pytest.mark.parametrize(
    ("data", "words", "line"),
    [
        (SERVICE.encode("cp1252"), "legacy encoding", 7),
        (SERVICE.encode("utf-16-le"), "UTF-16 without a byte order mark", 1),
        (SERVICE.replace("      type", "\ttype").encode(), "indented with a tab", 8),
        ((SERVICE + "---\n" + SERVICE).encode(), "second YAML document", 15),
        (b"tosca_definitions_version: tosca_2_0\nmetadata: {cut", "did not find expected", 2),
    ],
)
def test_what_cannot_be_read_says_why(data, words, line):
    [error] = tp.validate(tp.Text(data)).errors
    assert words in error.message
    assert error.line == line


def test_yaml_1_2_that_libyaml_refuses():
    text = "tosca_definitions_version: tosca_2_0\nmetadata:\n  a: &x.y [::1]\n  b: *x.y\n"
    assert json.loads(tp.to_json(tp.load(tp.Text(text))))["metadata"] == {"a": ["::1"], "b": ["::1"]}


@pytest.mark.parametrize(
    "mistake", ["\tb: 1", "b: *", "b: @x", "b: - 1", "b: [1, 2", "b: {c: ,,}", 'b: "\\q"', "b: |x"]
)
def test_the_slow_parser_reads_only_the_lines_around_a_mistake(monkeypatch, mistake):
    from ruamel.yaml.parser import Parser

    events, get_event = [], Parser.get_event
    monkeypatch.setattr(Parser, "get_event", lambda parser: events.append(None) or get_event(parser))
    filler = "".join(f"  key{number}: [1, 2]\n" for number in range(300))
    text = (
        f"tosca_definitions_version: tosca_2_0\nmetadata:\n{filler}  a:\n    {mistake}\n{filler.replace('key', 'more')}"
    )
    assert [error.code for error in tp.validate(tp.Text(text)).errors] == ["yaml-syntax"]
    assert len(events) < 30


def test_merge_keys_give_way_to_own_keys_and_to_earlier_maps():
    text = "tosca_definitions_version: tosca_2_0\nmetadata:\n  a: &a {x: 1, y: 1}\n  b: &b {y: 2, z: 2}\n  c: {x: 0, <<: [*a, *b]}\n"
    assert json.loads(tp.to_json(tp.load(tp.Text(text))))["metadata"]["c"] == {"x": 0, "y": 1, "z": 2}


TYPED = """\
tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs:
    port: {type: integer}
    version: {type: version}
    name: {type: string}
    release: {type: string}
    flag: {type: boolean}
    size: {type: scalar-unit.size}
    zones: {type: list, entry_schema: string}
    loose: {description: no type}
"""


def test_inputs_are_read_by_their_declared_type(cli, write):
    given = [
        "port=08",
        "version=1.10",
        "name=no",
        "release=1.10",
        "flag=yes",
        "size=2 GB",
        "zones=[1.10, no]",
        "loose=a: b # c",
    ]
    write("inputs.yaml", "\n".join(each.replace("=", ": ") for each in given[:-1]) + "\nloose: 'a: b # c'")
    for arguments in ([f"-i{each}" for each in given], ["--inputs", "inputs.yaml"]):
        done = cli("graph", "-", "--format", "json", "--show-inputs", *arguments, stdin=TYPED)
        assert done.stderr == ""
        assert [each["value"] for each in json.loads(done.stdout)["inputs"].values()] == [
            8,
            "1.10",
            "no",
            "1.10",
            True,
            "2 GB",
            ["1.10", "no"],
            "a: b # c",
        ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("prot=1", "did you mean 'port'"),
        ("port=hunter2", "must be of type 'integer'"),
        ("zones=[hunter2", "invalid YAML"),
    ],
)
def test_a_wrong_input_is_named_but_not_shown(given, words, cli):
    done = cli("validate", "-", "-i", given, stdin=TYPED)
    assert (done.returncode, words in done.stdout, "hunter2" in done.stdout) == (1, True, False)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["graph"],
        ["validate", "a", "-i", "x"],
        ["validate", "a", "--ignore", "nonsense"],
        ["validate", "a", "-o", "x.png"],
    ],
)
def test_wrong_usage_exits_with_2(arguments, cli):
    done = cli(*arguments)
    assert (done.returncode, done.stdout, "--help" in done.stderr) == (2, "", True)


def test_the_extension_of_the_output_picks_the_format(cli, tmp_path):
    assert cli("graph", "-", "-o", "out.json", stdin=TYPED).stdout == ""
    assert json.loads((tmp_path / "out.json").read_text())["format"] == "tosca-potentials/graph"
