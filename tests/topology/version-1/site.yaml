tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml
service_template:
  node_templates:
    metal: {type: Machine, count: 2, properties: {zone: a}, capabilities: {host: {properties: {cpus: 16}}}}
    vm:
      type: VM
      count: 3
      properties: {price: 1.5}
      capabilities: {host: {properties: {cpus: 4}}}
      requirements: [{host: {node: metal, allocation: {cpus: 4}}}]
  policies:
    - prices: {type: "p:Cost", targets: [vm], properties: {property: price}}
    - tenants: {type: "p:Reserve", targets: [vm], properties: {for: [job]}}
