# What reads a value that is misspelt where it is given gets no error of its own.
tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Account:
    derived_from: tosca.nodes.Root
    properties:
      owner: {type: string}
      deputy: {type: string, required: false}
      login: {type: Credential, required: false}
topology_template:
  node_templates:
    large:
      type: Compute
      capabilities:
        host: {properties: {mem_sze: 16 GB}}  # ! unknown-property
    wide:
      type: Compute
      capabilities:
        hots: {properties: {num_cpus: 16}}  # ! unknown-capability
    cache:
      type: SoftwareComponent
      requirements:
        - host: {node_filter: {capabilities: [host: {properties: [mem_size: {greater_than: 8 GB}]}]}}
    encoder:
      type: SoftwareComponent
      requirements:
        - host: {node_filter: {capabilities: [host: {properties: [num_cpus: {greater_than: 8}]}]}}
      interfaces:
        Standard:
          inputs: {peer: {get_attribute: [TARGET, public_address]}}  # ! invalid-path
    main:
      type: Account
      properties:
        owner: root
        depty: admin  # ! unknown-property
        login: {token: x, usr: operator}  # ! unknown-property
    second: {type: Account, properties: {owner: {get_property: [main, deputy]}}}
    third: {type: Account, properties: {owner: {get_property: [main, login, user]}}}
