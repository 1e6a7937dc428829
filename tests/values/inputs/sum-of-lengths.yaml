tosca_definitions_version: tosca_2_0
imports: [boxes.yaml]
service_template:
  node_templates:
    box: {type: Box, properties: {width: {$sum: [1 m, 50 cm]}}}
