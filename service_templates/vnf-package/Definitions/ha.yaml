tosca_definitions_version: tosca_simple_yaml_1_2

imports: [types.yaml]

topology_template:
  substitution_mappings:
    node_type: example.Firewall
    properties:
      flavour_id: ha
  node_templates:
    worker:
      type: tosca.nodes.nfv.Vdu.Compute
      properties:
        vdu_profile: {min_number_of_instances: 2, max_number_of_instances: 4}
