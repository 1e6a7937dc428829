"""Reaching the templates inside a package or any substitution."""

import pytest

import tosca_potentials as tp
from tests.etsi.packages import (
    POOL,
    edit,
    pack,
    rack,
    validate,
)


def test_the_member_path_of_a_diagnostic_works_as_a_file(relay):
    assert "worker" in relay.json("graph", f"{pack(relay)}!Definitions/pool.yaml")["nodes"]
    edit(relay, POOL, "virtual_binding: worker", "virtual_binding: nobody")
    (in_package,) = validate(relay, pack(relay))["error"]
    (in_member,) = validate(relay, in_package["file"])["error"]
    assert (in_member["file"], in_member["line"]) == ("relay.csar!Definitions/pool.yaml", in_package["line"])


def test_explain_eval_and_focus_reach_inner_templates(relay):
    package, flavour = pack(relay), "--flavour=pool"
    (answer,) = relay.json("explain", package, "VNF/worker_core.virtual_binding", flavour)["answers"]
    assert [potential["node"] for potential in answer["potentials"]] == ["VNF/worker"]
    assert relay.json("eval", package, "{get_property: [VNF/worker, name]}", flavour) == "worker"
    assert "VNF/worker" in relay.json("graph", package, flavour, "--focus", "VNF/worker")["nodes"]


def test_the_picture_of_a_flavour_has_its_vms_with_their_sizes_and_its_networks(relay):
    picture = relay.run("graph", pack(relay), "--flavour", "pool", "--format", "dot")
    assert picture.status == 0, picture.err
    assert [
        text for text in ("control", "worker", "store", "16 GB", "core", "control_oam") if text not in picture.out
    ] == []


def test_the_text_shows_the_templates_of_the_chosen_flavour_and_the_picture_all_flavours(relay):
    assert "virtual_binding -> VNF/worker.virtual_binding" in relay.run("graph", "relay", "--flavour", "pool").out
    picture = relay.run("graph", "relay", "--format", "mermaid").out
    assert "flavour pool" in picture and "flavour solo" in picture


def test_a_focus_on_a_substituted_node_has_all_that_is_inside_it(relay):
    assert list(relay.json("graph", "relay", "--flavour", "solo", "--focus", "VNF")["nodes"]) == [
        "VNF",
        "VNF/box",
        "VNF/box_oam",
    ]
    assert list(relay.json("graph", "relay", "--flavour", "solo")["nodes"]) == ["VNF"]


def test_explain_tells_why_a_server_is_too_small_for_a_vdu(relay):
    result = relay.run("explain", "relay", "VNF/worker.host", "--flavour", "pool", *rack(relay, 4, 99, "-"))
    assert "rack/server0" in result.out and "num_cpus" in result.out


def test_the_page_has_a_card_for_each_inner_template(relay):
    pytest.importorskip("pygraphviz")
    assert '"name":"VNF/worker_core"' in tp.to_html(tp.load(relay.folder / "relay", flavour="pool"))


def test_any_substitution_can_be_looked_into_at_any_depth(write):
    types = "tosca_definitions_version: tosca_2_0\nimports: [types.yaml]\nservice_template:\n"
    write(
        "types.yaml",
        "tosca_definitions_version: tosca_2_0\nnode_types: {A: {}, B: {}, C: {properties: {size: {type: integer}}}}",
    )
    service = write("service.yaml", types + "  node_templates: {a: {type: A, directives: [substitute]}}")
    catalog = [
        write(
            "a.yaml",
            types
            + "  substitution_mappings: {node_type: A}\n  node_templates: {b: {type: B, directives: [substitute]}}",
        ),
        write(
            "b.yaml",
            types + "  substitution_mappings: {node_type: B}\n  node_templates: {c: {type: C, properties: {size: 3}}}",
        ),
    ]
    graph = tp.load(service, catalog=catalog)
    assert tp.evaluate(graph, "{$sum: [1, {$get_property: [a/b/c, size]}]}") == 4
    assert "a/b/c" in tp.to_text(graph) and tp.to_dot(graph).count("subgraph cluster") == 2
    with pytest.raises(tp.UnknownName, match="a/b/c"):
        tp.explain(graph, "a/b/d")
