tosca_definitions_version: tosca_2_0

imports:
  - ../types.yaml

service_template:
  substitution_mappings:
    node_type: Database
    substitution_filter:
      $equal: [{$get_property: [SELF, replicas]}, 0]
    attributes:
      address: address
    capabilities:
      sql: [server, sql]
    requirements:
      - backup: [server, backup]

  node_templates:
    server:
      type: Primary

  outputs:
    address:
      value: {$get_attribute: [server, address]}
