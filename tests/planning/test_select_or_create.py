"""An instance of a `[select, create]` template that is created has the defaults of its type."""

import pytest

import tosca_potentials as tp

TYPES = """\
tosca_definitions_version: tosca_2_0
capability_types:
  Host: {properties: {cpus: {type: integer, default: 4}}}
node_types:
  Machine:
    properties: {zone: {type: string, default: edge}, price: {type: float, default: 7.0}}
    capabilities: {host: Host}
  App: {requirements: [host: {capability: Host, count_range: [1, 1]}]}
  Other: {}
"""
HEAD = """\
tosca_definitions_version: tosca_2_0
imports: [types.yaml, {profile: "potentials:1.0", namespace: p}]
service_template:
  node_templates:
"""
SERVICE = """\
    machine: {type: Machine, directives: [select, create]}
    app:
      type: App
      count: 3
      requirements:
        - host:
            allocation: {cpus: 2}
            node_filter: {$equal: [{$get_property: [SELF, TARGET, zone]}, edge]}
  policies:
    - some: {type: p:Scale, targets: [machine], properties: {max: 5}}
    - prices: {type: p:Cost, targets: [machine], properties: {property: price}}
    - near: {type: p:Colocate, targets: [app], properties: {property: zone}}
"""


@pytest.mark.parametrize("inventory", [[], ["lab.yaml"]])
def test_defaults_give_capacity_cost_domain_and_filter_values(inventory, write, tmp_path):
    write("types.yaml", TYPES)
    write("lab.yaml", HEAD + "    other: {type: Other}\n")
    options = {"inventory": [tmp_path / name for name in inventory]}
    plan = tp.plan(tp.load(write("service.yaml", HEAD + SERVICE), **options))
    assert (plan.status, plan.counts["machine"], plan.objective["cost"]) == ("optimal", 2, 14)
    assert not any(each.conditional for each in plan.relationships)
    if inventory:
        elsewhere = tp.load(write("service.yaml", HEAD + SERVICE.replace("edge]", "core]")), **options)
        assert tp.plan(elsewhere).status == "infeasible"
