tosca_definitions_version: tosca_2_0

description: >-
  Three replicas, each in a rack of its own, with one rack to spare. Plan with "-o plan.json", and after a failure with
  "--previous plan.json --exclude host_a_0": only the replica on that host moves.

imports:
  - profile: potentials:1.0
    namespace: p

capability_types:
  Hosting: {}

node_types:
  Host:
    properties:
      rack: {type: string}
    attributes:
      address: {type: string}
    capabilities:
      host: Hosting
  Replica:
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}

service_template:
  node_templates:
    host_a: {type: Host, properties: {rack: a}}
    host_b: {type: Host, properties: {rack: b}}
    host_c: {type: Host, properties: {rack: c}}
    host_d: {type: Host, properties: {rack: d}}
    replica: {type: Replica, count: 3}

  policies:
    - across_racks:
        type: p:Separate
        targets: [replica]
        properties: {property: rack}

  outputs:
    seed:  # with no index, the first instance
      value: {$get_attribute: [replica, RELATIONSHIP, host, TARGET, address]}
    members:
      value: {$get_attribute: [replica, ALL, RELATIONSHIP, host, TARGET, address]}
