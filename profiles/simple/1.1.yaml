tosca_definitions_version: tosca_simple_yaml_1_3

description: >-
  What the Simple Profile 1.1 changes. Maps are merged with those of 1.0, and
  a null removes a key.

data_types:
  tosca.datatypes.TimeInterval:
    derived_from: tosca.datatypes.Root
    properties:
      start_time: {type: timestamp}
      end_time: {type: timestamp}

capability_types:
  tosca.capabilities.Compute:  # starts as 1.0's Container
    properties:
      name: {type: string, required: false}
  tosca.capabilities.Container:
    derived_from: tosca.capabilities.Compute
  tosca.capabilities.Network:
    derived_from: tosca.capabilities.Root
    properties:
      name: {type: string, required: false}
  tosca.capabilities.Storage:
    derived_from: tosca.capabilities.Root
    properties:
      name: {type: string, required: false}

node_types:
  tosca.nodes.Storage.ObjectStorage: {}  # 1.0's ObjectStorage, renamed
  tosca.nodes.Container.Application:
    # Optional here: no normative node offers Storage, and real containers name neither.
    requirements:
      - storage: {capability: tosca.capabilities.Storage, occurrences: [0, UNBOUNDED]}
      - network: {capability: tosca.capabilities.Endpoint, occurrences: [0, UNBOUNDED]}
