tosca_definitions_version: tosca_simple_yaml_1_3

description: >-
  The normative types of the TOSCA Simple Profile 1.0. The files of later
  versions hold only their changes, and are laid over this one.

data_types:
  tosca.datatypes.Root: {}
  tosca.datatypes.Credential:
    derived_from: tosca.datatypes.Root
    description: What is needed to be let in to a resource.
    properties:
      protocol: {type: string, required: false}
      token_type: {type: string, default: password}
      token: {type: string}
      keys: {type: map, entry_schema: string, required: false}
      user: {type: string, required: false}
  tosca.datatypes.network.NetworkInfo:
    derived_from: tosca.datatypes.Root
    description: A network as one node sees it.
    properties:
      network_name: {type: string}
      network_id: {type: string}
      addresses: {type: list, entry_schema: string}
  tosca.datatypes.network.PortInfo:
    derived_from: tosca.datatypes.Root
    description: A network interface of a node.
    properties:
      port_name: {type: string, required: false}
      port_id: {type: string, required: false}
      network_id: {type: string, required: false}
      mac_address: {type: string, required: false}
      addresses: {type: list, entry_schema: string, required: false}
  tosca.datatypes.network.PortDef:
    derived_from: integer
    description: A TCP or UDP port number.
    constraints: [in_range: [1, 65535]]
  tosca.datatypes.network.PortSpec:
    derived_from: tosca.datatypes.Root
    description: A protocol with its source and target ports.
    properties:
      protocol: {type: string, default: tcp, constraints: [valid_values: [udp, tcp, igmp]]}
      target: {type: tosca.datatypes.network.PortDef, required: false}
      target_range: {type: range, required: false, constraints: [in_range: [1, 65535]]}
      source: {type: tosca.datatypes.network.PortDef, required: false}
      source_range: {type: range, required: false, constraints: [in_range: [1, 65535]]}

artifact_types:
  tosca.artifacts.Root: {}
  tosca.artifacts.File: {derived_from: tosca.artifacts.Root}
  tosca.artifacts.Deployment: {derived_from: tosca.artifacts.Root}
  tosca.artifacts.Deployment.Image: {derived_from: tosca.artifacts.Deployment}
  tosca.artifacts.Deployment.Image.VM: {derived_from: tosca.artifacts.Deployment.Image}
  tosca.artifacts.Implementation: {derived_from: tosca.artifacts.Root}
  tosca.artifacts.Implementation.Bash:
    {derived_from: tosca.artifacts.Implementation, mime_type: application/x-sh, file_ext: [sh]}
  tosca.artifacts.Implementation.Python:
    {derived_from: tosca.artifacts.Implementation, mime_type: application/x-python, file_ext: [py]}

capability_types:
  tosca.capabilities.Root: {}
  tosca.capabilities.Node: {derived_from: tosca.capabilities.Root}
  tosca.capabilities.Container:
    derived_from: tosca.capabilities.Root
    description: Room to run other nodes.
    properties:
      num_cpus: {type: integer, required: false, constraints: [greater_or_equal: 1]}
      cpu_frequency: {type: scalar-unit.frequency, required: false, constraints: [greater_or_equal: 0.1 GHz]}
      disk_size: {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 MB]}
      mem_size: {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 MB]}
  tosca.capabilities.Endpoint:
    derived_from: tosca.capabilities.Root
    description: Something to connect to over a network.
    properties:
      protocol: {type: string, default: tcp}
      port: {type: tosca.datatypes.network.PortDef, required: false}
      secure: {type: boolean, required: false, default: false}
      url_path: {type: string, required: false}
      port_name: {type: string, required: false}
      network_name: {type: string, required: false, default: PRIVATE}
      initiator: {type: string, required: false, default: source, constraints: [valid_values: [source, target, peer]]}
      ports: {type: map, entry_schema: tosca.datatypes.network.PortSpec, required: false, constraints: [min_length: 1]}
    attributes:
      ip_address: {type: string}
  tosca.capabilities.Endpoint.Public:
    derived_from: tosca.capabilities.Endpoint
    description: An endpoint that the internet can reach.
    properties:
      network_name: {type: string, required: true, default: PUBLIC, constraints: [equal: PUBLIC]}
      floating: {type: boolean, default: false}
      dns_name: {type: string, required: false}
  tosca.capabilities.Endpoint.Admin:
    derived_from: tosca.capabilities.Endpoint
    description: An endpoint for operators, which is always secure.
    properties:
      secure: {type: boolean, required: true, default: true, constraints: [equal: true]}
  tosca.capabilities.Endpoint.Database: {derived_from: tosca.capabilities.Endpoint}
  tosca.capabilities.Attachment: {derived_from: tosca.capabilities.Root}
  tosca.capabilities.OperatingSystem:
    derived_from: tosca.capabilities.Root
    properties:
      architecture: {type: string, required: false}
      type: {type: string, required: false}
      distribution: {type: string, required: false}
      version: {type: version, required: false}
  tosca.capabilities.Scalable:
    derived_from: tosca.capabilities.Root
    description: How many instances a node may have.
    properties:
      min_instances: {type: integer, default: 1}
      max_instances: {type: integer, default: 1}
      default_instances: {type: integer, required: false}
  tosca.capabilities.network.Bindable: {derived_from: tosca.capabilities.Node}
  tosca.capabilities.network.Linkable: {derived_from: tosca.capabilities.Node}

