"""What the planner says when it refuses has the right numbers, and names the cause."""

from pathlib import Path

import pytest

import tosca_potentials as tp

TYPES = """\
tosca_definitions_version: tosca_2_0
capability_types:
  Host: {properties: {cpus: {type: integer, default: 4}}}
node_types:
  Machine: {capabilities: {host: Host}}
  App: {requirements: [host: {capability: Host, count_range: [1, 1]}]}
"""
HEAD = """\
tosca_definitions_version: tosca_2_0
imports: [types.yaml, {profile: "potentials:1.0", namespace: p}]
service_template:
  node_templates:
"""


@pytest.fixture
def conflict(write):
    write("types.yaml", TYPES)

    def told(templates, **options):
        plan = tp.plan(tp.load(write("service.yaml", HEAD + templates), **options))
        return "\n".join(entry.message for entry in plan.conflict)

    return told


def test_an_inventory_is_counted_whole_when_its_instances_have_different_room(conflict, write):
    stock = "    m: {type: Machine, count: 2}\n    old: {type: App, requirements: [host: {allocation: {cpus: 3}}]}\n"
    apps = "    app: {type: App, count: 2, requirements: [host: {allocation: {cpus: 4}}]}\n"
    assert "the inventory has 2 instances of 'lab/m'" in conflict(apps, inventory=write("lab.yaml", HEAD + stock))


def test_sizes_that_differ_by_index_are_given_as_a_range(conflict):
    apps = "    app: {type: App, count: 3, requirements: [host: {allocation: {cpus: {$sum: [$node_index, 2]}}}]}\n"
    assert "'app' 2 to 4" in conflict("    a: {type: Machine}\n    b: {type: Machine}\n" + apps)


def test_a_member_that_runs_on_another_is_pointed_out(conflict):
    rule = "  policies: [apart: {type: p:Separate, targets: [app, m]}]\n"
    assert "'app' may run on 'm'" in conflict("    m: {type: Machine, count: 4}\n    app: {type: App}\n" + rule)


def test_a_mistyped_inner_instance_cannot_be_excluded():
    graph = tp.load(Path(__file__).parents[2] / "service_templates/vnf-package", inputs={"selected_flavour": "ha"})
    assert "VNF_0/worker_0" not in tp.plan(graph, exclude="VNF_0/worker_0").instances
    with pytest.raises(tp.InvalidTemplate, match="there is no such instance"):
        tp.plan(graph, exclude="VNF_0/wroker_0")
