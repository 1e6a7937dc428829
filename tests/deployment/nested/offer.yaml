tosca_definitions_version: tosca_2_0
imports:
  - {profile: "org.oasis-open.simple:2.0"}
  - types.yaml
service_template:
  inputs:
    peer: {type: string}
  substitution_mappings:
    node_type: Suite
    properties: {peer: peer}
    requirements:
      - host: [front, host]
  node_templates:
    vm: {type: Compute}
    back: {type: Db, requirements: [{host: vm}]}
    front: {type: Web, properties: {label: {$get_input: peer}}}