interface_types:
  tosca.interfaces.Root: {}
  tosca.interfaces.node.lifecycle.Standard:
    derived_from: tosca.interfaces.Root
    operations: {create: {}, configure: {}, start: {}, stop: {}, delete: {}}
  tosca.interfaces.relationship.Configure:
    derived_from: tosca.interfaces.Root
    operations:
      pre_configure_source: {}
      pre_configure_target: {}
      post_configure_source: {}
      post_configure_target: {}
      add_target: {}
      add_source: {}
      target_changed: {}
      remove_target: {}
      remove_source: {}

relationship_types:
  tosca.relationships.Root:
    attributes:
      tosca_id: {type: string}
      tosca_name: {type: string}
      state: {type: string, default: initial}
    interfaces:
      Configure: {type: tosca.interfaces.relationship.Configure}
  tosca.relationships.DependsOn:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.Node]
  tosca.relationships.HostedOn:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.Container]
  tosca.relationships.ConnectsTo:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.Endpoint]
    properties:
      credential: {type: tosca.datatypes.Credential, required: false}
  tosca.relationships.AttachesTo:
    derived_from: tosca.relationships.Root
    valid_target_types: [tosca.capabilities.Attachment]
    properties:
      location: {type: string, constraints: [min_length: 1]}
      device: {type: string, required: false}
  tosca.relationships.RoutesTo:
    derived_from: tosca.relationships.ConnectsTo
    valid_target_types: [tosca.capabilities.Endpoint]
  tosca.relationships.network.LinksTo:
    derived_from: tosca.relationships.DependsOn
    valid_target_types: [tosca.capabilities.network.Linkable]
  tosca.relationships.network.BindsTo:
    derived_from: tosca.relationships.DependsOn
    valid_target_types: [tosca.capabilities.network.Bindable]

