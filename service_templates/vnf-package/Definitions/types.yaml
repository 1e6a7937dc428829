tosca_definitions_version: tosca_simple_yaml_1_2

description: The little of ETSI's types that this example needs. A real package imports the published files.

data_types:
  tosca.datatypes.nfv.VduProfile:
    properties:
      min_number_of_instances: {type: integer}
      max_number_of_instances: {type: integer}

node_types:
  tosca.nodes.nfv.VNF:
    derived_from: tosca.nodes.Root
    properties:
      flavour_id: {type: string}
  tosca.nodes.nfv.Vdu.Compute:
    derived_from: tosca.nodes.Root
    properties:
      vdu_profile: {type: tosca.datatypes.nfv.VduProfile}
  example.Firewall:
    derived_from: tosca.nodes.nfv.VNF
