tosca_definitions_version: tosca_simple_yaml_1_3
data_types:
  Login:
    properties:
      user: {type: string}
      method: {type: string, default: key, constraints: [{valid_values: [key, password, "no way"]}]}
node_types:
  Shop:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      login: {type: Login, required: false}
      public: {type: boolean, required: false}
      title: {type: string}
topology_template:
  inputs:
    cpus: {type: integer, default: 2}
    admin: {type: Login}
  groups:
    servers: {type: tosca.groups.Root, members: [small, large]}
  node_templates:
    disk:
      type: tosca.nodes.Storage.BlockStorage
      properties: {name: data, size: 1 GB}
    small:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 2}
    large:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 16}
