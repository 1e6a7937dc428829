tosca_definitions_version: tosca_2_0

description: A service with no machines of its own. provider.yaml has some, and operator.yaml prices them.

imports:
  - types.yaml

service_template:
  node_templates:
    web:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 2}}
    db:
      type: App
      requirements:
        - host: {allocation: {cpus: 6}}
