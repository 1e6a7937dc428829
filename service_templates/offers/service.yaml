tosca_definitions_version: tosca_2_0

description: >-
  A service with no machines of its own. With "--inventory inventory", it gets the cheapest offers that fit.

imports:
  - types.yaml

service_template:
  node_templates:
    web:
      type: App
      count: 3
      requirements:
        - host:
            allocation: {cpus: 2, memory: 2 GB}
    database:
      type: App
      requirements:
        - host:
            allocation: {cpus: 2, memory: 12 GB}
            node_filter:
              $equal: [{$get_property: [SELF, TARGET, region]}, eu]
