tosca_definitions_version: tosca_2_0

description: The types that the service and the providers agree on.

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
      region: {type: string}
    capabilities:
      host: Hosting
  App:
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}
