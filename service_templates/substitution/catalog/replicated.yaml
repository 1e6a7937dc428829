tosca_definitions_version: tosca_2_0

imports:
  - ../types.yaml

service_template:
  substitution_mappings:
    node_type: Database
    substitution_filter:
      $greater_than: [{$get_property: [SELF, replicas]}, 0]
    properties:
      replicas: copies  # a property of the database becomes an input here
    attributes:
      address: address  # an output here becomes an attribute of the database
    capabilities:
      sql: [primary, sql]  # what connects to the database reaches the primary
    requirements:
      - backup: [replica, backup]  # the database's bucket becomes that of each replica

  inputs:
    copies: {type: integer}

  node_templates:
    primary:
      type: Primary
    replica:
      type: Replica
      count: {$get_input: copies}

  outputs:
    address:
      value: {$get_attribute: [primary, address]}
