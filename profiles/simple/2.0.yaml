tosca_definitions_version: tosca_2_0

profile: org.oasis-open.simple:2.0

description: The Simple Profile for TOSCA 2.0, which a file must import to use.

data_types:
  scalar-unit.size:
    derived_from: scalar
    units: {B: 1}
    prefixes:
      {"": 1, k: 1000, Ki: 1024, M: 1000000, Mi: 1048576, G: 1000000000, Gi: 1073741824, T: 1000000000000, Ti: 1099511627776}
  scalar-unit.frequency:
    derived_from: scalar
    units: {Hz: 1}
    prefixes: {"": 1, k: 1000, M: 1000000, G: 1000000000}
  scalar-unit.time:
    derived_from: scalar
    units: {d: 86400, h: 3600, m: 60, s: 1, ms: 0.001, us: 0.000001, ns: 0.000000001}
  json: {derived_from: string}
  xml: {derived_from: string}
  Credential:
    description: What is needed to be let in to a resource.
    properties:
      protocol: {type: string, required: false}
      token_type: {type: string, default: password}
      token: {type: string}
      keys: {type: map, entry_schema: string, required: false}
      user: {type: string, required: false}
  TimeInterval:
    properties:
      start_time: {type: timestamp}
      end_time: {type: timestamp}
  NetworkInfo:
    properties:
      network_name: {type: string, required: false}
      network_id: {type: string, required: false}
      addresses: {type: list, entry_schema: string, required: false}
  PortInfo:
    properties:
      port_name: {type: string, required: false}
      port_id: {type: string, required: false}
      network_id: {type: string, required: false}
      mac_address: {type: string, required: false}
      addresses: {type: list, entry_schema: string, required: false}
  PortDef:
    derived_from: integer
    validation: {$and: [$greater_or_equal: [$value, 1], $less_or_equal: [$value, 65535]]}
  PortSpec:
    properties:
      protocol: {type: string, default: tcp, validation: {$valid_values: [$value, [udp, tcp, igmp]]}}
      target: {type: PortDef, required: false}
      target_range: &port-range
        {type: list, entry_schema: PortDef, required: false, validation: {$equal: [$length: [$value], 2]}}
      source: {type: PortDef, required: false}
      source_range: *port-range

artifact_types:
  Root: {}
  File: {derived_from: Root}
  Deployment: {derived_from: Root}
  Deployment.Image: {derived_from: Deployment}
  Deployment.Image.VM: {derived_from: Deployment.Image}
  Implementation: {derived_from: Root}
  Implementation.Bash: {derived_from: Implementation, mime_type: application/x-sh, file_ext: [sh]}
  Implementation.Python: {derived_from: Implementation, mime_type: application/x-python, file_ext: [py]}

capability_types:
  Node: {}
  Container: {}
  Compute:
    derived_from: Container
    description: Room to run other nodes.
    properties:
      num_cpus: {type: integer, required: false, validation: {$greater_or_equal: [$value, 1]}}
      cpu_frequency: {type: scalar-unit.frequency, required: false, validation: {$greater_or_equal: [$value, 0.1 GHz]}}
      disk_size: {type: scalar-unit.size, required: false, validation: {$greater_or_equal: [$value, 0 MB]}}
      mem_size: {type: scalar-unit.size, required: false, validation: {$greater_or_equal: [$value, 0 MB]}}
  Endpoint:
    description: Something to connect to over a network.
    properties:
      protocol: {type: string, default: tcp}
      port: {type: PortDef, required: false}
      secure: {type: boolean, required: false, default: false}
      url_path: {type: string, required: false}
      port_name: {type: string, required: false}
      network_name: {type: string, required: false, default: PRIVATE}
      initiator: {type: string, default: source, validation: {$valid_values: [$value, [source, target, peer]]}}
      ports:
        {type: map, entry_schema: PortSpec, required: false, validation: {$greater_or_equal: [$length: [$value], 1]}}
    attributes:
      ip_address: {type: string}
  Endpoint.Public:
    derived_from: Endpoint
    properties:
      network_name: PUBLIC
      floating: {type: boolean, default: false}
      dns_name: {type: string, required: false}
  Endpoint.Admin:
    derived_from: Endpoint
    properties:
      secure: true
  Endpoint.Database: {derived_from: Endpoint}
  Attachment: {}
  OperatingSystem:
    properties:
      architecture: {type: string, required: false}
      type: {type: string, required: false}
      distribution: {type: string, required: false}
      version: {type: version, required: false}
  Scalable:
    description: How many instances a node may have.
    properties:
      min_instances: {type: integer, default: 1}
      max_instances: {type: integer, default: 1}
      default_instances: {type: integer, required: false}
  Network: {}
  Bindable: {derived_from: Node}
  Linkable: {derived_from: Node}

interface_types:
  Lifecycle.Standard:
    operations: {create: {}, configure: {}, start: {}, modify: {}, stop: {}, delete: {}}
  Relationship.Configure:
    operations:
      pre_configure_source: {}
      pre_configure_target: {}
      post_configure_source: {}
      post_configure_target: {}
      add_target: {}
      add_source: {}
      target_changed: {}
      remove_target: {}

