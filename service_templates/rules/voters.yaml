tosca_definitions_version: tosca_2_0

description: Three voters on three machines. When a machine fails, one voter has nowhere to go, but the rest can recover.

imports:
  - {profile: "potentials:1.0", namespace: p}
  - types.yaml

service_template:
  node_templates:
    machine:
      type: Machine
      count: 3
      capabilities: {host: {properties: {cpus: 8}}}
    voter:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 2}}
    web:
      type: App
      count: 3
      requirements:
        - host: {allocation: {cpus: 2}}
  policies:
    - apart: {type: "p:Separate", targets: [voter]}
