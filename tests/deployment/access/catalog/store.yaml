tosca_definitions_version: tosca_2_0
imports: [../types/types.yaml]
service_template:
  inputs: {pw: {type: string}}
  substitution_mappings:
    node_type: Store
    properties: {password: pw}
    attributes: {addr: addr}
    capabilities: {sql: [db, sql]}
  outputs: {addr: {type: string, value: {$get_attribute: [db, addr]}}}
  node_templates:
    db: {type: Db, properties: {password: {$get_input: pw}}, requirements: [{host: {allocation: {slots: 1}}}]}
