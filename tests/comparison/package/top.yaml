tosca_definitions_version: tosca_simple_yaml_1_3
imports: [types.yaml, flavours/small.yaml, flavours/big.yaml]
topology_template:
  node_templates:
    VNF: {type: Router, directives: [substitute], properties: {flavour: small}}
