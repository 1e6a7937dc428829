tosca_definitions_version: tosca_2_0
imports:
  - profile: org.oasis-open.simple:2.0
    namespace: simple
functions:
  lookup:
    signatures: [{arguments: [string], result: string}]
data_types:
  Length:
    derived_from: scalar
    data_type: integer
    units: {mm: 1, cm: 10}
capability_types:
  Slot:
    properties:
      depth: {type: Length}
node_types:
  Rack:
    properties:
      row: {type: integer, default: 1}
    attributes:
      load: {type: float}
    capabilities:
      slot: Slot
  Blade:
    properties:
      depth: {type: Length, default: 60 cm}
    requirements:
      - rack: {capability: Slot, node: Rack, count_range: [1, 1]}
service_template:
  inputs:
    row: {type: integer, default: 1}
  node_templates:
    spare: {type: Blade}
    shallow:
      type: Rack
      capabilities: {slot: {properties: {depth: 50 cm}}}
    deep:
      type: Rack
      capabilities: {slot: {properties: {depth: 90 cm}}}
