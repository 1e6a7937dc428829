"""Units, indexes, optional inputs and custom functions. In the inputs, `# here` marks the line of a diagnostic."""

import random
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import tosca_potentials as tp

INPUTS = Path(__file__).with_name("inputs")


def marked_lines(name):
    lines = (INPUTS / name).read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if line.endswith("# here")}


def boxes(properties="", outputs="", types=""):
    """A service with one Box, whose file has the scalar types Memory (1 GB is 1024 MB) and Length."""
    text = f"""
tosca_definitions_version: tosca_2_0
imports: [boxes.yaml]
data_types: {{{types}}}
service_template:
  node_templates: {{box: {{type: Box, properties: {{{properties}}}}}}}
  outputs: {{{outputs}}}
"""
    return tp.Text(text, str(INPUTS / "service.yaml"))


def codes(file, **options):
    return [diagnostic.code for diagnostic in tp.validate(file, **options).diagnostics]


# A second type in which `m` is minutes, so that the unit alone no longer says what is meant.
WAIT = "Wait: {derived_from: scalar, units: {s: 1, m: 60, cm: 0.6}}"


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("sum-of-binary-sizes.yaml", "memory", "1536 MB"),
        ("sum-of-lengths.yaml", "width", "150 cm"),
        ("quotient-of-a-length.yaml", "width", "25 cm"),
    ],
)
def test_arithmetic_on_literals_uses_the_units_of_the_files_own_type(file, name, expected):
    value = tp.load(INPUTS / file).nodes["box"].properties[name]
    assert value == value.like(expected)


def random_length(chooser, depth):
    """An expression, and its value in metres."""
    if depth == 0:
        number, (unit, factor) = chooser.randint(1, 99), chooser.choice([("m", 1), ("cm", Fraction(1, 100))])
        return f"{number} {unit}", number * factor
    function = chooser.choice(["sum", "difference", "product", "quotient"])
    left, left_value = random_length(chooser, depth - 1)
    if function in ("sum", "difference"):
        right, right_value = random_length(chooser, chooser.randrange(depth))
        value = left_value + right_value if function == "sum" else left_value - right_value
    else:
        right = chooser.randint(1, 9)
        value = left_value * right if function == "product" else Fraction(left_value) / right
    return f"{{${function}: [{left}, {right}]}}", value


@pytest.mark.parametrize("types", ["", WAIT], ids=["one type has the units", "two have"])
def test_arithmetic_is_exact_and_takes_its_units_from_the_property(types):
    for seed in range(40):
        expression, metres = random_length(random.Random(seed), 3)
        width = tp.load(boxes(f"width: {expression}", types=types)).nodes["box"].properties["width"]
        assert width.amount == metres, expression


def test_a_result_with_no_declared_type_needs_units_that_only_one_type_has():
    total = "total: {value: {$sum: [1 m, 50 cm]}}"
    assert str(tp.load(boxes(outputs=total)).outputs["total"]) == "1.5 m"
    assert codes(boxes(outputs=total, types=WAIT)) == ["invalid-value"]
    assert (
        str(tp.load(boxes(outputs="t: {type: Wait, value: {$sum: [1 m, 30 s]}}", types=WAIT)).outputs["t"]) == "1.5 m"
    )
    assert codes(boxes(outputs="twice: {value: {$product: [3 apples, 2]}}")) == ["invalid-value"]
    compared = "same: {value: {$equal: [{$sum: [1 m, 50 cm]}, 150 cm]}}"
    assert tp.load(boxes(outputs=compared)).outputs["same"] is True
    assert codes(boxes(outputs=compared, types=WAIT)) == ["invalid-function"]


def test_a_computed_scalar_of_a_whole_type_stays_whole():
    memory = tp.load(boxes("memory: {$quotient: [1 GB, 4]}")).nodes["box"].properties["memory"]
    assert str(memory) == "256 MB"
    assert tp.load(boxes("memory: {$quotient: [1 KB, 3]}")).nodes["box"].properties["memory"].amount == 341


def test_a_scalar_of_another_kind_is_not_read_by_its_text():
    file = boxes("width: 3 m", "wait: {type: Wait, value: {$get_property: [box, width]}}", WAIT)
    assert codes(file) == ["wrong-type"]


def test_a_unit_in_the_wrong_case_is_a_departure_if_it_can_mean_only_one():
    assert codes(boxes("memory: 16 gb")) == ["unit-case"]
    assert tp.load(boxes("memory: 16 gb")).nodes["box"].properties["memory"].amount == 16 * 2**30
    rate = "Rate: {derived_from: scalar, units: {bps: 1, Bps: 8}}"
    assert codes(boxes(outputs="rate: {type: Rate, value: 1 BPS}", types=rate)) == ["invalid-value"]


def test_a_literal_with_own_units_can_be_multiplied_by_the_node_index():
    graph = tp.load(INPUTS / "product-by-index.yaml")
    assert [instance.properties["width"].amount for instance in tp.plan(graph).instances.values()] == [0, 0.5, 1]


def test_the_length_of_bytes_counts_bytes():
    graph = tp.load(INPUTS / "bytes.yaml")
    assert graph.outputs["result"] == 4
    assert bytes(graph.nodes["vault"].properties["key"]) == b"\0\1\2\3"


