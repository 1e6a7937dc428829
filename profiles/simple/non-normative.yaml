tosca_definitions_version: tosca_simple_yaml_1_3

description: >-
  Types that the 1.x specifications use in their examples, and that processors
  commonly build in. They apply only where nothing else defines the name.

artifact_types:
  tosca.artifacts.Deployment.Image.Container.Docker: {derived_from: tosca.artifacts.Deployment.Image}
  tosca.artifacts.Deployment.Image.VM.ISO:
    {derived_from: tosca.artifacts.Deployment.Image.VM, mime_type: application/octet-stream, file_ext: [iso]}
  tosca.artifacts.Deployment.Image.VM.QCOW2:
    {derived_from: tosca.artifacts.Deployment.Image.VM, mime_type: application/octet-stream, file_ext: [qcow2]}
  tosca.artifacts.template.Jinja2: {derived_from: tosca.artifacts.template}
  tosca.artifacts.template.Twig: {derived_from: tosca.artifacts.template}

capability_types:
  tosca.capabilities.Container.Docker:
    # The type that hosts have: it is named Container up to 1.1, and Compute after.
    derived_from: Hosting
    properties:
      version: {type: list, entry_schema: version, required: false}
      publish_all: {type: boolean, required: false, default: false}
      publish_ports: {type: list, entry_schema: tosca.datatypes.network.PortSpec, required: false}
      expose_ports: {type: list, entry_schema: tosca.datatypes.network.PortSpec, required: false}
      volumes: {type: list, entry_schema: string, required: false}
      host_id: {type: string, required: false}
      volume_id: {type: string, required: false}

node_types:
  tosca.nodes.Database.MySQL:
    derived_from: tosca.nodes.Database
    requirements:
      - host: {node: tosca.nodes.DBMS.MySQL}
  tosca.nodes.DBMS.MySQL:
    derived_from: tosca.nodes.DBMS
    properties:
      port: {default: 3306}
      root_password: {required: true}
    capabilities:
      host: {valid_source_types: [tosca.nodes.Database.MySQL]}
  tosca.nodes.WebServer.Apache: {derived_from: tosca.nodes.WebServer}
  tosca.nodes.WebApplication.WordPress:
    derived_from: tosca.nodes.WebApplication
    properties:
      admin_user: {type: string, required: false}
      admin_password: {type: string, required: false}
      db_host: {type: string, required: false}
    requirements:
      - database_endpoint:
          capability: tosca.capabilities.Endpoint.Database
          node: tosca.nodes.Database
          relationship: tosca.relationships.ConnectsTo
  tosca.nodes.WebServer.Nodejs:
    derived_from: tosca.nodes.WebServer
    properties:
      github_url: {type: string, required: false, default: "https://github.com/mmm/testnode.git"}
    interfaces:
      Standard:
        inputs:
          github_url: {type: string}
  tosca.nodes.Container.Runtime.Docker:
    derived_from: tosca.nodes.Container.Runtime
    capabilities:
      host: {type: tosca.capabilities.Container.Docker}
  tosca.nodes.Container.Application.Docker:
    derived_from: tosca.nodes.Container.Application
    requirements:
      # Whatever offers Docker will do: real runtimes often do not derive from Container.Runtime.
      - host: {capability: tosca.capabilities.Container.Docker, node: tosca.nodes.Root}
  tosca.nodes.network.FloatingIP:
    derived_from: tosca.nodes.Root
    properties:
      floating_network: {type: string}
      floating_ip_address: {type: string, required: false}
      port_id: {type: string, required: false}
    requirements:
      - link:
          capability: tosca.capabilities.Node
          node: tosca.nodes.network.Port
          relationship: tosca.relationships.DependsOn

policy_types:
  tosca.policies.Monitoring: {derived_from: tosca.policies.Root}
  tosca.policies.Reservation: {derived_from: tosca.policies.Root}
