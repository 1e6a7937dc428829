tosca_definitions_version: tosca_2_0

description: The web shop of multi-tier-1.3.yaml, in TOSCA 2.0.

imports:
  - profile: org.oasis-open.simple:2.0

node_types:
  Storefront:
    derived_from: WebApplication
    properties:
      database_url: {type: string}
    requirements:
      - host:
          count_range: [1, 1]
      - database:
          capability: Endpoint.Database
          relationship: ConnectsTo
          count_range: [1, 1]

service_template:
  inputs:
    database_password:
      type: string
    reserved_memory:
      description: Until this is given, whether the reserved machine will do is not known.
      type: scalar-unit.size

  node_templates:
    small:
      type: Compute
      capabilities:
        host:
          properties: {num_cpus: 2, mem_size: 4 GB}
        os:
          properties: {type: linux}
    large:
      type: Compute
      capabilities:
        host:
          properties: {num_cpus: 8, mem_size: 32 GiB}
        os:
          properties: {type: linux}
    windows:
      type: Compute
      capabilities:
        host:
          properties: {num_cpus: 8, mem_size: 16 GB}
        os:
          properties: {type: windows}
    reserved:
      type: Compute
      capabilities:
        host:
          properties:
            num_cpus: 4
            mem_size: {$get_input: reserved_memory}
        os:
          properties: {type: linux}

    balancer:
      type: LoadBalancer
      requirements:
        - application: storefront

    # Its host and database are mandatory, so both are matched without being written.
    storefront:
      type: Storefront
      properties:
        database_url:
          $concat: ["postgres://shop@db/", $get_property: [SELF, RELATIONSHIP, database, TARGET, name]]

    web_server:
      type: WebServer
      requirements:
        - host:
            node_filter:
              $equal: [$get_property: [SELF, TARGET, CAPABILITY, os, type], linux]

    orders:
      type: Database
      properties:
        name: orders
        password: {$get_input: database_password}
      requirements:
        - host: postgres

    postgres:
      type: DBMS
      properties:
        port: 5432
      requirements:
        - host:
            # An allocation filters too, and the planner takes it out of the host's capacity.
            allocation: {num_cpus: 4, mem_size: 16 GB}
            node_filter:
              $equal: [$get_property: [SELF, TARGET, CAPABILITY, os, type], linux]

  outputs:
    address:
      value: {$get_attribute: [balancer, CAPABILITY, client, ip_address]}