node_types:
  tosca.nodes.Root:
    attributes:
      tosca_id: {type: string}
      tosca_name: {type: string}
      state: {type: string, default: initial}
    capabilities:
      feature: {type: tosca.capabilities.Node}
    requirements:
      - dependency:
          capability: tosca.capabilities.Node
          node: tosca.nodes.Root
          relationship: tosca.relationships.DependsOn
          occurrences: [0, UNBOUNDED]
    interfaces:
      Standard: {type: tosca.interfaces.node.lifecycle.Standard}
  tosca.nodes.Compute:
    derived_from: tosca.nodes.Root
    description: A real or virtual machine.
    attributes:
      private_address: {type: string}
      public_address: {type: string}
      networks: {type: map, entry_schema: tosca.datatypes.network.NetworkInfo}
      ports: {type: map, entry_schema: tosca.datatypes.network.PortInfo}
    requirements:
      - local_storage:
          capability: tosca.capabilities.Attachment
          node: tosca.nodes.BlockStorage
          relationship: tosca.relationships.AttachesTo
          occurrences: [0, UNBOUNDED]
    capabilities:
      host:
        type: tosca.capabilities.Container
        valid_source_types: [tosca.nodes.SoftwareComponent]
        # OpenStack's definition has no such list, and real templates name a machine as the host of anything.
        metadata: {named_sources: any}
      os: {type: tosca.capabilities.OperatingSystem}
      endpoint: {type: tosca.capabilities.Endpoint.Admin}
      scalable: {type: tosca.capabilities.Scalable}
      binding: {type: tosca.capabilities.network.Bindable}
  tosca.nodes.SoftwareComponent:
    derived_from: tosca.nodes.Root
    description: Software that runs on a machine.
    properties:
      component_version: {type: version, required: false}
      admin_credential: {type: tosca.datatypes.Credential, required: false}
    requirements:
      - host: {capability: tosca.capabilities.Container, node: tosca.nodes.Compute, relationship: tosca.relationships.HostedOn}
  tosca.nodes.WebServer:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that hosts web applications.
    capabilities:
      data_endpoint: {type: tosca.capabilities.Endpoint}
      admin_endpoint: {type: tosca.capabilities.Endpoint.Admin}
      host: {type: tosca.capabilities.Container, valid_source_types: [tosca.nodes.WebApplication]}
  tosca.nodes.WebApplication:
    derived_from: tosca.nodes.Root
    description: An application that runs in a web server.
    properties:
      context_root: {type: string, required: false}
    capabilities:
      app_endpoint: {type: tosca.capabilities.Endpoint}
    requirements:
      - host: {capability: tosca.capabilities.Container, node: tosca.nodes.WebServer, relationship: tosca.relationships.HostedOn}
  tosca.nodes.DBMS:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that hosts databases.
    properties:
      root_password: {type: string, required: false}
      port: {type: integer, required: false}
    capabilities:
      host: {type: tosca.capabilities.Container, valid_source_types: [tosca.nodes.Database]}
  tosca.nodes.Database:
    derived_from: tosca.nodes.Root
    description: One database in a DBMS.
    properties:
      name: {type: string, required: false}
      port: {type: integer, required: false}
      user: {type: string, required: false}
      password: {type: string, required: false}
    requirements:
      - host: {capability: tosca.capabilities.Container, node: tosca.nodes.DBMS, relationship: tosca.relationships.HostedOn}
    capabilities:
      database_endpoint: {type: tosca.capabilities.Endpoint.Database}
  tosca.nodes.ObjectStorage:
    derived_from: tosca.nodes.Root
    description: Storage that is reached by key over a network.
    properties:
      name: {type: string}
      size: {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 GB]}
      maxsize: {type: scalar-unit.size, required: false, constraints: [greater_or_equal: 0 GB]}
    capabilities:
      storage_endpoint: {type: tosca.capabilities.Endpoint}
  tosca.nodes.BlockStorage:
    derived_from: tosca.nodes.Root
    description: A volume that a machine attaches.
    properties:
      size: {type: scalar-unit.size, constraints: [greater_or_equal: 1 MB], metadata: {required_unless: volume_id}}
      volume_id: {type: string, required: false}
      snapshot_id: {type: string, required: false}
    capabilities:
      attachment: {type: tosca.capabilities.Attachment}
  tosca.nodes.Container.Runtime:
    derived_from: tosca.nodes.SoftwareComponent
    description: Software that runs containers.
    capabilities:
      host: {type: tosca.capabilities.Container}
      scalable: {type: tosca.capabilities.Scalable}
  tosca.nodes.Container.Application:
    derived_from: tosca.nodes.Root
    description: An application in a container.
    requirements:
      - host:
          capability: tosca.capabilities.Container
          node: tosca.nodes.Container.Runtime
          relationship: tosca.relationships.HostedOn
  tosca.nodes.LoadBalancer:
    derived_from: tosca.nodes.Root
    description: Spreads incoming traffic over endpoints.
    properties:
      algorithm: {type: string, required: false}
    capabilities:
      client: {type: tosca.capabilities.Endpoint.Public, occurrences: [0, UNBOUNDED]}
    requirements:
      - application:
          capability: tosca.capabilities.Endpoint
          relationship: tosca.relationships.RoutesTo
          occurrences: [0, UNBOUNDED]
  tosca.nodes.network.Network:
    derived_from: tosca.nodes.Root
    description: A logical network.
    properties:
      ip_version: {type: integer, required: false, default: 4, constraints: [valid_values: [4, 6]]}
      cidr: {type: string, required: false}
      start_ip: {type: string, required: false}
      end_ip: {type: string, required: false}
      gateway_ip: {type: string, required: false}
      network_name: {type: string, required: false}
      network_id: {type: string, required: false}
      segmentation_id: {type: string, required: false}
      network_type: {type: string, required: false}
      physical_network: {type: string, required: false}
      dhcp_enabled: {type: boolean, required: false, default: true}
    attributes:
      segmentation_id: {type: string}
    capabilities:
      link: {type: tosca.capabilities.network.Linkable}
  tosca.nodes.network.Port:
    derived_from: tosca.nodes.Root
    description: Joins a machine to a network.
    properties:
      ip_address: {type: string, required: false}
      order: {type: integer, default: 0, constraints: [greater_or_equal: 0]}
      is_default: {type: boolean, required: false, default: false}
      ip_range_start: {type: string, required: false}
      ip_range_end: {type: string, required: false}
    attributes:
      ip_address: {type: string}
    requirements:
      - link: {capability: tosca.capabilities.network.Linkable, relationship: tosca.relationships.network.LinksTo}
      - binding: {capability: tosca.capabilities.network.Bindable, relationship: tosca.relationships.network.BindsTo}

group_types:
  tosca.groups.Root:
    interfaces:
      Standard: {type: tosca.interfaces.node.lifecycle.Standard}

policy_types:
  tosca.policies.Root: {}
  tosca.policies.Placement: {derived_from: tosca.policies.Root}
  tosca.policies.Scaling: {derived_from: tosca.policies.Root}
  tosca.policies.Update: {derived_from: tosca.policies.Root}
  tosca.policies.Performance: {derived_from: tosca.policies.Root}
