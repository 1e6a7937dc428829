tosca_definitions_version: tosca_simple_yaml_1_3

description: What the Simple Profile for NFV 1.0 adds, laid over the Simple Profile 1.0.

capability_types:
  tosca.capabilities.nfv.VirtualLinkable: {derived_from: tosca.capabilities.network.Linkable}
  tosca.capabilities.nfv.VirtualBindable: {derived_from: tosca.capabilities.network.Bindable}
  tosca.capabilities.nfv.HA: {derived_from: tosca.capabilities.Root, valid_source_types: [tosca.nodes.nfv.VDU]}
  tosca.capabilities.nfv.HA.ActiveActive: {derived_from: tosca.capabilities.nfv.HA}
  tosca.capabilities.nfv.HA.ActivePassive: {derived_from: tosca.capabilities.nfv.HA}
  tosca.capabilities.nfv.Metric: {derived_from: tosca.capabilities.Endpoint}
  tosca.capabilities.nfv.Forwarder: {derived_from: tosca.capabilities.Root}

relationship_types:
  tosca.relationships.nfv.VirtualLinksTo:
    derived_from: tosca.relationships.network.LinksTo
    valid_target_types: [tosca.capabilities.nfv.VirtualLinkable]
  tosca.relationships.nfv.VirtualBindsTo:
    derived_from: tosca.relationships.network.BindsTo
    valid_target_types: [tosca.capabilities.nfv.VirtualBindable]
  tosca.relationships.nfv.HA:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.nfv.HA]
  tosca.relationships.nfv.Monitor:
    derived_from: tosca.relationships.ConnectsTo
    valid_target_types: [tosca.capabilities.nfv.Metric]
  tosca.relationships.nfv.ForwardsTo:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.nfv.Forwarder]

node_types:
  tosca.nodes.nfv.VNF:
    derived_from: tosca.nodes.Root
    description: A virtual network function.
    properties:
      id: {type: string}
      vendor: {type: string}
      version: {type: version}
    requirements:
      - virtualLink:
          capability: tosca.capabilities.nfv.VirtualLinkable
          node: tosca.nodes.nfv.VL
          relationship: tosca.relationships.nfv.VirtualLinksTo
  tosca.nodes.nfv.VDU:
    derived_from: tosca.nodes.Compute
    description: A machine that runs part of a function.
    capabilities:
      high_availability: {type: tosca.capabilities.nfv.HA}
      virtualbinding: {type: tosca.capabilities.nfv.VirtualBindable}
      monitoring_parameter: {type: tosca.capabilities.nfv.Metric}
    requirements:
      - high_availability:
          capability: tosca.capabilities.nfv.HA
          node: tosca.nodes.nfv.VDU
          relationship: tosca.relationships.nfv.HA
          occurrences: [0, 1]
  tosca.nodes.nfv.CP:
    derived_from: tosca.nodes.network.Port
    description: A connection point, which joins a VDU to a virtual link.
    properties:
      type: {type: string, required: false}
    attributes:
      address: {type: string}
    requirements:
      # The two below take the place of a port's own link and binding.
      - link: {occurrences: [0, 1]}
      - binding: {occurrences: [0, 1]}
      - virtualLink:
          capability: tosca.capabilities.nfv.VirtualLinkable
          node: tosca.nodes.nfv.VL
          relationship: tosca.relationships.nfv.VirtualLinksTo
      - virtualBinding:
          capability: tosca.capabilities.nfv.VirtualBindable
          node: tosca.nodes.nfv.VDU
          relationship: tosca.relationships.nfv.VirtualBindsTo
  tosca.nodes.nfv.VL:
    derived_from: tosca.nodes.network.Network
    description: A virtual link.
    properties:
      vendor: {type: string}
    capabilities:
      virtual_linkable: {type: tosca.capabilities.nfv.VirtualLinkable}
  tosca.nodes.nfv.VL.ELine:
    derived_from: tosca.nodes.nfv.VL
    capabilities:
      virtual_linkable: {occurrences: [2, 2]}
  tosca.nodes.nfv.VL.ELAN: {derived_from: tosca.nodes.nfv.VL}
  tosca.nodes.nfv.VL.ETree: {derived_from: tosca.nodes.nfv.VL}
  tosca.nodes.nfv.FP:
    derived_from: tosca.nodes.Root
    description: A forwarding path, which lists its hops in order.
    properties:
      policy: {type: string, required: false}
    requirements:
      - forwarder:
          capability: tosca.capabilities.nfv.Forwarder
          relationship: tosca.relationships.nfv.ForwardsTo
          occurrences: [1, UNBOUNDED]

group_types:
  tosca.groups.nfv.VNFFG:
    derived_from: tosca.groups.Root
    description: A forwarding graph.
    properties:
      vendor: {type: string}
      version: {type: string}
      number_of_endpoints: {type: integer}
      dependent_virtual_link: {type: list, entry_schema: string}
      connection_point: {type: list, entry_schema: string}
      constituent_vnfs: {type: list, entry_schema: string}
