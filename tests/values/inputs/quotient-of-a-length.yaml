tosca_definitions_version: tosca_2_0
imports: [boxes.yaml]
service_template:
  node_templates:
    box: {type: Box, properties: {width: {$quotient: [50 cm, 2]}}}
