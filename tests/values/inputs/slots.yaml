tosca_definitions_version: tosca_2_0
imports:
  - profile: potentials:1.0
capability_types:
  Slot:
    properties:
      memory: {type: Size}
relationship_types:
  RunsIn: {}
node_types:
  Host:
    properties:
      zone: {type: string}
    capabilities:
      slot: Slot
  App:
    requirements:
      - slot: {capability: Slot, relationship: RunsIn}
