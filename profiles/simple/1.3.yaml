tosca_definitions_version: tosca_simple_yaml_1_3

description: What the Simple Profile 1.3 changes, laid over 1.2.

artifact_types:
  tosca.artifacts.template: {derived_from: tosca.artifacts.Root}

node_types:
  tosca.nodes.Abstract.Storage:
    properties:
      size: {required: true}

group_types:
  tosca.groups.Root: {interfaces: null}
