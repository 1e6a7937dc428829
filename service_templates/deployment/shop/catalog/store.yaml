tosca_definitions_version: tosca_2_0
description: A store that is one engine on a machine of its own.
imports:
  - {profile: "org.oasis-open.simple:2.0"}
  - ../types.yaml
service_template:
  substitution_mappings:
    node_type: Store
    attributes:
      url: url
    capabilities:
      sql: [engine, sql]
  node_templates:
    machine: {type: Machine, properties: {number: 100}}
    engine: {type: Engine, properties: {label: engine}, requirements: [{host: machine}]}
  outputs:
    url: {value: {$get_attribute: [engine, url]}}
