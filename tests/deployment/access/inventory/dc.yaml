tosca_definitions_version: tosca_2_0
imports: [../types/types.yaml]
service_template:
  node_templates:
    box: {type: Box, count: 3, capabilities: {room: {properties: {slots: 2}}}}
    spare: {type: Box, properties: {zone: b}, capabilities: {room: {properties: {slots: 0}}}}
