tosca_definitions_version: tosca_2_0

description: No batch job runs on a machine with a database. Databases may share one, and so may batch jobs.

imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml

service_template:
  node_templates:
    machine:
      type: Machine
      capabilities: {host: {properties: {cpus: 8}}}
    db:
      type: App
      count: 2
      requirements:
        - host: {allocation: {cpus: 2}}
    batch:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 1}}
  policies:
    - elastic: {type: "p:Scale", targets: [machine], properties: {max: 5}}
    - quiet: {type: "p:Avoid", targets: [db], properties: {others: [batch]}}