relationship_types:
  Root:
    interfaces:
      Configure: {type: Relationship.Configure}
  DependsOn: {derived_from: Root, valid_capability_types: [Node]}
  HostedOn: {derived_from: Root, valid_capability_types: [Container]}
  ConnectsTo:
    derived_from: Root
    valid_capability_types: [Endpoint]
    properties:
      credential: {type: Credential, required: false}
  AttachesTo:
    derived_from: Root
    valid_capability_types: [Attachment]
    properties:
      location: {type: string, validation: {$greater_or_equal: [$length: [$value], 1]}}
      device: {type: string, required: false}
  LinksTo: {derived_from: DependsOn, valid_capability_types: [Linkable]}
  BindsTo: {derived_from: DependsOn, valid_capability_types: [Bindable]}
  RoutesTo: {derived_from: ConnectsTo}

node_types:
  Root:
    attributes:
      state: {type: string}
    capabilities:
      feature: Node
    requirements:
      - dependency: {capability: Node, node: Root, relationship: DependsOn}
    interfaces:
      Standard: {type: Lifecycle.Standard}
  Abstract.Compute:
    derived_from: Root
    capabilities:
      host: Compute
  Compute:
    derived_from: Abstract.Compute
    description: A real or virtual machine.
    attributes:
      private_address: {type: string}
      public_address: {type: string}
      networks: {type: map, entry_schema: NetworkInfo}
      ports: {type: map, entry_schema: PortInfo}
    requirements:
      - local_storage: {capability: Attachment, node: Storage.BlockStorage, relationship: AttachesTo}
    capabilities:
      host: {type: Compute, valid_source_node_types: [SoftwareComponent]}
      endpoint: Endpoint.Admin
      os: OperatingSystem
      scalable: Scalable
      binding: Bindable
  SoftwareComponent:
    derived_from: Root
    description: Software that runs on a machine.
    properties:
      component_version: {type: version, required: false}
      admin_credential: {type: Credential, required: false}
    requirements:
      - host: {capability: Compute, node: Compute, relationship: HostedOn, count_range: [0, 1]}
  WebServer:
    derived_from: SoftwareComponent
    capabilities:
      data_endpoint: Endpoint
      admin_endpoint: Endpoint.Admin
      host: {type: Compute, valid_source_node_types: [WebApplication]}
  WebApplication:
    derived_from: Root
    properties:
      context_root: {type: string, required: false}
    capabilities:
      app_endpoint: Endpoint
    requirements:
      - host: {capability: Compute, node: WebServer, relationship: HostedOn}
  DBMS:
    derived_from: SoftwareComponent
    properties:
      root_password: {type: string, required: false}
      port: {type: integer, required: false}
    capabilities:
      host: {type: Compute, valid_source_node_types: [Database]}
  Database:
    derived_from: Root
    properties:
      name: {type: string}
      port: {type: integer, required: false}
      user: {type: string, required: false}
      password: {type: string, required: false}
    requirements:
      - host: {capability: Compute, node: DBMS, relationship: HostedOn}
    capabilities:
      database_endpoint: Endpoint.Database
  Abstract.Storage:
    derived_from: Root
    properties:
      size: {type: scalar-unit.size, validation: {$greater_or_equal: [$value, 0 MB]}}
  Storage.ObjectStorage:
    derived_from: Abstract.Storage
    properties:
      name: {type: string}
      maxsize: {type: scalar-unit.size, required: false, validation: {$greater_or_equal: [$value, 0 GB]}}
    capabilities:
      storage_endpoint: Endpoint
  Storage.BlockStorage:
    derived_from: Abstract.Storage
    properties:
      size: {validation: {$greater_or_equal: [$value, 1 MB]}}
      volume_id: {type: string, required: false}
      snapshot_id: {type: string, required: false}
    capabilities:
      attachment: Attachment
  Container.Runtime:
    derived_from: SoftwareComponent
    capabilities:
      host: Compute
      scalable: Scalable
  Container.Application:
    derived_from: Root
    requirements:
      - host: {capability: Compute, node: Container.Runtime, relationship: HostedOn}
  Network:
    derived_from: Root
    properties:
      ip_version: {type: integer, required: false, default: 4, validation: {$valid_values: [$value, [4, 6]]}}
      cidr: {type: string, required: false}
      start_ip: {type: string, required: false}
      end_ip: {type: string, required: false}
      gateway_ip: {type: string, required: false}
      network_name: {type: string, required: false}
      network_id: {type: string, required: false}
      segmentation_id: {type: string, required: false}
      network_type: {type: string, required: false}
      physical_network: {type: string, required: false}
      dhcp_enabled: {type: boolean, default: false}
    capabilities:
      link: Linkable
  Port:
    derived_from: Root
    properties:
      ip_address: {type: string, required: false}
      order: {type: integer, default: 0, validation: {$greater_or_equal: [$value, 0]}}
      is_default: {type: boolean, required: false, default: false}
      ip_range_start: {type: string, required: false}
      ip_range_end: {type: string, required: false}
    requirements:
      - link: {capability: Linkable, relationship: LinksTo}
      - binding: {capability: Bindable, relationship: BindsTo}
  LoadBalancer:
    derived_from: Root
    properties:
      algorithm: {type: string, required: false}
    capabilities:
      client: Endpoint.Public
    requirements:
      - application: {capability: Endpoint, relationship: RoutesTo}

group_types:
  Root: {members: [Root]}

policy_types:
  Placement: {}
  Scaling: {}
  Update: {}
  Performance: {}
