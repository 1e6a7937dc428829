tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs:
    listen: {type: integer}
  node_templates:
    vm: {type: Compute}
    db:
      type: tosca.nodes.DBMS
      properties:
        port: {get_property: [SELF, host, num_cpus]}
      requirements:
        - host:
            relationship: placed
            node_filter:
              capabilities:
                - host: {properties: [num_cpus: {equal: 2}]}
  relationship_templates:
    placed: {type: HostedOn}
  substitution_mappings:
    node_type: tosca.nodes.DBMS
    properties: {port: [listen]}
    capabilities: {host: [db, host]}
    requirements: {dependency: [db, dependency]}
