"""Optional inputs and literals with units, where they are not the value of a property: in counts, filters and calls."""

from pathlib import Path

import pytest

import tosca_potentials as tp

INPUTS = Path(__file__).with_name("inputs")
ZONE = "{$get_property: [SELF, TARGET, zone]}"
MEMORY = "{$get_property: [SELF, CAPABILITY, memory]}"
SMALL_MEMORY = "{$get_property: [small, CAPABILITY, slot, memory]}"
IN_GIVEN_ZONE = f"{{$equal: [{ZONE}, {{$get_input: name}}]}}"


def service(assignment="node: small", app="", more=""):
    text = f"""
tosca_definitions_version: tosca_2_0
imports: [slots.yaml]
service_template:
  inputs:
    name: {{type: string, required: false}}
    number: {{type: integer, required: false}}
    flag: {{type: boolean, required: false}}
    share: {{type: Size, required: false}}
    untyped: {{default: 10 GB}}
    label: {{type: string, default: 10 GB}}
  node_templates:
    small: {{type: Host, properties: {{zone: north}}, capabilities: {{slot: {{properties: {{memory: 2 GB}}}}}}}}
    large: {{type: Host, properties: {{zone: south}}, capabilities: {{slot: {{properties: {{memory: 16 GB}}}}}}}}
    app: {{type: App, requirements: [{{slot: {{{assignment}}}}}], {app}}}
  {more}
"""
    return tp.Text(text, str(INPUTS / "service.yaml"))


def potentials(graph):
    requirement = graph.nodes["app"].requirements["slot"]
    return {potential.node.name: potential.conditional for potential in requirement.potentials}


def codes(file):
    return [diagnostic.code for diagnostic in tp.validate(file).diagnostics]


@pytest.mark.parametrize(
    ("file", "without"),
    [
        (service(app="count: {$get_input: number}"), service()),
        (service("node: small, count: {$sum: [{$get_input: number}, 1]}"), service()),
        (service("node: small, optional: {$get_input: flag}"), service()),
        (service("node: [small, {$get_input: number}]"), service()),
        (service("node: small, allocation: {memory: {$get_input: share}}"), service()),
        (service("node: {$get_input: name}"), service("capability: slot")),
    ],
    ids=["count", "count of an assignment", "optional", "index", "allocation", "node"],
)
def test_a_keyname_that_reads_an_optional_input_that_is_left_out_counts_as_not_written(file, without):
    graph, expected = tp.load(file), tp.load(without)
    assert tp.to_text(graph) == tp.to_text(expected)
    assert tp.check(graph, tp.plan(expected)).diagnostics == ()


def relayed(more=""):
    """A service in which `app` takes its count from a property that reads the optional input."""
    text = f"""
tosca_definitions_version: tosca_2_0
node_types:
  App: {{properties: {{copies: {{type: integer, required: false}}}}}}
service_template:
  inputs: {{number: {{type: integer, required: false}}}}
  node_templates:
    settings: {{type: App, properties: {{copies: {{$get_input: number}}}}}}
    app: {{type: App, count: {{$get_property: [settings, copies]}}}}
  {more}
"""
    return tp.Text(text, "relayed.yaml")


def test_so_does_a_count_that_reads_it_through_a_property():
    assert list(tp.plan(tp.load(relayed())).instances) == ["settings_0", "app_0"]


@pytest.mark.parametrize(("properties", "copies"), [("", 1), ("copies: 2", 2)])
def test_and_a_count_inside_a_substitution(tmp_path, properties, copies):
    offer = relayed("substitution_mappings: {node_type: App, properties: {copies: number}}")
    text = f"""
tosca_definitions_version: tosca_2_0
imports: [offer.yaml]
service_template:
  node_templates: {{shop: {{type: App, directives: [substitute], properties: {{{properties}}}}}}}
"""
    (tmp_path / "offer.yaml").write_text(offer.content)
    plan = tp.plan(tp.load(tp.Text(text, str(tmp_path / "shop.yaml"))))
    assert sum(name.startswith("shop_0/app_") for name in plan.instances) == copies


def test_so_does_a_bound_of_a_scalable_capability():
    bounds = {"min_instances": 2, "default_instances": {"get_input": "most"}, "max_instances": {"get_input": "most"}}
    template = {
        "tosca_definitions_version": "tosca_simple_yaml_1_3",
        "topology_template": {
            "inputs": {"most": {"type": "integer", "required": False}},
            "node_templates": {"server": {"type": "Compute", "capabilities": {"scalable": {"properties": bounds}}}},
        },
    }
    assert "Compute, 2 instances" in tp.to_text(tp.load(template))
    assert "Compute, 3 instances" in tp.to_text(tp.load(template, inputs={"most": 3}))


