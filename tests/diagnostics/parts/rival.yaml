tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Twice: {derived_from: Compute}
  Replacement: {derived_from: Root}
