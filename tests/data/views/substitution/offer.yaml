tosca_definitions_version: tosca_2_0
imports: [types.yaml]
service_template:
  inputs:
    size: {type: integer}
  substitution_mappings:
    node_type: Database
    properties: {size: size}
  node_templates:
    machine: {type: Machine}
    engine:
      type: Engine
      properties:
        disk: {$product: [2, {$get_input: size}]}
