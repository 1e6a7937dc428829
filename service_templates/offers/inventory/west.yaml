tosca_definitions_version: tosca_2_0

description: One cheap machine in another region, of which half is in use already.

imports:
  - profile: potentials:1.0
    namespace: p
  - ../types.yaml

service_template:
  node_templates:
    shared:
      type: Machine
      properties: {region: us}
      capabilities: {host: {properties: {cpus: 8, memory: 32 GB}}}
    tenant:
      type: App
      requirements:
        - host: {node: shared, allocation: {cpus: 4, memory: 16 GB}}

  policies:
    - price: {type: "p:Cost", targets: [shared], properties: {per_instance: 15}}
