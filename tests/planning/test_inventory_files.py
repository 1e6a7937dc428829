"""An inventory is read in any ordinary form, and a bad one gets a message that names the place."""

import json

import pytest

import tosca_potentials as tp
from tests.planning.services import TYPES

HEAD = "tosca_definitions_version: tosca_2_0\nimports: [types.yaml]\nservice_template:\n  node_templates:\n"
STOCK = f"""{HEAD}\
    small: {{type: Machine, capabilities: {{host: {{properties: {{cpus: 2}}}}}}}}
    forêt: {{type: Machine, capabilities: {{host: {{properties: {{cpus: 4}}}}}}}}
"""
SERVICE = HEAD + "    app: {type: Node, count: 3, requirements: [host: {allocation: {cpus: 2}}]}\n"
PLAN = "plan", "service.yaml", "--inventory", "stock.yaml"


@pytest.fixture
def load(write):
    def with_stock(content):
        write("types.yaml", TYPES)
        inventory = write("stock.yaml", content if isinstance(content, bytes) else content.encode())
        return tp.load(write("service.yaml", SERVICE), inventory=inventory)

    return with_stock


@pytest.mark.parametrize(
    "content",
    [
        STOCK.encode("utf-8-sig"),
        STOCK.encode("utf-16"),
        f"\ufeff{STOCK}".encode("utf-16-be"),
        STOCK.replace("\n", "\r\n"),
        STOCK.replace("\n", "\r\n").encode("utf-16"),
        STOCK.rstrip(),
    ],
    ids=["bom", "utf-16", "big-endian", "crlf", "crlf in utf-16", "no last newline"],
)
def test_ordinary_forms_give_the_same_plan(load, content):
    plan = tp.plan(load(content))
    assert [(each.instance, each.used) for each in plan.loads] == [("stock/small_0", 2), ("stock/forêt_0", 4)]
    assert tp.to_json(plan) == tp.to_json(tp.plan(load(STOCK)))


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        (STOCK[:-12] + "\n", 6, "invalid YAML"),
        (STOCK[: STOCK.index("{type", STOCK.index("forêt"))], 6, "'forêt' needs 'type'"),
        (STOCK.encode("utf-16")[:-21], 6, "save it as UTF-8"),
        (STOCK.replace("forêt", "small"), 6, "already has another value, on line 5"),
        (STOCK.replace("cpus: 4", "cpus: many"), 6, "but is 'many'"),
        (STOCK.replace("Machine", "Machin", 1), 5, "did you mean 'Machine'?"),
        (STOCK.encode("latin-1"), 6, "legacy encoding"),
        ("all:\n  hosts:\n    web1: {}\n", 1, "not a TOSCA file"),
        ("name,cpus\nsmall,2\n", 1, "not a TOSCA file"),
        ('{"format": "tosca-potentials/plan", "instances": {}}', 1, "not a TOSCA file"),
        (b"\x89PNG\0\1", 1, "binary data"),
        ("", 1, "the file is empty"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_names_the_place(load, content, line, words):
    with pytest.raises(tp.InvalidTemplate) as raised:
        load(content)
    first = next(each for each in raised.value.diagnostics if each.severity == "error")
    assert (first.file.endswith("stock.yaml"), first.line) == (True, line)
    assert words in first.message


def test_the_previous_file_is_replaced_only_by_a_new_plan(load, write, cli, tmp_path):
    load(STOCK.replace("cpus: 4", "cpus: 6"))
    saved, again = tmp_path / "plan.json", ("--previous", "plan.json", "-o", "plan.json")
    assert cli(*PLAN, "-o", "plan.json").returncode == 0
    assert cli(*PLAN, *again, "--exclude", "stock/small_0").returncode == 0
    before = saved.read_bytes()
    assert json.loads(before)["excluded"] == ["stock/small_0"]
    write("stock.yaml", STOCK.replace("cpus: 4", "cpus: many"))
    failed = cli(*PLAN, *again)
    assert (failed.returncode, saved.read_bytes()) == (1, before)
    assert "stock.yaml:6:" in failed.stderr
    assert sorted(each.name for each in tmp_path.iterdir()) == ["plan.json", "service.yaml", "stock.yaml", "types.yaml"]
