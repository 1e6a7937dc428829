tosca_definitions_version: tosca_simple_yaml_1_3
imports: [../types.yaml]
topology_template:
  substitution_mappings:
    node_type: Router
    substitution_filter:
      properties: [flavour: {equal: big}]
  node_templates:
    worker:
      type: Compute
      capabilities: {host: {properties: {mem_size: 8 GB}}}
