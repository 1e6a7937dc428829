"""Which version a file is in, and what is said of the forms of other versions and products."""

import pytest

import tosca_potentials as tp


def only_diagnostic(text):
    [diagnostic] = tp.validate(tp.Text(text)).diagnostics
    return diagnostic


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("tosca_simple_yaml_1_0_0", "tosca_simple_yaml_1_0"),
        ("tosca_simple_yaml_1.3", "tosca_simple_yaml_1_3"),
        ("TOSCA-Simple-YAML-1-2", "tosca_simple_yaml_1_2"),
        ("tosca_simple_yml_1_1", "tosca_simple_yaml_1_1"),
        ("tosca_simple_profile_yaml_v1_3", "tosca_simple_yaml_1_3"),
        ("tosca_1_3", "tosca_simple_yaml_1_3"),
        ("tosca_simple_yaml_2_0", "tosca_2_0"),
        ("tosca_2.0", "tosca_2_0"),
        ("toska_2_0", "tosca_2_0"),
        ("tosca_simple_profile_for_nvf_1_0_0", "tosca_simple_profile_for_nfv_1_0"),
    ],
)
def test_an_obvious_misspelling_of_a_version_is_a_departure(written, meant):
    warning = only_diagnostic(f"tosca_definitions_version: {written}")
    assert (warning.severity, warning.message) == ("warning", f"'{written}' is read as {meant}")


@pytest.mark.parametrize(
    "written",
    ["tosca_simple_yaml_1_4", "tosca_2_1", "tosca_simple_yaml_1_3_1", "2.0", "tosca_simple_profile_for_mec_1_0"],
)
def test_a_version_is_never_guessed(written):
    assert only_diagnostic(f"tosca_definitions_version: {written}").code == "unknown-version"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("tosca_definitions_version: alien_dsl_2_0_0", "Alien4Cloud's own dialect"),
        ("tosca_definitions_version: cloudify_dsl_1_3", "Cloudify's own dialect"),
        ("tosca_definitions_version: tosca_simple_unfurl_1_0_0", "Unfurl's own dialect"),
        ("apiVersion: unfurl/v1alpha1\nkind: Ensemble", "a manifest of Unfurl"),
        ("heat_template_version: 2018-08-31", "OpenStack Heat"),
        ('<?xml version="1.0"?>\n<!-- made by a tool -->\n<tosca:Definitions id="a">\n</tosca:Definitions>', "in XML"),
        ('\ufeff<Definitions xmlns="http://docs.oasis-open.org/tosca/ns/2011/12"/>', "in XML"),
    ],
)
def test_a_file_of_another_kind_is_called_what_it_is(text, words):
    error = only_diagnostic(text)
    assert error.severity == "error"
    assert words in error.message


@pytest.mark.parametrize(
    ("version", "rest", "words"),
    [
        ("tosca_2_0", "topology_template: {node_templates: {}}", "which has 'service_template' instead"),
        ("tosca_2_0", "data_types: {D: {derived_from: integer, constraints: []}}", "which has 'validation' instead"),
        ("tosca_simple_yaml_1_3", "capability_types: {C: {valid_source_node_types: []}}", "has 'valid_source_types'"),
        (
            "tosca_simple_yaml_1_3",
            "node_types: {T: {requirements: [r: {capability: Node, count_range: [0, 1]}]}}",
            "which has 'occurrences' instead",
        ),
        (
            "tosca_simple_yaml_1_3",
            "topology_template: {inputs: {a: {type: string}}, outputs: {o: {type: string, value: {$get_input: a}}}}",
            "this version spells it 'get_input'",
        ),
    ],
)
def test_a_form_of_another_version_is_answered_with_that_of_this_one(version, rest, words):
    assert words in only_diagnostic(f"tosca_definitions_version: {version}\n{rest}").message
