# Mistakes that show in the types alone, before any value is known.
tosca_definitions_version: tosca_2_0
data_types:
  Port: {derived_from: integer, validation: {$has_prefix: [$value, "8"]}}  # ! invalid-function
  Ports: {derived_from: list, entry_schema: integer, validation: {$greater_than: [$value, 1]}}  # ! invalid-function
  Span:
    properties: {low: {type: integer}, high: {type: integer}}
    validation: {$less_than: [{$value: [low]}, {$value: [hihg]}]}  # ! unknown-property
capability_types:
  Host: {properties: {cpus: {type: integer, default: 4}}}
  Disk: {}
interface_types:
  Probe: {operations: {run: {outputs: {healthy: {type: boolean}}}}}
node_types:
  Server:
    properties: {port: {type: Port, required: false}}
    attributes: {addresses: {type: list, entry_schema: string}, name: {type: string}}
    capabilities: {host: Host}
    interfaces: {probe: {type: Probe}}
  App:
    requirements: [host: Host, disk: Disk]
  Whole:
    properties: {flavour: {type: string}, size: {type: integer}}
    capabilities: {host: Host}
    requirements: [host: Host]
service_template:
  inputs:
    replicas: {type: integer, default: 1}
    names: {type: list, entry_schema: string, default: []}
  node_templates:
    first: {type: Server, properties: {port: 80}}
    second: {type: Server, properties: {port: 81}}
    probed:
      type: Server
      interfaces:
        probe:
          operations:
            run: {implementation: probe.sh, outputs: {healthy: [SELF, addresses]}}  # ! wrong-type
    misspelt_function:
      type: App
      requirements:
        - host:
            node_filter: {$greater_or_equl: [{$get_property: [SELF, CAPABILITY, cpus]}, 8]}  # ! unknown-function
    misspelt_argument:
      type: App
      requirements:
        - host:
            node_filter: {$is_even: [{$get_property: [SELF, CAPABILITY, cpsu]}]}  # ! unknown-property
    app: {type: App}
  outputs:
    url: {value: {$concat: ["http://", {$get_attribute: [first, addresses]}]}}  # ! invalid-function
    joined: {value: {$join: [{$get_attribute: [first, name]}, ","]}}  # ! invalid-function
    octet: {value: {$token: [{$get_attribute: [first, addresses, 0]}, ".", 3]}}
    is_large: {value: {$equal: [{$get_attribute: [first, name]}, 4]}}
    stored: {type: string, mapping: [first, name]}
  substitution_mappings:
    node_type: Whole
    substitution_filter:
      $and:
        - $equal: [{$get_property: [SELF, flavor]}, small]  # ! unknown-property
        - $equal: [{$get_property: [SELF, CAPABILITY, host, cpu]}, 2]  # ! unknown-property
        - $equal: [{$get_property: [SELF, CAPABILITY, host, cpus]}, 2]
    properties:
      size: names  # ! wrong-type
    requirements:
      - host: [app, disk]  # ! invalid-mapping
