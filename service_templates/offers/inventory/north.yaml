tosca_definitions_version: tosca_2_0

description: One provider's offer. Scale is its stock, and Cost is paid for each machine that a plan uses.

imports:
  - profile: potentials:1.0
    namespace: p
  - ../types.yaml

service_template:
  node_templates:
    small:
      type: Machine
      properties: {region: eu}
      capabilities: {host: {properties: {cpus: 2, memory: 4 GB}}}
    large:
      type: Machine
      properties: {region: eu}
      capabilities: {host: {properties: {cpus: 4, memory: 16 GB}}}

  policies:
    - stock: {type: "p:Scale", targets: [small, large], properties: {max: 10}}
    - small_price: {type: "p:Cost", targets: [small], properties: {per_instance: 12}}
    - large_price: {type: "p:Cost", targets: [large], properties: {per_instance: 30}}
