tosca_definitions_version: tosca_simple_yaml_1_3

description: A web shop whose tiers say what machine they need, and not which one.

node_types:
  shop.Storefront:
    derived_from: tosca.nodes.WebApplication
    properties:
      database_url: {type: string}
    requirements:
      - database:
          capability: tosca.capabilities.Endpoint.Database
          relationship: tosca.relationships.ConnectsTo

topology_template:
  inputs:
    database_password:
      type: string
    reserved_memory:
      description: Until this is given, whether the reserved machine will do is not known.
      type: scalar-unit.size

  node_templates:
    small:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 2, mem_size: 4 GB}
        os:
          properties: {type: linux}
    large:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 8, mem_size: 32 GiB}
        os:
          properties: {type: linux}
    windows:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties: {num_cpus: 8, mem_size: 16 GB}
        os:
          properties: {type: windows}
    reserved:
      type: tosca.nodes.Compute
      capabilities:
        host:
          properties:
            num_cpus: 4
            mem_size: {get_input: reserved_memory}
        os:
          properties: {type: linux}

    balancer:
      type: tosca.nodes.LoadBalancer
      requirements:
        - application: storefront

    # Its host and database are mandatory, so both are matched without being written.
    storefront:
      type: shop.Storefront
      properties:
        database_url: {concat: ["postgres://shop@db/", {get_property: [SELF, database, name]}]}

    web_server:
      type: tosca.nodes.WebServer
      requirements:
        - host:
            node_filter:
              capabilities:
                - os:
                    properties:
                      - type: {equal: linux}

    orders:
      type: tosca.nodes.Database
      properties:
        name: orders
        password: {get_input: database_password}

    postgres:
      type: tosca.nodes.DBMS
      properties:
        port: 5432
      requirements:
        - host:
            node_filter:
              capabilities:
                - host:
                    properties:
                      - num_cpus: {greater_or_equal: 4}
                      - mem_size: {greater_or_equal: 16 GB}
                - os:
                    properties:
                      - type: {equal: linux}

  outputs:
    address:
      value: {get_attribute: [balancer, client, ip_address]}
