"""Completion in half-typed text. Each case of completions/typed-*.txt is typed at the end of the service beside it."""

import json
import random
from pathlib import Path

import pytest
import yaml
from lsprotocol import types as lsp

from tests.editor.client import CURSOR
from tosca_potentials.api.workspace import Workspace

CASES = Path(__file__).parent / "completions"
V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
_MOST_SHOWN = 9


def labels(editor, text, name="service.yaml"):
    return [item.label for item in editor.completions(name, editor.type(name, text))]


def inserted(editor, text):
    """Returns the first few texts that would be inserted, where $0 is the cursor."""
    items = editor.completions("service.yaml", editor.type("service.yaml", text))
    texts = [repr(item.text_edit.new_text) for item in items]
    more = [f"and {len(texts) - _MOST_SHOWN} more"] if len(texts) > _MOST_SHOWN else []
    return " ".join(texts[:_MOST_SHOWN] + more) or "nothing"


def typed_cases(version):
    cases = (CASES / f"typed-{version}.txt").read_text(encoding="utf-8").split("\n\n")
    return [case.partition("\n=>")[0] for case in cases if case]


@pytest.mark.parametrize("version", ["1.3", "2.0"])
def test_what_is_offered(editor, golden, version):
    service = (CASES / f"service-{version}.yaml").read_text(encoding="utf-8")
    answers = [f"{typed}\n=> {inserted(editor, service + typed + chr(10))}\n\n" for typed in typed_cases(version)]
    golden(CASES / f"typed-{version}.txt", "".join(answers))


def test_a_long_file_with_crlf_gets_the_same_as_a_short_one(editor):
    service = (CASES / "service-1.3.yaml").read_text(encoding="utf-8")
    filler = "".join(
        f"  a{number}: &a{number}\n    b: c\n" if number == 7 else f"  a{number}:\n    b: c\n" for number in range(150)
    )
    longer = service.replace("data_types:", f"dsl_definitions:\n{filler}metadata: *a7\ndata_types:", 1)
    for typed in typed_cases("1.3")[2::3]:
        assert inserted(editor, (longer + typed).replace("\n", "\r\n")) == inserted(editor, service + typed), typed


def test_a_template_can_be_written_from_an_empty_file_by_completion_alone(editor):
    text = ""
    for typed, chosen in [
        ("", "tosca_definitions_version"),
        ("", "tosca_simple_yaml_1_3"),
        ("\ntop", "topology_template"),
        ("\n  ", "node_templates"),
        ("\n    vm:\n      ", "type"),
        ("Comp", "tosca.nodes.Compute"),
        ("\n    app:\n      t", "type"),
        ("", "tosca.nodes.SoftwareComponent"),
        ("\n      ", "requirements"),
        ("\n        ", "host"),
        ("", "vm"),
    ]:
        items = editor.completions("new.yaml", editor.type("new.yaml", text + typed + CURSOR))
        [item] = [item for item in items if item.label == chosen]
        text = editor.edited("new.yaml", item.text_edit)
    editor.type("new.yaml", text)
    assert editor.diagnostics("new.yaml") == []
    assert yaml.safe_load(text)["topology_template"]["node_templates"]["app"]["requirements"] == [{"host": "vm"}]


def test_the_whole_word_is_replaced_after_text_that_is_not_ascii(editor):
    text = V13 + "topology_template:\r\n  node_templates:\r\n    é😀: {description: '😀\u2028é', type: Comp‸ter}\r\n"
    items = editor.completions("service.yaml", editor.type("service.yaml", text))
    [item] = [item for item in items if item.label == "tosca.nodes.Compute"]
    assert editor.text_in("service.yaml", item.text_edit.range) == "Compter"


@pytest.mark.parametrize(
    ("version", "has", "lacks"), [("1_0", "policies", "workflows"), ("1_1", "workflows", "functions")]
)
def test_keynames_are_those_of_the_version(editor, version, has, lacks):
    offered = labels(editor, f"tosca_definitions_version: tosca_simple_yaml_{version}\ntopology_template:\n  ‸")
    assert (has in offered, lacks in offered) == (True, False)


def test_json_is_completed_too(editor):
    service = {"topology_template": {"node_templates": {f"vm{number}": {"type": "Compute"} for number in range(100)}}}
    service["topology_template"]["node_templates"]["app"] = {"type": "DBMS", "requirements": [{"host": CURSOR}]}
    text = json.dumps({**yaml.safe_load(V13), **service}, indent=2, ensure_ascii=False)
    assert labels(editor, text, "service.json")[:2] == ["vm0", "vm1"]


def test_imports_are_completed_from_the_folder(editor):
    (editor.folder / "types").mkdir()
    (editor.folder / "types" / "shop.yaml").write_text(V13)
    assert labels(editor, V13 + "imports:\n  - file: types/‸") == ["types/shop.yaml"]
    assert "potentials:1.0" in labels(editor, "tosca_definitions_version: tosca_2_0\nimports:\n  - profile: ‸")


def test_a_long_list_is_cut_to_what_fits_the_word(editor):
    hosts = "".join(f"    host{number}:\n      type: Compute\n" for number in range(1200))
    text = f"{V13}topology_template:\n  node_templates:\n{hosts}    app:\n      type: DBMS\n"
    editor.type("large.yaml", text)
    editor.diagnostics("large.yaml")
    position = editor.type("large.yaml", text + "      requirements:\n        - host: t1199‸")
    answer = editor.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(editor.document("large.yaml"), position))
    assert (answer.is_incomplete, [item.label for item in answer.items]) == (True, ["host1199"])
    assert answer.items[0].detail.startswith("satisfies host")


def test_indenting_a_line_opens_no_list(editor):
    position = editor.type("service.yaml", V13 + "topology_template:\n  ‸")
    by_space = lsp.CompletionContext(lsp.CompletionTriggerKind.TriggerCharacter, " ")
    params = lsp.CompletionParams(editor.document("service.yaml"), position, by_space)
    assert editor.request(lsp.TEXT_DOCUMENT_COMPLETION, params) is None


@pytest.mark.parametrize("version", ["1.3", "2.0"])
def test_each_name_that_an_example_uses_is_offered_where_it_stands(editor, version):
    path = Path(__file__).resolve().parents[2] / "service_templates" / f"multi-tier-{version}.yaml"
    result = Workspace({}).analyse(path)
    module = result.analysis.service.module
    uses = [reference for reference in result.references(module) if not reference.is_definition]
    editor.type(path.as_uri(), path.read_text(encoding="utf-8"))
    for use in random.Random(0).sample(uses, 30):
        name = module.name_of(use.entity) if use.kind.endswith(" type") else use.name
        assert name in [item.label for item in editor.completions(path.as_uri(), lsp.Position(*use.at.end))], use.at
