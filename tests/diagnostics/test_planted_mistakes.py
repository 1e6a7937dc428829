"""One mistake planted in a valid template gives exactly one error, on the line that was changed."""

from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/graphs"
# What is replaced, by what, the code, and how many lines above the change the error belongs.
MISTAKES = {
    "type of a template": ("type: Shop", "type: Shpo", "unknown-type", 0),
    "type of a parent": ("derived_from: Service", "derived_from: Servcie", "unknown-type", 0),
    "type of a property": ("type: Quota", "type: Qouta", "unknown-type", 0),
    "type of a capability": ("store: {type: Store}", "store: {type: Stoer}", "unknown-type", 0),
    "type that is required": ("capability: Store", "capability: Stroe", "unknown-type", 0),
    "required property": ("title: Toys", "titel: Toys", "unknown-property", 0),
    "optional property": ("workers: 4", "wokrers: 4", "unknown-property", 0),
    "field of a data type": ("daily: 100", "dialy: 100", "unknown-property", 0),
    "property in a function": ("[stock, engine]", "[stock, enigne]", "unknown-property", 0),
    "attribute in a function": ("[shop, address]", "[shop, adress]", "unknown-attribute", 0),
    "requirement": ("- data: stock", "- dtaa: stock", "unknown-requirement", 0),
    "target": ("- data: stock", "- data: stokc", "unknown-node", 0),
    "input": ("get_input: owner", "get_input: onwer", "unknown-input", 0),
    "operation": ("snapshot: take.sh", "snapsot: take.sh", "unknown-operation", 0),
    "called operation": ("upkeep.snapshot", "upkeep.snapsot", "unknown-operation", 0),
    "keyname": ("      requirements:\n        - data", "      requirments:\n        - data", "misspelt-keyname", 0),
    "value type": ("workers: 4", "workers: many", "wrong-type", 0),
    "list for a string": ("title: Toys", "title: [Toys]", "wrong-type", 0),
    "constraint": ("workers: 4", "workers: 40", "constraint-violated", 0),
    "constraint on a default": ("default: 2", "default: 20", "constraint-violated", 0),
    "missing property": ("        engine: postgres", "        {}", "missing-property", 3),
    "refined type": ("workers: {default: 2}", "workers: {type: string}", "illegal-refinement", 0),
    "member": ("members: [shop]", "members: [stock]", "invalid-member", 0),
}


@pytest.mark.parametrize("name", ["whole-1.3.yaml", "whole-2.0.yaml"])
@pytest.mark.parametrize("mistake", MISTAKES)
def test_one_mistake_gives_one_error(name, mistake):
    old, new, code, lines_above = MISTAKES[mistake]
    text = (FOLDER / name).read_text(encoding="utf-8")
    assert tp.validate(tp.Text(text), strict=True).diagnostics == ()
    line = text[: text.index(old)].count("\n") + 1 - lines_above
    errors = tp.validate(tp.Text(text.replace(old, new, 1))).errors
    assert [(each.code, each.line) for each in errors] == [(code, line)]
