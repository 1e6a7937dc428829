tosca_definitions_version: tosca_2_0

description: The web servers are spread over as many machines as the money pays for.

imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml

service_template:
  inputs:
    money: {type: float, default: 10.0}
  node_templates:
    machine:
      type: Machine
      properties: {price: 4.0}
      capabilities: {host: {properties: {cpus: 8}}}
    web:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 2}}
  policies:
    - elastic: {type: "p:Scale", targets: [machine], properties: {max: 5}}
    - prices: {type: "p:Cost", targets: [machine], properties: {property: price}}
    - apart: {type: "p:Separate", targets: [web], properties: {strict: false}}
    - purse: {type: "p:Budget", properties: {max: {$get_input: money}}}
