tosca_definitions_version: tosca_2_0

description: >-
  A failover cluster. The database prefers the big node, its address goes wherever it goes,
  and its standby and the two web servers are kept apart.

imports:
  - profile: potentials:1.0
    namespace: p

capability_types:
  Hosting: {}

node_types:
  ClusterNode:
    properties:
      room: {type: string}
    capabilities:
      host: Hosting
  Resource:
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}

service_template:
  node_templates:
    big: {type: ClusterNode, properties: {room: north}}
    medium: {type: ClusterNode, properties: {room: north}}
    small: {type: ClusterNode, properties: {room: south}}

    # None of these names a host, so each may run on any of the three.
    database: {type: Resource}
    address: {type: Resource}
    standby: {type: Resource}
    web: {type: Resource, count: 2}

  policies:
    - database_ranks:
        type: p:Prefer
        targets: [database, standby]
        properties: {nodes: {big: 1, medium: 2, small: 3}}
    - address_ranks:
        type: p:Prefer
        targets: [address]
        properties: {nodes: {big: 1, medium: 2}, strict: true}  # strict: never on a node that is not listed
    - address_with_database:
        type: p:Colocate
        targets: [database, address]
    - standby_in_another_room:  # so the standby gets its third choice, not its second
        type: p:Separate
        targets: [database, standby]
        properties: {property: room}
    - web_on_two_nodes:
        type: p:Separate
        targets: [web]
