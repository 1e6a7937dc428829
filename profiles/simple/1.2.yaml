tosca_definitions_version: tosca_simple_yaml_1_3

description: What the Simple Profile 1.2 changes, laid over 1.1.

data_types:
  tosca.datatypes.json: {derived_from: string}
  tosca.datatypes.xml: {derived_from: string}

capability_types:
  tosca.capabilities.Container: {derived_from: tosca.capabilities.Root}
  tosca.capabilities.Compute: {derived_from: tosca.capabilities.Container}

node_types:
  tosca.nodes.Abstract.Compute:
    derived_from: tosca.nodes.Root
    description: A machine, with nothing said of its storage or network.
    capabilities:
      host: {type: tosca.capabilities.Compute}
  tosca.nodes.Compute:
    derived_from: tosca.nodes.Abstract.Compute
    requirements: [local_storage: {node: tosca.nodes.Storage.BlockStorage}]
    capabilities: {host: {type: tosca.capabilities.Compute}}
  tosca.nodes.SoftwareComponent:
    requirements: [host: {capability: tosca.capabilities.Compute}]
  tosca.nodes.WebServer:
    capabilities: {host: {type: tosca.capabilities.Compute}}
  tosca.nodes.WebApplication:
    requirements: [host: {capability: tosca.capabilities.Compute}]
  tosca.nodes.DBMS:
    capabilities: {host: {type: tosca.capabilities.Compute}}
  tosca.nodes.Database:
    requirements: [host: {capability: tosca.capabilities.Compute}]
  tosca.nodes.Container.Runtime:
    capabilities: {host: {type: tosca.capabilities.Compute, valid_source_types: [tosca.nodes.Container.Application]}}
  tosca.nodes.Container.Application:
    requirements: [host: {capability: tosca.capabilities.Compute}]
  tosca.nodes.Abstract.Storage:
    derived_from: tosca.nodes.Root
    description: Storage of any kind.
    properties:
      name: {type: string, required: false}
      size: {type: scalar-unit.size, required: false, default: 0 MB, constraints: [greater_or_equal: 0 MB]}
  tosca.nodes.Storage.ObjectStorage:
    derived_from: tosca.nodes.Abstract.Storage
    properties:
      name: {type: null, required: true}
      size: null
  tosca.nodes.Storage.BlockStorage:  # starts as 1.0's BlockStorage
    derived_from: tosca.nodes.Abstract.Storage
    properties:
      size: {type: null, metadata: null, default: 1 MB}