@pytest.mark.parametrize(
    ("clause", "left_out", "given_north"),
    [
        (f"{{$or: [{IN_GIVEN_ZONE}, {{$equal: [{ZONE}, south]}}]}}", {"large": False}, {"small", "large"}),
        (f"{{$not: [{IN_GIVEN_ZONE}]}}", {"small": False, "large": False}, {"large"}),
        # Nothing could pass these without the input, so they wait for it.
        (IN_GIVEN_ZONE, {"small": True, "large": True}, {"small"}),
        (f"{{$or: [{IN_GIVEN_ZONE}, {IN_GIVEN_ZONE}]}}", {"small": True, "large": True}, {"small"}),
    ],
)
def test_a_filter_takes_it_as_unset_if_it_can_do_without(clause, left_out, given_north):
    file = service(f"node_filter: {clause}")
    assert potentials(tp.load(file)) == left_out
    assert set(potentials(tp.load(file, inputs={"name": "north"}))) == given_north


def test_a_template_that_can_substitute_waits_for_what_the_node_may_pass_in():
    file = service(
        f"node_filter: {{$or: [{IN_GIVEN_ZONE}, {{$equal: [{ZONE}, east]}}]}}",
        more="substitution_mappings: {node_type: Host, properties: {zone: name}}",
    )
    assert potentials(tp.load(file)) == {"small": True, "large": True}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("{$greater_than: [10 GB, 9 GB]}", True),
        ("{$greater_than: [{$get_input: untyped}, 900 MB]}", True),
        ("{$greater_than: [{$get_input: label}, 9 GB]}", False),
        (f"{{$length: [{{$intersection: [[2000 MB, 1 GB], [{SMALL_MEMORY}]]}}]}}", 1),
        (f"{{$length: [{{$union: [[2000 MB, 1 GB], [{SMALL_MEMORY}]]}}]}}", 2),
    ],
)
def test_the_value_of_an_expression(expression, expected):
    assert tp.evaluate(tp.load(service()), expression) == expected


@pytest.mark.parametrize("expression", ["{$sum: [1 GB, 1 s]}", "{$concat: [x, {$sum: [1 ft, 1 in]}]}"])
def test_units_of_no_one_type_cannot_be_added(expression):
    with pytest.raises(tp.InvalidPlan, match="no single scalar type"):
        tp.evaluate(tp.load(service()), expression)


@pytest.mark.parametrize(
    "make_file",
    [
        lambda size: service(f"node_filter: {{$greater_or_equal: [{MEMORY}, {size}]}}"),
        lambda size: service(f"node_filter: {{$not: [{{$valid_values: [{MEMORY}, [1 GB, {size}]]}}]}}"),
        lambda size: service(f"node: large, allocation: {{memory: {{$sum: [1 GB, {size}]}}}}"),
        lambda size: service(more=f"outputs: {{fits: {{value: {{$less_than: [{size}, {SMALL_MEMORY}]}}}}}}"),
    ],
    ids=["filter", "list in a filter", "sum", "comparison"],
)
def test_a_unit_in_the_wrong_letter_case_is_a_departure_in_any_operand(make_file):
    assert codes(make_file("4 GB")) == []
    assert codes(make_file("4 gb")) == ["unit-case"]


@pytest.mark.parametrize(
    ("prefix", "written", "code"),
    [("m", "1 MW", "invalid-value"), ("M", "1 mW", "invalid-value"), ("M", "1 mw", "unit-case")],
)
def test_mega_is_not_taken_for_milli(prefix, written, code):
    template = {
        "tosca_definitions_version": "tosca_2_0",
        "data_types": {"Power": {"derived_from": "scalar", "units": {"W": 1, f"{prefix}W": 1000}}},
        "node_types": {"Plant": {"properties": {"output": {"type": "Power", "default": written}}}},
    }
    assert codes(template) == [code]


def test_a_function_of_2_0_in_a_1_x_file_is_called_that():
    template = {
        "tosca_definitions_version": "tosca_simple_yaml_1_3",
        "topology_template": {"outputs": {"total": {"type": "integer", "value": {"$sum": [1, 2]}}}},
    }
    [error] = tp.validate(template).errors
    assert (error.notes, error.suggestion) == (("only TOSCA 2.0 has the function $sum",), None)
