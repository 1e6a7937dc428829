"""What templates, requirements, mappings and policies mean. In the inputs, `# here` marks the line of a diagnostic."""

from pathlib import Path

import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/templates"


def marked(path):
    lines = path.read_text().splitlines()
    return {(path.name, number) for number, line in enumerate(lines, 1) if line.endswith("# here")}


def places(diagnostics):
    return {(Path(diagnostic.file).name, diagnostic.line) for diagnostic in diagnostics}


def targets(graph, node, requirement):
    return [potential.node.name for potential in graph.nodes[node].requirements[requirement].potentials]


def variant(name, old, new):
    """Returns an input file with one piece of text replaced."""
    text = (FOLDER / name).read_text()
    assert old in text
    return tp.Text(text.replace(old, new), str(FOLDER / name))


def codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


def test_a_group_in_a_group_is_standard_in_2_0():
    assert tp.validate(FOLDER / "standard/group-in-a-group.yaml", strict=True).diagnostics == ()


@pytest.mark.parametrize("name", ["target-index-beyond-the-count.yaml", "number-compared-with-a-boolean-input.yaml"])
def test_a_mistake_is_an_error_on_its_line(name):
    path = FOLDER / "mistakes" / name
    assert places(tp.validate(path).errors) == marked(path)


@pytest.mark.parametrize(
    "name",
    [
        "implicit-relationship-lacks-a-property.yaml",
        "mapping-onto-a-fulfilled-requirement.yaml",
        "occurrences-outside-the-definition.yaml",
    ],
)
def test_what_the_standard_forbids_is_a_warning_and_an_error_under_strict(name):
    path = FOLDER / "mistakes" / name
    assert places(tp.validate(path).warnings) == places(tp.validate(path, strict=True).errors) == marked(path)


def test_a_placement_rule_with_no_targets_gets_a_warning():
    path = FOLDER / "mistakes/rule-without-targets.yaml"
    assert places(tp.validate(path).warnings) == marked(path)


def test_a_default_that_breaks_a_clause_in_one_node_names_that_node():
    [error] = tp.validate(FOLDER / "mistakes/default-breaks-a-rule-in-one-node.yaml").errors
    assert "property 'level' of 'deep'" in error.message


def test_a_mistake_in_the_definition_of_a_mapped_requirement_is_an_error():
    errors = tp.validate(FOLDER / "mapped-requirement/offer.yaml").errors
    assert places(errors) == marked(FOLDER / "mapped-requirement/types.yaml")


def test_a_node_type_wins_over_a_group_of_its_name():
    assert targets(tp.load(FOLDER / "requirements/group-named-like-a-type.yaml"), "app", "store") == ["first", "second"]


@pytest.mark.parametrize(("path", "warnings"), [("SELF, SOURCE, copies", []), ("SELF, copies", ["loose-path"])])
def test_the_count_of_an_assignment_reads_its_source(path, warnings):
    graph = tp.load(variant("requirements/count-from-source.yaml", "SELF, SOURCE, copies", path))
    assert "count 2" in tp.to_text(graph)
    assert codes(graph.diagnostics) == warnings


def test_a_function_says_whether_an_assignment_is_optional():
    path = FOLDER / "requirements/optional-from-input.yaml"
    assert tp.validate(path).valid
    assert tp.validate(path, inputs={"stateless": True}).valid
    [error] = tp.validate(path, inputs={"stateless": False}).errors
    assert error.code == "unsatisfied-requirement"
    assert "--inventory" in error.notes[-1] and "--allow-dangling" in error.notes[-1]


def test_an_unbounded_count_is_an_extension():
    file = variant("requirements/count-from-source.yaml", "{$get_property: [SELF, SOURCE, copies]}", "UNBOUNDED")
    graph = tp.load(file)
    assert '"count": "UNBOUNDED"' in tp.to_json(graph)
    assert "to every instance" in tp.to_text(graph)
    assert codes(tp.validate(file, strict=True).errors) == ["extension"]


@pytest.mark.parametrize(
    ("capability_filter", "expected"),
    [
        ("{Link: {properties: [{speed: {equal: 100}}]}}", ["core"]),
        ("{Link: {properties: [{speed: {greater_than: 1}}, {speed: {less_than: 100}}]}}", []),
        ("{Link: {properties: [{speed: {equal: 100}}]}}, {Link: {properties: [{speed: {equal: 1}}]}}", ["core"]),
        ("Link", ["edge", "core"]),
    ],
    ids=["any one passes", "one must pass all", "two filters are independent", "exists"],
)
def test_a_filter_by_capability_type(capability_filter, expected):
    written = "{Link: {properties: [{speed: {equal: 100}}]}}"
    graph = tp.load(
        variant("filters/second-capability-of-a-type.yaml", written, capability_filter), allow_dangling=True
    )
    explanation = tp.explain(graph, "app", "link")
    assert list(dict.fromkeys(targets(graph, "app", "link"))) == expected
    assert list(dict.fromkeys(candidate.node for candidate in explanation.potentials)) == expected


def test_a_bare_capability_name_in_a_filter_asks_that_it_exists():
    graph = tp.load(FOLDER / "filters/capability-exists.yaml")
    assert set(targets(graph, "app", "link")) == {"core"}
    assert "has no capability uplink" in tp.to_text(tp.explain(graph, "app", "link"))
    misspelt = variant("filters/capability-exists.yaml", "[uplink]", "[uplnk]")
    assert codes(tp.validate(misspelt).errors) == ["unknown-capability"]


@pytest.mark.parametrize(("mapping", "fits"), [("small", False), ("large", True), ("[small]", True)])
def test_a_bare_word_in_a_property_mapping_of_1_2_is_a_constant(mapping, fits):
    offer = variant("constant-mapping/small.yaml", "{size: small}", f"{{size: {mapping}}}")
    graph = tp.load(FOLDER / "constant-mapping/service.yaml", catalog=offer)
    assert bool(graph.nodes["cache"].substitutes) == fits


def test_a_workflow_is_made_of_objects(write):
    path = write(
        "service.yaml",
        """
        tosca_definitions_version: tosca_simple_yaml_1_3
        topology_template:
          node_templates:
            server: {type: Compute}
          workflows:
            restart:
              steps:
                stop: {target: server, activities: [call_operation: Standard.stop], on_success: [start]}
                start: {target: server, operation_host: TARGET, activities: [set_state: started]}
        """,
    )
    graph = tp.load(path)
    stop = graph.workflows["restart"].steps["stop"]
    assert (stop.target, stop.on_success) == ("server", ("start",))
    assert [(activity.kind, activity.name) for activity in stop.activities] == [("call_operation", "Standard.stop")]
    assert graph.workflows["restart"].as_data()["steps"]["start"]["activities"] == (
        {"set_state": {"state": "started"}},
    )
    assert [(warning.code, warning.line) for warning in graph.diagnostics] == [("vendor-form", 9)]
