tosca_definitions_version: tosca_2_0

description: A template that describes a match. With "--inventory inventory", the two best servers are selected.

imports:
  - types.yaml

service_template:
  node_templates:
    router:
      type: Server
      directives: [select]
      count: 2
      properties:
        architectures: {x86: 1, arm: 2}  # any other is out
        memory: {preferred_min: 16 GB, acceptable_min: 8 GB}
        features: {dpdk: 1.0, avx512: 0.5}  # 1.0 is a must
