tosca_definitions_version: tosca_2_0

description: >-
  Properties are known from the design. Attributes belong to instances, so "eval" reads them from a topology:
  "--plan state.json".

node_types:
  Server:
    properties:
      port: {type: integer, default: 443}
    attributes:
      address: {type: string}
      load: {type: float, validation: {$less_or_equal: [$value, 1.0]}}  # a stored 1.5 is an error, not a result

service_template:
  node_templates:
    server: {type: Server, count: 2}
    spare: {type: Server, count: 0}  # has properties, and an empty list for each attribute

  outputs:
    url:  # with no index, the first instance
      value: {$concat: ["https://", {$get_attribute: [server, address]}]}
    addresses:
      value: {$get_attribute: [server, ALL, address]}
    spare_port:
      value: {$get_property: [spare, port]}
