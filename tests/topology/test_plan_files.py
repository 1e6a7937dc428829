"""Plans are read back whole, in any ordinary form, and a bad file gets a message that names the place."""

import json
import random
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
import yaml

import tosca_potentials as tp
from tests.topology.plan_schema import plan_schema

FOLDER = Path(__file__).parents[1] / "data/checking"
TEXT = (FOLDER / "plan.json").read_text().replace("192.0.2.1", "\\ud83d\\ude00 é")
DATA = json.loads(TEXT)
SCHEMA = json.loads(files("tosca_potentials.export").joinpath("schemas/plan.schema.json").read_text())


@pytest.fixture(scope="module")
def graph():
    return tp.load(FOLDER / "service.yaml", inventory=FOLDER / "inventory.yaml")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        json.dumps(DATA, separators=(",", ":")),
        json.dumps(DATA, indent="\t"),
        yaml.safe_dump(DATA, sort_keys=False, explicit_start=True, explicit_end=True),
        yaml.safe_dump(DATA, sort_keys=False).encode("utf-16"),
    ],
    ids=["bom", "utf-16", "crlf", "one line", "tabs", "yaml", "yaml in utf-16"],
)
def test_ordinary_forms_give_the_same_plan(write, content):
    path = write("un dossier/état.json", content if isinstance(content, bytes) else content.encode())
    assert tp.read_plan(path) == tp.read_plan(tp.Text(TEXT))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (TEXT[: TEXT.index('"west_0"')], 13, "may be truncated"),
        (TEXT.replace('"index": 1,', '"index" 1,', 1), 12, "invalid JSON"),
        (TEXT.replace('"east_1": {', '"east_0": {'), 12, "'east_0' is already there, on line 11"),
        (TEXT.replace('"index": 1,', '"index": "1",', 1), 12, "'index' of an instance must be an integer"),
        (TEXT.replace('"index": 1,', '"index": -1,', 1), 12, "cannot be negative"),
        (TEXT.replace('"template": "west", ', ""), 13, "an instance needs 'template'"),
        (TEXT.replace('"attributes"', '"atributes"', 1), 11, "did you mean 'attributes'?"),
        (TEXT.replace("feasible", "fine"), 2, "'status' of a plan must be one of"),
        (TEXT.replace("{", '{"version": 3,', 1), 1, "a newer tosca-potentials wrote it"),
        (TEXT.replace('"load": 20', f'"load": {"[" * 300}{"]" * 300}'), 11, "deeper than 200"),
        (TEXT.replace('"load": 20', f'"load": {"9" * 9000}'), 11, "too many digits"),
        ('{"format": "tosca-potentials/graph"}', 1, "its format is 'tosca-potentials/graph'"),
        ("instances: {}\nrelationships:\n  - source: a_0\n", 3, "needs 'requirement' and 'target'"),
        ("instances: {}\n", 1, "a plan needs 'relationships'"),
        ("# a service\ntosca_definitions_version: tosca_2_0", 2, "a TOSCA file, not a plan"),
        ("", 1, "the file is empty"),
        ("password: s3cret", 1, "this is not a plan"),
        (b"\x89PNG\0\1", 1, "binary data"),
        ('{"instances": {"é": {}}}'.encode("latin-1"), 1, "legacy encoding"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_names_the_place(graph, content, line, words):
    (error,) = tp.check(graph, tp.Text(content, "plan.json")).diagnostics
    assert (error.file, error.line, error.source_line) == ("plan.json", line, None)
    assert words in error.message


def test_a_plan_of_ours_fits_the_schema_and_is_read_back_whole(graph):
    plan = tp.plan(graph, previous=FOLDER / "plan.json", exclude="inventory/arm_1")
    text = tp.to_json(plan)
    jsonschema.validate(json.loads(text), SCHEMA)
    assert plan.changes.moved
    assert tp.to_json(tp.read_plan(tp.Text(text))) == text


def test_a_missing_file_is_reported(tmp_path):
    with pytest.raises(tp.InvalidPlan, match="no such file"):
        tp.read_plan(tmp_path / "none.json")


def test_no_mutation_is_a_fault_of_ours(graph):
    """What the schema refuses, the reader or the checker refuses too."""
    chance, validator = random.Random(1), jsonschema.Draft202012Validator(SCHEMA)
    oddities = [-1, 2, 1.5, True, "", "web_0", "host", "inventory/tenant_0", [], [[]], {}, {"a": {}}]
    for _ in range(300):
        data = holder = json.loads(TEXT)
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not holder[key] or not isinstance(holder[key], dict | list) or chance.random() < 0.1:
                break
            holder = holder[key]
        holder[key] = chance.choice(oddities)
        assert not tp.check(graph, tp.Text(json.dumps(data))).valid or validator.is_valid(data)


def test_the_published_schema_is_that_of_the_classes(golden):
    path = Path(tp.__file__).parent / "export/schemas/plan.schema.json"
    golden(path, json.dumps(plan_schema(), indent=2) + "\n")


def test_every_key_of_the_format_and_of_other_tools_is_written_back():
    figures = {"vms": 2, "vcpus": 4, "memory": 1000, "storage": None, "ports": 2}
    box = {"template": "box", "index": 0, "attributes": {"tags": ["a"]}, "x-id": {"cloud": ["i-1", None]}, "name": "b"}
    box["capabilities"] = {"host": {"attributes": {"cpus": 2}, "x-numa": 1}}
    link = {"source": "box_0", "requirement": "r", "target": "box_0", "capability": "c", "type": None, "x-by": "job"}
    document = {
        "status": "partial",
        "flavour": "ha",
        "level": "small",
        "scale": {"workers": 1},
        "totals": figures | {"by_template": {"box": figures}},
        "instances": {"box_0": box},
        "relationships": [link],
        "unmade": [{"instance": "box_0", "requirement": "log", "count": 2}],
        "unplaced": [{"instance": "box_1", "reason": "no room"}],
        "x-run": 7,
    }
    runner_up = {"status": "feasible", "instances": {}, "relationships": []}
    written = json.loads(tp.to_json(tp.read_plan(tp.Text(json.dumps(document | {"runners_up": [runner_up]})))))
    jsonschema.validate(written, SCHEMA)
    assert written.items() >= document.items()
    assert written["runners_up"][0].items() >= runner_up.items()


def test_version_1_keeps_the_keys_of_other_tools_that_version_2_uses():
    old = {"version": 1, "objective": {"cost": 3}, "instances": {}, "relationships": [], "level": 3, "levels": [1]}
    written = json.loads(tp.to_json(tp.read_plan(tp.Text(json.dumps(old)))))
    assert (written["version"], written["scored_by_version"], written["objective"]) == (2, 1, {"cost": 3})
    assert (written["x-level"], written["levels"]) == (3, [1])
    assert "level" not in written
