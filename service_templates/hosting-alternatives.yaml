tosca_definitions_version: tosca_2_0

description: An application that may run on a server or a virtual machine, but not in a container.

capability_types:
  Hosting: {}

relationship_types:
  RunsOn: {}

node_types:
  Server:
    capabilities:
      host: Hosting
  VirtualMachine:
    capabilities:
      host: Hosting
  Container:
    capabilities:
      host: Hosting
  App:
    requirements:
      - host:
          capability: Hosting
          relationship: RunsOn
          required: true  # one relationship, so repeated assignments are alternatives

service_template:
  node_templates:
    server:
      type: Server
    vm:
      type: VirtualMachine
    container:
      type: Container

    # Two potentials, and none to the container, which could also host it.
    app:
      type: App
      requirements:
        - host: server
        - host: vm

    # Says nothing of its host, so it has a potential to all three.
    monitor:
      type: App