@pytest.mark.parametrize(
    "file", ["unit-starting-with-a-digit.yaml", "version-qualifier-with-a-dash.yaml", "sum-with-infinity.yaml"]
)
def test_a_valid_value_is_read_and_compared(file):
    assert tp.load(INPUTS / file, strict=True).outputs["result"] is True


@pytest.mark.parametrize(
    "file",
    [
        "path-index-beyond-the-count.yaml",
        "input-index-beyond-the-list.yaml",
        "input-index-negative.yaml",
        "reversed-range.yaml",
        "impossible-time-zone.yaml",
    ],
)
def test_a_mistake_is_an_error_on_its_line(file):
    assert {error.line for error in tp.validate(INPUTS / file).errors} == marked_lines(file)


@pytest.mark.parametrize("file", ["integer-beyond-64-bits.yaml", "minutes-for-metres.yaml", "property-of-a-group.yaml"])
def test_what_the_standard_forbids_is_an_error_only_under_strict(file):
    assert tp.validate(INPUTS / file).valid
    assert {error.line for error in tp.validate(INPUTS / file, strict=True).errors} == marked_lines(file)


@pytest.mark.parametrize("path", ["box, 1, width", "box, -1, width"])
def test_a_template_with_no_count_has_only_the_index_0(path):
    assert codes(boxes("width: 1 m", f"width: {{value: {{$get_property: [{path}]}}}}")) == ["invalid-path"]


def test_a_list_with_no_entry_for_some_node_index_gives_no_plan(cli, tmp_path):
    shutil.copy(INPUTS / "list-by-index.yaml", tmp_path)
    assert cli("plan", "list-by-index.yaml", "-i", "ports=[81, 82, 83]").returncode == 0
    refused = cli("plan", "list-by-index.yaml", "-i", "ports=[81, 82]")
    assert refused.returncode == 1
    assert "no entry at index 2" in refused.stderr


def test_an_optional_input_that_is_left_out_gives_the_propertys_default():
    assert tp.load(INPUTS / "optional-input.yaml").nodes["cache"].properties["slots"] == 16
    assert tp.load(INPUTS / "optional-input.yaml", inputs={"slots": 4}).nodes["cache"].properties["slots"] == 4


OPTIONAL_INPUT = """
tosca_definitions_version: tosca_2_0
data_types:
  Limits: {properties: {soft: {type: integer, default: 5}, hard: {type: integer, required: false}}}
node_types:
  Cache: {properties: {size: DEFINITION}}
service_template:
  inputs: {slots: {type: integer, required: false}}
  node_templates: {cache: {type: Cache, properties: {size: VALUE}}}
"""


@pytest.mark.parametrize(
    ("definition", "value", "expected"),
    [
        ("{type: integer, required: false}", "SLOTS", {}),
        ("{type: integer, default: 1}", "{$product: [2, SLOTS]}", {"size": 1}),
        ("{type: boolean, default: true}", "{$greater_than: [SLOTS, 2]}", {"size": False}),
        ("{type: Limits}", "{soft: SLOTS, hard: SLOTS}", {"size": {"soft": 5}}),
        ("{type: map, entry_schema: integer}", "{a: 1, b: SLOTS}", {"size": {"a": 1}}),
    ],
)
def test_an_optional_input_that_is_left_out_is_unset_wherever_it_stands(definition, value, expected):
    text = OPTIONAL_INPUT.replace("DEFINITION", definition).replace(
        "VALUE", value.replace("SLOTS", "{$get_input: slots}")
    )
    assert dict(tp.load(tp.Text(text)).nodes["cache"].properties) == expected


def test_an_optional_input_is_still_waited_for_where_nothing_can_stand_in():
    text = OPTIONAL_INPUT.replace("DEFINITION", "{type: integer}").replace("VALUE", "{$get_input: slots}")
    assert tp.load(tp.Text(text)).nodes["cache"].properties["size"].expression == {"$get_input": "slots"}


def test_an_undefined_function_is_valid_even_if_its_name_is_near_a_built_in_one():
    report = tp.validate(INPUTS / "misspelt-function.yaml", strict=True)
    assert report.valid
    assert {warning.line for warning in report.warnings} == marked_lines("misspelt-function.yaml")
    assert tp.validate(INPUTS / "custom-function.yaml").valid


def test_a_file_may_define_a_function_that_only_1_x_has_built_in(write):
    assert codes(INPUTS / "own-function-named-in-range.yaml", strict=True) == []
    write(
        "functions.yaml",
        "tosca_definitions_version: tosca_2_0\nfunctions: {in_range: {signatures: [arguments: [string]]}}",
    )
    service = """
        tosca_definitions_version: tosca_2_0
        imports: [functions.yaml]
        service_template: {node_templates: {}, outputs: {near: {value: {$in_range: [ARGUMENTS]}}}}
    """
    assert codes(write("service.yaml", service.replace("ARGUMENTS", "radio")), strict=True) == []
    assert codes(write("service.yaml", service.replace("ARGUMENTS", "1, [0, 2]"))) == ["invalid-function"]
