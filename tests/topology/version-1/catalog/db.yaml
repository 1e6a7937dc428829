tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
  - ../types.yaml
service_template:
  substitution_mappings: {node_type: Db, capabilities: {api: [engine, api]}, requirements: [{host: [engine, host]}]}
  node_templates:
    engine: {type: Engine, count: 2, requirements: [{host: {allocation: {cpus: 2}}}]}
