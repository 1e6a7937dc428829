tosca_definitions_version: tosca_2_0

description: >-
  Thirty servers, and a switch with 20 ports. The design is valid, since each server has a potential to the switch.
  With its one switch the plan is infeasible; with --on-demand it gets two.

capability_types:
  Ports:
    properties:
      ports: {type: integer}

node_types:
  Switch:
    capabilities:
      uplink: Ports
  Server:
    requirements:
      - uplink: {capability: Ports, count_range: [1, 1]}

service_template:
  node_templates:
    switch:
      type: Switch
      capabilities:
        uplink:
          properties: {ports: 20}
    server:
      type: Server
      count: 30
      requirements:
        - uplink:
            allocation: {ports: 1}
