tosca_definitions_version: tosca_2_0
profile: example:1.0
imports:
  - planning: {profile: "potentials:1.0", namespace: p}  # ! import-form
capability_types: {Port: {}, Socket: {}}
interface_types:
  Backup:
    operations:
      run: {inputs: {folder: {type: string}}}
group_types:
  Servers: {members: [Server]}
policy_types:
  Nightly:
    properties: {hour: {type: integer, default: 3}}
node_types:
  Server:
    capabilities: {port: Port}
    interfaces: {backup: {type: Backup}}
  Client:
    requirements: [server: Port]
  Whole:
    properties: {size: {type: integer}}
    attributes: {address: {type: string}}
    capabilities: {socket: Socket}
service_template:  # ! profile-with-service
  inputs:
    unmapped: {type: string}  # ! undeclared-mapping
  node_templates:
    server: {type: Server}
    client: {type: Client}
  groups:
    servers: {type: Servers, members: [server, client]}  # ! invalid-member
    client: {type: Servers}  # ! shadowed-name
    inner: {type: Servers, members: [outer]}
    outer: {type: Servers, members: [inner]}  # ! cycle
  policies:
    - price: {type: "p:Cost", targets: [server]}  # ! invalid-policy
    - nightly: {type: Nightly, targets: [sever]}  # ! unknown-node
  outputs:
    hour: {value: {$get_property: [nightly, hour]}}  # ! loose-path
  workflows:
    save:
      steps:
        copy:
          target: server
          activities:
            - call_operation: backup.run  # ! missing-input
            - call_operation: backup.rnu  # ! unknown-operation
            - call_operation: {operation: backup.run, inputs: {folder: a, level: 1}}  # ! undeclared-input
            - inline: restor  # ! unknown-workflow
          on_success: [verfy]  # ! unknown-step
        verify: {target: server, activities: []}
    restore:  # ! cycle
      steps:
        again: {target: server, activities: [inline: restore]}
  substitution_mappings:
    node_type: Whole
    attributes:
      address: adress  # ! unknown-output
    capabilities:
      socket: [server, port]  # ! invalid-mapping
