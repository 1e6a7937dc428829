"""Filters whose functions take an argument from each candidate."""

import tosca_potentials as tp

SERVICE = """
    tosca_definitions_version: tosca_2_0
    capability_types:
      Host: {properties: {zone: {type: string, required: false}}}
    node_types:
      Server: {capabilities: {host: Host}}
      App: {requirements: [host: Host]}
    service_template:
      inputs:
        latency: {type: map, entry_schema: integer}
      node_templates:
        near: {type: Server, capabilities: {host: {properties: {zone: edge}}}}
        far: {type: Server, capabilities: {host: {properties: {zone: core}}}}
        nowhere: {type: Server}
        app:
          type: App
          requirements:
            - host:
                node_filter: FILTER
"""
ZONE = "{$get_property: [SELF, CAPABILITY, zone]}"


def hosts(write, node_filter, **inputs):
    graph = tp.load(write("service.yaml", SERVICE.replace("FILTER", node_filter.replace("ZONE", ZONE))), inputs=inputs)
    return {each.node.name: each.conditional for each in graph.nodes["app"].requirements["host"].potentials}


def test_an_input_is_a_table_that_each_candidate_is_looked_up_in(write):
    fast = "{$less_than: [{$get_input: [latency, ZONE]}, 10]}"
    assert hosts(write, fast, latency={"edge": 2, "core": 40}) == {"near": False}
    assert hosts(write, fast)["far"] is True


def test_a_custom_function_leaves_every_candidate_conditional(write):
    assert hosts(write, "{$is_green: [ZONE]}") == {"near": True, "far": True, "nowhere": True}
