tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
  - ../types.yaml
service_template:
  substitution_mappings: {node_type: Pool, capabilities: {host: [box, host]}}
  node_templates:
    box: {type: Machine, count: 3, capabilities: {host: {properties: {cpus: 4}}}}
