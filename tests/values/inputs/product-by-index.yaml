tosca_definitions_version: tosca_2_0
imports: [boxes.yaml]
service_template:
  node_templates:
    box: {type: Box, count: 3, properties: {width: {$product: [50 cm, $node_index]}}}
