tosca_definitions_version: tosca_2_0

description: How many machines of each flavour hold the workload at the lowest price?

imports:
  - profile: potentials:1.0
    namespace: p

capability_types:
  Hosting:
    properties:
      cpus: {type: integer}
      memory: {type: "p:Size"}

node_types:
  Machine:
    properties:
      price: {type: float}
    capabilities:
      host: Hosting
  Service:
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}

service_template:
  node_templates:
    small:
      type: Machine
      properties: {price: 10}
      capabilities: {host: {properties: {cpus: 2, memory: 4 GB}}}
    large:
      type: Machine
      properties: {price: 34}
      capabilities: {host: {properties: {cpus: 8, memory: 16 GB}}}
    roomy:
      type: Machine
      properties: {price: 30}
      capabilities: {host: {properties: {cpus: 4, memory: 32 GB}}}

    api:
      type: Service
      count: 6
      requirements:
        - host: {allocation: {cpus: 2, memory: 3 GB}}
    cache:
      type: Service
      count: 2
      requirements:
        - host: {allocation: {cpus: 1, memory: 12 GB}}

  policies:
    - any_number:  # with no 'min' or 'max', from none to as many as it takes
        type: p:Scale
        targets: [small, large, roomy]
    - list_price:
        type: p:Cost
        targets: [small, large, roomy]
        properties: {property: price}
