tosca_definitions_version: tosca_simple_yaml_1_2

description: A VNF in the form of an ETSI package, with two deployment flavours.

imports: [types.yaml, single.yaml, ha.yaml]

topology_template:
  inputs:
    selected_flavour:
      type: string
      constraints: [valid_values: [single, ha]]
  node_templates:
    VNF:
      type: example.Firewall
      properties:
        flavour_id: {get_input: selected_flavour}
