tosca_definitions_version: tosca_2_0

description: The balancer is linked to every backend, however many there are.

imports:
  - types.yaml

service_template:
  node_templates:
    machine:
      type: Machine
      capabilities: {host: {properties: {cpus: 8}}}
    blue:
      type: App
      count: 2
      requirements:
        - host: {allocation: {cpus: 1}}
    green:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 1}}
    balancer:
      type: Balancer
      requirements:
        - backend: {count: UNBOUNDED}
