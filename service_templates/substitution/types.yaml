tosca_definitions_version: tosca_2_0

capability_types:
  Sql: {}
  Storage: {}

node_types:
  Shop:
    requirements:
      - database: {capability: Sql, count_range: [1, 1]}
  Bucket:
    capabilities:
      storage: Storage
  Database:  # says what a database is, and not how it is built
    properties:
      replicas: {type: integer, default: 0}
    attributes:
      address: {type: string}
    capabilities:
      sql: Sql
    requirements:
      - backup: {capability: Storage, count_range: [1, 1]}
  Primary:
    attributes:
      address: {type: string}
    capabilities:
      sql: Sql
    requirements:
      - backup: {capability: Storage, count_range: [0, 1]}
  Replica:
    requirements:
      - primary: {capability: Sql, count_range: [1, 1]}
      - backup: {capability: Storage, count_range: [0, 1]}
