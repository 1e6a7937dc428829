tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
artifact_types:
  Image: {}
capability_types:
  Hosting:
    properties:
      memory: {type: "p:Size"}
  Peer: {}
functions:
  shout:
    signatures: [{arguments: [string], result: string}]
group_types:
  Pool: {}
interface_types:
  Life:
    operations: {start: {}}
node_types:
  Base: {}
  Machine:
    properties:
      region: {type: string}
    capabilities: {host: Hosting}
  App:
    derived_from: Base
    properties:
      port: {type: integer, default: 80}
      label: {type: string, required: false}
      limits: {type: map, entry_schema: integer, required: false}
    capabilities: {peer: Peer}
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}
      - uses: {capability: Peer}
    interfaces:
      Life:
        type: Life
        operations: {start: start.sh}
  Special: {derived_from: App}
service_template:
  inputs:
    motto: {type: string}
  node_templates:
    small: {type: Machine, properties: {region: eu}, capabilities: {host: {properties: {memory: 4 GB}}}}
    large: {type: Machine, properties: {region: us}, capabilities: {host: {properties: {memory: 16 GB}}}}
    web:
      type: App
      count: 2
      properties: {label: 1 GB, limits: {files: 1, threads: 4}}
      requirements:
        - host:
            allocation: {memory: 1 GB}
            node_filter:
              $and:
                - $greater_or_equal: [{$get_property: [SELF, CAPABILITY, memory]}, 2 GB]
                - $valid_values: [{$get_property: [SELF, TARGET, region]}, [eu, us]]
        - uses: db
        - uses: {capability: Peer, optional: true}
      interfaces:
        Life: {inputs: {retry: 1}}
      artifacts:
        image: {type: Image, file: web-1.img}
    db: {type: App}
  groups:
    machines: {type: Pool, members: [small, large]}
  policies:
    - apart: {type: "p:Separate", targets: [web]}
    - price: {type: "p:Cost", targets: [machines], properties: {per_instance: 5}}
  workflows:
    restart:
      steps:
        go: {target: web, activities: [call_operation: Life.start]}
  outputs:
    port: {type: integer, value: {$get_property: [web, port]}}
