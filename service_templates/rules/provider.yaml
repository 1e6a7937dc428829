tosca_definitions_version: tosca_2_0

description: A provider's offers, as an inventory that states no policies.

imports:
  - types.yaml

service_template:
  node_templates:
    tiny:
      type: Machine
      properties: {price: 2.0}
      capabilities: {host: {properties: {cpus: 2}}}
    small:
      type: Machine
      properties: {price: 3.0}
      capabilities: {host: {properties: {cpus: 4}}}
    large:
      type: Machine
      properties: {price: 5.0}
      capabilities: {host: {properties: {cpus: 8}}}
    licensed:
      type: Machine
      properties: {price: 4.0}
      capabilities: {host: {properties: {cpus: 8}}}
